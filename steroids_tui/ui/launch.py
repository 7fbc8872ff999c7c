"""Starts the app, and sees it out."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from steroids_tui.model.errors import NoProject, SteroidsError
from steroids_tui.model.tasks import Actor
from steroids_tui.project.last_look import read_last_look
from steroids_tui.system.crashes import thread_errors_to
from steroids_tui.system.signals import signals_to
from steroids_tui.ui.state.opener import ProjectOpener
from steroids_tui.ui.state.shutdown import Shutdown

if TYPE_CHECKING:
    from steroids_tui.ui.app import SteroidsApp

# Tasks that are read within this are in the very first frame. Otherwise an empty frame comes first.
_PATIENCE = 0.5
_QUIET_SAVE = 2.0


def run_app(
    start: Path,
    write_err: Callable[[str], None],
    *,
    format_name: str | None,
    actor: Actor | None,
    read_only: bool,
    demo: bool,
    settings: Sequence[str] = (),
    first_view: str = "tasks",
) -> int:
    """Run the app and return its exit code. `write_err` gets what is said once the screen has gone."""
    opener = ProjectOpener(Path(os.path.realpath(os.path.expanduser(start))), actor, read_only, settings)
    shutdown = Shutdown()
    # Until the very end, so that a second signal cuts short neither a save nor the demo's removal.
    with signals_to(shutdown.by_signal, signal.SIGTERM, signal.SIGHUP), thread_errors_to(shutdown.by_fault):
        try:
            # No variable here may hold the first project, which the person may leave for another.
            has_lost_a_change = _run(
                _make_app(opener.enter_demo() if demo else start, opener, format_name, first_view),
                shutdown,
                lambda words: write_err(f"{words}\n"),
            )
        finally:
            opener.leave_demo()
    if isinstance(shutdown.fault, SteroidsError):
        raise RuntimeError(
            shutdown.fault.message
        ) from shutdown.fault  # Nothing expected it, so it is a bug too.
    if shutdown.fault:
        raise shutdown.fault
    if has_lost_a_change:
        return 1
    return 128 + shutdown.signal if shutdown.signal else 0


def _make_app(folder: Path, opener: ProjectOpener, format_name: str | None, first_view: str) -> "SteroidsApp":
    try:
        project = opener.open(folder, format_name)
    except NoProject as error:
        # Only the plain absence of a project has a suggestion, and only that is cured by choosing one.
        if not error.suggestion:
            raise
        project = None
    # Start-up makes a great many objects that live on; looking for garbage among them is wasted time.
    gc.disable()
    # A frame needs the GIL dozens of times, and would wait 5 ms each time for a thread that is loading.
    sys.setswitchinterval(0.0001)
    _raise_frame_rate()
    from steroids_tui.ui.app import SteroidsApp
    from steroids_tui.ui.state.store import Store

    if project is None:
        return SteroidsApp(None, opener, first_view=first_view)
    store = Store(project, shows_start=first_view == "tasks")
    store.wait_for_first_report(_PATIENCE)
    return SteroidsApp(store, opener, last_look=read_last_look(project.root), first_view=first_view)


def _run(app: "SteroidsApp", shutdown: Shutdown, tell: Callable[[str], None]) -> bool:
    """Run the app and see it out. Returns whether a change was lost."""

    async def saved() -> None:
        if app.workspace and app.store.is_saving:
            await app.store.idle()

    app.when_loaded, app.saved, app.shutdown = _tune_for_typing, saved, shutdown
    try:
        if not shutdown.has_begun:
            with signals_to(shutdown.by_signal, signal.SIGINT):
                app.run()
    finally:
        try:
            _see_out(app, tell)
        except Exception as error:  # noqa: BLE001 - it may follow from an earlier one, which says more
            shutdown.by_fault(error)
        for remark in shutdown.remarks:
            tell(remark)
    return bool(app.workspace and app.notifier.lost_a_change)


def _see_out(app: "SteroidsApp", tell: Callable[[str], None]) -> None:
    if not app.workspace:
        return
    remark = ""
    slow_save = threading.Timer(_QUIET_SAVE, tell, ["Still saving your changes. Ctrl+C gives up."])
    slow_save.start()
    try:
        remark = app.finish()
    finally:
        slow_save.cancel()
        for words in filter(None, [*app.notifier.last_words, remark]):
            tell(words)
    if app.return_code is not None:  # Otherwise it was never on screen.
        app.session.note_last_look()


def _raise_frame_rate() -> None:
    """Let a frame be drawn at once. At Textual's usual rate it may wait 33 ms."""
    if "TEXTUAL_FPS" not in os.environ:
        os.environ["TEXTUAL_FPS"] = "240"
        import_module("textual.constants")
        del os.environ["TEXTUAL_FPS"]


def _tune_for_typing() -> None:
    from steroids_tui.system import allocator  # The first frame should not wait for ctypes.

    allocator.return_large_blocks()
    gc.freeze()
    gc.set_threshold(2000, 4, 100)  # Often, so that no one pause is long.
    gc.enable()
