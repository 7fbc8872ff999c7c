"""The sections pane and its actions."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from textual.app import App

from steroids_tui.config import action_table as act
from steroids_tui.model.changes import (
    AddSection,
    RenameSection,
    ReorderSection,
    SetSectionDependencies,
    SetSectionPriority,
    new_id,
)
from steroids_tui.model.fields import SECTION_PRIORITIES
from steroids_tui.model.tasks import Section
from steroids_tui.model.text import clean_line, quoted
from steroids_tui.services.sections import section_deletion
from steroids_tui.ui.dialogs.picker import Menu, Option, Picker
from steroids_tui.ui.input.dispatch import Commands, handles
from steroids_tui.ui.state.changes import ChangeController
from steroids_tui.ui.state.intents import Intent
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.views.prompts import ask
from steroids_tui.ui.views.tasks import forms
from steroids_tui.ui.views.tasks.lists import ListRow, Special
from steroids_tui.ui.widgets.drawing.lines import Line, bar, fit, section_label, width_of
from steroids_tui.ui.widgets.line_list import LineList

_BAR_CELLS = 5


class SectionList(LineList[ListRow]):
    """The sections pane."""

    def __init__(self, session: ProjectSession) -> None:
        super().__init__("Sections", id="sections")
        self._session = session
        self._count_width = 0

    def show(self, rows: Sequence[ListRow], headline: str) -> None:
        totals = (row.progress.total for row in rows if row.section or row.key is Special.NO_SECTION)
        self._count_width = len(str(max(totals, default=0))) * 2 + 1
        self.set_subtitle(clean_line(headline[:200]))
        if self.rows:
            self.set_rows(rows)
        else:
            self.reset_rows(rows, [row.key for row in rows].index(Special.ALL))

    def key_of(self, row: ListRow) -> Hashable:
        return row.key

    def is_selectable(self, row: ListRow) -> bool:
        return row.key is not Special.DIVIDER

    def draw_row(self, row: ListRow, index: int, width: int) -> Line:
        done, total = row.progress
        if row.key is Special.DIVIDER:
            return [(" " + "─" * (width - 1), "faint")]
        if row.view:
            figure = (" ▲ bad", "error") if row.view.fault else (f" {total:,}", "muted")
            return fit([(" / ", "muted"), (row.name, "")], [figure], width)
        if row.key in (Special.NEEDS_ME, Special.APPROVED, Special.ALL):
            role = "warning bold" if row.key is Special.NEEDS_ME and total else "muted"
            return fit([(f" {row.name}", "")], [(f" {total:,}", role)], width)
        lock = row.section and row.section.lock
        locked = [(" ⊘", "secondary")] if lock and lock.is_live(self._session.now) else []
        count = (f" {f'{done}/{total}':>{self._count_width}}", "muted")
        gauge = (
            [(" ", ""), *bar(done, total, _BAR_CELLS, "success")] if width - self._count_width >= 18 else []
        )
        figures = [*locked, *gauge, count]
        name = section_label(row.name, width - width_of(figures) - 1)
        return fit([(f" {name}", "" if row.section else "muted")], figures, width)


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

    @handles(act.SECTION_PRIORITY, offered=_is_on_section)
    def do_section_priority(self) -> None:
        def chosen(option: Option[int] | None) -> None:
            if section and option:
                self._controller.attempt([SetSectionPriority(section.id, section.priority, option.value)])

        if section := self._section():
            options = [Option(number, one.capitalize(), one[0]) for one, number in SECTION_PRIORITIES.items()]
            self._app.push_screen(
                Menu(f"Priority of {quoted(section.name)}", options, section.priority), chosen
            )

    @handles(act.SECTION_DEPEND, offered=_is_on_section)
    def do_section_depend(self) -> None:
        def chosen(option: Option[str] | None) -> None:
            if section and option:
                wanted = tuple({*section.depends_on} ^ {option.value})
                self._controller.attempt([SetSectionDependencies(section.id, section.depends_on, wanted)])

        if section := self._section():
            others = [one for one in self._session.snapshot.sections.values() if one.id != section.id]
            options = [
                *(
                    Option(one.id, one.name, "remove", "accent")
                    for one in others
                    if one.id in section.depends_on
                ),
                *(Option(one.id, one.name) for one in others if one.id not in section.depends_on),
            ]
            self._app.push_screen(Picker(f"Dependencies of {quoted(section.name)}", options), chosen)

    @handles(act.DELETE_SECTION, offered=_is_on_section)
    def do_delete_section(self) -> None:
        if section := self._section():
            self._controller.attempt([section_deletion(self._session.snapshot, section)])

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
