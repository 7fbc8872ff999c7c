"""Stopwatches for a program in a terminal. Times are in milliseconds.

They sleep in `select` and search only the new bytes. The screen is never emulated while one runs.
"""

import random
import time

from benchmarks.terminal import Terminal

SIZE = (160, 40)
PATIENCE = 60
# Told that the terminal has synchronized output, as most now have, Textual marks the end of each frame.
_HAS_SYNCHRONIZED_OUTPUT = "\x1b[?2026;2$y"
_FRAME_END = "\x1b[?2026l"
_QUIET = 0.15
_chance = random.Random(0)


class Stopwatch:
    """Runs from when it is made, and sees only what is written after that."""

    def __init__(self, terminal: Terminal, patience: float = PATIENCE) -> None:
        self._terminal = terminal
        self._offset = len(terminal.output)
        self._started = time.perf_counter()
        self._deadline = self._started + patience

    @property
    def elapsed(self) -> float:
        return (time.perf_counter() - self._started) * 1000

    def until_drawn(self, *texts: str) -> float:
        """Until each text has come, and the frame that holds the last of them has ended."""
        self._find(_FRAME_END, max(self._find(text, self._offset) for text in texts))
        return self.elapsed

    def until_quiet(self, *texts: str) -> float:
        """The same, and on to the last of any frames that follow closely."""
        elapsed = self.until_drawn(*texts)
        while self._terminal.read(_QUIET):
            elapsed = self.elapsed
            self._check("An end to the drawing")
        return elapsed

    def since_launch(self, text: str) -> float:
        self._find(text, 0)
        return (time.perf_counter() - self._terminal.started) * 1000

    def _find(self, text: str, offset: int) -> int:
        wanted, output = text.encode(), self._terminal.output
        while (place := output.find(wanted, offset)) < 0:
            offset = max(offset, len(output) - len(wanted) + 1)
            if not self._terminal.read(0.1) and self._terminal.process.poll() is not None:
                raise ChildProcessError(f"The program ended before {text!r} came.\n{self._terminal.text}")
            self._check(repr(text))
        return place

    def _check(self, awaited: str) -> None:
        if time.perf_counter() > self._deadline:
            raise TimeoutError(f"{awaited} never came.\n{self._terminal.text}")


def get_ready(terminal: Terminal, text: str) -> None:
    """Wait out the start, and have frames marked from here on."""
    Stopwatch(terminal).since_launch(text)
    terminal.send(_HAS_SYNCHRONIZED_OUTPUT)
    rest(terminal, 1)


def press(terminal: Terminal, key: str) -> Stopwatch:
    """After a pause of uneven length, so that keys do not fall in step with the program's timers."""
    rest(terminal, _chance.uniform(0.03, 0.05))
    stopwatch = Stopwatch(terminal)
    terminal.send(key)
    return stopwatch


def rest(terminal: Terminal, seconds: float) -> None:
    deadline = time.perf_counter() + seconds
    while (left := deadline - time.perf_counter()) > 0:
        terminal.read(left)
