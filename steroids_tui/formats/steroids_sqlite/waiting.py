"""Why steroids-cli's runners leave a task alone. It reads the snapshot only."""

from collections import Counter
from functools import lru_cache

from steroids_tui.formats.steroids_sqlite.views import (
    BLOCKED,
    DISPUTED,
    MERGING,
    PARTIAL,
    SKIPPED,
    WORKFLOW,
    extras_of,
    section_extras_of,
)
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Section, Stage, Task
from steroids_tui.model.text import counted, quoted

MEETS_A_NEED = frozenset({WORKFLOW.done, DISPUTED, SKIPPED, PARTIAL})
_FREES_A_SECTION = MEETS_A_NEED | {*BLOCKED}
_ACTIVE = (Stage.TODO, Stage.DOING, Stage.REVIEW)
_MOST_NAMED = 3


def why_waiting(task: Task, snapshot: Snapshot) -> str:
    if task.status in BLOCKED:
        return (
            f"Blocked: {task.blocked_reason.rstrip('.') or 'no reason is recorded'}. Set its status to go on."
        )
    if task.status == MERGING:
        return "Approved, and waiting for a runner to merge it."
    if task.status == PARTIAL:
        return "Partly done, and the rest is left to a person. No runner picks it up."
    if task.status == SKIPPED:
        return "steroids-cli undoes a skip after 30 minutes, unless health.sanitiseEnabled is off."
    if task.stage is not Stage.TODO:
        return ""
    section = snapshot.section_of(task)
    if section and section_extras_of(section).is_skipped:
        return f"Runners pass over its section, {quoted(section.name)}."
    needed = filter(None, map(snapshot.tasks.get, extras_of(task).needs))
    names = [f"{quoted(one.title)} ({one.status})" for one in needed if one.status not in MEETS_A_NEED]
    for other, count in awaited_sections(section, snapshot) if section else ():
        names.append(f"section {quoted(other.name)} ({counted(count, 'task')} left)")
    if names:
        more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
        return f"Waiting for {', '.join(names[:_MOST_NAMED])}{more}."
    if extras_of(task).is_follow_up and (count := _active_in(snapshot)[task.section_id]):
        return f"A follow-up: it waits for {counted(count, 'other task')} in its section."
    return ""


def awaited_sections(section: Section, snapshot: Snapshot) -> list[tuple[Section, int]]:
    """Each with the number of its tasks that are in the way."""
    needed = filter(None, map(snapshot.sections.get, section_extras_of(section).needs))
    return [(other, count) for other in needed if (count := _unfinished_in(snapshot)[other.id])]


@lru_cache(maxsize=1)
def _unfinished_in(snapshot: Snapshot) -> Counter[str | None]:
    return Counter(task.section_id for task in snapshot.tasks.values() if task.status not in _FREES_A_SECTION)


@lru_cache(maxsize=1)
def _active_in(snapshot: Snapshot) -> Counter[str | None]:
    active = (task for task in snapshot.tasks.values() if task.stage in _ACTIVE)
    return Counter(task.section_id for task in active if not (task.stored and extras_of(task).is_follow_up))
