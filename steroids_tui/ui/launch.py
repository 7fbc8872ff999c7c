"""Starts the app, and sees it out."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from steroids_tui.cli.terminal import write_err
from steroids_tui.model.errors import NoProject, SteroidsError
from steroids_tui.model.tasks import Actor
from steroids_tui.project.last_look import read_last_look
from steroids_tui.system.crashes import thread_errors_to
from steroids_tui.system.signals import signals_to
from steroids_tui.ui.ending import Ending
from steroids_tui.ui.projects.opener import Opener

if TYPE_CHECKING:
    from steroids_tui.ui.app import SteroidsApp

# A project that loads within this is in the very first frame; a larger one gets an empty frame first.
_PATIENCE = 0.5
_QUIET_SAVE = 2.0


def run_app(
    start: Path,
    *,
    format_name: str | None,
    actor: Actor | None,
    read_only: bool,
    demo: bool,
    settings: Sequence[str] = (),
    first_view: str = "tasks",
) -> int:
    opener = Opener(Path(os.path.realpath(os.path.expanduser(start))), actor, read_only, settings)
    ending = Ending()
    # Until the very end, so that a second signal cuts short neither a save nor the demo's removal.
    with signals_to(ending.by_signal, signal.SIGTERM, signal.SIGHUP), thread_errors_to(ending.by_fault):
        try:
            # No variable here may hold the first project, which the person may leave for another.
            has_lost_a_change = _run(
                _make_app(opener.enter_demo() if demo else start, opener, format_name, first_view), ending
            )
        finally:
            opener.leave_demo()
    if isinstance(ending.fault, SteroidsError):
        raise RuntimeError(ending.fault.message) from ending.fault  # Nothing expected it, so it is a bug too.
    if ending.fault:
        raise ending.fault
    if has_lost_a_change:
        return 1
    return 128 + ending.signal if ending.signal else 0


def _make_app(folder: Path, opener: Opener, format_name: str | None, first_view: str) -> "SteroidsApp":
    try:
        project = opener.open(folder, format_name)
    except NoProject as error:
        # Only the plain absence of a project has a suggestion, and only that is cured by choosing one.
        if not error.suggestion:
            raise
        project = None
    # Start-up makes a great many objects that live on; looking for garbage among them is wasted time.
    gc.disable()
    _raise_frame_rate()
    from steroids_tui.ui.app import SteroidsApp
    from steroids_tui.ui.store import Store

    if project is None:
        return SteroidsApp(None, opener, first_view=first_view)
    store = Store(project)
    store.wait_for_first_report(_PATIENCE)
    return SteroidsApp(store, opener, last_look=read_last_look(project.root), first_view=first_view)


def _run(app: "SteroidsApp", ending: Ending) -> bool:
    """Whether a change was lost."""

    async def saved() -> None:
        if app.visit and app.store.is_saving:
            await app.store.idle()

    app.when_loaded, app.saved, app.ending = _tune_for_typing, saved, ending
    try:
        if not ending.has_begun:
            with signals_to(ending.by_signal, signal.SIGINT):
                app.run()
    finally:
        try:
            _see_out(app)
        except Exception as error:  # noqa: BLE001 - it may follow from an earlier one, which says more
            ending.by_fault(error)
        for remark in ending.remarks:
            _print(remark)
    return bool(app.visit and app.desk.lost_a_change)


def _see_out(app: "SteroidsApp") -> None:
    if not app.visit:
        return
    remark = ""
    slow_save = threading.Timer(_QUIET_SAVE, _print, ["Still saving your changes. Ctrl+C gives up."])
    slow_save.start()
    try:
        remark = app.finish()
    finally:
        slow_save.cancel()
        for words in filter(None, [*app.desk.last_words, remark]):
            _print(words)
    if app.return_code is not None:  # Otherwise it was never on screen.
        app.visit.note_last_look()


def _print(words: str) -> None:
    write_err(f"{words}\n")


def _raise_frame_rate() -> None:
    """Frames are drawn on demand, but at Textual's usual rate one may wait 33 ms after the one before."""
    if "TEXTUAL_FPS" not in os.environ:
        os.environ["TEXTUAL_FPS"] = "240"
        import_module("textual.constants")
        del os.environ["TEXTUAL_FPS"]


def _tune_for_typing() -> None:
    gc.freeze()
    gc.set_threshold(2000, 4, 100)  # Often, so that no one pause is long.
    gc.enable()
    # A key needs the GIL dozens of times, and would wait 5 ms each time for a thread that is loading.
    sys.setswitchinterval(0.0001)
