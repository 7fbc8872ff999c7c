"""A name never finds the wrong thing in silence."""

import pytest

from tests.builders import dispute, section, task

DIFFERENT = [("バグ", "パグ"), ("バグ", "ハグ"), ("bán", "bàn"), ("कर्म", "करम"), ("ไม่", "ไม้"), ("søn", "són")]


def section_names(files):
    return [one["name"] for one in files.read()["sections"]]


@pytest.mark.parametrize(("name", "title"), [("404", "404"), ("404", "Fix the 404 page"), ("B", "b")])
def test_the_start_of_one_id_and_another_title_are_ambiguous(cli, files, name, title):
    key = f"{name.lower()}0-aaaa"
    tasks = [task(key, "Invoices", "review"), task("78-cccc", title, "review")]
    files.write(tasks)
    assert cli.failure("tasks", "approve", name) == (2, "AMBIGUOUS")
    assert files.column("status") == ["review", "review"]
    files.write(tasks, [], [dispute(key, key), dispute("d2", "78-cccc")])
    assert cli.failure("dispute", "show", name) == (2, "AMBIGUOUS")


def test_a_whole_id_wins_and_two_ways_may_agree(cli, files):
    files.write([task("t1", "One"), task("t10", "t1"), task("beef-1", "Beef")])
    for name, key in (("t1", "t1"), ("T10", "t10"), ("bee", "beef-1")):
        assert cli.data("tasks", "show", name)["task"]["id"] == key


def test_a_section_is_ambiguous_unless_its_whole_name_meets_an_id_by_chance(cli, files):
    files.write(
        [task("a", section="x")], [section("2024abcd-1", "Old"), section("x", "2"), section("y", "2024")]
    )
    assert cli.listed("--section", "2") == ["a"]
    for name in ("2024", "202"):
        assert cli.failure("sections", "delete", name, "--yes") == (2, "AMBIGUOUS")


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_names_with_different_marks_are_different_names(cli, files, one, other):
    files.write([task("a", f"in {one}", section="s")], [section("s", one)])
    assert cli.failure("tasks", "show", other)[1] == "NOT_FOUND"
    added = cli.data("tasks", "add", f"in {other}", "--section", other)["task"]["id"]
    assert section_names(files) == [one, other]
    for words in (("--search", other), ("--filter", other), ("--filter", f"section:{other}")):
        assert cli.listed(*words) == [added]
    cli.data("sections", "rename", other, "Spare")
    cli.data("sections", "rename", "Spare", other)
    assert cli.failure("sections", "add", other.upper())[1] == "INVALID_STATE"


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_a_checklist_keeps_such_headings_apart(cli, files, one, other):
    files.write()
    (files.root / "TODO.md").write_text(f"## {one}\n- [ ] Test\n## {other}\n- [ ] Test\n")
    cli.data("tasks", "import", "TODO.md")
    assert section_names(files) == [one, other]


@pytest.mark.parametrize("name", ["cafe creme", "CAFÉ CRÈME", "café creme", "cafe\u0301 cre\u0300me"])
def test_a_plain_letter_finds_an_accented_one(cli, files, name):
    files.write([task("a", "Café crème")], [section("s", "Café crème")])
    cli.data("tasks", "update", name, "--section", name)
    cli.data("tasks", "add", "Tea", "--section", name)
    assert files.column("sectionId") == ["s", "s"]
    assert cli.listed("--filter", name) == ["a"]


def test_a_plain_name_that_fits_two_accented_ones_is_ambiguous(cli, files):
    files.write([], [section("s", "bán"), section("t", "bàn")])
    assert cli.failure("tasks", "add", "Tea", "--section", "ban") == (2, "AMBIGUOUS")


def test_update_adds_a_missing_section_with_its_other_edits_or_not_at_all(cli, files):
    files.write([task("a")], [section("db12abcd-1", "Checkout")])
    assert cli.failure("tasks", "update", "a", "--section", "DB", "--status", "nonsense")[0] == 2
    cli.data("tasks", "update", "a", "--section", "DB", "--dry-run")
    assert section_names(files) == ["Checkout"]
    cli.data("tasks", "update", "a", "--section", "DB", "--status", "review")
    assert section_names(files) == ["Checkout", "DB"]
    assert files.task("a")["sectionId"] == files.read()["sections"][1]["id"]
    cli.data("tasks", "update", "a", "--section", "check")
    assert files.task("a")["sectionId"] == "db12abcd-1"
