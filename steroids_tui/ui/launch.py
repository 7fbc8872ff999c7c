"""Starts the app, and sees it out."""

import gc
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from steroids_tui.config.layers import load_config
from steroids_tui.files.last_look import read_last_look, save_last_look
from steroids_tui.formats.detection import create_project, why_no_new_project
from steroids_tui.model.errors import NoProject, SteroidsError
from steroids_tui.model.tasks import Actor
from steroids_tui.model.times import utc_now
from steroids_tui.project import Project

if TYPE_CHECKING:
    from steroids_tui.ui.app import SteroidsApp

# A project that loads within this is in the very first frame; a larger one gets an empty frame first.
_PATIENCE = 0.5
_QUIET_SAVE = 2.0
_DEMO_LAST_LOOK = timedelta(hours=14)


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
    def open_and_run(folder: Path) -> int:
        project = Project.open(
            folder, format_name=format_name, actor=actor, read_only=read_only, settings=settings
        )
        return _run(project, first_view)

    if demo:
        return _run_demo(open_and_run)
    try:
        return open_and_run(start)
    except NoProject as error:
        # Only the plain absence of a project has a suggestion, and only that is cured by making one.
        if not error.suggestion:
            raise
    return _welcome(start.absolute(), open_and_run, settings, read_only=read_only)


def _welcome(
    folder: Path, open_and_run: Callable[[Path], int], settings: Sequence[str], *, read_only: bool
) -> int:
    from steroids_tui.ui.welcome import Start, WelcomeApp

    refusal = why_no_new_project(folder)
    why_not = "None can be made with --read-only." if read_only else refusal.message if refusal else ""
    app = WelcomeApp(load_config(None, flags=settings), folder, why_not)
    match app.run():
        case Start.CREATE:
            create_project(folder)
            return open_and_run(folder)
        case Start.DEMO:
            return _run_demo(open_and_run)
    return app.return_code or 0


def _run_demo(open_and_run: Callable[[Path], int]) -> int:
    from steroids_tui.demo.sandbox import demo_project

    with demo_project(live=True) as root:
        save_last_look(root, utc_now() - _DEMO_LAST_LOOK)
        return open_and_run(root)


def _run(project: Project, first_view: str) -> int:
    # Start-up makes a great many objects that live on; looking for garbage among them is wasted time.
    gc.disable()
    from steroids_tui.ui.app import SteroidsApp
    from steroids_tui.ui.store import Store

    store = Store(project)
    store.wait_for_first_report(_PATIENCE)
    app = SteroidsApp(store, last_look=read_last_look(project.root), first_view=first_view)
    app.when_loaded = _tune_for_typing
    try:
        app.run()
    finally:
        _see_out(app)
    return app.return_code or int(app.desk.lost_a_change)


def _see_out(app: "SteroidsApp") -> None:
    remark, slow_save = (
        "",
        threading.Timer(_QUIET_SAVE, _print, ["Still saving your changes. Ctrl+C gives up."]),
    )
    slow_save.start()
    try:
        remark = app.finish()
    finally:
        slow_save.cancel()
        for words in filter(None, [*app.desk.last_words, remark]):
            _print(words)
    if app.store.has_loaded:
        with suppress(SteroidsError):  # A home that cannot be written only costs the "since" line.
            save_last_look(app.store.project.root, app.desk.now)


def _print(words: str) -> None:
    with suppress(OSError):  # The terminal may have been closed.
        print(words, file=sys.stderr)


def _tune_for_typing() -> None:
    gc.freeze()
    gc.set_threshold(20_000, 20, 50)
    gc.enable()
    # A key then waits half a millisecond for a thread that is loading, and not five.
    sys.setswitchinterval(0.0005)
