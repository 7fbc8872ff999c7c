"""Reading progress.txt, and wording a note for it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from steroids_tui.formats.ralph_team.values import line_of, number_of, without_credentials
from steroids_tui.model.tasks import Actor, ActorKind, AuditEntry, Verdict
from steroids_tui.model.text import clean
from steroids_tui.model.times import parse_time
from steroids_tui.system.reading import Encoding, TextFile

_SCRIPTS = Actor(ActorKind.SYSTEM, "ralph")
_NOTE_HEADERS = {
    ActorKind.HUMAN: "Human Note",
    ActorKind.MODEL: "Agent Note",
    ActorKind.SYSTEM: "System Note",
}
_NOTE_KINDS = {header: kind for kind, header in _NOTE_HEADERS.items()}
_QUOTE = "  > "
_VERDICTS = {"APPROVED": Verdict.APPROVED, "CHANGES REQUESTED": Verdict.REJECTED, "CLOSED": None}

# A header or an event starts in the first column, so nothing that is indented can pass for one.
_LANDMARK = re.compile(r"\n((?:---|===) [^\n]*|PR #[^\n]*|Guardrail: [^\n]*)")
_REVIEW = re.compile(rf"PR #(\d+) \((.*)\): ({'|'.join(_VERDICTS)}) at (\S[^()]{{0,60}})")
_GUARDRAIL = re.compile(r"Guardrail: ticket #(\S+) (.*) at (\S.{0,60})")
_TICKET = re.compile(r"\b(?:Issue|Ticket)s? ?#(\w[\w.-]*)((?:(?:,| and| &|, and) #\d+)*)", re.IGNORECASE)
_PULL_REQUEST = re.compile(r"\bPR ?#(\d+)", re.IGNORECASE)
_AFTER_ROLE = re.compile(r":| \|| Iteration\b")
_FIELD = re.compile(r"^\**(Timestamp|Ticket|Agent|Branch|Author|State file)\**:\**(.*)\n?", re.M | re.I)


class Entry(NamedTuple):
    shown: AuditEntry
    tickets: tuple[str, ...] = ()
    pull_request: str = ""
    pull_request_title: str = ""
    branch: str = ""
    # Set for a note that this program wrote, which is about one run's ticket. Empty for the main run.
    state_file: str | None = None


@dataclass(frozen=True, eq=False)
class Journal:
    """The journal's entries, in the file's order: the agents' clocks are too unreliable to sort by."""

    entries: tuple[Entry, ...] = ()
    encoding: Encoding = field(default_factory=Encoding)
    line_end: str = "\n"
    # Each entry by its text, so that a reload parses only the new ones.
    known: Mapping[tuple[str, str], Entry] = field(default_factory=dict)

    def encoded(self, text: str) -> bytes:
        return text.replace("\n", self.line_end).encode(self.encoding.codec)


def read_journal(file: TextFile | None, earlier: Journal) -> Journal:
    if file is None:
        return Journal()
    blocks = _blocks(file.text)
    known = {block: earlier.known.get(block) or _entry(*block) for block in blocks}
    line_end = "\r\n" if "\r\n" in file.text[-4096:] else "\n"
    return Journal(tuple(known[block] for block in blocks), file.encoding, line_end, known)


def parse_journal(text: str) -> list[Entry]:
    return [_entry(*block) for block in _blocks(text)]


def note_text(author: Actor, now: datetime, note: str, number: str = "", state_file: str = "") -> str:
    """A note as the text to append to the journal.

    It starts with a line break, in case the file does not end with one.
    """
    lines = [
        f"--- {_NOTE_HEADERS[author.kind]}{f' | Issue #{number}' if number else ''} ---",
        f"Timestamp: {now.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
        f"Author: {line_of(author.name)}",
        *([f"State file: {line_of(state_file)}"] if state_file else []),
        "Note:",
        *(f"{_QUOTE}{line}".rstrip() for line in clean(note).splitlines()),
    ]
    return "\n" + "\n".join(lines) + "\n"


def _blocks(text: str) -> list[tuple[str, str]]:
    """Each entry's first line and body. What follows an event still belongs to the entry before it."""
    opening, *parts = _LANDMARK.split("\n" + clean(text))
    body = [opening]
    blocks = [("", body)]
    for line, rest in zip(map(str.rstrip, parts[::2]), parts[1::2], strict=True):
        if _header_in(line):
            blocks.append((line, body := [rest]))
        elif _REVIEW.fullmatch(line) or _GUARDRAIL.fullmatch(line):
            blocks.append((line, []))
            body.append(rest)
        else:
            body += ["\n", line, rest]
    loose = "\n".join(line for line in "".join(blocks[0][1]).split("\n") if not line.startswith("#")).strip()
    headed = [(line, "".join(pieces).strip("\n")) for line, pieces in blocks[1:]]
    return [("", loose), *headed] if loose else headed


def _header_in(line: str) -> str:
    is_marked = line.startswith(("--- ", "=== ")) and line.endswith(f" {line[:3]}")
    return line[4:-4].strip() if is_marked and line.strip("-= ") else ""


def _entry(line: str, body: str) -> Entry:
    line, body = without_credentials(line), without_credentials(body)
    if review := _REVIEW.fullmatch(line):
        number, title, verdict, time = review.groups()
        reviewer, heading = Actor(ActorKind.MODEL, "reviewer"), f"PR #{number} {verdict.lower()}"
        shown = AuditEntry("", None, parse_time(time), reviewer, _VERDICTS[verdict], title, heading)
        return Entry(shown, pull_request=number_of(number), pull_request_title=title)
    if guardrail := _GUARDRAIL.fullmatch(line):
        number, what, time = guardrail.groups()
        shown = AuditEntry("", None, parse_time(time), _SCRIPTS, None, f"#{number} {what}", "Guardrail")
        return Entry(shown, (number_of(number),))
    return _headed_entry(_header_in(line), body)


def _headed_entry(header: str, body: str) -> Entry:
    found = {match[1].lower(): match for match in reversed(list(_FIELD.finditer(body)))}
    fields = {key: match[2].strip() for key, match in found.items()}
    time = parse_time(fields["timestamp"]) if "timestamp" in fields else None
    kind, _, number = header.partition(" | Issue #")
    if kind in _NOTE_KINDS and "author" in fields:
        lines = (line for line in body.split("\n") if line != "Note:" and not _FIELD.match(line))
        note = "\n".join("" if line == _QUOTE.rstrip() else line.removeprefix(_QUOTE) for line in lines)
        shown = AuditEntry("", None, time, Actor(_NOTE_KINDS[kind], fields["author"]), None, note, "Note")
        return Entry(shown, (number,) if number else (), state_file=fields.get("state file", ""))
    if time:
        body = body[: found["timestamp"].start()] + body[found["timestamp"].end() :]
    named = _TICKET.search(header) or _TICKET.match(f"Ticket #{fields.get('ticket', '').lstrip('#')}")
    numbers = (named[1].rstrip("."), *re.findall(r"\d+", named[2])) if named else ()
    pull_request = _PULL_REQUEST.search(header)
    return Entry(
        AuditEntry("", None, time, _author(header), None, body.strip("\n").rstrip(), header or "Journal"),
        tuple(dict.fromkeys(map(number_of, numbers))),
        number_of(pull_request[1]) if pull_request else "",
        branch=fields.get("branch", "").strip("`"),
    )


def _author(header: str) -> Actor:
    """Who wrote an entry. A header that names no role is the scripts' own."""
    role, *context = _AFTER_ROLE.split(header, maxsplit=1)
    name = "-".join(role.lower().split()).removesuffix("-agent")
    return Actor(ActorKind.MODEL, name) if name and (context or role.endswith(" Agent")) else _SCRIPTS
