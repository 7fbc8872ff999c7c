"""The demo project in a place where nothing that happens to it matters."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from steroids_tui.demo.build import build_demo
from steroids_tui.model.times import utc_now

# They could put a real agent in place of a script, turn git towards a real repository, or give it
# the person's settings.
_HIDDEN_VARIABLES = (
    "XDG_CONFIG_HOME",
    "STEROIDS_AI",
    "STEROIDS_RUNNERS",
    "STEROIDS_BACKUP_PATH",
    "STEROIDS_TASKS_FILE",
    "GIT_",
)


@contextmanager
def demo_project(live: bool = False) -> Iterator[Path]:
    """Yields the project's root. Meanwhile HOME is a scratch folder, which spares the person's settings.

    With `live`, runners work on it with scripted agents.
    """
    with ExitStack() as stack:
        name = stack.enter_context(
            tempfile.TemporaryDirectory(prefix="steroids-demo-", ignore_cleanup_errors=True)
        )
        folder, now = Path(name).resolve(), utc_now()
        stack.enter_context(_home_at(folder / "home"))
        build_demo(folder / "shop", now, with_transcripts=True)
        if live:
            from steroids_tui.demo.live import runners_at_work  # A command needs none of it.

            stack.enter_context(runners_at_work(folder / "shop", now))
        yield folder / "shop"


@contextmanager
def _home_at(home: Path) -> Iterator[None]:
    home.mkdir()
    names = [name for name in os.environ if name == "HOME" or name.startswith(_HIDDEN_VARIABLES)]
    hidden = {name: os.environ.pop(name) for name in names}
    os.environ["HOME"] = str(home)
    try:
        yield
    finally:
        os.environ.pop("HOME", None)
        os.environ.update(hidden)
