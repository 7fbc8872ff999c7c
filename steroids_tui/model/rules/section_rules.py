"""What each change to a section does, and when it is refused."""

from steroids_tui.model.changes import (
    AddSection,
    DeleteSection,
    RenameSection,
    ReorderSection,
    RestoreSection,
)
from steroids_tui.model.errors import Conflict, WrongState
from steroids_tui.model.rules.plan_builder import Outcome, PlanBuilder, placed, present_place, required
from steroids_tui.model.tasks import NO_SECTION, Section
from steroids_tui.model.text import caseless, counted, quoted


def add_section(builder: PlanBuilder, change: AddSection) -> Outcome:
    name = _free_name(builder, change.name, owner_id=None)
    if change.section_id in builder.sections:
        raise Conflict(f"{quoted(name)} has been added already.")
    section = builder.put_section(Section(change.section_id, name, builder.context.now))
    return Outcome(f"Added section {quoted(name)}", DeleteSection(section.id, name, only_if_empty=True))


def rename_section(builder: PlanBuilder, change: RenameSection) -> Outcome:
    section = _as_seen(builder, change)
    if section.name in (change.name, change.name.strip()):
        return Outcome(f"{quoted(section.name)} is unchanged")
    name = _free_name(builder, change.name, owner_id=section.id)
    builder.put_section(builder.unlocked_section(section, quoted(section.name))._replace(name=name))
    undo = RenameSection(section.id, name, section.name)
    return Outcome(f"Renamed {quoted(section.name)} to {quoted(name)}", undo)


def reorder_section(builder: PlanBuilder, change: ReorderSection) -> Outcome:
    section, anchor = builder.section_to_change(change.section_id), builder.section(change.anchor_id)
    reordered = placed(builder.sections, section.id, anchor.id, before=change.before)
    if list(reordered) == list(builder.sections):
        return Outcome(f"{quoted(section.name)} is there already")
    places = change.task_places
    if places is None:
        places = _taken_along(builder, section.id, list(reordered))
    undo = ReorderSection(
        section.id, *present_place(builder.sections, section.id), builder.place_tasks(places)
    )
    builder.put_section(section)
    builder.sections = reordered
    side = "before" if change.before else "after"
    return Outcome(f"Put {quoted(section.name)} {side} {quoted(anchor.name)}", undo)


def delete_section(builder: PlanBuilder, change: DeleteSection) -> Outcome:
    builder.refuse_coder("delete a section")
    section = _as_seen(builder, change)
    members = [builder.task(key) for key, task in builder.tasks.items() if task.section_id == section.id]
    if members and change.only_if_empty:
        raise Conflict(f"{quoted(section.name)} has been given {counted(len(members), 'task')} meanwhile.")
    section = builder.unlocked_section(section, quoted(section.name))
    order = [None, *builder.sections]
    undo = RestoreSection(section, order[order.index(section.id) - 1], tuple(task.id for task in members))
    for task in members:
        builder.put_task(task._replace(section_id=None))
    builder.drop_section(section)
    kept = f" Its {counted(len(members), 'task')} will stay, under {quoted(NO_SECTION)}." if members else ""
    if held := sum(task.lock is not None and task.lock.is_live(builder.context.now) for task in members):
        kept += f" Runners hold {held:,} of them, and keep their locks."
    name = quoted(section.name)
    return Outcome(f"Deleted section {name}", undo, f"Delete section {name}?{kept}")


def restore_section(builder: PlanBuilder, change: RestoreSection) -> Outcome:
    section = change.section
    if section.id in builder.sections:
        raise Conflict(f"{quoted(section.name)} is back already.")
    first = next(iter(builder.sections), None)
    builder.put_section(section)
    if change.after_id is None and first is not None:
        builder.sections = placed(builder.sections, section.id, first, before=True)
    elif change.after_id is not None and change.after_id in builder.sections:
        builder.sections = placed(builder.sections, section.id, change.after_id, before=False)
    members = [builder.tasks[task_id] for task_id in change.task_ids if task_id in builder.tasks]
    for task in members:
        if task.defect:
            builder.warnings.append(f"{quoted(task.title)} stays where it is: {task.defect}.")
        elif task.section_id is None:
            builder.put_task(task._replace(section_id=section.id))
        else:
            builder.warnings.append(f"{quoted(task.title)} has another section by now, and stays there.")
    return Outcome(f"Restored section {quoted(section.name)}", DeleteSection(section.id, section.name))


def _taken_along(
    builder: PlanBuilder, section_id: str, order: list[str]
) -> tuple[tuple[str, str | None], ...]:
    """Where the section's tasks go, so that they pass all the tasks of the sections that it passes."""
    old, new = list(builder.sections).index(section_id), order.index(section_id)
    passed = set(order[min(old, new) : max(old, new) + 1]) - {section_id}
    tasks = list(builder.tasks.values())
    theirs = [place for place, task in enumerate(tasks) if task.section_id in passed]
    if not theirs:
        return ()
    gap = theirs[0] if new < old else theirs[-1] + 1
    members = [
        task.id for task in (tasks[gap:] if new < old else tasks[:gap]) if task.section_id == section_id
    ]
    return tuple(zip(members, [tasks[gap - 1].id if gap else None, *members], strict=False))


def _as_seen(builder: PlanBuilder, change: RenameSection | DeleteSection) -> Section:
    section = builder.section_to_change(change.section_id)
    if section.name != change.seen_name:
        raise Conflict(f"{quoted(change.seen_name)} has been renamed to {quoted(section.name)} meanwhile.")
    return section


def _free_name(builder: PlanBuilder, name: str, owner_id: str | None) -> str:
    name = required(name, "A section needs a name.")
    for other in builder.sections.values():
        if other.id != owner_id and caseless(other.name) == caseless(name):
            raise WrongState(f"There is already a section {quoted(other.name)}.", "Choose another name.")
    return name
