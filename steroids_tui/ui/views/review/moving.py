"""The keys that move about in a diff: by file, by hunk and by comment, and by searching."""

from collections.abc import Callable

from steroids_tui.config import action_table as act
from steroids_tui.model.text import counted, quoted
from steroids_tui.ui.input.dispatch import Commands, handles
from steroids_tui.ui.input.keys import key_of
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.views.review.diff import DiffPane
from steroids_tui.ui.views.review.layout import Kind, Search
from steroids_tui.ui.widgets.filter_box import FilterBox

# The lines that stay in view above what the cursor jumps to.
_LEAD = 4


class MoveCommands(Commands):
    def __init__(self, diff: DiffPane, notifier: Notifier) -> None:
        self._diff, self._notifier = diff, notifier

    def _has_several_files(self) -> bool:
        return len(self._diff.sheet.sections) > 1

    def _has_files(self) -> bool:
        return bool(self._diff.sheet.sections)

    def _has_comments(self) -> bool:
        return bool(self._diff.placed)

    def _is_wide(self) -> bool:
        return self._has_files() and self._diff.has_room_for_sides

    @handles(act.NEXT_FILE, offered=_has_several_files)
    def do_next_file(self) -> None:
        self._step_file(1)

    @handles(act.PREVIOUS_FILE)
    def do_previous_file(self) -> None:
        self._step_file(-1)

    @handles(act.NEXT_HUNK, offered=_has_files)
    def do_next_hunk(self) -> None:
        self._step_to(1, "hunk", self._diff.starts_hunk)

    @handles(act.PREVIOUS_HUNK)
    def do_previous_hunk(self) -> None:
        self._step_to(-1, "hunk", self._diff.starts_hunk)

    @handles(act.NEXT_COMMENT, offered=_has_comments)
    def do_next_comment(self) -> None:
        self._step_comment(1)

    @handles(act.PREVIOUS_COMMENT)
    def do_previous_comment(self) -> None:
        self._step_comment(-1)

    @handles(act.BOTH_SIDES, offered=_is_wide)
    def do_both_sides(self) -> None:
        diff = self._diff
        diff.wants_sides = not diff.has_sides
        diff.rebuild()
        if diff.wants_sides and not diff.has_sides:
            self._notifier.say(f"Both sides need a wider pane. {key_of(act.ZOOM)} gives it the whole screen.")

    def _step_file(self, step: int) -> None:
        diff, row = self._diff, self._diff.current
        if row and (section := diff.section):
            # From inside a file, a step back goes to its own heading.
            is_inside = row.kind not in (Kind.FILE, Kind.PATCH)
            index = section.index + step + (step < 0 and is_inside)
            if 0 <= index < len(diff.sheet.sections):
                diff.go_to(diff.sheet.sections[index])
        elif diff.sheet.sections:
            diff.go_to(diff.sheet.sections[0 if step > 0 else -1])

    def _step_comment(self, step: int) -> None:
        diff = self._diff
        for section in [one for one in diff.placed if one and diff.is_folded(one)]:
            diff.fold(section, False)
        self._step_to(
            step, "comment", lambda index: bool(diff.rows[index].remark and not diff.rows[index].part)
        )

    def _step_to(self, step: int, noun: str, is_stop: Callable[[int], bool]) -> None:
        index = next(filter(is_stop, self._diff.indices_from_cursor(step)), None)
        if index is None:
            self._notifier.say(f"There is no {'later' if step > 0 else 'earlier'} {noun}.")
        else:
            self._diff.jump(index, _LEAD)


class SearchCommands(Commands):
    """The keys that go from match to match. They are in reach while there is a search."""

    def __init__(self, diff: DiffPane, notifier: Notifier) -> None:
        self._diff, self._notifier = diff, notifier
        self.box = FilterBox("Text to find. A capital letter makes case count.", diff, lambda text: None)
        self.box.id, self.box.border_title = "search", "Search"
        # Where the cursor was when the box was opened.
        self._origin = 0

    def open(self) -> None:
        self._origin = self._diff.cursor
        self.box.open()

    def follow_box(self) -> None:
        """Go to the first match of what is typed so far."""
        diff, text = self._diff, self.box.filter_text
        diff.sought = Search(text) if text else None
        diff.refresh()
        if diff.sought and self.box.has_focus:
            diff.move_to(self._origin)
            self._go(1)
        count = (
            sum(len(section.matches(diff.sought)) for section in diff.sheet.sections) if diff.sought else 0
        )
        self.box.border_title = (
            f"Search · {counted(count, 'line') if count else 'no match'}" if text else "Search"
        )

    @handles(act.NEXT_MATCH)
    def do_next_match(self) -> None:
        self._step(1)

    @handles(act.PREVIOUS_MATCH)
    def do_previous_match(self) -> None:
        self._step(-1)

    def _step(self, step: int) -> None:
        if not self._go(step):
            self._notifier.say(f"{quoted(self.box.filter_text)} is not in this diff.")

    def _go(self, step: int) -> bool:
        sought = self._diff.sought
        for section, places in self._diff.lines_from_cursor(step):
            matching = filter(places.__contains__, section.matches(sought)[::step] if sought else ())
            if (place := next(matching, None)) is not None:
                self._diff.go_to(section, place, lines_above=_LEAD)
                return True
        return False
