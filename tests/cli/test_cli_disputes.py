import pytest

from tests.builders import dispute, task


@pytest.mark.parametrize(
    ("flags", "kind", "positions"),
    [
        ("", "major", ("Mine", None)),
        ("--type reviewer", "reviewer", (None, "Mine")),
        ("--type reviewer --side coder", "reviewer", ("Mine", None)),
        ("--side reviewer", "major", (None, "Mine")),
    ],
)
def test_create_gives_the_position_to_one_side(cli, shop, flags, kind, positions):
    data = cli.data("dispute", "create", "t2", "--reason", "scope", "--position", "Mine", *flags.split())
    stored = shop.disputes()[-1]
    assert (stored["type"], (stored["coderPosition"], stored["reviewerPosition"])) == (kind, positions)
    assert data["dispute"] == stored | {"taskTitle": "Discount codes", "stale": False}
    assert data["task"]["disputed"] is True


def test_a_logged_dispute_does_not_hold_its_task(cli, shop):
    logged = cli.data("dispute", "log", "t2", "--notes", "Naming")["dispute"]
    assert (logged["type"], logged["reason"]) == ("minor", "Naming")
    assert "Naming" in (shop.root / "dispute.md").read_text()
    assert cli("tasks", "approve", "t2").code == 0


def test_show_has_both_positions(cli, shop):
    cli("dispute", "position", "d1", "--side", "reviewer", "--position", "WebP is smaller")
    text = cli("dispute", "show", "photos").out
    assert "Coder's position\n  PNG is enough\n\nReviewer's position\n  WebP is smaller\n" in text
    assert cli.data("dispute", "show", "d1")["dispute"]["reviewerPosition"] == "WebP is smaller"


@pytest.mark.parametrize(
    ("decision", "status"), [("coder", "completed"), ("reviewer", "in_progress"), ("custom", "in_progress")]
)
def test_resolving_moves_the_task(cli, shop, decision, status):
    data = cli.data("dispute", "resolve", "d1", "--decision", decision, "--notes", "Because")
    assert data["task"]["status"] == shop.task("t6")["status"] == status
    stored = shop.disputes()[0]
    assert (stored["resolution"], stored["resolutionNotes"]) == (decision, "Because")
    assert cli.failure("dispute", "resolve", "d1", "--decision", "coder") == (1, "INVALID_STATE")


def test_a_custom_decision_needs_notes(cli, shop):
    assert cli.failure("dispute", "resolve", "d1", "--decision", "custom") == (2, "INVALID_ARGUMENTS")
    assert shop.disputes()[0]["status"] == "open"


@pytest.mark.parametrize(
    ("flags", "ids"),
    [("", "old new"), ("--stale", "old"), ("--status resolved", "done"), ("--status all", "old new done")],
)
def test_listing_selects(cli, files, flags, ids):
    files.write(
        [task("1"), task("2")],
        disputes=[
            dispute("old", "1", createdAt="2001-01-01T00:00:00Z"),
            dispute("new", "2", createdAt="2999-01-01T00:00:00Z"),
            dispute("done", "2", status="resolved"),
        ],
    )
    assert [one["id"] for one in cli.data("dispute", "list", *flags.split())["disputes"]] == ids.split()
    rows = cli("dispute", "list", "--quiet", *flags.split()).out.splitlines()[1:]
    assert [row.split()[0] for row in rows] == ids.split()


def test_a_dispute_outlives_its_task(cli, files):
    files.write(disputes=[dispute("d1", "gone")])
    assert "a deleted task" in cli("dispute", "show", "d1").out
    assert cli.data("dispute", "resolve", "d1", "--decision", "coder")["task"] is None


def test_broken_disputes_are_not_taken_for_none(cli, shop):
    shop.disputes_path.write_text("{")
    assert cli.failure("dispute", "list") == (1, "BROKEN_FILE")
    ended = cli("tasks")
    assert (ended.code, "disputes.json" in ended.err) == (0, True)
