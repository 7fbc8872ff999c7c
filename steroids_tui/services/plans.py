"""Importing, exporting and linking a Markdown checklist."""

import os
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from steroids_tui.config.draft import ConfigDraft
from steroids_tui.model.changes import AddSection, AddTask, Change, SetStatus
from steroids_tui.model.errors import BrokenFile, NotFound, NotPermitted
from steroids_tui.model.plans import Plan
from steroids_tui.model.progress import OnProgress, no_progress
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.text import counted
from steroids_tui.project import Project
from steroids_tui.project.checklist.editing import render_checklist
from steroids_tui.project.checklist.parsing import (
    Checklist,
    Item,
    parse_checklist,
    read_checklist_text,
    section_key,
)
from steroids_tui.project.checklist.sections import key_of_task, with_sections
from steroids_tui.services.destinations import require_own_file
from steroids_tui.services.settings import save_settings
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.locking import retrying
from steroids_tui.system.reading import stamp_of
from steroids_tui.system.writing import replace_file

_USUAL_NAME = "TODO.md"
_LINK = "tasks.file"


class Imported(NamedTuple):
    plan: Plan
    tasks: list[Task]
    # How many of the file's tasks the project had already.
    known: int
    warnings: list[str]

    @property
    def summary(self) -> str:
        known = f"; {self.known:,} {'was' if self.known == 1 else 'were'} there already" if self.known else ""
        return f"Imported {counted(len(self.tasks), 'task')}{known}"


def find_checklist(root: Path) -> tuple[Path, int] | None:
    """The project's TODO.md and how many tasks it has, if there is one worth offering."""
    boundary = Boundary(root)
    try:
        names = sorted(path.name for path in root.iterdir() if path.name.lower() == _USUAL_NAME.lower())
        count = len(read_items(root / names[0])) if names and not boundary.claim(names[0]) else 0
    except (OSError, BrokenFile, NotFound):
        return None
    return (boundary.root / names[0], count) if count else None


def read_items(path: Path) -> list[Item]:
    return _read_checklist(path).items


def _read_checklist(path: Path) -> Checklist:
    try:
        file = read_checklist_text(path)
    except BrokenFile:
        # An older Windows editor's text is taken, unless a character of it would be lost.
        file = read_checklist_text(path, lossy=True)
        if file and "\ufffd" in file.text:
            raise
    if file is None:
        raise NotFound(f"{path} does not exist.")
    if "\0" in file.text:
        raise BrokenFile(path, "it is not a text file", None, "Name a Markdown checklist.")
    return parse_checklist(file.text)


def import_checklist(
    project: Project,
    path: Path,
    *,
    link: bool = False,
    dry_run: bool = False,
    progress: OnProgress = no_progress,
) -> Imported:
    """Adds the tasks that the project lacks, in one write. A relative path starts at the project's root."""
    path = project.root / os.path.expanduser(path)
    progress(f"Reading {path.name}", 0, 2)
    checklist = _read_checklist(path)
    items, strays = checklist.items, checklist.strays
    # Prepared first, so that a config file which cannot take the link stops the import too.
    draft = _link_draft(project, path) if link else None
    progress(f"Importing {counted(len(items), 'task')}", 1, 2)
    is_linked = _is_linked(project, path)

    def changes(snapshot: Snapshot) -> list[Change]:
        return _changes(project, snapshot, with_sections(checklist, snapshot, is_linked=is_linked))

    if dry_run:
        snapshot = project.load()
        project.require_writable(snapshot)
        plan = project.plan(snapshot, changes(snapshot)).whole()
    else:
        project.require_writable()
        plan = project.apply(changes)
    warnings = [] if items else [f"{path} has no line such as “- [ ] Title” outside code fences."]
    if strays:
        numbers = ", ".join(str(line + 1) for line in strays[:10]) + (", …" if strays[10:] else "")
        warnings.append(f"{path}: skipped line {numbers}, where the mark is none of [ ], [-], [o] and [x].")
    if draft and not dry_run:
        warnings += save_settings(project, draft, typed=_LINK)
    tasks = [after for before, after in plan.task_changes() if after and not before]
    return Imported(plan, tasks, len(items) - len(tasks), warnings)


def checklist_text(project: Project) -> str:
    return render_checklist(project.load(), project.workflow)


def export_checklist(project: Project, path: Path, *, dry_run: bool = False) -> Path:
    """Writes the tasks over the file, so ask first if it exists. A relative path starts at the root."""
    project.require_writable()
    path, data = require_own_file(project, path, may_be_checklist=True), checklist_text(project).encode()
    if not dry_run:
        retrying(path, lambda: replace_file(path, data, expected=stamp_of(path)))
    return path


def _is_linked(project: Project, path: Path) -> bool:
    linked = project.config.get(_LINK)
    return bool(linked) and os.path.realpath(project.root / os.path.expanduser(linked)) == os.path.realpath(
        path
    )


def _link_draft(project: Project, path: Path) -> ConfigDraft:
    if not project.has_setting(_LINK):
        raise NotPermitted(f"A {project.format_title} project cannot keep a checklist in step.")
    require_own_file(project, path, may_be_checklist=True)
    path = Path(os.path.realpath(path.parent)) / path.name
    draft = ConfigDraft("project", project.root)
    draft.set(_LINK, str(path.relative_to(project.root) if path.is_relative_to(project.root) else path))
    return draft


def _changes(project: Project, snapshot: Snapshot, checklist: Checklist) -> list[Change]:
    """The changes that add what the project lacks.

    A line is known if its section has a task of its title. Namesakes are counted, so none is lost.
    """
    workflow = project.workflow
    statuses = {Stage.DOING: workflow.working, Stage.REVIEW: workflow.review, Stage.DONE: workflow.done}
    known = Counter(key_of_task(task, snapshot) for task in snapshot.tasks.values())
    section_ids: dict[str, str | None] = {section_key(one.name): one.id for one in snapshot.sections.values()}
    section_ids[""] = None
    additions: list[Change] = []
    started: dict[str, str] = {}
    for item in checklist.items:
        key = item.key
        known[key] -= 1
        if known[key] >= 0:
            continue
        if key[0] not in section_ids:
            additions.append(section := AddSection(item.section))
            section_ids[key[0]] = section.section_id
        values = {"description": text} if (text := checklist.description(item)) else {}
        additions.append(task := AddTask(item.title, section_ids[key[0]], values))
        if item.stage in statuses:
            started[task.task_id] = statuses[item.stage]
    added = project.plan(snapshot, additions).whole().snapshot.tasks if started else {}
    notes = "Imported from a checklist."
    return [
        *additions,
        *(SetStatus(key, added[key].revision, status, notes) for key, status in started.items()),
    ]
