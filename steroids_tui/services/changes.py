"""Carrying out a batch of changes as the caller asks: as a preview, after a question, or at once."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace

from steroids_tui.model.changes import Change
from steroids_tui.model.plans import Plan
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.text import quoted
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

    # While it is open, what it gives is told each step of a merge.
    watch: Callable[[], AbstractContextManager[Callable[[str], object]]] = lambda: nullcontext(
        lambda step: None
    )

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
        plan = plan.whole()  # Another program may fail after all our checks have passed.
        # An agent's approval is merged by its runner, once the agent has left the worktree.
        return plan if self.dry_run or self.project.assignment else self._merged(plan)

    def _merged(self, plan: Plan) -> Plan:
        """The plan, with the merge of each task that it has approved. Raises NotMerged."""
        for task in plan.queued_tasks():
            from steroids_tui.project.checks import Watcher  # Most changes need no git.
            from steroids_tui.services.merging import NotMerged, merge_task

            with self.watch() as say:
                merged, problem = merge_task(self.project, task.id, Watcher(say))
            self.on_plan(merged)
            after = merged.snapshot.tasks.get(task.id, task)
            if after.has_unmerged_work:
                cause = problem or (after.work and after.work.reason) or f"It is {after.status_in_words} now."
                advice = "`steroids-tui tasks merge` tries again." if after.awaits_merge else ""
                raise NotMerged(f"{quoted(task.title)} was approved, but is not merged. {cause}", advice)
            plan = replace(plan, steps=(*plan.steps, *merged.steps), snapshot=merged.snapshot)
        return plan
