"""One run of a command: its arguments, its project, and the warnings that it gathers."""

import os
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path

from steroids_tui.cli.arguments import named_actor
from steroids_tui.cli.results import Json, Lines, Result
from steroids_tui.cli.tables import short_ids
from steroids_tui.cli.terminal import confirm, progress_line
from steroids_tui.config.layers import Config, load_config
from steroids_tui.config.problems import Problem as ConfigProblem
from steroids_tui.model.errors import BadArguments, NoProject
from steroids_tui.model.plans import Plan
from steroids_tui.model.progress import OnProgress
from steroids_tui.model.snapshot import Problem, Snapshot
from steroids_tui.model.text import counted
from steroids_tui.project import Project
from steroids_tui.services.changes import Operation

_LISTED_PROBLEMS = 5
_LISTED_LINES = 20


class Invocation:
    def __init__(self, arguments: Namespace, start: Path) -> None:
        self.arguments = arguments
        self.start = start
        self.actor = named_actor(arguments)
        self._latest = Snapshot()
        self._own_warnings: list[str] = []
        self.warns_of_config = True

    def open_project(self, start: Path | None = None) -> Project:
        flags = self.arguments
        project = Project.open(
            start or self.start,
            format_name=flags.format,
            actor=self.actor,
            read_only=flags.read_only,
            settings=flags.set or (),
            no_hooks=flags.no_hooks,
        )
        if flags.force:
            project.require_may_force()
        return project

    @cached_property
    def project(self) -> Project:
        project = self.open_project()
        if not self.arguments.project and (warning := project.copy_warning()):
            self.warn(warning)
        return project

    @cached_property
    def project_if_any(self) -> Project | None:
        try:
            return self.project
        except NoProject:
            if not os.path.isdir(os.path.expanduser(self.start)):
                raise
            return None

    @cached_property
    def config(self) -> Config:
        """The settings in effect. Outside a project, all but the project's layer."""
        project = self.project_if_any
        return project.config if project else load_config(None, flags=self.arguments.set or ())

    @property
    def prints_json(self) -> bool:
        return bool(self.arguments.json or self.config.get("output.format") == "json")

    def typed_path(self, text: str) -> Path:
        """A path as the shell would take it: from the current folder."""
        if not text.strip():
            raise BadArguments("The file's name is empty.")
        return Path(os.path.expanduser(text)).absolute()

    def progress(self) -> AbstractContextManager[OnProgress]:
        return progress_line(quiet=self.arguments.quiet)

    def warn(self, *warnings: str) -> None:
        self._own_warnings += warnings

    def note(self, plan: Plan) -> None:
        """Take on what a plan has to warn of."""
        self._latest = plan.snapshot
        self.warn(*plan.all_warnings)

    @property
    def warnings(self) -> list[str]:
        """All that there is to warn of, on failure too: a task that is not found may be unreadable."""
        problems: list[Problem | ConfigProblem] = [
            *self._latest.problems,
            *(self.config.problems if self.warns_of_config else ()),
        ]
        listed = problems if self.arguments.verbose else problems[:_LISTED_PROBLEMS]
        warnings = [problem.message for problem in listed]
        if unlisted := len(problems) - len(listed):
            warnings.append(f"And {counted(unlisted, 'more problem')}; --verbose lists them all.")
        if self._latest.read_only_reason:
            warnings.append(f"The project is read-only: {self._latest.read_only_reason}")
        return [*warnings, *dict.fromkeys(self._own_warnings)]

    def load(self) -> Snapshot:
        self._latest = self.project.load()
        return self._latest

    @cached_property
    def operation(self) -> Operation:
        """How the common flags want changes made."""
        flags = self.arguments
        asks = None if flags.yes else confirm
        return Operation(self.project, flags.dry_run, flags.force, asks, self._see, self.note, self._steps)

    @contextmanager
    def _steps(self) -> Iterator[Callable[[str], object]]:
        with self.progress() as progress:
            yield lambda step: progress(step, 0, 0)

    def _see(self, snapshot: Snapshot) -> None:
        self._latest = snapshot

    def report(self, plan: Plan, data: Json, new_id: str = "") -> Result:
        """The result of a change. `new_id` is shown so that the next command can name what was made."""
        summaries = [step.summary for step in plan.steps]
        if self.arguments.dry_run and self.project.delegates:
            self.warn(*(line for step in plan.steps for line in step.confirmation.splitlines() if line))
        if new_id and not self.arguments.dry_run:
            summaries[-1] += f" (id {new_id})"
        return self.outcome(summaries, data, changed=plan.changes_anything)

    def confirm_replacing(self, path: Path) -> None:
        """Returns if there is no such file, or the person agrees to lose it."""
        if os.path.exists(path) and not self.arguments.yes:
            confirm(f"Replace all of {path}?")

    def outcome(
        self, summaries: Iterable[str], data: Json, *, changed: bool, lines: Lines = lambda screen: ()
    ) -> Result:
        dry_run = self.arguments.dry_run
        remark = "\n".join(f"{'[dry run] ' if dry_run else ''}{summary}." for summary in summaries)
        return Result(lambda: {**data, "changed": changed, "dryRun": dry_run}, lines, remark)

    def abridged(self, lines: Sequence[str]) -> Sequence[str]:
        if self.arguments.verbose or len(lines) <= _LISTED_LINES:
            return lines
        others = counted(len(lines) - _LISTED_LINES, "other")
        return [*lines[:_LISTED_LINES], f"and {others}; --verbose lists them all"]

    def shown_ids(self, ids: Iterable[str]) -> dict[str, str]:
        """The ids as they are printed. Give all of a kind: a prefix must differ from those not shown."""
        return {key: key for key in ids} if self.arguments.verbose else short_ids(ids)
