import os
import shlex

import pytest

from steroids_tui.project.checklist.parsing import LARGEST_CHECKLIST, LONGEST_CHECKLIST_LINE
from tests.builders import Files, section, task
from tests.cli.processes import on_terminal
from tests.project.hooks.helpers import configure

AS_PEOPLE_WRITE = """---
title: Plan
---
- [ ] Loose
# Backend #
* [X] Star
    + [-] Nested
\t\t1. [o] Deeper
2) [] Bare
-[ ] Tight
- A note
- [x](a-link)
```md
- [ ] Fenced
## Not a section
```
<!--
- [ ] Hidden
-->
###### C#
- [ ] Twin
- [x] Twin

Underlined
----------
> - [ ] Quoted [with] `marks`
"""

LINKED = (
    "# Plan\n\n## API\n\n1. [X] One\n2. [ ] Two  \n   a note\n\nProse.\n\n## Web\n* [ ] Three\n* [ ] Three"
)


def rows(cli):
    return [
        (one["section"], one["title"], one["status"]) for one in cli.data("tasks", "--status", "all")["tasks"]
    ]


@pytest.mark.parametrize(("line_end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r", "utf-16")])
def test_import_takes_lists_as_people_write_them_and_only_once(cli, files, line_end, encoding):
    files.write()
    (files.root / "plan.md").write_bytes(AS_PEOPLE_WRITE.replace("\n", line_end).encode(encoding))
    assert cli.data("tasks", "import", "plan.md")["imported"] == 9
    assert rows(cli) == [
        (None, "Loose", "pending"),
        ("Backend", "Star", "completed"),
        ("Backend", "Nested", "in_progress"),
        ("Backend", "Deeper", "review"),
        ("Backend", "Bare", "pending"),
        ("Backend", "Tight", "pending"),
        ("C#", "Twin", "pending"),
        ("C#", "Twin", "completed"),
        ("Underlined", "Quoted [with] `marks`", "pending"),
    ]
    before = files.every_byte()
    assert (cli.data("tasks", "import", "plan.md")["skipped"], files.every_byte()) == (9, before)


def test_import_explains_a_file_that_gives_nothing(cli, files):
    files.write()
    assert cli.failure("tasks", "import", "gone.md") == (4, "NOT_FOUND")
    assert cli.failure("tasks", "import", ".") == (1, "BROKEN_FILE")
    (files.root / "notes.md").write_text("- Milk\n")
    assert "has no line such as" in cli("tasks", "import", "notes.md").err


def test_an_export_reads_back_as_the_same_tasks(cli, files):
    files.write([task("1", "Two\n- [x] lines", "review", "a"), task("2", "Loose")], [section("a", "API")])
    assert cli("tasks", "export").out == "- [ ] Loose\n\n## API\n\n- [o] Two - [x] lines\n"
    cli.data("tasks", "export", "out.md")
    assert cli.data("tasks", "import", "out.md")["imported"] == 0
    assert cli.failure("tasks", "export", "out.md") == (2, "CONFIRMATION_REQUIRED")
    assert cli.failure("tasks", "export", files.tasks_path, "--yes") == (2, "INVALID_ARGUMENTS")


@pytest.mark.parametrize(
    ("line", "old", "new"),
    [
        ("tasks update Two --status review", "[ ] Two", "[o] Two"),
        ("tasks update One --title Uno", "[X] One", "[X] Uno"),
        ("tasks update One --notes Fine", "", ""),
        ("tasks add Four --section API", "a note\n", "a note\n3. [ ] Four\n"),
        ("tasks add Four --section Web", "Three\n* [ ] Three", "Three\n* [ ] Three\n* [ ] Four"),
        ("tasks add Four --section Ops", "Three\n* [ ] Three", "Three\n* [ ] Three\n\n## Ops\n\n- [ ] Four"),
        ("tasks add Four", "Three\n* [ ] Three", "Three\n* [ ] Three\n\n## No section\n\n- [ ] Four"),
        ("tasks update LAST --status completed", "Three\n* [ ] Three", "Three\n* [x] Three"),
        (
            "tasks update LAST --section API",
            "note\n\nProse.\n\n## Web\n* [ ] Three\n* [ ] Three",
            "note\n3. [ ] Three\n\nProse.\n\n## Web\n* [ ] Three\n",
        ),
        ("tasks delete One --yes", "1. [X] One\n", ""),
        ("sections rename Web Site", "## Web", "## Site"),
    ],
)
def test_the_linked_file_follows_and_no_other_byte_changes(cli, files, line, old, new):
    def saved(text):
        return text.replace("\n", "\r\n").encode("utf-8-sig")

    path = files.write().root / "TODO.md"
    path.write_bytes(saved(LINKED))
    last = cli.data("tasks", "import", "TODO.md", "--link")["tasks"][-1]["id"]
    cli.data(*shlex.split(line.replace("LAST", last)))
    assert path.read_bytes() == saved(LINKED.replace(old, new))
    assert cli.data("tasks", "import", "TODO.md")["imported"] == 0


PLAN = """## Timer
### Tests
- [ ] Wire it
- [ ] Drop the table
on staging only
  - Ask first

    ```sql
    - [ ] DROP TABLE users;
    ```
  - [ ] Back up
\t- To the vault
  - [~] Queued
- [ ]* Test it

**Checkpoint**: it ticks
## Pump
### Tests
1. [ ] Test it
"""
DETAILS = "on staging only\n- Ask first\n\n  ```sql\n  - [ ] DROP TABLE users;\n  ```"
BLOCK = PLAN[PLAN.index("- [ ] Drop") : PLAN.index("- [ ]* Test")]
NESTED = "- [ ] Back up\n  - To the vault\n- [~] Queued\n"


def linked(cli, files, text=PLAN):
    path = files.write().root / "TODO.md"
    path.write_text(text)
    return path, cli.data("tasks", "import", "TODO.md", "--link")["tasks"]


def test_details_are_the_description_and_same_named_headings_stay_apart(cli, files):
    _, tasks = linked(cli, files)
    expected = [
        ("Timer / Tests", "Wire it", ""),
        ("Timer / Tests", "Drop the table", DETAILS),
        ("Timer / Tests", "Back up", "- To the vault"),
        ("Timer / Tests", "Test it", ""),
        ("Pump / Tests", "Test it", ""),
    ]
    assert [(one["section"], one["title"], one["description"] or "") for one in tasks] == expected
    assert "To the vault" not in cli("tasks", "export").out
    cli.data("tasks", "export", "out.md", "--details")
    files.write()
    tasks = cli.data("tasks", "import", "out.md")["tasks"]
    assert [(one["section"], one["title"], one["description"] or "") for one in tasks] == expected


def test_a_block_moves_and_goes_whole_and_its_nested_boxes_take_its_place(cli, files):
    path, tasks = linked(cli, files)
    cli.data("tasks", "update", "Drop", "--section", "Pump / Tests")
    moved = "2. [ ] Drop the table\n   on staging only\n   - Ask first\n\n"
    moved += "     ```sql\n     - [ ] DROP TABLE users;\n     ```\n"
    assert path.read_text() == PLAN.replace(BLOCK, NESTED) + moved
    assert cli.data("tasks", "import", "TODO.md")["imported"] == 0
    cli.data("tasks", "delete", "Drop", "--yes")
    assert path.read_text() == PLAN.replace(BLOCK, NESTED)
    cli.data("tasks", "update", "Back up", "--status", "completed")
    cli.data("purge", "tasks", "--yes")
    cli.data("tasks", "update", tasks[3]["id"], "--title", "Check it")
    assert path.read_text() == PLAN.replace(BLOCK, "- [~] Queued\n").replace("]* Test it", "]* Check it")


def test_a_description_is_followed_unless_the_file_says_something_else(cli, files):
    path, _ = linked(cli, files, "## A\n- [ ] One\n  - old\n  - [ ] Two\n## B\nProse\n")
    cli.data("tasks", "update", "One", "--description", "new")
    cli.data("tasks", "add", "Three", "--section", "B", "--description", "- [ ] not a task")
    text = (
        "## A\n- [ ] One\n  new\n  - [ ] Two\n## B\n- [ ] Three\n  ```\n  - [ ] not a task\n  ```\n\nProse\n"
    )
    assert path.read_text() == text
    path.write_text(text := text.replace("new", "by hand"))
    cli.data("tasks", "update", "One", "--description", "newer")
    assert path.read_text() == text


def test_headings_keep_their_sections_through_renames_and_new_namesakes(cli, files):
    text = "## Timer\n- [ ] Tick\n### Tests\n- [ ] Test it\n"
    path, _ = linked(cli, files, text)
    path.write_text(text := f"{text}## Pump\n- [ ] Flow\n### Tests\n- [ ] Test it\n")
    assert [one["section"] for one in cli.data("tasks", "import", "TODO.md")["tasks"]] == [
        "Pump",
        "Pump / Tests",
    ]
    cli.data("sections", "rename", "Pump", "Valve")
    assert cli.data("tasks", "import", "TODO.md")["imported"] == 0
    cli.data("sections", "rename", "Pump / Tests", "Pump / Checks")
    cli.data("tasks", "add", "More", "--section", "Pump / Checks")
    assert (
        path.read_text()
        == text.replace("Pump\n- [ ] Flow\n### Tests", "Valve\n- [ ] Flow\n### Checks") + "- [ ] More\n"
    )
    assert cli.data("tasks", "import", "TODO.md")["imported"] == 0


def test_what_an_older_version_imported_is_known_and_followed(cli, files):
    titles = ["Wire it", "Drop the table", "Back up", "* Test it", "Test it"]
    files.write(
        [task(str(key), title, section="a") for key, title in enumerate(titles)], [section("a", "Tests")]
    )
    (path := files.root / "TODO.md").write_text(PLAN)
    assert cli.data("tasks", "import", "TODO.md", "--link")["imported"] == 0
    cli.data("tasks", "update", "3", "--title", "* Check it")
    cli.data("tasks", "update", "4", "--status", "review")
    assert path.read_text() == PLAN.replace("]* Test", "]* Check").replace("1. [ ]", "1. [o]")


def test_lines_that_a_person_added_or_moved_are_not_doubled(cli, files):
    path = files.write([task("1", "Moved", section="a")], [section("a", "API")]).root / "TODO.md"
    configure(files.root, tasks={"file": "TODO.md"})
    path.write_text("## Reworded\n- [ ] Moved\n")
    cli("tasks", "update", "1", "--status", "review")
    assert path.read_text() == "## Reworded\n- [o] Moved\n"
    path.write_text("## API\n- [o] Moved\n- [X] By hand\n")
    assert cli.data("tasks", "import", "TODO.md")["imported"] == 1
    assert path.read_text() == "## API\n- [o] Moved\n- [X] By hand\n"


def test_a_missing_file_is_made_and_an_unusable_one_costs_only_a_warning(cli, files):
    path = files.write([task("1", "One")]).root / "TODO.md"
    configure(files.root, tasks={"file": "TODO.md"})
    cli("tasks", "add", "Two")
    assert path.read_text() == "- [ ] One\n- [ ] Two\n"
    path.chmod(0o444)
    assert "checklist does not show it" in cli("tasks", "add", "Three").err
    assert "own files" in cli("tasks", "add", "Four", "--set", "tasks.file=.steroids/tasks.json").err
    assert files.column("title") == ["One", "Two", "Three", "Four"]


@pytest.mark.parametrize(
    ("size", "cause"),
    [(2 * LONGEST_CHECKLIST_LINE, "line 2: the line is longer"), (LARGEST_CHECKLIST + 1, "limit of 64 MiB")],
)
def test_a_linked_file_past_the_limits_is_left_as_it_is(cli, files, size, cause):
    path = files.write([task("1", "One")]).root / "TODO.md"
    configure(files.root, tasks={"file": "TODO.md"})
    path.write_text("- [ ] One\n")
    os.truncate(path, size)
    ended = cli("tasks", "add", "Two")
    assert (ended.code, files.column("title"), path.stat().st_size) == (0, ["One", "Two"], size)
    assert "checklist does not show it" in ended.err
    assert cause in ended.err


def test_init_offers_a_checklist_that_it_finds(cli, files, tmp_path):
    (files.root / "TODO.md").write_text(LINKED)
    assert "tasks import TODO.md --link" in cli("init").out
    assert files.column("title") == []
    other = Files(tmp_path / "other")
    other.root.mkdir()
    (other.root / "TODO.md").write_text(LINKED)
    with on_terminal(other, "init") as terminal:
        terminal.wait_for("TODO.md has 4 tasks")
        terminal.type("y\n")
        assert terminal.finish()[0] == 0
    assert (len(other.column("title")), other.open().config.get("tasks.file")) == (4, "TODO.md")
