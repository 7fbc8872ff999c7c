"""One run of a command: its arguments, its project, and the one way in which it changes things."""

from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path

from steroids_tui.cli.commands import Json, Result
from steroids_tui.cli.common_flags import named_actor
from steroids_tui.cli.confirmation import confirm
from steroids_tui.cli.short_ids import short_ids
from steroids_tui.model.changes import Change
from steroids_tui.model.plans import Plan
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.text import counted
from steroids_tui.project import Project

Choose = Callable[[Snapshot], Sequence[Change]]

_LISTED_PROBLEMS = 5


class Invocation:
    def __init__(self, arguments: Namespace, start: Path) -> None:
        self.arguments = arguments
        self.start = start
        self._actor = named_actor(arguments)
        self._latest = Snapshot()
        self._plan_warnings: Sequence[str] = ()

    @cached_property
    def project(self) -> Project:
        flags = self.arguments
        return Project.open(
            self.start, format_name=flags.format, actor=self._actor, read_only=flags.read_only
        )

    @property
    def warnings(self) -> list[str]:
        """Worth giving on failure too: a task that is not found may be one that could not be read."""
        problems = self._latest.problems
        listed = problems if self.arguments.verbose else problems[:_LISTED_PROBLEMS]
        warnings = [problem.message for problem in listed]
        if unlisted := len(problems) - len(listed):
            warnings.append(f"And {counted(unlisted, 'more problem')}; --verbose lists them all.")
        if self._latest.read_only_reason:
            warnings.append(f"The project is read-only: {self._latest.read_only_reason}")
        return [*warnings, *self._plan_warnings]

    def load(self) -> Snapshot:
        self._latest = self.project.load()
        return self._latest

    def plan(self, snapshot: Snapshot, changes: Iterable[Change]) -> Plan:
        return self.project.plan(snapshot, changes, force=self.arguments.force).whole()

    def change(self, choose: Choose) -> Plan:
        """Make all the changes or none. `choose` runs under the lock, and may run again."""

        def choose_noting_problems(snapshot: Snapshot) -> Sequence[Change]:
            self._latest = snapshot
            return choose(snapshot)

        if self.arguments.dry_run:
            snapshot = self.load()
            plan = self.plan(snapshot, choose(snapshot))
        else:
            _ = self.project.actor  # Finding the name runs git, which other writers should not wait for.
            plan = self.project.apply(choose_noting_problems, force=self.arguments.force)
        self._latest, self._plan_warnings = plan.snapshot, plan.warnings
        return plan

    def change_after_asking(self, choose: Choose) -> Plan:
        """Asks with no lock held. The changes carry the revision shown, so a yes covers nothing newer."""
        if self.arguments.yes or self.arguments.dry_run:
            return self.change(choose)
        snapshot = self.load()
        shown = choose(snapshot)
        confirm(" ".join(step.confirmation for step in self.plan(snapshot, shown).steps))
        return self.change(lambda _: shown)

    def report(self, plan: Plan, data: Json, new_id: str = "") -> Result:
        """The result of a change. `new_id` is shown so that the next command can name what was made."""
        summaries = [step.summary for step in plan.steps]
        if new_id and not self.arguments.dry_run:
            summaries[-1] += f" (id {new_id})"
        return self.outcome(summaries, data, changed=plan.changes_anything)

    def outcome(self, summaries: Iterable[str], data: Json, *, changed: bool) -> Result:
        dry_run = self.arguments.dry_run
        remark = "\n".join(f"{'[dry run] ' if dry_run else ''}{summary}." for summary in summaries)
        return Result(lambda: {**data, "changed": changed, "dryRun": dry_run}, remark=remark)

    def shown_ids(self, ids: Iterable[str]) -> dict[str, str]:
        """Give every id of a kind: a prefix must also differ from those that are not shown."""
        return {key: key for key in ids} if self.arguments.verbose else short_ids(ids)
