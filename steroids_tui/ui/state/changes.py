"""The path that every change takes: planned, confirmed, shown, saved, and watched for being overwritten."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from steroids_tui.config import action_table as act
from steroids_tui.model.changes import Change
from steroids_tui.model.errors import Locked, SteroidsError
from steroids_tui.model.overwrites import OwnChanges
from steroids_tui.model.plans import Plan
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.undo import UndoStack
from steroids_tui.ui.input.keys import key_of
from steroids_tui.ui.input.typeahead import Typeahead
from steroids_tui.ui.state.disk_worker import Request, Result
from steroids_tui.ui.state.intents import (
    Confirmation,
    Consent,
    Intent,
    all_or_nothing,
    confirmation_of,
    objection_to,
    reason,
    skipped_note,
    summary_of,
)
from steroids_tui.ui.state.jobs import Write
from steroids_tui.ui.state.merges import MergeWatch
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession

# Asks a question, and calls back with the answer.
Ask = Callable[[Confirmation, Callable[[Consent | None], None]], object]
# Offers to revert merged tasks, after a sentence that says why, if any.
OfferRevert = Callable[[Sequence[Task], str], None]


class ChangeController:
    """Takes the person's changes through their questions to the store, and keeps what undoes them."""

    def __init__(
        self,
        session: ProjectSession,
        notifier: Notifier,
        typeahead: Typeahead,
        ask: Ask,
        offer_revert: OfferRevert,
    ) -> None:
        self._session = session
        self._store = session.store
        self._project = session.project
        self._notifier = notifier
        self._typeahead = typeahead
        self._ask = ask
        self.offer_revert = offer_revert
        self.merges = MergeWatch(session, notifier)
        self.undo_stack = UndoStack()
        # What was typed for changes that were not made, by each one's `Intent.form_key`.
        self.kept_forms: dict[Hashable, dict[str, str]] = {}
        self.failed_saves = 0
        self._own_changes: OwnChanges[tuple[str, Intent]] = OwnChanges(session.project.history)
        self._unanswered = 0

    def forget_own_changes(self) -> None:
        """Stop watching for overwrites of what is saved: a restore or a purge takes it back on purpose."""
        self._own_changes.forget()

    def record_write(self, write: Write) -> None:
        self.undo_stack.record_irreversible(write.title, is_final=write.changes_tasks)

    @property
    def _saved(self) -> str:
        return "done" if self._project.delegates else "saved"

    def plan(self, changes: Sequence[Change], *, force: bool, is_whole: bool = False) -> Plan:
        if self._store.error:
            raise self._store.error
        plan = self._project.plan(self._session.snapshot, changes, force=force)
        return all_or_nothing(plan) if is_whole else plan

    def objection(self, changes: Sequence[Change], *, is_whole: bool = False) -> SteroidsError | None:
        """Why none of the changes could be made. A lock is no objection: the person will be asked."""
        try:
            return objection_to(self.plan(changes, force=False, is_whole=is_whole))
        except SteroidsError as error:
            return error

    def attempt(
        self, changes: Sequence[Change], intent: Intent | None = None, *, force: bool = False
    ) -> None:
        """Make the changes, after whichever question they call for."""
        intent, seen = intent or Intent(), self._session.snapshot
        try:
            plan = self.plan(changes, force=force, is_whole=intent.is_whole)
            if objection := objection_to(plan):
                raise objection
        except SteroidsError as error:
            self._notifier.complain(error, intent.typed)
            return
        locks = [refusal.error for refusal in plan.refusals if isinstance(refusal.error, Locked)]

        def answered(consent: Consent | None) -> None:
            if consent is Consent.OVERRIDING_LOCKS or (consent and not plan.steps):
                self.attempt(changes, intent, force=True)
            elif consent and seen is self._session.snapshot and not self._store.error:
                self._submit(replace(plan, refusals=()), intent, force=force)
            elif consent:
                self._submit_afresh(plan, intent, force=force)

        if not plan.steps:
            question = f"{reason(locks[0])}\n\nOverriding releases the lock, and your change stands."
            self._ask(Confirmation("Override", question), answered)
        elif asked := confirmation_of(plan, intent, locked_too=bool(locks), in_full=self._project.delegates):
            self._ask(asked, answered)
        else:
            answered(Consent.YES)

    def send(
        self,
        changes: list[Change],
        plan: Plan,
        intent: Intent,
        on_saved: Callable[[Plan], None],
        *,
        force: bool = False,
    ) -> None:
        """Show the plan, which the person has agreed to, and save its changes.

        Every change of the app's is saved here, so this is where an approval starts its merge.
        """

        def done(result: Result) -> None:
            self._unanswered -= 1
            if isinstance(result, Plan):
                on_saved(result)
                self.merges.follow_up(result)
                if result.steps and not self._project.delegates:
                    self._own_changes.record(
                        result, (summary_of(result, intent.bulk), intent), self._session.now
                    )
            self._tell_surprises(result, plan, intent)
            self.tell_of_overwrites()

        request = Request(changes, force, plan.hook_question, done)
        self._unanswered += 1
        self._store.submit(request, plan)
        self._typeahead.after_frame(request.shown.set)

    def tell_of_overwrites(self) -> None:
        # A saved change is drawn before it is recorded, and until then an undo would pass for an overwrite.
        if not (self._store.is_saving or self._unanswered):
            for summary, intent in self._own_changes.take_lost(self._session.snapshot, self._session.now):
                if intent.typed:
                    self.kept_forms[intent.form_key] = intent.typed
                if self._notifier.is_on_screen:
                    self._notifier.notice.hide()  # It may still say that the change was made.
                cause = "Another program has put back an older copy, without it"
                self._notifier.alert("Your change is gone", f"{summary}. {cause}.", intent.typed, stays=True)

    def _submit_afresh(self, agreed: Plan, intent: Intent, *, force: bool) -> None:
        """Plan again and submit, since the files have moved while the question was open."""
        changes = [step.change for step in agreed.steps]
        try:
            plan = self.plan(changes, force=force, is_whole=intent.is_whole)
            if not plan.steps:
                plan.whole()
        except SteroidsError as error:
            self._notifier.complain(error, intent.typed)
            return
        if plan.hook_question in ("", agreed.hook_question):
            self._submit(plan, intent, force=force)
        else:
            self.attempt(changes, intent, force=force)

    def _submit(self, plan: Plan, intent: Intent, *, force: bool) -> None:
        def remember(saved: Plan) -> None:
            if saved.steps:
                self.undo_stack.record(saved, summary_of(saved, intent.bulk))
                intent.on_saved()

        self.kept_forms.pop(intent.form_key, None)
        if plan.changes_anything:
            self.send([step.change for step in plan.steps], plan, intent, remember, force=force)
        way_back = f"{key_of(act.UNDO)} undoes" if any(step.undo for step in plan.steps) else ""
        self._notifier.report(
            summary_of(plan, intent.bulk),
            [*plan.all_warnings, *skipped_note(plan)],
            way_back,
        )
        if intent.then:
            intent.then(plan)
        if reopened := _reopened_with_code_merged(plan):
            self.offer_revert(reopened, "The task is open again, but its code is still merged.")

    def _tell_surprises(self, result: Result, expected: Plan, intent: Intent) -> None:
        """Alert the person to any way in which the save differs from the plan that they saw."""
        if isinstance(result, Plan) and len(result.steps) >= len(expected.steps):
            for notice in result.notices:
                self._notifier.alert(f"{self._saved.capitalize()}, with a problem", notice)
            return
        self.failed_saves += 1
        self._notifier.lost_a_change |= not self._notifier.is_on_screen
        if intent.typed:
            self.kept_forms[intent.form_key] = intent.typed
        if self._notifier.is_on_screen:
            self._notifier.notice.hide()
        if isinstance(result, Plan):
            heading = f"{'Only partly' if result.steps else 'Not'} {self._saved}"
            cause = " ".join(skipped_note(result)) if result.steps else reason(result.refusals[0].error)
        else:
            heading, cause = f"Not {self._saved}", reason(result)
        self._notifier.alert(heading, cause, intent.typed)


def _reopened_with_code_merged(plan: Plan) -> list[Task]:
    return [
        after
        for before, after in plan.task_changes()
        if before
        and after
        and after.is_merged
        and before.stage is Stage.DONE
        and after.status != before.status
    ]
