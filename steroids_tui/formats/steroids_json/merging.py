"""A three-way merge of two versions of a state file, by id and by field.

What only one side has changed keeps that side's bytes. What both have changed in different ways is kept
twice, in the record's `clashes`.
"""

import heapq
import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from steroids_tui.formats.json_text.document import Document
from steroids_tui.formats.json_text.nodes import JsonList, JsonObject, Layout
from steroids_tui.formats.json_text.splitting import ListReader, split_object
from steroids_tui.formats.steroids_json.state_file import is_known_version
from steroids_tui.formats.steroids_json.views import CLASHES, WORKFLOW, Record, read_history, text_of
from steroids_tui.model.clashes import Clash
from steroids_tui.model.errors import BrokenFile
from steroids_tui.model.text import quoted
from steroids_tui.model.times import LONG_AGO, parse_time
from steroids_tui.system.reading import DEEPEST_JSON, TextFile, nests_too_deeply
from steroids_tui.system.repeated_keys import refuse_repeats

# Each record's text by its id, in the file's order.
Records = dict[str, str]

_ABSENT: Any = object()
# These describe one attempt at a task, so they come from the side whose status stands.
_WITH_STATUS = ("status", "checks", "reviewedBy", "lock")
_RESOLUTION = ("resolution", "resolutionNotes", "status", "resolvedBy", "resolvedAt")


class _Clashing(Exception):
    """Both sides have changed a value, in different ways."""


class Merged(NamedTuple):
    data: bytes
    # What the person should hear of.
    remarks: list[str]
    # The clashes that our side did not have.
    clashes: Sequence[Clash] = ()


def merge_documents(base: TextFile, ours: TextFile, theirs: TextFile, keys: Sequence[str]) -> Merged:
    """Merges files that hold these lists. Raises BrokenFile if that cannot be done safely."""
    # Git gives an empty base for a file that both sides have added.
    base = base if base.text else TextFile(base.path, "{}", base.encoding, None)
    base, theirs = (_with_line_ends_of(ours, file) for file in (base, theirs))
    documents = [_parsed(file, keys) for file in (base, ours, theirs)]
    result, remarks = _with_top_level(documents, keys), []
    ids: dict[str, str] = {}
    sides = {key: [_records(document, key, ids) for document in documents] for key in keys}
    merged = {key: _merge_records(sides[key], result.record_layout(key), key) for key in keys}
    if "sections" in merged:
        _mend_sections(merged["sections"], sides["sections"], merged["tasks"], result)
    for key in keys:
        order, is_contested = _order(sides[key], merged[key])
        if is_contested:
            remarks.append(f"Both sides have reordered the {key}. The order of the side merged into stands.")
        if (items := [merged[key][one] for one in order]) != result.records(key).items:
            result = result.with_records(key, items)
    return Merged(result.encode(), remarks)


def _with_line_ends_of(ours: TextFile, file: TextFile) -> TextFile:
    """An editor that has changed a side's line ends has changed no record, and must not mix them in ours."""
    if (has_crlf := "\r\n" in ours.text) == ("\r\n" in file.text):
        return file
    return replace(
        file, text=file.text.replace("\n", "\r\n") if has_crlf else file.text.replace("\r\n", "\n")
    )


def document_of(file: TextFile, keys: Sequence[str]) -> Document:
    """A file that holds these lists. One with a single list may be just that list."""
    return Document.parse(file, dict.fromkeys(keys, ListReader()), keys[0] if len(keys) == 1 else "")


def _parsed(file: TextFile, keys: Sequence[str]) -> Document:
    document = document_of(file, keys)
    refuse_repeats(file)
    if not is_known_version(version := document.value("version")):
        raise BrokenFile(file.path, f"it has version {json.dumps(version)}, and only version 1 can be merged")
    return document


def _records(document: Document, key: str, ids: dict[str, str]) -> Records:
    """`ids` remembers each text's id, since most records are the same on all three sides."""
    records: Records = {}
    copies: Counter[str] = Counter()
    for item in document.records(key).items:
        if item not in ids:
            value = json.loads(item)
            if nests_too_deeply(value):
                raise BrokenFile(document.path, f"its values are nested more than {DEEPEST_JSON} deep")
            ids[item] = text_of(value.get("id")) if type(value) is dict else ""
        if not (record_id := ids[item]):
            # With no id, a record is known by its content, and an edit is a deletion and an addition.
            copies[content := _canonical(json.loads(item))] += 1
            record_id = f"\0{copies[content]} {content}"
        if record_id in records:
            raise BrokenFile(document.path, f"two of its {key} have the id {quoted(record_id)}")
        records[record_id] = item
    return records


def _with_top_level(documents: Sequence[Document], keys: Sequence[str]) -> Document:
    """Our document, with what the other side has done to the members beside the lists."""
    base, ours, theirs = (
        {one.key: document.value(one.key) for one in document.root.members if one.key not in keys}
        if isinstance(document.root, JsonObject)
        else {}
        for document in documents
    )
    result = documents[1]
    for key in theirs | ours:
        try:
            value = _merge_values(*(side.get(key, _ABSENT) for side in (base, ours, theirs)))
        except _Clashing:
            raise BrokenFile(result.path, f"both sides have changed its {quoted(key)}") from None
        if isinstance(result.root, JsonObject) and not _is_same(value, ours.get(key, _ABSENT)):
            _put(result.root, key, value, result.layout)
    return result


def _merge_records(sides: Sequence[Records], layout: Layout, key: str) -> Records:
    base, ours, theirs = sides
    merged: Records = {}
    for record_id in ours | theirs:
        old, mine, other = (side.get(record_id) for side in (base, ours, theirs))
        if mine and other:
            is_one_sided = old in (mine, other) or mine == other
            text = (
                (other if mine == old else mine)
                if is_one_sided
                else _merge_record(old, mine, other, layout, key)
            )
            merged[record_id] = text
        elif (kept := mine or other) and old is None:
            merged[record_id] = kept
        elif (
            kept
            and old
            and kept != old
            and not _is_same(*(json.loads(one) | {"lock": 0} for one in (kept, old)))
        ):
            merged[record_id] = _with_deletion_clash(kept, layout)
    return merged


def _merge_record(base_text: str | None, our_text: str, their_text: str, layout: Layout, key: str) -> str:
    base, ours, theirs = json.loads(base_text or "{}"), json.loads(our_text), json.loads(their_text)
    values: Record = {}
    clashes: list[Record] = []

    def keep_both(fields: Sequence[str], standing: Record) -> None:
        clashes.append(
            {"fields": list(fields), "versions": [version_in(one, fields) for one in (ours, theirs)]}
        )
        take(fields, standing)

    def take(fields: Sequence[str], side: Record) -> None:
        values.update({one: side.get(one, _ABSENT) for one in fields})

    decided = _later_decision(our_text, their_text) if key == "tasks" else None
    standing = theirs if decided == their_text else ours
    if decided:
        values |= {one: standing.get(one, _ABSENT) for one in _WITH_STATUS if one in ours or one in theirs}
    if key == "disputes":
        old, mine, other = ([side.get(one) for one in _RESOLUTION] for side in (base, ours, theirs))
        if old not in (mine, other) and mine[:3] != other[:3]:
            keep_both(_RESOLUTION, max(ours, theirs, key=lambda side: _time(side, "resolvedAt")))
        elif old not in (mine, other):
            take(_RESOLUTION, ours)
    # The ancestor's value of a clashing field was only a stand-in, so choosing it is a change too.
    for clash in filter(is_clash, _list(base.get(CLASHES))):
        fields = clash["fields"]
        deciders = [side for side in (ours, theirs) if _has_decided(side, clash)]
        if values.keys().isdisjoint(fields) and deciders:
            if _is_same(*(version_in(side, fields) for side in (deciders[0], deciders[-1]))):
                take(fields, deciders[0])
            else:
                keep_both(fields, ours)
    for field in [one for one in ours | theirs if one not in values]:
        sides = [side.get(field, _ABSENT) for side in (base, ours, theirs)]
        try:
            values[field] = _merge_field(field, *sides)
        except _Clashing:
            keep_both([field], standing if field == "work" else ours)
    earlier = _list(values.get(CLASHES))
    still_open = [one for one in earlier if not _is_outdated(one, base, ours, theirs)]
    if clashes or still_open != earlier:
        values[CLASHES] = list({_clash_key(one): one for one in (*still_open, *clashes)}.values()) or _ABSENT
    return _edited(our_text, their_text, values, layout)


def is_clash(stored: object) -> bool:
    """Whether an item of a record's `clashes` has the shape that a merge gives it."""
    match stored:
        case {"fields": [*fields], "versions": [dict(), dict() | None]}:
            return all(type(field) is str and field not in ("id", CLASHES) for field in fields)
    return False


def version_in(record: Record, fields: Sequence[str]) -> Record:
    return {field: record[field] for field in fields if field in record}


def _clash_key(clash: Any) -> str:
    """Two clones that merge each other make the same clash, with its versions the other way round."""
    is_known = is_clash(clash)
    return _canonical([clash["fields"], sorted(map(_canonical, clash["versions"]))] if is_known else clash)


def _has_clash(record: Record, clash: Record) -> bool:
    return _clash_key(clash) in map(_clash_key, _list(record.get(CLASHES)))


def _has_decided(side: Record, clash: Record) -> bool:
    """Whether a side has chosen one of an ancestor's versions, or has written another."""
    return not _has_clash(side, clash) or version_in(side, clash["fields"]) not in clash["versions"]


def _is_outdated(clash: Any, base: Record, ours: Record, theirs: Record) -> bool:
    """Whether a clash from an earlier merge offers a version that its own side has since replaced."""
    if not is_clash(clash) or _has_clash(base, clash):
        return False
    old, *present = (version_in(side, clash["fields"]) for side in (base, ours, theirs))
    others = [version for version in clash["versions"] if version not in present]
    return others == [old]


def _later_decision(our_text: str, their_text: str) -> str | None:
    """The side whose status stands, if both have moved the task. None if their histories cannot tell."""
    ours, theirs = (
        [entry for entry in read_history(text) if entry.status != entry.previous_status or entry.verdict]
        for text in (our_text, their_text)
    )
    times = []
    for text, own, other in ((our_text, ours, theirs), (their_text, theirs, ours)):
        status = WORKFLOW.status_of(text_of(json.loads(text).get("status")))
        if not own or own[-1] in other or own[-1].status != status or not own[-1].time:
            return None
        times.append(own[-1].time)
    return None if times[0] == times[1] else our_text if times[0] > times[1] else their_text


def _merge_field(field: str, base: Any, ours: Any, theirs: Any) -> Any:
    """Raises _Clashing."""
    is_one_sided = _is_same(base, ours) or _is_same(base, theirs) or _is_same(ours, theirs)
    are_lists = all(side in (_ABSENT, None) or type(side) is list for side in (base, ours, theirs))
    if are_lists and not is_one_sided:
        if field == "audit":
            return _chronological(_list(ours), _list(theirs), "timestamp", _canonical)
        if field == "calls":
            return _merge_calls(_list(ours), _list(theirs))
        if field in ("dependsOn", CLASHES):
            identity = _clash_key if field == CLASHES else _canonical
            old, mine, other = ({identity(one): one for one in _list(side)} for side in (base, ours, theirs))
            dropped, both = old.keys() - (mine.keys() & other.keys()), mine | other | mine
            return [one for key, one in both.items() if key not in dropped] or _ABSENT
    if field == "lock" and not is_one_sided:
        return max(ours, theirs, key=lambda lock: _time(lock, "expiresAt"))
    # Half of one branch's record and half of another's would describe neither.
    if field in ("work", "hold", "origin") and not is_one_sided:
        raise _Clashing
    return _merge_values(base, ours, theirs)


def _merge_values(base: Any, ours: Any, theirs: Any) -> Any:
    """Raises _Clashing."""
    if _is_same(base, ours):
        return theirs
    if _is_same(base, theirs) or _is_same(ours, theirs):
        return ours
    if type(ours) is not dict or type(theirs) is not dict:
        raise _Clashing
    sides = (base if type(base) is dict else {}, ours, theirs)
    members = {key: _merge_values(*(side.get(key, _ABSENT) for side in sides)) for key in ours | theirs}
    return {key: value for key, value in members.items() if value is not _ABSENT}


def _merge_calls(ours: list[Any], theirs: list[Any]) -> list[Any]:
    """A call that one side saw running and the other saw end is one call."""

    def identity(call: Any) -> str:
        is_named = type(call) is dict and call.get("startedAt")
        return _canonical([call.get("role"), call["startedAt"]] if is_named else call)

    ended = {identity(one): one for one in (*theirs, *ours) if type(one) is dict and one.get("outcome")}
    return [ended.get(identity(one), one) for one in _chronological(ours, theirs, "startedAt", identity)]


def _chronological(
    ours: list[Any], theirs: list[Any], time_key: str, identity: Callable[[Any], str]
) -> list[Any]:
    """Every entry of both sides, once. Each side keeps its own order, whatever its clock did."""
    shared = next(
        (
            index
            for index, pair in enumerate(zip(ours, theirs, strict=False))
            if len(set(map(identity, pair))) > 1
        ),
        min(len(ours), len(theirs)),
    )
    unmatched, new = Counter(map(identity, ours[shared:])), []
    for entry in theirs[shared:]:
        unmatched[identity(entry)] -= 1
        new += [entry] if unmatched[identity(entry)] < 0 else []
    later = heapq.merge(ours[shared:], new, key=lambda entry: (_time(entry, time_key), identity(entry)))
    return [*ours[:shared], *later]


def _edited(our_text: str, their_text: str, values: Record, layout: Layout) -> str:
    """Our record with these values. A value or a list's item that a side has is spelled as it is there."""
    lists = {key: ListReader() for key, value in values.items() if type(value) is list}
    record, other = (split_object(text, 0, lists)[0] for text in (our_text, their_text))
    ours, theirs = json.loads(our_text), json.loads(their_text)
    for key, value in values.items():
        mine, their = record.get(key), other.get(key)
        if _is_same(value, ours.get(key, _ABSENT)):
            continue
        if their is not None and _is_same(value, theirs[key]):
            record.set(key, their, layout)
        elif isinstance(mine, JsonList) and isinstance(their, JsonList):
            inner = record.value_layout(key, layout)
            spelled = {_canonical(json.loads(item)): item for item in (*their.items, *mine.items)}
            items = [spelled.get(_canonical(one)) or mine.item_layout(inner).spell(one) for one in value]
            record.set(key, mine.with_items(items, inner), layout)
        else:
            _put(record, key, value, layout)
    return record.text()


def _mend_sections(sections: Records, sides: Sequence[Records], tasks: Records, document: Document) -> None:
    """Keeps a deleted section that has gained a task, and joins two of one name that the sides have made."""
    _, ours, theirs = sides
    if ours.keys() == theirs.keys():
        return
    homes = {key: text_of(record.get("sectionId")) for key, record in _objects(tasks).items()}
    for deleter, keeper in ((ours, theirs), (theirs, ours)):
        for key in (keeper.keys() - deleter.keys() - sections.keys()).intersection(homes.values()):
            sections[key] = _with_deletion_clash(keeper[key], document.record_layout("sections"))
    first: dict[str, Record] = {}
    for key, section in sorted(
        _objects(sections).items(), key=lambda one: (_time(one[1], "createdAt"), one[0])
    ):
        twin = first.setdefault(text_of(section.get("name")), section)
        was_apart = not any({key, text_of(twin.get("id"))} <= side.keys() for side in (ours, theirs))
        if twin is not section and was_apart and section.keys() <= {"id", "name", "createdAt", CLASHES}:
            del sections[key]
            for task_id in (task_id for task_id, home in homes.items() if home == key):
                record = split_object(tasks[task_id], 0, {})[0]
                record.set_value("sectionId", twin["id"], document.record_layout("tasks"))
                tasks[task_id] = record.text()


def _order(sides: Sequence[Records], kept: Records) -> tuple[list[str], bool]:
    """The order of the side that has moved records, with the other's new ones behind those that they follow.

    With it comes whether both have moved some, in different ways.
    """
    base, ours, theirs = sides
    shared = set(base).intersection(ours, theirs)
    old, mine, other = ([key for key in side if key in shared] for side in (base, ours, theirs))
    leading, following = (theirs, ours) if mine == old != other else (ours, theirs)
    followers: dict[str | None, list[str]] = {}
    known, anchor = set(leading), None
    for key in following:
        if key in known:
            anchor = key
        else:
            followers.setdefault(anchor, []).append(key)
    # They wait for the leading side's own new records, so that what both have appended does not interleave.
    order, waiting, in_both = [], followers.get(None, []), known.intersection(following)
    for key in leading:
        if key in in_both:
            order += waiting
            waiting = followers.get(key, [])
        order.append(key)
    return [key for key in (*order, *waiting) if key in kept], old not in (mine, other) and mine != other


def _with_deletion_clash(text: str, layout: Layout) -> str:
    record = split_object(text, 0, {})[0]
    clash: Record = {"fields": [], "versions": [{}, None]}
    clashes = [one for one in _list(json.loads(text).get(CLASHES)) if one != clash]
    record.set_value(CLASHES, [*clashes, clash], layout)
    return record.text()


def _put(record: JsonObject, key: str, value: Any, layout: Layout) -> None:
    if value is _ABSENT:
        record.remove(key)
    else:
        record.set_value(key, value, layout)


def _objects(records: Records) -> dict[str, Record]:
    return {key: json.loads(text) for key, text in records.items() if text.startswith("{")}


def _list(value: Any) -> list[Any]:
    return value if type(value) is list else []


def _time(record: Any, key: str) -> datetime:
    return (parse_time(record.get(key)) if type(record) is dict else None) or LONG_AGO


def _is_same(one: Any, other: Any) -> bool:
    """Unlike `==`, it tells 1 from true."""
    return one is other or (
        one is not _ABSENT and other is not _ABSENT and _canonical(one) == _canonical(other)
    )


def _canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True)
