"""A row for each project, and under them the things to do without one."""

from collections.abc import Hashable
from enum import Enum

from steroids_tui.config import action_table as act
from steroids_tui.model.attention import Need
from steroids_tui.model.text import counted, fold
from steroids_tui.model.times import Clock, format_ago
from steroids_tui.services.discovery import Discovery, Entry, State, Summary
from steroids_tui.ui.actions import key_label, keys_of
from steroids_tui.ui.drawing.lines import Line, Span, column, fit, joined, width_of
from steroids_tui.ui.widgets.line_list import LineList


class Offer(Enum):
    """Something to do without a project. The value is its action, if it has one."""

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
    Need.STALE_DISPUTE: "in a stale dispute",
    Need.DISPUTE: "disputed",
    Need.STUCK: "stuck",
    Need.RUNNER_GONE: "with the runner gone",
    Need.RUNNER_STALE: "with a stale runner",
    Need.RUNNER_SILENT: "with a silent runner",
    Need.REJECTION_LOOP: "in a rejection loop",
    Need.REVIEW: "to review",
    Need.EXPIRED_LOCK: "with an expired lock",
    Need.MINOR_DISPUTE: "in a minor dispute",
}


class ProjectList(LineList[Row]):
    """A row for each project, and under them the things to do without one."""

    def __init__(self, survey: Discovery) -> None:
        super().__init__("Projects", id="projects")
        self._here = survey.here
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


def matches(entry: Entry, filter_text: str) -> bool:
    place = entry.place
    text = fold(f"{place.short_path} {place.name} {place.format_name} {place.format_title}")
    return all(
        word[1:] not in text if word.startswith("-") and word[1:] else word in text
        for word in fold(filter_text).split()
    )


def about(entry: Entry, clock: Clock) -> list[Line]:
    summary = entry.summary
    looked = f"last open {format_ago(entry.last_look, clock())}" if entry.last_look else ""
    facts = [(f"{count:,} {_NEEDS_WORDS[need]}", _role(need)) for need, count in summary.needs.items()]
    if summary.state is State.OK and not facts:
        facts = [("Nothing needs you.", "muted")]
    runners = [
        (
            f"{counted(summary.working_runners, 'runner')} at work" if summary.working_runners else "",
            "success",
        ),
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
    working, lost = ("at work  ", " lost") if is_roomy else ("", "")
    runners = [
        (f"● {summary.working_runners} {working}" if summary.working_runners else "", "success"),
        (f"▲ {summary.lost_runners}{lost}" if summary.lost_runners else "", "error"),
    ]
    count = summary.need_count
    needs = f"{count:,} need{'s' if count == 1 else ''} you " if count else ""
    return fit(
        [*bar, (f"{done:,}/{total:,} ".ljust(_DONE), "muted"), *runners],
        [(needs, f"{_role(min(summary.needs))} bold" if count else "")],
        width,
    )


def _role(need: Need) -> str:
    return "error" if need < Need.REVIEW else "warning"
