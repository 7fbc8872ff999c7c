"""The sections pane."""

from collections.abc import Hashable, Sequence

from steroids_tui.model.text import clean_line
from steroids_tui.ui.drawing.lines import Line, bar, fit
from steroids_tui.ui.session import ProjectSession
from steroids_tui.ui.tasks.lists import ListRow, Special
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
        return fit([(f" {row.name}", "" if row.section else "muted")], [*locked, *gauge, count], width)
