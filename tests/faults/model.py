"""What a project must hold after each change, written without the product's rules.

A method that changes something returns the function that takes that back, and otherwise None.
"""

from dataclasses import dataclass, replace
from functools import partial


@dataclass(frozen=True)
class Row:
    title: str
    status: str = "pending"
    section_id: str | None = None
    trail: int = 0
    depends_on: tuple = ()
    # The state of its branch.
    work: str | None = None
    # A field that only other programs know.
    estimate: int | None = None


class Model:
    def __init__(self, keys, sections):
        self.rows, self.order = {key: Row(f"Task {key}") for key in keys}, list(keys)
        self.sections = dict(sections)
        # Each has its task, and whether it is open.
        self.disputes = {}
        # The target's commits as (task, file), and for each branch its file and how many of those it has.
        self.commits, self.branches = [], {}

    def put(self, key, **fields):
        self.rows[key] = replace(self.rows[key], **fields)

    def set(self, key, field, value):
        if (was := getattr(self.rows[key], field)) == value:
            return None
        self.put(key, **{field: value})
        return partial(self.set, key, field, was)

    def record(self, key, status, *, is_undo=False):
        """Adds to the history. Completing work that is not merged only approves it."""
        row = self.rows[key]
        work = "open" if is_undo and row.work == "approved" else row.work
        if status == "completed" != row.status and work in ("open", "approved"):
            status, work = "review", "approved"
        elif status not in (row.status, "review") and work == "approved":
            work = "open"
        self.put(key, status=status, work=work, trail=row.trail + 1)
        return partial(self.record, key, row.status, is_undo=True)

    def set_status(self, key, status):
        return None if self.rows[key].status == status else self.record(key, status)

    def add(self, key, row, after, dependents=()):
        self.rows[key] = row
        is_placed = after in self.order
        self.order.insert(
            0 if after is None else self.order.index(after) + 1 if is_placed else len(self.order), key
        )
        for other, place in dependents:
            if other in self.rows and key not in (had := self.rows[other].depends_on):
                self.put(other, depends_on=(*had[:place], key, *had[place:]))
        return partial(self.delete, key)

    def delete(self, key, *, frees_dependents=True):
        after, row, dependents = [None, *self.order][self.order.index(key)], self.rows.pop(key), []
        self.order.remove(key)
        for other, waiting in self.rows.items() if frees_dependents else ():
            if key in waiting.depends_on:
                dependents.append((other, waiting.depends_on.index(key)))
                self.put(other, depends_on=tuple(one for one in waiting.depends_on if one != key))
        return partial(self.add, key, row, after, dependents)

    def reorder(self, key, anchor, before):
        was = list(self.order)
        if key == anchor or not {key, anchor} <= self.rows.keys():
            return None
        self.order.remove(key)
        self.order.insert(self.order.index(anchor) + (not before), key)
        origin = (was[was.index(key) - 1], False) if was[0] != key else (was[1], True)
        return None if self.order == was else partial(self.reorder, key, *origin)

    def depend(self, key, seen, wanted, *, is_undo=False):
        if key not in self.rows or self.rows[key].depends_on != seen or {*seen} == {*wanted}:
            return None
        added = {*wanted} - {*seen}
        if not is_undo and (not added <= self.rows.keys() or key in self.upstream(added)):
            return None
        self.put(key, depends_on=wanted)
        return partial(self.depend, key, wanted, seen, is_undo=True)

    def upstream(self, keys):
        more = {one for key in keys & self.rows.keys() for one in self.rows[key].depends_on} - keys
        return self.upstream(keys | more) if more else keys

    def is_ready(self, key):
        """Whether a task that nothing else holds could be begun."""
        waits = (self.rows.get(one) for one in self.rows[key].depends_on)
        return all(row and row.status == "completed" for row in waits)

    def move(self, key, section_id):
        if section_id not in (None, *self.sections) or (was := self.rows[key].section_id) == section_id:
            return None
        self.put(key, section_id=section_id)
        return partial(self.move, key, was if was in self.sections else None)

    def add_section(self, section_id, name, after="the end", members=()):
        if section_id in self.sections:
            return None
        items, keys = list(self.sections.items()), [None, *self.sections]
        items.insert(keys.index(after) if after in keys else len(items), (section_id, name))
        self.sections = dict(items)
        for key in members:
            if key in self.rows and self.rows[key].section_id is None:
                self.put(key, section_id=section_id)
        return partial(self.delete_section, section_id, name, only_if_empty=after == "the end")

    def rename_section(self, section_id, seen, name):
        if self.sections.get(section_id) != seen:
            return None
        self.sections[section_id] = name
        return partial(self.rename_section, section_id, name, seen)

    def delete_section(self, section_id, name, *, only_if_empty=False):
        members = [key for key, row in self.rows.items() if row.section_id == section_id]
        if self.sections.get(section_id) != name or (members and only_if_empty):
            return None
        after = [None, *self.sections][list(self.sections).index(section_id)]
        del self.sections[section_id]
        for key in members:
            self.put(key, section_id=None)
        return partial(self.add_section, section_id, name, after, members)

    def is_disputed(self, key):
        return (key, True) in self.disputes.values()

    def open_dispute(self, dispute_id, key):
        if self.is_disputed(key):
            return None
        self.disputes[dispute_id] = key, True
        return partial(self.resolve, dispute_id, None)

    def resolve(self, dispute_id, decision):
        """With no decision it is withdrawn, and its task does not move."""
        key, is_open = self.disputes[dispute_id]
        if not is_open:
            return None
        self.disputes[dispute_id], was = (key, False), None
        if decision and key in self.rows:
            was = self.rows[key].status
            self.record(key, {"coder": "completed", "reviewer": "in_progress"}.get(decision, was))
        return partial(self.reopen, dispute_id, was)

    def reopen(self, dispute_id, status):
        key, is_open = self.disputes[dispute_id]
        if is_open or (key in self.rows and self.is_disputed(key)):
            return None
        if key in self.rows:
            self.record(key, status or self.rows[key].status, is_undo=True)
        self.disputes[dispute_id] = key, True
        return partial(self.resolve, dispute_id, None)

    def hand_in(self, key, file):
        self.branches[key] = file, len(self.commits)
        self.put(key, status="review", work="open", trail=self.rows[key].trail + 1)

    def merge(self, key):
        """Returns whether anything comes of it."""
        row = self.rows[key]
        if row.work != "approved" or self.is_disputed(key):
            return False
        file, base = self.branches[key]
        if file in [changed for _, changed in self.commits[base:]]:
            self.put(key, status="in_progress", work="open", trail=row.trail + 1)
        else:
            self.commits.append((key, file))
            self.put(key, status="completed", work="merged", trail=row.trail + 1)
        return True
