"""The README's recording: the app is driven through the demo, and its screens become one animated SVG."""

import asyncio
import os
import re
import tempfile
import time
from html import escape
from pathlib import Path
from typing import NamedTuple

from tests.appearance.scenes import demo_morning

_SIZE = (120, 32)
_SECONDS_A_SCREEN = 3.5


class Step(NamedTuple):
    caption: str
    keys: str
    # Text that the screen must have before it is taken.
    awaited: str
    typed: str = ""


STEPS = (
    Step("A plan, after a night's work", "", "Card payment form"),
    Step("i: what needs you", "i", "question"),
    Step("Q: answer a coder's question", "Q", "Answer", "Include them"),
    Step("enter: review, with the checks and the diff", "escape j j j j j j enter", "Checks"),
    Step("c: comment on a line", "j j j j j j j j j j j j c", "Comment", "Clear it after checkout"),
    Step("t: what the agent did, and what it cost", "escape escape t", "Call "),
    Step("5: progress and spending", "escape escape 5", "Cost"),
)


async def record(root: Path) -> str:
    screens = []
    async with demo_morning(root, _SIZE, with_transcripts=True) as ui:
        for step in STEPS:
            for key in step.keys.split():
                await ui.press(key)
            await ui.type(step.typed)
            await ui.sees(step.awaited)
            screen = ui.app.export_screenshot(title=step.caption, simplify=True)
            # An image cannot load a web font, and opened by itself it should call no other site.
            screens.append(re.sub(r"@font-face \{.*?\}\s*", "", screen, flags=re.DOTALL))
    return _animated(screens)


def _animated(screens: list[str]) -> str:
    """Shows each in turn. Where animations are off, the first stays."""
    box = re.search(r'viewBox="[^"]*"', screens[0])
    assert box
    seconds, share = len(screens) * _SECONDS_A_SCREEN, f"{100 / len(screens):.3f}%"
    style = (
        f".screen {{ visibility: hidden; animation: turn {seconds}s step-end infinite }}\n"
        f"@keyframes turn {{ 0% {{ visibility: visible }} {share} {{ visibility: hidden }} }}\n"
    )
    later = (
        f'<g class="screen" style="animation-delay: {number * _SECONDS_A_SCREEN}s">\n{screen}</g>\n'
        for number, screen in enumerate(screens[1:], 1)
    )
    title = escape(". ".join(step.caption for step in STEPS))
    opening = f'<svg {box[0]} xmlns="http://www.w3.org/2000/svg">\n<title>{title}</title>\n'
    return f"{opening}<style>\n{style}</style>\n{screens[0]}{''.join(later)}</svg>\n"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.pop("NO_COLOR", None)
        os.environ.update(HOME=scratch, TZ="UTC")
        time.tzset()
        Path(__file__).with_name("demo.svg").write_text(asyncio.run(record(Path(scratch, "shop"))))


if __name__ == "__main__":
    main()
