"""Which tasks an action applies to: the one in view, or the marked ones."""

from collections.abc import Sequence
from typing import Any, Protocol

from textual.app import App
from textual.message import Message

from steroids_tui.model.changes import (
    TaskChange,
)
from steroids_tui.model.plans import Plan
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import counted, quoted
from steroids_tui.ui.input.dispatch import Commands
from steroids_tui.ui.state.changes import ChangeController
from steroids_tui.ui.state.intents import Bulk, Intent
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession


class TaskHost(Protocol):
    """A view that has a task in front of the person."""

    @property
    def current_task(self) -> Task | None: ...

    @property
    def marked_tasks(self) -> Sequence[Task]: ...

    def hesitation(self) -> str:
        """Why the person may not be looking at `current_task`. Asking clears it."""

    def hidden_marks(self) -> int: ...

    def acted(self, plan: Plan) -> None: ...

    def post_message(self, message: Message) -> bool: ...


class TargetedCommands(Commands):
    """The base of the actions that apply to the task in view, or to the marked ones.

    When the host hesitates, a key that opens a dialog still opens it, and the change is confirmed at the end.
    Refusing the key would let the text typed after it run as commands.
    """

    def __init__(
        self,
        app: App[Any],
        session: ProjectSession,
        notifier: Notifier,
        controller: ChangeController,
        host: TaskHost,
    ) -> None:
        self._app = app
        self._session = session
        self._notifier = notifier
        self._controller = controller
        self._host = host

    def _at_once(self, kind: type[TaskChange], verb: str, past: str) -> None:
        if tasks := self._targets():
            changes = [kind(task.id, task.revision) for task in tasks]
            self._controller.attempt(changes, self._intent(self._session.project.verbs.get(kind, verb), past))

    def _targets(self) -> Sequence[Task]:
        if self._host.marked_tasks:
            return self._host.marked_tasks
        task = self._single()
        return [task] if task else []

    def _single(self) -> Task | None:
        if hesitation := self._host.hesitation():
            self._notifier.say(f"{hesitation} Nothing was done: look again, then repeat the key.", "warning")
            return None
        if self._host.current_task is None:
            self._notifier.say("There is no task here.")
        return self._host.current_task

    def _subject(self, tasks: Sequence[Task]) -> str:
        return counted(len(tasks), "marked task") if self._host.marked_tasks else quoted(tasks[0].title, 40)

    def _intent(self, verb: str, past: str, suffix: str = "", caution: str = "") -> Intent:
        hidden = self._host.hidden_marks()
        warning = f"Not in the list on screen: {counted(hidden, 'marked task')}." if hidden else ""
        if (project := self._session.project).delegates:
            past = f"Asked {project.format_title} to {verb.lower()}"
        bulk = Bulk(verb, past, suffix, warning) if self._host.marked_tasks else None
        return Intent(bulk, self._host.acted, caution=caution)
