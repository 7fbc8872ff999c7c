"""Finding plans and importing them; exporting and linking a Markdown checklist."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from shlex import quote
from typing import NamedTuple

from steroids_tui.config.draft import ConfigDraft
from steroids_tui.model.changes import Change
from steroids_tui.model.errors import (
    Ambiguous,
    BadArguments,
    BrokenFile,
    NotPermitted,
    SteroidsError,
)
from steroids_tui.model.fields import Origin
from steroids_tui.model.plans import Plan
from steroids_tui.model.progress import OnProgress, no_progress
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.text import counted, listed
from steroids_tui.project import Project
from steroids_tui.project.checklist.editing import render_checklist
from steroids_tui.project.checklist.parsing import Checklist, Item, parse_checklist
from steroids_tui.project.checklist.sections import with_sections
from steroids_tui.project.importers.kinds import (
    CHECKLIST,
    KINDS,
    MARKDOWN_SUFFIXES,
    detect,
    documents_in,
    looks_like,
    plans_in,
    title_of,
)
from steroids_tui.project.importers.outline import Outline, PlannedTask, finished
from steroids_tui.project.importers.source import Source, read_plan_text
from steroids_tui.services.destinations import require_own_file
from steroids_tui.services.plan_changes import Comparison, Effect, Entry
from steroids_tui.services.settings import save_settings
from steroids_tui.system.locking import retrying
from steroids_tui.system.reading import stamp_of
from steroids_tui.system.writing import replace_file

AUTO = "auto"

_USUAL_NAME = "todo.md"
_LINK = "tasks.file"
_IN_MARKDOWN = ("kiro", "spec-kit", "openspec", "backlog", "headings")


class FoundPlan(NamedTuple):
    # From the project's root.
    name: str
    kind: str
    tasks: int = 0
    open_tasks: int = 0
    # Why it cannot be imported, if it cannot.
    problem: str = ""
    # More than one for a folder of plans.
    plans: int = 1

    @property
    def is_usual_checklist(self) -> bool:
        """Whether it is the TODO.md that a new project offers to keep in step."""
        return self.kind == CHECKLIST and self.name.lower() == _USUAL_NAME

    @property
    def facts(self) -> str:
        size = (
            "cannot be read" if self.problem else f"{self.open_tasks:,} open of {counted(self.tasks, 'task')}"
        )
        return ", ".join([title_of(self.kind), *([counted(self.plans, "plan")] * (self.plans > 1)), size])

    @property
    def command(self) -> str:
        flags = "--link" if self.is_usual_checklist else f"--as {self.kind}"
        return f"steroids-tui tasks import {quote(self.name)} {flags}"


class Imported(NamedTuple):
    plan: Plan
    # One for each task of the outline.
    entries: Sequence[Entry]
    warnings: list[str]

    def tasks_with(self, effect: Effect) -> list[Task]:
        # Another program, to which the format hands the change, chooses its own ids.
        if effect is Effect.ADD:
            return [after for before, after in self.plan.task_changes() if after and not before]
        return [self.plan.snapshot.tasks[one.task_id] for one in self.entries if one.effect is effect]

    @property
    def tasks(self) -> list[Task]:
        """Those that are new."""
        return self.tasks_with(Effect.ADD)

    @property
    def summary(self) -> str:
        counts = Counter(one.effect for one in self.entries)
        known, updated = counts[Effect.UNCHANGED] + counts[Effect.STARTED], counts[Effect.UPDATE]
        parts = {
            f"updated {updated:,}": updated,
            f"{known:,} {'was' if known == 1 else 'were'} there already": known,
            f"{counts[Effect.PURGED]:,} completed and purged already": counts[Effect.PURGED],
            f"left out {counts[Effect.SKIP]:,}": counts[Effect.SKIP],
        }
        return "; ".join([f"Imported {counted(counts[Effect.ADD], 'task')}", *filter(parts.get, parts)])


def locate_plans(root: Path) -> dict[str, str]:
    """The kind of each plan in a repository, by its name. Unlike `find_plans`, it counts nothing."""
    top, found = Source(root, root, root), {}
    for path in documents_in(top):
        source = Source(root, path, root)
        with suppress(SteroidsError):
            has_boxes = bool(parse_checklist(source.text).items)
            # A TODO.md is offered as a checklist to keep in step, whatever else it may be.
            kind = CHECKLIST if source.name.lower() == _USUAL_NAME else detect(source)
            if has_boxes or kind != CHECKLIST:
                found[source.name] = kind
    return {top.link(path): kind for path, kind in plans_in(top).items()} | found


def find_plans(root: Path, progress: OnProgress = no_progress) -> list[FoundPlan]:
    """The plans in a repository that have tasks or are broken. Those with work left come first."""
    located, found = locate_plans(root), []
    for index, (name, kind) in enumerate(located.items()):
        progress(f"Reading {name}", index, len(located))
        source = Source(root, root / name, root)
        try:
            is_checklist = kind == CHECKLIST
            tasks = parse_checklist(source.text).items if is_checklist else KINDS[kind].read(source)
        except SteroidsError as error:
            found.append(FoundPlan(name, kind, problem=error.message))
        else:
            found.append(FoundPlan(name, kind, len(tasks), sum(one.stage is not Stage.DONE for one in tasks)))
    return sorted((one for one in found if one.tasks or one.problem), key=lambda one: not one.open_tasks)


def by_folder(found: Sequence[FoundPlan]) -> list[FoundPlan]:
    """The same plans, with the features or changes of one tool as one."""
    folders: dict[tuple[str, str], list[FoundPlan]] = defaultdict(list)
    for one in found:
        path = Path(one.name)
        has_neighbours = path.name == "tasks.md" and len(path.parts) > 2
        folders[str(path.parent.parent) if has_neighbours else one.name, one.kind].append(one)
    return [
        plans[0]
        if len(plans) == 1
        else FoundPlan(
            name,
            kind,
            sum(one.tasks for one in plans),
            sum(one.open_tasks for one in plans),
            next(filter(None, (one.problem for one in plans)), ""),
            len(plans),
        )
        for (name, kind), plans in folders.items()
    ]


def read_items(path: Path) -> list[Item]:
    return parse_checklist(read_plan_text(path).text).items


def read_plan(
    project: Project,
    path: Path,
    kind: str | None = None,
    *,
    group: bool = False,
    progress: OnProgress = no_progress,
) -> Outline:
    """The plan in a file, or all those in a folder. A relative path starts at the project's root.

    With no `kind`, a Markdown file is a checklist, and anything else is detected as with `AUTO`.
    """
    path = _from_root(project, path)
    top = Source(project.root, path, path)
    progress(f"Reading {path.name}", 0, 2)
    if os.path.isdir(path):
        paths, chosen = _plans_of_folder(top, None if kind == AUTO else kind)
    elif kind in (None, AUTO):
        is_markdown = path.suffix.lower() in MARKDOWN_SUFFIXES
        paths, chosen = [path], CHECKLIST if is_markdown and not kind else detect(top)
        # Text under any other name, such as TODO or plan.txt, has always been read as a checklist too.
        if not kind and chosen in _IN_MARKDOWN:
            chosen = CHECKLIST
    else:
        paths, chosen = [path], kind or CHECKLIST
    if chosen == CHECKLIST:
        if group:
            raise BadArguments(
                "A plain checklist has no phases to group.", "Add --as auto, or name its kind."
            )
        return _checklist_outline(project, top, may_hint=not kind)
    if chosen == "backlog" and path.is_file() and path.parent.name in ("tasks", "completed"):
        # One task's origin and dependencies are the same as when its whole folder is read.
        whole = read_plan(project, path.parent.parent, chosen, progress=progress)
        others = {one.origin for one in whole.tasks if one.spec != top.name}
        return whole._replace(left_out=others, warnings=[one for one in whole.warnings if top.name in one])
    tasks: list[PlannedTask] = []
    warnings: list[str] = []
    for index, one in enumerate(paths):
        source = Source(project.root, one, path)
        progress(f"Reading {source.name}", index, len(paths))
        read = KINDS[chosen].read(source)
        tasks += finished(read, source.name, source.warnings, group=group)
        warnings += source.warnings if read else [*source.warnings, f"{source.name} has no tasks."]
    if group and tasks and not any(task.parent or task.other_ids for task in tasks):
        warnings.append(f"{top.name} has no phases or parents to group.")
    return Outline(chosen, top.name, tasks, warnings)


def _from_root(project: Project, path: Path) -> Path:
    """One spelling for each file, so that a task's origin is the same from wherever it is named."""
    path = project.root / os.path.expanduser(path)
    plain = Path(os.path.normpath(path))
    if plain.is_relative_to(project.root) and os.path.realpath(plain) == os.path.realpath(path):
        return plain
    return Path(os.path.realpath(path.parent)) / path.name if path.name != ".." else path.resolve()


def _plans_of_folder(top: Source, kind: str | None) -> tuple[list[Path], str]:
    found = {path: one for path, one in plans_in(top).items() if kind in (None, one)}
    if not found and kind not in ("backlog", "headings", CHECKLIST):
        names = ("tasks.md", "*/tasks.md", "tasks.json", "prd.json", "issues.jsonl")
        paths = next(filter(None, (sorted(filter(top.existing, top.path.glob(one))) for one in names)), [])
        found = {path: kind or detect(Source(top.root, path, top.path)) for path in paths}
    kinds = list(dict.fromkeys(found.values()))
    if not kinds or CHECKLIST in kinds:
        wanted = f"{title_of(kind)} plan" if kind else "plan of a known tool"
        raise BrokenFile(top.path, f"it is a folder with no {wanted} in it", None, "Name the plan's file.")
    if kinds[1:]:
        raise Ambiguous(
            f"{top.path} has plans of several kinds: {listed(kinds, 10)}.", "Choose one with --as."
        )
    return list(found), kinds[0]


def _checklist_outline(project: Project, source: Source, *, may_hint: bool) -> Outline:
    path = source.path
    checklist = parse_checklist(read_plan_text(path).text)
    checklist = with_sections(checklist, project.load(), is_linked=_is_linked(project, path))
    tasks = [
        PlannedTask(
            str(item.line + 1),
            item.title,
            "",
            checklist.description(item),
            item.section,
            item.stage,
            file=source.name,
        )
        for item in checklist.items
    ]
    return Outline(CHECKLIST, source.name, tasks, list(_checklist_warnings(source, checklist, may_hint)))


def _checklist_warnings(source: Source, checklist: Checklist, may_hint: bool) -> Iterator[str]:
    if not checklist.items:
        yield f"{source.path} has no line such as “- [ ] Title” outside code fences."
    if strays := checklist.strays:
        numbers = ", ".join(str(line + 1) for line in strays[:10]) + (", …" if strays[10:] else "")
        yield f"{source.path}: skipped line {numbers}, where the mark is none of [ ], [-], [o] and [x]."
    if may_hint and (kind := looks_like(source)) != CHECKLIST:
        what = _in_words(kind)
        yield f"{source.name} was read as a plain checklist, but it looks like {what}: try `--as {kind}`."


def likelier_kind(project: Project, path: Path) -> tuple[str, str] | None:
    """What a file looks like that would be read as a checklist if no kind were named: the kind, and words."""
    path = _from_root(project, path)
    kind = looks_like(Source(project.root, path, path)) if os.path.isfile(path) else CHECKLIST
    return (kind, _in_words(kind)) if kind in _IN_MARKDOWN and not _is_linked(project, path) else None


def _in_words(kind: str) -> str:
    return "a spec" if kind == "headings" else f"a plan of {title_of(kind)}"


def compare_plan(project: Project, outline: Outline) -> Comparison:
    """What an import would do with each task. Cheaper than a dry run, since it makes no changes."""
    snapshot = project.load()
    project.require_writable(snapshot)
    return Comparison(project, snapshot, outline)


def import_plan(
    project: Project,
    outline: Outline,
    *,
    left_out: Collection[Origin] = (),
    link: bool = False,
    dry_run: bool = False,
    progress: OnProgress = no_progress,
) -> Imported:
    """Adds what is new and updates what is not started, in one write."""
    if link and outline.kind != CHECKLIST:
        raise BadArguments(
            f"Only a plain checklist can be kept in step, and {outline.name} is read as {outline.kind}.",
            "Leave out --link, and import it again when it changes.",
        )
    # Prepared first, so that a config file which cannot take the link stops the import too.
    draft = _link_draft(project, project.root / outline.name) if link else None
    progress(f"Importing {counted(len(outline.tasks) - len(left_out), 'task')}", 1, 2)
    comparisons: list[Comparison] = []

    def changes(snapshot: Snapshot) -> list[Change]:
        comparisons.append(Comparison(project, snapshot, outline, left_out))
        return comparisons[-1].changes()

    if dry_run:
        snapshot = project.load()
        project.require_writable(snapshot)
        plan = project.plan(snapshot, changes(snapshot)).whole()
    else:
        project.require_writable()
        plan = project.apply(changes)
    warnings = [*outline.warnings, *comparisons[-1].warnings]
    if draft and not dry_run:
        warnings += save_settings(project, draft, typed=_LINK)
    return Imported(plan, comparisons[-1].entries, warnings)


def import_checklist(
    project: Project,
    path: Path,
    *,
    link: bool = False,
    dry_run: bool = False,
    progress: OnProgress = no_progress,
) -> Imported:
    """`import_plan`, for a file that is known to be a plain checklist."""
    outline = read_plan(project, path, CHECKLIST, progress=progress)
    return import_plan(project, outline, link=link, dry_run=dry_run, progress=progress)


def can_be_undone(project: Project, outline: Outline) -> bool:
    """Undoing the import of the linked checklist would take the person's own lines out of it."""
    return not _is_linked(project, project.root / outline.name)


def checklist_text(project: Project, *, with_details: bool = False) -> str:
    return render_checklist(project.load(), project.workflow, with_details=with_details)


def export_checklist(
    project: Project, path: Path, *, with_details: bool = False, dry_run: bool = False
) -> Path:
    """Writes the tasks over the file, so ask first if it exists. A relative path starts at the root."""
    project.require_writable()
    path = require_own_file(project, path, may_be_checklist=True)
    # The linked checklist would otherwise lose the details that it has.
    data = checklist_text(project, with_details=with_details or _is_linked(project, path)).encode()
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
