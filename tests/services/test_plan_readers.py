import json
from pathlib import Path

import pytest

from steroids_tui.cli.groups.plans import KIND_NAMES
from steroids_tui.model.errors import BrokenFile
from steroids_tui.project.importers.kinds import KINDS
from steroids_tui.services.plans import find_plans, read_plan
from tests import plan_files as plan
from tests.plan_files import issue, prd, write_plan


@pytest.fixture
def read(files):
    project = files.write().open()

    def read_texts(texts, path=None, kind="auto", **options):
        write_plan(files.root, texts)
        return read_plan(project, Path(path or next(iter(texts))), kind, **options)

    return read_texts


def rows(outline):
    return [(one.id, one.title, one.section, one.stage, *(one.depends_on or ())) for one in outline.tasks]


def by_id(outline):
    return {one.id: one for one in outline.tasks}


def test_kiro_has_parents_as_sections_waves_as_dependencies_and_the_cited_criteria(read):
    outline = read(plan.KIRO)
    assert rows(outline) == [
        ("1", "Set up the module", "cart", "done"),
        ("2.1", "Sum the lines", "cart · Totals", "doing", "1"),
        ("2.2", "Round the tax", "cart · Totals", "todo", "2.1"),
        ("2.3", "Property tests", "cart · Totals", "todo", "2.1"),
        ("3", "Checkpoint - all tests pass", "cart", "todo", "2.2"),
        ("4.1", "Cart page", "cart · Pages", "todo", "3"),
    ]
    tasks = by_id(outline)
    for text in ("[x] Empty cart", "1.2: WHEN a line", "grow by its price", "half up", "Prices are in cents"):
        assert text in tasks["2.1"].description
    assert "start empty" not in tasks["2.1"].description
    assert [tasks[key].spec.rpartition("/")[2] for key in ("2.1", "2.2")] == [
        "requirements.md",
        "requirements.md#requirement-2-tax",
    ]
    assert (tasks["2.3"].priority, outline.warnings) == ("low", [])
    grouped = read(plan.KIRO, group=True)
    assert rows(grouped)[1:] == [
        ("group 2", "Totals", "cart", "doing", "1"),
        ("3", "Checkpoint - all tests pass", "cart", "todo", "group 2"),
        ("group 4", "Pages", "cart", "todo", "3"),
    ]
    assert "- [ ] Property tests (optional)" in grouped.tasks[1].description


def test_kiro_without_a_graph_or_without_ids_goes_by_the_file(read):
    name = ".kiro/specs/a/tasks.md"
    outline = read({name: "- [ ] 1. Both\n- [ ] 1. Both\n  - [x] 1.1 Must\n  - [ ]* 1.2 May\n"}, group=True)
    assert rows(outline) == [("group 1", "Both", "a", "done")] and "1 is repeated" in outline.warnings[0]
    outline = read({name: "## Task 1: Hook\n- [ ] Write it\n  - [ ] Name it\n- [?] Test it\n"})
    assert [row[1:] for row in rows(outline)] == [
        (one, "a · Task 1: Hook", "todo") for one in ("Write it", "Test it")
    ]
    assert outline.tasks[1].hold and "line 4: the status “[?]” is unknown" in outline.warnings[0]


def test_spec_kit_runs_in_its_order_with_stories_side_by_side(read):
    outline = read(plan.SPEC_KIT)
    assert [(row[0], row[1], *row[4:]) for row in rows(outline)] == [
        ("T001", "Create the package"),
        ("T002", "Test the form", "T001"),
        ("T003", "Test the session", "T001"),
        ("T003b", "Build the form (depends on T002-T003 tests)", "T002", "T003"),
        ("T004", "Mail a link", "T001"),
        ("T005", "Write the guide", "T003b", "T004"),
    ]
    form = by_id(outline)["T003b"]
    assert form.section == "001-login · Phase 2: User Story 1 - Sign in"
    assert form.spec == "specs/001-login/spec.md#user-story-1---sign-in-priority-p1"
    assert "known password" in form.description
    assert [one.priority for one in outline.tasks] == [None, "high", "high", "high", "low", None]
    assert outline.warnings == ["specs/001-login/tasks.md: skipped line 36, where the box has no task id."]
    assert [row[3:] for row in rows(read(plan.SPEC_KIT, group=True))] == [
        ("done",),
        ("todo", "group Phase 1"),
        ("todo", "group Phase 1"),
        ("todo", "group Phase 2", "group Phase 3"),
    ]
    ahead = read({"t.md": "- [ ] T1 A (depends on T3)\n- [ ] T2 B\n- [ ] T3 C\n"})
    assert ([one.depends_on for one in ahead.tasks], ahead.warnings) == ([("T3",), ("T1",), ()], [])


def test_openspec_counts_every_box_and_leaves_the_archive(read):
    outline = read(plan.OPENSPEC, "openspec")
    assert rows(outline) == [
        ("1.1", "Add the table", "add-search · Index", "done"),
        ("1.1.1", "Fill it", "add-search · Index", "todo"),
        ("6.1+6.2", "Box and results", "add-search · Page", "todo"),
        ("3 shortcuts for it", "3 shortcuts for it", "add-search · Page", "todo"),
    ]
    assert outline.tasks[1].spec.endswith("proposal.md") and "search/spec.md" in outline.tasks[1].description
    assert [one.title for one in read(plan.OPENSPEC, group=True).tasks] == ["Index", "Page"]


def test_task_master_has_tags_as_sections_and_subtasks_in_the_description(read):
    outline = read(plan.TASK_MASTER)
    assert rows(outline) == [
        ("1", "Schema", "master", "done"),
        ("2", "Orders API", "master", "todo", "1", "3"),
        ("3", "Fax orders", "master", "todo", "1"),
        ("v2:1", "Café app", "v2", "review"),
    ]
    schema, orders, fax, _ = outline.tasks
    for text in (
        "List orders.",
        "Page by 20.",
        "Ask for page 2.",
        "[x] 1. Route",
        "[ ] 1. Paging",
        "By cursor.",
    ):
        assert text in orders.description
    assert (schema.priority, orders.priority, orders.spec) == ("urgent", "high", ".taskmaster/docs/prd.txt")
    assert fax.hold == "The plan marks this task as cancelled."
    old = read({"tasks/tasks.json": json.dumps({"tasks": [{"id": 1, "title": "Old"}]})}, kind=None)
    assert (old.kind, rows(old)) == ("task-master", [("1", "Old", "master", "todo")])


def test_beads_has_epics_as_sections_that_pass_their_blockers_on(read):
    outline = read(plan.BEADS)
    assert rows(outline) == [
        ("s-1", "Keys", "", "todo"),
        ("s-2.1", "Charge", "Payments", "doing", "s-1"),
        ("s-2.2", "Refund", "Payments", "todo", "s-1"),
        ("s-3", "Launch", "", "todo", "s-2.1", "s-2.2"),
        ("s-4", "Roll back", "", "todo"),
    ]
    assert [one.priority for one in outline.tasks] == ["urgent", "normal", None, "low", None]
    assert [one.id for one in outline.tasks if one.hold] == ["s-2.2", "s-4"]
    assert "They rotate." in outline.tasks[0].description and "By card." in outline.tasks[1].description
    assert outline.warnings[0].endswith("1 deleted, 1 memory.")
    nameless = read({"n.jsonl": f"{issue('a', 'A')}\n{issue('', 'Child', ('parent-child', 'a'))}"})
    assert nameless.tasks[0].depends_on == ("Child",)
    assert read({"exported": plan.BEADS[".beads/issues.jsonl"]}, kind=None).kind == "beads"


def test_backlog_matches_ids_by_number_and_goes_by_its_own_statuses(read):
    outline = read(plan.BACKLOG, "backlog/tasks", kind=None)
    assert rows(outline) == [
        ("BACK-1", "Shelves", "First release", "done"),
        ("BACK-4", "Stock", "Stock", "todo", "BACK-4.10"),
        ("BACK-4.10", "Count: by shelf", "Stock", "doing", "BACK-1"),
    ]
    count = outline.tasks[2]
    assert "No shelf is missed" in count.description and "<!--" not in count.description
    assert (count.priority, count.file, outline.warnings) == ("high", "backlog", [])
    moved = {name.replace("backlog/", "work/"): text for name, text in plan.BACKLOG.items()}
    assert read(moved | {"backlog.config.yml": "backlog_directory: work\n"}, ".").tasks[0].file == "work"


def test_ralph_goes_by_rank(read):
    outline = read(plan.RALPH)
    assert rows(outline) == [
        ("US-001", "Save a wish", "wishlist", "done"),
        ("US-002", "Share a list", "wishlist", "todo", "US-001"),
    ]
    first = outline.tasks[0]
    assert (first.priority, first.spec) == (
        None,
        "tasks/prd-wishlist.md",
    ) and "- It stays" in first.description
    sloppy = read({"prd.json": json.dumps({"tasks": [{"id": 1, "title": "A", "status": "completed"}]})})
    assert (sloppy.kind, rows(sloppy)) == ("ralph", [("1", "A", "", "done")])


def test_a_spec_gives_its_features_and_not_their_boxes(read):
    outline = read(plan.HEADINGS)
    assert rows(outline) == [
        ("sign-up", "Sign-up", "Features", "done"),
        ("gift-cards", "Gift cards", "Features", "todo", "sign-up"),
    ]
    gift = outline.tasks[1]
    assert (gift.spec, gift.priority) == (
        "docs/SPEC.md#gift-cards",
        "high",
    ) and "be spent" in gift.description
    assert outline.warnings[0].endswith("“Overview” and “Deployment”.")


@pytest.mark.parametrize(
    "text",
    [
        "# Shop\n## Goals\nx\n## A\nx\n### Behaviour\nx\n## B\n### Behaviour\nx\n",
        "# Shop\n## Clarifications\n### US-1: A\nx\n### US-2: B\nx\n## Data\nx\n",
        "A\n===\nx\n\nB\n===\nx\n",
        "# Shop\n## Web\n### A\nx\n## Mobile\n### B\nx\n## Open questions\n### Who pays?\n",
        "# Shop\n## Plan\nx\n### Feature 1: A\nx\n#### How\n### B\nx\n### Edge cases\n## Data\n### Tables\n",
        "# Shop\n## A\n- [ ] one\n## B\n### Acceptance criteria\n- [ ] two\n",
    ],
)
def test_features_are_found_at_whichever_level_they_stand(read, text):
    assert [one.title[-1] for one in read({"s.md": text}, kind="headings").tasks] == ["A", "B"]


def test_odd_statuses_ids_and_dependencies_are_reported_and_no_task_is_lost(read):
    lines = [
        issue("a", "A", ("blocks", "b"), status="qa", priority=9),
        issue("b", "B", ("blocks", "a"), ("blocks", "zz")),
        issue("a", "Twin", ("parent-child", "nobody")),
        issue("c", "C", ("blocks", "c")),
    ]
    outline = read({"x.jsonl": "\n".join(lines)})
    assert [(row[0], *row[4:]) for row in rows(outline)] == [("a",), ("b", "a"), ("a (2)",), ("c",)]
    told = "\n".join(outline.warnings)
    for text in (
        "1: the status “qa”",
        "1: the priority “9”",
        "2: b depends on zz",
        "3: the id a is repeated",
    ):
        assert f"x.jsonl, line {text}" in told
    assert "a → b → a" in told and "c → c" in told and "nobody" in told


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("a.jsonl", f"{issue('a', 'A')}\n\n{{broken\n", 3),
        ("a.jsonl", f"{issue('a', 'A')}\n[]\n", 2),
        ("prd.json", '{"userStories": [\n{"title": "A"},\n{"id": 2,\n"notes": {}}]}', 3),
        ("prd.json", '{"userStories": [\n{"title": "A", "dependsOn": [{}]}]}', 2),
        ("tasks.json", '{"master": {"tasks": [\n{"id": 1,}]}}', 2),
        ("tasks.json", '{"master":\n{"tasks": [7]}}', 2),
        (".kiro/specs/a/tasks.md", "- [ ] 1. A\n## Task Dependency Graph\n```json\n{\n'waves'}\n```\n", 5),
        (".kiro/specs/a/tasks.md", '- [ ] 1. A\n## Task Dependency Graph\n```json\n{"waves": 3}\n```\n', 4),
        (".kiro/specs/a/tasks.md", "- [ ] 1. A\n<<<<<<< ours\n- [x] 2. B\n=======\n>>>>>>> theirs\n", 2),
        ("specs/a/tasks.md", "- [ ] T001 A\n```\n- [ ] T002 B\n", 2),
        ("t.md", "---\nid: 1\nstatus: x\ntitle: a: b\n---\n", 4),
    ],
)
def test_a_broken_plan_names_its_line(read, name, text, line):
    with pytest.raises(BrokenFile) as caught:
        read({name: text})
    assert caught.value.line == line


def test_every_kind_is_found_and_read_alike_as_windows_saves_it(files, read):
    write_plan(files.root, plan.EVERY_KIND)
    found = find_plans(files.root)
    assert sorted(one.kind for one in found) == sorted(KINDS) == sorted(KIND_NAMES[1:-1])
    clean = [read({}, one.name) for one in found]
    saved = {
        name: text.replace("\n", "\r\n").replace("k D", "k\xa0D").encode("utf-8-sig")
        for name, text in plan.EVERY_KIND.items()
    }
    write_plan(files.root, saved)
    assert [read({}, one.name) for one in found] == clean


def test_a_repository_cannot_have_a_file_outside_it_read(files, read, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    write_plan(outside, {"prd.json": prd({"title": "Secret"}), "r.md": "# Requirement 1\n1. Secret\n"})
    write_plan(files.root, {".kiro/specs/a/tasks.md": "- [ ] 1. A\n  - _Requirements: 1.1_\n"})
    (files.root / "prd.json").symlink_to(outside / "prd.json")
    (files.root / ".kiro/specs/a/requirements.md").symlink_to(outside / "r.md")
    assert [one.kind for one in find_plans(files.root)] == ["kiro"]
    assert "Secret" not in read({}, ".").tasks[0].description
    assert read({}, outside / "prd.json").tasks[0].title == "Secret"
    write_plan(files.root, {"~/key": ""})
    lines = [issue(key, "A", spec_id=key) for key in ("~/key", str(outside / "r.md"))]
    assert [one.spec for one in read({outside / "i.jsonl": "\n".join(lines)}).tasks] == ["./~/key", ""]
