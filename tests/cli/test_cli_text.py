import pytest
from rich.cells import cell_len

from steroids_tui.cli.tables import Cell, Column, paragraph, short_ids, table
from steroids_tui.cli.terminal import Screen
from tests.builders import dispute, entry, section, task

UNRULY = "a\x1b[2Jb\x1b]0;x\x07\x9b\x7f\r\u202e\ud800z"
COLUMNS = (Column("ID"), Column("TITLE", shrinks=True), Column("AGE", right=True))
ROWS = [
    [Cell("12345678"), Cell(title), Cell("3d")]
    for title in ("Short", "日本語のタスクをここに書く", "cafe\u0301 " * 8, "A long title " * 4)
]


@pytest.mark.parametrize(
    "line", ["tasks --status all", "tasks show 1", "tasks audit 1", "sections", "dispute", "dispute show d"]
)
def test_outside_text_never_reaches_the_terminal_raw(cli, files, line):
    files.write(disputes=[dispute("d", "1", reason="?", coderPosition="?", createdBy="?", type="?")])
    files.write(
        [
            task(
                "1",
                "?",
                "?",
                "s",
                description="?",
                sourceFile="?",
                audit=[entry("?", "?", by="?", notes="?")],
            )
        ],
        [section("s", "?")],
    )
    for path in (files.tasks_path, files.disputes_path):
        escaped = "".join(f"\\u{ord(character):04x}" for character in UNRULY)
        path.write_text(path.read_text().replace("?", escaped))
    text, structured = cli(*line.split()), cli(*line.split(), "--json")
    assert (text.code, "ab" in text.out) == (0, True)
    assert (text.out + text.err + structured.out).replace("\n", "").isprintable()
    assert repr(UNRULY) in repr(structured.envelope)


@pytest.mark.parametrize("width", [None, 80, 31, 30, 24])
def test_tables_are_aligned_and_fit(width):
    lines = list(table(Screen(width), COLUMNS, ROWS))
    (used,) = {cell_len(line) for line in lines}
    assert used <= (width or used)
    assert all(line.startswith("12345678  ") and line.endswith("3d") for line in lines[1:])
    assert ("…" in "".join(lines)) == (width is not None and width < 80)


def test_a_very_narrow_table_gives_up_its_last_column():
    assert list(table(Screen(20), COLUMNS, ROWS[::3])) == [
        "ID        TITLE",
        "12345678  Short",
        "12345678  A long ti…",
    ]


def test_paragraphs_keep_their_indent_when_wrapped():
    assert list(paragraph(Screen(12), "one two three\n\nfour")) == ["  one two", "  three", "", "  four"]


def test_short_ids_grow_until_they_differ():
    ids = ["aaaaaaaa-1111-0000", "AAAAAAAA-1122-0000", "bbbbbbbb-1111-0000", "task-login", "7"]
    assert [short_ids(ids)[key] for key in ids] == [
        "aaaaaaaa-111",
        "AAAAAAAA-112",
        "bbbbbbbb",
        "task-login",
        "7",
    ]


def test_a_listed_id_is_unique_among_the_tasks_that_are_not_listed(cli, files):
    files.write([task("0123456789-a-0000000", "Listed"), task("0123456789-b-0000000", status="completed")])
    shown_id = cli("tasks").out.splitlines()[1].split()[0]
    assert shown_id == "0123456789-a"
    assert cli.data("tasks", "show", shown_id)["task"]["title"] == "Listed"
    assert "0123456789-a-0000000" in cli("tasks", "--verbose").out


def test_the_default_listing_says_that_it_hides_tasks(cli, shop):
    assert cli("tasks").out.endswith("2 of 6 tasks: only pending ones are listed without --status all.\n")
    assert len(cli("tasks", "--quiet").out.splitlines()) == 3
