"""The inbox: its list, and going through its items one after another."""

from collections.abc import Callable, Hashable, Sequence
from enum import Enum, auto
from functools import partial

from steroids_tui.config import action_table as act
from steroids_tui.model.attention import Need
from steroids_tui.model.text import counted, quoted
from steroids_tui.model.times import Clock, format_age, format_ago
from steroids_tui.services.inbox import Entry, InboxRow, Item, Trouble, as_it_stands
from steroids_tui.ui.input.keys import key_of
from steroids_tui.ui.state.store import Cause
from steroids_tui.ui.views.base import DisputeWanted, ReviewWanted, TaskWanted
from steroids_tui.ui.views.disputes.view import DisputesView
from steroids_tui.ui.views.shell.workspace import Workspace
from steroids_tui.ui.widgets.drawing.lines import Line, column, fit, joined, width_of
from steroids_tui.ui.widgets.line_list import LineList

_WIDEST_NAME, _LABEL = 20, 20
_REASONS_FROM = 120
_REVIEWED = (Need.REVIEW, Need.REJECTION_LOOP, Need.NOT_MERGED, Need.MERGE_BLOCKED)


class InboxList(LineList[InboxRow]):
    """What needs the person in all their projects, the most urgent first."""

    def __init__(self, clock: Clock) -> None:
        super().__init__("Inbox", id="inbox")
        self._clock = clock
        self._name_width = 0

    def show(self, rows: list[InboxRow]) -> None:
        widths = (width_of([(place.name, "")]) for place in {row.place for row in rows})
        self._name_width = min(max(widths, default=0), _WIDEST_NAME)
        self.set_rows(rows)

    def key_of(self, row: InboxRow) -> Hashable:
        return row.key

    def draw_row(self, row: InboxRow, index: int, width: int) -> Line:
        place, item = row
        has_reason = width >= _REASONS_FROM and item.task_id and item.is_pressing
        left = [
            (f" {column(place.name, min(self._name_width, width // 6))}  ", "secondary"),
            (item.title, "muted" if item.kind is Trouble.NOT_COUNTED else ""),
            (f"  {item.reason}" if has_reason else "", "muted"),
        ]
        right = [
            (f" holds up {item.holds_up:,}" if item.holds_up else "", "warning"),
            (f"  {column(item.label, _LABEL)}", _role(item)),
            (f" {format_age(item.since, self._clock()) if item.since else '':>4} ", "muted"),
        ]
        return fit(left, right, width)


def about_item(row: InboxRow, clock: Clock) -> list[Line]:
    place, item = row
    facts = [
        (item.label, _role(item)),
        (format_ago(item.since, clock()) if item.since else "", "muted"),
        (f"holds up {counted(item.holds_up, 'task')}" if item.holds_up else "", "warning"),
        (place.short_path, "muted"),
        (place.format_title, "muted"),
    ]
    return [joined(facts), [(item.reason, "")]]


def _role(item: Item) -> str:
    return "error" if item.is_pressing else "warning"


class Outcome(Enum):
    DEALT_WITH = auto()
    LEFT = auto()
    # An undo has put back the item before, and the next key is meant for that one.
    UNDONE = auto()


class ItemWatch:
    """Shows an item in the open project, and tells when the person has dealt with it or has gone back."""

    def __init__(self, workspace: Workspace, on_done: Callable[[Outcome], None]) -> None:
        """`on_done` is called once for each item that is shown."""
        self.workspace, self._on_done = workspace, on_done
        self._item: Item | None = None
        self._shown_as: object = None
        # The items dealt with in this round, each with how it stood before.
        self.dealt_with: list[tuple[Item, object]] = []
        store, main = workspace.session.store, workspace.main
        store.subscribe(main, Cause.OWN_CHANGE | Cause.SAVED, self._check)
        store.subscribe(main, Cause.LOADED | Cause.RUNNER_STATE, self._check_unplanned)

    def current(self, item: Item) -> Item | None:
        session = self.workspace.session
        if session.store.error:
            return None if item.is_known_need else item
        task = session.snapshot.tasks.get(item.task_id)
        if task and session.is_merging(task) and item.kind in _REVIEWED:
            return None
        return as_it_stands(item, session.project, session.snapshot, session.runners.statuses)

    async def show(self, item: Item) -> None:
        main = self.workspace.main
        if item.dispute_id:
            await main.show_view("disputes", DisputeWanted(item.dispute_id))
        elif item.kind in _REVIEWED:
            way_back = TaskWanted(item.task_id, at_any_cost=False)
            await main.show_view("review", ReviewWanted(item.task_id, [item.task_id], way_back))
        else:
            await main.show_view("tasks")
            main.tasks.clear_filter()
            main.tasks.show_needs(again=False)
            main.tasks.home.move_to_key(item.task_id)
        self._item, self._shown_as = item, self._standing(item)
        main.way_back = partial(self._end, Outcome.LEFT)
        can_answer = item.kind is Need.QUESTION and not self.workspace.session.is_read_only
        if can_answer and isinstance(main.view, DisputesView):
            main.view.answer_or_leave()

    def _standing(self, item: Item) -> object:
        """All that dealing with an item changes. A note or an edit leaves it as it is."""
        now, task = self.current(item), self.workspace.session.snapshot.tasks.get(item.task_id)
        return now and (now.kind, now.dispute_id, task and (task.status, bool(task.hold)))

    def _check(self) -> None:
        store, earlier = self.workspace.session.store, self.dealt_with
        if not (self._item and self.workspace.main.way_back) or store.error:
            return
        if self._standing(self._item) != self._shown_as:
            earlier.append((self._item, self._shown_as))
            self._end(Outcome.DEALT_WITH)
        elif store.moved_by_us and earlier and self._standing(earlier[-1][0]) == earlier[-1][1]:
            earlier.pop()
            self._end(Outcome.UNDONE)

    def _check_unplanned(self) -> None:
        """A run's trouble and a clash end with no planned change. An agent must move no other item on."""
        if self._item and self._item.kind in (Trouble.RUN_FAILED, Trouble.RUN_PAUSED, Need.CLASH):
            self._check()

    def _end(self, outcome: Outcome) -> None:
        self._item = self.workspace.main.way_back = None
        self._on_done(outcome)


class InboxRound:
    """The rows as they stood when the person opened one, and how far the person has come through them."""

    def __init__(
        self, rows: Sequence[InboxRow], index: int, filter_text: str, entries: Sequence[Entry]
    ) -> None:
        self._rows, self._index, self.filter_text = rows, index, filter_text
        self._entries = {entry.place: entry for entry in entries}
        self._dealt_with: list[int] = []
        # What became of the item before, to be said beside the next.
        self.news = ""
        self.is_warning = False

    @property
    def row(self) -> InboxRow:
        return self._rows[self._index]

    @property
    def key(self) -> Hashable:
        return self.row.key if self._index < len(self._rows) else None

    @property
    def entries(self) -> list[Entry]:
        """The projects that were not visited, whose counts are as good as they were."""
        return list(self._entries.values())

    def step(self) -> bool:
        """Go to the next thing to deal with. False if there is none."""
        rows, later = self._rows, range(self._index + 1, len(self._rows))
        self._index = next((index for index in later if rows[index].item.is_known_need), len(rows))
        return self._index < len(rows)

    def look_again(self, current: Callable[[Item], Item | None]) -> Item | None:
        """The present item as it stands in the open project. None if it has been settled meanwhile."""
        place, item = self.row
        self._entries[place] = Entry(place)
        if not (found := current(item)):
            self.news = self.news or f"{quoted(item.title, 40)} needs you no longer."
        return found

    def note_undone(self, text: str) -> None:
        self._index, self.news = self._dealt_with.pop(), text

    def note_done(self, text: str, *, is_warning: bool) -> None:
        self.is_warning = is_warning
        self._dealt_with.append(self._index)
        place, is_last = self.row.place, self._index + 1 == len(self._rows)
        stays = not is_last and self._rows[self._index + 1].place == place
        self.news = text if stays or not text else f"{place.name}: {text}"

    def take_notice(self) -> tuple[str, str, str]:
        """The notice line's text, role and aside, for the present item."""
        news, role = self.news, "warning" if self.is_warning else ""
        self.news, self.is_warning = "", False
        known = [row.item.is_known_need for row in self._rows]
        number = f"Item {sum(known[: self._index + 1]):,} of {sum(known):,}, in {self.row.place.name}."
        where = number if known[self._index] else ""
        return (
            f"{news} {where}".strip() or f"Opened {self.row.place.name}.",
            role,
            f"{key_of(act.BACK)} Inbox",
        )
