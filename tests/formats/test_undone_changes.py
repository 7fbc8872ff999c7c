"""What was undone stays in the history, and counts for nothing."""

import pytest

from steroids_tui.model import changes
from steroids_tui.model.activity import ActivityLog, summarise
from steroids_tui.model.attention import repeats_itself
from steroids_tui.model.disputes import Decision
from steroids_tui.model.runners import Role
from steroids_tui.model.statistics import StatisticsCache
from steroids_tui.model.undo import UndoStack
from steroids_tui.project.hooks.events import events_of
from steroids_tui.runner.agents.prompts import prompt_for
from steroids_tui.runner.outcomes import _rejections_since_last_decision
from tests.builders import dispute, entry, rejections, task
from tests.formats.conftest import Specimen
from tests.model.acting import do, seen, seen_dispute, undo

COMPLETIONS = ("task.completed", "section.completed", "project.completed")


class Person:
    def __init__(self, project, task_id):
        self.project, self.id, self.stack = project, task_id, UndoStack()

    def do(self, kind, *arguments):
        plan = self.project.apply(lambda now: [kind(self.id, now.tasks[self.id].revision, *arguments)])
        self.stack.record(plan, "")

    def replay(self, *, undo=True):
        replay = self.stack.next_replay(undo=undo)
        foreseen = self.project.plan(self.project.load(), replay.changes).snapshot.tasks[self.id]
        plan = self.project.apply(lambda _: replay.changes)
        self.stack.record_replay(replay, plan)
        assert foreseen.rejections == self.project.load().tasks[self.id].rejections
        return plan


def what_counts(project, task_id):
    snapshot = project.load()
    one = snapshot.tasks[task_id]
    statistics = StatisticsCache(project.history, project.workflow).statistics(snapshot)
    return {
        "rejections": one.rejections,
        "towards the limit": _rejections_since_last_decision(project, snapshot, one),
        "notes": prompt_for(project, snapshot, one, Role.CODER).split("# Decisions")[0].split("# Instr")[0],
        "repeats": repeats_itself(project.history(one)),
        "statistics": statistics._replace(most_rejected=[count for _, count in statistics.most_rejected]),
        "news": summarise(ActivityLog(project.history).events(snapshot), snapshot, project.workflow, None),
    }


@pytest.fixture(params=["steroids-json", "steroids-sqlite"])
def reviewer(request, tmp_path):
    specimen = Specimen(request.param, tmp_path / "shop")
    project = specimen.open()
    tasks = project.load().tasks.values()
    yield Person(project, next(one.id for one in tasks if one.status == "review" and not one.lock))
    specimen.close()


@pytest.mark.parametrize(
    "change",
    [(changes.Reject, "Codes stack"), (changes.Approve, "Fine"), (changes.SetStatus, "in_progress", "Redo")],
)
def test_an_undone_change_counts_for_nothing_and_a_redone_one_once(reviewer, change):
    before = what_counts(reviewer.project, reviewer.id)
    reviewer.do(*change)
    after = what_counts(reviewer.project, reviewer.id)
    for _ in range(2):
        reviewer.replay()
        assert what_counts(reviewer.project, reviewer.id) == before
        reviewer.replay(undo=False)
        assert what_counts(reviewer.project, reviewer.id) == after


def test_several_changes_are_undone_in_turn(reviewer, request):
    before = what_counts(reviewer.project, reviewer.id)
    reviewer.do(changes.Reject, "First")
    reviewer.do(changes.SetStatus, "review")
    reviewer.do(changes.Reject, "Second")
    for _ in range(3):
        reviewer.replay()
    assert what_counts(reviewer.project, reviewer.id) == before
    if request.node.callspec.id == "steroids-sqlite":
        history = reviewer.project.history(reviewer.project.load().tasks[reviewer.id])
        marked = [one.notes.split()[-1] for one in history if one.notes.startswith("Withdrawn")]
        assert marked == ["First", "Second"]


def test_an_earlier_undo_is_recognised_and_a_note_that_only_starts_alike_is_not(files):
    audit = [
        *rejections("Stands"),
        entry("review", "in_progress", approved=False, notes="Slip"),
        entry("in_progress", "in_progress", notes="A remark"),
        entry("in_progress", "review", notes="Undo: rejected."),
        entry("review", "in_progress", approved=False, notes="Undo: rejected."),
        entry("in_progress", "review", notes="Undo: the rename is reverted."),
    ]
    counts = what_counts(files.write([task("a", status="review", audit=audit)]).open(), "a")
    assert counts["rejections"] == 2 and counts["towards the limit"] == ["Stands", "Undo: rejected."]
    assert "Slip" not in counts["notes"] and "A remark" in counts["notes"] and "rename" in counts["notes"]


@pytest.mark.parametrize(
    ("status", "kind"), [("review", "major"), ("in_progress", "major"), ("review", "minor")]
)
@pytest.mark.parametrize("decision", Decision)
def test_an_undone_resolution_instructs_nobody(files, status, kind, decision):
    files.write([task("a", status=status, audit=rejections("No"))], disputes=[dispute("d", "a", type=kind)])
    before = what_counts(files.open(), "a")
    resolution = changes.ResolveDispute(*seen_dispute(files, "d"), seen(files, "a")[1], decision, "Use tabs")
    undo(files, do(files, resolution))
    assert what_counts(files.open(), "a") == before


def test_a_withdrawn_dispute_does_not_start_the_count_again(files):
    before = what_counts(files.write([task("a", status="review", audit=rejections("No"))]).open(), "a")
    undo(files, do(files, changes.OpenDispute(*seen(files, "a"), "Slip")))
    assert what_counts(files.open(), "a") == before


def test_undoing_a_reopening_completes_nothing(specimen):
    if specimen.name == "rover":
        pytest.skip("Rover has no undo.")
    project = specimen.open()
    done = next(one for one in project.load().tasks.values() if one.status == project.workflow.done)
    person = Person(project, done.id)
    person.do(changes.SetStatus if specimen.name == "ralph-team" else changes.Reject, "in_progress")
    events = events_of(person.replay(), project.workflow, ("task.updated", *COMPLETIONS))
    assert [event.name for event in events] == ["task.updated"]
