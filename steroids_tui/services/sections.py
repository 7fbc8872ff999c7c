"""Adding, renaming and deleting sections."""

from typing import NamedTuple

from steroids_tui.model.changes import AddSection, Change, DeleteSection, RenameSection
from steroids_tui.model.lookup import find_section
from steroids_tui.model.plans import Plan, SectionEdit
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Section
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
