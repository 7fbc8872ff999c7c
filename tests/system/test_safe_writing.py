"""Faults and rivals are put in at the system call where they would really appear."""

import errno
import fcntl
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from steroids_tui.model.changes import AddTask, Approve, ResolveDispute
from steroids_tui.model.disputes import Decision
from steroids_tui.model.errors import Busy, Conflict, NotPermitted, WriteFailed
from steroids_tui.system import locking, reading
from tests.builders import dispute, entry, task
from tests.conftest import ROOT
from tests.model.acting import do, put, refused, seen, seen_dispute


@pytest.fixture(autouse=True)
def shop(files):
    files.write([task("a", status="review"), task("held", status="review")], disputes=[dispute("d", "held")])


@pytest.fixture
def before_call(monkeypatch):
    """Runs an action just before the numbered call of a function."""

    def arrange(owner, name, action, number=1):
        real, calls = getattr(owner, name), []

        def wrapper(*arguments, **options):
            calls.append(None)
            if len(calls) == number:
                action()
            return real(*arguments, **options)

        monkeypatch.setattr(owner, name, wrapper)

    return arrange


@pytest.fixture
def rival(files):
    """Somebody else holds the folder's lock."""
    descriptor = os.open(files.folder, os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    yield
    os.close(descriptor)


def failing(code):
    def fail():
        raise OSError(code, os.strerror(code))

    return fail


def resolution(files):
    return ResolveDispute(*seen_dispute(files, "d"), seen(files, "held")[1], Decision.CODER)


def test_the_mode_and_a_symlink_survive_and_no_other_file_appears(files):
    real = files.tasks_path.rename(files.root / "plan.json")
    real.chmod(0o640)
    files.tasks_path.symlink_to("../plan.json")
    names = set(files.every_byte())
    do(files, AddTask("New"))
    assert files.tasks_path.is_symlink() and b"New" in real.read_bytes()
    assert (real.stat().st_mode & 0o777, set(files.every_byte())) == (0o640, names)


def test_a_read_only_file_is_respected(files):
    files.tasks_path.chmod(0o444)
    assert f"Cannot write {files.tasks_path}" in refused(files, NotPermitted, AddTask("New"))


def test_a_read_only_folder(files, before_call):
    before_call(os, "fchmod", failing(errno.EROFS))
    assert "read-only file system" in refused(files, NotPermitted, AddTask("New"))


@pytest.mark.parametrize(("number", "name"), [(1, "tasks.json"), (2, "disputes.json")])
def test_a_full_disk_stops_both_files(files, before_call, number, name):
    before_call(os, "fsync", failing(errno.ENOSPC), number)
    assert f"{name}: no space left" in refused(files, WriteFailed, resolution(files))


def test_a_failed_rename_names_its_own_file(files, before_call):
    before_call(Path, "replace", failing(errno.EIO))
    assert "tasks.json: input/output error" in refused(files, WriteFailed, resolution(files))


@pytest.mark.parametrize("trouble", ["error", "rival"])
def test_trouble_between_the_files_is_told_truly_and_can_be_resolved_again(files, before_call, trouble):
    if trouble == "error":
        before_call(Path, "replace", failing(errno.EIO), 2)
    else:
        # The third sync is the folder's, after the first rename.
        before_call(
            os, "fsync", lambda: files.save({"disputes": [dispute("d", "held")]}, files.disputes_path), 3
        )
    with pytest.raises(WriteFailed, match=r"tasks\.json is saved, but not .*disputes\.json"):
        do(files, resolution(files))
    assert (len(files.task("held")["audit"]), files.disputes()[0]["status"]) == (1, "open")
    assert not do(files, resolution(files)).snapshot.tasks["held"].disputed


def test_a_writer_that_ignores_the_lock_loses_nothing(files, before_call):
    before_call(os, "fsync", lambda: files.update("held", title="Theirs"))
    do(files, Approve(*seen(files, "a")))
    assert (files.task("held")["title"], len(files.task("a")["audit"])) == ("Theirs", 1)


def test_the_decision_is_checked_again_after_such_a_writer(files, before_call):
    before_call(os, "fsync", lambda: files.update("a", entry("review", "pending")))
    with pytest.raises(Conflict):
        do(files, Approve(*seen(files, "a")))
    assert files.task("a")["status"] == "pending"


def test_a_file_being_rewritten_in_place_is_waited_for(files, before_call, monkeypatch):
    monkeypatch.setattr(reading, "_WRITER_PAUSE", 60)
    whole = files.tasks_path.read_bytes()
    put(files, whole[:50])
    before_call(time, "sleep", lambda: put(files, whole))
    assert list(files.open().load().tasks) == ["a", "held"]


@pytest.mark.usefixtures("rival")
def test_a_held_lock_stops_writing_but_not_reading(files, monkeypatch):
    monkeypatch.setattr(locking, "LOCK_TIMEOUT", 0)
    with pytest.raises(Busy, match="held the lock"), locking.folder_lock(files.folder):
        pass
    assert len(files.open().load().tasks) == 2


@pytest.mark.usefixtures("rival")
def test_a_folder_that_is_replaced_during_the_wait(files, before_call, monkeypatch):
    monkeypatch.setattr(locking, "_MISSING_FOLDER_PATIENCE", 60)
    before_call(time, "sleep", lambda: shutil.rmtree(files.folder))
    before_call(time, "sleep", lambda: files.write([task("checked-out")]), 2)
    do(files, AddTask("New", task_id="new"))
    assert files.column("id") == ["checked-out", "new"]


def test_a_folder_that_is_replaced_during_the_write(files, before_call):
    def check_out():
        shutil.rmtree(files.folder)
        files.write([task("checked-out")])

    before_call(os, "fsync", check_out)
    do(files, AddTask("New", task_id="new"))
    assert files.column("id") == ["checked-out", "new"]


def test_a_killed_writer_leaves_the_file_whole_and_its_leftovers_are_cleared(files):
    script = (
        "import os, sys, pathlib\n"
        "from steroids_tui.model.changes import AddTask\n"
        "from tests.builders import Files\n"
        "os.fsync = lambda _: os.kill(os.getpid(), 9)\n"
        "Files(pathlib.Path(sys.argv[1])).open().apply(lambda _: [AddTask('Lost')])"
    )
    before = files.every_byte()
    assert subprocess.run([sys.executable, "-c", script, files.root], cwd=ROOT, check=False).returncode == -9
    assert before.items() < files.every_byte().items()
    do(files, AddTask("New"))
    assert (files.every_byte().keys(), files.column("title")[2:]) == (before.keys(), ["New"])


def test_writers_at_once_lose_no_update(files):
    def write(writer):
        project = files.open()
        for number in range(8):
            project.apply(lambda _, title=f"{writer}-{number}": [AddTask(title)])

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(6)))
    assert sorted(files.column("title")[2:]) == [
        f"{writer}-{number}" for writer in range(6) for number in range(8)
    ]


def test_the_stamp_moves_with_either_file(files):
    project = files.open()
    stamps = [project.stamp(), project.stamp()]
    for change in (
        lambda: files.update("a", title="Other"),
        files.disputes_path.unlink,
        files.tasks_path.unlink,
    ):
        change()
        stamps.append(project.stamp())
    assert stamps[0] == stamps[1] and len(set(stamps)) == 4
