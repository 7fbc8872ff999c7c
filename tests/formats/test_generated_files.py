"""Generated layouts and changes, checked against the standard library's reader and writer."""

import copy
import json
import tempfile
from contextlib import contextmanager
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from steroids_tui.formats.detection import open_format
from steroids_tui.formats.json_text.document import Document
from steroids_tui.formats.json_text.splitting import ListReader
from steroids_tui.model.changes import (
    AddTask,
    Context,
    DeleteTask,
    EditTask,
    MoveTask,
    ReorderTask,
    SetStatus,
)
from steroids_tui.model.errors import BrokenFile
from steroids_tui.system.reading import Encoding, TextFile
from tests.builders import NOW, TESTER, Files, entry, section, task
from tests.model.acting import put

TIME = "2026-03-10T12:00:00.000Z"
texts = st.text('a é"\\{}[],:\n🎉', max_size=5)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=4,
)
spaces = st.sampled_from(["", " ", "\n", "\r\n\t", "\n\n   "])
styles = st.sampled_from(
    [
        {"indent": 2},
        {"indent": 4},
        {"indent": "\t"},
        {"indent": 0},
        {},
        {"separators": (",", ":")},
        {"indent": 2, "separators": (",", " : ")},
    ]
)


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder:
        yield Files(Path(folder)).write()


@st.composite
def documents(draw):
    tasks = []
    for number in range(draw(st.integers(1, 4))):
        record = task(
            f"t{number}", audit=[entry("review", "pending")] * draw(st.integers(0, 2)), x=draw(values)
        )
        record.pop(draw(st.sampled_from(["audit", "sectionId", "x", "createdAt"])))
        tasks.append(dict(draw(st.permutations(list(record.items())))))
    members = [
        ("version", 1),
        ("sections", [section("s", "Cart")]),
        ("tasks", tasks),
        ("extra", draw(values)),
    ]
    return dict(draw(st.permutations(members)))


def hand_written(value, random):
    """JSON with its own space at every place that allows any."""

    def padded(text):
        return random.choice(["", " ", "\n", "\r\n\t"]) + text + random.choice(["", "", " ", "\n\n"])

    if isinstance(value, dict):
        members = (
            f"{padded(json.dumps(key))}:{padded(hand_written(one, random))}" for key, one in value.items()
        )
        return "{" + (",".join(members) or padded("")) + "}"
    if isinstance(value, list):
        return "[" + (",".join(padded(hand_written(one, random)) for one in value) or padded("")) + "]"
    return (
        f"{value:.17E}" if isinstance(value, float) else json.dumps(value, ensure_ascii=random.random() < 0.5)
    )


def change_both(data, storage, tasks, number):
    """Makes one change through the product, and the same one to plain data. Returns the task's id."""
    kind = data.draw(
        st.sampled_from(["add", "edit", "status", "move", "reorder", "delete"] if tasks else ["add"])
    )
    text = f"<{data.draw(texts)}>"
    record = data.draw(st.sampled_from(tasks)) if tasks else {"id": None}
    target = (record["id"], storage.load().tasks[record["id"]].revision) if tasks else ()
    if kind == "add":
        change = AddTask(text, after_id=record["id"], task_id=f"new{number}")
        tasks.insert(tasks.index(record) + 1 if tasks else 0, task(change.task_id, text, createdAt=TIME))
    elif kind == "edit":
        change = EditTask(*target, {"title": text, "description": text})
        record.update(title=text, description=text)
    elif kind == "status":
        change = SetStatus(*target, "review", text)
        made = entry(record["status"], "review", by="human:tester", at=TIME, notes=text)
        record.update(status="review", audit=[*record.get("audit", []), made])
    elif kind == "move":
        change, record["sectionId"] = MoveTask(*target, "s"), "s"
    elif kind == "reorder":
        change = ReorderTask(record["id"], tasks[0]["id"], before=True)
        tasks.insert(0, tasks.pop(tasks.index(record)))
    else:
        change = DeleteTask(*target)
        tasks.remove(record)
    storage.apply(lambda snapshot: storage.plan(snapshot, [change], Context(TESTER, NOW)).whole())
    return change.task_id


@given(
    documents(),
    styles,
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.data(),
)
def test_a_file_stays_just_as_its_own_writer_would_write_it(document, style, line_end, codec, data):
    def written():
        return (
            (json.dumps(document, ensure_ascii=False, **style) + "\n").replace("\n", line_end).encode(codec)
        )

    document = copy.deepcopy(document)
    with scratch() as files:
        put(files, written())
        storage = open_format(files.root)
        for number in range(3):
            change_both(data, storage, document["tasks"], number)
            assert files.tasks_path.read_bytes() == written()


@given(documents(), st.randoms(use_true_random=True), st.data())
def test_in_any_layout_only_the_changed_record_changes(document, random, data):
    tasks = copy.deepcopy(document["tasks"])
    head, tail = hand_written(document | {"tasks": "@"}, random).split('"@"')
    records = {one["id"]: hand_written(one, random) for one in tasks}
    with scratch() as files:
        put(files, f"{head}[{','.join(data.draw(spaces) + one for one in records.values())} ]{tail}")
        records.pop(change_both(data, open_format(files.root), tasks, 0), None)
        text = files.tasks_path.read_bytes().decode()
    assert json.dumps(json.loads(text)) == json.dumps(document | {"tasks": tasks})
    assert text.startswith(head) and text.endswith(tail)
    assert all(record in text for record in records.values())


@st.composite
def damaged(draw, text):
    for _ in range(draw(st.integers(0, 2))):
        start = draw(st.integers(0, len(text)))
        insert = draw(st.sampled_from(["", *',:[]{}" 1-\\\x0c\xa0', "NaN", "{}", ",{}", "null"]))
        text = text[:start] + insert + text[start + draw(st.integers(0, 2)) :]
    return text


def strict_loads(text):
    def refuse(name):
        raise ValueError(name)

    return json.loads(text, parse_constant=refuse)


# With some that hold what looks like their end, and some that only the standard decoder reads.
ITEMS = [{}, {"a": 1}, {"a": [{"a": 1}, {"a": 2}]}, {"a": "}, {"}, {"a": "\ud800"}, 1, 12, "x", [], None]


@given(st.lists(st.sampled_from(ITEMS), max_size=5), styles, st.data())
def test_the_splitter_accepts_exactly_what_the_standard_decoder_does(items, style, data):
    def parse(text, known=()):
        return Document.parse(TextFile(Path("a.json"), text, Encoding(), None), {"k": ListReader(known)})

    whole = json.dumps({"k": items, "v": 1}, **style).replace("\ud800", "\\ud800")
    known = parse(whole).records("k").items
    for text in data.draw(st.lists(damaged(whole), min_size=10, max_size=10)):
        try:
            expected = strict_loads(text)
        except ValueError:
            expected = None
        fits = isinstance(expected, dict) and isinstance(expected.get("k"), list | None)
        try:
            document = parse(text, known)
        except BrokenFile:
            assert not fits
        else:
            assert fits and document.encode().decode() == text
            assert [json.loads(item) for item in document.records("k").items] == (expected.get("k") or [])


RECORDS = [
    task("a"),
    task("a", "Twin"),
    task("b"),
    task("b", status="review"),
    task("c", audit=3),
    task(1),
    {},
    1,
    12,
]


@given(
    st.lists(st.tuples(st.lists(st.sampled_from(RECORDS), max_size=6), st.booleans()), min_size=2, max_size=5)
)
def test_a_reload_equals_a_fresh_load(versions):
    def outcome(storage):
        try:
            snapshot = storage.load()
        except BrokenFile as error:
            return error.message
        return list(snapshot.tasks.items()), snapshot.problems

    with scratch() as files:
        storage = open_format(files.root)
        for records, is_cut in versions:
            put(files, json.dumps({"tasks": records}, indent=2)[: -3 if is_cut else None])
            assert outcome(storage) == outcome(open_format(files.root))


@given(
    st.dictionaries(st.sampled_from([*task("a"), "lock", "description"]), values),
    st.dictionaries(st.sampled_from([*entry("a", "b"), "approval"]), values),
)
def test_no_value_in_any_field_hides_another_task(fields, entry_fields):
    odd = task("a", audit=[entry("a", "b") | entry_fields]) | fields
    with scratch() as files:
        storage = open_format(files.write([odd, task("sound")]).root)
        snapshot = storage.load()
        assert snapshot.tasks["sound"].title == "Task sound"
        assert len(snapshot.tasks) == 2 or snapshot.problems
        assert all(len(storage.history(one)) <= one.version for one in snapshot.tasks.values())
