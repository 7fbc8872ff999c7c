import random
from datetime import timedelta

from steroids_tui.model.activity import EVENT_FILTER, ActivityLog, index_near, summarise
from steroids_tui.model.filters import Scope
from tests.builders import NOW, ago, dispute, entry, section, task


def test_updating_the_log_gives_what_building_it_afresh_does(files):
    chance = random.Random(1)

    def entries(count):
        # Few distinct times, and some unreadable, because ties are where two orders part.
        times = [ago(minutes=1), ago(minutes=2), ago(minutes=3), "some day"]
        return [entry("pending", "review", at=chance.choice(times)) for _ in range(count)]

    trails = {f"t{number}": entries(3) for number in range(8)}
    project = files.write().open()
    log = ActivityLog(project.history)
    for turn in range(40):
        key = f"t{chance.randrange(10)}"
        if turn % 4 == 0:
            trails.pop(key, None)
        else:
            kept = trails.get(key, []) if turn % 4 > 1 else []
            trails[key] = kept + entries(250 if turn == 30 else 2)
        files.write([task(key, audit=trail) for key, trail in trails.items()])
        snapshot = project.load()
        events = log.events(snapshot)

        assert events == sorted(ActivityLog(project.history).events(snapshot))
        assert len(events) == sum(map(len, trails.values()))
        assert index_near(events, events[turn % len(events)]) == turn % len(events)


def test_filters_the_summary_and_the_first_page(files):
    verdict = entry("review", "in_progress", by="opus", at=ago(hours=2), approved=False, notes="Flaky")
    tasks = [
        task("a", "Café", section="s", audit=[entry("in_progress", "review", at=ago(days=3)), verdict]),
        task("b", audit=[entry("review", "completed", by="human:tester", approved=True)]),
    ]
    project = files.write(tasks, [section("s", "Phase 2")], [dispute("d", "a")]).open()
    snapshot = project.load()
    events = ActivityLog(project.history).events(snapshot)
    expected = {
        "by:opus": [1],
        "by:human": [0],
        "verdict:approved,rejected": [0, 1],
        "-verdict:rej": [0, 2],
        'section:"phase 2" since:8h': [1],
        "age:>1d": [2],
        "cafe": [1, 2],
        "flaky": [1],
    }

    for text, places in expected.items():
        assert EVENT_FILTER.select(text, events, Scope(snapshot, NOW)) == [events[one] for one in places], (
            text
        )
    since = NOW - timedelta(hours=8)
    assert summarise(events, snapshot, project.workflow, since) == [
        "1 approved",
        "1 rejected",
        "1 new dispute",
    ]
    assert summarise(events, snapshot, project.workflow, NOW) == ["nothing new"]
    assert ActivityLog(project.history).newest(snapshot, 2) == events[:2]
