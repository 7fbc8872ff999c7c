import random
from datetime import timedelta

from steroids_tui.model.attention import SeenApprovals, approved_by_models, needs_of
from steroids_tui.model.filters import TASK_FILTER, Scope
from steroids_tui.model.runners import RunnerState, RunnerStatus
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Actor, ActorKind, Lock, Section, Stage, Task, Verdict
from steroids_tui.ui.views.tasks.filter_index import FilterIndex, Group
from tests.builders import NOW, dispute, task
from tests.ui.runner_records import record, runner

FILTERS = ("cart", "is:locked", "section:one -stage:done", "age:>2m", "is:ready", "is:waiting")
TIMEOUT = timedelta(days=7)

NOTHING_SEEN = SeenApprovals()


def test_following_changes_gives_what_asking_every_task_gives(files):
    files.write(
        [task(str(key)) for key in range(20)], disputes=[dispute(f"d{key}", str(key)) for key in range(9)]
    )
    record(*(runner(f"r{key}", files.root, currentTask=str(key)) for key in range(9)))
    project = files.open()
    all_disputes, runners = list(project.load().disputes.values()), project.runners()
    chance, index, now = random.Random(1), FilterIndex(), NOW
    pick = chance.choice

    def any_lock():
        return pick(
            [None, None, Lock(f"r{chance.randrange(9)}", now, now + timedelta(seconds=pick([40, 400])))]
        )

    def any_task(key):
        stage = pick(list(Stage))
        return Task(
            key, pick(["Cart", "Login"]), stage.value, stage, pick(["s", None]), changed_at=now
        )._replace(
            rejections=pick([0, 0, 3]),
            lock=any_lock(),
            depends_on=pick([(), (str(chance.randrange(25)),)]),
            last_verdict=pick([None, Verdict.APPROVED]),
            last_entry_by=Actor(ActorKind.MODEL, "model"),
        )

    tasks, section = {str(key): any_task(str(key)) for key in range(20)}, Section("s", "One")
    for _ in range(400):
        now += timedelta(seconds=pick([0, 30]))
        tasks, key = dict(tasks), str(chance.randrange(25))
        match chance.randrange(10):
            case 0:
                section = Section("s", pick(["One", "Two"]), lock=any_lock())
            case 1:
                tasks.pop(key, None)
            case 2 if key in tasks:
                tasks[key] = tasks.pop(key)
            case _:
                tasks[key] = any_task(key)
        snapshot = Snapshot(tasks, {"s": section}, {one.id: one for one in chance.sample(all_disputes, 1)})
        statuses = [RunnerStatus(pick(runners), pick(list(RunnerState)), is_here=True)]
        index.follow(snapshot, now, statuses, NOTHING_SEEN)

        needs = needs_of(snapshot, now, TIMEOUT, statuses)
        assert list(index.needs(TIMEOUT).items()) == list(needs.items())
        assert index.ids(Group.NEEDY) == set(needs)
        assert index.select(Group.APPROVED) == approved_by_models(snapshot, None)
        for text in FILTERS:
            assert index.select(text) == TASK_FILTER.select(text, tasks.values(), Scope(snapshot, now))
