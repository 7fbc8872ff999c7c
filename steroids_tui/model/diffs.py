"""The work done for a task, as diffs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

# Remarks on a file.
UNCOMMITTED = "uncommitted"
GENERATED = "generated"

_HUNK = re.compile(r"@@ -(\d{1,18})(?:,\d+)? \+(\d{1,18})(?:,\d+)? @@ ?(.*)")
_WORD = re.compile(r"\w+|\s+|.")
_LONGEST_COMPARED = 500
_FILE_START = re.compile(r"^(?=diff --git )", re.MULTILINE)
_ESCAPES = re.compile(r"(?:\\[0-3][0-7]{2})+|\\.")
_ESCAPED = dict(zip("abtnvfr", "\a\b\t\n\v\f\r", strict=True))
_KINDS_BY_MODE = {"120000": "link", "160000": "submodule"}
# An id this long appears in a commit message by no accident.
_DISTINCT_ID = 8
# Such as 3, 2.1, 1-2 or v2, but not task7 or AB-7.
_PLAIN_ID = re.compile(r"(?!task)[^\W_]+(?:\.[^\W_]+)*|[\d.#_-]+", re.IGNORECASE)
_UUID = re.compile(r"[0-9a-f]{8}-[0-9a-f-]{27}", re.IGNORECASE)


class WorkPlace(NamedTuple):
    """Where a format records a task's work to be, if it does."""

    commits: tuple[str, ...] = ()
    branch: str = ""
    # What the branch or the worktree started from.
    base: str = ""
    worktree: Path | None = None
    # The commit that it started at, which still tells its work apart once `base` has taken that in.
    start: str = ""
    # Whether the task's work can be nowhere else, so that no commit is looked for by its message.
    is_only_place: bool = False
    # Another clone to look in, which has commits that the project's repository lacks.
    clone: Path | None = None


class DiffScope(StrEnum):
    """Which part of a task's work a diff shows."""

    NET = "whole change"
    SINCE_REVIEW = "since the last review"
    COMMITS = "commit by commit"


class LastReview(NamedTuple):
    """What was judged when the task was last sent back."""

    commit: str = ""
    # When that work was handed in. Where no commit is recorded, it is the commits up to then.
    time: datetime | None = None


class WorkQuery(NamedTuple):
    scope: DiffScope = DiffScope.NET
    last_review: LastReview | None = None
    # The unchanged lines around each change.
    context: int = 3
    # Whether to look for edits that the task's commits lack, in a folder that it shares.
    with_uncommitted: bool = False


class DiffLine(NamedTuple):
    # "+", "-", " ", or "@" between hunks.
    kind: str
    # In the new file, but for a removed line.
    number: int
    text: str
    old_number: int = 0


@dataclass
class FileDiff:
    # From the top of the repository.
    path: str
    # Such as "new" or "binary".
    remarks: list[str] = field(default_factory=list)
    lines: list[DiffLine] = field(default_factory=list, repr=False, compare=False)
    added: int = 0
    removed: int = 0
    # Its name before a rename.
    old_path: str = ""
    # Names what the file has become, and is the same in every diff that ends there.
    version: str = ""
    # As a unified diff.
    text: str = ""

    @property
    def is_new(self) -> bool:
        return "new" in self.remarks or "untracked" in self.remarks

    @property
    def is_deleted(self) -> bool:
        return "deleted" in self.remarks


class Commit(NamedTuple):
    id: str
    parents: tuple[str, ...]
    author: str
    authored: datetime | None
    committed: datetime | None
    message: str
    # Such as "on another branch".
    remark: str = ""

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


class Patch(NamedTuple):
    """One commit, or all that some commits or a working tree have changed."""

    name: str
    files: list[FileDiff]
    subject: str = ""
    author: str = ""
    time: datetime | None = None
    # The commit that its new lines are numbered by. Empty for a working tree.
    commit: str = ""
    remark: str = ""


class Work(NamedTuple):
    # Those of the scope that was asked for, the oldest first.
    patches: tuple[Patch, ...] = ()
    # What the person must know about these patches, or about there being none.
    remark: str = ""
    has_working_tree: bool = True
    # The whole change, whatever the scope.
    net: Sequence[FileDiff] = ()
    # The oldest first, without those that are superseded.
    commits: tuple[Commit, ...] = ()
    # The newest commit, which a verdict is about.
    head: str = ""
    # For a branch: what it is merged into, and how many commits there it lacks.
    target: str = ""
    behind: int = 0
    # Edits that the patches do not hold, and how many files beside those have some.
    uncommitted: Patch | None = None
    other_uncommitted: int = 0
    # The top of the checkout that has the work, if one has.
    folder: Path | None = None
    # git could not tell, so no patches does not mean no changes.
    is_unknown: bool = False

    @property
    def shown_patches(self) -> tuple[Patch, ...]:
        return (*self.patches, self.uncommitted) if self.uncommitted else self.patches


def short_commit(commit: str) -> str:
    return commit[:7]


def id_search_text(task_id: str) -> str:
    """What every message that names the task contains: a UUID is often cut to its first eight characters."""
    return task_id[:_DISTINCT_ID] if _UUID.fullmatch(task_id) else task_id


def is_everyday_id(task_id: str) -> bool:
    """Whether a message could well contain the id and mean something else."""
    return task_id.isalpha() or (len(task_id) < _DISTINCT_ID and _PLAIN_ID.fullmatch(task_id) is not None)


def names_task(message: str, task_id: str) -> bool:
    """Whether a message names the task.

    `task-7` is not in `task-70`. An id like `1` counts only as `Task: 1`, `task #1` or `[1] Subject`.
    """
    spellings = "|".join(map(re.escape, (task_id, id_search_text(task_id))))
    name = rf"(?:{spellings})(?![\w-]|\.\w)"
    if is_everyday_id(task_id):
        # Not "the task 3 times", and not the footnote "[3]".
        labelled = rf"(?<![\w-])task(?:[ -]id)?(?:: *#?| *#){name}"
        plain = rf"\Atask +{name}|(?<![\w-])task(?:[ -]id)? +{name}(?! +\w|[,/]\d)"
        pattern = rf"{labelled}|{plain}|\A\[{name}\]"
    else:
        pattern = rf"(?<![\w-]){name}"
    return re.search(pattern, message, re.IGNORECASE) is not None


def parse_diff(text: str) -> list[FileDiff]:
    """Reads git's unified format, with the prefixes a/ and b/."""
    return [_parse_file(part) for part in _FILE_START.split(text)[1:]]


def _parse_file(text: str) -> FileDiff:
    first, *rest = text.removesuffix("\n").split("\n")
    file = FileDiff(_header_path(first), text=text)
    lines, old, new = file.lines, 0, 0
    # Several times quicker than the class itself, which tells in a diff of 50,000 lines.
    make = tuple.__new__
    for line in rest:
        kind = line[:1] or " "
        if kind == "@" and (hunk := _HUNK.match(line)):
            old, new = int(hunk[1]), int(hunk[2])
            lines.append(DiffLine("@", new, hunk[3], old))
        elif not lines:
            _read_header_line(file, line)
        elif kind in "+- ":
            lines.append(
                make(DiffLine, (kind, old if kind == "-" else new, line[1:].removesuffix("\r"), old))
            )
            old, new = old + (kind != "+"), new + (kind != "-")
    file.added, file.removed = (sum(line[0] == kind for line in lines) for kind in "+-")
    return file


def _header_path(line: str) -> str:
    """The path in a `diff --git` line.

    Both halves name the same file, except in a rename, which has a line of its own further on.
    """
    names = line.removeprefix("diff --git ")
    return _unquoted(names[len(names) // 2 + 1 :]).removeprefix("b/")


def _unquoted(name: str) -> str:
    """A path that git may have quoted as C does."""

    def meaning(escape: re.Match[str]) -> str:
        if len(text := escape[0]) == 2:
            return _ESCAPED.get(text[1], text[1])
        return bytes(int(digits, 8) for digits in text.split("\\")[1:]).decode(errors="replace")

    return _ESCAPES.sub(meaning, name[1:-1]) if name.startswith('"') else name


def _read_header_line(file: FileDiff, line: str) -> None:
    if line.startswith(("rename to ", "copy to ")):
        file.path = _unquoted(line.partition(" to ")[2])
    elif line.startswith("rename from "):
        file.old_path = _unquoted(line.removeprefix("rename from "))
        file.remarks.append(f"was {file.old_path}")
    elif line.startswith(("new file", "deleted file", "Binary files")):
        file.remarks.append(line.split()[0].lower())
    elif line.startswith("new mode "):
        file.remarks.append(f"mode {line[-3:]}")
    elif line.startswith("index "):
        file.version = line.partition("..")[2].partition(" ")[0]
    if line.startswith(("new file", "deleted file", "index ")) and (
        kind := _KINDS_BY_MODE.get(line[-7:].strip())
    ):
        file.remarks.append(kind)


def change_runs(lines: Sequence[DiffLine]) -> Iterator[tuple[range, range]]:
    """Each run of changed lines, as the places of those removed and of those added."""
    for run in re.finditer(r"(?=[-+])(-*)(\+*)", "".join([line[0] for line in lines])):
        yield range(*run.span(1)), range(*run.span(2))


def likeness(one: str, other: str) -> float:
    """How much of their words two lines share, from 0 to 1."""
    words = [set(_WORD.findall(text[:_LONGEST_COMPARED].strip())) for text in (one, other)]
    return 2 * len(words[0] & words[1]) / max(len(words[0]) + len(words[1]), 1)


def changed_words(old: str, new: str) -> tuple[list[range], list[range]]:
    """The characters in which two versions of a line differ. Nothing, if they have little in common."""
    from difflib import SequenceMatcher  # Every start imports this module.

    if max(len(old), len(new)) > _LONGEST_COMPARED:
        return [], []
    words = [_WORD.findall(text) for text in (old, new)]
    starts = [[0, *accumulate(map(len, side))] for side in words]
    found: tuple[list[range], list[range]] = [], []
    for tag, *ends in SequenceMatcher(None, words[0], words[1], autojunk=False).get_opcodes():
        for side in (0, 1) if tag != "equal" else ():
            start, end = (starts[side][index] for index in ends[2 * side : 2 * side + 2])
            # A space or a dot between two changed words would only make them harder to read.
            if start < end and found[side] and start - found[side][-1].stop <= 1:
                start = found[side].pop().start
            found[side].extend([range(start, end)] if start < end else [])
    kept = len(old.strip()) - sum(map(len, found[0]))
    is_alike = kept >= 0.4 * min(len(old.strip()), len(new.strip()))
    return found if is_alike else ([], [])
