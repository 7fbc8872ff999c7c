"""Textual's driver, made to bear a terminal that closes, sends broken text, or is taken by the shell."""

import os
import select
import signal
import sys
import termios
import time
from codecs import getincrementaldecoder
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol, runtime_checkable

from textual._xterm_parser import XTermParser
from textual.app import App
from textual.drivers.linux_driver import LinuxDriver

from steroids_tui.model.text import clean_line

_STDOUT = 1
# How often the parser is asked whether a lone escape byte has waited long enough to be the key.
_TICK_SECONDS = 0.1
_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"


class ShutdownRecord(Protocol):
    """Where the driver says why the app must end."""

    @property
    def has_begun(self) -> bool: ...

    def by_signal(self, number: int) -> None: ...

    def by_fault(self, error: BaseException) -> None: ...


@runtime_checkable
class TerminalHost(Protocol):
    """What the driver needs of its app."""

    @property
    def shutdown(self) -> ShutdownRecord: ...

    def suspend_to_shell(self) -> None: ...


class TerminalDriver(LinuxDriver):
    """Reads keys from the terminal and draws on it."""

    def __init__(self, app: App[Any], **options: Any) -> None:
        assert isinstance(app, TerminalHost)
        super().__init__(app, **options)
        # Textual draws on stderr, which may have been sent to a file.
        self._file = _Output()  # type: ignore[assignment]
        self._shutdown = app.shutdown
        self._shell_modes: list[Any] | None = None
        self._has_screen = False
        self._title = ""
        # Textual's handlers take locks that the code they interrupt may hold, and a SIGCONT alone
        # would start a second reader of keys.
        signal.signal(signal.SIGCONT, lambda *_: self._soon(self._redraw))
        signal.signal(signal.SIGTSTP, lambda *_: self._on_stop_signal(app))

    def start_application_mode(self) -> None:
        if not self._wait_for_foreground():
            return
        # An editor that was killed may have left its own modes behind.
        with suppress(termios.error):
            self._shell_modes = self._shell_modes or termios.tcgetattr(self.fileno)
            termios.tcsetattr(self.fileno, termios.TCSANOW, self._shell_modes)
        self._writer_thread = None
        super().start_application_mode()  # type: ignore[no-untyped-call]
        self._has_screen = self._writer_thread is not None
        if not self._has_screen:
            self._shutdown.by_signal(signal.SIGHUP)
        self._change_title("", self._title)

    def show_title(self, title: str) -> None:
        """Name the window while the app has the screen. An empty title gives the earlier one back."""
        self._change_title(self._title, title)
        self._title = title

    def notify_desktop(self, text: str) -> None:
        """Have the terminal raise a notification. A text that begins with a number may be a command."""
        self.write(f"\x1b]9;{clean_line(text)}\x1b\\")
        self.flush()

    def _change_title(self, old: str, new: str) -> None:
        # A terminal that cannot save a title is left with none, rather than with an old count.
        if self._has_screen and new != old:
            save, restore = "" if old else _SAVE_TITLE, "" if new else _RESTORE_TITLE
            self.write(f"{save}\x1b]2;{clean_line(new)}\x1b\\{restore}")
            self.flush()

    def stop_application_mode(self) -> None:
        if self._has_screen:
            self._change_title(self._title, "")
            super().stop_application_mode()
            self._has_screen = False

    def disable_input(self) -> None:
        if self._has_screen:
            super().disable_input()

    def write(self, data: str) -> None:
        if self._writer_thread:
            super().write(data)

    def close(self) -> None:
        super().close()
        self._writer_thread = None

    def run_input_thread(self) -> None:
        """Read keys until the app ends.

        Textual's own crashes on a byte that is not UTF-8, and spins once the terminal has closed.
        """
        parser, decode = XTermParser(), getincrementaldecoder("utf-8")("ignore").decode
        keys = self._open_keys()
        try:
            while not self.exit_event.is_set():
                if select.select([keys], [], [], _TICK_SECONDS)[0] and (typed := _read(keys)) is not None:
                    if not typed:
                        self._shutdown.by_signal(signal.SIGHUP)
                        return
                    for message in parser.feed(text) if (text := decode(typed)) else ():
                        self.process_message(message)
                for message in parser.tick():
                    self.process_message(message)
        except Exception as error:  # noqa: BLE001 - raised again once the screen has gone
            self._shutdown.by_fault(error)
        finally:
            os.close(keys)

    def _open_keys(self) -> int:
        """A descriptor of the terminal that never blocks, if it can be opened anew.

        While the app is stopped, the shell may take the keys that `select` has reported. A read that waited
        for more would hang the app. The inherited descriptor is the shell's too, and must stay blocking.
        """
        try:
            return os.open(os.ttyname(self.fileno), os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
        except OSError:
            return os.dup(self.fileno)

    def _wait_for_foreground(self) -> bool:
        """Wait until the terminal is ours.

        False if the app is to end first, as after `kill %1`: the terminal is then the shell's.
        """
        while self._is_in_background():
            time.sleep(_TICK_SECONDS)  # Another thread may be the one that the signal reaches.
            if self._shutdown.has_begun:
                return False
            if self._is_in_background():
                os.kill(0, signal.SIGTTOU)  # The whole job, or `fg` would think it running and not wake it.
        return True

    def _is_in_background(self) -> bool:
        try:
            return os.tcgetpgrp(self.fileno) != os.getpgrp()
        except OSError:
            return False

    def _on_stop_signal(self, app: TerminalHost) -> None:
        if self._has_screen:
            self._soon(app.suspend_to_shell)
        else:
            stop_job()

    def _redraw(self) -> None:
        """Take the screen back after a SIGSTOP, which cannot be caught: a shell has written on it."""
        if self._has_screen and self._was_stopped_unawares():
            with self._app.suspend():
                pass

    def _was_stopped_unawares(self) -> bool:
        with suppress(termios.error):
            return bool(termios.tcgetattr(self.fileno)[3] & termios.ICANON) and not self._is_in_background()
        return False

    def _soon(self, callback: Callable[[], None]) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._app.call_later, callback)


def _read(keys: int) -> bytes | None:
    """What has been typed. None if there is nothing after all, and empty once the terminal has closed."""
    try:
        return os.read(keys, 4096)
    except BlockingIOError:
        return None
    except OSError:
        return b""


def stop_job(*, whole: bool = False) -> None:
    """Stop this process or its job. Returns when continued, or at once if no shell could do that."""
    handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
    try:
        os.kill(0 if whole else os.getpid(), signal.SIGTSTP)
    finally:
        signal.signal(signal.SIGTSTP, handler)


class _Output:
    """Writes to standard output, and ignores failure.

    An error here would end Textual's writing thread, and the app would wait for that for ever.
    """

    def __init__(self) -> None:
        self._encoding = sys.__stdout__.encoding if sys.__stdout__ else "utf-8"
        self._unsent = bytearray()

    def write(self, text: str) -> None:
        self._unsent += text.encode(self._encoding, "replace")

    def flush(self) -> None:
        with suppress(OSError):
            while self._unsent:
                select.select([], [_STDOUT], [])
                with suppress(BlockingIOError):
                    del self._unsent[: os.write(_STDOUT, self._unsent)]
        self._unsent.clear()
