"""Scripted stand-ins for claude, codex, gemini and opencode. Import the fixture `stand_ins`.

    stand_ins.configure("claude", runners={"isolation": "worktree"})
    stand_ins.script(coder=[[limit(60)], [edit("a.txt", "1"), spend(0.25), say("Done.")]])

A role has a list of calls, of which the last is repeated, and a call is a list of steps.
"""

import json
import shlex
import sys
from pathlib import Path

import pytest

PROVIDERS = ("claude", "codex", "gemini", "opencode")


def say(text):
    return ["say", text]


def edit(path, text):
    """Writes a file, if the call's permissions allow it. The task's id stands in for `{task}` in the path."""
    return ["edit", path, text]


def run(command):
    """Runs a shell line, if the call's permissions allow it."""
    return ["run", command]


def spend(dollars=0.0, tokens=1000):
    """Uses that many tokens of input, and a tenth as many of output."""
    return ["spend", dollars, tokens]


def limit(seconds):
    """Hits a usage limit that resets after that long. Codex gives the time only to the minute."""
    return ["limit", seconds]


def fail_login():
    return ["fail_login"]


def fail(message):
    """Ends with an error of the service."""
    return ["fail", message]


def shell(line):
    """Runs a shell line as the program itself, unseen in the stream. `shell(HOLD)` waits for the test."""
    return ["shell", line]


def replay(text, exit_code=0):
    """Prints the text in place of a stream of its own."""
    return ["replay", text, exit_code]


class StandIns:
    def __init__(self, rig):
        self._rig, self._folder = rig, rig.folder
        start = shlex.join([sys.executable, "-I", "-S", str(Path(__file__).with_name("programs.py"))])
        for name in PROVIDERS:
            (self._folder / name).write_text(f'#!/bin/sh\nexec {start} {name} "$@"\n')
        self.script()

    def configure(self, coder, reviewer=None, **settings):
        """Each role is a provider's name, or its whole settings. By default both have one provider."""
        coder = {"provider": coder} if isinstance(coder, str) else coder
        reviewer = reviewer or coder["provider"]
        ai = {"coder": coder, "reviewer": {"provider": reviewer} if isinstance(reviewer, str) else reviewer}
        self._rig.config_path.write_text(
            json.dumps({"ai": ai, "locking": {"pollInterval": "0.02s"}} | settings)
        )

    def script(self, coder=None, reviewer=None):
        """Also forgets the calls so far."""
        coder = coder or [[edit("{task}.txt", "Done\n"), say("Done.")]]
        reviewer = reviewer or [[say("Fine.\n\nVERDICT: approve")]]
        (self._folder / "script.json").write_text(json.dumps({"coder": coder, "reviewer": reviewer}))
        (self._folder / "calls.jsonl").write_text("")

    def calls(self):
        """Each has `program`, `role`, `task`, `arguments` and `prompt`."""
        return [json.loads(line) for line in (self._folder / "calls.jsonl").read_text().splitlines()]


@pytest.fixture
def stand_ins(rig):
    return StandIns(rig)
