"""Showing a runner's log while it is written."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from steroids_tui.cli.streams import write_err
from steroids_tui.model.text import clean_line
from steroids_tui.runner.log import plain_text
from steroids_tui.system.logs import LogTail
from steroids_tui.system.reading import stamp_of

_FOLLOW_INTERVAL = 0.1
_LONGEST_HELD_LINE = 1 << 16


def followed_lines(
    path: Path, last: int, is_over: Callable[[], bool], render: Callable[[str], str] | None = None
) -> Iterator[list[str]]:
    """The last lines of a log, then the new ones in batches until `is_over`. A batch may be empty."""
    given: int | None = None
    with closing(LogTail(path, render)) as tail:
        lines: list[str] = []
        total = 0
        while True:
            over, stamp = is_over(), stamp_of(path)
            if end := tail.read():
                lines, total = end.lines, end.total
            last_may_grow = not (over or render) and (_ends_mid_line(path) or stamp_of(path) != stamp)
            # Line numbers in the file: `lines` begins at `first`, and those before `given` have been yielded.
            first = total - len(lines)
            until = total - 1 if last_may_grow else total
            start = max(until - last if given is None else given, first)
            yield [clean_line(line) for line in lines[start - first : max(until - first, 0)]]
            given = max(until, start)
            if over:
                return
            time.sleep(_FOLLOW_INTERVAL)


def _ends_mid_line(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            file.seek(-1, os.SEEK_END)
            return file.read(1) != b"\n"
    except OSError:
        return False


class LogEcho:
    """Shows a log on stderr as it is written. Whole lines, so that no escape is cut in two."""

    def __init__(self) -> None:
        self._unfinished = b""

    def __call__(self, data: bytes) -> None:
        whole, line_end, self._unfinished = (self._unfinished + data).rpartition(b"\n")
        if len(self._unfinished) > _LONGEST_HELD_LINE:
            line_end, self._unfinished = line_end + self._unfinished, b""
        write_err(plain_text((whole + line_end).decode(errors="replace")))
