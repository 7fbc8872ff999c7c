import json
import shutil
from contextlib import suppress
from datetime import timedelta
from itertools import count
from pathlib import Path

import pytest

from steroids_tui.formats.base import Format
from steroids_tui.formats.steroids_json.storage import SteroidsJson
from steroids_tui.model.errors import SteroidsError
from steroids_tui.services.backups import create_backup, preview_restore, restore
from tests.builders import NOW, Files, task
from tests.project.hooks.helpers import configure
from tests.services.conftest import state


def taken(files, days_ago=0):
    return create_backup(files.open(clock=lambda: NOW - timedelta(days=days_ago))).backup


def test_purge_then_restore_gives_the_same_bytes(cli, aged):
    aged.tasks_path.write_bytes(aged.tasks_path.read_text().replace("\n", "\r\n").encode("utf-16"))
    cli("dispute", "log", "open", "--notes", "Naming")
    before = state(aged)
    backup = cli.data("purge", "all", "--yes")["backup"]
    assert sum(state(aged)[path] != data for path, data in before.items()) == 5
    assert cli.failure("backup", "restore", backup) == (2, "CONFIRMATION_REQUIRED")
    assert "+ “Old” comes back" in cli.data("backup", "restore", backup, "--yes")["changes"]
    assert state(aged) == before
    assert cli.data("backup", "restore", backup, "--yes")["changed"] is False
    assert (aged.folder / "backup/.gitignore").read_text() == "*\n"


def test_backups_of_one_second_do_not_collide(aged):
    made = [taken(aged) for _ in range(11)]
    assert aged.open().backups().all() == made[::-1]
    assert [one.name for one in made[:2]] == ["2026-03-10T12-00-00", "2026-03-10T12-00-00-2"]


def unnumbered(backup):
    """As an older version writes it."""
    (backup.path / "backup.json").write_text(json.dumps({"version": 1, "reason": backup.reason}))
    return backup


@pytest.mark.parametrize("written", [unnumbered, lambda backup: backup])
@pytest.mark.parametrize("days_ahead", [1, 20_000])
def test_the_last_backup_is_the_newest_though_the_clock_was_once_ahead(cli, files, written, days_ahead):
    ahead = written(taken(files.write([task("old")]), -days_ahead))
    last = taken(files.write([task("new")]))
    later = files.open(clock=lambda: NOW + timedelta(days=2)).backups()
    assert ([one.name for one in later.all()], later.latest_good()) == ([last.name, ahead.name], last)
    files.write([])
    cli.data("backup", "restore", "latest", "--yes")
    assert files.column("id") == ["new"]
    assert ahead.age(NOW) == "a future date"
    expired = files.open(clock=lambda: NOW + timedelta(days=400)).backups().expired()
    assert ahead.name in [one.name for one in expired]


def test_a_backup_taken_while_the_clock_was_behind_is_not_removed_early(files):
    made = [taken(files.write(), days) for days in (1, 9000, 0)]
    made.append(unnumbered(taken(files)))
    assert [one.name for one in files.open().backups().all()] == [one.name for one in reversed(made)]


def test_a_restore_can_leave_the_settings_alone(cli, files):
    configure(files.write([task("1")]).root, backup={"retentionDays": 5})
    taken(files)
    configure(files.root, backup={"retentionDays": 9})
    settings = (files.folder / "config.yaml").read_bytes()
    cli("tasks", "add", "Later")
    assert cli.data("backup", "restore", "latest", "--keep-config", "--yes")["files"] == ["tasks.json"]
    assert (files.column("id"), (files.folder / "config.yaml").read_bytes()) == (["1"], settings)
    assert cli.data("backup", "restore", "latest", "--yes")["files"] == ["config.yaml"]


def test_a_preview_says_what_would_change(cli, files):
    backup = taken(files.write([task("1"), task("2")]))
    files.write([task("2", status="review"), task("3")])
    cli("dispute", "log", "3", "--notes", "Naming")
    shown = preview_restore(files.open(), backup)
    assert shown.summary == "brings back 1 task, removes 1 task, changes 1 task, changes 1 dispute"
    assert "~ “Task 2”: review → pending" in shown.lines
    restore(files.open(), backup)
    assert (files.disputes_path.exists(), "Naming" in (files.root / "dispute.md").read_text()) == (
        False,
        False,
    )


@pytest.mark.parametrize("damage", [b'{"tasks": [\xff', None])
def test_a_broken_state_is_kept_and_replaced_by_the_latest_good_backup(cli, aged, damage):
    before = state(aged)
    taken(aged, days_ago=1)
    aged.tasks_path.write_bytes(damage) if damage else aged.tasks_path.unlink()
    (taken(aged).path / "TODO.md").unlink()
    safety = Path(cli.data("backup", "restore", "latest", "--yes")["safetyBackup"]["path"])
    assert state(aged) == before
    assert [path.read_bytes() for path in safety.glob("tasks.json")] == ([damage] if damage else [])


@pytest.mark.parametrize(
    ("name", "content"),
    [("tasks.json", "{"), ("tasks.json", "{}"), ("disputes.json", "[1"), ("config.yaml", None)],
)
def test_a_bad_backup_is_refused_before_anything_is_touched(cli, aged, home, name, content):
    path = taken(aged).path / name
    path.write_text(content) if content else path.symlink_to(path.rename(home / name))
    cli("tasks", "add", "Later")
    before = aged.every_byte()
    assert cli.failure("backup", "restore", path.parent.name, "--yes") == (1, "BROKEN_FILE")
    assert cli.failure("backup", "restore", "nowhere", "--yes") == (4, "NOT_FOUND")
    assert aged.every_byte() == before


def test_a_runner_at_work_stops_a_restore_unless_forced(cli, held):
    taken(held)
    cli("tasks", "add", "Later")
    assert cli.failure("backup", "restore", "latest", "--yes") == (6, "LOCKED")
    assert cli.data("backup", "restore", "latest", "--yes", "--force")["changed"]


@pytest.mark.parametrize("is_broken", [False, True])
def test_an_older_backup_with_only_a_checklist_is_imported(cli, files, is_broken):
    files.write([task("1", "Mine")])
    old = files.folder / "backup/2024-01-15T10-30-00"
    old.mkdir(parents=True)
    (old / "TODO.md").write_text("## API\n- [x] Theirs\n")
    if is_broken:
        files.tasks_path.write_text("{")
    assert [cli.data("backup", "restore", old, "--yes")["changed"] for _ in range(2)] == [True, False]
    assert files.column("title") == ["Mine", "Theirs"][is_broken:]


@pytest.mark.parametrize("interrupt", [False, True])
def test_a_failure_at_any_step_of_a_restore_loses_nothing_and_it_can_be_repeated(
    cli, aged, disk, tmp_path, interrupt
):
    wanted, backup = state(aged), taken(aged, days_ago=1)
    cli.data("purge", "all", "--yes", "--no-backup")
    present = state(aged)
    shutil.copytree(aged.root, tmp_path / "pristine")
    for step in count():
        shutil.rmtree(aged.root)
        shutil.copytree(tmp_path / "pristine", aged.root)
        disk.fail_at(step, interrupt=interrupt)
        with suppress(SteroidsError, KeyboardInterrupt):
            restore(aged.open(), backup)
        if not disk.mend():
            break
        if state(aged) != present:
            safety = aged.open().backups().all()[0].path
            assert {path: (safety / path.name).read_bytes() for path in present} == present
        restore(aged.open(), backup)
        assert state(aged) == wanted
    assert step > 15


def test_cleaning_spares_the_newest_the_last_good_one_and_all_that_is_not_ours(cli, aged, home, tmp_path):
    configure(home, backup={"path": "~/shared", "retentionDays": 36500})
    namesake = taken(Files(tmp_path / "other/shop").write(), days_ago=400)
    oldest, good, newest = (taken(aged, days_ago=days) for days in (300, 200, 100))
    (newest.path / "tasks.json").write_text("{")
    strangers = [good.path.with_name(name) for name in ("2001-01-01T00-00-00", "photos")]
    for folder in strangers:
        folder.mkdir()
    removed = cli.data("backup", "clean", "--yes", "--set", "backup.retentionDays=30")["removed"]
    assert ([one["name"] for one in removed], oldest.path.exists()) == ([oldest.name], False)
    assert all(path.exists() for path in (namesake.path, good.path, newest.path, *strangers))
    assert namesake.path.parent.parent == good.path.parent.parent == home / "shared"


def test_a_new_backup_removes_the_expired_ones(aged):
    _, young, newest = (taken(aged, days_ago=days) for days in (31, 29, 0))
    assert aged.open().backups().all() == [newest, young]


def test_an_untrusted_place_is_passed_over_but_the_backup_is_still_taken(cli, aged, home):
    configure(aged.root, backup={"path": "~/pulled"})
    assert "steroids-tui trust" in cli("backup", "create").err
    assert not (home / "pulled").exists()
    cli("trust")
    cli("backup", "create")
    places = [Path(one["path"]).is_relative_to(home / "pulled") for one in cli.data("backup")["backups"]]
    assert sorted(places) == [False, True]


@pytest.mark.parametrize("line", ["backup create", "backup list", "backup restore latest", "purge tasks"])
def test_a_format_without_them_says_so(cli, aged, monkeypatch, line):
    monkeypatch.setattr(SteroidsJson, "backup_support", Format.backup_support)
    ended = cli(*line.split(), "--yes")
    assert (ended.code, "cannot be backed up, restored or purged" in ended.err) == (5, True)


def test_restoring_the_latest_twice_does_not_undo_itself_and_names_the_settings(cli, files):
    files.write([task("a")])
    cli.data("backup", "create")
    cli.data("config", "set", "backup.retentionDays", "9")
    cli.data("backup", "create")
    original = files.tasks_path.read_bytes()
    cli.data("config", "set", "backup.retentionDays", "99")
    cli.data("tasks", "add", "Later")
    project = files.open()
    assert (
        preview_restore(project, project.backups().latest_good()).summary
        == "removes 1 task, and sets config.yaml back"
    )
    assert [cli.data("backup", "restore", "latest", "--yes")["changed"] for _ in range(2)] == [True, False]
    assert files.tasks_path.read_bytes() == original


def test_a_broken_manifest_is_named_as_the_reason_that_the_checklist_stays(cli, files):
    (files.write().root / "TODO.md").write_text("- [ ] One\n")
    cli.data("tasks", "import", "TODO.md", "--link")
    folder = cli.data("backup", "create")["backup"]["name"]
    (files.folder / "backup" / folder / "backup.json").write_text("{")
    cli.data("tasks", "add", "Two")
    assert "broken backup.json" in cli("backup", "restore", folder, "--yes").err
    assert files.column("title") == ["One"]
