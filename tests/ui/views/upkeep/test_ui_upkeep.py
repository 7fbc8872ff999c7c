"""Purge, backups and checklists from the palette."""

from steroids_tui.services.backups import create_backup
from steroids_tui.system.locking import folder_lock
from steroids_tui.ui.state import jobs
from tests.builders import ago, entry, lock, task
from tests.ui.driver import opened, until


def done(key, days, **fields):
    return task(key, status="completed", audit=[entry("review", "completed", at=ago(days=days))], **fields)


def backup_folders(files):
    return [path for path in (files.folder / "backup").glob("*") if path.is_dir()]


async def test_a_purge_is_previewed_archived_and_restored_to_the_same_bytes(files):
    files.write([done("old", 40), done("new", 1), done("held", 40, lock=lock()), task("open")])
    original = files.tasks_path.read_bytes()
    async with opened(files, size=(80, 24)) as ui:
        await ui.choose("purge")
        assert "This removes 2 tasks" in ui.prose
        await ui.press("tab", *"3m")
        assert "minutes or months" in ui.prose
        await ui.press("enter", "backspace", *"0d")
        for line in ("− Task old", "stays Task new: completed only 1d ago", "stays Task held: locked"):
            assert line in ui.prose
        await ui.press(*["tab"] * 4, "y", "enter")

        assert ui.listed_ids == files.column("id") == ["new", "held", "open"]
        assert "- [x] Task old" in (files.root / "ARCHIVE.md").read_text()

        await ui.press("B")
        assert "“Task old” comes back" in ui.prose
        await ui.press("enter")
        assert "Runners are at work here" in ui.prose
        await ui.press("enter")
        assert ui.listed_ids == ["old", "new", "held", "open"]
    assert files.tasks_path.read_bytes() == original


async def test_a_purge_spares_what_changed_under_its_dialog_and_may_go_without_a_backup(files):
    async with opened(files.write([done("a", 9), done("b", 9)])) as ui:
        await ui.choose("purge")
        files.update("b", entry("completed", "in_progress"))
        await ui.press(*["tab"] * 3, "n", "enter")
        assert "Kept 1 task that changed meanwhile" in ui.notice
    assert files.column("id") == ["b"]
    assert backup_folders(files) == []


async def test_a_failed_archive_stops_the_purge(files):
    (files.root / "ARCHIVE.md").mkdir()
    async with opened(files.write([done("a", 9)])) as ui:
        await ui.choose("purge")
        await ui.press(*["tab"] * 5, "y", "enter")
        assert "Purging failed" in ui.alerts[0]
    assert files.column("id") == ["a"]


async def test_the_broken_file_banner_offers_the_latest_good_backup(files):
    async with opened(files.write([task("a")])) as ui:
        await ui.choose("back up")
        good = files.tasks_path.read_bytes()
        files.tasks_path.write_text('{"tasks": [')
        await ui.sees("Press B for the latest good backup")
        await ui.press("B", "n", "B")
        assert "replaces the broken state with 1 task" in ui.prose
        await ui.press("enter", "enter")
        assert "tasks.json" not in ui.lines[1]
    assert files.tasks_path.read_bytes() == good
    assert '{"tasks": [' in [(folder / "tasks.json").read_text() for folder in backup_folders(files)]


async def test_expired_backups_are_removed_after_a_question(files):
    files.write([task("a")])
    for name in ("2020-01-01T00-00-00", "2020-01-02T00-00-00"):
        (files.folder / "backup" / name).mkdir(parents=True)
        (files.folder / "backup" / name / "tasks.json").write_bytes(files.tasks_path.read_bytes())
    async with opened(files) as ui:
        await ui.choose("expired")
        assert "Remove 1 expired backup? 2020-01-01T00-00-00" in ui.prose
        await ui.press("enter")
    assert [folder.name for folder in backup_folders(files)] == ["2020-01-02T00-00-00"]


async def test_a_checklist_is_imported_kept_in_step_and_exported(files):
    checklist = files.root / "TODO.md"
    checklist.write_text("Notes\n\n## Shop\n* [o] Cart\n")
    async with opened(files.write()) as ui:
        await ui.choose("import")
        await ui.press("tab", "y", "enter", "a")
        assert checklist.read_text() == "Notes\n\n## Shop\n* [x] Cart\n"

        await ui.choose("export")
        await ui.press("enter")
        assert "TODO.md exists" in ui.prose
        await ui.press("escape")
        await ui.choose("export")
        await ui.press("ctrl+u", *"out.md", "enter")
    assert "- [x] Cart" in (files.root / "out.md").read_text()
    assert checklist.read_text().startswith("Notes")


async def test_slow_work_shows_progress_and_can_be_left_to_finish(files, monkeypatch):
    monkeypatch.setattr(jobs, "PATIENCE", 0)
    async with opened(files.write([task("a"), task("b")])) as ui:
        with folder_lock(files.folder):
            ui.send("ctrl+p", *"back", "space", *"up", "enter")
            await until(lambda: "Backing up" in ui.text)
            ui.send("escape", "j")
            await until(lambda: ui.cursor_id == "b")
        await ui.until(lambda: "Backed up as" in ui.notice)
    assert len(backup_folders(files)) == 1


async def test_read_only_refuses_all_upkeep_that_writes(files):
    (files.root / "TODO.md").write_text("- [ ] New\n")
    before = files.write([done("a", 9)]).every_byte()
    async with opened(files, read_only=True) as ui:
        for words in ("purge", "back up", "expired", "import", "run hooks"):
            await ui.choose(words)
            assert "read-only" in ui.notice
    assert files.every_byte() == before


async def test_a_restore_is_refused_if_it_would_by_now_do_more_than_was_shown(files):
    async with opened(files.write([task("a")])) as ui:
        await ui.choose("back up")
        files.write([task("a"), task("b")])
        await ui.press("B")
        await ui.press("enter")
        files.write([task("a"), task("b"), task("agent's work")])
        await ui.press("enter")
        assert "changed meanwhile" in ui.alerts[0]
    assert len(files.column("id")) == 3


async def test_a_restore_can_leave_the_settings_alone(files):
    settings = files.write([task("a")]).folder / "config.yaml"
    settings.write_text("# Then\n")
    create_backup(files.open())
    settings.write_text("# Now\n")
    async with opened(files.write([task("a"), task("b")])) as ui:
        await ui.press("B")
        assert "sets config.yaml back" in ui.prose
        await ui.press("c")
        assert "config.yaml stays as it is" in ui.prose
        await ui.press("enter")
        await ui.press("enter")
    assert (files.column("id"), settings.read_text()) == (["a"], "# Now\n")


async def test_naming_an_archive_switches_it_on(files):
    async with opened(files.write([done("a", 9)])) as ui:
        await ui.choose("purge")
        await ui.press(*["tab"] * 6, "ctrl+u", *"mine.md", "enter")
    assert "Task a" in (files.root / "mine.md").read_text()


async def test_an_import_names_the_lines_that_it_skips(files):
    (files.root / "TODO.md").write_text("- [ ] One\n- [~] Half\n- [1] A footnote\n- [a](link)\n")
    async with opened(files.write()) as ui:
        await ui.choose("import")
        await ui.press("enter")
        assert "skipped line 2, where" in ui.notice
