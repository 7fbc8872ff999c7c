"""Signals, job control, a closed terminal and unexpected errors, with the real program in a real terminal."""

import os
import shlex
import signal
import sys
import termios
from contextlib import contextmanager, suppress

import psutil
import pytest

from benchmarks.terminal import Terminal
from steroids_tui.system.locking import folder_lock
from tests.builders import task

pytestmark = pytest.mark.slow

APP = [sys.executable, "-m", "steroids_tui"]


def app_after(preparation):
    return [sys.executable, "-c", f"{preparation}\nimport steroids_tui.__main__"]


def hang_up(terminal):
    with open(os.devnull) as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), terminal._master)


def is_cooked(terminal):
    return bool(termios.tcgetattr(terminal._slave)[3] & termios.ICANON)


@pytest.fixture
def shop(files):
    return files.write([task("a", status="review")])


@contextmanager
def in_a_shell(shop, command=APP):
    """The app behind a wrapper script, as a job of an interactive shell."""
    with Terminal(
        ["bash", "--norc", "--noediting", "-ib"], cwd=shop.root, env={"PS1": "ready> "}
    ) as terminal:
        terminal.send(f"{shlex.join(['sh', '-c', f'trap : TERM; {shlex.join(command)}; echo ended $?'])}\n")
        terminal.sees("0/1 done")
        app = psutil.Process(terminal.process.pid).children()[0].children()[0]
        try:
            yield terminal, app
        finally:
            with suppress(psutil.NoSuchProcess):
                app.kill()


def test_the_job_can_be_stopped_continued_and_killed(shop):
    def is_stopped():
        return app.status() == psutil.STATUS_STOPPED and terminal.is_restored

    def redraws(action):
        start = len(terminal.output)
        action()
        terminal.wait(lambda: b"Task a" in terminal.output[start:] and not is_cooked(terminal))

    with in_a_shell(shop) as (terminal, app):
        app.send_signal(signal.SIGCONT)
        terminal.send("a\x1a")
        terminal.wait(is_stopped)
        terminal.sees("Stopped")
        assert shop.column("status") == ["completed"]
        terminal.send("bg\n")
        terminal.wait(lambda: terminal.output.count(b"Stopped") == 2)
        redraws(lambda: terminal.send("fg\n"))

        app.send_signal(signal.SIGTSTP)
        terminal.wait(is_stopped)
        redraws(app.resume)
        os.killpg(os.getpgid(app.pid), signal.SIGSTOP)
        terminal.wait(lambda: terminal.output.count(b"Stopped") == 3 and is_cooked(terminal))
        redraws(lambda: terminal.send("fg\n"))

        terminal.send("\x1a")
        terminal.wait(lambda: is_stopped() and os.tcgetpgrp(terminal._master) == terminal.process.pid)
        terminal.send("kill %1\n")
        terminal.sees("ended 143")
        assert terminal.is_restored


STOP_BEFORE_READING = """
import os, select, signal, threading
real, has_stopped = select.select, threading.Event()
def select_and_stop(*given):
    ready = real(*given)
    if ready[0] and not has_stopped.is_set():
        has_stopped.set()
        os.kill(os.getppid(), signal.SIGSTOP)
        signal.raise_signal(signal.SIGSTOP)
    return ready
select.select = select_and_stop
"""


def test_the_app_comes_back_though_the_shell_took_a_key_that_it_was_about_to_read(shop):
    script = shop.root / "app.py"
    script.write_text(f"{STOP_BEFORE_READING}import steroids_tui.__main__")
    with in_a_shell(shop, [sys.executable, str(script)]) as (terminal, app):
        terminal.send(" ")
        terminal.wait(lambda: b"Stopped" in terminal.output and app.status() == psutil.STATUS_STOPPED)
        start = len(terminal.output)
        terminal.send("\nfg\n")
        terminal.wait(lambda: b"Task a" in terminal.output[start:] and not is_cooked(terminal), timeout=10)


@pytest.mark.parametrize(
    "wrapper", [[], ["sh", "-c", 'trap "" HUP; "$@" 2>errors', "-"]], ids=["plain", "nohup"]
)
def test_a_closed_terminal_ends_the_app_once_its_change_is_saved(shop, wrapper):
    with Terminal([*wrapper, *APP], cwd=shop.root) as terminal:
        terminal.sees("0/1 done")
        with folder_lock(shop.folder):
            os.write(terminal._master, b"\xff\xc3a")
            terminal.sees("1/1 done")
            hang_up(terminal)
        assert terminal.process.wait(30) == 128 + signal.SIGHUP
    assert shop.column("status") == ["completed"]


def test_a_signal_during_start_up_leaves_nothing_of_the_demo(shop, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    with Terminal([*APP, "--demo"], cwd=shop.root, env={"TMPDIR": str(scratch)}) as terminal:
        terminal.wait(lambda: any(scratch.glob("steroids-demo-*")))
        terminal.process.terminate()
        assert terminal.exit_code() == 128 + signal.SIGTERM
        assert is_cooked(terminal)
    assert list(scratch.iterdir()) == []


def test_a_signal_ends_the_editor_too_and_what_it_wrote_is_kept(shop, tmp_path):
    editor = tmp_path / "editor"
    editor.write_text(
        'trap "" INT\necho " thoughts" >> "$1"\necho editing\nread x\nstty raw -echo\necho raw\nread x'
    )
    with Terminal(APP, cwd=shop.root, env={"EDITOR": f"sh {editor}", "TMPDIR": str(tmp_path)}) as terminal:
        terminal.sees("0/1 done")
        terminal.send("xlong\x0f")
        terminal.sees("editing")
        (child,) = psutil.Process(terminal.process.pid).children()
        terminal.send("\x03\n")
        terminal.wait(lambda: b"raw" in terminal.output)
        terminal.process.terminate()
        assert terminal.exit_code() == 128 + signal.SIGTERM
        assert terminal.is_restored
        assert not child.is_running()
        (notes,) = tmp_path.glob("steroids-tui-*/notes.md")
        assert (notes.read_text(), bytes(notes.parent) in terminal.output) == ("long thoughts\n", True)


FAULT = """
import asyncio, os, threading
from steroids_tui.config.action_table import VIEW_OVERVIEW
from steroids_tui.ui.input.dispatch import handles
from steroids_tui.ui.views.shell.screen import MainScreen
def fail():
    token = os.environ["PRIVATE"]
    raise KeyError("lost")
MainScreen.do_view_overview = handles(VIEW_OVERVIEW)(lambda self: {} and None)
"""
PLACES = {
    "worker": "fail()",
    "message": "self.call_later(fail)",
    "callback": "asyncio.get_running_loop().call_soon(fail)",
    "thread": "threading.Thread(target=fail).start()",
}


@pytest.mark.parametrize("place", PLACES)
def test_a_bug_leaves_a_short_message_and_a_log_without_values(shop, home, place):
    with Terminal(
        app_after(FAULT.format(PLACES[place])), cwd=shop.root, env={"PRIVATE": "hunter2"}
    ) as terminal:
        terminal.sees("0/1 done")
        terminal.send("a5")
        assert terminal.exit_code() == 1
        assert terminal.is_restored
    (log,) = (home / ".steroids/crashes").iterdir()
    first, second = terminal.output.rpartition(b"\x1b[?1049l")[2].decode().splitlines()
    assert first.endswith("Unexpected KeyError: 'lost'")
    assert second.endswith(str(log))
    assert "in fail" in log.read_text()
    assert b"hunter2" not in log.read_bytes() + terminal.output
    assert shop.column("status") == ["completed"]
