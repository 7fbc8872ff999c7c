"""Whatever stops a write, each file is the old or the new one, and the next write clears up.

A seeded few of the moments are tried; with HYPOTHESIS_PROFILE=long, all of them.
"""

import os
import random
import shutil
import signal
import sqlite3
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import pytest

from steroids_tui.model.errors import SteroidsError
from steroids_tui.services.backups import clean_backups
from steroids_tui.system.writing import clear_leftovers, staged
from tests.effort import PROFILE
from tests.faults.children import disk_full_at, in_child, killed_at, killed_at_byte, obeying_file_modes
from tests.faults.writes import WRITES, carry_out

# An append cannot be taken back once others may have appended too, so it may end short.
APPENDED = "progress.txt"


class Trial:
    """A write, with every file of the project and the home before and after it."""

    def __init__(self, name, files, home):
        build, write = WRITES[name]
        self._roots, self._chance = (files.root, home), random.Random(name)
        self.write = partial(carry_out, write, files)
        self._files = files
        build(files)
        self._bytes, self.old = self._read(), self.state()
        self._folders = self.folders()
        self.write()
        self.new = self.state()
        assert self.new != self.old
        self.written = {
            path: len(data) for path, data in self._read().items() if self._bytes.get(path) != data
        }

    def some(self, choices, count):
        return choices if PROFILE == "long" else self._chance.sample(choices, min(count, len(choices)))

    def folders(self):
        return [folder for root in self._roots for folder, _, _ in os.walk(root)]

    def start_again(self):
        for root in self._roots:
            for path in root.iterdir():
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        for folder in self._folders:
            Path(folder).mkdir(exist_ok=True)
        for path, data in self._bytes.items():
            Path(path).write_bytes(data)

    def meet(self, fault, *arguments):
        self.start_again()
        return in_child(partial(fault, *arguments), self.write)

    def state(self):
        """A database counts by its rows, which takes its write-ahead log in."""
        kept = {path: data for path, data in self._read().items() if not path.endswith(("-wal", "-shm"))}
        return {path: rows_of(path) if path.endswith(".db") else data for path, data in kept.items()}

    def check(self):
        state = {path: data for path, data in self.state().items() if not is_leftover(path)}
        for path in {*state, *self.old, *self.new}:
            if path.endswith(APPENDED):
                assert state[path].startswith(self.old[path]) and self.new[path].startswith(state[path])
            elif "/backup/20" in path:
                assert beside(path, state) in (beside(path, self.old), beside(path, self.new))
            else:
                assert state.get(path) in (self.old.get(path), self.new.get(path)), path
        return state

    def check_and_recover(self):
        was_untouched = self.check() == self.old
        with suppress(SteroidsError):  # It may have been made already.
            self.write()
        state = self.state()
        assert state == self.new or not was_untouched
        if any("/.unfinished-" in path for path in state):  # It waits for the next work on backups.
            clean_backups(self._files.open(), [])
            state = self.state()
        assert not list(filter(is_leftover, state))

    def _read(self):
        found = {}
        for folder, _, names in (step for root in self._roots for step in os.walk(root)):
            for name in names:
                found[f"{folder}/{name}"] = Path(folder, name).read_bytes()
        return found


def rows_of(path):
    with closing(sqlite3.connect(path)) as database:
        return list(database.iterdump())


def is_leftover(path):
    return path.endswith(".steroids-tmp") or "/.unfinished-" in path


def beside(path, state):
    return {other: data for other, data in state.items() if other.startswith(path.rpartition("/")[0] + "/")}


@pytest.mark.parametrize("name", WRITES)
def test_a_kill_a_full_disk_and_a_read_only_folder(name, files, home):
    trial = Trial(name, files, home)
    steps = trial.meet(killed_at, None)
    assert steps > 1 and trial.state() == trial.new
    for step in trial.some(range(steps), 2):
        assert trial.meet(killed_at, step) is signal.SIGKILL
        trial.check_and_recover()

    # Both ends of each file. A database's first write is to its log, which is smaller.
    sizes = sorted({min(size, 4096) for length in trial.written.values() for size in (1, length - 1)})
    for size in trial.some(sizes, 1):
        assert trial.meet(killed_at_byte, size) is signal.SIGXFSZ
        trial.check_and_recover()
    for size in trial.some(sizes, 1):
        check_refusal(trial, trial.meet(disk_full_at, size), "full")

    for folder in trial.some(sorted({Path(path).parent for path in trial.written}), 1):
        trial.start_again()
        while not os.path.isdir(folder):
            folder = folder.parent
        folder.chmod(0o555)
        ending = in_child(obeying_file_modes, trial.write)
        folder.chmod(0o755)
        assert trial.state() != trial.new
        check_refusal(trial, ending, "read-only")


def check_refusal(trial, ending, cause):
    """Only what follows from a saved change, such as the checklist, may fail without an error."""
    state = trial.check()
    assert state == trial.state()
    if ending == 0:
        assert state != trial.old
    else:
        assert cause in ending
    trial.check_and_recover()


def test_a_writer_at_work_keeps_its_temporary_file(tmp_path):
    with staged(tmp_path / "export.md", b"New", expected=None) as commit:
        clear_leftovers(tmp_path)
        commit()
    assert (tmp_path / "export.md").read_bytes() == b"New"
