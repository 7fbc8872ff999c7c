"""The actions that talk to a task's agents, and read what they did."""

from functools import partial

from steroids_tui.config import action_table as act
from steroids_tui.model.changes import (
    AddNote,
    Change,
)
from steroids_tui.model.disputes import Dispute
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.runners import runner_calling
from steroids_tui.ui.dialogs.fields import Values
from steroids_tui.ui.input.dispatch import handles
from steroids_tui.ui.state.intents import Intent
from steroids_tui.ui.views.prompts import ask, ask_for_answer, show_transcript
from steroids_tui.ui.views.tasks import forms
from steroids_tui.ui.views.tasks.targets import TargetedCommands


class AgentCommands(TargetedCommands):
    def _is_running(self) -> bool:
        task, session = self._host.current_task, self._session
        return bool(
            task and session.project.uses_our_runner and runner_calling(task.id, session.runners.statuses)
        )

    def _is_worth_a_note(self) -> bool:
        """The footer is short of room, and in our own format a rejection is the usual way to be heard."""
        return self._is_running() or not self._session.project.uses_our_runner

    @handles(act.NOTE, offered=_is_worth_a_note)
    def do_note(self) -> None:
        caution, task = self._host.hesitation(), self._host.current_task
        task_id, latest = task.id if task else None, dict[str, str]()

        def build(values: Values) -> list[Change]:
            latest.update(values)
            return [AddNote(task_id, values["notes"])]

        def saved() -> None:
            if task_id and latest.get("call") == "interrupt":
                self._interrupt(task_id)

        form = forms.note(task, is_running=self._is_running())
        ask(
            self._app,
            self._controller,
            ("note", task_id),
            form,
            build,
            Intent(caution=caution, on_saved=saved),
        )

    def _interrupt(self, task_id: str) -> None:
        from steroids_tui.runner.control import interrupt_call  # Most notes need no runner.

        def done(said: str | SteroidsError) -> None:
            if isinstance(said, SteroidsError):
                self._notifier.alert("The call was not interrupted", said.explanation)
            elif self._notifier.is_on_screen:
                self._notifier.say(f"Added the note. {said}", "success")

        if task := self._session.snapshot.tasks.get(task_id):
            self._session.in_background(partial(interrupt_call, self._session.project, task), done)

    def _question(self) -> Dispute | None:
        task = self._host.current_task
        dispute = self._session.snapshot.holding_dispute(task.id) if task and task.disputed else None
        return dispute if dispute and dispute.is_question else None

    def _has_question(self) -> bool:
        return self._question() is not None

    @handles(act.ANSWER, offered=_has_question)
    def do_answer(self) -> None:
        if question := self._question():
            then = None if self._host.marked_tasks else self._host.acted
            intent = Intent(then=then, caution=self._host.hesitation())
            ask_for_answer(self._app, self._controller, question, self._host.current_task, intent)
        else:
            self._notifier.say("There is no question here.")

    @handles(act.TRANSCRIPT, offered=_is_running)
    def do_transcript(self) -> None:
        show_transcript(self._app, self._session, self._notifier, self._host.current_task)
