import shlex

import pytest

from tests.builders import lock, section, task

CHANGES = [
    "tasks add New --section Fresh",
    "tasks update t4 --title Other --status review --section Checkout",
    "tasks approve t2",
    "tasks reject t2 --notes No",
    "tasks delete t4",
    "sections add Fresh",
    "sections rename Checkout Till",
    "sections delete Checkout",
    "dispute create t2 --reason scope",
    "dispute log t2 --notes naming",
    "dispute position d1 --side reviewer --position WebP",
    "dispute resolve d1 --decision coder",
]


@pytest.mark.parametrize("line", CHANGES)
def test_a_dry_run_and_read_only_change_no_byte(cli, shop, line):
    before, words = shop.every_byte(), line.split()
    planned = cli.data(*words, "--dry-run")
    assert (planned["dryRun"], planned["changed"]) == (True, True)
    assert cli(*words, "--dry-run").out.startswith("[dry run] ")
    assert cli.failure(*words, "--read-only") == (5, "PERMISSION_DENIED")
    assert shop.every_byte() == before
    assert cli(*words, "--yes", "--quiet") == (0, "", "")
    assert shop.every_byte() != before


def test_init_creates_a_project_once(cli, files):
    assert cli.failure("tasks") == (3, "NOT_INITIALIZED")
    assert cli.data("init", "--dry-run")["changed"] is True
    assert cli.failure("init", "--read-only") == (5, "PERMISSION_DENIED")
    assert cli.failure("init", "--format", "rover") == (2, "INVALID_ARGUMENTS")
    assert list(files.root.iterdir()) == []
    assert cli("init").out == f"Created a project in {files.root}.\n"
    assert files.read() == {"version": 1, "sections": [], "tasks": []}
    cli("tasks", "add", "Keep me")
    assert cli.data("init")["changed"] is False
    assert files.column("title") == ["Keep me"]


def test_add_stores_what_it_is_given_and_names_a_usable_id(cli, shop):
    ended = cli("tasks", "add", "Gift cards", "--source", "a.md#gifts", "--description", "Any amount")
    shown_id = ended.out.removesuffix(").\n").rpartition(" ")[2]
    stored = shop.task(cli.data("tasks", "show", shown_id)["task"]["id"])
    fields = [stored[key] for key in ("title", "status", "sourceFile", "description", "sectionId", "audit")]
    assert fields == ["Gift cards", "pending", "a.md#gifts", "Any amount", None, []]


@pytest.mark.parametrize(
    ("given", "name", "count"),
    [
        ("Catalogue", "Catalogue", 2),
        ("CATALOGUE", "Catalogue", 2),
        ("catalogue-section", "Catalogue", 2),
        ("catalogu", "Catalogue", 2),
        ("catalog", "catalog", 3),
        ("", None, 2),
    ],
)
def test_add_creates_a_section_unless_it_is_named_exactly(cli, shop, given, name, count):
    assert cli.data("tasks", "add", "New", "--section", given)["task"]["section"] == name
    assert len(shop.read()["sections"]) == count


def test_add_after_joins_that_tasks_section_unless_told_otherwise(cli, shop):
    cli("tasks", "add", "Second", "--after", "t1")
    cli("tasks", "add", "Third", "--after", "Second", "--section", "")
    assert shop.column("title")[:3] == ["Cart totals", "Second", "Third"]
    assert shop.column("sectionId")[:3] == ["checkout-section", "checkout-section", None]


def test_update_makes_every_edit(cli, shop):
    line = (
        "tasks update t4 --title Refunds --status 'In Progress' --notes Begun --section check --source a.md"
    )
    assert cli.data(*shlex.split(line), "--description", "All of it")["task"]["section"] == "Checkout"
    stored = shop.task("t4")
    fields = [stored[key] for key in ("title", "status", "sectionId", "sourceFile", "description")]
    assert fields == ["Refunds", "in_progress", "checkout-section", "a.md", "All of it"]
    assert [one["notes"] for one in stored["audit"]] == ["Begun"]
    cli("tasks", "update", "t4", "--section", "", "--source", "", "--description", "")
    assert [shop.task("t4").get(key) for key in ("sectionId", "sourceFile", "description")] == [None] * 3


def test_notes_alone_are_recorded_and_the_same_status_is_not(cli, shop):
    cli("tasks", "update", "t4", "--notes", "Ask finance")
    assert cli.data("tasks", "update", "t4", "--status", "pending")["changed"] is False
    assert [(one["status"], one["notes"]) for one in shop.task("t4")["audit"]] == [("pending", "Ask finance")]


def test_an_edit_may_go_with_a_move_into_a_locked_section(cli, files):
    files.write([task("1")], [section("s", "Busy", lock=lock())])
    assert cli("tasks", "update", "1", "--section", "Busy", "--title", "Next").code == 0
    assert (files.task("1")["sectionId"], files.read()["sections"][0]["lock"]) == ("s", lock())


@pytest.mark.parametrize(
    ("line", "ending"),
    [
        ("tasks add '' --section Fresh", (2, "INVALID_ARGUMENTS")),
        ("tasks add New --section Fresh --after nothing", (4, "NOT_FOUND")),
        ("tasks update t4", (2, "INVALID_ARGUMENTS")),
        ("tasks update t4 --title New --status nonsense", (2, "INVALID_ARGUMENTS")),
        ("tasks update t4 --title New --section c", (2, "AMBIGUOUS")),
        ("tasks update t3 --status review", (6, "LOCKED")),
        ("tasks approve t4", (1, "INVALID_STATE")),
        ("tasks approve t4 --dry-run", (1, "INVALID_STATE")),
        ("tasks approve t6", (1, "INVALID_STATE")),
        ("tasks reject t2 --notes ' '", (2, "INVALID_ARGUMENTS")),
        ("tasks delete t4", (2, "CONFIRMATION_REQUIRED")),
        ("tasks delete t4 --force", (2, "CONFIRMATION_REQUIRED")),
        ("tasks delete t3 --yes", (6, "LOCKED")),
        ("sections add checkout", (1, "INVALID_STATE")),
        ("sections delete Checkout", (2, "CONFIRMATION_REQUIRED")),
    ],
)
def test_a_refusal_changes_nothing(cli, shop, line, ending):
    before = shop.every_byte()
    assert cli.failure(*shlex.split(line)) == ending
    assert shop.every_byte() == before


def test_force_releases_the_lock_and_says_so(cli, shop):
    ended = cli("tasks", "update", "t3", "--title", "Cards", "--status", "review", "--force")
    assert (ended.code, ended.err) == (0, "warning: Released the lock held by runner runner-1.\n")
    assert (shop.task("t3")["status"], "lock" in shop.task("t3")) == ("review", False)


def test_approve_then_reject_reopens(cli, shop):
    assert cli("tasks", "approve", "discount", "--notes", "Good").out == "Approved “Discount codes”.\n"
    assert shop.task("t2")["status"] == "completed"
    reopened = cli.data("tasks", "reject", "t2", "--notes", "Two\nlines")["task"]
    assert (reopened["status"], reopened["rejections"]) == ("in_progress", 2)
    verdicts = [one["approval"] for one in shop.task("t2")["audit"][-2:]]
    assert [(one["approved"], one["notes"]) for one in verdicts] == [(True, "Good"), (False, "Two\nlines")]


def test_delete_gives_the_task_that_it_removed(cli, shop):
    assert cli.data("tasks", "delete", "refund", "--yes")["task"]["id"] == "t4"
    assert shop.column("id") == ["t1", "t2", "t3", "t5", "t6"]
