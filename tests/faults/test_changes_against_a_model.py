"""Random changes, merges, undos, redos and outside writes on real files, beside a model of the result."""

import json
import subprocess
import tempfile
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, count, starmap
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from steroids_tui.model.changes import (
    AddSection,
    AddTask,
    DeleteSection,
    DeleteTask,
    EditTask,
    MoveTask,
    OpenDispute,
    RenameSection,
    ReorderTask,
    ResolveDispute,
    SetDependencies,
    SetStatus,
    TaskChange,
)
from steroids_tui.model.disputes import Decision
from steroids_tui.model.plans import TaskEdit
from steroids_tui.model.undo import UndoStack
from steroids_tui.services.merging import merge_task
from tests.builders import Files, entry, section, task
from tests.faults.model import Model, Row

PLACE = st.integers(0, 5)
PLACES = st.lists(PLACE, min_size=1, max_size=3)
STATUS = st.sampled_from(["pending", "in_progress", "review", "completed"])
TITLE_END = st.sampled_from(["", ' "q" \\', " 茶🍵", " }],"])
COMMIT = """\
commit refs/heads/{branch}
committer Coder <coder@example.com> 0 +0000
data 0
{start}M 644 inline {file}
data <<END
{branch}
END
"""
has_tasks = precondition(lambda self: self.model.rows)


@dataclass
class Move:
    # The task whose revision it rests on, if any.
    key: str | None
    # A method of the model.
    make: object
    # What a redo does. Without it, the undo is taken back.
    asked: object = None
    is_stale: bool = False
    # A withdrawal rests on no revision, and the change to a dispute on none of a task that is gone.
    kind: type = object


class Session(RuleBasedStateMachine):
    def __init__(self, folder):
        super().__init__()
        sections = {"s1": "One", "s2": "Two"}
        self.files = Files(Path(tempfile.mkdtemp(dir=folder)))
        self.files.write(map(task, "abc"), starmap(section, sections.items()))
        self.model, self.numbers = Model("abc", sections), count()
        self.project, self.stack = self.files.open(), UndoStack()
        self.done, self.undone = [], []
        # The tasks that others have changed since our last change to them.
        self.unnoticed = set()
        self.look()

    def pick(self, place):
        return self.model.order[place % len(self.model.order)]

    def change(self, *pairs):
        """Each pair is a change and its move. One that rests on an outdated look must be refused."""
        plan = self.project.apply(lambda _: [change for change, _ in pairs], partly=True)
        self.stack.record(plan, "")
        if backs := self.make(plan, [move for _, move in pairs]):
            self.done.append(backs)
            self.undone.clear()
        self.look()

    def pick_section(self, place):
        choices = [None, *self.model.sections]
        return choices[place % len(choices)]

    def change_any_revision(self, change, make):
        self.change((change, Move(None, make, make)))

    def make(self, plan, moves, *, undoing=False):
        for step in plan.steps:
            self.unnoticed -= {
                (one.after or one.before).id for one in step.edits if isinstance(one, TaskEdit)
            }
            self.unnoticed -= {step.change.task_id} if isinstance(step.change, TaskChange) else set()
        backs = []
        for move in moves:
            is_spared = (move.kind is OpenDispute and undoing) or (
                move.kind is ResolveDispute and move.key not in self.model.rows
            )
            if (is_spared or not move.is_stale) and (back := move.make()):
                again = move.asked if undoing and move.asked else back
                is_stale = move.key in self.unnoticed or (
                    move.key not in (None, *self.model.rows) and is_spared
                )
                backs.insert(0, Move(move.key, again, move.asked, is_stale, move.kind))
        return backs

    def as_seen(self, key, kind, make, *arguments, is_redone_as_asked=False):
        revision = self.seen[key].revision if key in self.seen else self.project.load().tasks[key].revision
        is_stale = key in self.unseen and key in self.seen
        return kind(key, revision, *arguments), Move(
            key, make, make if is_redone_as_asked else None, is_stale, kind
        )

    def touched_outside(self, key):
        self.unseen.add(key)
        self.unnoticed.add(key)
        for moves in (*self.done, *self.undone):
            for move in moves:
                move.is_stale |= move.key == key

    @rule()
    def look(self):
        self.seen, self.unseen = self.project.load().tasks, set()

    @rule(place=PLACE, end=TITLE_END)
    def add(self, place, end):
        key, section_id = f"n{next(self.numbers)}", self.pick_section(place)
        make = partial(self.model.add, key, Row(key + end, section_id=section_id), "the end")
        self.change((AddTask(key + end, section_id, task_id=key), Move(key, make)))

    @has_tasks
    @rule(place=PLACE, end=TITLE_END)
    def retitle(self, place, end):
        key, title = self.pick(place), f"Ours {next(self.numbers)}{end}"
        self.change(
            self.as_seen(key, EditTask, partial(self.model.set, key, "title", title), {"title": title})
        )

    @has_tasks
    @rule(places=PLACES, status=STATUS)
    def set_status(self, places, status):
        keys = dict.fromkeys(map(self.pick, places))
        self.change(*(self.setting_status(key, status) for key in keys))

    def setting_status(self, key, status):
        make = partial(self.model.set_status, key, status)
        return self.as_seen(key, SetStatus, make, status, is_redone_as_asked=True)

    @has_tasks
    @rule(places=PLACES, place=PLACE)
    def move(self, places, place):
        keys, to = dict.fromkeys(map(self.pick, places)), self.pick_section(place)
        self.change(*(self.as_seen(key, MoveTask, partial(self.model.move, key, to), to) for key in keys))

    @has_tasks
    @rule(place=PLACE, anchor=PLACE, before=st.booleans())
    def reorder(self, place, anchor, before):
        key, anchor = self.pick(place), self.pick(anchor)
        self.change_any_revision(
            ReorderTask(key, anchor, before), partial(self.model.reorder, key, anchor, before)
        )

    @has_tasks
    @rule(place=PLACE)
    def delete(self, place):
        key = self.pick(place)
        self.change(self.as_seen(key, DeleteTask, partial(self.model.delete, key)))

    @has_tasks
    @rule(place=PLACE, places=st.lists(PLACE, max_size=2))
    def depend(self, place, places):
        key, wanted = self.pick(place), tuple(dict.fromkeys(map(self.pick, places)))
        values = key, self.model.rows[key].depends_on, wanted
        self.change_any_revision(SetDependencies(*values), partial(self.model.depend, *values))

    @rule(place=PLACE, deletes=st.booleans())
    def change_section(self, place, deletes):
        key, new, model = self.pick_section(place), f"Section {next(self.numbers)}", self.model
        if key is None:
            self.change((AddSection(new, new), Move(None, partial(model.add_section, new, new))))
        elif deletes:
            values = key, model.sections[key]
            self.change_any_revision(DeleteSection(*values), partial(model.delete_section, *values))
        else:
            values = key, model.sections[key], new
            self.change_any_revision(RenameSection(*values), partial(model.rename_section, *values))

    @has_tasks
    @rule(place=PLACE)
    def open_dispute(self, place):
        key, name = self.pick(place), f"d{next(self.numbers)}"
        make = partial(self.model.open_dispute, name, key)
        self.change(
            self.as_seen(key, OpenDispute, make, "Why", "major", "", "", name, is_redone_as_asked=True)
        )

    @precondition(lambda self: self.model.disputes)
    @rule(place=PLACE, decision=st.sampled_from([Decision.CODER, Decision.REVIEWER, Decision.RETRY]))
    def resolve_dispute(self, place, decision):
        dispute = [*self.project.load().disputes.values()][-1 - place % len(self.model.disputes)]
        key, make = dispute.task_id, partial(self.model.resolve, dispute.id, decision)
        revision = self.seen[key].revision if key in self.seen else None
        move = Move(key, make, make, key in self.unseen and key in self.seen, ResolveDispute)
        self.change((ResolveDispute(dispute.id, dispute.revision, revision, decision), move))

    @has_tasks
    @rule(places=PLACES, shares_a_file=st.booleans(), approves=st.booleans())
    def hand_in(self, places, shares_a_file, approves):
        """As runners do: each task gets a branch from the target's tip, and goes to review."""
        if not (self.files.root / ".git").exists():
            self.git("init", "--initial-branch", "unused")
            self.git("fast-import", "--quiet", given=COMMIT.format(branch="target", start="", file="start"))
        keys, base = dict.fromkeys(map(self.pick, places)), self.git("rev-parse", "target").strip()
        for key in keys:
            name = f"w{next(self.numbers)}"
            branch, file = f"steroids/{name}", "shared" if shares_a_file else name
            self.git(
                "fast-import",
                "--quiet",
                given=COMMIT.format(branch=branch, start=f"from {base}\n", file=file),
            )
            work = {"branch": branch, "target": "target", "base": base, "state": "open"}
            self.files.update(key, entry(self.model.rows[key].status, "review"), work=work)
            self.model.hand_in(key, file)
            self.touched_outside(key)
        if approves:
            self.look()
            self.change(*(self.setting_status(key, "completed") for key in keys))

    @precondition(lambda self: any(row.work == "approved" for row in self.model.rows.values()))
    @rule()
    def run_the_merge_queue(self):
        for key in self.model.order:
            merge_task(self.files.open(), key)
            if self.model.merge(key):
                self.touched_outside(key)
        log = self.git("log", "--reverse", "--name-only", "--format=%(trailers:key=Task,valueonly)", "target")
        assert log.split() == ["start", *chain.from_iterable(self.model.commits)]

    def git(self, *words, given=""):
        return subprocess.check_output(["git", *words], cwd=self.files.root, input=given, text=True)

    @precondition(lambda self: self.done)
    @rule(times=st.integers(1, 4))
    def undo(self, times):
        for _ in self.done[:times]:
            self.replay(self.done, self.undone, undo=True)

    @precondition(lambda self: self.undone)
    @rule(times=st.integers(1, 4))
    def redo(self, times):
        for _ in self.undone[:times]:
            self.replay(self.undone, self.done, undo=False)

    def replay(self, source, target, *, undo):
        replay = self.stack.next_replay(undo=undo)
        self.stack.record_replay(replay, plan := self.project.apply(lambda _: replay.changes, partly=True))
        if backs := self.make(plan, source.pop(), undoing=undo):
            target.append(backs)
        self.look()

    @has_tasks
    @rule(place=PLACE, what=st.sampled_from(["title", "status", "estimate", "deletion"]))
    def change_outside(self, place, what):
        key, number = self.pick(place), next(self.numbers)
        if what == "deletion":
            document = self.files.read()
            self.files.save(document | {"tasks": [one for one in document["tasks"] if one["id"] != key]})
            self.model.delete(key, frees_dependents=False)
        elif what == "status":
            before = self.model.rows[key].status
            self.files.update(key, entry(before, after := "pending" if before == "review" else "review"))
            self.model.put(key, status=after, trail=self.model.rows[key].trail + 1)
        else:
            self.files.update(key, **{what: (value := f"Theirs {number}" if what == "title" else number)})
            self.model.set(key, what, value)
        if what != "estimate":
            self.touched_outside(key)

    @rule(place=PLACE, indent=st.sampled_from([None, 0, 4, "\t"]), codec=st.sampled_from(["utf-8", "utf-16"]))
    def add_outside_in_another_layout(self, place, indent, codec):
        key, document = f"o{next(self.numbers)}", self.files.read()
        document["tasks"].insert(place, task(key))
        self.files.tasks_path.write_text(json.dumps(document, indent=indent, sort_keys=True), codec)
        self.model.add(key, Row(f"Task {key}"), [None, *self.model.order[:place]][-1])

    @invariant()
    def the_file_and_the_view_agree_with_the_model(self):
        expected = [(key, self.model.rows[key]) for key in self.model.order]
        document, snapshot = self.files.read(), self.project.load()
        assert expected == [(one["id"], row_of(one)) for one in document["tasks"]]
        assert [(key, replace(row, estimate=None)) for key, row in expected] == [
            (
                key,
                Row(
                    one.title,
                    one.status,
                    one.section_id,
                    one.version,
                    one.depends_on,
                    one.work and one.work.state,
                ),
            )
            for key, one in snapshot.tasks.items()
        ]
        assert [(one["id"], one["name"]) for one in document["sections"]] == [*self.model.sections.items()]
        disputes = {one["id"]: (one["taskId"], one["status"] == "open") for one in self.files.disputes()}
        assert disputes == self.model.disputes
        for key, one in snapshot.tasks.items():
            assert one.disputed == self.model.is_disputed(key)
            assert not (one.status == "pending" and snapshot.schedule.is_ready(one)) or self.model.is_ready(
                key
            )
        assert (self.stack.can_undo, self.stack.can_redo) == (bool(self.done), bool(self.undone))


def row_of(record):
    return Row(
        record["title"],
        record["status"],
        record.get("sectionId"),
        len(record["audit"]),
        tuple(record.get("dependsOn", ())),
        record.get("work", {}).get("state"),
        record.get("estimate"),
    )


def test_the_files_follow_the_model(tmp_path, no_backups):
    # A run has many steps, so a tenth of the profile's examples will do.
    length = settings(max_examples=settings().max_examples // 10, stateful_step_count=30)
    run_state_machine_as_test(partial(Session, tmp_path), settings=length)
