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
from steroids_tui.project.last_saved import LastSaved
from steroids_tui.runner.reset_guard import StateWatch
from steroids_tui.system import locking, writing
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


def restore_as_advised(cli, watch):
    for name in re.findall(r"backup (?:restore )?(\d[\w-]+)", watch.advice()):
        cli.data("init")
        cli.data("backup", "restore", name, "--yes")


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
def test_no_accepted_change_is_lost_at_any_moment(rig, files, home, cli, monkeypatch, command, has_rival):
    losses = {}

    def add(_):
        return [AddTask("Meanwhile")]

    for number in count(0, by_effort(7, 4, 1)):
        watch, project = begin(rig, files, home, is_tracked="checkout" in command), rig.project()
        accepted = ["Earlier"]

        def strike(watch=watch):
            rig.git(*command.split())
            return start_until_it_waits(patch, watch.advice) if has_rival else None

        with monkeypatch.context() as patch:
            acted = at_system_call(patch, number, strike)
            with suppress(SteroidsError):
                # What is added after the reset is no part of the state from before it.
                accepted += [one.title for one in project.apply(add).snapshot.tasks.values()][3:]
            for rival in filter(None, acted):
                rival.join()
        if not acted:
            break
        restore_as_advised(cli, watch)
        found = [*files.column("title"), *(one["reason"] for one in files.disputes())]
        if lost := [words for words in (*accepted, "Wait") if words not in found]:
            losses[number] = lost
    assert (number > 20, losses) == (True, {})


@pytest.mark.parametrize("words", ["backup create", "config set backup.retentionDays 9"])
def test_a_reset_during_other_work_is_not_taken_for_its_result(rig, files, home, cli, monkeypatch, words):
    watch = begin(rig, files, home, is_tracked=True)
    monkeypatch.setattr(os, "fsync", lambda _: rig.git("checkout", "--", "."))
    cli.data(*words.split())
    monkeypatch.setattr(os, "fsync", bool)
    restore_as_advised(cli, watch)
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


@pytest.mark.parametrize("words", ["purge tasks --older-than 0s --yes", "config set health.threshold 42"])
def test_work_that_builds_on_a_reset_rescues_the_state_first(rig, files, cli, monkeypatch, words):
    files.write([task("a", status="completed")])
    cli.data("config", "set", "backup.retentionDays", "5")
    rig.commit_all()
    catch_up = LastSaved.catch_up
    cli.data("tasks", "add", "Earlier")
    cli.data("config", "set", "backup.retentionDays", "777")

    def catch_up_and_reset(last_saved):
        monkeypatch.setattr(LastSaved, "catch_up", catch_up)
        catch_up(last_saved)
        rig.git("reset", "--hard")

    monkeypatch.setattr(LastSaved, "catch_up", catch_up_and_reset)
    [warning] = cli("--json", *words.split()).envelope["warnings"]
    cli.data("backup", "restore", *re.findall(r"backup restore ([\w-]+)`", warning), "--yes")
    assert files.column("title") == ["Task a", "Earlier"]
    assert "777" in (files.folder / "config.yaml").read_text()


def test_a_runner_whose_write_git_cuts_in_two_names_the_backup(rig, files, cli, monkeypatch):
    files.write([task("a"), task("b")], disputes=[dispute("d", "b")])
    rig.commit_all()
    rig.agents(coder="echo 'QUESTION: Red or blue?'")

    def reset_once_the_dispute_is_staged(folder):
        if list(files.folder.glob(".disputes.json.*")):
            monkeypatch.setattr(writing, "sync_folder", bool)
            (files.folder / "disputes.json").touch()
            rig.git("checkout", "--", ".")

    monkeypatch.setattr(writing, "sync_folder", reset_once_the_dispute_is_staged)
    assert cli.failure("runners", "start") == (1, "RUNNER_FAILED")
    assert re.search("gone backwards.*backup restore", rig.records()[0]["error"])
