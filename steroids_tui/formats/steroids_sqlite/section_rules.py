"""Changes to sections, which here have a priority and dependencies."""

from steroids_tui.formats.steroids_sqlite.plan_builder import SqlitePlanBuilder
from steroids_tui.formats.steroids_sqlite.undoing import WithdrawSection
from steroids_tui.formats.steroids_sqlite.views import SectionExtras
from steroids_tui.model.changes import (
    AddSection,
    DeleteSection,
    RestoreSection,
    SetSectionDependencies,
    SetSectionPriority,
    change_class,
)
from steroids_tui.model.dependencies import cycle_through
from steroids_tui.model.errors import BadArguments, Conflict
from steroids_tui.model.fields import SECTION_PRIORITIES, Priority
from steroids_tui.model.rules import section_rules as standard
from steroids_tui.model.rules.plan_builder import Outcome
from steroids_tui.model.rules.planning_rules import cycle_error, dependency_summary
from steroids_tui.model.tasks import Section
from steroids_tui.model.text import listed, quoted

_USUAL_PRIORITY = SECTION_PRIORITIES[Priority.NORMAL]


@change_class
class PutBackSection(RestoreSection):
    dependents: tuple[str, ...]


def add_section(builder: SqlitePlanBuilder, change: AddSection) -> Outcome:
    summary = standard.add_section(builder, change).summary
    section = builder.sections[change.section_id]
    priority = _USUAL_PRIORITY if builder.abilities.has_section_planning else None
    builder.put_section(section._replace(priority=priority, stored=SectionExtras()))
    return Outcome(summary, WithdrawSection(section.id, section.name, only_if_empty=True))


def set_priority(builder: SqlitePlanBuilder, change: SetSectionPriority) -> Outcome:
    section, wanted = builder.section(change.section_id), change.priority
    if not 0 <= wanted <= 100:
        raise BadArguments(f"A section's priority is from 0 to 100, not {wanted}.")
    _require_seen(section, "priority", section.priority in (change.seen, wanted))
    words = next((f"{name} priority" for name, one in SECTION_PRIORITIES.items() if one == wanted), "")
    words = words or f"priority {wanted}"
    if section.priority == wanted:
        return Outcome(f"{quoted(section.name)} already has {words}")
    builder.put_section(section._replace(priority=wanted))
    builder.warnings.append("steroids-cli shows a priority, but its runners take sections in their order.")
    had = _USUAL_PRIORITY if section.priority is None else section.priority
    return Outcome(f"Gave {quoted(section.name)} {words}", SetSectionPriority(section.id, wanted, had))


def set_dependencies(builder: SqlitePlanBuilder, change: SetSectionDependencies) -> Outcome:
    section, wanted = builder.section(change.section_id), set(change.depends_on)
    had, name, sections = set(section.depends_on), quoted(section.name), builder.sections
    _require_seen(section, "dependencies", had in (set(change.seen), wanted))
    if had == wanted:
        return Outcome(f"The dependencies of {name} are unchanged")
    if had - wanted:
        builder.refuse_coder("remove a dependency")
    added = [builder.section(key).id for key in sorted(wanted - had)]

    def name_of(key: str) -> str:
        return quoted(sections[key].name if key in sections else key)

    if cycle := cycle_through(
        section.id,
        added,
        lambda key: sections[key].depends_on if key in sections else (),
        lambda key: _dependents(builder, key),
    ):
        raise cycle_error(cycle, name_of)
    _link(builder, section, wanted)
    undo = SetSectionDependencies(section.id, change.depends_on, section.depends_on)
    return Outcome(dependency_summary(name, added, sorted(had - wanted), name_of), undo)


def delete_section(builder: SqlitePlanBuilder, change: DeleteSection) -> Outcome:
    summary, undo, question = standard.delete_section(builder, change)
    assert isinstance(undo, RestoreSection)
    dependents = _dependents(builder, change.section_id)
    for other in map(builder.section, dependents):
        _link(builder, other, set(other.depends_on) - {change.section_id})
    if names := [quoted(builder.sections[key].name) for key in dependents]:
        question += f" {listed(names)} will no longer wait for it."
    return Outcome(summary, PutBackSection(undo.section, undo.after_id, undo.task_ids, dependents), question)


def put_back_section(builder: SqlitePlanBuilder, change: PutBackSection) -> Outcome:
    still_there = tuple(key for key in change.section.depends_on if key in builder.sections)
    section = change.section._replace(depends_on=still_there)
    outcome = standard.restore_section(builder, RestoreSection(section, change.after_id, change.task_ids))
    for other in filter(None, map(builder.sections.get, change.dependents)):
        _link(builder, other, {*other.depends_on, section.id})
    return outcome


def _dependents(builder: SqlitePlanBuilder, section_id: str) -> tuple[str, ...]:
    return tuple(key for key, other in builder.sections.items() if section_id in other.depends_on)


def _link(builder: SqlitePlanBuilder, section: Section, depends_on: set[str]) -> None:
    builder.put_section(section._replace(depends_on=tuple(sorted(depends_on))))


def _require_seen(section: Section, what: str, is_as_seen: bool) -> None:
    if not is_as_seen:
        raise Conflict(
            f"Somebody has changed the {what} of {quoted(section.name)} meanwhile.",
            "Look at it again before you decide.",
        )
