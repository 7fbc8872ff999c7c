"""Random changes, undos, redos and outside writes on real files, beside a model of what they must give."""

import json
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from steroids_tui.model.changes import AddTask, DeleteTask, EditTask, MoveTask, ReorderTask, SetStatus
from steroids_tui.model.undo import UndoStack
from tests.builders import entry, section, task

PLACE = st.integers(0, 5)
PLACES = st.lists(PLACE, min_size=1, max_size=3)
STATUS = st.sampled_from(["pending", "in_progress", "review", "completed"])
SECTION = st.sampled_from([None, "s1", "s2"])
TITLE_END = st.sampled_from(["", ' "q" \\', " 茶🍵", " }],"])
has_tasks = precondition(lambda self: self.model.rows)


@dataclass(frozen=True)
class Row:
    title: str
    status: str = "pending"
    section_id: str | None = None
    trail: int = 0
    # A field that only other programs know.
    estimate: int | None = None


@dataclass
class Move:
    key: str
    # Changes the model, and returns the function that takes that back, or None if it changed nothing.
    make: object
    # A reordering is redone as it was asked for, and rests on no revision of its task.
    asked: object = None
    is_stale: bool = False


class Model:
    def __init__(self, keys):
        self.rows, self.order = {key: Row(f"Task {key}") for key in keys}, list(keys)

    def set(self, key, field, value):
        row = self.rows[key]
        if getattr(row, field) == value:
            return None
        self.rows[key] = replace(row, **{field: value}, trail=row.trail + (field == "status"))
        return partial(self.set, key, field, getattr(row, field))

    def add(self, key, row, after):
        self.rows[key] = row
        is_placed = after in self.order
        self.order.insert(
            0 if after is None else self.order.index(after) + 1 if is_placed else len(self.order), key
        )
        return partial(self.delete, key)

    def delete(self, key):
        after = [None, *self.order][self.order.index(key)]
        self.order.remove(key)
        return partial(self.add, key, self.rows.pop(key), after)

    def reorder(self, key, anchor, before):
        was = list(self.order)
        if key == anchor or not {key, anchor} <= self.rows.keys():
            return None
        self.order.remove(key)
        self.order.insert(self.order.index(anchor) + (not before), key)
        origin = (was[was.index(key) - 1], False) if was[0] != key else (was[1], True)
        return None if self.order == was else partial(self.reorder, key, *origin)


class Session(RuleBasedStateMachine):
    def __init__(self, files):
        super().__init__()
        self.files = files.write([task(key) for key in "abc"], [section("s1", "One"), section("s2", "Two")])
        self.model, self.numbers = Model("abc"), count()
        self.project, self.stack = files.open(), UndoStack()
        self.done, self.undone = [], []
        self.look()

    def pick(self, place):
        return self.model.order[place % len(self.model.order)]

    def change(self, *pairs):
        """Each pair is a change and its move. One that rests on an outdated look must be refused."""
        plan = self.project.apply(lambda _: [change for change, _ in pairs], partly=True)
        self.stack.record(plan, "")
        if backs := self.make([move for _, move in pairs]):
            self.done.append(backs)
            self.undone.clear()
        self.look()

    def make(self, moves, *, undoing=False):
        backs = []
        for move in moves:
            if not move.is_stale and (back := move.make()):
                backs.insert(0, Move(move.key, move.asked if undoing and move.asked else back, move.asked))
        return backs

    def as_seen(self, key, kind, make, *arguments):
        revision = self.seen[key].revision if key in self.seen else self.project.load().tasks[key].revision
        return kind(key, revision, *arguments), Move(
            key, make, is_stale=key in self.unseen and key in self.seen
        )

    def setting(self, key, kind, field, value):
        return self.as_seen(key, kind, partial(self.model.set, key, field, value), value)

    def touched_outside(self, key):
        self.unseen.add(key)
        for moves in (*self.done, *self.undone):
            for move in moves:
                move.is_stale |= move.key == key and not move.asked

    @rule()
    def look(self):
        self.seen, self.unseen = self.project.load().tasks, set()

    @rule(section_id=SECTION, end=TITLE_END)
    def add(self, section_id, end):
        key = f"n{next(self.numbers)}"
        make = partial(self.model.add, key, Row(key + end, section_id=section_id), "the end")
        self.change((AddTask(key + end, section_id, task_id=key), Move(key, make)))

    @has_tasks
    @rule(place=PLACE, end=TITLE_END)
    def retitle(self, place, end):
        def retitled(key, revision, title):
            return EditTask(key, revision, {"title": title})

        self.change(self.setting(self.pick(place), retitled, "title", f"Ours {next(self.numbers)}{end}"))

    @has_tasks
    @rule(places=PLACES, status=STATUS)
    def set_status(self, places, status):
        keys = dict.fromkeys(map(self.pick, places))
        self.change(*(self.setting(key, SetStatus, "status", status) for key in keys))

    @has_tasks
    @rule(places=PLACES, section_id=SECTION)
    def move(self, places, section_id):
        keys = dict.fromkeys(map(self.pick, places))
        self.change(*(self.setting(key, MoveTask, "section_id", section_id) for key in keys))

    @has_tasks
    @rule(place=PLACE, anchor=PLACE, before=st.booleans())
    def reorder(self, place, anchor, before):
        key, anchor = self.pick(place), self.pick(anchor)
        make = partial(self.model.reorder, key, anchor, before)
        self.change((ReorderTask(key, anchor, before), Move(key, make, make)))

    @has_tasks
    @rule(place=PLACE)
    def delete(self, place):
        key = self.pick(place)
        self.change(self.as_seen(key, DeleteTask, partial(self.model.delete, key)))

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
        self.stack.record_replay(replay, self.project.apply(lambda _: replay.changes, partly=True))
        if backs := self.make(source.pop(), undoing=undo):
            target.append(backs)
        self.look()

    @has_tasks
    @rule(place=PLACE, what=st.sampled_from(["title", "status", "estimate", "deletion"]))
    def change_outside(self, place, what):
        key, number = self.pick(place), next(self.numbers)
        if what == "deletion":
            document = self.files.read()
            self.files.save(document | {"tasks": [one for one in document["tasks"] if one["id"] != key]})
            self.model.delete(key)
        elif what == "status":
            before = self.model.rows[key].status
            self.files.update(key, entry(before, after := "pending" if before == "review" else "review"))
            self.model.set(key, what, after)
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
        assert expected == [
            (
                one["id"],
                Row(
                    one["title"], one["status"], one.get("sectionId"), len(one["audit"]), one.get("estimate")
                ),
            )
            for one in self.files.read()["tasks"]
        ]
        assert [(key, replace(row, estimate=None)) for key, row in expected] == [
            (key, Row(one.title, one.status, one.section_id, one.version))
            for key, one in self.project.load().tasks.items()
        ]
        assert (self.stack.can_undo, self.stack.can_redo) == (bool(self.done), bool(self.undone))


def test_the_files_follow_the_model(files, no_backups):
    # A run has many steps, so a tenth of the profile's examples will do.
    length = settings(max_examples=settings().max_examples // 10, stateful_step_count=30)
    run_state_machine_as_test(partial(Session, files), settings=length)
