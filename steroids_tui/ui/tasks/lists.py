"""The lists that the sections pane offers, and the tasks in each."""

from collections.abc import Mapping, Sequence
from enum import Enum
from typing import NamedTuple

from steroids_tui.model.attention import Need, approved_by_models, needs_of
from steroids_tui.model.snapshot import Progress
from steroids_tui.model.tasks import NO_SECTION, Section, Task
from steroids_tui.ui.desk import Desk


class Special(Enum):
    NEEDS_ME = "Needs me"
    APPROVED = "Model-approved"
    ALL = "All"
    DIVIDER = ""
    NO_SECTION = NO_SECTION


# A section's id, or one of the lists that are not sections.
ListKey = str | Special


class ListRow(NamedTuple):
    key: ListKey
    name: str
    progress: Progress
    section: Section | None = None


class Lists:
    """As of one snapshot and one moment."""

    def __init__(self, desk: Desk) -> None:
        self.snapshot = snapshot = desk.snapshot
        self.needs: Mapping[str, Need] = needs_of(
            snapshot, desk.now, desk.project.dispute_timeout, desk.runners.sightings
        )
        self._approved = approved_by_models(snapshot, desk.last_look)

    def rows(self) -> list[ListRow]:
        snapshot, progress = self.snapshot, self.snapshot.section_progress
        sections = [ListRow(key, one.name, progress[key], one) for key, one in snapshot.sections.items()]
        if sections and progress[None].total:
            sections.append(_special(Special.NO_SECTION, progress[None]))
        return [
            _special(Special.NEEDS_ME, Progress(0, len(self.needs))),
            _special(Special.APPROVED, Progress(0, len(self._approved))),
            _special(Special.ALL, snapshot.progress),
            *([_special(Special.DIVIDER, Progress())] if sections else []),
            *sections,
        ]

    def tasks(self, key: ListKey) -> Sequence[Task]:
        match key:
            case Special.NEEDS_ME:
                return [self.snapshot.tasks[task_id] for task_id in self.needs]
            case Special.APPROVED:
                return self._approved
            case Special.NO_SECTION:
                return self.snapshot.tasks_in(None)
            case str():
                return self.snapshot.tasks_in(key)
        return list(self.snapshot.tasks.values())


def _special(key: Special, progress: Progress) -> ListRow:
    return ListRow(key, key.value, progress)
