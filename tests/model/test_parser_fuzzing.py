"""Our own parsers, on any text. `HYPOTHESIS_PROFILE=long` runs these at length."""

import json
from datetime import timedelta
from urllib.parse import unquote

from hypothesis import example, given
from hypothesis import strategies as st

from steroids_tui.model.activity import EVENT_FILTER, Event
from steroids_tui.model.errors import BadArguments
from steroids_tui.model.filters import TASK_FILTER, Scope
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import AuditEntry, Section, Stage, Task
from steroids_tui.model.times import format_age, format_local, parse_duration, parse_time
from steroids_tui.project.checklist.editing import Editor
from steroids_tui.project.checklist.parsing import key_of, parse_checklist
from steroids_tui.project.hooks.calls import Filler
from tests.builders import NOW, TESTER

ANY_TEXT = st.text(st.characters(), max_size=12)
TASKS = [
    Task("a", "Café login", "review", Stage.REVIEW, "s", rejections=3, changed_at=NOW, actors=(TESTER,)),
    Task("b", 'Say "hi"', "pending", Stage.TODO),
]
SCOPE = Scope(Snapshot({task.id: task for task in TASKS}, {"s": Section("s", "Phase 2")}), NOW)
EVENTS = [Event(0.0, task.id, 0, AuditEntry(task.status, None, task.changed_at, TESTER)) for task in TASKS]


def mixture(*pieces):
    """Pieces of a language, with anything at all between them."""
    return st.lists(st.sampled_from(pieces) | ANY_TEXT, max_size=12).map("".join)


FIELDS = [f"{name}:" for name in sorted({*TASK_FILTER.fields, *EVENT_FILTER.fields})]
NUMBERS = ["0", "3", "1.5", "٣", "²", "9" * 9, "9" * 5000, "1e9", "s", "d", "mo", "w", " "]


@given(mixture(*FIELDS, *NUMBERS, *'-",<>=: ', "review", "locked"))
def test_a_filter_selects_some_of_the_items_or_says_what_is_wrong(text):
    for language, items in ((TASK_FILTER, TASKS), (EVENT_FILTER, EVENTS)):
        try:
            selected = language.select(text, items, SCOPE)
        except BadArguments as error:
            assert error.message
        else:
            assert selected == [item for item in items if item in selected]


@given(mixture(*NUMBERS, ".", "-"))
def test_a_duration_can_be_counted_back_from_now_or_is_refused(text):
    try:
        assert NOW - timedelta(days=36_500) <= NOW - parse_duration(text) <= NOW
    except BadArguments as error:
        assert "duration" in error.explanation


@given(
    mixture(*NUMBERS, "2026", "-03", "-10", "T", "12:00", ":60", "Z", "+99:99", "+0000", "March", "/", "UTC")
)
def test_a_time_can_be_shown_or_is_none(text):
    time = parse_time(text)
    assert time is None or (format_age(time, NOW) and format_local(time, NOW))


TEMPLATES = mixture("{{", "}}", "${", "}", "task", ".title", ".tags", ".0", ".", "HOME", " ", *NUMBERS)


@given(TEMPLATES, TEMPLATES)
@example("{{task.tags." + "9" * 5000 + "}}", "")
def test_a_template_is_filled_once_and_stays_in_its_place(template, title):
    filler = Filler({"task": {"title": title, "tags": ["x"]}}, masked=True)
    shown = title.encode(errors="replace").decode()
    assert "\n" not in filler.header(template) and json.loads(filler.body([template]))
    assert json.loads(filler.body('"{{task.title}}"')) == shown == unquote(filler.url("{{task.title}}"))


LINES = ["- [ ] ", "* [X] ", "1. [o] ", "-[ ]", "# ", "## ", "===", "---", "```", "~~~", "<!--", "-->", "> "]
CHECKLISTS = mixture(*LINES, "\n", "\n", "\r\n", "\r", "  ", "Pay", "Shop", "title: x", "#")


@given(CHECKLISTS)
def test_a_checklist_keeps_every_byte_and_a_new_mark_changes_one_task(text):
    checklist = parse_checklist(text)
    assert "".join(checklist.lines) == text == Editor(checklist).text()
    if checklist.items:
        editor = Editor(checklist)
        editor.rewrite(editor.items[0], "x", None)
        after = parse_checklist(editor.text()).items
        assert [item.key for item in after] == [item.key for item in checklist.items]
        assert [item.stage for item in after] == [Stage.DONE, *(item.stage for item in checklist.items[1:])]


@given(CHECKLISTS, st.sampled_from(["", "Shop", "New"]))
@example("```", "")
@example("- [ ] Pay\n  <!--\nlater\n-->", "")
def test_a_task_added_to_a_checklist_is_found_there_with_all_the_others(text, section):
    editor = Editor(parse_checklist(text))
    editor.add(section, " ", "Refund")
    expected = [*(item.key for item in editor.items), key_of(section, "Refund")]
    assert sorted(item.key for item in parse_checklist(editor.text()).items) == sorted(expected)


OUTLINE_LINES = st.tuples(
    st.sampled_from(["", "", "  ", "    ", "\t", "      "]),
    st.sampled_from(
        ["- [ ] T{}", "- [ ] T{}", "9. [x]* T{}", "- note {}", "text {}", "", "```\n- [ ] {}\n```"]
    ),
)


def boxes_of(checklist):
    """Each task's section, the words of its details, and the tasks that it is nested in."""
    titles = {item.line: item.title for item in checklist.items}

    def above(block):
        return {titles[block.parent.line], *above(block.parent)} if block.parent else set()

    return {
        item.title: (item.section, checklist.description(item).split(), above(checklist.blocks[item.line]))
        for item in checklist.items
    }


@given(
    st.lists(OUTLINE_LINES, max_size=10), st.lists(st.sampled_from(["stay", "move", "remove"]), min_size=11)
)
def test_tasks_keep_their_details_and_get_no_new_parent_whichever_of_them_leave(lines, fates):
    outline = "".join(f"{indent}{line.format(number)}\n" for number, (indent, line) in enumerate(lines))
    checklist = parse_checklist(f"## A\n- [ ] First\n{outline}## B\n1. [ ] Last\n")
    editor, expected = Editor(checklist), boxes_of(checklist)
    for item, fate in zip(checklist.items[:-1], fates, strict=False):
        if fate == "move":
            editor.move(item, "B")
            expected[item.title] = ("B", *expected[item.title][1:])
        elif fate == "remove":
            editor.remove(item)
            del expected[item.title]
    found = boxes_of(parse_checklist(editor.text()))
    assert {title: one[:2] for title, one in found.items()} == {
        title: one[:2] for title, one in expected.items()
    }
    assert all(found[title][2] <= expected[title][2] for title in found)


@given(CHECKLISTS)
def test_no_description_adds_a_task_or_a_heading_or_hides_one(description):
    editor = Editor(parse_checklist("## A\n1. [ ] One\n## B\n- [ ] Two\n"))
    editor.add("A", " ", "New", description)
    assert [item.key for item in parse_checklist(editor.text()).items] == [
        ("a", "One"),
        ("a", "New"),
        ("b", "Two"),
    ]
