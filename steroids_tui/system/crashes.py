"""What an unexpected error leaves behind: where it happened, and none of the values that were at hand."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from steroids_tui import __version__
from steroids_tui.model.text import clean, clean_line
from steroids_tui.model.times import utc_now
from steroids_tui.system.home import global_folder

KEPT_LOGS = 20
_LONGEST_CAUSE = 200


def report_crash(error: BaseException, place: str) -> tuple[str, str]:
    """Writes a crash log. Returns a message for the person, and a suggestion that says where the log is."""
    cause = clean_line(str(error)[:_LONGEST_CAUSE])
    message = f"Unexpected {type(error).__name__}{f': {cause}' if cause else '.'}"
    try:
        return message, f"This is a bug. Where it happened is in {_write_log(error, place)}"
    except (OSError, RuntimeError) as failure:  # The second is for a user who has no home.
        why = str(getattr(failure, "strerror", None) or failure).lower().rstrip(".")
        return message, f"This is a bug. No crash log could be written: {why}."


def traceback_of(error: BaseException) -> str:
    from traceback import format_exception  # Slow to import.

    return clean("".join(format_exception(error)))


@contextmanager
def thread_errors_to(receive: Callable[[BaseException], object]) -> Iterator[None]:
    """Passes on each error that ends a thread.

    Python would print an error that ends a thread, and let the program go on without that thread.
    """
    earlier = threading.excepthook
    threading.excepthook = lambda ended: receive(ended.exc_value or ended.exc_type())
    try:
        yield
    finally:
        threading.excepthook = earlier


@contextmanager
def ended_by_thread_errors() -> Iterator[None]:
    """Makes an error on another thread stop the main one as SIGTERM does, and then raises it there."""
    errors: list[BaseException] = []

    def stop_main_thread(error: BaseException) -> None:
        errors.append(error)
        if callable(signal.getsignal(signal.SIGTERM)):
            os.kill(os.getpid(), signal.SIGTERM)

    try:
        with thread_errors_to(stop_main_thread):
            yield
    finally:
        if errors:
            raise errors[0]


def _write_log(error: BaseException, place: str) -> Path:
    folder = global_folder() / "crashes"
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{utc_now():%Y%m%d-%H%M%S-%f}-{os.getpid()}.log"
    heading = f"steroids-tui {__version__}, Python {sys.version.split()[0]} on {sys.platform}, in {place}"
    # Private, since an error's own message may quote the project.
    path.touch(0o600, exist_ok=False)
    try:
        path.write_text(f"{heading}\n\n{traceback_of(error)}", encoding="utf-8")
    except OSError:
        path.unlink()
        raise
    others = sorted(set(folder.glob("[0-9]*.log")) - {path}, reverse=True)
    for old in others[KEPT_LOGS - 1 :]:
        with suppress(OSError):
            old.unlink()
    return path
