"""The work done for a task, as diffs."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

_HUNK = re.compile(r"@@ -(\d{1,18})(?:,\d+)? \+(\d{1,18})(?:,\d+)? @@ ?(.*)")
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


class DiffLine(NamedTuple):
    # "+", "-", " ", or "@" between hunks.
    kind: str
    number: int
    text: str


@dataclass
class FileDiff:
    path: str
    # Such as "new" or "binary".
    remarks: list[str] = field(default_factory=list)
    lines: list[DiffLine] = field(default_factory=list)
    added: int = 0
    removed: int = 0


class Patch(NamedTuple):
    """One commit, or all that a branch or a working tree has changed."""

    name: str
    files: list[FileDiff]
    subject: str = ""
    author: str = ""
    time: datetime | None = None


class Work(NamedTuple):
    patches: tuple[Patch, ...] = ()
    # What the person must know about these patches, or about there being none.
    remark: str = ""
    has_working_tree: bool = True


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
    files: list[FileDiff] = []
    old = new = 0
    in_hunk = False
    for line in text.removesuffix("\n").split("\n"):
        if line.startswith("diff --git "):
            files.append(FileDiff(_header_path(line)))
            in_hunk = False
        elif not files:
            continue
        elif hunk := line.startswith("@@") and _HUNK.match(line):
            old, new, in_hunk = int(hunk[1]), int(hunk[2]), True
            files[-1].lines.append(DiffLine("@", new, hunk[3]))
        elif not in_hunk:
            _read_header_line(files[-1], line)
        elif (kind := line[:1] or " ") in "+- ":
            file = files[-1]
            file.lines.append(DiffLine(kind, old if kind == "-" else new, line[1:].removesuffix("\r")))
            file.added += kind == "+"
            file.removed += kind == "-"
            old, new = old + (kind != "+"), new + (kind != "-")
    return files


def _header_path(line: str) -> str:
    """The path in a `diff --git` line.

    Both halves name the same file, except in a rename, which has a line of its own further on.
    """
    names = line.removeprefix("diff --git ")
    return names[len(names) // 2 + 1 :].strip('"').removeprefix("b/")


def _read_header_line(file: FileDiff, line: str) -> None:
    if line.startswith(("rename to ", "copy to ")):
        file.path = line.partition(" to ")[2].strip('"')
    elif line.startswith("rename from "):
        file.remarks.append(f"was {line.removeprefix('rename from ')}")
    elif line.startswith(("new file", "deleted file", "Binary files")):
        file.remarks.append(line.split()[0].lower())
    elif line.startswith("new mode "):
        file.remarks.append(f"mode {line[-3:]}")
