"""`dispute.md`, the readable log derived from the disputes."""

import re
from collections.abc import Iterator, Sequence

from steroids_tui.model.disputes import Decision, Dispute
from steroids_tui.model.errors import BrokenFile
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.text import clean, clean_line
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.locking import retrying
from steroids_tui.system.reading import Encoding, TextFile, read_text
from steroids_tui.system.writing import replace_file

LOG_NAME = "dispute.md"
_START = "<!-- steroids-tui:disputes:start -->"
_END = "<!-- steroids-tui:disputes:end -->"


def write_dispute_log(boundary: Boundary, snapshot: Snapshot) -> None:
    """Rewrites the part between our markers. Whatever a person wrote around it stays."""
    path = boundary.root / LOG_NAME

    def rewrite() -> None:
        boundary.resolve(LOG_NAME)
        file = read_text(path) or TextFile(path, "", Encoding(), None)
        text = _with_block(file, _body([_entry(one, snapshot) for one in snapshot.disputes.values()]))
        replace_file(path, file.encoding.encode(text), expected=file.stamp)

    retrying(path, rewrite)


def merge_dispute_logs(base: TextFile, ours: TextFile, theirs: TextFile) -> bytes:
    """Merges the entries by their dispute. Raises BrokenFile if both sides have written around them."""
    files = (base, ours, theirs)
    old, mine, other = (_with_block(file, "").replace("\r\n", "\n") for file in files)
    if mine != other and old not in (mine, other):
        raise BrokenFile(ours.path, "both sides have changed the notes around the disputes")
    earlier, own, their = (_entries(file.text.replace("\r\n", "\n")) for file in files)
    entries = [
        own[key] if their.get(key) in (None, earlier.get(key)) else their[key]
        for key in own | their
        if key not in earlier or (key in own and key in their)
    ]
    return ours.encoding.encode(_with_block(theirs if mine == old != other else ours, _body(entries)))


def _entries(text: str) -> dict[str, str]:
    """The entries of a log, by the line that names their dispute."""
    block = text.partition(_START)[2].partition(_END)[0]
    entries = re.findall(r"^### .*\n(?:(?!#).*\n)*", block, re.MULTILINE)
    return {one.partition(_item("Dispute", ""))[2].partition("\n")[0]: one.rstrip("\n") for one in entries}


def _with_block(file: TextFile, body: str) -> str:
    text = file.text
    line_end = "\r\n" if "\r\n" in text else "\n"
    block = f"{_START}\n{body}\n{_END}".replace("\n", line_end)
    start, end = text.find(_START), text.find(_END)
    if start < 0 and end < 0:
        gap = "" if not text else line_end if text.endswith("\n") else line_end * 2
        return f"{text}{gap}{block}{line_end}"
    if text.count(_START) != 1 or text.count(_END) != 1 or end < start:
        raise BrokenFile(file.path, f"it needs one {_START} line and, after it, one {_END} line")
    return text[:start] + block + text[end + len(_END) :]


def _body(entries: Sequence[str]) -> str:
    lines = [
        "# Disputes",
        "Made from `.steroids/disputes.json`. Write your own notes above or below the marked part.",
    ]
    for heading, is_resolved in (("Open", False), ("Resolved", True)):
        own = [one for one in entries if (f"\n{_item('Outcome', '')}" in one) == is_resolved]
        lines += [f"## {heading} ({len(own)})", *own]
    return "\n\n".join(lines)


def _entry(dispute: Dispute, snapshot: Snapshot) -> str:
    task = snapshot.tasks.get(dispute.task_id)
    heading = f"### {_inert(clean_line(task.title)) if task else 'A deleted task'}\n"
    return "\n".join([heading, *(_item(label, text) for label, text in _facts(dispute) if text)])


def _facts(dispute: Dispute) -> Iterator[tuple[str, str]]:
    yield "Task", dispute.task_id
    yield "Dispute", f"{dispute.id} ({dispute.type})"
    yield "Opened", f"{dispute.created_at:%Y-%m-%d} by {dispute.created_by}" if dispute.created_at else ""
    yield "Reason", dispute.reason
    yield "Coder's position", dispute.coder_position
    yield "Reviewer's position", dispute.reviewer_position
    if not dispute.is_open:
        custom = dispute.resolution == Decision.CUSTOM
        yield (
            "Outcome",
            "custom decision"
            if custom
            else f"for the {dispute.resolution}"
            if dispute.resolution
            else "closed",
        )
        yield "Notes", dispute.resolution_notes
        yield (
            "Resolved",
            f"{dispute.resolved_at:%Y-%m-%d} by {dispute.resolved_by}" if dispute.resolved_at else "",
        )


def _item(label: str, text: str) -> str:
    return f"- **{label}:** " + re.sub(r"\n(?=.)", "\n  ", _inert(clean(text)))


def _inert(text: str) -> str:
    """Escapes outside text, so that it cannot forge a marker."""
    return text.replace("<!--", "&lt;!--")
