"""Work done in a forked child that meets a real fault. A fork costs far less than a new interpreter."""

import ctypes
import json
import os
import resource
import signal
import sqlite3
import sys
import traceback
from itertools import count

from steroids_tui.model.errors import SteroidsError
from tests.cli.processes import PATIENCE

_CHANGING_EVENTS = {"os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod", "os.truncate"}
_CAPABILITY_VERSION = 0x20080522


def in_child(fault, work):
    """How it ended: a signal, an error's message, or else the number of steps that `fault` counted."""
    reader, writer = os.pipe()
    if not (pid := os.fork()):
        try:
            os.write(writer, json.dumps(_ending(fault, work)).encode())
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader) as pipe:
        report = pipe.read()
    if code := os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]):
        return signal.Signals(-code)
    crash, ending = json.loads(report)
    assert not crash, crash
    return ending


def _ending(fault, work):
    sys.dont_write_bytecode = True
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(PATIENCE)
    try:
        steps = fault()
        work()
    except SteroidsError as error:
        return "", error.explanation
    except Exception:  # noqa: BLE001 - the parent fails with it
        return traceback.format_exc(), None
    return "", next(steps) if steps else 0


def killed_at(step):
    """SIGKILL just before that one among the calls and SQL statements that change something on disk."""
    steps, sync, connect = count(), os.fsync, sqlite3.connect

    def take_step():
        if next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    def hear(event, arguments):
        if event in _CHANGING_EVENTS or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            take_step()

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        changing = ("INSERT", "UPDATE", "DELETE", "COMMIT")
        connection.set_trace_callback(lambda sql: sql.lstrip().startswith(changing) and take_step())
        return connection

    sys.addaudithook(hear)
    os.fsync, sqlite3.connect = lambda descriptor: (take_step(), sync(descriptor)), traced
    return steps


def disk_full_at(size):
    """A write stops short where its file reaches that size, and the next one fails."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def killed_at_byte(size):
    """In the middle of a write, by a signal that gives as little notice as SIGKILL."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    disk_full_at(size)


def obeying_file_modes():
    """Root gives up its capabilities."""
    if os.geteuid() == 0:
        header, none = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()
        assert ctypes.CDLL(None).capset(header, none) == 0
