"""What would stop or spoil a run that nobody watches, and how to mend it.

It changes nothing, and runs no agent and no code of the repository's. To add a check, write a function that
yields findings or raises a SteroidsError, and give it a row in `CHECKS`.
"""

import os
import re
import shlex
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple

from steroids_tui.model.errors import NotPermitted, SteroidsError
from steroids_tui.model.health import DEAD_RUNNERS, FAILED_RUNS, STALE_DISPUTES
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.text import counted, listed, quoted, short_id
from steroids_tui.model.work import WorkState
from steroids_tui.project import Project
from steroids_tui.project.branches import repository_of, target_of
from steroids_tui.project.checks import require_sound_commands
from steroids_tui.project.runner_registry import read_pause, wakeup_hold
from steroids_tui.project.toolchain import find_toolchain
from steroids_tui.project.worktree_extras import INCLUDE_FILE
from steroids_tui.runner.agents.programs import configured_agents
from steroids_tui.runner.budgets import Budgets, budget_warnings
from steroids_tui.runner.control import require_startable
from steroids_tui.runner.errors import NoSlot
from steroids_tui.services.backlog import open_tasks, run_options, what_blocks
from steroids_tui.services.conflicts import would_help
from steroids_tui.services.health import examine
from steroids_tui.services.locks import LockState, LockStates, all_locks
from steroids_tui.services.plans import by_folder, find_plans
from steroids_tui.services.work import list_worktrees
from steroids_tui.system.git import (
    filters_off,
    git_names,
    is_repository,
    require_git_for_worktrees,
    whole_repository,
)
from steroids_tui.system.grants import HOW_TO_TRUST
from steroids_tui.system.programs import absolute_search_path

_SET_UP = "Run `steroids-tui setup`."
_LISTED = 5
# After one of these, only running the line would tell where its programs are.
_SHELL_WORDS = frozenset(
    ". : [ ! ( { case cd command echo eval exec exit export false for if printf set source test trap true "  # noqa: SIM905
    "ulimit umask unset until while".split()
)


class Level(StrEnum):
    # No task would be completed.
    PROBLEM = "problem"
    # A run can go ahead, but may do less than the person expects.
    WARNING = "warning"


class Finding(NamedTuple):
    """Its texts may hold outside text."""

    level: Level
    message: str
    fix: str
    check: str = ""


class Subject(NamedTuple):
    """What a check looks at."""

    project: Project
    # Empty if the tasks cannot be read.
    snapshot: Snapshot
    load_error: SteroidsError | None
    # From the checks before this one.
    findings: list[Finding]

    @property
    def runs_agents(self) -> bool:
        return self.project.uses_our_runner

    @property
    def has_backlog(self) -> bool:
        return self.runs_agents and not (self.load_error or self.snapshot.disputes_error)

    def has_problem(self, *checks: str) -> bool:
        """In one of those checks, or with none named in any."""
        return any(
            one.level is Level.PROBLEM and (not checks or one.check in checks) for one in self.findings
        )


class Check(NamedTuple):
    name: str
    look: Callable[[Subject], Iterable[Finding]]
    applies: Callable[[Subject], bool] = lambda subject: subject.runs_agents


class Diagnosis(NamedTuple):
    # The problems first.
    findings: list[Finding]
    # The names of the checks that applied and found nothing.
    passed: list[str]

    @property
    def problems(self) -> list[Finding]:
        return [one for one in self.findings if one.level is Level.PROBLEM]

    @property
    def summary(self) -> str:
        problems = len(self.problems)
        verdict = (
            f"{counted(problems, 'problem')} would stop a run" if problems else "Nothing would stop a run"
        )
        warnings = len(self.findings) - problems
        return f"{verdict}; {counted(warnings, 'warning')}." if warnings else f"{verdict}."


def diagnose(project: Project) -> Diagnosis:
    """Runs every check. It may be called from any thread."""
    project = project.reopened()
    # The question is about a runner, which is bound by neither. Nothing here writes.
    project.read_only, project.assignment = False, None
    try:
        subject = Subject(project, project.load(), None, [])
    except SteroidsError as error:
        subject = Subject(project, Snapshot(), error, [])
    passed = []
    try:
        for check in CHECKS:
            if check.applies(subject):
                found = [one._replace(check=check.name) for one in _findings_of(check, subject)]
                subject.findings.extend(found)
                passed += [] if found else [check.name]
    finally:
        project.close()
    return Diagnosis(sorted(subject.findings, key=lambda one: one.level is not Level.PROBLEM), passed)


def _findings_of(check: Check, subject: Subject) -> Iterator[Finding]:
    try:
        yield from check.look(subject)
    except SteroidsError as error:
        # One broken file fails every check that reads it.
        if not any(one.message in error.message for one in subject.findings):
            yield _problem(error.message, error.suggestion or "Mend what the message names.")


def _problem(message: str, fix: str) -> Finding:
    return Finding(Level.PROBLEM, message, fix)


def _warning(message: str, fix: str) -> Finding:
    return Finding(Level.WARNING, message, fix)


def _settings(subject: Subject) -> Iterator[Finding]:
    stopper = ""
    try:
        with suppress(NotPermitted):  # The check of trust reports that.
            require_sound_commands(subject.project)
    except SteroidsError as error:
        stopper = error.message if subject.runs_agents else ""
    for one in subject.project.config.problems:
        stops = one.kind == "broken" or one.message in stopper
        level = Level.PROBLEM if stops else Level.WARNING
        yield Finding(level, one.message, "Mend it; `steroids-tui config validate` then passes.")


def _state(subject: Subject) -> Iterator[Finding]:
    snapshot = subject.snapshot
    if error := subject.load_error or snapshot.disputes_error:
        raise error
    problems = snapshot.problems
    for count, problem in enumerate(problems[:_LISTED], 1):
        more = f" There are {len(problems):,} such flaws." if count == _LISTED < len(problems) else ""
        yield _warning(problem.message + more, "Mend the file: runners pass over a flawed task.")
    subject.project.require_writable(snapshot)


def _trust(subject: Subject) -> Iterator[Finding]:
    trust = subject.project.trust
    needed = trust.waiting_agent_claims() if subject.runs_agents else []
    if needed:
        yield _problem(
            f"These settings are not trusted: {listed([one.key for one in needed])}.", HOW_TO_TRUST
        )
    if others := [one.key for one in trust.waiting(subject.snapshot) if one not in needed]:
        yield _warning(f"These are skipped until they are trusted: {listed(others, _LISTED)}.", HOW_TO_TRUST)


def _agents(subject: Subject) -> Iterator[Finding]:
    try:
        configured_agents(subject.project)
    except SteroidsError as error:
        # An example of several lines is too long for a list.
        yield _problem(error.message, _SET_UP if "\n" in error.suggestion else error.suggestion)


def _git(subject: Subject) -> Iterator[Finding]:
    project = subject.project
    if not subject.project.uses_worktrees:
        if not is_repository(project.root):
            yield _warning(
                "Without git and a repository, an agent's work has no diff and cannot be undone.",
                "Install git, run `git init`, and commit.",
            )
        return
    require_git_for_worktrees(project.root)
    repository = repository_of(project)
    repository.holder_of(target_of(project, repository)[0])


def _checkout(subject: Subject) -> Iterator[Finding]:
    root = subject.project.root
    options = ("--porcelain", "-z", "--no-renames", "--ignore-submodules", "--untracked-files=normal")
    paths = whole_repository(subject.project.own_files())
    entries = git_names(root, "status", *options, *paths, settings=filters_off(root))
    if files := [entry[3:] for entry in entries if entry[3:] != INCLUDE_FILE]:
        yield _warning(
            f"Uncommitted changes are in no worktree, and can block a merge: {listed(files, _LISTED)}.",
            "Commit them.",
        )
    ignored = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", ":(glob).env*")
    if not _has_include_file(subject.project) and (secrets := git_names(root, *ignored)):
        yield _warning(
            f"No worktree gets {listed(secrets, _LISTED)}, which git ignores.",
            f"If the checks need that, name it in a file called {INCLUDE_FILE}.",
        )


def _has_include_file(project: Project) -> bool:
    return any(os.path.isfile(one / INCLUDE_FILE) for one in (project.root, repository_of(project).top))


def _checks(subject: Subject) -> Iterator[Finding]:
    project = subject.project
    checks = project.config.get("runners.checks")
    setup = project.config.get("runners.setup") if subject.project.uses_worktrees else ""
    if not checks:
        yield _warning("No check is set, so nothing tests the agents' work.", _SET_UP)
    elif not setup and (
        wanted := find_toolchain(project.root, in_worktrees=subject.project.uses_worktrees).setup
    ):
        yield _warning(
            "A new worktree has no installed dependencies, and runners.setup is not set.",
            f"Run `steroids-tui config set runners.setup {shlex.quote(wanted)}`.",
        )
    # The set-up may make the very programs that it goes on to run.
    for program in _programs_in(setup or "")[:1]:
        if cause := _why_missing(subject, program, is_set_up=False):
            yield _problem(
                f"The set-up runs {quoted(program)}, which {cause}.", "Install it, or change runners.setup."
            )
    for check in checks:
        for program in _programs_in(check["run"]):
            if cause := _why_missing(subject, program, is_set_up=bool(setup)):
                yield _problem(
                    f"The check {quoted(check['name'])} runs {quoted(program)}, which {cause}.",
                    "Install it, have runners.setup make it, or change runners.checks.",
                )


def _programs_in(line: str) -> list[str]:
    """The programs that a shell line is sure to need: those of `a && b`, as far as the line is plain."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    programs: list[str] = []
    starts_command = True
    with suppress(ValueError):
        for word in lexer:
            if word == "||":
                return programs[:-1]
            if not starts_command:
                # A command may make what the next one runs from the project's folder.
                starts_command = word == "&&"
            elif word in _SHELL_WORDS or re.search(r"^PATH=|[$`*?<>(]", word) or (programs and "/" in word):
                break
            elif not re.match(r"\w+=", word):
                programs.append(word)
                starts_command = False
    return programs


def _why_missing(subject: Subject, program: str, *, is_set_up: bool) -> str:
    project = subject.project
    if "/" not in program:
        return "" if shutil.which(program, path=absolute_search_path()) else "is not on the PATH"
    path = os.path.expanduser(program)
    is_in_worktree = subject.project.uses_worktrees and not os.path.normpath(path).startswith(("/", "../"))
    if is_in_worktree and is_set_up:
        return ""
    if not shutil.which(project.root / path):
        return "is not an executable file"
    if is_in_worktree and not subject.has_problem("git") and not _has_include_file(project):
        repository = repository_of(project)
        tip = target_of(project, repository)[1]
        if not git_names(project.root, "ls-tree", "-z", tip, "--", f":(literal){path}"):
            return "is not committed, and so is in no worktree"
    return ""


def _isolation(subject: Subject) -> Iterator[Finding]:
    limit = subject.project.config.get("runners.maxConcurrent")
    if limit > 1 and not subject.project.uses_worktrees:
        yield _warning(
            f"Up to {limit} runners share one folder, so their agents' edits mix.",
            "Run `steroids-tui config set runners.isolation worktree`.",
        )


def _tasks(subject: Subject) -> Iterator[Finding]:
    project, snapshot = subject.project, subject.snapshot
    if not snapshot.tasks:
        found = (one.command for one in by_folder(find_plans(project.root)) if not one.problem)
        yield _problem("There are no tasks.", f"Run `{next(found, 'steroids-tui tasks add TITLE')}`.")
    elif not open_tasks(project, snapshot, options := run_options(project, snapshot)):
        done, total = snapshot.progress
        if done == total:
            yield _problem("Every task is completed.", "Run `steroids-tui tasks add TITLE`.")
        else:
            yield _problem(
                f"No runner can take any of the {counted(total - done, 'unfinished task')}. "
                f"{what_blocks(project, snapshot, options)}".rstrip(),
                "`steroids-tui tasks show TASK` says why one waits.",
            )


def _locks(subject: Subject) -> Iterator[Finding]:
    states = LockStates(subject.project)
    stale = [one for one in all_locks(subject.snapshot) if states.of(one.lock) is not LockState.HELD]
    if stale:
        names = listed([quoted(one.name) for one in stale], _LISTED)
        yield _warning(
            f"Locks have expired, or lost their runner: {names}.", "Run `steroids-tui locks cleanup`."
        )


def _runners(subject: Subject) -> Iterator[Finding]:
    project = subject.project
    if (hold := wakeup_hold(project.root)) is not None:
        yield _warning(
            f"`runners wakeup` starts no runner after this failure: {hold}",
            "When the tasks are as they should be, run `steroids-tui runners start`.",
        )
    if pause := read_pause(project.root):
        yield _problem("The runners are paused.", pause.reason)


def _budgets(subject: Subject) -> Iterator[Finding]:
    project = subject.project
    for warning in budget_warnings(project):
        yield _warning(warning, "Give the agent a provider, or ai.ROLE.output, that reports it.")
    if pause := Budgets(project, subject.snapshot).day_pause():
        yield _warning(pause.reason, f"Raise it, or the runners are {pause.label(project.clock())}.")


def _conflicts(subject: Subject) -> Iterator[Finding]:
    if would_help(subject.project):
        yield _warning(
            "Two clones that each add a task will conflict in git.",
            "`steroids-tui conflicts install` has git merge the task files by id.",
        )


def _health(subject: Subject) -> Iterator[Finding]:
    fixes = {
        FAILED_RUNS: "`steroids-tui runners logs` has its log, and `runners stop --all` dismisses it.",
        DEAD_RUNNERS: "`steroids-tui runners list` names them, and `runners stop ID` clears one.",
        STALE_DISPUTES: "Resolve them; `steroids-tui dispute list` shows them.",
    }
    for cause in examine(subject.project, lambda: subject.snapshot).health.causes:
        titles = listed([quoted(one.title) for one in cause.culprits], _LISTED)
        yield _warning(
            f"{cause.summary}: {titles}.", fixes.get(cause.check, "`steroids-tui health` says why.")
        )


def _merges(subject: Subject) -> Iterator[Finding]:
    blocked = [
        (task, task.work)
        for task in subject.snapshot.tasks.values()
        if task.work and task.work.state is WorkState.BLOCKED
    ]
    for task, work in blocked[:_LISTED]:
        yield _warning(
            f"The merge of {quoted(task.title)} is blocked. {work.reason}",
            f"Then run `steroids-tui tasks merge {shlex.quote(short_id(task.id))}`.",
        )
    if others := [quoted(task.title) for task, _ in blocked[_LISTED:]]:
        yield _warning(
            f"More merges are blocked: {listed(others, _LISTED)}.", "Needs me, in the app, lists them all."
        )


def _worktrees(subject: Subject) -> Iterator[Finding]:
    entries = list_worktrees(subject.project, subject.snapshot)
    if left := [one.branch for one in entries if not one.is_needed]:
        yield _warning(
            f"No task needs these worktrees: {listed(left, _LISTED)}.", "Run `steroids-tui worktrees clean`."
        )


def _start(subject: Subject) -> Iterable[Finding]:
    """Asks the runner's own guard, so that whatever it refuses is reported even without a check above."""
    project, snapshot = subject.project, subject.snapshot
    with suppress(NoSlot):  # The run has begun already.
        require_startable(project, snapshot, run_options(project, snapshot))
    return ()


CHECKS = (
    Check("settings", _settings, lambda subject: True),
    Check("state", _state, lambda subject: True),
    Check("trust", _trust, lambda subject: True),
    Check("agents", _agents, lambda subject: subject.runs_agents and not subject.has_problem("trust")),
    Check("git", _git),
    Check(
        "checkout",
        _checkout,
        lambda subject: subject.project.uses_worktrees and not subject.has_problem("git"),
    ),
    Check("checks", _checks),
    Check("isolation", _isolation),
    Check("tasks", _tasks, lambda subject: subject.has_backlog),
    Check("locks", _locks, lambda subject: subject.has_backlog),
    Check("runners", _runners),
    Check("budgets", _budgets, lambda subject: subject.has_backlog and not subject.has_problem()),
    Check("conflicts", _conflicts, lambda subject: subject.runs_agents and not subject.has_problem("git")),
    Check("health", _health, lambda subject: not subject.load_error),
    Check("merges", _merges, lambda subject: subject.has_backlog),
    Check("worktrees", _worktrees, lambda subject: subject.has_backlog),
    Check("start", _start, lambda subject: subject.has_backlog and not subject.has_problem()),
)
