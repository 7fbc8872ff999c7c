"""Carrying out a batch of changes as the caller asks: as a preview, after a question, or at once."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from steroids_tui.model.changes import Change
from steroids_tui.model.plans import Plan
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.project import Project

# Picks the changes to make. It runs under the lock, and may run again.
Choose = Callable[[Snapshot], Sequence[Change]]


@dataclass(frozen=True)
class Operation:
    """A project, and how its caller wants changes made. Either all of a batch is made or none."""

    project: Project
    dry_run: bool = False
    force: bool = False
    # Raises unless the answer to the question is yes. Without it, nothing is asked.
    confirm: Callable[[str], object] | None = None
    # Hears of each state that is read and each plan that is made, whose warnings outlast a refusal.
    on_snapshot: Callable[[Snapshot], object] = lambda snapshot: None
    on_plan: Callable[[Plan], object] = lambda plan: None

    def preview(self, snapshot: Snapshot, changes: Iterable[Change]) -> Plan:
        """What the changes would do. Raises the first refusal."""
        return self.project.rehearse(snapshot, changes, force=self.force).whole()

    def apply(self, choose: Choose, *, is_destructive: bool = False) -> Plan:
        """Makes the changes, after asking if they are destructive or are another program's to make.

        The question is asked with no lock held. The changes carry the revision that was shown, so a yes
        covers nothing newer.
        """

        def choose_from(snapshot: Snapshot) -> Sequence[Change]:
            self.on_snapshot(snapshot)
            return choose(snapshot)

        if self.dry_run:
            snapshot = self.project.load()
            plan = self.preview(snapshot, choose_from(snapshot))
        elif self.confirm and (is_destructive or self.project.delegates):
            snapshot = self.project.load()
            shown = choose_from(snapshot)
            self.confirm(" ".join(step.confirmation for step in self.preview(snapshot, shown).steps))
            plan = self.project.apply(lambda _: shown, force=self.force)
        else:
            _ = self.project.actor  # Finding the name runs git, which other writers should not wait for.
            plan = self.project.apply(choose_from, force=self.force)
        self.on_plan(plan)
        return plan.whole()  # Another program may fail after all our checks have passed.
