"""The actions in the sections pane."""

from collections.abc import Callable
from typing import Any

from textual.app import App

from steroids_tui.config import action_table as act
from steroids_tui.model.changes import AddSection, DeleteSection, RenameSection, ReorderSection, new_id
from steroids_tui.model.tasks import Section
from steroids_tui.model.text import quoted
from steroids_tui.ui.asking import ask
from steroids_tui.ui.changes import ChangeController
from steroids_tui.ui.dispatch import Commands, handles
from steroids_tui.ui.intents import Intent
from steroids_tui.ui.notifier import Notifier
from steroids_tui.ui.session import ProjectSession
from steroids_tui.ui.tasks import forms
from steroids_tui.ui.tasks.section_list import SectionList


class SectionCommands(Commands):
    """The actions in the sections pane."""

    def __init__(
        self,
        app: App[Any],
        session: ProjectSession,
        notifier: Notifier,
        controller: ChangeController,
        sections: SectionList,
        open_section: Callable[[], None],
    ) -> None:
        self._app = app
        self._session = session
        self._notifier = notifier
        self._controller = controller
        self._sections = sections
        self._open_section = open_section

    @handles(act.OPEN_SECTION)
    def do_open_section(self) -> None:
        self._open_section()

    @handles(act.NEW_SECTION)
    def do_new_section(self) -> None:
        section_id = new_id()

        def go_to_it(_: object) -> None:
            self._sections.move_to_key(section_id)

        form = forms.section_name("New section", "Add")
        ask(
            self._app,
            self._controller,
            "new section",
            form,
            lambda values: [AddSection(values["name"], section_id)],
            Intent(then=go_to_it),
        )

    def _is_on_section(self) -> bool:
        return bool(self._sections.current and self._sections.current.section)

    @handles(act.RENAME_SECTION, offered=_is_on_section)
    def do_rename_section(self) -> None:
        if section := self._section():
            form = forms.section_name(f"Rename {quoted(section.name)}", "Rename", section.name)
            ask(
                self._app,
                self._controller,
                ("rename", section.id),
                form,
                lambda values: [
                    RenameSection(section.id, section.name, form.changed(values).get("name", section.name))
                ],
            )

    @handles(act.DELETE_SECTION, offered=_is_on_section)
    def do_delete_section(self) -> None:
        if section := self._section():
            self._controller.attempt([DeleteSection(section.id, section.name)])

    @handles(act.SECTION_DOWN)
    def do_section_down(self) -> None:
        self._reorder(1)

    @handles(act.SECTION_UP)
    def do_section_up(self) -> None:
        self._reorder(-1)

    def _reorder(self, step: int) -> None:
        if section := self._section():
            order = list(self._session.snapshot.sections)
            if 0 <= (place := order.index(section.id) + step) < len(order):
                self._controller.attempt([ReorderSection(section.id, order[place], before=step < 0)])

    def _section(self) -> Section | None:
        row = self._sections.current
        if row and row.section is None:
            self._notifier.say(f"{quoted(row.name)} is not a section.")
        return row.section if row else None
