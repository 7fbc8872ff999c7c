"""The demo's coder and reviewer. No AI is involved: it acts out `content/script.toml`, and edits files."""

import os
import random
import re
import sys
import time
from collections.abc import Iterable, Iterator
from itertools import cycle, islice
from pathlib import Path

from steroids_tui.demo.story import Table, read_content
from steroids_tui.model.runners import Role
from steroids_tui.project.assignment import inherited_assignment

_BOLD, _DIM, _RED, _GREEN, _YELLOW, _BLUE = (f"\x1b[{code}m" for code in (1, 2, 31, 32, 33, 34))
_PLAIN = "\x1b[0m"


def main() -> None:
    """Acts out one call. The one argument is the usual pause between two lines, in seconds."""
    pause, prompt, assignment = float(sys.argv[1]), sys.stdin.read(), inherited_assignment()
    named = re.search(r"^Title: (.*)$", prompt, re.MULTILINE)
    assert assignment and named
    part = _part(named[1], assignment.task_id)
    was_rejected = "\nRejected by " in prompt
    jitter = random.Random(named[1])

    def print_slowly(lines: Iterable[str], slowness: int = 1) -> None:
        for line in lines:
            print(f"{line}{_PLAIN}", file=sys.stderr, flush=True)
            time.sleep(pause * slowness * jitter.uniform(0.3, 1.7))

    print_slowly(
        [f"{_YELLOW}This is a scripted agent of the demo. No AI is called. Only its edits are real."]
    )
    print_slowly(_reading(["AGENTS.md", *sorted(map(str, Path("shop").glob("*.py")))[:3]]))
    print_slowly(_long_checks(part), slowness=3)
    if assignment.role is Role.CODER:
        print_slowly(_coding(part, was_rejected=was_rejected))
        return
    rejects = "rejection" in part and not was_rejected
    print(part["rejection"] if rejects else part.get("praise", "It does what the task asks."))
    print(f"VERDICT: {'reject' if rejects else 'approve'}")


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


def _reading(names: Iterable[str]) -> Iterator[str]:
    for name in filter(os.path.isfile, names):
        yield f"{_BLUE}● Read{_PLAIN} {name} {_DIM}({len(Path(name).read_bytes().splitlines())} lines)"


def _long_checks(part: Table) -> Iterator[str]:
    """Lines of output that keep an agent busy for a good while, where the story has it at work."""
    cases = part.get("cases", ())
    for number, case in enumerate(islice(cycle(cases), part.get("checks", 0)), 1):
        yield f"{_DIM}check {number:3}{_PLAIN}  {case}  {_GREEN}ok"


def _coding(part: Table, *, was_rejected: bool) -> Iterator[str]:
    """Edits the task's file. Committing and checking are left to the runner."""
    path, code = Path(part["file"]), part["code"]
    present = path.read_text() if path.exists() else ""
    wrong, right = part.get("slip", ("", ""))
    slipped = code.replace(right, wrong)
    yield f"{_BLUE}● Edit{_PLAIN} {path}"
    if slipped != code and slipped in present:
        yield "The check is right, so I mend the code."
        yield from (f"{_RED}  - {line}" for line in slipped.splitlines() if wrong in line)
        yield from (f"{_GREEN}  + {line}" for line in code.splitlines() if right in line)
        path.write_text(present.replace(slipped, code))
        return
    if code in present or was_rejected:
        code = part["fix"] if "fix" in part and part["fix"] not in present else "# Checked again.\n"
        yield "This was begun before, so I start from the notes."
    else:
        code = slipped
    yield from (f"{_GREEN}  + {line}" for line in code.splitlines() if line)
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"{present}\n\n{code}" if present else code)


if __name__ == "__main__":
    main()
