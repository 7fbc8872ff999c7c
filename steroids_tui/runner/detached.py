"""The process of a detached runner. It reads its options from stdin, and answers once on stdout."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path

from steroids_tui.formats.detection import NATIVE_FORMAT
from steroids_tui.model.errors import SteroidsError
from steroids_tui.project import Project
from steroids_tui.runner.errors import RunnerFailed
from steroids_tui.runner.run import run_runner
from steroids_tui.services.backlog import RunOptions
from steroids_tui.system.crashes import ended_by_thread_errors, report_crash


def main() -> int:
    root, settings, no_hooks, options, *rest = json.load(sys.stdin)
    # An app of the first release, which may still be running, names no format.
    format_name = rest[0] if rest else NATIVE_FORMAT.name
    # Whoever started it waits for this first process, and so is never left with a zombie.
    if os.fork():
        os._exit(0)
    try:
        project = Project.open(Path(root), format_name=format_name, settings=settings, no_hooks=no_hooks)
        with ended_by_thread_errors():
            run_runner(project, RunOptions(*options), on_start=lambda runner_id: _answer(id=runner_id))
    except SteroidsError as error:
        failure = error
    except Exception as error:  # noqa: BLE001
        failure = RunnerFailed(*report_crash(error, "a runner"))
    else:
        return 0
    # After the start this goes nowhere; the record and the logs have it.
    _answer(code=failure.code, message=failure.message, suggestion=failure.suggestion)
    return failure.exit_code


def _answer(**reply: str) -> None:
    """Replies to the starter, and then closes the pipes, which ends its wait."""
    with suppress(OSError):
        os.write(1, json.dumps(reply).encode())
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nowhere, stream)
    os.close(nowhere)


if __name__ == "__main__":
    sys.exit(main())
