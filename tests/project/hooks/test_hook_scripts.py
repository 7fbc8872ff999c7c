import json
import os
import queue
import shlex
import signal
import sys

import pytest

from steroids_tui.config.schema import load_schema
from steroids_tui.config.typed_text import WrongValue
from steroids_tui.model.changes import AddTask
from steroids_tui.project.hooks.calls import preview_hook
from steroids_tui.project.hooks.dispatcher import Dispatcher
from steroids_tui.project.hooks.jobs import log_path, read_log
from tests.builders import NOW
from tests.cli.processes import PATIENCE, environment, on_terminal, run
from tests.project.hooks.helpers import NASTY, Pipe, configure, events, heard, recorder, shell, webhook


def test_a_title_arrives_as_plain_text(cli, shop, home, monkeypatch):
    monkeypatch.setenv("HOOK_TOKEN", "hunter22")
    script = 'cat >> heard; printf %s "$1" > title; printf %s "$2" > token'
    configure(home, hooks=[shell("echo", "task.created", script, "{{task.title}}", "${HOOK_TOKEN}")])
    added = cli.data("tasks", "add", NASTY, "--section", "Checkout")["task"]
    assert (shop.root / "title").read_bytes().decode() == NASTY
    assert (shop.root / "token").read_text() == "hunter22"
    assert not (shop.root / "pwned").exists()
    (payload,) = heard(shop)
    assert payload["project"] == {"name": "shop", "path": str(shop.root)}
    assert payload["task"] == {"previousStatus": None} | {
        key: added[key] for key in ("id", "title", "status", "section", "sectionId", "sourceFile")
    }


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "exited with 3: no route"),
        ({"command": "/no/such/program"}, "cannot start /no/such/program"),
        ({"cwd": "gone"}, "there is no folder"),
        ({"args": ["${NOT_SET}"]}, "needs the variable NOT_SET"),
    ],
)
def test_a_failure_is_a_warning_and_the_change_stands(cli, shop, home, fields, cause):
    bad = shell("bad", "task.completed", "echo no route >&2; exit 3") | fields
    configure(home, hooks=[bad, recorder("task.completed")])
    ended = cli("tasks", "approve", "t2")
    assert (ended.code, shop.task("t2")["status"], events(shop)) == (0, "completed", ["task.completed"])
    assert cause in ended.err
    assert [entry["ok"] for entry in cli.data("hooks", "logs")["logs"]] == [False, True]
    assert cli.failure("hooks", "run", "task.completed") == (6, "HOOK_FAILED")


def test_a_timeout_ends_the_whole_process_group(cli, shop, home):
    held, _ = Pipe(shop.root / "held"), Pipe(shop.root / "never")
    script = "(trap '' TERM; echo up; read x < never) > held & wait"
    configure(home, hooks=[shell("slow", "task.completed", script, timeout="0.5s")])
    assert "timed out after 0.5 s" in cli("tasks", "approve", "t2").err
    assert held.receive() == b"up\n"
    assert held.all_writers_have_gone()


def test_an_interruption_cancels_the_hooks_aloud_and_the_change_stands(shop, home):
    started, _ = Pipe(shop.root / "started"), Pipe(shop.root / "never")
    slow = shell("slow", "task.completed", "echo > started; read x < never")
    configure(home, hooks=[slow, recorder("task.completed")])
    with on_terminal(shop, "tasks", "approve", "t2") as terminal:
        started.receive()
        terminal.type("\x03")
        code, shown = terminal.finish()
    assert (code, shown.count("was cancelled"), "Approved" in shown, heard(shop)) == (0, 2, True, [])
    assert [result.ok for result in read_log(shop.root)] == [False, False]


def test_an_async_hook_outlives_the_command_and_is_logged(shop, home):
    gate = Pipe(shop.root / "gate")
    configure(home, hooks=[shell("late", "task.completed", "read x < gate; echo done", **{"async": True})])
    log_path(shop.root).parent.mkdir()
    log = Pipe(log_path(shop.root))
    assert run(shop, "tasks", "approve", "t2").returncode == 0
    gate.send()
    entry = json.loads(log.receive())
    assert (entry["hook"], entry["ok"], entry["output"]) == ("late", True, "done")


def test_a_hook_may_call_the_program_but_not_set_itself_off(shop, home):
    script = f"{shlex.quote(sys.executable)} -m steroids_tui tasks add Echo"
    configure(home, hooks=[shell("again", "task.created", script)])
    assert run(shop, "tasks", "add", "First", env=environment()).returncode == 0
    assert shop.column("title")[6:] == ["First", "Echo"]
    assert "would go round for ever" in read_log(shop.root)[0].output


def test_the_dispatcher_reports_in_order_and_hands_over_what_is_left(shop, home):
    gate, done = Pipe(shop.root / "gate"), Pipe(shop.root / "done")
    script = 'read x < gate; [ "$1" != Last ] || echo "$1" > done'
    configure(home, hooks=[shell("gated", "task.created", script, "{{task.title}}")])
    results, project = queue.SimpleQueue(), shop.open()
    dispatcher = Dispatcher(results.put)
    project.dispatch_hooks = dispatcher.submit
    plan = project.apply(lambda _: [AddTask(title) for title in ("One", "Two", "Three", "Last")])
    assert (plan.hooks, results.empty()) == (("gated",), True)
    for title in ("One", "Two"):
        gate.send()
        assert results.get(timeout=PATIENCE).subject == title
    assert dispatcher.close() == 2
    gate.send()
    gate.send()
    assert done.receive() == b"Last\n"


def test_the_dispatcher_tells_of_a_dead_worker_and_starts_another(shop, home):
    told, gate = Pipe(shop.root / "told"), Pipe(shop.root / "gate")
    script = '[ "$1" = Next ] || { echo $PPID > told; read x < gate; }'
    configure(home, hooks=[shell("gated", "task.created", script, "{{task.title}}")])
    results, project = queue.SimpleQueue(), shop.open()
    dispatcher = Dispatcher(results.put)
    project.dispatch_hooks = dispatcher.submit
    project.apply(lambda _: [AddTask("Lost")])
    os.kill(int(told.receive()), signal.SIGKILL)
    gate.send()
    assert "was lost" in results.get(timeout=PATIENCE).message
    project.apply(lambda _: [AddTask("Next")])
    assert results.get(timeout=PATIENCE).ok
    assert dispatcher.close() == 0


def test_secrets_and_escapes_stay_out_of_the_log(cli, shop, home, monkeypatch):
    monkeypatch.setenv("NAMED", "named-value")
    monkeypatch.setenv("DEPLOY_TOKEN", "inherited-value")
    script = 'printf "\\033[31m$1 $DEPLOY_TOKEN"; exit 1'
    configure(home, hooks=[shell("leaky", "task.completed", script, "${NAMED}")])
    told = cli("tasks", "approve", "t2").err + log_path(shop.root).read_text()
    assert "-value" not in told + cli("hooks", "test", "task.completed").out
    assert read_log(shop.root)[0].output == "******** ********"


@pytest.mark.parametrize("how", ["--no-hooks", "--dry-run", "variable"])
def test_hooks_can_be_kept_from_running(cli, shop, home, monkeypatch, how):
    configure(home, hooks=[recorder("task.completed")])
    if how == "variable":
        monkeypatch.setenv("STEROIDS_NO_HOOKS", "true")
    flags = [how] if how.startswith("-") else []
    assert (
        cli("tasks", "approve", "t2", *flags).code == cli("hooks", "run", "task.completed", *flags).code == 0
    )
    assert heard(shop) == read_log(shop.root) == []


def test_trying_a_hook_runs_nothing_and_running_one_can_take_a_real_task(cli, shop, home):
    configure(home, hooks=[recorder("dispute.created")])
    assert "Runs: sh -c 'cat >> heard'" in cli("hooks", "test", "dispute.created").out
    assert heard(shop) == []
    assert cli.data("hooks", "run", "dispute.created", "--task", "t6")["hooks"][0]["ok"]
    assert heard(shop)[0]["dispute"]["coderPosition"] == "PNG is enough"
    assert cli.failure("hooks", "run", "dispute.created", "--task", "t1") == (4, "NOT_FOUND")
    assert cli.failure("hooks", "test", "task.done") == (2, "INVALID_ARGUMENTS")


def test_a_preview_masks_secrets_and_points_out_mistakes(files):
    values = webhook(
        "http://me:pw@127.0.0.1/${GONE}/{{task.title}}", headers={"Key": "hunter22"}, enabled=False
    )
    lines = preview_hook(load_schema(), values | {"body": {"t": "{{task.titel}}"}}, files.root, NOW)
    assert lines[:2] == [
        "Sends: POST http://********@127.0.0.1/********/Sample%20task",
        "Header: Key: ********",
    ]
    assert "{{task.titel}} is not in" in lines[-2]
    assert "GONE is not set" in lines[-1]
    with pytest.raises(WrongValue, match="command is missing"):
        preview_hook(load_schema(), values | {"type": "script"}, files.root, NOW)
