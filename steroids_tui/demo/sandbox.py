"""The demo project in a place where nothing that happens to it matters."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from steroids_tui.demo.build import build_demo
from steroids_tui.model.times import utc_now


@contextmanager
def demo_project(live: bool = False) -> Iterator[Path]:
    """Yields the project's root. Meanwhile HOME is a scratch folder, which spares the person's settings."""
    real_home = os.environ.get("HOME")
    with tempfile.TemporaryDirectory(prefix="steroids-demo-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        (folder / "home").mkdir()
        os.environ["HOME"] = str(folder / "home")
        try:
            build_demo(folder / "shop", utc_now())
            yield folder / "shop"
        finally:
            if real_home is None:
                os.environ.pop("HOME", None)
            else:
                os.environ["HOME"] = real_home
