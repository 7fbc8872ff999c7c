"""A state file, as its text and the place of each ticket in that text."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from steroids_tui.formats.json_text.diagnosis import diagnose
from steroids_tui.formats.json_text.nodes import JsonObject
from steroids_tui.formats.json_text.splitting import DECODER, ListReader, skip_space, split_list, split_object
from steroids_tui.formats.ralph_team.values import Fields, fields_of, number_of
from steroids_tui.model.errors import BrokenFile
from steroids_tui.model.snapshot import Problem
from steroids_tui.model.text import quoted
from steroids_tui.model.times import parse_time
from steroids_tui.system.reading import TextFile
from steroids_tui.system.repeated_keys import UNIQUE_DECODER, RepeatedKey, Repeats, find_repeats

# Finding a problem's line means counting from the top, and a file of nothing but problems must still open.
_MOST_PLACED_PROBLEMS = 100


class Record(NamedTuple):
    number: str
    start: int
    text: str
    fields: Fields
    defect: str


@dataclass(frozen=True, eq=False)
class State:
    file: TextFile | None = None
    # By slot, which is the ticket's number unless the file has that number twice.
    records: Mapping[str, Record] = field(default_factory=dict)
    # The scripts keep the tickets in an object; the documented form has a list.
    is_live: bool = True
    agents: Fields = field(default_factory=dict)
    sprint: Fields = field(default_factory=dict)
    updated_at: datetime | None = None
    problems: tuple[Problem, ...] = ()

    def encoded_with(self, texts: Mapping[str, str]) -> bytes:
        """The file with these slots' records replaced, and every other byte as it was."""
        assert self.file
        pieces, position = [], 0
        for slot in sorted(texts, key=lambda slot: self.records[slot].start):
            record = self.records[slot]
            pieces += [self.file.text[position : record.start], texts[slot]]
            position = record.start + len(record.text)
        return self.file.encoding.encode("".join(pieces) + self.file.text[position:])


def parse_state(file: TextFile, earlier: State) -> State:
    if file == earlier.file:
        return earlier
    try:
        return _parse(file, earlier)
    except (ValueError, RecursionError) as error:
        raise diagnose(file, error) from None


def parse_object(file: TextFile | None, earlier: Fields) -> Fields:
    """Parses one of the team's small JSON files."""
    try:
        value = DECODER.decode(file.text) if file else {}
    except (ValueError, RecursionError) as error:
        assert file
        raise diagnose(file, error) from None
    if file and not isinstance(value, dict):
        raise BrokenFile(file.path, "it must be a JSON object", 1)
    return earlier if value == earlier else fields_of(value)


def _parse(file: TextFile, earlier: State) -> State:
    text, start = file.text, skip_space(file.text, 0)
    if not text.startswith("{", start):
        DECODER.decode(text)
        raise BrokenFile(file.path, "it must be a JSON object that holds tickets", 1)
    root, end = split_object(text, start, {})
    if (extra := skip_space(text, end)) < len(text):
        raise json.JSONDecodeError("Extra data", text, extra)
    members = {key: (position, value) for key, position, value in _placed_members(root, start)}
    problems: list[Problem] = []

    def report(position: int, cause: str, lines_below: int = 0) -> None:
        line = (
            text.count("\n", 0, position) + 1 + lines_below if len(problems) < _MOST_PLACED_PROBLEMS else None
        )
        problems.append(Problem(file.path, line, cause))

    def value_of(key: str) -> Any:
        return json.loads(members[key][1]) if key in members else None

    def object_of(key: str) -> Fields:
        if (value := value_of(key)) and not isinstance(value, dict):
            report(members[key][0], f'"{key}" must be an object')
        return fields_of(value)

    for name, place, value in _placed_members(root, start):
        if place != members[name][0]:
            report(place, f"{quoted(name)} is there twice, and only the later one counts")
        elif name != "tickets" and (found := find_repeats(value)):
            report(place, f"{quoted(name)} is flawed: {found.cause}", found.line_offset)
    position, tickets = members.get("tickets", (0, "null"))
    if tickets != "null" and tickets[0] not in "[{":
        line = text.count("\n", 0, position) + 1
        raise BrokenFile(file.path, '"tickets" must be an object or a list', line)
    if members and not members.keys() & {"tickets", "agents", "sprint"}:
        report(start, 'it has no "tickets"')
    entries = list(_placed_tickets(text, position)) if tickets != "null" else []
    last_places = {key: place for key, place, _ in entries}
    known = {record.text: record.fields for record in earlier.records.values() if not record.defect}
    doubled = {key for key, place, _ in entries if key is not None and last_places[key] != place}
    records: dict[str, Record] = {}
    repeats: Counter[str] = Counter()
    for index, (key, place, item) in enumerate(entries, 1):
        if key is not None and last_places[key] != place:
            report(place, f"ticket {quoted(key)} is there twice, and only the later one counts")
        elif not item.startswith("{"):
            report(place, f"ticket {quoted(key) if key else f'{index} of the list'} is not a JSON object")
        else:
            fields, found = (known[item], None) if item in known else _read_ticket(item)
            slot = number = number_of(fields.get("issue_number") if key is None else key) or f"item-{index}"
            while slot in records:
                repeats[number] += 1
                slot = f"{number}~{repeats[number] + 1}"
            defect = "another ticket has the same key" if key in doubled else ""
            if found:
                defect = found.cause
                report(place, f"ticket {quoted(number)} is flawed: {defect}", found.line_offset)
            records[slot] = Record(number, place, item, fields, defect)
    modified = datetime.fromtimestamp(file.stamp[2] / 1e9, UTC) if file.stamp else None
    agents, sprint = object_of("agents"), object_of("sprint")
    updated_at = parse_time(value_of("last_updated")) or modified
    return State(file, records, tickets[0] != "[", agents, sprint, updated_at, tuple(problems))


def _read_ticket(item: str) -> tuple[Fields, Repeats | None]:
    try:
        return UNIQUE_DECODER.decode(item), None
    except RepeatedKey:
        return json.loads(item), find_repeats(item)


def _placed_members(node: JsonObject, start: int) -> Iterator[tuple[str, int, str]]:
    """Each key, with where its value starts and the value's text."""
    position = start + 1
    for gap, (key, label, value) in zip(node.gaps, node.members, strict=False):
        assert isinstance(value, str)
        position += len(gap) + len(label)
        yield key, position, value
        position += len(value)


def _placed_tickets(text: str, start: int) -> Iterator[tuple[str | None, int, str]]:
    if text[start] == "{":
        yield from _placed_members(split_object(text, start, {})[0], start)
        return
    node, position = split_list(text, start, ListReader())[0], start + 1
    for gap, item in zip(node.gaps, node.items, strict=False):
        yield None, position + len(gap), item
        position += len(gap) + len(item)
