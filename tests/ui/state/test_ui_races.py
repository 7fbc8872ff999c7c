"""What happens between seeing a thing and acting on it."""

import errno
import os
import sys

import pytest

from steroids_tui.project import Project
from steroids_tui.project.hooks.jobs import read_log
from steroids_tui.system import locking
from steroids_tui.system.locking import folder_lock
from steroids_tui.ui.state import jobs
from tests.builders import entry, lock, rejections, task
from tests.ui.driver import opened, until
from tests.ui.views.config.config_form import config_form
from tests.ui.views.upkeep.test_ui_hooks import configure

DEPLOY = {"name": "deploy", "event": "project.completed", "type": "script", "command": sys.executable}


async def test_a_hook_that_the_open_question_did_not_name_is_asked_about(files, home):
    configure(home, DEPLOY)
    async with opened(files.write([task("a", status="review"), task("b")])) as ui:
        await ui.press("space", "a")
        files.update("b", entry("pending", "completed"))
        await ui.until(lambda: ui.app.store.snapshot.progress.done == 1)
        await ui.press("enter")
        assert "fires the hook “deploy”" in ui.prose
    assert files.column("status") == ["review", "completed"]


async def test_a_hook_that_only_shows_under_the_lock_stops_the_save(files, home):
    configure(home, DEPLOY)
    async with opened(files.write([task("a", status="review"), task("b")])) as ui:
        with folder_lock(files.folder):
            ui.send("a")
            await until(lambda: "Approved" in ui.notice)
            files.update("b", entry("pending", "completed"))
        await ui.settle()
        assert "not asked about" in ui.alerts[0]
    assert (files.task("a")["status"], read_log(files.root)) == ("review", [])


async def test_a_mark_does_not_take_on_what_an_agent_did_behind_the_review_screen(files):
    async with opened(files.write([task("a", status="review"), task("b", status="review")])) as ui:
        await ui.press("*", "j", "space", "enter")
        files.update("a", *rejections("Again")[2:], lock=lock(expires="2000-01-01T00:00:00Z"))
        await ui.until(lambda: ui.app.store.snapshot.tasks["a"].rejections)
        await ui.press("a", "escape", "a")
        assert "changed meanwhile" in ui.notice
    assert files.column("status") == ["review", "completed"]


async def test_enter_does_not_open_the_task_that_slid_under_the_cursor(files):
    async with opened(files.write([task("a", status="review"), task("b", status="review")])) as ui:
        await ui.press("i")
        files.update("a", entry("review", "completed"))
        await ui.until(lambda: ui.listed_ids == ["b"])
        await ui.press("enter")
        assert "Nothing was opened" in ui.notice


async def test_an_undo_that_meets_a_lock_is_still_there_afterwards(files):
    async with opened(files.write([task("a", status="review"), task("b", status="review")])) as ui:
        await ui.press("a", "j", "x", "?", "enter")
        for held in (lock(), None):
            files.update("b", lock=held)
            await ui.until(lambda held=held: bool(ui.app.store.snapshot.tasks["b"].lock) == bool(held))
            await ui.press("u")
    assert files.column("status") == ["completed", "review"]


async def test_a_passing_read_error_mends_itself(files, monkeypatch):
    async with opened(files.write([task("a")])) as ui:
        real_open = os.open

        def failing(path, *rest, **named):
            if str(path).endswith("tasks.json"):
                raise OSError(errno.EIO, os.strerror(errno.EIO))
            return real_open(path, *rest, **named)

        with monkeypatch.context() as patch:
            patch.setattr(os, "open", failing)
            files.write([task("a"), task("b")])
            await ui.sees("Input/output error")
        await ui.sees("Task b")


async def test_a_crash_while_saving_prints_what_was_typed(files, monkeypatch):
    monkeypatch.setattr(Project, "apply", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        async with opened(files.write([task("a", status="review")])) as ui:
            ui.send("x", *"precious", "enter")
            await until(lambda: ui.app.return_code is not None)
    assert "notes: precious" in ui.app.notifier.last_words[0]


async def test_quitting_waits_out_a_held_lock_only_once(files, monkeypatch):
    waits, real_lock = [], locking.folder_lock
    monkeypatch.setattr(locking, "LOCK_TIMEOUT", 1.0)
    monkeypatch.setattr(locking, "folder_lock", lambda folder: waits.append(folder) or real_lock(folder))
    with real_lock(files.write([task(key, status="review") for key in "abcdef"]).folder):
        async with opened(files) as ui:
            ui.send(*"aj" * 6, "q")
            await until(lambda: ui.app.return_code is not None)
    assert len(waits) < 6
    assert ui.app.notifier.lost_a_change


async def test_ctrl_q_leaves_a_form_open_and_any_id_can_be_copied(files):
    files.write([task("ID", status="review")])
    files.tasks_path.write_text(files.tasks_path.read_text().replace('"ID"', '"a\\ud83d\\u0007"'))
    async with opened(files) as ui:
        await ui.press("y", "x", *"notes", "ctrl+q")
        assert ui.app.clipboard == "a\ufffd\ufffd"
        assert "notes" in ui.text
        assert ui.app.return_code is None


async def test_a_clash_in_the_global_file_is_settled_with_both_files_edited(files):
    async with config_form(files, None, "webui: {port: 1}\n") as form:
        await form.go_to("webui.port")
        await form.press("enter", "2", "enter", "s", "enter", "3", "enter")
        form.global_path.write_text("webui: {port: 9}\n")
        await form.press("ctrl+s", "m")
        await form.press("enter")
    assert (form.path.read_text(), form.global_path.read_text()) == (
        "webui:\n  port: 2\n",
        "webui: {port: 3}\n",
    )


async def test_saving_settings_behind_a_held_lock_holds_up_no_key(files, monkeypatch):
    monkeypatch.setattr(jobs, "PATIENCE", 0)
    async with config_form(files) as form:
        await form.go_to("output.colors")
        await form.press("space", "ctrl+s")
        with folder_lock(files.folder):
            form.send("enter", "escape", "?")
            await until(lambda: "Keys" in form.text)
        await form.until(form.path.exists)
