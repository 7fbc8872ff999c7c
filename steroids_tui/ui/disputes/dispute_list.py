"""The list of disputes: stale ones, open ones, then resolved ones."""

from collections.abc import Hashable
from datetime import datetime

from steroids_tui.model.disputes import MINOR, Dispute
from steroids_tui.model.times import format_age
from steroids_tui.ui.drawing.lines import Line, column, fit
from steroids_tui.ui.session import ProjectSession
from steroids_tui.ui.widgets.line_list import LineList


class DisputeList(LineList[Dispute]):
    """The disputes: stale ones, open ones, then resolved ones."""

    def __init__(self, session: ProjectSession) -> None:
        super().__init__("Disputes", id="disputes")
        self._session = session

    def key_of(self, row: Dispute) -> Hashable:
        return row.id

    def in_order(self) -> list[Dispute]:
        def rank(dispute: Dispute) -> tuple[bool, bool, float]:
            time = dispute.created_at if dispute.is_open else dispute.resolved_at
            return (
                not dispute.is_open,
                dispute.is_open and dispute.type == MINOR,
                _seconds(time, dispute.is_open),
            )

        return sorted(self._session.snapshot.disputes.values(), key=rank)

    def draw_row(self, row: Dispute, index: int, width: int) -> Line:
        task, now = self._session.snapshot.tasks.get(row.task_id), self._session.now
        if row.is_open:
            role = "error" if row.moves_task else "warning"
            glyph, state = (
                "▲",
                "stale" if row.is_stale(now, self._session.project.dispute_timeout) else "open",
            )
        else:
            glyph, state, role = "✓", "resolved", "success"
        title = (task.title if task else "A deleted task", "" if row.is_open else "muted")
        age = format_age(row.created_at if row.is_open else row.resolved_at, now)
        right = [
            (f"  {column(row.type, 8)}", "muted"),
            (f" {column(state, 8)}", role),
            (f" {age:>4}", "muted"),
        ]
        return fit([(f" {glyph} ", role), title, (f"  {row.reason}", "muted")], right, width)


def _seconds(time: datetime | None, oldest_first: bool) -> float:
    return 0.0 if time is None else time.timestamp() * (1 if oldest_first else -1)
