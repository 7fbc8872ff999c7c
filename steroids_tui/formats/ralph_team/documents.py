"""The team's texts, such as the architect's decision records, for reading in the app."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import PurePath
from typing import NamedTuple

from steroids_tui.formats.ralph_team import locations
from steroids_tui.formats.ralph_team.folder import TeamFolder
from steroids_tui.formats.ralph_team.team import RunState, Team
from steroids_tui.formats.ralph_team.tickets import status_in, ticket_of
from steroids_tui.formats.ralph_team.values import Fields, label_of, line_of, text_of, without_credentials
from steroids_tui.model.details import Document
from steroids_tui.model.errors import NotFound
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import clean, counted

_LARGEST_DOCUMENT = 8 << 20
_PLAIN_FILES = (
    ("Journal", locations.JOURNAL, "text"),
    ("Design system", locations.DESIGN_SYSTEM, "json"),
    ("API contract", locations.API_CONTRACT, "yaml"),
    ("Config", locations.CONFIG, "json"),
)
_BRIEF_PARTS = {
    "ticket_body": "",
    "acceptance_criteria": "Acceptance criteria",
    "architectural_notes": "From the architect",
    "notes": "From the architect",
}


def project_documents(team: Team) -> Iterator[Document]:
    folder = team.folder
    if folder.state_names():
        yield Document("Sprint", lambda: "\n\n".join(map(_sprint_page, team.runs())))
    if os.path.lexists(folder.path / locations.DECISIONS):
        yield Document("Decision records", lambda: decisions_page(_read(folder, locations.DECISIONS)))
    yield from (_role_notes(folder, name) for name in folder.names(locations.ROLE_NOTES, ".md"))
    for title, name, language in _PLAIN_FILES:
        if os.path.lexists(folder.path / name):
            yield Document(title, partial(_read, folder, name), language)


def task_documents(folder: TeamFolder, task: Task) -> Iterator[Document]:
    if page := _brief_page(ticket_of(task).brief):
        yield Document("Assignment", lambda: page, is_inline=True)
    present = folder.names(locations.ROLE_NOTES, ".md")
    names = (f"{locations.ROLE_NOTES}/{role}.md" for role in locations.role_spellings(task.assignee))
    if name := next((name for name in names if name in present), None):
        yield _role_notes(folder, name)


def _role_notes(folder: TeamFolder, name: str) -> Document:
    return Document(f"Notes of {PurePath(name).stem}", partial(_read, folder, name))


def _read(folder: TeamFolder, name: str) -> str:
    file = folder.read(name, lossy=True, limit=_LARGEST_DOCUMENT)
    if file is None:
        raise NotFound(f"{locations.TEAM_FOLDER}/{name} does not exist.")
    return without_credentials(file.text)


def _brief_page(brief: Fields) -> str:
    parts = []
    for key, heading in _BRIEF_PARTS.items():
        if value := brief.get(key):
            text = (
                "\n".join(f"- {line_of(one)}" for one in value) if isinstance(value, list) else text_of(value)
            )
            parts.append(f"**{heading}**\n\n{text}" if heading else text)
    return "\n\n".join(parts)


def _sprint_page(one: RunState) -> str:
    run, state, error = one
    counts = Counter(status_in(record.fields) for record in state.records.values())
    tally = ", ".join(f"{count:,} {status}" for status, count in counts.most_common())
    updated = f" Updated {state.updated_at.astimezone():%Y-%m-%d %H:%M}." if state.updated_at else ""
    parts = [
        f"# Sprint in {line_of(run.file)}",
        error.message if error else "",
        f"{counted(len(state.records), 'ticket')}{f': {tally}' if tally else ''}.{updated}",
    ]
    if state.sprint:
        parts += ["## As the team recorded it", "Its status and counters often lag.", _listed(state.sprint)]
    if state.agents:
        parts += ["## Agents", _listed(state.agents, are_names=True)]
    return "\n\n".join(filter(None, parts))


def _listed(fields: Fields, indent: str = "", *, are_names: bool = False) -> str:
    lines = []
    for key, value in fields.items():
        start = f"{indent}- **{line_of(key) if are_names else label_of(key)}:**"
        if isinstance(value, dict) and not indent and all(isinstance(one, dict) for one in value.values()):
            lines += [start, _listed(value, "  ", are_names=True)]
        elif isinstance(value, dict):
            facts = (
                f"{label_of(name).lower()} {line_of(one)}" for name, one in value.items() if line_of(one)
            )
            lines.append(f"{start} {', '.join(facts)}")
        elif line_of(value):
            lines.append(f"{start} {line_of(value)}")
    return "\n".join(filter(None, lines))


_HEADING = re.compile(r"##\s")
_NUMBERED = re.compile(r"ADR[- ]?(\d+[a-z]?)\b[\s:.\u2013\u2014-]*", re.IGNORECASE)
# The colon is inside the bold in one form, and outside it in the other.
_FIELD = re.compile(r"(?:[-*] )?\*\*([^*:]{1,40})(?::\*\*|\*\*:)")
_FENCES = ("```", "~~~")


class DecisionRecord(NamedTuple):
    # Such as ADR-002b. It may be empty, and two records may share one.
    id: str
    title: str
    status: str
    date: str
    # Markdown, with each field as a paragraph.
    body: str

    @property
    def heading(self) -> str:
        return ": ".join(filter(None, (self.id, self.title)))


def parse_decisions(text: str) -> tuple[str, list[DecisionRecord]]:
    """The preamble and the records."""
    parts: list[tuple[str, list[str], dict[str, str]]] = [("", [], {})]
    fence = ""
    for line in clean(text).split("\n"):
        _, lines, fields = parts[-1]
        # A numbered heading counts even in a code block, so that one left open hides no record.
        if _HEADING.match(line) and (not fence or _NUMBERED.match(line, 3)):
            parts.append((line[3:].strip(), [], {}))
            fence = ""
            continue
        if (mark := line.lstrip()[:3]) in _FENCES and fence in ("", mark):
            fence = "" if fence else mark
        elif not fence and (labelled := _FIELD.match(line)):
            fields.setdefault(labelled[1].strip().lower(), line[labelled.end() :].strip())
            lines += [""] if lines and lines[-1] else []
        lines.append(line)
    return _without_rule(parts[0][1]), [_record(*part) for part in parts[1:]]


def decisions_page(text: str) -> str:
    """The file as Markdown, with a list of its records in front."""
    preamble, records = parse_decisions(text)
    index = [
        f"- {one.heading}"
        + (f" ({facts})" if (facts := ", ".join(filter(None, (one.status, one.date)))) else "")
        for one in records
    ]
    pages = [f"## {one.heading}\n\n{one.body}" for one in records]
    return "\n\n".join(filter(None, (preamble, "\n".join(index) or "No decision is recorded yet.", *pages)))


def _record(heading: str, lines: list[str], fields: dict[str, str]) -> DecisionRecord:
    numbered = _NUMBERED.match(heading)
    word, space, rest = fields.get("status", "").partition(" ")
    return DecisionRecord(
        f"ADR-{numbered[1]}" if numbered else "",
        heading[numbered.end() :] if numbered else heading,
        word.lower() + space + rest,
        fields.get("date", ""),
        _without_rule(lines),
    )


def _without_rule(lines: list[str]) -> str:
    text = "\n".join(lines).strip("\n").rstrip()
    return f"\n{text}".removesuffix("\n---").strip("\n")
