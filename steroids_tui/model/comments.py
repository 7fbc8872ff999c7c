"""Comments on lines of a diff: how they are written into a note, read back, and found in a later diff."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from steroids_tui.model.diffs import DiffLine, FileDiff, short_commit
from steroids_tui.model.text import clean_line

_MOST_QUOTED = 200
_LONGEST_QUOTE = 500
# A format may put a sentence of its own in front, on the same line.
_INTRO = re.compile(
    r"(?:^|(?<=[.:] ))Comments on the code(?: at commit ([0-9a-f]{7,64}))?:[ \t]*\n\s*(?=\[\d)", re.MULTILINE
)
_HEADING = re.compile(
    r"\[(\d{1,9})\] (.+?)(?::(\d{1,9})(?:-(\d{1,9}))?( \(removed lines?\))?| \(the whole file\))"
    r"(?: in commit ([0-9a-f]{7,64}))?[ \t]*"
)


class Comment(NamedTuple):
    path: str
    # Zero for the whole file. They count in the old file if all the lines were removed.
    first: int = 0
    last: int = 0
    # The lines, each after its sign.
    code: tuple[str, ...] = ()
    # The commit that numbers the lines, if they were in one.
    commit: str = ""
    text: str = ""

    @property
    def is_on_removed(self) -> bool:
        return bool(self.code) and all(line.startswith("-") for line in self.code)

    @property
    def place(self) -> "Comment":
        """All but its text, which tells it from the other comments of a draft."""
        return self._replace(text="")

    @property
    def lines(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first}-{self.last}"

    @property
    def where(self) -> str:
        if not self.first:
            return f"{clean_line(self.path)} (the whole file)"
        removed = f" (removed line{'s' * (self.first != self.last)})" if self.is_on_removed else ""
        return f"{clean_line(self.path)}:{self.lines}{removed}"

    @property
    def quotation(self) -> str:
        return "\n".join(f"> {line}" for line in self.code)


class Feedback(NamedTuple):
    """A note and the comments that go with it."""

    note: str = ""
    comments: tuple[Comment, ...] = ()
    # The newest commit when it was written.
    commit: str = ""

    @property
    def text(self) -> str:
        """As one note, which a coder can act on with nothing else at hand."""
        parts, head = [self.note.strip()], short_commit(self.commit)
        if self.comments:
            parts.append(f"Comments on the code at commit {head}:" if head else "Comments on the code:")
        for number, one in enumerate(sorted(self.comments), 1):
            own = short_commit(one.commit)
            heading = (
                f"[{number}] {one.where}{f' in commit {own}' if one.first and own not in ('', head) else ''}"
            )
            parts += [f"{heading}\n{one.quotation}".rstrip("\n"), one.text.strip()]
        return "\n\n".join(filter(None, parts))


def comment_on(file: FileDiff, lines: Sequence[DiffLine], commit: str) -> Comment:
    """A comment without its text. With no lines, it is on the file."""
    lines = [line for line in lines if line.kind != "@"]
    if not lines:
        return Comment(file.path)
    numbered = [line for line in lines if line.kind != "-"] or lines
    code = tuple(line.kind + _quoted(line.text) for line in lines[:_MOST_QUOTED])
    return Comment(file.path, numbered[0].number, numbered[-1].number, code, short_commit(commit))


def _quoted(text: str) -> str:
    """A line as it comes back from any format's note."""
    return "\t".join(map(clean_line, text[:_LONGEST_QUOTE].split("\t"))).rstrip()


def read_feedback(text: str) -> Feedback:
    """Reads what `Feedback.text` wrote. Whatever is not a comment's heading or code stays as text."""
    text = text.replace("\r\n", "\n")
    if not (intro := _INTRO.search(text)):
        return Feedback(text.strip())
    note = [text[: intro.start()]]
    found: list[tuple[re.Match[str], list[str], list[str]]] = []
    before = ""
    for line in text[intro.end() :].split("\n"):
        heading = None if before.strip() else _HEADING.fullmatch(line)
        if heading and (not found or int(heading[1]) > int(found[-1][0][1])):
            found.append((heading, [], []))
        elif not found:
            note.append(line)
        elif line.startswith(">") and not found[-1][2]:
            found[-1][1].append(line[2:] or " ")
        else:
            found[-1][2].append(line)
        before = line
    head = intro[1] or ""
    comments = (
        Comment(
            heading[2],
            int(heading[3] or 0),
            int(heading[4] or heading[3] or 0),
            tuple(code),
            heading[6] or head if heading[3] else "",
            "\n".join(words).strip(),
        )
        for heading, code, words in found
    )
    return Feedback("\n".join(note).strip(), tuple(comments), head)


def without_code(notes: str) -> str:
    """A note with each of its comments in one paragraph, for a history that is read at a glance."""
    note, comments, _ = read_feedback(notes)
    lines = [note, *(f"● {one.where}  {one.text}" for one in comments)]
    return "\n".join(filter(None, lines)) if comments else notes


def find_lines(comment: Comment, file: FileDiff, *, among_removed: bool = False) -> range | None:
    """Where the code of a comment is in a file's diff, wherever it has moved: the nearest place, if several.

    `among_removed` looks for code that this diff takes out.
    """
    other_side = "+" if among_removed or comment.is_on_removed else "-"
    wanted = [line[1:] for line in comment.code if comment.is_on_removed or line[0] != "-"]
    if not wanted:
        return None
    lines = file.lines
    # The word is a quick test, which spares nearly every line of a large file the exact one.
    word = max(re.findall(r"\w+", wanted[0]), key=len, default="")
    starts = [
        place for place, line in enumerate(lines) if word in line.text and line.kind not in (other_side, "@")
    ]
    for start in sorted(starts, key=lambda place: abs(lines[place].number - comment.first)):
        places = (place for place in range(start, len(lines)) if lines[place].kind not in (other_side, "@"))
        pairs = zip(wanted, places, strict=False)
        alike = list(takewhile(lambda pair: _quoted(lines[pair[1]].text).split() == pair[0].split(), pairs))
        if len(alike) == len(wanted):
            return range(start, alike[-1][1] + 1)
    return None


def nearest_line(number: int, file: FileDiff) -> int | None:
    """The place of the line that is nearest to a number, a changed one if there are two."""
    places = (place for place, line in enumerate(file.lines) if line.kind != "@")
    lines = file.lines
    return min(
        places, key=lambda place: (abs(lines[place].number - number), lines[place].kind != "+"), default=None
    )


class Draft(NamedTuple):
    """A person's review of one task, until it is sent."""

    note: str = ""
    comments: tuple[Comment, ...] = ()
    # Each file that is marked as viewed, with the version of it that was.
    viewed: frozenset[tuple[str, str]] = frozenset()
    # The length of the task's history when an undone rejection was last taken back into the draft.
    restored_at: int = 0

    def with_comment(self, comment: Comment) -> "Draft":
        """With the comment in place of any on the same lines. One without text is removed."""
        others = tuple(one for one in self.comments if one.place != comment.place)
        return self._replace(comments=(*others, comment) if comment.text.strip() else others)

    def after(self, old: "Draft", new: "Draft") -> "Draft":
        """With the changes that lead from `old` to `new`, so that another window's changes stay."""
        draft = self._replace(
            note=self.note if new.note == old.note else new.note,
            comments=tuple(one for one in self.comments if one in new.comments or one not in old.comments),
            viewed=self.viewed - (old.viewed - new.viewed) | (new.viewed - old.viewed),
            restored_at=self.restored_at if new.restored_at == old.restored_at else new.restored_at,
        )
        for comment in new.comments:
            draft = draft if comment in old.comments else draft.with_comment(comment)
        return draft
