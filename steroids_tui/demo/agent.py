"""The demo's coder and reviewer. No AI is involved: it acts out `content/script.toml`, and really commits."""

import os
import random
import re
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from itertools import cycle, islice
from pathlib import Path

from steroids_tui.demo.repository import run_git
from steroids_tui.demo.story import Table, read_content
from steroids_tui.model.runners import Assignment, Role
from steroids_tui.model.text import short_id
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
        [f"{_YELLOW}This is a scripted agent of the demo. No AI is called, and its tests are make-believe."]
    )
    print_slowly(_reading(["AGENTS.md", *sorted(map(str, Path("shop").glob("*.py")))[:3]]))
    print_slowly(_long_checks(part), slowness=3)
    if assignment.role is Role.CODER:
        print_slowly(_coding(part, assignment, was_rejected=was_rejected))
        return
    print_slowly(
        [f"{_BLUE}● Run{_PLAIN} git log --grep 'Task: {short_id(assignment.task_id)}'", *_testing(part)]
    )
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


def _coding(part: Table, assignment: Assignment, *, was_rejected: bool) -> Iterator[str]:
    path, code = Path(part["file"]), part["code"]
    present = path.read_text() if path.exists() else ""
    if code in present or was_rejected:
        code = part["fix"] if "fix" in part and part["fix"] not in present else "# Checked again.\n"
        yield "This was begun before, so I start from the notes."
    yield f"{_BLUE}● Edit{_PLAIN} {path}"
    yield from (f"{_GREEN}  + {line}" for line in code.splitlines())
    yield f"{_BLUE}● Run{_PLAIN} ruff check --fix {path}"
    yield (
        f"{_RED}  W291{_PLAIN} trailing whitespace {_DIM}(fixed)"
        if len(code) % 2
        else f"{_DIM}  No findings."
    )
    yield from _testing(part)
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"{present}\n\n{code}" if present else code)
    subject = f"Follow the review of: {part['title']}" if was_rejected else part["title"]
    yield _commit(path, f"{subject}\n\nTask: {assignment.task_id}", assignment.model)


def _testing(part: Table) -> Iterator[str]:
    tests = f"tests/test_{Path(part['file']).stem}.py"
    count = 3 + len(part["title"]) % 9
    yield f"{_BLUE}● Run{_PLAIN} pytest -q {tests}"
    yield f"  {tests} {_GREEN}{'.' * count}{_PLAIN} {_DIM}[100%]"
    yield f"  {_BOLD}{_GREEN}{count} passed{_PLAIN} in 0.{count + 20}s"


def _commit(path: Path, message: str, author: str) -> str:
    """Commits only its own file: the other agents share the working tree."""
    try:
        run_git(Path.cwd(), "add", "--", str(path))
        run_git(Path.cwd(), "-c", f"user.name={author}", "commit", "--message", message, "--", str(path))
    except (OSError, subprocess.SubprocessError):
        return f"{_YELLOW}git did not take the commit, so the change stays in the working tree."
    return f"{_BLUE}● Commit{_PLAIN} {message.splitlines()[0]}"


if __name__ == "__main__":
    main()
