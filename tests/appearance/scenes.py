"""The demo project at a fixed moment, and a picture of the app on it."""

from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

from steroids_tui.demo.build import build_demo
from tests.builders import Files
from tests.ui.driver import opened

MORNING = datetime(2026, 3, 10, 9, 0, tzinfo=UTC)


@asynccontextmanager
async def demo_morning(root, size, theme="dark", prepare=None, *, with_transcripts=False):
    build_demo(root, MORNING, with_transcripts=with_transcripts)
    files = Files(root)
    if prepare:
        prepare(files)
    options = {"clock": lambda: MORNING, "actor": None, "settings": [f"tui.theme={theme}"]}
    async with opened(files, size=size, last_look=MORNING - timedelta(hours=14), **options) as ui:
        yield ui


async def photograph(root, keys, size, theme="dark", prepare=None, awaited=""):
    """An SVG of the screen after the keys, which are given as words."""
    async with demo_morning(root, size, theme, prepare, with_transcripts="Call " in awaited) as ui:
        for key in keys.split():
            await ui.press(key)
        await ui.sees(awaited)
        return ui.app.export_screenshot(simplify=True)
