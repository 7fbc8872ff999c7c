"""Running a project's set-up and checks. They are shell lines from the settings, and hold no task's text."""

import hashlib
import json
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from steroids_tui.model.errors import BadConfig, BrokenFile, NotPermitted, SteroidsError
from steroids_tui.model.runners import Phase
from steroids_tui.model.text import plain_text, quoted
from steroids_tui.model.times import parse_duration
from steroids_tui.model.work import CheckResult
from steroids_tui.project.reader import ProjectReader
from steroids_tui.project.trust import COMMAND_SETTINGS, SAFEGUARD_SETTINGS
from steroids_tui.system.grants import HOW_TO_TRUST
from steroids_tui.system.home import task_logs_folder, worktrees_folder
from steroids_tui.system.reading import read_text
from steroids_tui.system.supervision import Reply, run_supervised
from steroids_tui.system.writing import make_folder_for

_SHOWN_LINES = 60
_SHOWN_CHARACTERS = 4000
_KEPT_GREEN = 100


class Stopped(SteroidsError):
    """Whoever watches the work has ended it."""

    code = "INTERRUPTED"


class Watcher(NamedTuple):
    """Whoever follows long work: told of each step, given its output, and asked whether to end it."""

    say: Callable[[str], object] = lambda step: None
    output: Callable[[bytes], object] = lambda data: None
    must_end: Callable[[], bool] = bool
    checked: Callable[[CheckResult], object] = lambda result: None
    # Told before the step with which a set-up or a check begins.
    enter: Callable[[Phase], object] = lambda phase: None


UNWATCHED = Watcher()


class CheckRun(NamedTuple):
    results: tuple[CheckResult, ...] = ()
    # For each check that failed, how it ended and the end of its output. Empty if all passed.
    complaint: str = ""

    @property
    def failed_names(self) -> str:
        return ", ".join(quoted(one.name) for one in self.results if not one.passed)


def require_sound_commands(project: ProjectReader) -> None:
    """Raises unless the set-up and the checks are trusted, and are all that the settings mean them to be."""
    for key in SAFEGUARD_SETTINGS:
        within = (one for one in project.config.problems if one.path[:2] == tuple(key.split(".")))
        if doubt := project.config.doubt(key) or next(within, None):
            raise BadConfig(f"Nothing is run or merged while {key} is in doubt. {doubt.message}")
    if waiting := [
        claim.key for claim in project.trust.waiting_agent_claims() if claim.key in COMMAND_SETTINGS
    ]:
        raise NotPermitted(
            f"The commands of this project are not trusted: {', '.join(waiting)}.", HOW_TO_TRUST
        )


class Checks:
    """The commands as the settings have them now. Each method raises Stopped."""

    def __init__(self, project: ProjectReader, watcher: Watcher = UNWATCHED, task_id: str = "") -> None:
        """The checks' output is kept as the logs of the task, if one is named."""
        require_sound_commands(project)
        self._root, self._task_id = project.root, task_id
        self._config, self._watcher = project.config, watcher
        self._checks = project.config.get("runners.checks") or []
        self._green_file = worktrees_folder(project.root) / ".green"

    def __bool__(self) -> bool:
        return bool(self._checks)

    def set_up(self, folder: Path) -> str:
        """Runs `runners.setup`, and returns what went wrong, if anything."""
        if not (line := self._config.get("runners.setup")):
            return ""
        self._watcher.enter(Phase.SET_UP)
        self._watcher.say("Setting up the worktree")
        reply = self._shell(line, folder, self._config.get("runners.agentTimeout"))
        return complaint_of("The set-up", reply) if reply.failure else ""

    def run(self, folder: Path, tree: str = "", *, keeps_output: bool = True) -> CheckRun:
        """Runs every check. If `tree` names what the folder holds, a pass is remembered for it."""
        results, complaints = [], []
        for check in self._checks:
            self._watcher.enter(Phase.CHECKS)
            self._watcher.say(f"Running the check {quoted(check['name'])}")
            started = time.monotonic()
            reply = self._shell(check["run"], folder, check["timeout"])
            results.append(
                CheckResult(check["name"], not reply.failure, round(time.monotonic() - started, 1))
            )
            if keeps_output and self._task_id:
                keep_output(self._root, self._task_id, check["name"], check["run"], reply)
            self._watcher.checked(results[-1])
            if reply.failure:
                complaints.append(
                    complaint_of(f"The check {quoted(check['name'])} (`{check['run']}`)", reply)
                )
        if tree and results and not complaints:
            with suppress(OSError):  # Forgetting it only costs another run.
                self._green_file.write_text("\n".join([*self._green()[-_KEPT_GREEN:], self._key(tree)]))
        return CheckRun(tuple(results), "\n\n".join(complaints))

    def is_known_green(self, tree: str) -> bool:
        return not self._checks or self._key(tree) in self._green()

    def _green(self) -> Sequence[str]:
        with suppress(BrokenFile):
            if file := read_text(self._green_file):
                return file.text.split()
        return []

    def _key(self, tree: str) -> str:
        commands = [tree, self._checks, self._config.get("runners.setup")]
        return hashlib.sha256(json.dumps(commands).encode()).hexdigest()

    def _shell(self, line: str, folder: Path, timeout: str) -> Reply:
        if "\0" in line:
            raise BadConfig("A command in the settings holds a NUL character, which no shell can be given.")
        return run_watched(
            ["/bin/sh", "-c", line], folder, parse_duration(timeout).total_seconds(), self._watcher
        )


def keep_output(root: Path, task_id: str, name: str, command: str, reply: Reply) -> None:
    path = _log_path(root, task_id, name)
    ending = f"\nIt {reply.failure.partition(':')[0]}.\n" if reply.failure else ""
    with suppress(OSError, SteroidsError):  # The result stands without it.
        make_folder_for(path, 0o700)
        path.write_text(f"$ {command}\n{reply.text}{ending}", encoding="utf-8", errors="replace")


def check_output(root: Path, task_id: str, name: str) -> str | None:
    """What a check printed when it last ran for a task. None if that is not kept. Raises BrokenFile."""
    file = read_text(_log_path(root, task_id, name), lossy=True)
    return file.text if file else None


def _log_path(root: Path, task_id: str, name: str) -> Path:
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:12]
    return task_logs_folder(root, task_id) / f"check-{digest}.log"


def run_watched(
    arguments: Sequence[str],
    folder: Path,
    timeout: float,
    watcher: Watcher,
    variables: Mapping[str, str] | None = None,
) -> Reply:
    """Runs a program with both its streams as one. Raises Stopped."""
    reply = run_supervised(
        ["/bin/sh", "-c", 'exec "$@" 2>&1', "sh", *arguments],
        "",
        folder=folder,
        variables=variables or {},
        timeout=timeout,
        log=watcher.output,
        must_end=watcher.must_end,
    )
    if reply.was_cut_short:
        raise Stopped("The work was stopped.")
    return reply


def complaint_of(subject: str, reply: Reply) -> str:
    """How a command failed, with the end of its output, where tools sum up."""
    lines = plain_text(reply.text[-_SHOWN_CHARACTERS * 20 :]).strip().split("\n")
    end = "\n".join(line[:500] for line in lines[-_SHOWN_LINES:])[-_SHOWN_CHARACTERS:]
    return f"{subject} {reply.failure.partition(':')[0]}." + (f" Its output ends:\n{end}" if end else "")
