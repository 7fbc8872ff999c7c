"""`tasks import` and `tasks export`, and the offer that `init` and `setup` make.

The services are imported on use, so that `tasks list` does without the readers.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from steroids_tui.cli.arguments import Argument
from steroids_tui.cli.commands import Command
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.json_shapes import task_json
from steroids_tui.cli.results import Json, Result
from steroids_tui.cli.tables import Cell, Column, heading, table
from steroids_tui.cli.terminal import Screen, Style, agrees, can_ask
from steroids_tui.model.fields import Priority
from steroids_tui.model.tasks import NO_SECTION, Stage
from steroids_tui.model.text import counted, listed

if TYPE_CHECKING:
    from steroids_tui.services.plan_changes import Entry
    from steroids_tui.services.plans import FoundPlan, Imported

KIND_NAMES = (
    "auto",
    "kiro",
    "spec-kit",
    "openspec",
    "task-master",
    "beads",
    "backlog",
    "ralph",
    "headings",
    "checklist",
)

NO_OFFER: Json = {"imported": 0, "plans": []}

_COLUMNS = (
    Column("DO"),
    Column("ID", shrinks=True),
    Column("TITLE", shrinks=True),
    Column("AFTER", shrinks=True),
    Column("NOTES", shrinks=True),
)
_EFFECT_STYLES = {"add": Style.GREEN, "update": Style.YELLOW}


def _import(call: Invocation) -> Result:
    from steroids_tui.services.plan_changes import Effect
    from steroids_tui.services.plans import import_plan, read_plan

    given, path, project = call.arguments, call.typed_path(call.arguments.file), call.project
    kind = getattr(given, "as") or _ask_for_kind(call, path)
    with call.progress() as progress:
        outline = read_plan(project, path, kind, group=given.group, progress=progress)
        imported = import_plan(project, outline, link=given.link, dry_run=given.dry_run, progress=progress)
    _warn_of(call, imported)
    counts, snapshot = Counter(one.effect for one in imported.entries), imported.plan.snapshot
    summaries = [imported.summary, *([f"{given.file} now follows the tasks"] if given.link else [])]

    def data() -> Json:
        now = project.clock()
        return {
            "tasks": [task_json(task, snapshot, now) for task in imported.tasks],
            "imported": counts[Effect.ADD],
            "skipped": len(imported.entries) - counts[Effect.ADD] - counts[Effect.UPDATE],
            "linked": given.link,
            "kind": outline.kind,
            "updated": counts[Effect.UPDATE],
            "updatedTasks": [task_json(task, snapshot, now) for task in imported.tasks_with(Effect.UPDATE)],
        }

    # A dry run shows every task. The real one shows those whose text it has replaced.
    shown = [one for one in imported.entries if given.dry_run or one.effect is Effect.UPDATE]
    changed = imported.plan.changes_anything or given.link
    result = call.outcome(
        summaries,
        {},
        changed=changed,
        lines=lambda screen: _entry_lines(screen, shown, outline.titles_for_ids()),
    )
    return result._replace(data=lambda: {**data(), **result.data()})


def _ask_for_kind(call: Invocation, path: Path) -> str | None:
    """Asks before a file that looks like more is read as a checklist. A script gets the checklist."""
    from steroids_tui.services.plans import likelier_kind

    given = call.arguments
    if given.yes or given.dry_run or given.link or call.prints_json or not can_ask():
        return None
    if not (likelier := likelier_kind(call.project, path)):
        return None
    kind, words = likelier
    question = f"{given.file} looks like {words}. Import it `--as {kind}`, and not as a plain checklist?"
    return kind if agrees(question) else "checklist"


def _warn_of(call: Invocation, imported: "Imported") -> None:
    call.note(imported.plan)
    call.warn(*(imported.warnings if call.prints_json else call.abridged(imported.warnings)))


def _entry_lines(screen: Screen, entries: Sequence["Entry"], titles: Mapping[str, str]) -> Iterator[str]:
    """One table, with each section's name above its tasks."""
    cells = (_cells(entry, titles) for entry in entries)
    rows = table(screen._replace(width=screen.width and screen.width - 2), _COLUMNS, cells)
    if header := next(rows, None):
        yield f"  {header}"
    section = None
    for entry, row in zip(entries, rows, strict=True):
        if entry.planned.section != section:
            section = entry.planned.section
            yield heading(screen, section or NO_SECTION)
        yield f"  {row}"


def _cells(entry: "Entry", titles: Mapping[str, str]) -> list[Cell]:
    planned = entry.planned
    notes = [
        ", ".join(entry.fields),
        "" if planned.stage is Stage.TODO else planned.stage,
        "on hold" if planned.hold else "",
        "" if planned.priority in (None, Priority.NORMAL) else f"{planned.priority} priority",
    ]
    return [
        Cell(entry.effect, _EFFECT_STYLES.get(entry.effect, Style.DIM)),
        Cell("" if planned.id in titles else planned.id, Style.DIM),
        Cell(planned.title),
        Cell(listed([titles.get(key, key) for key in planned.depends_on or ()]), Style.DIM),
        Cell("; ".join(filter(None, notes))),
    ]


def offer_plans(call: Invocation, root: Path) -> tuple[Json, list[str]]:
    """Offers the plans in a repository. Returns `imported` and `plans` for the JSON, and what to say."""
    from steroids_tui.services.plans import by_folder, find_plans

    with call.progress() as progress:
        found = by_folder(find_plans(root, progress))
    offers = [_offer(call, plan) for plan in found]
    plans = [
        {
            "path": one.name,
            "kind": one.kind,
            "tasks": one.tasks,
            "open": one.open_tasks,
            "problem": one.problem or None,
        }
        for one in found
    ]
    return {"imported": sum(count for count, _ in offers), "plans": plans}, [remark for _, remark in offers]


def _offer(call: Invocation, found: "FoundPlan") -> tuple[int, str]:
    from steroids_tui.services.plans import import_plan, read_plan

    if found.problem:
        return 0, f"{found.name} cannot be imported. {found.problem.removesuffix('.')}"
    given, links = call.arguments, found.is_usual_checklist
    finding = f"{found.name} has {counted(found.tasks, 'task')}" if links else f"{found.name}: {found.facts}"
    question = f"{finding}. Import them{', and keep the file in step' if links else ''}?"
    # Another tool's plan may be old or huge, so a yes that was given unseen does not cover it.
    if not (links if given.yes else can_ask() and not given.dry_run and agrees(question)):
        return 0, f"{finding}; `{found.command}` takes them in"
    count = found.tasks
    if not given.dry_run:
        project = call.open_project()
        with call.progress() as progress:
            outline = read_plan(project, Path(found.name), found.kind, progress=progress)
            imported = import_plan(project, outline, link=links, progress=progress)
        _warn_of(call, imported)
        count = len(imported.tasks)
    source = f", and {found.name} now follows them" if links else f" from {found.name}"
    return count, f"Imported {counted(count, 'task')}{source}"


def _export(call: Invocation) -> Result:
    from steroids_tui.services.plans import checklist_text, export_checklist

    given = call.arguments
    call.load()
    if given.file is None:
        text = checklist_text(call.project, with_details=given.details)
        return Result(lambda: {"markdown": text}, lambda screen: text.splitlines())
    path = export_checklist(call.project, call.typed_path(given.file), dry_run=True)
    if not given.dry_run:
        call.confirm_replacing(path)
        export_checklist(call.project, path, with_details=given.details)
    return call.outcome([f"Wrote {path}"], {"path": str(path)}, changed=True)


PLAN_COMMANDS = (
    Command(
        "import",
        "Take in a plan: a Markdown checklist or spec, or another tool's tasks.",
        "tasks import .kiro/specs/checkout --as auto --dry-run",
        _import,
        (
            Argument("file", "the plan's file, or a folder of plans"),
            Argument(
                "--as",
                f"one of {', '.join(KIND_NAMES)} (default: checklist for Markdown, or else auto)",
                "KIND",
                choices=KIND_NAMES,
                convert=str.lower,
            ),
            Argument("--group", "make one task of each phase or parent"),
            Argument("--link", "keep a plain checklist in step from now on"),
        ),
    ),
    Command(
        "export",
        "Write the tasks as a Markdown checklist.",
        "tasks export TODO.md",
        _export,
        (
            Argument("file", "where to write it (default: standard output)", optional=True),
            Argument("--details", "put each description under its task"),
        ),
    ),
)
