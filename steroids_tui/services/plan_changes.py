"""Comparing a plan with the project: what is new, what may be updated, and the changes that do it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

from steroids_tui.model.changes import (
    AddSection,
    AddTask,
    Change,
    EditTask,
    SetDependencies,
    SetHold,
    SetOrigin,
    SetPriority,
    SetStatus,
    new_id,
)
from steroids_tui.model.dependencies import walk
from steroids_tui.model.fields import Hold, Origin, Priority
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.text import counted, listed, quoted
from steroids_tui.project import Project
from steroids_tui.project.checklist.parsing import Key, key_of, section_key
from steroids_tui.project.checklist.sections import key_of_task, section_name_of
from steroids_tui.project.importers.kinds import CHECKLIST
from steroids_tui.project.importers.outline import Outline, PlannedTask
from steroids_tui.project.importers.source import HOLD_PREFIX

# Putting a task between others takes time in proportion to the project. Beyond this they go to the end.
_MOST_INSERTED = 200
# In these an id names one task for good. The others number theirs anew as the plan changes.
_WITH_LASTING_IDS = ("beads", "backlog")


class Effect(StrEnum):
    """What an import does with one task of the plan."""

    ADD = "add"
    UPDATE = "update"
    UNCHANGED = "unchanged"
    # It is left alone, whatever the plan says by now.
    STARTED = "started"
    # It was completed here, and has been purged since.
    PURGED = "purged"
    SKIP = "skip"


class Entry(NamedTuple):
    planned: PlannedTask
    effect: Effect
    # The task's id in the project, or the one that it would get.
    task_id: str
    # What an update changes, by the names of the task's JSON.
    fields: tuple[str, ...] = ()

    @property
    def changes_anything(self) -> bool:
        return self.effect in (Effect.ADD, Effect.UPDATE)


class Comparison:
    """A plan beside a snapshot. The tasks that are `left_out` are neither added nor updated."""

    def __init__(
        self, project: Project, snapshot: Snapshot, outline: Outline, left_out: Collection[Origin] = ()
    ) -> None:
        self._project, self._snapshot, self._outline = project, snapshot, outline
        self.warnings: list[str] = []
        self._planned = {one.origin: one for one in outline.tasks}
        self._has_origins = outline.kind != CHECKLIST and project.can(SetOrigin)
        files = {one.file for one in outline.tasks if self._has_origins}
        self._earlier = {
            task.id: task for task in snapshot.tasks.values() if task.origin and task.origin.file in files
        }
        self._present = self._match_by_origin() if self._has_origins else self._match_by_title()
        self._purged = self._purged_here() if self._has_origins else set()
        self._covered = self._imported_the_other_way()
        self._skipped = {*left_out, *outline.left_out, *self._purged, *self._covered, *self._held_in_vain()}
        self._ids = {key: new_id() for key in self._planned if key not in self._skipped}
        self._ids |= {key: task.id for key, task in self._present.items()}
        self.entries = [self._entry(one) for one in outline.tasks]
        self._warn_of_the_rest()

    def changes(self) -> list[Change]:
        """The changes, all of which the rules accept. One that a task here rules out becomes a warning."""
        updated = [one for one in self.entries if one.effect is Effect.UPDATE]
        batch = [*self._additions(), *self._new_origins(), *self._updates(updated)]
        moving = [
            (one.task_id, status)
            for one in self.entries
            if (one.effect is Effect.ADD or "status" in one.fields) and (status := self._status(one.planned))
        ]
        if not (moving or updated):
            return batch
        plan = self._project.rehearse(self._snapshot, batch)
        for change, error in plan.refusals:
            if isinstance(change, AddTask | AddSection):
                raise error
            self.warnings.append(f"An update is left out. {error.message}")
        notes = f"Imported from {'a checklist' if self._outline.kind == CHECKLIST else self._outline.name}."
        return [
            *(step.change for step in plan.steps),
            *(SetStatus(key, plan.snapshot.tasks[key].revision, status, notes) for key, status in moving),
        ]

    def _match_by_title(self) -> dict[Origin, Task]:
        """A task is there if its section has one of its title. Namesakes are counted, so none is lost."""
        spare: dict[Key, list[Task]] = defaultdict(list)
        for task in reversed(list(self._snapshot.tasks.values())):
            spare[key_of_task(task, self._snapshot)].append(task)
        found = ((one.origin, spare[key_of(one.section, one.title)]) for one in self._outline.tasks)
        return {origin: namesakes.pop() for origin, namesakes in found if namesakes}

    def _match_by_origin(self) -> dict[Origin, Task]:
        """Goes by the ids, unless the titles show that the plan has been numbered anew, or replaced."""
        by_origin = {task.origin: task for task in reversed(self._earlier.values()) if task.origin}
        by_title: dict[tuple[str, str], list[Task]] = defaultdict(list)
        for origin, task in by_origin.items():
            by_title[origin.file, task.title].append(task)
        uses = Counter((one.file, one.title) for one in self._outline.tasks)
        matches = {
            one.origin: namesakes[0]
            for one in self._outline.tasks
            if self._outline.kind not in _WITH_LASTING_IDS
            if uses[one.file, one.title] == len(namesakes := by_title[one.file, one.title]) == 1
        }
        # Ralph uses one file, and the same ids, for one feature after another.
        sections = {section_name_of(task, self._snapshot) for task in self._earlier.values()}
        may_be_next = self._outline.kind == "ralph" and len(matches) * 2 <= len(by_origin)
        if may_be_next and sections.isdisjoint(one.section for one in self._outline.tasks):
            return {}
        taken = {task.id for task in matches.values()}
        unmatched = (key for key in self._planned if key not in matches and key in by_origin)
        return matches | {key: by_origin[key] for key in unmatched if by_origin[key].id not in taken}

    def _purged_here(self) -> set[Origin]:
        """They go by their titles where ids move. Namesakes are counted, so that a new one is still added."""
        purged = self._project.backup_support().purged_origins()
        origins, titles = {key for key, _ in purged}, Counter((key.file, title) for key, title in purged)
        found = set()
        for one in self._outline.tasks if purged else ():
            if one.origin in self._present:
                continue
            titles[one.file, one.title] -= 1
            has_lasting_id = self._outline.kind in _WITH_LASTING_IDS
            if one.origin in origins if has_lasting_id else titles[one.file, one.title] >= 0:
                found.add(one.origin)
        return found

    def _imported_the_other_way(self) -> dict[Origin, list[str]]:
        """The tasks here that stand for a step or a group of the plan, since `group` was different then."""
        ids = {task.origin: task.id for task in self._earlier.values()}
        covered = {
            one.origin: others
            for one in self._outline.tasks
            if one.origin not in self._present
            if (others := [ids[key] for name in one.other_ids if (key := Origin(one.file, name)) in ids])
        }
        if covered:
            self.warnings.append(
                f"Skipped {counted(len(covered), 'task')} whose work is here already, grouped the other way. "
                "To change that, delete those tasks first."
            )
        return covered

    def _held_in_vain(self) -> list[Origin]:
        """Says what a format with no such fields leaves out. Its agents would start a held task."""
        if self._has_origins or self._outline.kind == CHECKLIST:
            return []
        held = [one for one in self._outline.tasks if one.hold]
        skipped = f" So these are skipped: {listed([quoted(one.title) for one in held], 10)}." if held else ""
        self.warnings.append(
            f"A {self._project.format_title} project takes no priority, dependency or hold from a plan, "
            f"and a later import updates nothing.{skipped}"
        )
        return [one.origin for one in held]

    def _entry(self, planned: PlannedTask) -> Entry:
        task = self._present.get(planned.origin)
        if planned.origin in self._purged:
            return Entry(planned, Effect.PURGED, "")
        if planned.origin in self._skipped:
            return Entry(planned, Effect.SKIP, task.id if task else "")
        if task is None:
            return Entry(planned, Effect.ADD, self._ids[planned.origin])
        if not self._has_origins:
            return Entry(planned, Effect.UNCHANGED, task.id)
        is_locked = self._snapshot.live_lock(task, self._project.clock())
        if task.stage is not Stage.TODO or task.has_unmerged_work or task.defect or is_locked:
            if task.title != planned.title:
                self.warnings.append(
                    f"{planned.place}: {planned.id} is now {quoted(planned.title)}, "
                    f"but it was started here as {quoted(task.title)}, and stays so."
                )
            return Entry(planned, Effect.STARTED, task.id)
        differences = {
            "title": task.title != planned.title,
            "description": task.description != planned.description,
            "sourceFile": planned.spec and task.source_file != planned.spec,
            "priority": planned.priority and task.priority is not planned.priority,
            "dependsOn": set(task.depends_on) != set(self._dependencies(planned, task)),
            "hold": task.hold != _hold(planned, task),
            # A pending task with a history was put back here on purpose.
            "status": planned.stage is not Stage.TODO and not task.version,
        }
        fields = tuple(name for name, differs in differences.items() if differs)
        return Entry(planned, Effect.UPDATE if fields else Effect.UNCHANGED, task.id, fields)

    def _dependencies(self, planned: PlannedTask, task: Task | None = None) -> tuple[str, ...]:
        """One that is left out passes its own on. Those on tasks from elsewhere were set here, and stay."""
        own = task.depends_on if task else ()
        if planned.depends_on is None:
            return own

        def passed_on(key: Origin) -> Sequence[Origin]:
            is_settled = key in self._ids or key in self._covered or key in self._purged
            return () if is_settled else self._planned[key].dependencies

        wanted = (
            one
            for key in walk(planned.dependencies, passed_on, {})
            for one in ([self._ids[key]] if key in self._ids else self._covered.get(key, ()))
        )
        foreign = (
            key for key in own if not (other := self._earlier.get(key)) or _file_of(other) != planned.file
        )
        return tuple(dict.fromkeys([*wanted, *foreign]))

    def _status(self, planned: PlannedTask) -> str | None:
        workflow = self._project.workflow
        statuses = {Stage.DOING: workflow.working, Stage.REVIEW: workflow.review, Stage.DONE: workflow.done}
        return statuses.get(planned.stage)

    def _additions(self) -> Iterator[Change]:
        snapshot = self._snapshot
        sections: dict[str, str | None] = {
            section_key(one.name): one.id for one in snapshot.sections.values()
        }
        sections[""] = None
        # A section may have been renamed here. It is then where the plan's other tasks of it are.
        for key, task in self._present.items():
            if task.section_id in snapshot.sections:
                sections.setdefault(section_key(self._planned[key].section), task.section_id)
        inserted = self._inserted()
        for planned, effect, task_id, _ in self.entries:
            if effect is not Effect.ADD:
                continue
            if (name := section_key(planned.section)) not in sections:
                yield (section := AddSection(planned.section))
                sections[name] = section.section_id
            values = {"description": planned.description, "source_file": planned.spec}
            values = {field: text for field, text in values.items() if text}
            addition = AddTask(planned.title, sections[name], values, inserted.get(task_id), task_id)
            yield (
                replace(
                    addition,
                    priority=planned.priority or Priority.NORMAL,
                    depends_on=self._dependencies(planned),
                    hold=_hold(planned, None),
                    origin=planned.origin,
                )
                if self._has_origins
                else addition
            )

    def _inserted(self) -> Mapping[str, str]:
        """For each new task in the middle of a plan that is here already, the task that it follows."""
        files = {key.file for key in self._present if self._has_origins}
        kept = [one for one in self.entries if one.task_id and one.planned.file in files]
        places = {
            entry.task_id: before.task_id
            for before, entry in pairwise(kept)
            if entry.effect is Effect.ADD and before.planned.file == entry.planned.file
        }
        return places if len(places) <= _MOST_INSERTED else {}

    def _new_origins(self) -> Iterator[Change]:
        """Follows a new numbering. A task whose id has gone to another one no longer has an origin."""
        origins = {task.id: key for key, task in self._present.items()}
        for task in self._earlier.values():
            wanted = origins.get(task.id, None if task.origin in self._ids else task.origin)
            if wanted != task.origin and not task.defect:
                yield SetOrigin(task.id, task.origin, wanted)

    def _updates(self, entries: Sequence[Entry]) -> Iterator[Change]:
        additions = []
        for planned, _, task_id, fields in entries:
            task = self._snapshot.tasks[task_id]
            if {"title", "description", "sourceFile"} & set(fields):
                spec = planned.spec or task.source_file
                values = {"title": planned.title, "description": planned.description, "source_file": spec}
                yield EditTask(task_id, task.revision, values)
            if "priority" in fields and planned.priority:
                yield SetPriority(task_id, task.priority, planned.priority)
            if "hold" in fields:
                yield SetHold(task_id, task.hold, _hold(planned, task))
            if "dependsOn" in fields:
                # All old links go before any new one comes, or one that is turned round would make a cycle.
                wanted = self._dependencies(planned, task)
                kept = tuple(key for key in task.depends_on if key in wanted)
                yield SetDependencies(task_id, task.depends_on, kept)
                additions.append(SetDependencies(task_id, kept, wanted))
        yield from additions

    def _warn_of_the_rest(self) -> None:
        known = {task.id for task in self._present.values()}.union(*self._covered.values())
        if gone := [quoted(task.title) for task in self._earlier.values() if task.id not in known]:
            self.warnings.append(f"No longer in the plan, but kept here: {listed(gone, 10)}.")


def _file_of(task: Task) -> str:
    return task.origin.file if task.origin else ""


def _hold(planned: PlannedTask, task: Task | None) -> Hold | None:
    """A hold that a person has set stays, and so does the end of one that they have lifted."""
    if task and task.hold and not task.hold.reason.startswith(HOLD_PREFIX):
        return task.hold
    is_lifted = task and not task.hold and planned.hold in task.description
    return Hold(planned.hold) if planned.hold and not is_lifted else None
