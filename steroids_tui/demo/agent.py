"""The demo's coder and reviewer. No AI is involved: it acts out `content/script.toml`, and edits files.

It prints the events of claude's stream, with made-up counts of tokens and a made-up cost.
"""

import json
import os
import random
import re
import sys
import time
from itertools import cycle, islice
from pathlib import Path

from steroids_tui.demo.story import Table, read_content, usage_for
from steroids_tui.model.runners import Role
from steroids_tui.project.assignment import inherited_assignment

_TOKENS_AN_EVENT = 2500


class Stream:
    """Prints events, with a pause after each."""

    def __init__(self, model: str, pause: float, seed: str) -> None:
        self._model, self._pause, self._jitter = model, pause, random.Random(seed)
        self._count = 0
        self._print("system", subtype="init", model=model)

    def say(self, text: str) -> None:
        self._message("assistant", {"type": "text", "text": text})

    def use(self, tool: str, arguments: Table, result: str, slowness: int = 1) -> None:
        tool_id = f"toolu_{self._count}"
        self._message(
            "assistant", {"type": "tool_use", "id": tool_id, "name": tool, "input": arguments}, slowness
        )
        self._message("user", {"type": "tool_result", "tool_use_id": tool_id, "content": result}, 0)

    def end(self, words: str) -> None:
        self.say(words)
        usage = usage_for(self._model, self._count * _TOKENS_AN_EVENT)
        counts = {
            "input_tokens": usage.input_tokens,
            "output_tokens": usage.output_tokens,
            "cache_read_input_tokens": usage.cache_read_tokens,
            "cache_creation_input_tokens": usage.cache_write_tokens,
        }
        self._print(
            "result",
            subtype="success",
            is_error=False,
            result=words,
            total_cost_usd=usage.cost_usd,
            usage=counts,
        )

    def _message(self, role: str, block: Table, slowness: int = 1) -> None:
        self._print(role, message={"role": role, "content": [block]})
        time.sleep(self._pause * slowness * self._jitter.uniform(0.3, 1.7))

    def _print(self, kind: str, **fields: object) -> None:
        self._count += 1
        if "--stream" in sys.argv:
            print(json.dumps({"type": kind, **fields}), flush=True)
        elif kind == "result":  # A demo of the first release reads plain text.
            print(fields["result"])


def main() -> None:
    """Acts out one call. The first argument is the usual pause between two events, in seconds."""
    pause, prompt, assignment = float(sys.argv[1]), sys.stdin.read(), inherited_assignment()
    named = re.search(r"^Title: (.*)$", prompt, re.MULTILINE)
    assert assignment and named
    part = _part(named[1], assignment.task_id)
    was_rejected = "\nRejected by " in prompt
    stream = Stream(assignment.model, pause, named[1])
    stream.say("This is a scripted agent of the demo. No AI is called. Only its edits are real.")
    for name in filter(os.path.isfile, ["AGENTS.md", *sorted(map(str, Path("shop").glob("*.py")))[:3]]):
        stream.use("Read", {"file_path": name}, Path(name).read_text(errors="replace"))
    # These keep an agent busy for a good while, where the story has it at work.
    for case in islice(cycle(part.get("cases", ())), part.get("checks", 0)):
        stream.use("Bash", {"command": f"python try.py '{case}'"}, "ok", slowness=3)
    if assignment.role is Role.CODER:
        stream.end(_code(stream, part, was_rejected=was_rejected))
    elif "rejection" in part and not was_rejected:
        stream.end(f"{part['rejection']}\nVERDICT: reject")
    else:
        stream.end(f"{part.get('praise', 'It does what the task asks.')}\nVERDICT: approve")


def _part(title: str, task_id: str) -> Table:
    script = read_content("script.toml")
    # For a task that the person has added.
    stand_in = {
        "title": title,
        "file": f"notes/{re.sub(r'[^0-9A-Za-z]', '', task_id)[:8]}.md",
        "code": f"# {title}\n",
    }
    return next(
        (part for part in (*script["task"], *script["under_way"]) if part["title"] == title), stand_in
    )


def _code(stream: Stream, part: Table, *, was_rejected: bool) -> str:
    """Edits the task's file, and returns the closing words. The runner commits and checks."""
    path, code = Path(part["file"]), part["code"]
    present = path.read_text() if path.exists() else ""
    wrong, right = part.get("slip", ("", ""))
    slipped = code.replace(right, wrong)
    if slipped != code and slipped in present:
        stream.say("The check is right, so I mend the code.")
        text, closing = present.replace(slipped, code), "I have mended what the check found."
    else:
        if code in present or was_rejected:
            code = part["fix"] if "fix" in part and part["fix"] not in present else "# Checked again.\n"
            stream.say("This was begun before, so I start from the notes.")
        else:
            code = slipped
        text, closing = f"{present}\n\n{code}" if present else code, f"The change is in {path}."
    stream.use("Edit", {"file_path": str(path)}, code, slowness=4)
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return closing


if __name__ == "__main__":
    main()
