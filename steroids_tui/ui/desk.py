"""What the views share: the store, a way to speak to the person, and the path that every change takes."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from datetime import datetime

from textual.message import Message

from steroids_tui.config import action_table as act
from steroids_tui.model.changes import Change
from steroids_tui.model.errors import Locked, SteroidsError
from steroids_tui.model.overwrites import OwnChanges
from steroids_tui.model.plans import Plan
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import clean
from steroids_tui.model.undo import UndoStack
from steroids_tui.ui.actions import key_of
from steroids_tui.ui.base_app import BaseApp
from steroids_tui.ui.dialogs.confirm import Confirm, Consent
from steroids_tui.ui.disk_worker import Request, Result
from steroids_tui.ui.intents import Intent
from steroids_tui.ui.runners.watch import RunnerWatch
from steroids_tui.ui.shell.notice import Notice
from steroids_tui.ui.store import Store
from steroids_tui.ui.wording import confirmation_of, kept_note, objection_to, reason, skipped_note, summary_of


class Desk:
    def __init__(self, app: BaseApp[None], store: Store, last_look: datetime | None) -> None:
        self.app = app
        self.store = store
        self.project = store.project
        self.last_look = last_look
        self.runners = RunnerWatch(store)
        self.notice = Notice()
        self.undo_stack = UndoStack()
        self.own_changes: OwnChanges[tuple[str, Intent]] = OwnChanges(self.project.history)
        self.kept_forms: dict[Hashable, dict[str, str]] = {}
        # Failures that came too late for the screen. They are printed after it.
        self.last_words: list[str] = []
        # Left by a view that opens the review screen and wants the person back afterwards.
        self.way_back: Message | None = None
        self.task_in_view: Callable[[], Task | None] = lambda: None
        self.failed_saves = 0
        self._unanswered = 0
        # Whether a change could not be saved once the screen had gone, which the exit code must say.
        self.lost_a_change = False

    @property
    def snapshot(self) -> Snapshot:
        return self.store.snapshot

    @property
    def now(self) -> datetime:
        return self.project.clock()

    @property
    def is_on_screen(self) -> bool:
        return self.app.is_running and self.app.return_code is None

    @property
    def is_read_only(self) -> bool:
        return bool(self.project.read_only or self.snapshot.read_only_reason)

    @property
    def _saved(self) -> str:
        return "done" if self.project.delegates else "saved"

    def report(self, done: str, warnings: Sequence[str] = (), aside: str = "") -> None:
        self.notice.show(" ".join([f"{done}.", *warnings]), "warning" if warnings else "success", aside)

    def say(self, text: str, role: str = "") -> None:
        self.notice.show(text, role)

    def complain(self, error: SteroidsError, intent: Intent | None = None) -> None:
        self.say(reason(error) + kept_note(intent), "error")

    def forbids(self, kind: type[Change]) -> SteroidsError | None:
        task = self.task_in_view()
        return self.project.forbids(kind, self.snapshot, task.id if task else "") or self.store.error

    def plan(self, changes: Sequence[Change], *, force: bool) -> Plan:
        if self.store.error:
            raise self.store.error
        return self.project.plan(self.snapshot, changes, force=force)

    def objection(self, changes: Sequence[Change]) -> SteroidsError | None:
        """Why none of the changes could be made. A lock is no objection: the person will be asked."""
        try:
            return objection_to(self.plan(changes, force=False))
        except SteroidsError as error:
            return error

    def attempt(
        self, changes: Sequence[Change], intent: Intent | None = None, *, force: bool = False
    ) -> None:
        """Make the changes, after whichever question they call for."""
        intent, seen = intent or Intent(), self.snapshot
        try:
            plan = self.plan(changes, force=force)
            if objection := objection_to(plan):
                raise objection
        except SteroidsError as error:
            self.complain(error, intent)
            return
        locks = [refusal.error for refusal in plan.refusals if isinstance(refusal.error, Locked)]

        def answered(consent: Consent | None) -> None:
            if consent is Consent.OVERRIDING_LOCKS or (consent and not plan.steps):
                self.attempt(changes, intent, force=True)
            elif consent and seen is self.snapshot and not self.store.error:
                self._submit(replace(plan, refusals=()), intent, force=force)
            elif consent:
                self._submit_afresh(plan, intent, force=force)

        if not plan.steps:
            question = f"{reason(locks[0])}\n\nOverriding releases the lock, and your change stands."
            self.app.push_screen(Confirm("Override", question), answered)
        elif dialog := confirmation_of(plan, intent, locked_too=bool(locks), in_full=self.project.delegates):
            self.app.push_screen(dialog, answered)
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
        """Show the plan, which the person has agreed to, and save its changes."""

        def done(result: Result) -> None:
            self._unanswered -= 1
            if isinstance(result, Plan):
                on_saved(result)
                if result.steps and not self.project.delegates:
                    self.own_changes.record(result, (summary_of(result, intent.bulk), intent), self.now)
            self._tell_surprises(result, plan, intent)
            self.tell_of_overwrites()

        request = Request(changes, force, plan.hook_question, done)
        self._unanswered += 1
        self.store.submit(request, plan)
        self.app.typeahead.after_frame(request.shown.set)

    def tell_of_overwrites(self) -> None:
        # A saved change is drawn before it is recorded, and until then an undo would pass for an overwrite.
        if not (self.store.is_saving or self._unanswered):
            for summary, intent in self.own_changes.take_lost(self.snapshot, self.now):
                if intent.typed:
                    self.kept_forms[intent.form_key] = intent.typed
                if self.is_on_screen:
                    self.notice.hide()  # It may still say that the change was made.
                cause = "Another program has put back an older copy, without it"
                self.alert("Your change is gone", f"{summary}. {cause}.", intent, stays=True)

    def _submit_afresh(self, agreed: Plan, intent: Intent, *, force: bool) -> None:
        """The files have moved while the question was open."""
        changes = [step.change for step in agreed.steps]
        try:
            plan = self.plan(changes, force=force)
            if not plan.steps:
                plan.whole()
        except SteroidsError as error:
            self.complain(error, intent)
            return
        if plan.hook_question in ("", agreed.hook_question):
            self._submit(plan, intent, force=force)
        else:
            self.attempt(changes, intent, force=force)

    def _submit(self, plan: Plan, intent: Intent, *, force: bool) -> None:
        def remember(saved: Plan) -> None:
            if saved.steps:
                self.undo_stack.record(saved, summary_of(saved, intent.bulk))

        self.kept_forms.pop(intent.form_key, None)
        if plan.changes_anything:
            self.send([step.change for step in plan.steps], plan, intent, remember, force=force)
        way_back = f"{key_of(act.UNDO)} undoes" if any(step.undo for step in plan.steps) else ""
        self.report(
            summary_of(plan, intent.bulk),
            [*plan.warnings, *plan.skipped_hooks, *skipped_note(plan)],
            way_back,
        )
        if intent.then:
            intent.then(plan)

    def _tell_surprises(self, result: Result, expected: Plan, intent: Intent) -> None:
        """The screen has already shown `expected`. Anything else must be seen, whatever is open by now."""
        if isinstance(result, Plan) and len(result.steps) >= len(expected.steps):
            for notice in result.notices:
                self.alert(f"{self._saved.capitalize()}, with a problem", notice)
            return
        self.failed_saves += 1
        self.lost_a_change |= not self.is_on_screen
        if intent.typed:
            self.kept_forms[intent.form_key] = intent.typed
        if self.is_on_screen:
            self.notice.hide()
        if isinstance(result, Plan):
            heading = f"{'Only partly' if result.steps else 'Not'} {self._saved}"
            cause = " ".join(skipped_note(result)) if result.steps else reason(result.refusals[0].error)
        else:
            heading, cause = f"Not {self._saved}", reason(result)
        self.alert(heading, cause, intent)

    def alert(self, heading: str, text: str, intent: Intent | None = None, *, stays: bool = False) -> None:
        """For what goes wrong in the background. It shows over any dialog, or is printed after the app."""
        if self.is_on_screen:
            message = clean(text + kept_note(intent))
            self.app.notify(
                message, title=heading, severity="error", timeout=120 if stays else 15, markup=False
            )
        else:
            kept = intent.typed if intent and intent.typed else {}
            typed = "".join(f"\n  {name}: {value}" for name, value in kept.items())
            self.last_words.append(clean(f"{heading}: {text}{typed}"))
