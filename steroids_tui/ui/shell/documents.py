"""Reading what a format keeps beside its tasks: plans, decision records, settings."""

from functools import partial

from steroids_tui.config import action_table as act
from steroids_tui.model.details import Document
from steroids_tui.ui.desk import Desk
from steroids_tui.ui.dialogs.picker import Option, Picker
from steroids_tui.ui.dialogs.reader import Reader
from steroids_tui.ui.dispatch import Commands, handles
from steroids_tui.ui.drawing.task_text import document_lines
from steroids_tui.ui.errands import run_errand

_MOST_LINES = 5000


class DocumentCommands(Commands):
    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    def _has_documents(self) -> bool:
        return self._desk.project.has_documents

    @handles(act.DOCUMENTS, offered=_has_documents)
    def do_documents(self) -> None:
        project, task = self._desk.project, self._desk.task_in_view()

        def find(_progress: object) -> list[Option[Document]]:
            own = [Option(one, one.title, "this task") for one in project.documents(task)] if task else []
            return [*own, *(Option(one, one.title) for one in project.documents(None))]

        run_errand(self._desk, "Finding the documents", find, self._choose, writes=False)

    def _choose(self, options: list[Option[Document]]) -> None:
        if options:
            self._desk.app.push_screen(Picker("Documents", options), self._read)
        else:
            self._desk.say("There are no documents here.")

    def _read(self, chosen: Option[Document] | None) -> None:
        if chosen:
            page = partial(document_lines, chosen.value, most_lines=_MOST_LINES)
            self._desk.app.push_screen(Reader(chosen.label, page))
