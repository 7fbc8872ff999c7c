import pytest

from tests.builders import ago, entry, lock, section, task


@pytest.mark.parametrize(
    ("flags", "ids"),
    [
        ([], "t4 t5"),
        (["--status", "all"], "t1 t2 t3 t4 t5 t6"),
        (["--status", "In-Progress, REVIEW"], "t2 t3 t6"),
        (["--status", "disputed"], "t6"),
        (["--section", "catal"], "t5"),
        (["--section", "", "--status", "all"], "t4"),
        (["--search", "CAFE"], "t4"),
        (["--search", "status:pending"], ""),
        (["--filter", "section:checkout"], "t1 t2 t3"),
        (["--filter", "-card", "--status", "review,in_progress"], "t2 t6"),
        (["--status", "all", "--sort", "status"], "t6 t2 t3 t4 t5 t1"),
        (["--status", "all", "--offset", "1", "--limit", "2"], "t2 t3"),
        (["--limit", "0"], ""),
    ],
)
def test_listing_selects(cli, shop, flags, ids):
    assert cli.listed(*flags) == ids.split()


def test_a_group_alone_lists_and_the_total_counts_past_the_limit(cli, shop):
    envelope = cli("tasks", "--limit", "1", "--json").envelope
    assert list(envelope) == ["success", "command", "timestamp", "data", "warnings"]
    assert (envelope["success"], envelope["command"], envelope["data"]["total"]) == (True, "tasks list", 2)


def test_a_status_must_be_known_to_the_format_or_to_a_task(cli, files):
    files.write([task("1", status="On Hold")])
    assert cli.listed("--status", "on-hold") == ["1"]
    assert cli.listed("--status", "review") == []
    for unknown in ("reveiw", "all,reveiw", ","):
        assert cli.failure("tasks", "--status", unknown) == (2, "INVALID_ARGUMENTS")


def test_the_shape_of_a_task(cli, files):
    files.write(
        [task(7, "Pay", "In Progress", "s", sourceFile="a.md", audit=[entry("pending", "in_progress")])],
        [section("s", "Checkout", lock=lock())],
    )
    assert cli.data("tasks", "--status", "all")["tasks"] == [
        {
            "id": "7",
            "title": "Pay",
            "status": "in_progress",
            "stage": "doing",
            "section": "Checkout",
            "sectionId": "s",
            "sourceFile": "a.md",
            "description": None,
            "createdAt": "2026-03-08T12:00:00.000Z",
            "updatedAt": "2026-03-10T11:00:00.000Z",
            "rejections": 0,
            "disputed": False,
            "assignee": None,
            "blockedReason": None,
            "priority": None,
            "dependsOn": [],
            "hold": None,
            "origin": None,
            "work": None,
            "checks": [],
            "reviewedBy": None,
            "lock": {
                "runnerId": "runner-1",
                "acquiredAt": "2026-03-10T11:55:00.000Z",
                "expiresAt": "2999-01-01T00:00:00.000Z",
                "scope": "section",
            },
        }
    ]


def test_an_expired_lock_and_a_missing_section_are_null(cli, files):
    files.write([task("1", section="gone", lock=lock(expires="2001-01-01T00:00:00Z"))])
    shown = cli.data("tasks", "show", "1")["task"]
    assert (shown["lock"], shown["section"], shown["sectionId"]) == (None, None, "gone")


def test_a_disputed_task_keeps_its_stored_status(cli, shop):
    shown = cli.data("tasks", "show", "photos")["task"]
    assert (shown["status"], shown["stage"], shown["disputed"]) == ("review", "stuck", True)


def test_the_audit_has_the_stored_names_and_normal_values(cli, files):
    trail = [
        entry("Pending", "In Review", by="human:lead", at="2026-03-01 10:00+02:00", notes="Ready"),
        entry("review", "in-progress", by="judge", at=ago(hours=1), approved=False, notes="No"),
    ]
    files.write([task("1", audit=trail)])
    later = "2026-03-10T11:00:00.000Z"
    assert cli.data("tasks", "audit", "1")["audit"] == [
        {
            "status": "in_review",
            "previousStatus": "pending",
            "timestamp": "2026-03-01T08:00:00.000Z",
            "actor": {"type": "human", "user": "lead"},
            "notes": "Ready",
        },
        {
            "status": "in_progress",
            "previousStatus": "review",
            "timestamp": later,
            "actor": {"type": "model", "model": "judge"},
            "approval": {"approved": False, "approvedBy": "judge", "approvedAt": later, "notes": "No"},
        },
    ]


def test_show_has_the_linked_part_of_the_spec_and_the_history(cli, shop):
    (shop.root / "SPEC.md").write_text("# Shop\n## Discounts\nOne code only.\n## Refunds\nIn full.\n")
    shop.update("t2", sourceFile="SPEC.md#discounts")
    text = cli("tasks", "show", "discount").out
    assert "One code only." in text
    assert "In full." not in text
    assert "review → in_progress   rejected  reviewer-model\n    Codes stack\n" in text
    data = cli.data("tasks", "show", "t2")
    assert data["spec"] == {"text": "## Discounts\nOne code only.", "firstLine": 2, "problem": None}
    assert len(data["audit"]) == 4


def test_show_does_not_read_a_spec_outside_the_project(cli, shop):
    (shop.root.parent / "private.md").write_text("Not for the project")
    shop.update("t4", sourceFile="../private.md")
    spec = cli.data("tasks", "show", "t4")["spec"]
    assert spec["text"] == ""
    assert spec["problem"] in cli("tasks", "show", "t4").out


def test_a_name_must_match_one_task(cli, shop):
    assert cli.failure("tasks", "show", "nothing") == (4, "NOT_FOUND")
    assert cli.failure("tasks", "show", "car") == (2, "AMBIGUOUS")
    assert "  t1  Cart totals\n  t3  Card form\n" in cli("tasks", "show", "car").err


def test_problems_are_warnings_and_are_capped(cli, files):
    files.write([task("1"), *({"id": f"bad{number}"} for number in range(8))])
    ended = cli("tasks")
    assert (ended.code, "Task 1" in ended.out, "warning" in ended.out) == (0, True, False)
    assert ended.err.count("no title") == 5
    assert "3 more problems" in ended.err
    assert len(cli("tasks", "--json", "--verbose").envelope["warnings"]) == 8
    assert "no title" in cli("tasks", "approve", "bad0", "--json").envelope["warnings"][0]
    assert cli("tasks", "--quiet").err == ""


def test_a_newer_file_can_be_read_and_not_changed(cli, files):
    files.save({"version": 2, "sections": [], "tasks": [task("1")]})
    assert "read-only" in cli("tasks").err
    assert cli.listed() == ["1"]
    assert cli.failure("tasks", "add", "More") == (5, "PERMISSION_DENIED")
