"""The undo and redo keys."""

import asyncio
from typing import Any

from textual.app import App

from steroids_tui.config import action_table as act
from steroids_tui.config.action_table import Action
from steroids_tui.model.errors import BrokenFile, Locked, SteroidsError
from steroids_tui.model.plans import Plan
from steroids_tui.model.text import counted, quoted
from steroids_tui.model.undo import Replay
from steroids_tui.ui.actions import key_of
from steroids_tui.ui.changes import ChangeController
from steroids_tui.ui.dialogs.confirm import Confirm
from steroids_tui.ui.dispatch import Commands, handles
from steroids_tui.ui.intents import Intent
from steroids_tui.ui.notifier import Notifier
from steroids_tui.ui.session import ProjectSession

# How long the keys behind an undo wait for the last change to be saved.
PATIENCE = 1.0


class UndoCommands(Commands):
    """The undo and redo keys."""

    def __init__(
        self, app: App[Any], session: ProjectSession, notifier: Notifier, controller: ChangeController
    ) -> None:
        self._app = app
        self._session = session
        self._notifier = notifier
        self._controller = controller

    def _can_undo(self) -> bool:
        return self._controller.undo_stack.can_undo

    @handles(act.UNDO, offered=_can_undo)
    async def do_undo(self) -> None:
        await self._begin(act.UNDO)

    def _can_redo(self) -> bool:
        return self._controller.undo_stack.can_redo

    @handles(act.REDO, offered=_can_redo)
    async def do_redo(self) -> None:
        await self._begin(act.REDO)

    async def _begin(self, action: Action) -> None:
        word = action.name
        if self._session.project.delegates:
            self._notifier.say(
                f"What {self._session.project.format_title} has done cannot be undone from here."
            )
        elif obstacle := await self._wait_for_saves():
            self._notifier.say(f"{obstacle} Press {key_of(action)} again to {word}.", "warning")
        elif replay := self._controller.undo_stack.next_replay(undo=action is act.UNDO):
            self._replay(replay, word)
        else:
            self._notifier.say(f"Nothing to {word}.")

    async def _wait_for_saves(self) -> str:
        """Wait until it is known what there is to take back. Returns why not to go on, if at all."""
        failed_before = self._controller.failed_saves
        try:
            async with asyncio.timeout(PATIENCE):
                await self._session.store.idle()
        except TimeoutError:
            return "The last change is still being saved."
        if self._controller.failed_saves > failed_before:
            # The key was meant for the change that failed, and must not reach the one before it.
            return "The last change was not saved; the one before it stands."
        return ""

    def _replay(self, replay: Replay, word: str, agreed_question: str = "") -> None:
        try:
            plan = self._controller.plan(replay.changes, force=False)
            for _, error in plan.refusals:
                # These pass, so the entry stays for another try. A lock on part of a batch spares that part.
                if isinstance(error, BrokenFile) or (isinstance(error, Locked) and not plan.steps):
                    raise error
        except SteroidsError as error:
            self._notifier.complain(error)
            return
        if plan.hook_question not in ("", agreed_question):
            self._app.push_screen(
                Confirm(word.capitalize(), plan.hook_question, warnings=plan.warnings),
                lambda agreed: self._replay(replay, word, plan.hook_question) if agreed else None,
            )
            return
        self._controller.send(
            replay.changes,
            plan,
            Intent(),
            lambda saved: self._controller.undo_stack.record_replay(replay, saved),
        )
        self._tell(replay, word, plan)

    def _tell(self, replay: Replay, word: str, plan: Plan) -> None:
        cause = plan.refusals[0].error.message if plan.refusals else ""
        if not plan.steps:
            self._notifier.say(f"Cannot {word}, so it is left as it is: {cause}", "error")
            return
        fired = ", ".join(map(quoted, replay.entry.hooks))
        remarks = [
            f"Spared {counted(len(plan.refusals), 'task')}: {cause}" if cause else "",
            f"Its hooks had already fired, and cannot be taken back: {fired}." if fired else "",
        ]
        done = f"{'Undone' if replay.is_undo else 'Redone'}: {replay.entry.summary}"
        self._notifier.report(done, [*filter(None, remarks), *plan.warnings])
