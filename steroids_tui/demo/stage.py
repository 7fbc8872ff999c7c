"""Starts the demo's runners, and clears everything away if the app is killed before it can."""

import os
import shutil
import signal
import sys
from pathlib import Path

from steroids_tui.demo.live import end_processes
from steroids_tui.demo.story import read_content, stable_id
from steroids_tui.model.changes import new_id
from steroids_tui.project import Project
from steroids_tui.runner.run import run_runner
from steroids_tui.services.backlog import RunOptions


def main() -> None:
    root = Path(sys.argv[1])
    # The folder above is removed, so make sure that this is a sandbox.
    assert Path.home() == root.parent / "home" and root.parent.name.startswith("steroids-demo-")
    for runner_id, options in _runners().items():
        _fork_runner(root, runner_id, options)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    sys.stdin.read()  # Only the app holds the other end.
    end_processes(Path.home())
    shutil.rmtree(root.parent, ignore_errors=True)


def _runners() -> dict[str, RunOptions]:
    """The demo's runners: one for the section to be worked on, and one behind each live lock."""

    def under_way(title: str, section: str = "") -> RunOptions:
        return RunOptions(
            stable_id("section", section) if section else None, stable_id("task", title), once=True
        )

    return {
        new_id(): RunOptions(stable_id("section", read_content("script.toml")["section"])),
        stable_id("runner", "first"): under_way("Card payment form"),
        stable_id("runner", "second"): under_way("Reset a password"),
        stable_id("runner", "third"): under_way("Tolerate typos", "Search"),
    }


def _fork_runner(root: Path, runner_id: str, options: RunOptions) -> None:
    """Starts a runner in a child process.

    A fork costs far less than four starts of Python, just when the app is drawing its first frame.
    """
    if os.fork():
        return
    try:
        project = Project.open(root, settings=["backup.enabled=false"] if options.once else [])
        run_runner(project, options, runner_id=runner_id)
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
