import os
import signal
from functools import partial

import pytest

from steroids_tui.model.errors import BrokenFile
from steroids_tui.project.hooks import jobs
from steroids_tui.project.hooks.jobs import HookResult
from tests.faults.children import disk_full_at, in_child, killed_at_byte

RESULT = HookResult("ping", "task.created", "Cart", "2026-03-10T12:00:00Z", 1.5, True, "answered 200", "", 1)


@pytest.fixture
def append(tmp_path):
    jobs.append_result(tmp_path, RESULT)
    return partial(jobs.append_result, tmp_path, RESULT)


def test_a_line_that_was_cut_short_is_reported_and_costs_no_other(tmp_path, append):
    def refused():
        with pytest.raises(OSError, match="No space left"):
            append()

    size = jobs.log_path(tmp_path).stat().st_size + 20
    assert in_child(partial(disk_full_at, size), refused) == 0
    assert in_child(partial(killed_at_byte, size), append) is signal.SIGXFSZ
    append()
    assert jobs.read_log(tmp_path) == [RESULT] * 2


def test_two_that_find_the_log_full_rotate_it_once(tmp_path, append, monkeypatch):
    append()
    monkeypatch.setattr(jobs, "_LARGEST_LOG", jobs.log_path(tmp_path).stat().st_size - 1)
    lock = jobs.folder_lock

    def overtaken(folder):
        monkeypatch.setattr(jobs, "folder_lock", lock)
        append()
        return lock(folder)

    monkeypatch.setattr(jobs, "folder_lock", overtaken)
    append()
    assert jobs.read_log(tmp_path) == [RESULT] * 4


def test_a_line_past_the_limits_is_passed_over(tmp_path, append):
    with jobs.log_path(tmp_path).open("a") as file:
        file.write(f"{'[' * 100_000}\n{'9' * 5000}\n")
    assert jobs.read_log(tmp_path) == [RESULT]


def test_a_named_pipe_in_its_place_holds_no_hook_up(tmp_path, append):
    jobs.log_path(tmp_path).unlink()
    os.mkfifo(jobs.log_path(tmp_path))
    assert in_child(lambda: None, append) == 0
    with pytest.raises(BrokenFile, match="not a regular file"):
        jobs.read_log(tmp_path)
