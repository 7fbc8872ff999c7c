"""The charts that have one bar to a row, and the health gauge. Made in a thread, drawn a row at a time."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import date
from functools import partial

from steroids_tui.config import action_table as act
from steroids_tui.model.health import CHECKS, PERFECT, Cause, Culprit, Health
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.statistics import Costs, FirstPass, SectionStages, Spending, Statistics, TimeInStatus
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.text import counted
from steroids_tui.ui.input.keys import key_of
from steroids_tui.ui.views.overview.chart import (
    Drawing,
    Row,
    amount,
    duration,
    labelled,
    money,
    percent,
    plain,
    share,
    widest,
)
from steroids_tui.ui.widgets.drawing.lines import Line, Span, bar, column, fit, section_label, width_of
from steroids_tui.ui.widgets.drawing.task_text import GLYPHS

_UNDER_WAY = (Stage.DOING, Stage.REVIEW, Stage.STUCK)
# Below this width a row keeps only its main figure.
_ROOMY = 56
_LONGEST_STATUS = 18

_MEASURED = 200
_USUAL_TITLE = 40
_STATE_MARKS = {"healthy": ("✓", "success"), "degraded": ("◆", "warning"), "critical": ("▲", "error")}


def progress_drawing(sections: Sequence[SectionStages]) -> Drawing:
    everything = sum((section.stages for section in sections), Counter[Stage]())
    if not everything:
        return Drawing(
            [], empty_text=f"No tasks yet. Press {key_of(act.VIEW_TASKS)}, then {key_of(act.NEW)} to add one."
        )
    name_width = widest(section.name for section in sections)
    digits = len(str(max(section.stages.total() for section in sections)))

    def draw(section: SectionStages, width: int) -> Line:
        stages = section.stages
        done, total = stages[Stage.DONE], stages.total()
        count = f" {f'{done}/{total}':>{digits * 2 + 1}}"
        shown = [stage for stage in (_UNDER_WAY if width >= _ROOMY else [Stage.STUCK]) if everything[stage]]
        size = digits + 2
        others: list[Span] = [
            ((f" {GLYPHS[stage]}{stages[stage]}" if stages[stage] else "").ljust(size), stage)
            for stage in shown
        ]
        label, cells = share(width, name_width, len(count) + size * len(shown))
        return labelled(
            (section_label(section.name, label), ""),
            label,
            *bar(done, total, cells, "success"),
            (count, "muted"),
            *others,
        )

    done, total = everything[Stage.DONE], everything.total()
    return Drawing([Row(partial(draw, one)) for one in sections], f"{percent(done, total)} of {total:,} done")


def times_drawing(statistics: Statistics) -> Drawing:
    times = statistics.times
    if not times:
        return Drawing([], empty_text="No data: no task is on record as entering a status and leaving it.")
    name_width, longest = widest(one.status for one in times) + 2, max(one.median for one in times)

    def length(seconds: int) -> float:
        """A bar's length, on a log scale: days in the queue would hide minutes in review."""
        return math.log1p(seconds / 60)

    def figures(median: str, slow: str, stays: str, width: int) -> list[Span]:
        return [(f" {median:>6}", ""), (f" {slow:>5}" + (f" {stays:>7}" if width >= _ROOMY else ""), "muted")]

    def heading(width: int) -> Line:
        return fit([], [(text, "muted") for text, _ in figures("median", "90%", "stays", width)], width)

    def draw(one: TimeInStatus, width: int) -> Line:
        right = figures(duration(one.median), duration(one.slow), f"{one.stays:,}", width)
        label, cells = share(width, name_width, sum(len(text) for text, _ in right))
        name = (f"{GLYPHS[one.stage]} {one.status}", "")
        return labelled(name, label, *bar(length(one.median), length(longest), cells, one.stage, " "), *right)

    rows = [Row(heading), *(Row(partial(draw, one)) for one in times)]
    return Drawing(rows, f"{counted(sum(one.stays for one in times), 'stay')} · log scale")


def first_pass_drawing(statistics: Statistics) -> Drawing:
    rates = [(role, rate) for role, of_role in statistics.first_pass.items() for rate in of_role]
    if not rates:
        return Drawing([], empty_text="No data yet. A task counts once it has been approved or rejected.")
    name_width = widest(rate.actor.signature for _, rate in rates) + 2
    count_width = widest(f"{rate.approved}/{rate.judged}" for _, rate in rates)

    def draw(rate: FirstPass, width: int) -> Line:
        label, cells = share(width, name_width, count_width + 6)
        return labelled(
            (f"  {rate.actor.signature}", ""),
            label,
            *bar(rate.approved, rate.judged, cells, "secondary"),
            (f" {percent(rate.approved, rate.judged):>4}", ""),
            (f" {f'{rate.approved}/{rate.judged}':>{count_width}}", "muted"),
        )

    rows = []
    for role, of_role in statistics.first_pass.items():
        rows += [plain((f" By {role}", "bold")), *(Row(partial(draw, rate)) for rate in of_role)]
    once = [rate for role, rate in rates if role is rates[0][0]]
    approved, judged = sum(rate.approved for rate in once), sum(rate.judged for rate in once)
    return Drawing(rows, f"{percent(approved, judged)} of {counted(judged, 'task')}")


def rejected_drawing(statistics: Statistics) -> Drawing:
    tasks = statistics.most_rejected
    if not tasks:
        return Drawing([], empty_text="No task has been rejected.")
    most, name_width = tasks[0][1], widest(task.title for task, _ in tasks) + 2
    status_width = min(widest(task.shown_status for task, _ in tasks), _LONGEST_STATUS)

    def draw(task: Task, count: int, width: int) -> Line:
        figure = f" {count:>{len(str(most))}}"
        status = f"  {column(task.shown_status, status_width)}" if width >= _ROOMY else ""
        label, cells = share(width, name_width, width_of([(figure + status, "")]), bar_part=6)
        title = (f"{column(task.title, label - 2)} ", "muted" if task.stage is Stage.DONE else "")
        drawn = bar(count, most, cells, "warning", " ")
        return [(f" {GLYPHS[task.stage]} ", task.stage), title, *drawn, (figure, ""), (status, "muted")]

    total = counted(statistics.rejected_tasks, "task")
    return Drawing(
        [Row(partial(draw, task, count), task.id, task.id) for task, count in tasks],
        total if len(tasks) == statistics.rejected_tasks else f"{len(tasks)} of {total}",
    )


def cost_drawing(costs: Costs, snapshot: Snapshot, today: date) -> Drawing:
    if not costs.models:
        return Drawing([], empty_text="No data: this project has no cost or tokens on record.")
    titles = {one.subject: snapshot.tasks[one.subject].title for one in costs.tasks}
    everything = [*costs.models, *costs.days, *costs.tasks]
    days = {one.subject: _day_name(date.fromisoformat(one.subject), today) for one in costs.days}
    name_width = widest([*(one.subject for one in costs.models), *days.values(), *titles.values()]) + 2

    def price(one: Spending) -> str:
        return money(one.cost, one.currency) if one.currency else "no price"

    def size(one: Spending) -> float:
        return one.cost if costs.totals else one.tokens

    def draw(name: str, one: Spending, peers: Sequence[Spending], width: int) -> Line:
        figure = f" {price(one):>{price_width}}" if costs.totals else ""
        has_tokens = any(peer.tokens for peer in costs.models) and (width >= _ROOMY or not figure)
        tokens = f" {amount(one.tokens):>5} tokens" if has_tokens else ""
        label, cells = share(width, name_width, len(figure) + len(tokens))
        largest = max(size(peer) for peer in peers if peer.currency == one.currency)
        drawn = bar(size(one), largest, cells, "accent", " ")
        return labelled((f"  {name}", ""), label, *drawn, (figure, ""), (tokens, "muted"))

    price_width = widest(map(price, everything))
    rows = [plain((" By model", "bold"))]
    rows += [Row(partial(draw, one.subject, one, costs.models)) for one in costs.models]
    rows += [plain((" By day", "bold"))] if costs.days else []
    rows += [Row(partial(draw, days[one.subject], one, costs.days), ("day", *one[:2])) for one in costs.days]
    rows += [plain((" Costliest tasks", "bold"))] if costs.tasks else []
    rows += [
        Row(partial(draw, titles[one.subject], one, costs.tasks), one[:2], one.subject) for one in costs.tasks
    ]
    total = " + ".join(money(cost, currency) for currency, cost in costs.totals.items()) or "no prices"
    return Drawing(rows, f"{total} in {counted(sum(one.calls for one in costs.models), 'call')}")


def _day_name(day: date, today: date) -> str:
    return (
        "today" if day == today else f"{day:%b} {day.day}{'' if day.year == today.year else f' {day.year}'}"
    )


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
    glyph, role = _STATE_MARKS[health.status]
    words = [
        (f" {health.score}", f"{role} bold"),
        (f"/{PERFECT} ", "muted"),
        (f"{glyph} {health.status} ", role),
    ]
    cells = max(width - width_of(words), 1)
    marks = [
        (mark, part_role) for text, part_role in bar(health.score, PERFECT, cells, role) for mark in text
    ]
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
