"""Drives the app through Pilot, and reads its screen as a person would."""

import asyncio
import time
from contextlib import asynccontextmanager

from textual import events

from steroids_tui.ui.app import SteroidsApp
from steroids_tui.ui.state.opener import ProjectOpener
from steroids_tui.ui.state.store import Store
from tests.builders import NOW, TESTER
from tests.ui.savings import paint

DEADLINE = 20


def key_event(key):
    if key in ("space", " "):
        return events.Key("space", " ")
    return events.Key(key, key if len(key) == 1 else None)


async def until(condition, describe=lambda: ""):
    """The pauses grow, since a condition that reads the screen costs as much as a frame."""
    deadline, pause = time.monotonic() + DEADLINE, 0.005
    while not condition():
        assert time.monotonic() < deadline, f"The condition never held.\n{describe()}"
        await asyncio.sleep(pause)
        pause = min(pause * 1.5, 0.03)


def is_at_work(pump):
    """Whether it has a message to handle, or is in the middle of one."""
    is_waiting = not pump.message_queue_size and pump._message_queue.ready_event._waiters
    return not (is_waiting or pump._closed)


def is_busy(app):
    if len(app.workers) or not app.screen_stack or is_at_work(app):
        return True
    return any(map(is_at_work, app.screen.walk_children(with_self=True)))


class Driver:
    def __init__(self, pilot):
        self.pilot = pilot
        self.app = pilot.app

    @property
    def lines(self):
        """The top screen alone: with a dialog open, that is the dialog."""
        screen = self.app.screen
        screen._on_timer_update()
        return [strip.text for strip in screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def prose(self):
        """The screen with its line breaks and borders taken out, for a sentence that may wrap."""
        return " ".join(self.text.translate(dict.fromkeys(map(ord, "│▐▌"), " ")).split())

    @property
    def footer(self):
        return self.lines[-1]

    @property
    def notice(self):
        return (getattr(self.app.screen, "notice", None) or self.app.notifier.notice).text

    @property
    def alerts(self):
        return [f"{note.title}: {note.message}" for note in self.app._notifications]

    @property
    def has_dialog(self):
        return len(self.app.screen_stack) > 1

    @property
    def cursor_id(self):
        task = self.app.main.tasks.current_task
        return task and task.id

    @property
    def listed_ids(self):
        return [task.id for task in self.app.main.tasks.task_list.rows]

    def pane(self, pane_id):
        """What is inside one pane's border, as prose."""
        x, y, width, height = self.app.screen.query_one(f"#{pane_id}").content_region
        self.app.screen._on_timer_update()
        strips = self.app.screen._compositor.render_strips()[y : y + height]
        return " ".join(" ".join(strip.crop(x, x + width - 1).text for strip in strips).split())

    def row(self, text):
        """The first line of the screen that holds the text."""
        return next(line for line in self.lines if text in line)

    async def click(self, text, times=1):
        line = self.row(text)
        await self.pilot.click(offset=(line.index(text), self.lines.index(line)), times=times)
        await self.settle()

    async def resize(self, width, height):
        await self.pilot.resize_terminal(width, height)
        await self.settle()

    def send(self, *keys):
        """All at once and without waiting, as from a fast typist."""
        for key in keys:
            self.app.post_message(key_event(key))

    async def press(self, *keys):
        self.send(*keys)
        await self.settle()

    async def type(self, text):
        await self.press(*text)

    async def choose(self, words):
        """From the palette."""
        await self.press("ctrl+p")
        await self.type(words)
        await self.press("enter")

    async def settle(self):
        """Until every key is handled, every change is saved and every pane is drawn."""
        app = self.app
        async with asyncio.timeout(DEADLINE):
            quiet_rounds = 0
            while quiet_rounds < 2 and app.return_code is None:
                if not app.screen_stack:
                    return
                if app.workspace:
                    await app.store.idle()
                if not (busy := is_busy(app)):
                    paint(app)
                    busy = is_busy(app)
                quiet_rounds = 0 if busy else quiet_rounds + 1
                await asyncio.sleep(0.001 if busy else 0)

    async def until(self, condition):
        await until(condition, lambda: self.text)
        await self.settle()

    async def sees(self, text):
        await self.until(lambda: text in self.prose)


def app_for(project, opener=None, **options):
    store = Store(project)
    store.wait_for_first_report(DEADLINE)
    return SteroidsApp(store, opener or ProjectOpener(project.root, clock=project.clock), **options)


@asynccontextmanager
async def opened(files, *, size=(160, 40), last_look=None, first_view="tasks", **project_options):
    lasting = {"actor": TESTER, "clock": lambda: NOW} | project_options
    lasting.pop("format_name", None)
    opener = ProjectOpener(files.root, **lasting)
    app = app_for(files.open(**project_options), opener, last_look=last_look, first_view=first_view)
    async with running(app, size) as driver:
        yield driver


@asynccontextmanager
async def running(app, size=(160, 40)):
    try:
        async with app.run_test(size=size, notifications=True) as pilot:
            driver = Driver(pilot)
            await driver.settle()
            yield driver
    finally:
        app.finish()
