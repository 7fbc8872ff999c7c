"""`sections`: list and change the sections that tasks are grouped in."""

from argparse import ArgumentTypeError
from collections.abc import Sequence

from steroids_tui.cli.arguments import Argument
from steroids_tui.cli.commands import Command, Group
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.json_shapes import section_json
from steroids_tui.cli.results import Result
from steroids_tui.cli.tables import Cell, Column, table
from steroids_tui.cli.task_text import lock_text
from steroids_tui.cli.terminal import Style
from steroids_tui.model.fields import SECTION_PRIORITIES, Priority
from steroids_tui.model.tasks import Section
from steroids_tui.model.text import counted
from steroids_tui.services import sections

_PRIORITIES = f"one of {', '.join(Priority)}, or from 0 (first) to 100"
_COLUMNS = (
    Column("ID"),
    Column("NAME", shrinks=True),
    Column("DONE", right=True),
    Column("LOCKED BY", shrinks=True),
    Column("DETAILS", shrinks=True),
)


def _list(call: Invocation) -> Result:
    snapshot, now = call.load(), call.project.clock()
    listed = snapshot.sections.values()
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
    remark = counted(len(listed), "section") + (f"; {counted(outside, 'task')} in none." if outside else ".")
    return Result(
        lambda: {"sections": [section_json(section, snapshot, now) for section in listed]},
        lambda screen: table(screen, _COLUMNS, map(row, listed)),
        remark if listed else "No sections yet. Add one with `steroids-tui sections add NAME`.",
    )


def _add(call: Invocation) -> Result:
    result = sections.add_section(call.operation, call.arguments.name)
    return _report(call, result, call.shown_ids(result.plan.snapshot.sections)[result.section.id])


def _rename(call: Invocation) -> Result:
    return _report(call, sections.rename_section(call.operation, call.arguments.section, call.arguments.name))


def _update(call: Invocation) -> Result:
    given = call.arguments
    return _report(
        call,
        sections.update_section(
            call.operation, given.section, given.priority, given.depends_on or (), given.no_depends_on or ()
        ),
    )


def _priority(text: str) -> int:
    # steroids-cli's own word for normal is medium.
    numbers: dict[str, int] = {"medium": SECTION_PRIORITIES[Priority.NORMAL]}
    numbers |= {one.value: number for one, number in SECTION_PRIORITIES.items()}
    if (number := int(text) if text.isdecimal() else numbers.get(text.lower())) is None:
        raise ArgumentTypeError(f"must be {_PRIORITIES}")
    return number


def _delete(call: Invocation) -> Result:
    return _report(call, sections.delete_section(call.operation, call.arguments.section))


def _report(call: Invocation, result: sections.SectionResult, new_id: str = "") -> Result:
    plan, section = result
    return call.report(plan, {"section": section_json(section, plan.snapshot, call.project.clock())}, new_id)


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
            "update",
            "Set a section's priority and dependencies (steroids-cli).",
            "sections update Checkout --priority high --depends-on Cart",
            _update,
            (
                _SECTION,
                Argument("--priority", _PRIORITIES, "P", convert=_priority),
                Argument("--depends-on", "a section that must be done first", "SECTION", repeats=True),
                Argument(
                    "--no-depends-on", "a section that it need no longer wait for", "SECTION", repeats=True
                ),
            ),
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
