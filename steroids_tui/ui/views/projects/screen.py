"""The screen that lists the projects, or their inbox: over an open one, or by itself."""

from collections.abc import Callable, Hashable, Sequence
from enum import Enum
from typing import NamedTuple

from textual import on
from textual.app import ComposeResult
from textual.events import DescendantFocus
from textual.screen import Screen

from steroids_tui.config import action_table as act
from steroids_tui.config.action_table import Action
from steroids_tui.model.attention import Need
from steroids_tui.model.text import counted, matcher
from steroids_tui.model.times import Clock, format_ago
from steroids_tui.services.discovery import Discovery
from steroids_tui.services.inbox import Entry, InboxRow, State, Summary, inbox_count, inbox_of
from steroids_tui.services.places import Place
from steroids_tui.ui.dialogs.base import Prose
from steroids_tui.ui.dialogs.reader import Reader
from steroids_tui.ui.input.dispatch import handles
from steroids_tui.ui.input.keys import key_label, key_of, keys_of
from steroids_tui.ui.views.projects.inbox import InboxList, about_item
from steroids_tui.ui.widgets.drawing.lines import Line, Span, caption, column, fit, joined, width_of
from steroids_tui.ui.widgets.filter_box import FilterBox
from steroids_tui.ui.widgets.hints import Hint, Hints
from steroids_tui.ui.widgets.line_list import CursorMoved, LineList, RowOpened
from steroids_tui.ui.widgets.notice import Notice
from steroids_tui.ui.widgets.text_pane import TextPane, paragraphs

_REDRAW_SECONDS = 0.1
_HOW_TO_LIST: list[Line] = [
    [],
    [("Projects that you have opened are listed here. To add a folder of them:", "muted")],
    [("steroids-tui config set --global projects.basePath ~/code", "muted")],
]


class Offer(Enum):
    """Something to do without a project. The value is its action, if it has one."""

    SET_UP = act.SET_UP_HERE
    CREATE = act.CREATE_PROJECT
    DEMO = act.OPEN_DEMO
    LEAVE_DEMO = None

    @property
    def key(self) -> str:
        return "".join(map(key_label, keys_of(self.value)[:1])) if self.value else ""

    @property
    def label(self) -> str:
        return self.value.description if self.value else "Leave the demo, for your own projects"


Row = Entry | Offer


class InboxPosition(NamedTuple):
    """Where the person was in the inbox. With no row's key, that is the top."""

    key: Hashable = None
    filter_text: str = ""


_ROOMY_FROM = 120
_WIDEST_NAME = 32
_FORMAT, _DONE, _RUNNERS, _WORDY_RUNNERS, _NEEDS, _BAR = 15, 12, 8, 22, 14, 12
_STATES: dict[State, Span] = {
    State.COUNTING: ("counting…", "muted"),
    State.LARGE: ("large, not counted", "muted"),
    State.BROKEN: ("▲ cannot be read", "error"),
    State.MISSING: ("missing", "muted"),
}
_NEEDS_WORDS = {
    Need.QUESTION: "with a question",
    Need.STALE_DISPUTE: "in a stale dispute",
    Need.DISPUTE: "disputed",
    Need.CLASH: "with two versions",
    Need.STUCK: "stuck",
    Need.MERGE_BLOCKED: "with the merge blocked",
    Need.RUNNER_GONE: "with the runner gone",
    Need.RUNNER_STALE: "with a stale runner",
    Need.RUNNER_SILENT: "with a silent runner",
    Need.REJECTION_LOOP: "in a rejection loop",
    Need.REVIEW: "to review",
    Need.NOT_MERGED: "approved, not merged",
    Need.EXPIRED_LOCK: "with an expired lock",
    Need.MINOR_DISPUTE: "in a minor dispute",
}


class ProjectList(LineList[Row]):
    """A row for each project, and under them the things to do without one."""

    def __init__(self, discovery: Discovery) -> None:
        super().__init__("Projects", id="projects")
        self._here = discovery.here
        self._name_width = 0

    def show(self, entries: list[Entry], offers: list[Offer]) -> None:
        widest = max((width_of([(entry.place.name, "")]) for entry in entries), default=0)
        self._name_width = min(widest, _WIDEST_NAME)
        self.set_rows([*entries, *offers])

    def key_of(self, row: Row) -> Hashable:
        return row if isinstance(row, Offer) else row.place

    def draw_row(self, row: Row, index: int, width: int) -> Line:
        if isinstance(row, Offer):
            return fit([(f" {row.key:1} ", "primary bold"), (row.label, "")], [], width)
        place, is_roomy = row.place, width >= _ROOMY_FROM
        is_here, is_missing = place == self._here, row.summary.state is State.MISSING
        name = column(place.name, self._name_width) if is_roomy else place.name
        left = [
            (" ▸ " if is_here else "   ", "primary"),
            (name, "muted" if is_missing else "bold" if is_here else ""),
            (f"  {place.short_path}" if is_roomy else "", "muted"),
        ]
        right = [(f"  {column(place.format_title, _FORMAT)}", "muted"), *_numbers(row.summary, is_roomy)]
        return fit(left, right, width)


def word_filter(filter_text: str) -> Callable[[str], bool]:
    """Tests that a text has all the words, and none of those that start with a minus."""
    excludes = {word: word.startswith("-") and len(word) > 1 for word in filter_text.split()}
    tests = [(matcher(word[1:] if out else word), out) for word, out in excludes.items()]
    return lambda text: all(bool(has_word(text)) != out for has_word, out in tests)


def _words_of(place: Place) -> str:
    return f"{place.short_path} {place.name} {place.format_name} {place.format_title}"


def about(entry: Entry, clock: Clock) -> list[Line]:
    summary = entry.summary
    looked = f"last open {format_ago(entry.last_look, clock())}" if entry.last_look else ""
    facts = [(f"{count:,} {_NEEDS_WORDS[need]}", _role(need)) for need, count in summary.needs.items()]
    facts = [*((alert.label, "error") for alert in summary.alerts), *facts]
    if summary.state is State.OK and not facts:
        facts = [("Nothing needs you.", "muted")]
    runners = [
        (
            f"{counted(summary.working_runners, 'runner')} at work" if summary.working_runners else "",
            "success",
        ),
        (f"{counted(summary.paused_runners, 'runner')} paused" if summary.paused_runners else "", "warning"),
        (f"{counted(summary.lost_runners, 'runner')} lost" if summary.lost_runners else "", "error"),
    ]
    lines = [
        joined([(entry.place.short_path, ""), (looked, "muted"), *runners]),
        joined(facts),
        joined([(summary.remark, "error" if summary.state is State.BROKEN else "warning")]),
    ]
    return [line for line in lines if line]


def _numbers(summary: Summary, is_roomy: bool) -> list[Span]:
    width = _DONE + _NEEDS + (_WORDY_RUNNERS + _BAR + 1 if is_roomy else _RUNNERS)
    if summary.state is not State.OK:
        return fit([_STATES[summary.state]], [], width)
    done, total = summary.progress
    filled = _BAR * done // max(total, 1)
    bar = [("━" * filled, "success"), ("─" * (_BAR - filled) + " ", "faint")] if is_roomy else []
    kinds = [
        ("●", summary.working_runners, "at work", "success"),
        ("‖", summary.paused_runners, "paused", "warning"),
        ("▲", summary.lost_runners, "lost", "error"),
    ]
    present = [kind for kind in kinds if kind[1]]
    runners = [(f"{mark} {count} {word}  ", role) for mark, count, word, role in present]
    if not is_roomy or width_of(runners) > _WORDY_RUNNERS + 2:
        gap = " " * (len(present) < len(kinds))
        runners = [(f"{mark}{gap}{count} ", role) for mark, count, _, role in present]
    count = summary.need_count
    needs = f"{count:,} need{'s' if count == 1 else ''} you " if count else ""
    return fit(
        [*bar, (f"{done:,}/{total:,} ".ljust(_DONE), "muted"), *runners],
        [(needs, f"{'error' if summary.alerts else _role(min(summary.needs))} bold" if count else "")],
        width,
    )


def _role(need: Need) -> str:
    return "error" if need < Need.REVIEW else "warning"


_ABOUT_OFFERS = {
    Offer.SET_UP: "Makes a project here, then proposes agents, a check and worktrees for its first run.",
    Offer.CREATE: "Makes .steroids/tasks.json here, and offers to import the plans that it finds.",
    Offer.DEMO: "A sample project with scripted agents at work. It calls no AI and leaves nothing behind.",
    Offer.LEAVE_DEMO: "The demo and all that you did in it are thrown away.",
}


class _About(TextPane, can_focus=False):
    pass


class ProjectsScreen(Screen[None], inherit_bindings=False):
    """Lists the projects or their inbox, with the facts about the row under the cursor."""

    AUTO_FOCUS = ""

    def __init__(
        self,
        discovery: Discovery,
        offers: Sequence[Offer],
        intro: str,
        clock: Clock,
        choose: Callable[[Row | InboxRow], None],
        inbox: InboxPosition | None = None,
    ) -> None:
        """With `inbox`, it opens on the inbox."""
        super().__init__()
        self.notice, self.projects, self.inbox = Notice(), ProjectList(discovery), InboxList(clock)
        self.listing: ProjectList | InboxList = self.inbox if inbox else self.projects
        self.projects.display, self.inbox.display = not inbox, bool(inbox)
        # The cursor keeps to this while the rows fill in, until the person moves it.
        self._wanted: InboxPosition | None = inbox or InboxPosition()
        self.discovery = discovery
        self._offers, self._clock, self._choose = offers, clock, choose
        self._intro, self._warnings = Prose(intro, classes="intro"), Prose(classes="warnings")
        self._filter = FilterBox("Words from a row, or a project's path or format", self.listing, str)
        self._about, self._footer = _About(id="about"), Hints(id="footer")
        self._shown: object = None

    def compose(self) -> ComposeResult:
        yield from (self._intro, self._warnings, self.projects, self.inbox, self._filter, self._about)
        yield from (self._footer, self.notice)

    def on_mount(self) -> None:
        self.projects.empty_text = f"No project matches. Press {key_of(act.BACK)} to see them all."
        if self._wanted and self._wanted.filter_text:
            self._filter.value = self._filter.filter_text = self._wanted.filter_text
            self._filter.display = True
        self._show_discovery()
        # The open project is one key away as it is.
        places = map(self.projects.key_of, self.projects.rows)
        self.projects.move_to(next((i for i, one in enumerate(places) if one != self.discovery.here), 0))
        self.set_focus(self.listing)
        self.set_interval(_REDRAW_SECONDS, self._show_discovery)

    def on_unmount(self) -> None:
        self.discovery.stop()

    @property
    def filter_text(self) -> str:
        return self._filter.filter_text

    @handles(act.INBOX)
    def do_inbox(self) -> None:
        old, self.listing = self.listing, self.projects if self.listing is self.inbox else self.inbox
        old.display, self.listing.display, self._filter.target = False, True, self.listing
        self.set_focus(self.listing)
        self._show_discovery()

    @handles(act.NEXT_PANE)
    def do_next_pane(self) -> None:
        if self.focused is self._filter:
            self._filter.do_apply_filter()
        else:
            self.do_inbox()

    @on(RowOpened)
    @handles(act.OPEN_PROJECT)
    def do_open_project(self) -> None:
        if self.listing.current:
            self._choose(self.listing.current)

    @handles(act.SET_UP_HERE)
    def do_set_up_here(self) -> None:
        self._take(Offer.SET_UP)

    @handles(act.CREATE_PROJECT)
    def do_create_project(self) -> None:
        self._take(Offer.CREATE)

    @handles(act.OPEN_DEMO)
    def do_open_demo(self) -> None:
        self._take(Offer.DEMO)

    def _take(self, offer: Offer) -> None:
        if offer in self._offers:
            self._choose(offer)

    @handles(act.FILTER)
    def do_filter(self) -> None:
        self._filter.open()

    @handles(act.BACK)
    def do_back(self) -> None:
        if self._filter.value:
            self._filter.reset()
        else:
            self.do_projects()

    @handles(act.PROJECTS)
    def do_projects(self) -> None:
        if self.discovery.here and self.is_active:
            self.dismiss()

    @handles(act.HELP)
    def do_help(self) -> None:
        rows = [
            (key_of(act.OPEN_PROJECT), act.OPEN_PROJECT.description),
            *((offer.key, offer.label) for offer in self._offers if offer.key),
            *((key_of(one), one.description) for one in (act.INBOX, act.DOWN, act.UP, act.FILTER)),
            (key_of(act.BACK), "Clear the filter; then go back to the open project"),
            (key_of(act.QUIT), "Quit"),
        ]
        lines: list[Line] = [[(f"{key:<8}", "primary"), (words, "")] for key, words in rows]
        lines += [
            [],
            [
                ("▸ open now  ", "primary"),
                ("● runners at work  ", "success"),
                ("‖ paused  ", "warning"),
                ("▲ lost", "error"),
            ],
        ]
        self.app.push_screen(Reader("Keys", paragraphs(lambda: [*lines, *_HOW_TO_LIST])))

    @handles(act.QUIT)
    def do_quit(self) -> None:
        self.app.exit()

    @on(FilterBox.Filtered)
    def _filtered(self) -> None:
        self._show_discovery()
        if self._filter.filter_text:
            self.listing.move_to(0)

    def _show_discovery(self) -> None:
        discovery, text = self.discovery, self._filter.filter_text
        is_finished, entries = discovery.finished.is_set(), discovery.entries
        if self._shown == (shown := (entries, is_finished, discovery.warnings, text, self.listing)):
            return
        self._shown = shown
        is_wanted = word_filter(text)
        listed = [entry for entry in entries if is_wanted(_words_of(entry.place))]
        self.projects.show(listed, [] if text else [*self._offers])
        count = f"{len(listed):,} of {len(entries):,}" if text else counted(len(entries), "project")
        needs = sum(entry.summary.need_count for entry in entries)
        self.projects.set_subtitle(
            caption(
                f"{key_of(act.INBOX)} Inbox ({needs:,})" if needs else "",
                (count if entries else "none yet") if is_finished else "looking…",
            )
        )
        if self.listing is self.inbox:
            self._show_inbox(entries, is_finished)
        self._warnings.say("\n".join(discovery.warnings))
        self._show_current()

    def _show_inbox(self, entries: list[Entry], is_finished: bool) -> None:
        inbox, rows = self.inbox, inbox_of(entries)
        listed, count = rows, inbox_count(rows)
        inbox.empty_text = "Nothing needs you. Questions, disputes and reviews of all projects gather here."
        if self.filter_text:
            is_wanted, words = (
                word_filter(self.filter_text),
                {one.place: _words_of(one.place) for one in entries},
            )
            listed = [
                row for row in rows if is_wanted(f"{words[row.place]} {row.item.label} {row.item.title}")
            ]
            count = f"{len(listed):,} of {count}"
            inbox.empty_text = f"No item matches. Press {key_of(act.BACK)} to see them all."
        if not is_finished:
            inbox.empty_text = "Looking…"
        inbox.show(listed)
        inbox.set_subtitle(caption(count, "" if is_finished else "looking…"))
        if self._wanted and listed:
            inbox.place_cursor((inbox.index_of(self._wanted.key) or 0) if self._wanted.key else 0)
        self._wanted = None if is_finished else self._wanted

    @on(CursorMoved, "#inbox")
    def _item_chosen(self) -> None:
        self._wanted = None

    @on(CursorMoved)
    @on(DescendantFocus)
    def _show_current(self) -> None:
        self._footer.show(self._hints())
        if self.listing is self.inbox:
            item = self.inbox.current
            about_it = about_item(item, self._clock) if item else _HOW_TO_LIST[1:]
            self._about.set_title(item.item.title if item and item.item.task_id else "About")
            self._about.show(paragraphs(lambda: about_it), item and item.key)
            return
        row = self.projects.current
        lines: list[Line] = []
        if isinstance(row, Entry):
            lines = about(row, self._clock)
        elif row:
            lines = [[(_ABOUT_OFFERS[row], "")]]
        if len(self.discovery.entries) <= bool(self.discovery.here) and Offer.LEAVE_DEMO not in self._offers:
            lines += _HOW_TO_LIST
        self._about.set_title(row.place.name if isinstance(row, Entry) else "About")
        self._about.show(paragraphs(lambda: lines), row and self.projects.key_of(row))

    def _hints(self) -> list[Hint]:
        def of(*actions: Action) -> list[Hint]:
            return [Hint(key, one.hint or one.description) for one in actions for key in keys_of(one)[:1]]

        if self.focused is self._filter:
            return of(act.APPLY_FILTER, act.BACK)
        can_go_back = self.discovery.here or self._filter.value
        other = "Projects" if self.listing is self.inbox else "Inbox"
        return of(
            act.OPEN_PROJECT,
            act.INBOX._replace(hint=other),
            act.FILTER,
            *([act.BACK] if can_go_back else []),
            act.QUIT,
            act.HELP,
        )
