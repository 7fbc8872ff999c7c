"""Adding, changing and deleting sections."""

from collections.abc import Sequence
from typing import NamedTuple

from steroids_tui.model.changes import (
    AddSection,
    Change,
    DeleteSection,
    RenameSection,
    SetSectionDependencies,
    SetSectionPriority,
)
from steroids_tui.model.errors import BadArguments
from steroids_tui.model.lookup import find_section
from steroids_tui.model.plans import Plan, SectionEdit
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Section
from steroids_tui.model.text import quoted
from steroids_tui.services.changes import Operation


class SectionResult(NamedTuple):
    plan: Plan
    # As it is afterwards, or as it was if it is deleted.
    section: Section


def add_section(operation: Operation, name: str) -> SectionResult:
    change = AddSection(name)
    plan = operation.apply(lambda snapshot: [change])
    return SectionResult(plan, plan.snapshot.sections[change.section_id])


def rename_section(operation: Operation, name: str, new_name: str) -> SectionResult:
    def choose(snapshot: Snapshot) -> list[Change]:
        section = find_section(snapshot, name)
        return [RenameSection(section.id, section.name, new_name)]

    plan = operation.apply(choose)
    change = plan.steps[0].change
    assert isinstance(change, RenameSection)
    return SectionResult(plan, plan.snapshot.sections[change.section_id])


def update_section(
    operation: Operation,
    name: str,
    priority: int | None,
    depends_on: Sequence[str],
    no_depends_on: Sequence[str],
) -> SectionResult:
    """Sets a section's priority and dependencies, in one write."""
    if priority is None and not (depends_on or no_depends_on):
        raise BadArguments("There is nothing to update.", "Give --priority, --depends-on or --no-depends-on.")

    def choose(snapshot: Snapshot) -> list[Change]:
        section = find_section(snapshot, name)
        added, dropped = (
            {find_section(snapshot, one).id for one in names} for names in (depends_on, no_depends_on)
        )
        if both := added & dropped:
            raise BadArguments(
                f"{quoted(snapshot.sections[min(both)].name)} is both added and removed as a dependency."
            )
        changes: list[Change] = (
            [] if priority is None else [SetSectionPriority(section.id, section.priority, priority)]
        )
        if added or dropped:
            wanted = tuple({*section.depends_on, *added} - dropped)
            changes.append(SetSectionDependencies(section.id, section.depends_on, wanted))
        return changes

    plan = operation.apply(choose)
    return SectionResult(plan, find_section(plan.snapshot, name))


def section_deletion(snapshot: Snapshot, section: Section) -> DeleteSection:
    """The change that deletes a section. A yes to deleting an empty one does not cover one filled since."""
    return DeleteSection(section.id, section.name, only_if_empty=not snapshot.tasks_in(section.id))


def delete_section(operation: Operation, name: str) -> SectionResult:
    plan = operation.apply(
        lambda snapshot: [section_deletion(snapshot, find_section(snapshot, name))], is_destructive=True
    )
    deleted = next(edit.before for edit in plan.edits if isinstance(edit, SectionEdit) and edit.after is None)
    assert deleted
    return SectionResult(plan, deleted)
