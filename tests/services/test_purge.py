import json
import os
import shutil
from contextlib import suppress
from datetime import timedelta
from itertools import count
from pathlib import Path

import pytest

from steroids_tui.model.errors import SteroidsError
from steroids_tui.services.purge import PurgeScope, preview_purge, purge, purge_options
from tests.builders import ago, dispute, entry, task
from tests.cli.processes import on_terminal
from tests.project.hooks.helpers import configure
from tests.services.conftest import finished, state

EVERYTHING = PurgeScope(ids=True, logs=True)

ARCHIVE = """# Archived Tasks - 2026-03-10

## API (1 task)

- [x] Old
  - Completed: 2026-01-29 by coder-model
  - Approved: 2026-01-29 by human:lead

## No section (1 task)

- [x] Loose
  - Completed: 2026-01-19 by solo
"""


def test_what_is_locked_or_disputed_stays_even_when_forced(cli, held):
    assert cli.failure("purge", "tasks") == (2, "CONFIRMATION_REQUIRED")
    data = cli.data("purge", "tasks", "--yes", "--force")
    assert held.column("id") == ["new", "argued", "open"]
    assert [one["reason"] for one in data["kept"]] == ["locked by runner runner-1", "has an open dispute"]
    assert (held.root / "TODO.md").read_bytes() == b"Notes\r\n- [ ] Open\r\n## API\r\n- [x] New\r\n"


@pytest.mark.parametrize(
    ("scope", "settings", "going"),
    [
        (PurgeScope(), [], ["old", "new", "loose"]),
        (PurgeScope(older_than=timedelta(days=45)), ["retention.completedTasks=1s"], ["loose"]),
        (PurgeScope(), ["retention.completedTasks=30d"], ["old", "loose"]),
        (PurgeScope(section_ids=("api",)), [], ["old", "new"]),
        (PurgeScope(section_ids=(None,)), [], ["loose"]),
    ],
)
def test_age_runs_from_the_completion_and_a_section_narrows(aged, scope, settings, going):
    aged.update("old", entry("completed", "completed", at=ago(hours=1), notes="A later note"))
    assert [one.id for one in preview_purge(aged.open(settings=settings), scope).tasks] == going


def test_a_task_of_unknown_age_is_spared_by_an_age(files):
    files.write([task("1", status="completed")])
    shown = preview_purge(files.open(), PurgeScope(older_than=timedelta(days=1)))
    assert (shown.tasks, len(shown.kept)) == ([], 1)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--older-than 3m", "3min or 3mo"),
        ("--backup --no-backup", "cannot go together"),
        ("--archive .steroids/tasks.json", "own files"),
        ("--archive TODO.md", "own files"),
        ("--archive .", "a folder"),
    ],
)
def test_a_mistake_removes_nothing(cli, aged, flags, cause):
    before, ended = aged.every_byte(), cli("purge", "tasks", "--yes", *flags.split())
    assert (ended.code, cause in ended.err, aged.every_byte()) == (2, True, before)


def test_the_archive_is_appended_to(held):
    (held.root / "ARCHIVE.md").write_text("Earlier")
    project, steps = held.open(), []
    shown = preview_purge(project, PurgeScope())
    purge(
        project,
        shown,
        purge_options(project, archive=Path("ARCHIVE.md")),
        progress=lambda doing, done, total: steps.append(done),
    )
    assert ((held.root / "ARCHIVE.md").read_text(), steps) == (f"Earlier\n\n{ARCHIVE}", [0, 1, 2, 3])


def test_trails_can_be_kept(cli, aged):
    old, loose = aged.task("old"), aged.task("loose")
    cli.data("purge", "tasks", "--keep-audit", "--section", "API", "--yes")
    cli.data("purge", "tasks", "--keep-audit", "--yes")
    first, _, last = aged.read()["purged"]
    assert first.pop("purgedAt") and last.pop("purgedAt")
    assert (first, last) == (old, loose)
    assert aged.tasks_path.read_text() == json.dumps(aged.read(), indent=2) + "\n"


def test_only_what_was_shown_and_has_not_moved_goes(aged):
    aged.save(
        {"disputes": [dispute("past", "old", status="resolved", createdAt=ago(days=90))]}, aged.disputes_path
    )
    project = aged.open()
    shown = preview_purge(project, EVERYTHING)
    assert "past" in [orphan.id for orphan in shown.orphans]
    aged.update("old", entry("completed", "review"), entry("review", "completed"))
    aged.update("open", entry("pending", "completed"))
    done = purge(project, shown).done
    assert (aged.column("id"), len(aged.disputes())) == (["old", "open"], 1)
    assert [(one.task.id, one.reason) for one in done.kept] == [("old", "changed meanwhile")]


def test_orphans_go_but_not_young_ones_nor_those_of_an_unreadable_task(aged):
    document = aged.read()
    document["tasks"].append({"id": "untitled"})
    disputes = [
        *aged.disputes(),
        dispute("young", "gone"),
        dispute("safe", "untitled", createdAt=ago(days=90)),
    ]
    aged.write(document["tasks"], document["sections"], disputes)
    project = aged.open()
    purge(project, preview_purge(project, PurgeScope(tasks=False, ids=True)))
    assert [one["id"] for one in aged.disputes()] == ["minor", "young", "safe"]
    assert (aged.task("open")["sectionId"], aged.column("id")) == (
        None,
        [one["id"] for one in document["tasks"]],
    )
    assert (
        aged.folder / "ids.json"
    ).read_text() == '{"version": 1, "tasks": {"open": {}}, "sections": {"api": {}}}'


def test_unreadable_disputes_stop_a_purge(cli, aged):
    aged.disputes_path.write_text("{")
    assert cli.failure("purge", "tasks", "--yes") == (1, "BROKEN_FILE")


def test_only_old_logs_of_runners_that_have_ended_here_go(cli, aged, home):
    logs = home / ".steroids/runners/logs"
    logs.mkdir(parents=True)
    for name in ("old", "busy", "foreign", "fresh", "loud%3A1"):
        (logs / f"{name}.log").touch()
        if name != "fresh":
            os.utime(logs / f"{name}.log", (0, 0))
    runners = {"busy": {"status": "running"}, "foreign": {"status": "failed", "projectPath": "/other"}}
    runners["loud:1"] = {"status": "RUNNING"}
    runners["old"] = {"status": "completed", "projectPath": str(aged.root)}
    (logs.parent / "state.json").write_text(json.dumps({"runners": runners}))
    before = aged.every_byte()
    cli.data("purge", "logs", "--yes")
    assert (sorted(path.stem for path in logs.iterdir()), aged.every_byte()) == (
        ["busy", "foreign", "fresh", "loud%3A1"],
        before,
    )


@pytest.mark.parametrize(
    ("line", "settings", "backups"),
    [
        ("purge tasks", {}, 1),
        ("purge tasks --no-backup", {}, 0),
        ("purge tasks", {"beforePurge": False}, 0),
        ("purge tasks --backup", {"enabled": False}, 1),
        ("tasks delete 1", {}, 1),
        ("tasks delete 1", {"enabled": False}, 0),
    ],
)
def test_when_a_backup_comes_first(cli, files, line, settings, backups):
    files.write([finished("1", "One")])
    configure(files.root, backup=settings)
    before = files.tasks_path.read_bytes()
    cli.data(*line.split(), "--yes")
    assert [path.read_bytes() for path in files.folder.glob("backup/*/tasks.json")] == [before] * backups


@pytest.mark.parametrize("line", ["purge tasks", "tasks delete old"])
def test_nothing_goes_if_the_backup_fails(cli, aged, line):
    (aged.folder / "backup").write_text("In the way")
    before, ended = aged.every_byte(), cli(*line.split(), "--yes")
    assert (ended.code, "The backup failed" in ended.err, aged.every_byte()) == (1, True, before)


@pytest.mark.parametrize("interrupt", [False, True])
def test_a_failure_at_any_step_loses_nothing(held, disk, tmp_path, interrupt):
    def attempt():
        project = held.open()
        purge(project, preview_purge(project, EVERYTHING), purge_options(project, archive=Path("ARCHIVE.md")))

    original = state(held)
    shutil.copytree(held.root, tmp_path / "pristine")
    for step in count():
        shutil.rmtree(held.root)
        shutil.copytree(tmp_path / "pristine", held.root)
        disk.fail_at(step, interrupt=interrupt)
        with suppress(SteroidsError, KeyboardInterrupt):
            attempt()
        if not disk.mend():
            break
        if any(path.read_bytes() != data for path, data in original.items()):
            (backup,) = held.folder.glob("backup/2026*")
            assert {path: (backup / path.name).read_bytes() for path in original} == original
            assert (held.root / "ARCHIVE.md").read_text() == ARCHIVE
        attempt()
        assert (held.column("id"), len(held.disputes())) == (["new", "argued", "open"], 1)
        assert (held.root / "ARCHIVE.md").read_text() == ARCHIVE
    assert step > 15


def test_a_terminal_gets_the_list_the_question_and_progress(aged):
    with on_terminal(aged, "purge", "tasks") as terminal:
        terminal.wait_for("Purge 3 tasks, after a backup? [y/N]")
        terminal.type("y\n")
        code, shown = terminal.finish()
    assert (code, "[2/4] Backing up" in shown) == (0, True)
    assert shown.index("Argued: has an open dispute") < shown.index("[y/N]")
