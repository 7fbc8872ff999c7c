"""Prints how a command ended: as text, or as the one JSON object."""

import json
import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, TextIO

from steroids_tui.cli.parser import Line
from steroids_tui.cli.results import Json, Result
from steroids_tui.cli.terminal import Screen, Style, is_terminal, is_utf8, screen_of, write_err, write_out
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.text import clean, clean_line
from steroids_tui.model.times import format_time, utc_now

if TYPE_CHECKING:
    from steroids_tui.config.layers import Config

# What `json` leaves raw and a terminal, a line splitter or UTF-8 would not take as text.
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Output:
    def __init__(self, line: Line) -> None:
        self._command = line.command_name
        self._json = line.has("--json")
        self._quiet = line.has("--quiet")
        self.verbose = line.has("--verbose")
        self._colour = not line.has("--no-color")

    def follow(self, config: "Config") -> None:
        """Takes on the output settings. A flag on the line still counts, whatever the settings say."""
        self._json |= config.get("output.format") == "json"
        self.verbose |= config.get("output.verbose")
        self._colour &= config.get("output.colors")

    def success(self, result: Result, warnings: Sequence[str]) -> str:
        """Prints the warnings, and returns what belongs on stdout."""
        if self._json:
            return self._envelope({"data": result.data()}, warnings)
        self._warn(warnings)
        screen = self._screen(sys.stdout)
        lines = list(result.lines(screen))
        if result.remark and not self._quiet:
            remark = clean(result.remark)
            lines += ["", screen.paint(remark, Style.DIM)] if lines else [remark]
        return "".join(f"{line}\n" for line in lines)

    def failure(self, error: SteroidsError, warnings: Sequence[str]) -> str:
        """Prints the error for a person, or returns it as JSON for stdout."""
        if self._json:
            fields = {"code": error.code, "message": error.message, "suggestion": error.suggestion}
            return self._envelope({"error": fields}, warnings)
        self._warn(warnings)
        self._tell("error:", Style.RED, clean(f"{error.message}\n{error.suggestion}").rstrip())
        return ""

    def deliver(self, text: str) -> bool:
        try:
            write_out(text)
        except OSError as error:
            self._tell("error:", Style.RED, f"The command ran, but its output is lost: {error.strerror}.")
            return False
        return True

    def _envelope(self, outcome: Json, warnings: Sequence[str]) -> str:
        envelope = {
            "success": "data" in outcome,
            "command": self._command,
            "timestamp": format_time(utc_now()),
            **outcome,
            "warnings": warnings,
        }
        # Indenting is several times slower, and only a person needs it.
        indent = 2 if is_terminal(sys.stdout) else None
        text = json.dumps(envelope, indent=indent, ensure_ascii=not is_utf8(sys.stdout))
        return _UNSAFE_IN_JSON.sub(lambda unsafe: f"\\u{ord(unsafe[0]):04x}", text) + "\n"

    def _warn(self, warnings: Sequence[str]) -> None:
        if not self._quiet:
            for warning in warnings:
                self._tell("warning:", Style.YELLOW, clean_line(warning))

    def _tell(self, label: str, style: Style, text: str) -> None:
        write_err(f"{self._screen(sys.stderr).paint(label, style)} {text}\n")

    def _screen(self, stream: TextIO | None) -> Screen:
        return screen_of(stream, colour=self._colour, fit=not self.verbose)
