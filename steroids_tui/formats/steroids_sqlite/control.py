"""Starting and stopping runners by running `steroids`, and checking that it did what it said."""

import json
import os
import re
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from steroids_tui.formats.base import RunnerControl
from steroids_tui.formats.steroids_sqlite.runners import LOOP, RUNNER_STARTED, log_start
from steroids_tui.formats.steroids_sqlite.settings import steroids_claim
from steroids_tui.model.errors import NotPermitted, SteroidsError, WriteFailed
from steroids_tui.model.runners import Runner
from steroids_tui.model.text import clean_line, shortened
from steroids_tui.system.grants import HOW_TO_TRUST, Claim, read_grants
from steroids_tui.system.processes import end_processes, group_children, has_gone, process_mark
from steroids_tui.system.programs import find_program, program_environment
from steroids_tui.system.worktrees import main_checkout

# In seconds. Before its runners begin, steroids-cli clones the repository and may install its packages.
_PREPARING = 120.0
_REGISTERING = 20.0
_ANSWERING = 60.0
_ENDING = 10.0
_POLL_INTERVAL = 0.05
_SESSION_STARTED = "Started parallel session"
_LONGEST_LOG = 4 << 20
# `steroids` may be a link to this program, which would then call itself without end.
_CALLED_BY_US = "CALLED_BY_STEROIDS_TUI"
_ADVICE = {
    "Active parallel session": "It holds a session for about two minutes after its last runner has ended.",
    "No pending workstreams": "It runs only tasks in a section, once that section waits for no other.",
}


class SteroidsControl(RunnerControl):
    def __init__(self, root: Path, runners: Callable[[], Sequence[Runner]]) -> None:
        self._root = root
        self._runners = runners

    def claims(self) -> list[Claim]:
        program, _ = self._find()
        with suppress(SteroidsError):
            return [steroids_claim(self._root, program)] if program else []
        return []

    def require(self) -> None:
        if _CALLED_BY_US in os.environ:
            raise NotPermitted(
                "steroids-tui is itself running as `steroids`, or under it, so it does not call that again."
            )
        program, _ = self._find()
        if not program:
            raise NotPermitted(
                "Only steroids-cli can start and stop its runners, and `steroids` is not on the PATH.",
                "Run `steroids runners start --detach` or `steroids runners stop --id ID` where it is.",
            )
        if not steroids_claim(self._root, program).is_among(read_grants(self._root)):
            raise NotPermitted("Running `steroids` in this project is not trusted yet.", HOW_TO_TRUST)

    def start(self, section_id: str | None) -> str:
        """`steroids` reports success as soon as it has a process, so the runner's row is waited for."""
        known = {one.id for one in self._runners()}
        reply = _reply(
            self._run("start", "--detach", "--json", *([f"--section={section_id}"] if section_id else []))
        )
        pid, log_file = reply.get("pid"), reply.get("logFile")
        if not (reply.get("success") and isinstance(pid, int)):
            raise _failure("start", str(reply.get("error") or "it did not say whether it succeeded"))
        mark, deadline = process_mark(pid), time.monotonic() + _PREPARING
        while time.monotonic() < deadline:
            has_ended = not mark or has_gone(pid, mark, None)
            for one in self._runners():
                if one.project_path == self._root and one.pid and one.id not in (*known, LOOP):
                    return one.id
            if has_ended:
                log = log_start(Path(str(log_file)), _LONGEST_LOG) if log_file else ""
                if started := RUNNER_STARTED.search(log):
                    return started[1]
                if log_file and _SESSION_STARTED not in log:
                    raise _failure("start", _last_line(log))
                deadline = min(deadline, time.monotonic() + _REGISTERING)
            time.sleep(_POLL_INTERVAL)
        advice = f"Its log is {log_file}." if log_file else "With runners.daemonLogs on, it keeps a log."
        raise WriteFailed("steroids-cli has been asked to start, but no runner has appeared so far.", advice)

    def stop(self, runner: Runner) -> None:
        """`steroids` leaves the runner's agent at work, so that is ended here."""
        if runner.id == LOOP:
            if runner.is_gone:
                raise NotPermitted("`steroids loop` has died.", "`steroids runners wakeup` closes its call.")
            raise NotPermitted(
                f"`steroids loop` (process {runner.pid}) is no runner.", "End it where it was started."
            )
        # It stops every runner whose id starts with the text, and signals a pid without checking whose it is.
        if not re.fullmatch(r"[0-9a-f-]{36}", runner.id):
            raise NotPermitted(f"{clean_line(runner.id)} is not an id that steroids-cli gives a runner.")
        mark = process_mark(runner.pid) if runner.pid else ""
        if mark and runner.is_gone:
            raise NotPermitted(
                f"It has died, and steroids-cli would end the program that now has its pid, {runner.pid}."
            )
        agents = group_children(runner.pid) if runner.pid and mark else []
        self._run("stop", "--id", runner.id)
        deadline = time.monotonic() + _ENDING
        while runner.pid and mark and not has_gone(runner.pid, mark, None):
            if time.monotonic() > deadline:
                raise WriteFailed(
                    f"steroids-cli has told process {runner.pid} to stop, but it is still there."
                )
            time.sleep(_POLL_INTERVAL)
        end_processes(agents, _ENDING / 2)
        if any(one.id == runner.id and one.reported.is_working for one in self._runners()):
            raise _failure("stop", "the runner is still recorded")

    def _find(self) -> tuple[str, str]:
        # The repository, and the clones that its agents write, must not supply the program or its tools.
        barred = [self._root, main_checkout(self._root), Path.home().resolve() / ".steroids/workspaces"]
        return find_program("steroids", barred)

    def _run(self, verb: str, *arguments: str) -> str:
        self.require()
        program, search_path = self._find()
        try:
            ended = subprocess.run(
                [program, "runners", verb, *arguments],
                cwd=self._root,
                env={
                    **program_environment(),
                    "PATH": search_path,
                    "PWD": str(self._root),
                    _CALLED_BY_US: "1",
                },
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_ANSWERING,
                start_new_session=True,
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            raise _failure(verb, f"it gave no answer in {_ANSWERING:g} seconds") from error
        except (OSError, ValueError) as error:
            raise _failure(verb, str(error)) from error
        if ended.returncode:
            said = _reply(ended.stdout).get("error")
            said = said.get("message") if isinstance(said, dict) else said
            raise _failure(verb, str(said or _last_line(ended.stderr or ended.stdout)))
        return ended.stdout


def _reply(output: str) -> dict[str, Any]:
    """The JSON reply in the output. A notice of a migration may come before it."""
    for start in re.finditer(r"^\{", output, re.MULTILINE):
        with suppress(ValueError, RecursionError):
            return dict(json.JSONDecoder().raw_decode(output, start.start())[0])
    return {}


def _last_line(text: str) -> str:
    """The last error in a log, or else its last line. A notice of a new version may stand around it."""
    lines = text.strip().splitlines() or ["it gave no reason"]
    return next((line for line in reversed(lines) if line.startswith("Error")), lines[-1]).removeprefix(
        "Error: "
    )


def _failure(verb: str, cause: str) -> WriteFailed:
    advice = next((text for start, text in _ADVICE.items() if cause.startswith(start)), "")
    return WriteFailed(
        f"`steroids runners {verb}` failed: {shortened(clean_line(cause), 400).rstrip('.')}.", advice
    )
