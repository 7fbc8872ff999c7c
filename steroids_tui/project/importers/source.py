"""What every reader works through: a plan's files, its words for statuses, and its warnings."""

import os
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from steroids_tui.model.errors import BrokenFile, NotFound, OutsideProject, place_in_file
from steroids_tui.model.fields import Priority
from steroids_tui.model.tasks import Stage, normal_status
from steroids_tui.model.text import listed, quoted
from steroids_tui.project.checklist.parsing import LARGEST_CHECKLIST, read_checklist_text
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.reading import TextFile, read_text

HOLD_PREFIX = "The plan marks this task as"

_CONFLICT = re.compile(r"^<{7} .*\n(?s:.*?)^={7}\n(?s:.*?)^>{7} ", re.MULTILINE)
_FENCED = re.compile(r"^ *```.*\n(?s:.*?)^ *```", re.MULTILINE)
_STAGES = {
    **dict.fromkeys(("", "pending", "open", "todo", "to_do", "new", "ready", "not_started"), Stage.TODO),
    **dict.fromkeys(("in_progress", "hooked", "doing", "started"), Stage.DOING),
    **dict.fromkeys(("review", "in_review"), Stage.REVIEW),
    **dict.fromkeys(("done", "completed", "complete", "closed"), Stage.DONE),
}
_HELD = (
    "cancelled",
    "canceled",
    "deferred",
    "blocked",
    "pinned",
    "on_hold",
    "won't_do",
    "wont_do",
    "skipped",
)
_PRIORITIES = {
    **dict.fromkeys(("critical", "urgent", "0", "p0"), Priority.URGENT),
    **dict.fromkeys(("high", "1", "p1"), Priority.HIGH),
    **dict.fromkeys(("medium", "normal", "2", "p2"), Priority.NORMAL),
    **dict.fromkeys(("low", "3", "p3", "4", "p4"), Priority.LOW),
}


class Status(NamedTuple):
    stage: Stage
    hold: str = ""


def priority_of(word: str) -> Priority | None:
    return _PRIORITIES.get(word.strip().lower().removesuffix(".0"))


def read_plan_text(path: Path) -> TextFile:
    """A plan's text, within a checklist's limits. JSON may be all on one line."""
    is_json = path.suffix.lower() in (".json", ".jsonl")

    def read(*, lossy: bool) -> TextFile | None:
        if is_json:
            return read_text(path, limit=LARGEST_CHECKLIST, lossy=lossy)
        return read_checklist_text(path, lossy=lossy)

    try:
        file = read(lossy=False)
    except BrokenFile:
        # An older Windows editor's text is taken, unless a character of it would be lost.
        file = read(lossy=True)
        if file and "\ufffd" in file.text:
            raise
    if file is None:
        raise NotFound(f"{path} does not exist.")
    if "\0" in file.text:
        raise BrokenFile(path, "it is not a text file", None, "Name a Markdown checklist, or another plan.")
    return file


class Source:
    """One plan that is being read: a file, or for Backlog.md a folder."""

    def __init__(self, root: Path, path: Path, typed: Path) -> None:
        """`typed` is what the person named. Beyond that, only files in the project or beside it are read."""
        self.root = root
        self.path = path
        self.warnings: list[str] = []
        self._typed = typed
        self._boundaries = [Boundary(root)]
        if not typed.is_relative_to(root):
            self._boundaries.append(Boundary(typed if typed.is_dir() else typed.parent))

    @cached_property
    def text(self) -> str:
        return self.read(self.path)

    @cached_property
    def name(self) -> str:
        return self.link(self.path)

    @cached_property
    def _shown_path(self) -> Path:
        return Path(self.name)

    def read(self, path: Path) -> str:
        """A file's text, with plain line ends and spaces."""
        if not self._may_read(path):
            raise OutsideProject(f"{self.link(path)} leads outside the project, so it is not read.")
        text = re.sub(r"\r\n?", "\n", read_plan_text(path).text).replace("\xa0", " ")
        if "<<<<<<< " in text:
            prose = _FENCED.sub(lambda fence: "\n" * fence[0].count("\n"), text)
            if conflict := _CONFLICT.search(prose):
                line = prose.count("\n", 0, conflict.start()) + 1
                raise BrokenFile(path, "it has git conflict markers", line, "Finish the merge in this file.")
        return text

    def existing(self, *paths: Path) -> Path | None:
        """The first of them that is a file, and may be read."""
        return next((path for path in paths if os.path.isfile(path) and self._may_read(path)), None)

    def link(self, path: Path | None, anchor: str = "") -> str:
        """A file's name from the project's root, as a task stores it."""
        if path is None:
            return ""
        name = str(path.relative_to(self.root) if path.is_relative_to(self.root) else path)
        # A folder that is called ~ must not pass for the home folder.
        name = f"./{name}" if name.startswith("~") else name
        return f"{name}#{anchor}" if anchor else name

    def place(self, line: int | None, path: Path | None = None) -> str:
        return place_in_file(Path(self.link(path)) if path else self._shown_path, line)

    def warn(self, place: str, text: str) -> None:
        self.warnings.append(f"{place}: {text}")

    def passed_over(self, lines: Sequence[int], why: str) -> None:
        """Reports lines that look like tasks and are not imported."""
        if lines:
            numbers = listed([str(line) for line in lines], 10)
            self.warn(self.name, f"skipped line {numbers}, {why}.")

    def status(self, word: str, place: str, *, has_blockers: bool = False) -> Status:
        """What a status means here. A task is held if nobody can tell that it should be worked on."""
        status = normal_status(word)
        if status in _STAGES:
            return Status(_STAGES[status])
        if status == "blocked" and has_blockers:
            return Status(Stage.TODO)
        if status in _HELD:
            return Status(Stage.TODO, f"{HOLD_PREFIX} {word.strip().lower()}.")
        self.warn(place, f"the status {quoted(word)} is unknown, so the task is pending and on hold.")
        return Status(Stage.TODO, f"{HOLD_PREFIX} {quoted(word)}.")

    def priority(self, word: str, place: str) -> Priority | None:
        if word.strip() and not priority_of(word):
            self.warn(place, f"the priority {quoted(word)} is unknown, and is left out.")
        return priority_of(word)

    def _may_read(self, path: Path) -> bool:
        return path == self._typed or any(not one.claim(path) for one in self._boundaries)
