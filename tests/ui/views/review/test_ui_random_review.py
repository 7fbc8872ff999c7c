"""Random keys in a review, while commits land and the terminal is resized."""

import os
import random

from tests.builders import task
from tests.repository import Repository
from tests.ui.driver import opened

LONG = os.environ.get("HYPOTHESIS_PROFILE") == "long"
KEYS = [*"jjjjkk][}}{)(vvS|wgG+lh", "space", "ctrl+d", "ctrl+u", "tab"]
LINES = ["", "a = 1", "\tb = '茶'", "c = [/]\x1b[2J", "x" * 300, "def test_a():", "> q", "}"]
NAMES = ["a.py", "tests/test_a.py", "uv.lock", "odd [b] é\t.txt"]


async def test_no_order_of_keys_and_commits_breaks_the_review_or_loses_a_comment(files):
    chance, written = random.Random(os.environ.get("FIRST_SEED", "0")), set()
    repository = Repository(files.write([task("t-1", status="review")]).root)
    texts = {name: chance.choices(LINES, k=40) for name in NAMES}

    def commit(message):
        for lines in texts.values():
            start = chance.randrange(len(lines) + 1)
            lines[start : start + chance.randrange(5)] = chance.choices(LINES, k=chance.randrange(5))
        repository.commit(message, {name: "\n".join(texts[name]) for name in chance.sample(NAMES, 3)})

    for message in ("Start", "Try t-1", "Somebody else", "Again t-1"):
        commit(message)
    async with opened(files) as ui:
        await ui.press("enter")
        view = ui.app.main.view
        for step in range(300 if LONG else 8):
            await ui.press(*chance.choices(KEYS, k=2), chance.choice(["j", "enter"]))
            if ui.app.focused.id == "box":
                await ui.press("escape")
            match chance.randrange(12):
                case 0:
                    commit("More t-1")
                    await view.loader.catch_up(20)
                case 1:
                    await ui.resize(*chance.choice([(80, 24), (200, 50), (30, 10)]))
                case 2:
                    await ui.press("/", chance.choice("a茶X["), "enter", chance.choice("nN"), "/", "escape")
                case 3 | 4:
                    written.add(word := f"<{step}>")
                    await ui.press(chance.choice("ccC"), *word, "enter")
            # In an open box, the next step's ctrl+u would erase a comment, as it should.
            assert ui.app.focused.id != "box", step
            draft = view.drafts["t-1"]
            kept = " ".join([draft.note, *(comment.text for comment in draft.comments)])
            assert {word for word in written if word not in kept} == set(), step
        await ui.press("x", ".", "enter")
        if ui.has_dialog:  # A commit has come in.
            await ui.press("enter")

    notes = files.task("t-1")["audit"][-1]["approval"]["notes"]
    assert written and {word for word in written if word not in notes} == set()
