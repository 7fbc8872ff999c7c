"""The preview of an import, where tasks and whole sections can be unticked."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.events import Key
from textual.widget import Widget

from steroids_tui.config import action_table as act
from steroids_tui.model.fields import Origin, Priority
from steroids_tui.model.tasks import NO_SECTION
from steroids_tui.model.text import counted, listed
from steroids_tui.project.importers.kinds import title_of
from steroids_tui.project.importers.outline import Outline
from steroids_tui.services.plan_changes import Comparison, Effect, Entry
from steroids_tui.ui.dialogs.base import CANCEL, Dialog
from steroids_tui.ui.dialogs.reader import Reader, hanging
from steroids_tui.ui.input.dispatch import pressed
from steroids_tui.ui.input.keys import keys_of
from steroids_tui.ui.widgets.drawing.lines import (
    Line,
    Span,
    caption,
    column,
    fit,
    joined,
    section_label,
    width_of,
)
from steroids_tui.ui.widgets.drawing.task_text import GLYPHS
from steroids_tui.ui.widgets.hints import Hint
from steroids_tui.ui.widgets.line_list import LineList
from steroids_tui.ui.widgets.text_pane import TextPane, paragraphs

_WIDEST_ID = 14
_MOST_WARNINGS = 500
# The pane shows only the start of a description.
_SHOWN_TEXT = 600
_EFFECTS = {
    Effect.UNCHANGED: "here already",
    Effect.STARTED: "started here",
    Effect.PURGED: "done and purged",
    Effect.SKIP: "skipped",
}


@dataclass(eq=False)
class SectionRow:
    name: str
    # Those that an import would add or update.
    choices: list[Entry] = field(default_factory=list)
    ticked: int = 0


Row = SectionRow | Entry


class Regroup:
    """The answer that asks for the same plan, grouped the other way."""


class Selection:
    """A plan's rows, and which are ticked. It is made off the event loop, and a tick costs only its rows."""

    def __init__(self, outline: Outline, comparison: Comparison) -> None:
        self.outline = outline
        self.warnings = [*outline.warnings, *comparison.warnings]
        self.left_out: set[Origin] = set()
        self.entries = {one.planned.origin: one for one in comparison.entries}
        self.sections: dict[str, SectionRow] = {}
        members: dict[str, list[Entry]] = {}
        for entry in comparison.entries:
            section = self.sections.setdefault(name := entry.planned.section, SectionRow(name))
            members.setdefault(name, []).append(entry)
            if entry.changes_anything:
                section.choices.append(entry)
                section.ticked += 1
        self.rows: list[Row] = []
        for name, section in self.sections.items():
            self.rows += [section, *members[name]]
        self.ticked = self.choices = sum(one.ticked for one in self.sections.values())
        self.links = sum(len(one.depends_on or ()) for one in outline.tasks)
        self.can_group = any(one.other_ids for one in outline.tasks)
        self.titles = outline.titles_for_ids()
        ids = (len(one.id) for one in outline.tasks if one.id not in self.titles)
        self.id_width = min(max(ids, default=0), _WIDEST_ID)

    def toggle(self, entries: Sequence[Entry]) -> None:
        """Unticks them, or ticks them all if any is unticked."""
        by_origin = {one.planned.origin: one for one in entries if one.changes_anything}
        unticked = self.left_out.intersection(by_origin)
        moved, step = (unticked, 1) if unticked else (set(by_origin), -1)
        self.left_out ^= moved
        self.ticked += step * len(moved)
        for origin in moved:
            self.sections[by_origin[origin].planned.section].ticked += step


class _Rows(LineList[Row]):
    def __init__(self, selection: Selection) -> None:
        super().__init__(id="plan")
        self._selection = selection
        self.empty_text = "This plan has no tasks."
        self.reset_rows(selection.rows)

    def key_of(self, row: Row) -> Hashable:
        return id(row)

    def draw_row(self, row: Row, index: int, width: int) -> Line:
        if isinstance(row, SectionRow):
            mark = "[x] " if row.ticked == len(row.choices) else "[-] " if row.ticked else "[ ] "
            count = [(f" {row.ticked:,}/{len(row.choices):,} ", "muted")] if row.choices else []
            name = section_label(row.name or NO_SECTION, width - 14)
            return fit([(mark if row.choices else "    ", "primary"), (name, "bold")], count, width)
        planned, id_width, titles = row.planned, self._selection.id_width, self._selection.titles
        is_ticked = row.changes_anything and planned.origin not in self._selection.left_out
        key = "" if planned.id in titles else planned.id
        left = [
            ("  [x] " if is_ticked else "  [ ] " if row.changes_anything else "      ", "primary"),
            (f"{GLYPHS[planned.stage]} ", planned.stage.value),
            (f"{column(key, id_width)} " if id_width else "", "muted"),
            (planned.title, "" if is_ticked else "muted"),
        ]
        return fit(
            left,
            [(" ", ""), *_remarks(row, titles, max(width // 3, width - width_of(left) - 16)), (" ", "")],
            width,
        )


def _remarks(entry: Entry, titles: Mapping[str, str], room: int) -> list[Span]:
    planned, needed = entry.planned, entry.planned.depends_on or ()
    if entry.effect in _EFFECTS:
        return [(_EFFECTS[entry.effect], "muted")]
    names = ", ".join(titles.get(key, key) for key in needed[:4])
    after = f"after {names if len(needed) <= 4 and len(names) < room - 6 else counted(len(needed), 'task')}"
    return joined(
        [
            ("update" if entry.effect is Effect.UPDATE else "", "warning"),
            ("on hold" if planned.hold else "", "warning"),
            (
                planned.priority if planned.priority and planned.priority is not Priority.NORMAL else "",
                "primary",
            ),
            (after if needed else "", "muted"),
        ]
    )


class PlanPreview(Dialog[Selection | Regroup]):
    """Shows what an import would do. It answers with the selection as the person has left it."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,ctrl+s", "agree")]

    def __init__(self, selection: Selection, *, is_grouped: bool) -> None:
        outline = selection.outline
        super().__init__(f"Import {outline.name} ({title_of(outline.kind)})", [])
        self._selection = selection
        self._is_grouped = is_grouped
        self._list = _Rows(selection)
        self._detail = TextPane(id="planned")
        self._detail.can_focus = False

    def body(self) -> Iterable[Widget]:
        yield self._list
        yield self._detail

    def on_mount(self) -> None:
        self._show_counts()
        self.on_cursor_moved()

    def on_cursor_moved(self) -> None:
        lines = list(self._about(self._list.current))
        self._detail.show(paragraphs(lambda: lines), self._list.cursor)

    def on_row_opened(self) -> None:
        self._toggle(self._list.current)

    def on_key(self, event: Key) -> None:
        key, selection = pressed(event), self._selection
        if key in keys_of(act.MARK):
            self._toggle(self._list.current)
        elif key in keys_of(act.MARK_ALL):
            self._toggle(None)
        elif key == "p" and selection.can_group:
            self.answer(Regroup())
        elif key == "w" and selection.warnings:
            more = len(selection.warnings) - _MOST_WARNINGS
            texts = [*selection.warnings[:_MOST_WARNINGS], *([f"And {more:,} more."] if more > 0 else [])]
            page = hanging(lambda: (([("• ", "warning")], [(text, "")]) for text in texts))
            self.app.push_screen(Reader("Warnings", page))

    def action_agree(self) -> None:
        self.answer(self._selection)

    def _toggle(self, row: Row | None) -> None:
        """With no row, all of them."""
        everything = [] if row else list(self._selection.entries.values())
        self._selection.toggle(row.choices if isinstance(row, SectionRow) else [row] if row else everything)
        self._list.refresh()
        self._show_counts()
        self.on_cursor_moved()

    def _show_counts(self) -> None:
        selection = self._selection
        counts = caption(
            f"{selection.ticked:,} of {counted(len(selection.entries), 'task')} ticked",
            counted(len(selection.sections.keys() - {""}), "section"),
            f"{selection.links:,} {'dependency' if selection.links == 1 else 'dependencies'}",
        )
        self._list.set_title(f" {counts} ")
        ticks = [(act.MARK, "Tick"), (act.MARK_ALL, "All")] if selection.choices else []
        self.hints.show(
            [
                Hint("enter", "Import", pinned=True),
                *(Hint(key, label) for action, label in ticks for key in keys_of(action)[:1]),
                *(
                    [Hint("p", "Every step" if self._is_grouped else "By phase")]
                    if selection.can_group
                    else []
                ),
                *(
                    [Hint("w", counted(len(selection.warnings), "warning"), True)]
                    if selection.warnings
                    else []
                ),
                CANCEL,
            ]
        )

    def _about(self, row: Row | None) -> Iterator[Line]:
        selection = self._selection
        if not isinstance(row, Entry):
            yield from ([(text, "warning")] for text in selection.warnings[:3])
            yield [("Importing again adds what is new, and updates the tasks that are not started.", "muted")]
            return
        planned = row.planned
        if row.fields:
            yield [("Updates ", "muted"), (listed(row.fields, 9), "warning")]
        if needed := [selection.entries[key].planned for key in islice(planned.dependencies, 4)]:
            names = (
                f"{one.title[:60]}{' (unticked)' if one.origin in selection.left_out else ''}"
                for one in needed
            )
            more = len(planned.depends_on or ()) - len(needed)
            yield [("Waits for ", "muted"), ("; ".join([*names, *([f"{more:,} more"] if more else [])]), "")]
        if planned.spec:
            yield [("Spec ", "muted"), (planned.spec, "")]
        for line in filter(str.strip, planned.description[:_SHOWN_TEXT].split("\n")):
            yield [(part, "bold" if index % 2 else "") for index, part in enumerate(line.split("**"))]
