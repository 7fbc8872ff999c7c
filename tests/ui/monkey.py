"""Presses keys, clicks and resizes at random, inside a fence that keeps it from starting anything real."""

import os
import shutil
import subprocess
from pathlib import Path

from textual import events
from textual.widgets import Input, TextArea

from steroids_tui.project.hooks import delivery
from steroids_tui.project.hooks.jobs import Ending
from steroids_tui.runner import control
from steroids_tui.ui.input.dispatch import available_actions
from steroids_tui.ui.input.keys import ACTIONS
from tests.formats.rover_project import install_stand_in

SIZES = [(20, 5), (20, 40), (200, 5), (40, 12), (80, 24), (80, 24), (120, 30), (160, 40)]
BOUND_KEYS = sorted({key for action in ACTIONS.values() for key in action.keys} - {"/"})
DIALOG_KEYS = [*["enter"] * 6, "y", "y", "n", "escape", "tab", "shift+tab", "down", "up", "left", "right"]
DIALOG_KEYS += ["space", "end", "pagedown", "backspace", "ctrl+o", "ctrl+s", "ctrl+u", "ctrl+c", "ctrl+q"]
# None has a slash, so no file that the monkey names is outside the project.
WORDS = ["a", "e", "7", "0d", "-1", "review", "is:", "status:done", '"', "[b]", "[@x", "茶", "{", "#", "~"]
PASTES = ["two\nlines", "\x1b]0;x\x07", "\t", "", "long " * 200]


def fence(monkeypatch, tools):
    """Only git, a stand-in for Rover and an editor that does nothing can start. No hook runs."""
    tools.mkdir()
    (tools / "git").symlink_to(shutil.which("git"))
    (tools / "editor").symlink_to(shutil.which("true"))
    install_stand_in(tools)
    monkeypatch.setenv("PATH", str(tools))
    monkeypatch.setenv("EDITOR", "editor")
    start = subprocess.Popen.__init__

    def start_if_known(self, command, *arguments, **options):
        if Path(tools, command[0]).parent != tools:
            self._child_created = False
            raise PermissionError(1, os.strerror(1))
        start(self, command, *arguments, **options)

    monkeypatch.setattr(subprocess.Popen, "__init__", start_if_known)
    monkeypatch.setattr(delivery, "_call", lambda job, filler: Ending(False, "was fenced off"))
    monkeypatch.setattr(control, "_signal_and_wait", lambda runner, *numbers: None)


class Monkey:
    def __init__(self, ui, random):
        self._ui, self._random = ui, random
        self.trail = []
        self._untried = set(ACTIONS)

    async def step(self):
        moves = {self._act: 12, self._burst: 3, self._click: 3, self._resize: 1, self._choose: 2}
        if self._is_typing:
            moves = {self._answer: 10, self._type: 5, self._paste: 1, self._click: 1, self._resize: 1}
        elif self._ui.has_dialog:
            moves = {self._answer: 10, self._burst: 1, self._click: 3, self._resize: 2}
        await self._random.choices(list(moves), list(moves.values()))[0]()
        await self._ui.settle()

    @property
    def _is_typing(self):
        return isinstance(self._ui.app.focused, Input | TextArea)

    def _send(self, *keys):
        self.trail.append(keys)
        self._ui.send(*keys)

    def _pick(self, actions):
        """One that has not been tried is likelier, so that a short run still gets about."""
        (action,) = self._random.choices(actions, [4 if one.name in self._untried else 1 for one in actions])
        self._untried.discard(action.name)
        return action

    async def _act(self):
        in_reach = [one.action for one in available_actions(self._ui.app.screen) if one.action.keys]
        self._send(self._random.choice(self._pick(in_reach).keys) if in_reach else "escape")

    async def _choose(self):
        action = self._pick([one for one in ACTIONS.values() if not one.keys])
        self._send("ctrl+p", *action.description[:12], "enter")

    async def _burst(self):
        self._send(*self._random.choices(BOUND_KEYS + DIALOG_KEYS, k=self._random.randint(2, 6)))

    async def _answer(self):
        self._send(self._random.choice(DIALOG_KEYS))

    async def _type(self):
        self._send(*self._random.choice(WORDS))

    async def _paste(self):
        self.trail.append(("paste", text := self._random.choice(PASTES)))
        self._ui.app.post_message(events.Paste(text))

    async def _resize(self):
        self.trail.append(("resize", *(size := self._random.choice(SIZES))))
        await self._ui.resize(*size)

    async def _click(self):
        """As the terminal sends it, and with no pause in a double click."""
        app, random = self._ui.app, self._random
        width, height = app.size
        x, y = random.randrange(width), random.choice([0, height - 1, *random.choices(range(height), k=4)])
        click = [events.MouseDown, events.MouseUp]
        kinds = random.choice([click, click, click * 2, [events.MouseScrollDown], [events.MouseScrollUp]])
        self.trail.append((kinds[0].__name__, len(kinds), x, y))
        for kind in kinds:
            app.post_message(kind(None, x, y, 0, 0, int(kind in click), False, False, False, x, y))
