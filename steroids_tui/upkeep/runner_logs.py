"""Which runner logs are old enough to go."""

import json
import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from steroids_tui.files.home import global_folder
from steroids_tui.files.limits import LARGEST_RECORD
from steroids_tui.files.reading import read_text
from steroids_tui.model.errors import BrokenFile


def old_logs(root: Path, limit: datetime) -> list[Path]:
    """Those last written before `limit`, less the logs of running runners and of other projects' runners."""
    folder = global_folder() / "runners"
    spared = _spared_runners(folder / "state.json", root)
    found = []
    for path in sorted((folder / "logs").glob("*.log")):
        with suppress(OSError):
            if path.stem not in spared and path.is_file() and path.stat().st_mtime <= limit.timestamp():
                found.append(path)
    return found


def _spared_runners(state: Path, root: Path) -> set[str]:
    file = read_text(state, limit=LARGEST_RECORD)
    try:
        runners = json.loads(file.text).get("runners", {}) if file else {}
        return {
            key
            for key, runner in runners.items()
            if runner.get("status") in ("running", "idle")
            or os.path.realpath(runner.get("projectPath") or root) != str(root)
        }
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise BrokenFile(state, "it does not tell which runners are at work") from error
