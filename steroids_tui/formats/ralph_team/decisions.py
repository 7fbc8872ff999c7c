"""The architect's decision records."""

import re
from typing import NamedTuple

from steroids_tui.model.text import clean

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
