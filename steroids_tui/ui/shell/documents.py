"""Reading what a format keeps beside its tasks: plans, decision records, settings."""

from collections.abc import Callable
from functools import partial
from typing import Any

from textual.app import App

from steroids_tui.config import action_table as act
from steroids_tui.model.details import Document
from steroids_tui.model.tasks import Task
from steroids_tui.ui.dialogs.picker import Option, Picker
from steroids_tui.ui.dialogs.reader import Reader
from steroids_tui.ui.dispatch import Commands, handles
from steroids_tui.ui.drawing.task_text import document_lines
from steroids_tui.ui.jobs import JobRunner
from steroids_tui.ui.notifier import Notifier
from steroids_tui.ui.session import ProjectSession

_MOST_LINES = 5000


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
