"""Loads and saves a Steroids JSON project."""

import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from steroids_tui.formats.base import BackupSupport, Format
from steroids_tui.formats.common import problem_of
from steroids_tui.formats.json_text.document import Document
from steroids_tui.formats.steroids_json import records, views
from steroids_tui.formats.steroids_json.dispute_log import LOG_NAME, write_dispute_log
from steroids_tui.formats.steroids_json.locations import DISPUTES_FILE, NAME, TASKS_FILE, TITLE, is_project
from steroids_tui.formats.steroids_json.state_file import StateFile, edited
from steroids_tui.formats.steroids_json.tables import Table
from steroids_tui.model.calls import CALLS_LABEL, Usage, calls_summary
from steroids_tui.model.changes import RestoreSection, RestoreTask
from steroids_tui.model.details import CallCost, Detail
from steroids_tui.model.errors import BrokenFile, OutsideProject, SteroidsError, WriteFailed
from steroids_tui.model.plans import DisputeEdit, Plan, SectionEdit, Step, TaskEdit
from steroids_tui.model.rules.planner import STANDARD_RULES
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import AuditEntry, Section, Stage, Task
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.home import BACKUP_FOLDER, STATE_FOLDER
from steroids_tui.system.locking import write_in_project
from steroids_tui.system.reading import stamp_of
from steroids_tui.system.repeated_keys import every_value
from steroids_tui.system.writing import ChangedMeanwhile, replace_file, staged_together, write_error

_BACKED_UP = (
    TASKS_FILE,
    DISPUTES_FILE,
    *(f"{STATE_FOLDER}/{name}" for name in ("config.yaml", "ids.json", "hooks.yaml")),
)
# In bytes: about 2,000 tasks, and a twentieth of a second.
_SLOW_TO_LOAD = 3 << 20
_TALLEST_SCREEN = 150
_IN_DOUBT = f"a dispute about it repeats a key in {DISPUTES_FILE}"


class SteroidsJson(Format):
    name = NAME
    title = TITLE
    workflow = views.WORKFLOW
    rules = STANDARD_RULES
    state_files = (*_BACKED_UP, BACKUP_FOLDER, LOG_NAME)
    uses_our_runner = True

    def __init__(self, boundary: Boundary) -> None:
        super().__init__(boundary)
        self._folder = boundary.root / STATE_FOLDER
        self._sections = Table("sections", views.read_section)
        self._tasks = Table("tasks", views.read_task)
        self._disputes = Table("disputes", views.read_dispute)
        self._tasks_file = StateFile(boundary, TASKS_FILE, [self._sections, self._tasks], may_vanish=False)
        self._disputes_file = StateFile(boundary, DISPUTES_FILE, [self._disputes], may_vanish=True)
        self._disputes_error: SteroidsError | None = None
        # The tasks that a dispute holds, kept so that an unchanged one stays the same object.
        self._held: dict[str, Task] = {}
        self._doubtful: dict[str, Task] = {}

    def create(self) -> bool:
        """Write an empty `tasks.json`. False if somebody else was first."""

        def write() -> bool:
            if is_project(self.boundary.root):
                return False
            replace_file(self._tasks_file.path, self._tasks_file.document.encode(), expected=None)
            return True

        self.boundary.resolve(TASKS_FILE)
        try:
            self._folder.mkdir(exist_ok=True)
        except OSError as error:
            raise write_error(self._folder, error) from error
        return write_in_project(self._folder, write)

    def stamp(self) -> Hashable:
        return (stamp_of(self._tasks_file.path), stamp_of(self._disputes_file.path))

    def load(self) -> Snapshot:
        self._tasks_file.reload()
        self._load_disputes()
        return self._snapshot()

    def first_load(self, show_start: Callable[[Snapshot], None]) -> Snapshot:
        _, size, *_ = stamp_of(self._tasks_file.path) or (0, 0)
        if size < _SLOW_TO_LOAD:
            return self.load()
        sections: dict[str, Section] = {}
        tasks: dict[str, Task] = {}
        from_first_open = 0

        def collect(task: Task) -> None:
            nonlocal from_first_open
            tasks.setdefault(task.id, task)
            from_first_open += bool(from_first_open) or task.stage is not Stage.DONE
            if from_first_open == _TALLEST_SCREEN:
                self._tasks.on_view = None
                self._load_disputes()
                # A copy, since the sections may stand after the tasks and still be added to.
                show_start(Snapshot(self._with_disputes(_self_contained(tasks)), dict(sections)))

        self._sections.on_view = lambda section: sections.setdefault(section.id, section)
        self._tasks.on_view = collect
        try:
            return self.load()
        finally:
            self._sections.on_view = self._tasks.on_view = None

    def _load_disputes(self) -> None:
        try:
            self._disputes_file.reload()
            self._disputes_error = None
        except (BrokenFile, OutsideProject) as error:
            self._disputes_error = error

    def history(self, task: Task) -> Sequence[AuditEntry]:
        return views.read_history(task.stored) if isinstance(task.stored, str) else []

    def details(self, task: Task, snapshot: Snapshot) -> Sequence[Detail]:
        return [Detail(CALLS_LABEL, calls_summary(list(task.calls)))] if task.calls else []

    def usage(self) -> Sequence[CallCost]:
        unknown = Usage()
        return [
            CallCost(task.id, call.model, call.started_at, call.usage.tokens, call.usage.cost_usd)
            for task in self._tasks.views.values()
            for call in task.calls
            if call.usage != unknown
        ]

    def backup_support(self) -> BackupSupport:
        from steroids_tui.formats.steroids_json.backup_support import (
            JsonBackupSupport,  # Most commands never need it.
        )

        return JsonBackupSupport(self.boundary, _BACKED_UP, self._tasks_file, self._disputes_file)

    def apply(
        self, decide: Callable[[Snapshot], Plan], then: Callable[[Plan], Plan] = lambda plan: plan
    ) -> Plan:
        if not os.path.isdir(self._folder):
            self.load()  # Says that the file is gone, which is clearer than failing to lock.
        return write_in_project(self._folder, lambda: then(self._save(decide(self.load()))))

    def _save(self, plan: Plan) -> Plan:
        documents, steps = self._edited_documents(plan)
        if not documents:
            return plan
        contents = ((file.path, document.encode(), file.stamp) for file, document in documents)
        with staged_together(contents) as commits:
            commits[0]()
            for commit in commits[1:]:
                _commit_disputes(commit)
        for file, document in documents:
            file.adopt(document, stamp_of(file.path))
        saved = replace(plan, steps=steps, snapshot=self._snapshot())
        if documents[-1][0] is self._disputes_file:
            try:
                write_dispute_log(self.boundary, saved.snapshot)
            except SteroidsError as error:
                return replace(saved, notices=(f"The dispute is saved, but not {LOG_NAME}. {error.message}",))
        return saved

    def _edited_documents(self, plan: Plan) -> tuple[list[tuple[StateFile, Document]], tuple[Step, ...]]:
        """The files that the plan changes, as they are to be.

        Tasks come first, so that a crash between the files leaves a dispute that can be resolved again.
        """
        result = plan.snapshot
        edits = list(plan.edits)
        tasks, section_texts = edited(
            self._tasks_file.document,
            self._sections,
            [edit for edit in edits if isinstance(edit, SectionEdit)],
            result.sections,
            records.section_text,
        )
        tasks, task_texts = edited(
            tasks,
            self._tasks,
            [edit for edit in edits if isinstance(edit, TaskEdit)],
            result.tasks,
            partial(
                records.task_text,
                section_id=records.spelled_ids(result.sections),
                task_id=records.spelled_ids(result.tasks),
            ),
        )
        disputes, _ = edited(
            self._disputes_file.document,
            self._disputes,
            [edit for edit in edits if isinstance(edit, DisputeEdit)],
            result.disputes,
            partial(records.dispute_text, task_id=records.spelled_ids(result.tasks)),
        )
        pairs = [(self._tasks_file, tasks), (self._disputes_file, disputes)]
        steps = tuple(_with_whole_undo(step, task_texts, section_texts) for step in plan.steps)
        return [(file, document) for file, document in pairs if document is not file.document], steps

    def _with_disputes(self, tasks: dict[str, Task]) -> dict[str, Task]:
        """The tasks, with those marked that a dispute holds, or may hold."""
        disputes = self._disputes.views.values()
        if held := {dispute.task_id for dispute in disputes if dispute.holds_task} & tasks.keys():
            fresh = {key: tasks[key]._replace(disputed=True, stage=Stage.STUCK) for key in held}
            self._held = _reusing(self._held, fresh)
            tasks = tasks | self._held
        # Two disputes run together may hide the one that holds a task.
        doubtful = {
            views.text_of(key)
            for item in self._disputes.with_repeats()
            for key in every_value(item, "taskId")
        }
        if doubtful := doubtful & tasks.keys():
            fresh = {key: tasks[key]._replace(defect=tasks[key].defect or _IN_DOUBT) for key in doubtful}
            self._doubtful = _reusing(self._doubtful, fresh)
            tasks = tasks | self._doubtful
        return tasks

    def _snapshot(self) -> Snapshot:
        before, after = self._tasks_file.problems, self._disputes_file.problems
        if self._disputes_error:
            before.insert(0, problem_of(self._disputes_error, self._disputes_file.path))
        snapshot = Snapshot(
            tasks=self._with_disputes(self._tasks.views),
            sections=self._sections.views,
            disputes=self._disputes.views,
            problems=(*before, *after),
            read_only_reason=self._tasks_file.read_only_reason or self._disputes_file.read_only_reason,
            disputes_error=self._disputes_error,
        )
        # The snapshot's own schedule, so that its readers find the graph already built.
        schedule = snapshot.schedule
        if flaws := {key: f"{schedule.name(key)} {flaw}" for key, flaw in schedule.flaws.items()}:
            between = self._tasks.problems_of(self._tasks_file.document, flaws)
            return replace(snapshot, problems=(*before, *between, *after))
        return snapshot


def _self_contained(tasks: dict[str, Task]) -> dict[str, Task]:
    """The tasks without their dependencies on any others, which would count as unmet."""
    return tasks | {
        key: task._replace(depends_on=tuple(filter(tasks.__contains__, task.depends_on)))
        for key, task in tasks.items()
        if task.depends_on
    }


def _reusing(known: Mapping[str, Task], fresh: Mapping[str, Task]) -> dict[str, Task]:
    return {key: known[key] if known.get(key) == task else task for key, task in fresh.items()}


def _commit_disputes(commit: Callable[[], None]) -> None:
    """Puts the disputes in place, after the tasks.

    The tasks are saved by now, so a retry would move them twice and "nothing was changed" is untrue.
    """
    try:
        commit()
    except (ChangedMeanwhile, SteroidsError) as error:
        cause = "another program changed it" if isinstance(error, ChangedMeanwhile) else error.__cause__
        raise WriteFailed(
            f"{TASKS_FILE} is saved, but not {DISPUTES_FILE}: {cause}.", "Look at the dispute and try again."
        ) from error


def _with_whole_undo(step: Step, task_texts: Mapping[str, str], section_texts: Mapping[str, str]) -> Step:
    """The step, with an undo that restores a deleted record's latest text.

    A record that was edited and then deleted in one batch comes back with those edits.
    """
    match step.undo:
        case RestoreTask(task=task) as undo if task.id in task_texts:
            return step._replace(undo=replace(undo, task=task._replace(stored=task_texts[task.id])))
        case RestoreSection(section=section) as undo if section.id in section_texts:
            section = section._replace(stored=section_texts[section.id])
            return step._replace(undo=replace(undo, section=section))
    return step
