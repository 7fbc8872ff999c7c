"""The actions that work in every view: help, the palette, documents, undo and redo."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any

from textual.app import App

from steroids_tui.config import action_table as act
from steroids_tui.config.action_table import MOVEMENT, Action
from steroids_tui.model.changes import ReopenDispute, RevertStatus
from steroids_tui.model.details import Document
from steroids_tui.model.disputes import Dispute
from steroids_tui.model.errors import BrokenFile, Locked, SteroidsError
from steroids_tui.model.plans import Plan
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.text import counted, quoted
from steroids_tui.model.undo import Replay
from steroids_tui.ui.dialogs.confirm import Confirm
from steroids_tui.ui.dialogs.picker import Option, Picker
from steroids_tui.ui.dialogs.reader import Reader, hanging
from steroids_tui.ui.input.dispatch import Available, Commands, available_actions, handles
from steroids_tui.ui.input.keys import ACTIONS, GROUPS, key_label, key_of
from steroids_tui.ui.state.changes import ChangeController
from steroids_tui.ui.state.intents import Intent
from steroids_tui.ui.state.jobs import JobRunner
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.views.shell.header import problems_of
from steroids_tui.ui.views.shell.help import help_page, is_lacking
from steroids_tui.ui.widgets.drawing.task_text import document_lines

_LISTED_PROBLEMS = 500

_MOST_LINES = 5000

# How long the keys behind an undo wait for the last change to be saved.
UNDO_PATIENCE = 1.0


class GlobalCommands(Commands):
    """Help, the palette, and the other actions that work in every view."""

    def __init__(
        self,
        app: App[Any],
        session: ProjectSession,
        notifier: Notifier,
        jobs: JobRunner,
        perform: Callable[[Available], None],
    ) -> None:
        self._app = app
        self._session = session
        self._notifier = notifier
        self._jobs = jobs

        self._perform = perform

    @handles(act.MARK_SEEN)
    def do_mark_seen(self) -> None:
        self._session.mark_seen()
        self._notifier.say("Everything so far counts as seen.", "success")

    @handles(act.HELP)
    def do_help(self) -> None:
        in_reach = {one.action.name for one in available_actions(self._app.screen, even_while_typing=True)}
        self._app.push_screen(Reader("Keys", partial(help_page, self._session, in_reach)))

    @handles(act.PROBLEMS)
    def do_problems(self) -> None:
        problems = problems_of(self._session)
        if not problems:
            self._notifier.say("The project's files have no problems.")
            return
        lines = [([("▲ ", "warning")], [(problem, "")]) for problem in problems[:_LISTED_PROBLEMS]]
        self._app.push_screen(Reader(f"Problems ({len(problems):,})", hanging(lambda: lines)))

    @handles(act.PALETTE)
    def do_palette(self) -> None:
        left_out = {act.PALETTE.name, *(action.name for action in GROUPS[MOVEMENT])}
        if not self._session.is_read_only:  # There, choosing an action tells how to get it back.
            left_out |= {name for name, action in ACTIONS.items() if is_lacking(self._session, action)}
        found = {one.action.name: one for one in available_actions(self._app.screen, even_while_typing=True)}
        options = [
            Option(
                found[name],
                action.description,
                "".join(map(key_label, action.keys[:1])),
                "",
                name.replace("_", " "),
            )
            for name, action in ACTIONS.items()
            if name in found and name not in left_out
        ]
        self._app.push_screen(
            Picker("Actions", options), lambda chosen: chosen and self._perform(chosen.value)
        )

    @handles(act.WORKTREES)
    def do_worktrees(self) -> None:
        from steroids_tui.ui.views.shell.work import show_worktrees

        show_worktrees(self._app, self._session, self._notifier, self._jobs)

    @handles(act.THEME)
    def do_theme(self) -> None:
        from steroids_tui.ui.views.shell.theme_choice import choose_theme

        choose_theme(self._app, self._session, self._notifier, self._jobs)


class DocumentCommands(Commands):
    """Reads what a format keeps beside its tasks: plans, decision records, settings."""

    def __init__(
        self,
        app: App[Any],
        session: ProjectSession,
        notifier: Notifier,
        jobs: JobRunner,
        task_in_view: Callable[[], Task | None],
    ) -> None:
        self._app = app
        self._session = session
        self._notifier = notifier
        self._jobs = jobs
        self._task_in_view = task_in_view

    def _has_documents(self) -> bool:
        return self._session.project.has_documents

    @handles(act.DOCUMENTS, offered=_has_documents)
    def do_documents(self) -> None:
        project, task = self._session.project, self._task_in_view()

        def find(_progress: object) -> list[Option[Document]]:
            own = [Option(one, one.title, "this task") for one in project.documents(task)] if task else []
            return [*own, *(Option(one, one.title) for one in project.documents(None))]

        self._jobs.run_with_progress("Finding the documents", find, self._choose, writes=False)

    def _choose(self, options: list[Option[Document]]) -> None:
        if options:
            self._app.push_screen(Picker("Documents", options), self._read)
        else:
            self._notifier.say("There are no documents here.")

    def _read(self, chosen: Option[Document] | None) -> None:
        if chosen:
            page = partial(document_lines, chosen.value, most_lines=_MOST_LINES)
            self._app.push_screen(Reader(chosen.label, page))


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
        elif not (replay := self._controller.undo_stack.next_replay(undo=action is act.UNDO)):
            self._notifier.say(f"Nothing to {word}.")
        elif replay.changes:
            self._replay(replay, word)
        else:
            older = self._controller.undo_stack.pass_irreversible()
            onward = f" Press {key_of(action)} again to undo: {older.summary}." if older else ""
            self._notifier.say(f"Cannot be undone: {replay.entry.summary}.{onward}", "warning")

    async def _wait_for_saves(self) -> str:
        """Wait until it is known what there is to take back. Returns why not to go on, if at all."""
        failed_before = self._controller.failed_saves
        try:
            async with asyncio.timeout(UNDO_PATIENCE):
                await self._session.store.idle()
        except TimeoutError:
            return "The last change is still being saved."
        if self._controller.failed_saves > failed_before:
            # The key was meant for the change that failed, and must not reach the one before it.
            return "The last change was not saved; the one before it stands."
        return ""

    def _replay(self, replay: Replay, word: str, agreed_question: str = "") -> None:
        try:
            replay, plan = replay.planned(partial(self._controller.plan, force=False))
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
        if replay.is_undo and (merged := self._merged_meanwhile(plan)):
            self._controller.offer_revert(merged, "The task is merged, so its approval cannot be undone.")

    def _merged_meanwhile(self, plan: Plan) -> list[Task]:
        """The tasks whose approval the plan would have taken back, had they not been merged."""
        changes = [change for change, _ in plan.refusals if isinstance(change, RevertStatus | ReopenDispute)]
        snapshot = plan.snapshot
        disputes = (
            snapshot.disputes.get(one.dispute_id) for one in changes if isinstance(one, ReopenDispute)
        )
        ids = [one.task_id for one in (*changes, *disputes) if isinstance(one, RevertStatus | Dispute)]
        tasks = map(snapshot.tasks.get, dict.fromkeys(ids))
        return [task for task in tasks if task and task.is_merged and task.stage is Stage.DONE]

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
