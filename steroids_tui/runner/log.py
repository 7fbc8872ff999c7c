"""A runner's log: its own remarks, and what its agents do as it happens."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from steroids_tui.model.text import clean_line, quoted
from steroids_tui.model.times import utc_now
from steroids_tui.model.transcript import Event, EventKind, event_text
from steroids_tui.model.work import CheckResult
from steroids_tui.project.runner_registry import log_path, raw_log_path
from steroids_tui.system.logs import append_to_log
from steroids_tui.system.writing import write_error

Echo = Callable[[bytes], object]

_COLOURS = {EventKind.TOOL: "1", EventKind.RESULT: "2", EventKind.REFUSED: "31", EventKind.ERROR: "33"}


class RunLog:
    """Appends to a runner's log, from any thread.

    The log has a transcript of an agent's stream. From the first stream on, a raw log has the stream itself.
    """

    def __init__(self, runner_id: str, echo: Echo | None = None) -> None:
        self._path, self._raw_path = log_path(runner_id), raw_log_path(runner_id)
        self._echo = echo
        self._ends_mid_line: dict[Path, bool] = {}
        try:
            append_to_log(self._path, b"")
        except OSError as error:
            raise write_error(self._path, error) from error

    def write(self, data: bytes) -> None:
        """Adds output that is fit to read as it is."""
        for path in self._paths():
            self._append(path, data)

    def write_stream(self, data: bytes) -> None:
        self._append(self._raw_path, data)

    def show(self, event: Event) -> None:
        colour = "31" if event.failed else _COLOURS.get(event.kind, "0")
        self._append_line(self._path, f"\x1b[0;{colour}m{event_text(event)}\x1b[0m")

    def show_check(self, result: CheckResult) -> None:
        colour, mark, word = ("32", "✓", "passed") if result.passed else ("31", "✗", "failed")
        self._remark(colour, f"{mark} The check {quoted(result.name)} {word} after {result.seconds:g} s.")

    def say(self, text: str) -> None:
        self._remark("36", text)

    def warn(self, *texts: str) -> None:
        for text in texts:
            self._remark("33", text)

    def _paths(self) -> list[Path]:
        return [self._path, *([self._raw_path] if self._raw_path in self._ends_mid_line else [])]

    def _remark(self, colour: str, text: str) -> None:
        time = f"{utc_now().astimezone():%H:%M:%S}"
        for path in self._paths():
            self._append_line(path, f"\x1b[0;2m{time}\x1b[0m \x1b[{colour}m{clean_line(text)}\x1b[0m")

    def _append_line(self, path: Path, line: str) -> None:
        start = "\n" if self._ends_mid_line.get(path) else ""
        self._append(path, f"{start}{line}\n".encode(errors="replace"))

    def _append(self, path: Path, data: bytes) -> None:
        self._ends_mid_line[path] = not data.endswith(b"\n")
        with suppress(OSError):  # A full disk is no reason to lose an agent's work.
            append_to_log(path, data)
        if self._echo and path == self._path:
            self._echo(data)
