"""Hooks and trust in the app, with real scripts."""

import json
import os
import sys

import pytest

from steroids_tui.project.hooks.jobs import read_log
from tests.builders import section, task
from tests.ui.driver import opened, until
from tests.ui.views.config.config_form import config_form


@pytest.fixture
def marks(tmp_path):
    return tmp_path / "marks"


def hook(name, event, code):
    return {"name": name, "event": event, "type": "script", "command": sys.executable, "args": ["-c", code]}


def marking(name, event, marks):
    return hook(name, event, f"open({str(marks)!r}, 'a').write('{name} ')")


def configure(folder, *hooks):
    (folder / ".steroids").mkdir(exist_ok=True)
    (folder / ".steroids/config.yaml").write_text(json.dumps({"hooks": hooks}))


async def test_a_waiting_hook_holds_up_no_key_and_outlives_the_app(files, home, tmp_path):
    gate = tmp_path / "gate"
    os.mkfifo(gate)
    configure(home, hook("slow", "task.completed", f"open({str(gate)!r}).read()"))
    async with opened(files.write([task("a", status="review"), task("b")])) as ui:
        await ui.press("a", "j", "s", "i")
        assert files.column("status") == ["completed", "in_progress"]
        await ui.press("q")
        assert "Still running: 1 hook" in ui.app.finish()
    assert read_log(files.root) == []
    gate.write_text("go")
    await until(lambda: [result.ok for result in read_log(files.root)] == [True])


async def test_a_failed_hook_is_reported_and_logged_and_undo_says_that_it_fired(files, home):
    configure(home, hook("notify", "task.completed", "import sys; print('[/] no route'); sys.exit(3)"))
    async with opened(files.write([task("a", status="review")])) as ui:
        await ui.press("a")
        await ui.until(lambda: ui.alerts)
        assert "exited with 3" in ui.alerts[0]
        assert files.column("status") == ["completed"]

        await ui.press("u")
        assert "had already fired, and cannot be taken back: “notify”" in ui.notice
        await ui.press("L")
        assert "[/] no route" in ui.text


async def test_completing_a_section_asks_first_and_fires_once_for_a_bulk_change(files, home, marks):
    configure(home, marking("deploy", "section.completed", marks))
    tasks = [task(key, status="review", section="s") for key in "ab"]
    async with opened(files.write([*tasks, task("c")], [section("s", "Checkout")])) as ui:
        await ui.press("space", "space", "a")
        assert "This completes “Checkout”, which fires the hook “deploy”." in ui.prose
        await ui.press("enter", "u")
        await ui.until(lambda: read_log(files.root))
        await ui.press("ctrl+r")
        assert "fire the hook “deploy”?" in ui.prose
        await ui.press("escape", "g", "a", "j", "a")
        assert "fire the hook “deploy”?" in ui.prose
        await ui.press("escape")
    assert files.column("status") == ["completed", "review", "pending"]
    assert marks.read_text() == "deploy "


async def test_a_projects_hook_runs_only_while_it_is_trusted_as_it_stands(files, marks):
    files.write([task(key, status="review") for key in "abcde"])
    configure(files.root, marking("first", "task.completed", marks))
    async with opened(files) as ui:
        assert "Trust this project?" in ui.text
        assert "the project hook “first” runs:" in ui.prose
        await ui.press("escape", "a")
        assert "not trusted" in ui.notice

        await ui.press("T")
        await ui.press("enter")
        assert "until you trust" not in ui.prose
        await ui.press("j", "a")
        await ui.until(lambda: read_log(files.root))

        configure(files.root, marking("first", "task.completed", marks.with_name("other")))
        await ui.sees("Skipped until you trust this project")
        assert not ui.has_dialog, "a dialog here could swallow an enter that was meant for a task"
        await ui.press("j", "a")
        assert "not trusted" in ui.notice

        await ui.press("T")
        await ui.press("enter")
        await ui.choose("revoke")
        await ui.press("j", "a")
        assert "not trusted" in ui.notice
    assert marks.read_text() == "first "
    assert len(read_log(files.root)) == 1


async def test_hooks_are_listed_and_run_from_the_palette(files, home, marks):
    configure(home, marking("hello", "task.created", marks))
    async with opened(files.write([task("a")])) as ui:
        await ui.choose("hooks")
        assert "hello task.created · global" in ui.prose
        await ui.press("escape")
        await ui.choose("run hooks")
        await ui.press("enter")
        assert not marks.exists()
        await ui.press("enter")
        await ui.until(lambda: "The hook “hello”" in ui.notice)
    assert marks.read_text() == "hello "


async def test_a_hook_made_in_the_form_is_previewed_and_needs_no_further_trust(files):
    async with config_form(files) as form:
        await form.go_to("hooks")
        await form.press("n", *"mine", "enter", "enter", "enter", "escape", "t")
        assert "command is missing" in form.notice
        await form.press("enter", *"./say.sh", "enter", "j", "n", *"{{event}}", "enter", "t")
        assert "./say.sh task.created" in form.prose
        await form.press("escape")
        await form.save()
    assert [entry.is_trusted for entry in files.open().hooks.entries] == [True]
