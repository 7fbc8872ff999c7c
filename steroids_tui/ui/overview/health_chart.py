"""The score as a gauge, and under it what each check has cost."""

from functools import partial

from steroids_tui.model.health import CHECKS, PERFECT, Cause, Culprit, Health
from steroids_tui.ui.drawing.lines import Line, bar, column, width_of
from steroids_tui.ui.overview.chart import Drawing, Row, plain
from steroids_tui.ui.overview.figures import widest

_MEASURED = 200
_USUAL_TITLE = 40
_LOOKS = {"healthy": ("✓", "success"), "degraded": ("◆", "warning"), "critical": ("▲", "error")}


def health_drawing(health: Health, doubt: str) -> Drawing:
    rows = [Row(partial(_gauge, health)), plain((f" {doubt}", "warning"))]
    title_width = widest(one.title for cause in health.causes for one in cause.culprits[:_MEASURED])
    for cause in health.causes:
        rows.append(plain(*_heading(cause)))
        rows += [
            Row(partial(_culprit, one, title_width), one.runner_id or one.task_id, one.task_id)
            for one in cause.culprits
        ]
    passed = (check for check in CHECKS if check.name not in health.failed_checks)
    rows += [plain(("   ✓  ", "success"), (f"No {check.noun}s", "muted")) for check in passed]
    return Drawing(rows, f"┃ critical below {health.threshold}")


def _gauge(health: Health, width: int) -> Line:
    glyph, role = _LOOKS[health.status]
    words = [
        (f" {health.score}", f"{role} bold"),
        (f"/{PERFECT} ", "muted"),
        (f"{glyph} {health.status} ", role),
    ]
    cells = max(width - width_of(words), 1)
    marks = [(mark, ink) for text, ink in bar(health.score, PERFECT, cells, role) for mark in text]
    marks[min(health.threshold * cells // PERFECT, cells - 1)] = ("┃", "muted")
    return [*words, *marks]


def _heading(cause: Cause) -> Line:
    return [(f" {f'−{cause.points}':>3}  ", "error bold"), (cause.summary, "bold")]


def _culprit(culprit: Culprit, title_width: int, width: int) -> Line:
    reason_width = min(width_of([(culprit.reason, "")]), width // 2)
    room = width - reason_width - 7
    # On a wide screen the reasons stand beside the titles, and not far off at the edge.
    title = column(culprit.title, min(max(title_width, _USUAL_TITLE), room))
    return [(f"      {title} ", ""), (column(culprit.reason, reason_width), "muted")]
