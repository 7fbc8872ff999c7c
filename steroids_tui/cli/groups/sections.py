"""`sections`: list and change the sections that tasks are grouped in."""

from collections.abc import Sequence

from steroids_tui.cli.commands import Argument, Command, Group, Result
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.json_shapes import section_json
from steroids_tui.cli.screen import Style
from steroids_tui.cli.tables import Cell, Column, table
from steroids_tui.cli.task_text import lock_text
from steroids_tui.model.changes import AddSection, Change, DeleteSection, RenameSection
from steroids_tui.model.lookup import find_section
from steroids_tui.model.plans import SectionEdit
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Section
from steroids_tui.model.text import counted

_COLUMNS = (
    Column("ID"),
    Column("NAME", shrinks=True),
    Column("DONE", right=True),
    Column("LOCKED BY", shrinks=True),
    Column("DETAILS", shrinks=True),
)


def _list(call: Invocation) -> Result:
    snapshot, now = call.load(), call.project.clock()
    sections = snapshot.sections.values()
    ids = call.shown_ids(snapshot.sections)

    def row(section: Section) -> Sequence[Cell]:
        done, total = snapshot.section_progress[section.id]
        lock = section.lock if section.lock and section.lock.is_live(now) else None
        return (
            Cell(ids[section.id], Style.DIM),
            Cell(section.name),
            Cell(f"{done}/{total}", Style.GREEN if total and done == total else Style.PLAIN),
            Cell(lock_text(lock, now)),
            Cell("; ".join(f"{one.label}: {one.value}" for one in section.details)),
        )

    outside = snapshot.section_progress[None].total
    remark = counted(len(sections), "section") + (
        f"; {counted(outside, 'task')} in none." if outside else "."
    )
    return Result(
        lambda: {"sections": [section_json(section, snapshot, now) for section in sections]},
        lambda screen: table(screen, _COLUMNS, map(row, sections)),
        remark if sections else "No sections yet. Add one with `steroids-tui sections add NAME`.",
    )


def _add(call: Invocation) -> Result:
    change = AddSection(call.arguments.name)
    plan = call.change(lambda snapshot: [change])
    sections = plan.snapshot.sections
    data = {"section": section_json(sections[change.section_id], plan.snapshot, call.project.clock())}
    return call.report(plan, data, call.shown_ids(sections)[change.section_id])


def _rename(call: Invocation) -> Result:
    def choose(snapshot: Snapshot) -> list[Change]:
        section = find_section(snapshot, call.arguments.section)
        return [RenameSection(section.id, section.name, call.arguments.name)]

    plan = call.change(choose)
    change = plan.steps[0].change
    assert isinstance(change, RenameSection)
    section = plan.snapshot.sections[change.section_id]
    return call.report(plan, {"section": section_json(section, plan.snapshot, call.project.clock())})


def _delete(call: Invocation) -> Result:
    def choose(snapshot: Snapshot) -> list[Change]:
        section = find_section(snapshot, call.arguments.section)
        # A yes to deleting an empty section does not cover one that is filled while the question is open.
        return [DeleteSection(section.id, section.name, only_if_empty=not snapshot.tasks_in(section.id))]

    plan = call.change_after_asking(choose)
    deleted = next(edit.before for edit in plan.edits if isinstance(edit, SectionEdit) and edit.after is None)
    assert deleted
    return call.report(plan, {"section": section_json(deleted, plan.snapshot, call.project.clock())})


_SECTION = Argument("section", "its name, a part of its name, its id or the start of its id")

GROUP = Group(
    "List and change sections.",
    (
        Command("list", "List the sections with their progress. The default.", "sections list", _list),
        Command(
            "add",
            "Add a section after the others.",
            "sections add Checkout",
            _add,
            (Argument("name", "a name that no other section has"),),
        ),
        Command(
            "rename",
            "Rename a section.",
            'sections rename Checkout "Cart and checkout"',
            _rename,
            (_SECTION, Argument("name", "the new name")),
        ),
        Command(
            "delete",
            "Delete a section. Its tasks stay, with no section.",
            "sections delete Checkout --yes",
            _delete,
            (_SECTION,),
        ),
    ),
)
