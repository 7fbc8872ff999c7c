"""The lists that the sections pane offers, and the tasks in each."""

from collections.abc import Mapping, Sequence
from enum import Enum
from typing import NamedTuple

from steroids_tui.config import action_table as act
from steroids_tui.config.layers import Config
from steroids_tui.model.attention import Need
from steroids_tui.model.changes import AddSection, AddTask
from steroids_tui.model.errors import BadArguments
from steroids_tui.model.filters import TASK_FILTER, Scope
from steroids_tui.model.runners import RunAlert
from steroids_tui.model.snapshot import Progress, Snapshot
from steroids_tui.model.tasks import NO_SECTION, Section, Task
from steroids_tui.model.text import counted, listed, quoted
from steroids_tui.ui.input.keys import how_to_start, key_of, way_to
from steroids_tui.ui.state.intents import reason
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.views.tasks.filter_index import FilterIndex, Group


class Special(Enum):
    """The lists that are neither sections nor saved views."""

    NEEDS_ME = "Needs me"
    APPROVED = "Model-approved"
    ALL = "All"
    DIVIDER = ""
    NO_SECTION = NO_SECTION


class ViewKey(NamedTuple):
    name: str


# A section's id, or one of the lists that are not sections.
ListKey = str | Special | ViewKey


class SavedView(NamedTuple):
    """A filter that has been given a name."""

    name: str
    filter_text: str
    # Why the text is not a filter. Such a view shows every task.
    fault: str = ""

    @property
    def complaint(self) -> str:
        return f"The view {quoted(self.name)} has a bad filter, so it shows every task. {self.fault}"


class ListRow(NamedTuple):
    """One row of the sections pane."""

    key: ListKey
    name: str
    progress: Progress
    section: Section | None = None
    view: SavedView | None = None


def filter_fault(text: str, session: ProjectSession) -> str:
    try:
        TASK_FILTER.compile(text, Scope(session.snapshot, session.now))
    except BadArguments as error:
        return reason(error)
    return ""


class Lists:
    """The lists that the sections pane offers, and the tasks in each, as of the last `follow`."""

    def __init__(self, session: ProjectSession) -> None:
        self._session = session
        self._index = FilterIndex()
        self._config: Config | None = None
        self._needs: Mapping[str, Need] | None = None
        self.views: Mapping[str, SavedView] = {}
        self.alerts: Sequence[RunAlert] = ()

    @property
    def snapshot(self) -> Snapshot:
        return self._index.snapshot

    @property
    def need_count(self) -> int:
        return len(self._index.ids(Group.NEEDY)) + len(self.alerts)

    @property
    def needs(self) -> Mapping[str, Need]:
        if self._needs is None:
            self._needs = self._index.needs(self._session.project.dispute_timeout)
        return self._needs

    def follow(self) -> list[SavedView]:
        """Catch up with the store and the config. Returns the views that have just gone wrong."""
        known = self.views
        self._index.follow(
            self._session.snapshot,
            self._session.now,
            self._session.runners.statuses,
            self._session.seen_approvals,
        )
        self._needs, self.alerts = None, self._session.runners.alerts
        if (config := self._session.project.config) is not self._config:
            self._config = config
            self.views = {
                name: SavedView(name, text, filter_fault(text, self._session))
                for name, text in (config.get("tui.views") or {}).items()
            }
        return [view for view in self.views.values() if view.fault and view != known.get(view.name)]

    def rows(self) -> list[ListRow]:
        snapshot, progress = self.snapshot, self.snapshot.section_progress
        sections = [ListRow(key, one.name, progress[key], one) for key, one in snapshot.sections.items()]
        if sections and progress[None].total:
            sections.append(_special(Special.NO_SECTION, progress[None]))
        return [
            _special(Special.NEEDS_ME, Progress(0, self.need_count)),
            _special(Special.APPROVED, Progress(0, len(self._index.ids(Group.APPROVED)))),
            _special(Special.ALL, snapshot.progress),
            *map(self._view_row, self.views.values()),
            *([_special(Special.DIVIDER, Progress())] if sections else []),
            *sections,
        ]

    def tasks(self, key: ListKey, filter_text: str) -> Sequence[Task]:
        self._index.keep_only({filter_text, *(view.filter_text for view in self.views.values())})
        tasks = self._all_in(key)
        return self._index.select(filter_text, tasks) if filter_text.strip() else tasks

    def empty_text(self, key: ListKey, filter_text: str) -> str:
        if filter_text.strip():
            return f"No task here matches the filter. Press {key_of(act.BACK)} to clear it."
        match key:
            case Special.NEEDS_ME if self.alerts:
                return "No task waits for you, but the run does."
            case Special.NEEDS_ME if self._session.lacks_runner and (queue := self.snapshot.schedule.queue):
                ready = counted(len(queue), "task")
                return f"Nothing needs you, but no runner is at work, with {ready} ready. {how_to_start()}"
            case Special.NEEDS_ME:
                return "Nothing needs you. Disputes, stuck tasks and waiting reviews gather here."
            case Special.APPROVED:
                return "Nothing is left to tick off. What a model approves stays here until you tick it off."
            case ViewKey(name) if self.snapshot.tasks:
                return f"No task matches this view: {self.views[name].filter_text}"
        if self._session.forbids(AddTask):
            return "No tasks yet. They appear here as soon as they are added."
        setup = f" To choose agents, press {way_to(act.SETUP)}." if self._session.needs_setup else ""
        may_import = not self.snapshot.tasks and self._session.project.can(AddSection)
        if may_import and (plans := self._session.plan_names):
            importing = f"To import {listed(plans, 2)}, press {way_to(act.IMPORT_PLAN, 'plan')}."
            return f"No tasks yet. {importing} Press {key_of(act.NEW)} to add one.{setup}"
        return f"No tasks yet. Press {key_of(act.NEW)} to add one.{setup}"

    def _all_in(self, key: ListKey) -> Sequence[Task]:
        match key:
            case Special.NEEDS_ME:
                return list(map(self.snapshot.tasks.__getitem__, self.needs))
            case Special.APPROVED:
                return self._index.select(Group.APPROVED)
            case Special.NO_SECTION:
                return self.snapshot.tasks_in(None)
            case str():
                return self.snapshot.tasks_in(key)
            case ViewKey(name) if not self.views[name].fault:
                return self._index.select(self.views[name].filter_text)
        return self._index.tasks

    def _view_row(self, view: SavedView) -> ListRow:
        count = 0 if view.fault else len(self._index.ids(view.filter_text))
        return ListRow(ViewKey(view.name), view.name, Progress(0, count), view=view)


def _special(key: Special, progress: Progress) -> ListRow:
    return ListRow(key, key.value, progress)
