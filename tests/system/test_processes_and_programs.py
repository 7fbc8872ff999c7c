import os
import subprocess

import psutil

from steroids_tui.system.git import git_output
from steroids_tui.system.processes import has_gone, process_mark


def test_a_process_keeps_its_mark_when_the_clock_is_set(monkeypatch):
    mark, started = process_mark(os.getpid()), psutil.Process().create_time()
    # As released: seconds since boot.
    assert mark == f"{started - psutil.boot_time():.2f}"
    monkeypatch.setattr(psutil.Process, "create_time", lambda process: started + 3600)
    assert not has_gone(os.getpid(), mark, None)
    assert has_gone(os.getpid(), f"{float(mark) + 0.05:.2f}", None)


def test_a_repository_cannot_supply_git(tmp_path, monkeypatch):
    subprocess.run(["git", "init", "--quiet"], cwd=tmp_path, check=True)
    (tmp_path / "git").write_text("#!/bin/sh\necho planted\n")
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", f".{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)
    assert git_output(tmp_path, "rev-parse", "--git-dir") == ".git\n"
