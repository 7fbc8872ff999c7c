import random

import pytest

from steroids_tui.model import changes
from steroids_tui.model.disputes import Decision, Side
from steroids_tui.model.undo import UndoStack
from tests.builders import dispute, entry, section, task


class Person:
    def __init__(self, files):
        self.project, self.stack = files.open(), UndoStack()

    def do(self, choose):
        plan = self.project.apply(choose, partly=True)
        self.stack.record(plan, "")
        return plan

    def replay(self, *, undo):
        replay = self.stack.next_replay(undo=undo)
        plan = self.project.apply(lambda _: replay.changes, partly=True)
        self.stack.record_replay(replay, plan)
        return [refusal.error.message for refusal in plan.refusals]

    def state(self):
        """All but the history, which only grows, and closed disputes, which an undo leaves as a record."""
        now = self.project.load()
        return (
            [(one.id, one.title, one.status, one.section_id, one.disputed) for one in now.tasks.values()],
            [(one.id, one.name) for one in now.sections.values()],
            {one.id: one.revision for one in now.disputes.values() if one.is_open},
        )


def any_changes(chance, snapshot):
    tasks, sections = list(snapshot.tasks.values()), list(snapshot.sections.values())
    some, word = chance.sample(tasks, min(len(tasks), 2)), f"word {chance.random()}"
    batches = [[changes.AddTask(word)], [changes.AddSection(word)]]
    for make in (
        lambda one: changes.Approve(one.id, one.revision),
        lambda one: changes.Reject(one.id, one.revision, word),
        lambda one: changes.SetStatus(one.id, one.revision, "review"),
        lambda one: changes.EditTask(one.id, one.revision, {"title": word}),
        lambda one: changes.MoveTask(one.id, one.revision, sections[-1].id if sections else None),
        lambda one: changes.ReorderTask(one.id, tasks[0].id, before=True),
        lambda one: changes.DeleteTask(one.id, one.revision),
        lambda one: changes.OpenDispute(one.id, one.revision, word, chance.choice(["major", "minor"])),
    ):
        batches.append(list(map(make, some)))
    for one in sections[:1]:
        batches.append([changes.RenameSection(one.id, one.name, word)])
        batches.append([changes.ReorderSection(one.id, sections[-1].id, before=False)])
        batches.append([changes.DeleteSection(one.id, one.name)])
    for one in [one for one in snapshot.disputes.values() if one.is_open][-2:]:
        revision = snapshot.tasks[one.task_id].revision if one.task_id in snapshot.tasks else None
        batches.append([changes.SetPosition(one.id, one.revision, Side.CODER, word)])
        batches.append([changes.ResolveDispute(one.id, one.revision, revision, Decision.CODER)])
    return chance.choice(batches)


@pytest.mark.parametrize("seed", range(8))
def test_any_run_of_changes_can_be_walked_back_and_forth(files, seed):
    tasks = [task(key, status="review", section="s") for key in "abcd"]
    files.write(tasks, [section("s", "Shop"), section("t", "Till")], [dispute("d1", "a")])
    person, chance = Person(files), random.Random(seed)
    states = [person.state()]
    while len(states) < 12:
        if person.do(lambda snapshot: any_changes(chance, snapshot)).changes_anything:
            states.append(person.state())

    for undo in (True, False, True):
        for expected in reversed(states[:-1]) if undo else states[1:]:
            assert person.replay(undo=undo) == []
            assert person.state() == expected
    assert not person.stack.can_undo


def test_undo_stops_at_somebody_elses_change_even_between_two_of_ours(files):
    person = Person(files.write([task("a")]))

    def set_status(status):
        person.do(lambda now: [changes.SetStatus("a", now.tasks["a"].revision, status)])

    set_status("review")
    files.update("a", entry("review", "in_progress"), entry("in_progress", "review"))
    set_status("completed")

    assert person.replay(undo=True) == []
    assert "has changed meanwhile" in person.replay(undo=True)[0]
    assert files.task("a")["status"] == "review"
    assert person.stack.can_redo
    set_status("pending")
    assert not person.stack.can_redo
