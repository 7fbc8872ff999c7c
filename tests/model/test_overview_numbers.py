"""The score and the statistics, from real project files."""

import re
from datetime import date, timedelta

import pytest

from steroids_tui.model.details import CallCost
from steroids_tui.model.health import health_of
from steroids_tui.model.runners import Role, Runner, RunnerState, RunnerStatus
from steroids_tui.model.statistics import StatisticsCache, costs_of, stages_by_section
from steroids_tui.model.tasks import AuditEntry, Verdict
from steroids_tui.ui.views.overview.chart import percent
from steroids_tui.ui.views.overview.day_chart import day_lines, days_shown
from tests.builders import NOW, TESTER, ago, dispute, entry, lock, rejections, section, task

TODAY = NOW.date()


def scored(files, *statuses):
    return health_of(files.open().load(), statuses, NOW, timedelta(days=7), 70)


def seen(runner_id, state, task_id=None, *, is_here=True):
    return RunnerStatus(Runner(runner_id, RunnerState.RUNNING, task_id=task_id), state, is_here)


def counted(files):
    project = files.open()
    return StatisticsCache(project.history, project.workflow).statistics(project.load())


def finished(task_id, *, coder="coder-model", rejected=False, days=0):
    def at(minutes):
        return ago(days=days, minutes=minutes)

    trail = [entry("pending", "in_progress", by=coder, at=at(100))]
    trail.append(entry("in_progress", "review", by=coder, at=at(90)))
    if rejected:
        trail.append(entry("review", "in_progress", by="strict", approved=False, at=at(85)))
        trail.append(entry("in_progress", "review", by="rescuer", at=at(55)))
    trail.append(entry("review", "completed", by="kind", approved=True, at=at(50)))
    return task(task_id, status="completed", audit=trail, createdAt=at(160))


def test_each_task_counts_once_for_its_gravest_trouble(files):
    files.write(
        [
            task("held", status="review", audit=rejections("a", "b", "c")),
            task("argued", status="review"),
            task("odd", status="blocked"),
            task("loop", status="review", audit=rejections("a", "b", "c")),
            task("left", status="in_progress", lock=lock("gone", expires=ago(hours=1))),
            task("expired", status="in_progress", lock=lock("other", expires=ago(hours=1))),
            task("idle", status="in_progress"),
            task("locked", status="in_progress", lock=lock("busy")),
            task("in-hand", status="in_progress"),
            task("waiting", status="review"),
            task("done", status="completed", audit=rejections("a", "b", "c")),
        ],
        disputes=[
            dispute("d1", "held", createdAt=ago(days=9)),
            dispute("d2", "argued"),
            dispute("d3", "waiting", type="minor", createdAt=ago(days=9)),
        ],
    )
    health = scored(
        files,
        seen("gone", RunnerState.DEAD),
        seen("alive", RunnerState.RUNNING, "in-hand"),
        seen("elsewhere", RunnerState.DEAD, is_here=False),
    )
    assert [(one.check.name, one.points, [c.task_id for c in one.culprits]) for one in health.causes] == [
        ("stuckTasks", 20, ["argued", "odd", "expired", "idle"]),
        ("deadRunners", 15, ["left"]),
        ("staleDisputes", 10, ["held"]),
        ("rejectionLoops", 5, ["loop"]),
    ]
    assert (health.score, health.status) == (50, "critical")


@pytest.mark.parametrize(
    ("stuck", "score", "status"),
    [(0, 100, "healthy"), (6, 70, "degraded"), (7, 65, "critical"), (50, 60, "critical")],
)
def test_the_threshold_itself_passes_and_a_check_costs_at_most_forty(files, stuck, score, status):
    health = scored(files.write([task(f"t{n}", status="blocked") for n in range(stuck)]))
    assert (health.score, health.status) == (score, status)


def test_histories_add_up(files):
    files.write(
        [finished("a"), finished("b", rejected=True, days=2), finished("c", coder="small"), task("d")]
    )
    found = counted(files)
    assert found.completions == {TODAY: 2, TODAY - timedelta(days=2): 1}
    assert [(one.status, one.stays, one.median, one.slow) for one in found.times] == [
        ("pending", 3, 3600, 3600),
        ("in_progress", 4, 600, 1800),
        ("review", 4, 300, 2400),
    ]
    rates = {role: [(one.actor.name, *one[1:]) for one in found.first_pass[role]] for role in Role}
    assert rates == {
        Role.CODER: [("coder-model", 1, 2), ("small", 1, 1)],
        Role.REVIEWER: [("kind", 2, 2), ("strict", 0, 1)],
    }
    assert [(one.id, count) for one, count in found.most_rejected] == [("b", 1)]


def test_missing_and_backward_times_are_left_out_and_not_guessed(files):
    trail = [
        entry("pending", "in_progress", at=ago(days=5)),
        entry("in_progress", "review") | {"timestamp": None},
        entry("review", "completed", at=ago(days=1)),
        entry("completed", "completed", notes="A later note"),
    ]
    imported = [entry(None, "completed", at=ago(days=2))]
    reopened = finished("r")
    reopened["audit"].append(entry("completed", "pending"))
    files.write([task("a", status="completed", audit=trail), task("b", status="completed", audit=imported)])
    found = counted(files)
    assert (found.completions, found.undated_completions) == ({TODAY - timedelta(days=1): 1}, 1)
    assert found.times == []
    assert counted(files.write([reopened | {"status": "pending"}])).completions == {}


def test_a_history_without_statuses_dates_a_completion_by_its_approval(files):
    project = files.write([task("a", status="completed")]).open()
    history = [
        AuditEntry("", None, NOW - timedelta(days=3), TESTER),
        AuditEntry("", None, NOW, TESTER, Verdict.APPROVED),
    ]
    found = StatisticsCache(lambda _: history, project.workflow).statistics(project.load())
    assert (found.completions, found.times) == ({TODAY: 1}, [])


def test_only_changed_histories_are_read_again_and_the_result_is_as_if_afresh(files):
    files.write([finished("a"), finished("b", rejected=True), task("c", status="review")])
    project, read = files.open(), []
    cache = StatisticsCache(lambda one: read.append(one.id) or project.history(one), project.workflow)
    cache.statistics(project.load())
    files.update("c", entry("review", "in_progress", approved=False))
    files.write([one for one in files.read()["tasks"] if one["id"] != "b"])
    assert cache.statistics(project.load()) == counted(files)
    assert read == ["a", "b", "c", "c"]


def test_a_task_of_a_missing_section_is_outside_any(files):
    files.write([task("a", section="s"), task("b", section="lost"), task("c")], [section("s", "Cart")])
    totals = [(one.name, one.stages.total()) for one in stages_by_section(files.open().load())]
    assert totals == [("Cart", 1), ("No section", 2)]


def test_currencies_and_unpriced_calls_stay_apart(files):
    usage = [
        CallCost("a", "big", None, 10, 1.5),
        CallCost("a", "big", None, 10, 0.5),
        CallCost("deleted", "big", None, 5, 3.0, "EUR"),
        CallCost("a", "local", None, 7),
        CallCost("a", "local", None, 1, float("nan")),
    ]
    costs = costs_of(usage, files.write([task("a")]).open().load())
    assert costs.totals == {"USD": 2.0, "EUR": 3.0}
    assert costs.models == [("big", "EUR", 3.0, 5, 1), ("big", "USD", 2.0, 20, 2), ("local", "", 0, 8, 2)]
    assert costs.tasks == [("a", "USD", 2.0, 20, 2)]


def test_a_percentage_is_all_or_nothing_only_when_it_is():
    assert [percent(part, 1000) for part in (0, 1, 500, 999, 1000)] == ["0%", "1%", "50%", "99%", "100%"]


@pytest.mark.parametrize("width", [12, 37, 58, 97, 197])
@pytest.mark.parametrize("counts", [{TODAY: 1}, {TODAY: 12_345, date(2026, 3, 8): 1}, {date(2020, 2, 1): 3}])
def test_the_day_chart_fits_and_shows_the_latest_completions(width, counts):
    days = days_shown(counts, TODAY, width)
    lines = ["".join(text for text, _ in line) for line in day_lines(days, counts, TODAY, width, 7)]
    assert days[-1] == max(counts)
    assert len(lines) == 7
    assert max(map(len, lines)) <= width
    assert len(lines[-3].partition("│")[2].split()) == len(counts)


def test_a_task_that_cannot_be_changed_lowers_the_score_once(files):
    files.write([task("a"), task("b", status="blocked"), task("c")])
    text = files.tasks_path.read_text()
    files.tasks_path.write_text(re.sub(r'("title": "Task [ab]")', r'"title": "Old", \1', text))
    health = scored(files)
    blamed = {one.check.name: [culprit.task_id for culprit in one.culprits] for one in health.causes}
    assert (health.score, blamed) == (90, {"stuckTasks": ["b"], "damagedTasks": ["a"]})
