"""Git takes no lock of ours, so it can take the state back at any moment of a write."""

import os
import re
import shutil
import threading
import time
from contextlib import suppress
from itertools import count
from types import SimpleNamespace

import pytest

from steroids_tui.model.changes import AddTask, OpenDispute
from steroids_tui.model.errors import SteroidsError
from steroids_tui.runner.reset_guard import StateWatch
from steroids_tui.system import locking
from tests.builders import dispute, task
from tests.cli.processes import PATIENCE
from tests.effort import by_effort

pytestmark = pytest.mark.slow


def begin(rig, files, home, *, is_tracked):
    """A project with a task and a dispute that git does not have. Returns a runner's watch on it."""
    for folder in (files.folder, files.root / ".git", home / ".steroids/saved"):
        shutil.rmtree(folder, ignore_errors=True)
    files.write([task("a"), task("b")], disputes=[dispute("d", "b")])
    (files.root / ".gitignore").write_text("" if is_tracked else ".steroids\n")
    rig.commit_all()
    watch = StateWatch(rig.project())
    rig.project().apply(lambda now: [AddTask("Earlier"), OpenDispute("a", now.tasks["a"].revision, "Wait")])
    return watch


def at_system_call(patch, number, act):
    """Acts just before this thread's numbered call. The list that it returns is empty until then."""
    calls, acted = count(), []

    def counted(real):
        def call(*arguments, **options):
            if threading.current_thread() is threading.main_thread() and next(calls) == number:
                acted.append(act())
            return real(*arguments, **options)

        return call

    for name in ("open", "stat", "fsync", "replace"):
        patch.setattr(os, name, counted(getattr(os, name)))
    return acted


def start_until_it_waits(patch, work):
    """Starts another writer, and returns once that has ended or waits for a lock."""
    has_stopped = threading.Event()

    def sleep(seconds):
        has_stopped.set()
        time.sleep(seconds)

    patch.setattr(locking, "time", SimpleNamespace(monotonic=time.monotonic, sleep=sleep))
    thread = threading.Thread(target=lambda: (work(), has_stopped.set()))
    thread.start()
    assert has_stopped.wait(PATIENCE)
    return thread


@pytest.mark.sampled
@pytest.mark.parametrize("has_rival", [False, True])
@pytest.mark.parametrize("command", ["checkout -- .", "clean -fdx"])
def test_no_accepted_change_is_lost_at_any_moment(rig, files, home, monkeypatch, command, has_rival):
    losses = {}
    for number in count(0, by_effort(7, 3, 1)):
        watch, project = begin(rig, files, home, is_tracked="checkout" in command), rig.project()
        accepted = ["Earlier"]

        def strike(watch=watch):
            rig.git(*command.split())
            return start_until_it_waits(patch, watch.advice) if has_rival else None

        with monkeypatch.context() as patch:
            acted = at_system_call(patch, number, strike)
            with suppress(SteroidsError):
                project.apply(lambda _: [AddTask("Meanwhile")])
                accepted.append("Meanwhile")
            for rival in filter(None, acted):
                rival.join()
        if not acted:
            break
        watch.advice()
        rescues = [files.folder / "backup" / one.name for one in project.last_saved().rescues]
        places = [*rescues, *(project.backups().rescued_folder / one.name for one in rescues), files.folder]
        kept = "".join(path.read_text() for place in places for path in place.glob("*.json"))
        if lost := [words for words in (*accepted, "Wait") if words not in kept]:
            losses[number] = lost
    assert (number > 20, losses) == (True, {})


@pytest.mark.parametrize("words", ["backup create", "config set backup.retentionDays 9"])
def test_a_reset_during_other_work_is_not_taken_for_its_result(rig, files, home, cli, monkeypatch, words):
    watch = begin(rig, files, home, is_tracked=True)
    monkeypatch.setattr(os, "fsync", lambda _: rig.git("checkout", "--", "."))
    cli.data(*words.split())
    monkeypatch.setattr(os, "fsync", bool)
    cli.data("backup", "restore", *re.findall(r"backup restore ([\w-]+)`", watch.advice()), "--yes")
    assert (files.column("title")[-1], len(files.disputes())) == ("Earlier", 2)


def test_a_write_that_begins_again_does_not_forget_a_rescue_from_between(rig, files, home, monkeypatch):
    watch, project = begin(rig, files, home, is_tracked=True), rig.project()
    # A runner changes nothing once it finds that the state has gone back.
    attempts = iter([[AddTask("Meanwhile")], []])
    monkeypatch.setattr(project, "_needs_backup", lambda _: rig.git("checkout", "--", "."))
    between = SimpleNamespace(monotonic=time.monotonic, sleep=lambda _: StateWatch(rig.project()))
    monkeypatch.setattr(locking, "time", between)
    project.apply(lambda _: next(attempts))
    assert "backup restore" in watch.advice()
