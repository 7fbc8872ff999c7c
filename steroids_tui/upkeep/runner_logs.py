"""Which runner logs are old enough to go."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from steroids_tui.formats.steroids_json.runner_state import runners_folder
from steroids_tui.project import Project


def old_logs(project: Project, limit: datetime) -> list[Path]:
    """Those last written before `limit`, less the logs of running runners and of other projects' runners."""
    spared = {
        runner.log_path
        for runner in project.runners()
        if runner.reported.is_working or runner.project_path not in (None, project.root)
    }
    found = []
    for path in sorted((runners_folder() / "logs").glob("*.log")):
        with suppress(OSError):
            if path not in spared and path.is_file() and path.stat().st_mtime <= limit.timestamp():
                found.append(path)
    return found
