"""The calls of agents behind the story's histories, with made-up spending and transcripts."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from steroids_tui.demo.repository import Commit
from steroids_tui.demo.story import HUMAN, Story, Table, stable_id, usage_for
from steroids_tui.model.calls import Call, CallOutcome
from steroids_tui.model.runners import Role
from steroids_tui.model.transcript import Event, EventKind
from steroids_tui.project.transcripts import record_event, transcript_path

_LONGEST_CALL = timedelta(minutes=40)
_TOKENS_A_SECOND = 90
_NOTICE = "This call is part of the demo's story. No AI was called, and its cost is made up."
_USUAL_WORDS = {"submit": "It is done, and the check passes.", "approve": "It does what the spec asks."}


class StoryCall(NamedTuple):
    call: Call
    # The verb of the story's event that ended it, when that was, and its notes.
    verb: str
    ended_at: datetime
    words: str


def calls_of(story: Story, task: Table) -> list[StoryCall]:
    """One for each time that a model has handed the task in, judged it, given up or asked."""
    events, calls = story.events[task["title"]], []
    endings = [(one.time, one.verb, one.actor, one.notes) for one in events]
    endings += [
        (story.ago(one["opened"]), "ask", one["by"], f"QUESTION: {one['reason']}")
        for one in story.disputes
        if (one["task"], one["type"]) == (task["title"], "question")
    ]
    for (before, *_), (time, verb, model, notes) in pairwise(endings):
        if model != HUMAN and verb in ("submit", "block", "ask", "approve", "reject"):
            role = Role.REVIEWER if verb in ("approve", "reject") else Role.CODER
            length = min(time - before, _LONGEST_CALL)
            seconds = int(length.total_seconds())
            outcome = CallOutcome.QUESTION if verb == "ask" else CallOutcome.SUCCEEDED
            call = Call(
                role, model, time - length, seconds, outcome, usage_for(model, seconds * _TOKENS_A_SECOND)
            )
            calls.append(StoryCall(call, verb, time, notes or _USUAL_WORDS.get(verb, "")))
    return calls


def write_transcripts(root: Path, story: Story, commits: Sequence[Commit]) -> None:
    """Writes them among the logs, which are in the home folder."""
    for task in story.tasks:
        own = [commit for commit in commits if commit.task == task["title"]]
        for number, told in enumerate(calls_of(story, task), 1):
            path = transcript_path(root, stable_id("task", task["title"]), number, told.call)
            for event in _events(
                told, [commit for commit in own if commit.time <= told.ended_at], commits[0]
            ):
                record_event(path, event)


def _events(told: StoryCall, commits: Sequence[Commit], first: Commit) -> Iterator[Event]:
    yield Event(EventKind.SAID, _NOTICE)
    yield from _tool("Read: AGENTS.md", first.files["AGENTS.md"])
    is_coder = told.call.role == Role.CODER
    for name, data in commits[-1].files.items() if commits else ():
        if b"\0" not in data:
            yield from _tool(f"{'Edit' if told.verb == 'submit' else 'Read'}: {name}", data)
    if told.verb == "submit":
        yield Event(EventKind.REFUSED, "Bash: pip install pytest")
        yield Event(EventKind.SAID, "I may run only the project's check, so I use that.")
        yield from _tool("Bash: python check.py", b"All examples pass.")
    yield Event(EventKind.SAID, told.words if is_coder else f"{told.words}\nVERDICT: {told.verb}")


def _tool(line: str, result: bytes) -> Iterator[Event]:
    yield Event(EventKind.TOOL, line)
    yield Event(EventKind.RESULT, result.decode())
