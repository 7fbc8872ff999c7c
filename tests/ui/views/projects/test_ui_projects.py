"""The list of projects, and switching."""

import gc
import os
import threading
import weakref
from pathlib import Path

import pytest
from textual import events

from steroids_tui.model.attention import Need
from steroids_tui.project import Project
from steroids_tui.project.hooks.jobs import read_log
from steroids_tui.project.last_look import read_last_look, save_last_look
from steroids_tui.services import discovery
from steroids_tui.services.inbox import Entry, State, Summary
from steroids_tui.services.places import Place
from steroids_tui.system.locking import folder_lock
from steroids_tui.ui.app import SteroidsApp
from steroids_tui.ui.state import jobs
from steroids_tui.ui.state.opener import ProjectOpener
from steroids_tui.ui.views.projects import memory
from steroids_tui.ui.views.projects.screen import about
from tests.builders import NOW, Files, entry, task
from tests.ui.driver import DEADLINE, opened, running, until
from tests.ui.views.upkeep.test_ui_hooks import configure, hook


@pytest.fixture
def blog(tmp_path, files):
    files.write([task("a", status="review"), task("later")])
    other = Files(tmp_path / "blog").write([task("b", status="review"), task("c", status="review")])
    save_last_look(other.root, NOW)
    return other


def threads(name):
    return {thread for thread in threading.enumerate() if thread.name == name}


def test_every_reason_to_need_a_person_has_its_words():
    summary = Summary(State.OK, needs=dict.fromkeys(Need, 1))
    reasons = about(Entry(Place(Path("/shop")), summary=summary), lambda: NOW)[1]
    assert len({text for text, _ in reasons if text.startswith("1 ")}) == len(Need)


async def test_a_switch_finishes_the_old_project_and_lets_go_of_it(files, blog, home, tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "TIDY_AFTER", 0.01)
    gate = tmp_path / "gate"
    os.mkfifo(gate)
    configure(home, hook("slow", "task.completed", f"open({str(gate)!r}).read()"))
    configure(blog.root, hook("theirs", "task.created", "pass"))
    others = threads("disk") | threads("runners")
    async with opened(files) as ui:
        old_threads = (threads("disk") | threads("runners")) - others
        await ui.press("j", "k")
        old = [weakref.ref(one) for one in (ui.app.store.project, ui.app.store.snapshot)]
        await ui.press("a", "p", "enter")
        await ui.sees("Trust this project?")
        await ui.press("escape")

        assert (ui.listed_ids, files.task("a")["status"]) == (["b", "c"], "completed")
        assert "shop: Still running: 1 hook" in ui.notice
        assert (read_last_look(files.root), ui.app.session.last_look) == (NOW, NOW)
        assert len(old_threads) == 2
        await until(lambda: not any(thread.is_alive() for thread in old_threads))
        await until(lambda: gc.collect() >= 0 and not any(one() for one in old))
        gate.write_text("go")
        await until(lambda: [result.ok for result in read_log(files.root)] == [True])
        blog.update("c", entry("review", "completed"))
        await ui.sees("1/2 done")


async def test_a_failed_save_and_unsaved_settings_stop_a_switch(files, blog):
    async with opened(files) as ui:
        with folder_lock(files.folder):
            ui.send(*"xzq", "enter", "p", "enter")
            await until(lambda: "blog" in ui.text)
            files.update("a", entry("review", "completed", approved=True))
        await ui.sees("so you are still here")
        assert (ui.app.store.project.root, len(ui.alerts)) == (files.root, 1)

        ui.send("4", "/")
        ui.app.post_message(events.Paste("backup.enabled"))
        await ui.press("enter", "space", "p")
        assert "Unsaved edits" in ui.text
        await ui.press("d")
        await ui.press("enter")
        assert ui.listed_ids == ["b", "c"]
        await ui.press("p", "enter", "g", "x")
        assert "zq" in ui.text


async def test_a_project_that_does_not_open_leaves_you_where_you_were(files, blog, home, monkeypatch):
    async with opened(files, read_only=True, settings=["disputes.timeoutDays=3"]) as ui:
        await ui.press("p")
        blog.tasks_path.unlink()
        await ui.press("enter")
        assert "holds no project any more" in ui.notice
        blog.tasks_path.write_text("{")
        with monkeypatch.context() as patch:
            patch.setattr(Project, "load", lambda self: 1 / 0)
            await ui.press("enter")
        assert "Unexpected ZeroDivisionError" in ui.notice
        (log,) = (home / ".steroids/crashes").iterdir()
        assert log.name in ui.notice and "in opening a project" in log.read_text()
        await ui.press("enter")
        assert "blog was not opened" in ui.notice
        assert ui.app.store.project.root == files.root

        await ui.press("enter")
        project = ui.app.store.project
        assert (project.root, project.read_only, project.dispute_timeout.days) == (blog.root, True, 3)


async def test_a_slow_opening_can_be_cancelled_or_awaited(files, blog, monkeypatch):
    may_load, closed, load = threading.Event(), [], Project.load
    async with opened(files) as ui:
        await ui.press("p")
        await ui.sees("2 need you")
        monkeypatch.setattr(jobs, "PATIENCE", 0)
        monkeypatch.setattr(Project, "load", lambda self: may_load.wait(DEADLINE) and load(self))
        monkeypatch.setattr(Project, "close", lambda self: closed.append(self.root))
        ui.send("enter")
        await until(lambda: "Opening blog" in ui.text)
        await ui.press("escape")
        assert ui.app.store.project.root == files.root
        ui.send("enter")
        await until(lambda: "Opening blog" in ui.text)
        may_load.set()
        await ui.sees("Task b")
        await until(lambda: {blog.root, files.root} <= set(closed))


async def test_outside_a_project_the_list_fills_in_under_a_steady_cursor(blog, tmp_path, monkeypatch):
    may_count, summarise = threading.Event(), discovery.summarise
    monkeypatch.setattr(
        discovery, "summarise", lambda *a, **k: may_count.wait(DEADLINE) and summarise(*a, **k)
    )
    Files(tmp_path / "wiki").write([task(name, status="review") for name in "xyz"])
    opener = ProjectOpener(tmp_path, read_only=True, settings=[f"projects.basePath={tmp_path}"])
    async with running(SteroidsApp(None, opener), (80, 24)) as ui:
        await ui.until(lambda: ui.text.count("counting…") == 3)
        assert "Create a project" not in ui.text
        may_count.set()
        await ui.sees("3 projects")
        projects = ui.app.screen.projects
        assert [row.place.name for row in projects.rows[:3]] == ["wiki", "blog", "shop"]
        assert projects.current.place.name == "blog"

        await ui.press("n", "escape", "p", "/", *"wiki", "enter")
        assert "1 of 3" in ui.text
        await ui.press("enter")
        assert ui.listed_ids == ["x", "y", "z"]
    assert not (tmp_path / ".steroids").exists()
