"""All that looking at a project takes: its settings, its trust, and what its format holds."""

import shlex
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from steroids_tui.config.keys import Key, locate
from steroids_tui.config.layers import Config, config_stamp, load_config
from steroids_tui.formats.base import BackupSupport, Format
from steroids_tui.formats.detection import formats_in, original_of
from steroids_tui.model.details import CallCost, Detail, Document
from steroids_tui.model.diffs import Work, WorkPlace, WorkQuery, short_commit
from steroids_tui.model.errors import Conflict, OutsideProject
from steroids_tui.model.runners import Runner, RunnerState
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.specs import Excerpt
from steroids_tui.model.tasks import AuditEntry, Stage, Task, Workflow
from steroids_tui.model.text import quoted
from steroids_tui.model.times import Clock, parse_duration
from steroids_tui.model.work import WorkState, worktree_name
from steroids_tui.project.documents import link_completions, locate_document, read_excerpt
from steroids_tui.project.trust import PATH_SETTINGS, SPEC_USE, Trust
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.grants import grants_stamp
from steroids_tui.system.home import STATE_FOLDER, worktrees_folder

if TYPE_CHECKING:
    from steroids_tui.model.runners import RunnerStatus
    from steroids_tui.project.backups import Backups


class ProjectReader:
    """Reads one open project.

    What only some commands need is imported where it is used, so that listing tasks stays quick.
    """

    def __init__(self, storage: Format, clock: Clock, settings: Sequence[str]) -> None:
        self._storage = storage
        self.clock = clock
        self.root: Path = storage.boundary.root
        self.format_name = storage.name
        self.format_title = storage.title
        self.workflow: Workflow = storage.workflow
        self.settings = settings
        self._documents = Boundary(self.root, SPEC_USE)
        self.state_files = storage.state_files
        self.uses_our_runner = storage.uses_our_runner
        self.has_documents = type(storage).documents is not Format.documents
        self.verbs, self.delegates = storage.verbs, storage.delegates
        self._config_stamp = config_stamp(self.root), grants_stamp(self.root)
        self._configure(load_config(self.root, flags=settings))

    def refresh_config(self) -> bool:
        """Read the configuration again if it or the project's trust has changed, and say whether one had."""
        stamp = config_stamp(self.root), grants_stamp(self.root)
        if stamp == self._config_stamp:
            return False
        config = load_config(self.root, flags=self.settings)
        for layer in config.layers:
            # A file that is half written keeps its last good values, and still reports its problem.
            if any(problem.kind == "broken" for problem in layer.problems):
                config = config.with_layer(replace(self.config.layer(layer.origin), problems=layer.problems))
        self._configure(config)
        self._config_stamp = stamp
        return True

    def _configure(self, config: Config) -> None:
        self.trust = Trust(
            self.root, config, self.state_files, self._storage.claims, runs_agents=self.uses_our_runner
        )
        self.config: Config = config

    def has_setting(self, key: Key) -> bool:
        """Whether the setting has an effect in this project's format."""
        return locate(self.config.schema, key)[1].applies_to(self.format_name)

    def backup_support(self) -> BackupSupport:
        """What backups and purges need of the format.

        Raises NotPermitted, with the reason, in a format without backups and purge. Touches no file.
        """
        return self._storage.backup_support()

    def backups(self) -> "Backups":
        from steroids_tui.project.backups import Backups

        return Backups(self._storage.boundary, self.backup_support(), self.config, self.trust, self.clock())

    def duration(self, key: str) -> timedelta:
        """The value of a duration setting that has a default."""
        return parse_duration(self.config.get(key))

    @property
    def uses_worktrees(self) -> bool:
        """Whether a task that is begun now gets a worktree of its own."""
        return self.uses_our_runner and self.config.get("runners.isolation") == "worktree"

    @property
    def dispute_timeout(self) -> timedelta:
        """A dispute that has been open for longer is stale."""
        return timedelta(days=self.config.get("disputes.timeoutDays"))

    @property
    def lock_term(self) -> timedelta:
        """How long a lock on a task holds, unless it is renewed."""
        return self.duration("locking.taskTimeout")

    @property
    def stale_after(self) -> timedelta:
        """A runner that has not been heard of for longer is stale."""
        return self.duration("runners.staleTimeout")

    @cached_property
    def other_formats(self) -> list[str]:
        """The titles of the other formats that the folder held when this was first asked."""
        return [kind.title for kind in formats_in(self.root) if kind.name != self.format_name]

    def copy_warning(self) -> str:
        """What to say if the state is a linked worktree's copy of the main checkout's. Otherwise empty."""
        original = original_of(self.root, self.format_name)
        if original is None:
            return ""
        return (
            "This git worktree has its own copy of the tasks. "
            f"For the main checkout's, give --project {shlex.quote(str(original))}"
        )

    def stamp(self) -> Hashable:
        # With trust, a linked file that could not be opened may now be.
        return self._storage.stamp(), self._config_stamp[1]

    def load(self) -> Snapshot:
        return self._storage.load()

    def first_load(self, show_start: Callable[[Snapshot], None]) -> Snapshot:
        return self._storage.first_load(show_start)

    def history(self, task: Task) -> Sequence[AuditEntry]:
        return self._storage.history(task)

    def details(self, task: Task, snapshot: Snapshot, *, with_unshown: bool = False) -> Sequence[Detail]:
        """What else the format records: of the task, then of its section."""
        section = snapshot.section_of(task)
        own = [one for one in self._storage.details(task, snapshot) if one.is_shown or with_unshown]
        inherited = (one for one in (section.details if section else ()) if one not in own)
        return [*own, *(one._replace(label=f"Section {one.label.lower()}") for one in inherited)]

    def runner_statuses(self) -> list["RunnerStatus"]:
        from steroids_tui.model.runners import runner_statuses

        return runner_statuses(self.runners(), self.root, self.clock(), self.stale_after)

    def why_waiting(self, task: Task, snapshot: Snapshot, statuses: Sequence["RunnerStatus"] = ()) -> str:
        from steroids_tui.model.attention import why_waiting

        return why_waiting(
            task,
            snapshot,
            self.clock(),
            self.dispute_timeout,
            statuses,
            formats_word=self._storage.why_waiting(task, snapshot),
            goes_by_our_order=self.uses_our_runner,
        )

    def awaits_person(self, task: Task) -> bool:
        """Whether it is in a review that no agent of our runner's can give."""
        if not self.uses_our_runner or task.stage is not Stage.REVIEW or task.awaits_merge:
            return False
        approval = self.config.get("runners.approval")
        has_reviewer = self.config.get("ai.reviewer.provider") or self.config.get("ai.reviewer.command")
        return approval == "person" or not has_reviewer or (approval == "both" and bool(task.reviewed_by))

    def documents(self, task: Task | None) -> Sequence[Document]:
        return self._storage.documents(task)

    def usage(self) -> Sequence[CallCost]:
        return self._storage.usage()

    def close(self) -> None:
        self._storage.close()

    def document(self, link: str) -> Excerpt:
        """The part of a project file that a link such as a task's `source_file` names."""
        return read_excerpt(self._documents, link)

    def link_completions(self, typed: str) -> list[str]:
        return link_completions(self._documents, typed)

    def document_path(self, link: str) -> Path:
        return locate_document(self._documents, link)[0]

    def work(self, task: Task, query: WorkQuery | None = None) -> Work:
        """What git holds of the work done for a task. If git fails, the remark says so."""
        # Only the review screen needs git.
        from steroids_tui.project.task_work import task_work, unknown_work
        from steroids_tui.system.git import GitError

        try:
            place = _own_work_place(self.root, task) or self._storage.work_place(task)
        except GitError as error:
            return unknown_work(error)
        return task_work(place.clone or self.root, task.id, place, query, self.own_files())

    def require_newest(self, task: Task, commit: str) -> None:
        """Raises Conflict unless this is the newest commit of the task's work."""
        if (work := self.work(task)).head != commit:
            newer = f"Its newest commit is {short_commit(work.head)}." if work.head else work.remark
            raise Conflict(
                f"{quoted(task.title)} is not approved at {short_commit(commit)}. {newer}",
                "Look at it again before you decide.",
            )

    def own_files(self) -> list[str]:
        """What holds the project's state, from its root. None of it is part of an agent's work."""
        names = [STATE_FOLDER, *self.state_files]
        for key in PATH_SETTINGS:
            with suppress(OutsideProject):
                if (path := self.trust.setting_path(key)) and self.root in path.parents:
                    names.append(str(path.relative_to(self.root)))
        return names

    def working_tree(self, context: int = 3) -> Work:
        from steroids_tui.project.task_work import working_tree

        return working_tree(self.root, context)

    def runners(self) -> Sequence[Runner]:
        """The runners of all projects, their processes checked now. For any thread. Raises BrokenFile."""
        if not self.uses_our_runner:
            return self._storage.runners()
        from steroids_tui.project.runner_registry import read_runners

        return read_runners()

    def own_runners(self) -> list[Runner]:
        """Those of `runners` that work, or have worked, on this project."""
        return [runner for runner in self.runners() if runner.project_path == self.root]

    def state_of(self, runner: Runner) -> RunnerState:
        return runner.state(self.clock(), self.stale_after)


def _own_work_place(root: Path, task: Task) -> WorkPlace | None:
    """Where the work is of a task that has had a worktree of ours."""
    work = task.work
    if work is None or work.state is WorkState.DISCARDED:
        return None
    if not work.is_unmerged:
        return WorkPlace(commits=(work.merged_as,), is_only_place=True)
    # Once it is handed in, the folder may be lent to a reviewer or a merge, and shows their changes.
    name = None if task.stage is Stage.REVIEW else worktree_name(work.branch)
    worktree = worktrees_folder(root) / name if name else None
    return WorkPlace((), work.branch, work.target, worktree, is_only_place=True)
