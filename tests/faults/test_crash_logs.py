"""Unexpected errors and signals outside the app: in a command, a runner and the process that runs hooks."""

import io
import json
import os
import signal
import subprocess
import sys
import threading

import pytest

from steroids_tui.hooks import worker
from steroids_tui.project import Project
from steroids_tui.runner.heartbeat import Heartbeat
from steroids_tui.runner.loop import Loop
from steroids_tui.system.crashes import KEPT_LOGS, report_crash
from tests.builders import task
from tests.cli.conftest import cli, shop  # noqa: F401
from tests.cli.processes import PATIENCE, environment
from tests.runner.conftest import HOLD, rig  # noqa: F401


def fail(*arguments, **options):
    token = "hunter" + str(2)
    raise KeyError(len(token))


def only_log(home):
    (log,) = (home / ".steroids/crashes").iterdir()
    text = log.read_text()
    assert ("KeyError" in text, "hunter2" in text, log.stat().st_mode & 0o077) == (True, False, 0)
    return log


def test_a_command_names_its_log(cli, shop, home, monkeypatch):  # noqa: F811
    monkeypatch.setattr(Project, "load", fail)
    ended = cli("tasks", "--demo")
    assert (ended.code, ended.err.count("\n")) == (1, 2)
    assert str(only_log(home)) in ended.err


def test_a_home_that_cannot_be_written_still_gives_the_message(cli, shop, home, monkeypatch):  # noqa: F811
    (home / ".steroids").write_text("")
    monkeypatch.setattr(Project, "load", fail)
    ended = cli("tasks")
    assert ended.code == 1
    assert (
        "Unexpected KeyError: 7\nThis is a bug. No crash log could be written: not a directory." in ended.err
    )


def test_only_the_newest_logs_are_kept(home):
    folder = home / ".steroids/crashes"
    folder.mkdir(parents=True)
    for name in ["notes.log", *(f"9{number:03}.log" for number in range(30))]:
        (folder / name).touch()
    message, suggestion = report_crash(ValueError("\x1b]0;x\x07\ud800\n" + "long " * 999), "a test")
    names = sorted(path.name for path in folder.iterdir())
    assert (len(names), names[1], names[-1]) == (KEPT_LOGS + 1, "9011.log", "notes.log")
    assert suggestion.endswith(names[0]), "even with a clock that has gone back"
    assert (message.isprintable(), len(message) < 300) == (True, True)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_in_the_middle_of_a_write_leaves_nothing_behind(cli, shop, monkeypatch, number):  # noqa: F811
    before, handler = shop.every_byte(), signal.getsignal(number)
    monkeypatch.setattr(os, "fsync", lambda descriptor: signal.raise_signal(number))
    assert cli.failure("tasks", "approve", "t2") == (128 + number, "INTERRUPTED")
    assert (shop.every_byte(), signal.getsignal(number)) == (before, handler)


def test_an_error_on_a_thread_ends_a_command(cli, shop, home, monkeypatch):  # noqa: F811
    def load(self):
        threading.Thread(target=fail).start()
        threading.Event().wait(PATIENCE)

    monkeypatch.setattr(Project, "load", load)
    assert cli.failure("tasks") == (1, "INTERNAL_ERROR")
    only_log(home)


def test_a_runner_records_where_its_log_is(cli, rig, home, monkeypatch):  # noqa: F811
    rig.files.write([task("a")])
    rig.agents()
    monkeypatch.setattr(Loop, "run", fail)
    assert cli.failure("runners", "start", "--project", str(rig.files.root)) == (1, "RUNNER_FAILED")
    assert str(only_log(home)) in rig.records()[0]["error"]


def test_a_runner_whose_heartbeat_has_died_does_not_work_on(cli, rig, home, monkeypatch):  # noqa: F811
    rig.files.write([task("a")])
    rig.agents(coder=HOLD)
    monkeypatch.setattr(Heartbeat, "_interval", fail)
    assert cli.failure("runners", "start", "--project", str(rig.files.root)) == (1, "INTERNAL_ERROR")
    assert not rig.files.task("a").get("lock")
    only_log(home)


def test_a_detached_runner_tells_its_starter(files, home):
    program = "from steroids_tui.runner import detached as d; d.run_runner = lambda *a, **k: {}[7]; d.main()"
    request = json.dumps([str(files.write([task("a")]).root), [], True, [None, None]])
    reply = subprocess.check_output(
        [sys.executable, "-c", program], input=request, text=True, env=environment(), timeout=PATIENCE
    )
    assert json.loads(reply)["suggestion"].endswith(str(only_log(home)))


def test_a_bug_in_one_hook_is_its_result_and_the_next_still_runs(files, home, monkeypatch, capfd):
    def deliver(job):
        return fail() if job.hook["name"] == "first" else ["fine"]

    payload = {"event": "task.completed", "project": {"path": str(files.root)}}
    lines = [
        json.dumps([number, [{"name": name}, payload, []]]) for number, name in enumerate(["first", "b"])
    ]
    monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(lines)))
    monkeypatch.setattr(worker, "deliver", deliver)
    assert worker.main() == 1
    _, first, second = capfd.readouterr().out.splitlines()
    assert (str(only_log(home)) in first, json.loads(second)) == (True, [1, ["fine"]])
