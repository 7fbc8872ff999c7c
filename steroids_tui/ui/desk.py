"""What the views share: the store, a way to speak to the person, and the path that every change takes."""

import asyncio
from collections.abc import Callable, Hashable, Sequence
from datetime import datetime
from typing import NamedTuple

from textual.message import Message

from steroids_tui.model.changes import Change
from steroids_tui.model.errors import BadArguments, BrokenFile, Locked, SteroidsError
from steroids_tui.model.plans import Plan
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.text import clean, counted, quoted
from steroids_tui.model.undo import Replay, UndoStack
from steroids_tui.ui.actions import key_of
from steroids_tui.ui.base_app import BaseApp
from steroids_tui.ui.dialogs.confirm import Confirm, Consent
from steroids_tui.ui.disk_worker import Request, Result
from steroids_tui.ui.drawing.lines import shortened
from steroids_tui.ui.shell.notice import Notice
from steroids_tui.ui.store import Store

# How long the keys behind an undo wait for the last change to be saved.
UNDO_PATIENCE = 1.0
# A message may quote a status or a runner's id of any length, and a dialog must stay readable.
_LONGEST_MESSAGE = 600


class Bulk(NamedTuple):
    """The words for an action on the marked tasks: `Move`, `Moved`, ` to “Checkout”`."""

    verb: str
    past: str
    suffix: str = ""
    warning: str = ""


class Intent(NamedTuple):
    """What goes with a batch of changes on its way to the disk."""

    bulk: Bulk | None = None
    # Called once the change is on screen.
    then: Callable[[Plan], None] | None = None
    # What the person typed for it, and the key under which that is kept should the change fail.
    typed: dict[str, str] | None = None
    form_key: Hashable = None
    # Why the person may not have seen what they are changing. They are then asked first.
    caution: str = ""


class Desk:
    def __init__(self, app: BaseApp[None], store: Store, last_look: datetime | None) -> None:
        self.app = app
        self.store = store
        self.project = store.project
        self.last_look = last_look
        self.notice = Notice()
        self.undo_stack = UndoStack()
        self.kept_forms: dict[Hashable, dict[str, str]] = {}
        # Failures that came too late for the screen. They are printed after it.
        self.last_words: list[str] = []
        # Left by a view that opens the review screen and wants the person back afterwards.
        self.way_back: Message | None = None
        self._failed_saves = 0
        # Whether one of those was a change that could not be saved, and not just a hook or a side file.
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

    def report(self, done: str, warnings: Sequence[str] = (), aside: str = "") -> None:
        self.notice.show(" ".join([f"{done}.", *warnings]), "warning" if warnings else "success", aside)

    def say(self, text: str, role: str = "") -> None:
        self.notice.show(text, role)

    def complain(self, error: SteroidsError) -> None:
        self.say(reason(error), "error")

    def forbids(self, kind: type[Change]) -> SteroidsError | None:
        return self.project.forbids(kind, self.snapshot) or self.store.error

    def objection(self, changes: Sequence[Change]) -> SteroidsError | None:
        """Why none of the changes could be made. A lock is no objection: the person will be asked."""
        try:
            plan = self._plan(changes, force=True)
        except SteroidsError as error:
            return error
        if plan.steps or not plan.refusals:
            return None
        errors = [refusal.error for refusal in plan.refusals]
        # A change that lacks only its notes does apply, whichever other changes do not.
        first = next((error for error in errors if isinstance(error, BadArguments)), errors[0])
        if len(changes) == 1 or isinstance(first, BadArguments):
            return first
        return SteroidsError(f"That applies to none of the {len(changes):,} marked tasks. {first.message}")

    def attempt(
        self, changes: Sequence[Change], intent: Intent | None = None, *, force: bool = False
    ) -> None:
        """Make the changes, after whichever question they call for."""
        intent = intent or Intent()
        if error := self.objection(changes):
            self.complain(error)
            return
        plan = self._plan(changes, force=force)
        locks = [refusal.error for refusal in plan.refusals if isinstance(refusal.error, Locked)]

        def answered(consent: Consent | None) -> None:
            if consent is Consent.OVERRIDING_LOCKS or (consent and not plan.steps):
                self.attempt(changes, intent, force=True)
            elif consent:
                self._submit([step.change for step in plan.steps], intent, force=force)

        if not plan.steps:
            question = f"{reason(locks[0])}\n\nOverriding releases the lock, and your change stands."
            self.app.push_screen(Confirm("Override", question), answered)
        elif dialog := _confirmation(plan, intent, locked_too=bool(locks)):
            self.app.push_screen(dialog, answered)
        else:
            answered(Consent.YES)

    async def replay(self, *, undo: bool) -> None:
        word = "undo" if undo else "redo"
        if obstacle := await self._wait_for_saves():
            self.say(f"{obstacle} Press {key_of(word)} again to {word}.", "warning")
            return
        replay = self.undo_stack.next_replay(undo=undo)
        if replay is None:
            self.say(f"Nothing to {word}.")
            return
        try:
            plan = self._plan(replay.changes, force=False)
            for refusal in plan.refusals:
                if isinstance(refusal.error, BrokenFile):  # It will apply once the file is mended.
                    raise refusal.error
        except SteroidsError as error:
            self.complain(error)
            return

        if plan.hook_question:
            dialog = Confirm(word.capitalize(), plan.hook_question, warnings=plan.warnings)
            self.app.push_screen(dialog, lambda agreed: self._send_replay(replay, plan) if agreed else None)
        else:
            self._send_replay(replay, plan)

    def _send_replay(self, replay: Replay, plan: Plan) -> None:
        def saved(result: Result) -> None:
            if isinstance(result, Plan):
                self.undo_stack.record_replay(replay, result)
            self._tell_surprises(result, plan, Intent())

        self._send(Request(replay.changes, False, saved), plan)
        word, done = ("undo", "Undone") if replay.is_undo else ("redo", "Redone")
        cause = plan.refusals[0].error.message if plan.refusals else ""
        if not plan.steps:
            self.say(f"Cannot {word}, so it is left as it is: {cause}", "error")
            return
        fired = ", ".join(map(quoted, replay.entry.hooks))
        remarks = [
            f"Spared {counted(len(plan.refusals), 'task')}: {cause}" if cause else "",
            f"Its hooks had already fired, and cannot be taken back: {fired}." if fired else "",
        ]
        self.report(f"{done}: {replay.entry.summary}", [*filter(None, remarks), *plan.warnings])

    async def _wait_for_saves(self) -> str:
        """What there is to take back is known only once it is saved. Returns why not to go on, if at all."""
        failed_before = self._failed_saves
        try:
            async with asyncio.timeout(UNDO_PATIENCE):
                await self.store.idle()
        except TimeoutError:
            return "The last change is still being saved."
        # The key was meant for the change that failed, and must not reach the one before it.
        return "The last change was not saved; the one before it stands." * (
            self._failed_saves > failed_before
        )

    def _plan(self, changes: Sequence[Change], *, force: bool) -> Plan:
        if self.store.error:
            raise self.store.error
        return self.project.plan(self.snapshot, changes, force=force)

    def _submit(self, changes: list[Change], intent: Intent, *, force: bool) -> None:
        # Planned again: the files may have moved while a dialog was open.
        try:
            plan = self._plan(changes, force=force)
            if not plan.steps:
                plan.whole()
        except SteroidsError as error:
            self.say(f"{reason(error)}{_kept_note(intent)}", "error")
            return

        def saved(result: Result) -> None:
            if isinstance(result, Plan) and result.steps:
                self.undo_stack.record(result, _summary(result, intent.bulk))
            self._tell_surprises(result, plan, intent)

        self.kept_forms.pop(intent.form_key, None)
        if plan.changes_anything:
            self._send(Request([step.change for step in plan.steps], force, saved), plan)
        way_back = f"{key_of('undo')} undoes" if any(step.undo for step in plan.steps) else ""
        self.report(
            _summary(plan, intent.bulk), [*plan.warnings, *plan.skipped_hooks, *_skipped(plan)], way_back
        )
        if intent.then:
            intent.then(plan)

    def _send(self, request: Request, plan: Plan) -> None:
        self.store.submit(request, plan)
        self.app.call_after_refresh(request.shown.set)

    def _tell_surprises(self, result: Result, expected: Plan, intent: Intent) -> None:
        """The screen has already shown `expected`. Anything else must be seen, whatever is open by now."""
        if isinstance(result, Plan) and len(result.steps) >= len(expected.steps):
            for notice in result.notices:
                self.alert("Saved, with a problem", notice)
            return
        self._failed_saves += 1
        self.lost_a_change |= not self.is_on_screen
        if intent.typed:
            self.kept_forms[intent.form_key] = intent.typed
        if self.is_on_screen:
            self.notice.hide()
        if isinstance(result, Plan):
            heading = "Only partly saved" if result.steps else "Not saved"
            cause = " ".join(_skipped(result)) if result.steps else reason(result.refusals[0].error)
        else:
            heading, cause = "Not saved", reason(result)
        self.alert(heading, cause, intent)

    def alert(self, heading: str, text: str, intent: Intent | None = None) -> None:
        """For what goes wrong in the background. It shows over any dialog, or is printed after the app."""
        if self.is_on_screen:
            message = clean(text + (_kept_note(intent) if intent else ""))
            self.app.notify(message, title=heading, severity="error", timeout=15, markup=False)
        else:
            kept = intent.typed if intent and intent.typed else {}
            typed = "".join(f"\n  {name}: {value}" for name, value in kept.items())
            self.last_words.append(clean(f"{heading}: {text}{typed}"))


def reason(error: SteroidsError) -> str:
    """A lock's suggestion names a flag of the command line, so it is left out."""
    return _brief(error.message if isinstance(error, Locked) else error.explanation)


def _brief(message: str) -> str:
    return shortened(message, _LONGEST_MESSAGE)


def _confirmation(plan: Plan, intent: Intent, *, locked_too: bool) -> Confirm | None:
    warnings = list(map(_brief, plan.warnings))
    if bulk := intent.bulk:
        return Confirm(
            bulk.verb,
            f"{bulk.verb} {_affected(plan)}{bulk.suffix}?",
            warnings=[*filter(None, [bulk.warning]), *warnings],
            skipped=[
                *(_brief(refusal.error.message) for refusal in plan.refusals),
                *(f"{step.summary}." for step in plan.steps if not step.edits),
            ],
            locked_too=locked_too,
        )
    if intent.caution:
        question = f"{intent.caution}\n\nIf you go on: {plan.steps[-1].summary}."
        return Confirm("Go on", question, warnings=warnings)
    question = " ".join(step.confirmation for step in plan.steps).strip()
    return Confirm(question.split()[0].strip(","), question, warnings=warnings) if question else None


def _affected(plan: Plan) -> str:
    return counted(sum(bool(step.edits) for step in plan.steps), "task")


def _summary(plan: Plan, bulk: Bulk | None) -> str:
    return f"{bulk.past} {_affected(plan)}{bulk.suffix}" if bulk else plan.steps[-1].summary


def _skipped(plan: Plan) -> list[str]:
    return (
        [f"Skipped {len(plan.refusals):,}: {_brief(plan.refusals[0].error.message)}"] if plan.refusals else []
    )


def _kept_note(intent: Intent) -> str:
    return " What you typed is kept for your next try." if intent.typed else ""
