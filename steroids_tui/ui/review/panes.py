"""The diff, and the list of its commits and files."""

from bisect import bisect_right
from collections.abc import Hashable, Sequence

from textual.strip import Strip

from steroids_tui.model.diffs import Patch
from steroids_tui.ui.drawing.lines import Line, fit
from steroids_tui.ui.review.diff_lines import DiffLines, Landmark, tally
from steroids_tui.ui.widgets.line_list import LineList
from steroids_tui.ui.widgets.pane import ContentArrived
from steroids_tui.ui.widgets.text_pane import TextPane

_TALLEST_FILE_LIST = 8


class FileList(LineList[Landmark]):
    """The diff's commits and files."""

    def __init__(self) -> None:
        super().__init__("Files", id="files")
        self.empty_text = "The diff's commits and files appear here."

    def key_of(self, row: Landmark) -> Hashable:
        return id(row.subject)

    def draw_row(self, row: Landmark, index: int, width: int) -> Line:
        subject = row.subject
        if isinstance(subject, Patch):
            return fit([(f" {subject.name} ", "warning"), (subject.subject, "")], [], width)
        name = [(f"   {subject.path}", ""), (f"  {', '.join(subject.remarks)}", "muted")]
        return fit(name, tally(subject.added, subject.removed), width)


class DiffPane(TextPane):
    """Shows the diff. The file list's cursor follows what is at its top."""

    def __init__(self, files: FileList) -> None:
        super().__init__("Diff", id="diff")
        self._files = files

    def take_lines(self, lines: Sequence[Strip], subject: Hashable) -> None:
        landmarks = lines.landmarks if isinstance(lines, DiffLines) else []
        self._files.reset_rows(landmarks)
        self._files.styles.height = min(max(len(landmarks), 1), _TALLEST_FILE_LIST) + 2
        super().take_lines(lines, subject)
        self._follow()
        self.post_message(ContentArrived())

    def show_landmark(self) -> None:
        if self._files.current:
            super().scroll_top_to(self._files.current.line)

    def step_file(self, step: int) -> None:
        rows, cursor = self._files.rows, self._files.cursor
        # A commit's heading sits right above its first file, so the two are one stop.
        stops = [
            index
            for index in range(len(rows))
            if index == 0 or not isinstance(rows[index - 1].subject, Patch)
        ]
        if stops:
            place = bisect_right(stops, cursor) - 1 + step
            self._files.move_to(stops[max(min(place, len(stops) - 1), 0)])
            self.show_landmark()

    def scroll_top_to(self, top: int) -> None:
        super().scroll_top_to(top)
        self._follow()

    def _follow(self) -> None:
        index = bisect_right(self._files.rows, self.top, key=lambda landmark: landmark.line) - 1
        self._files.place_cursor(max(index, 0))
