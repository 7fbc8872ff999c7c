"""What happened in the shop, read from `content/` and placed in time."""

import re
import tomllib
import uuid
from collections.abc import Mapping
from datetime import datetime, timedelta
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from steroids_tui.model.calls import Usage
from steroids_tui.model.times import parse_duration

CONTENT = Path(__file__).parent / "content"
HUMAN = "you"
REVIEWER = "reviewer-large"
CHECK = "tests"

Table = Mapping[str, Any]

_EVENT = re.compile(r"(?P<age>\S+) (?P<verb>\w+)(?: by (?P<actor>[\w-]+))?(?:: (?P<notes>.+))?", re.DOTALL)


class Event(NamedTuple):
    time: datetime
    verb: str
    actor: str
    notes: str = ""


class Story(NamedTuple):
    now: datetime
    began: datetime
    sections: list[Table]
    tasks: list[Table]
    disputes: list[Table]
    # By task title, oldest first.
    events: Mapping[str, list[Event]]

    def ago(self, age: str) -> datetime:
        return self.now - parse_duration(age)


def read_content(name: str) -> Table:
    return tomllib.loads((CONTENT / name).read_text(encoding="utf-8"))


def read_story(now: datetime) -> Story:
    now = now.replace(microsecond=0)
    content = read_content("tasks.toml")
    return Story(
        now=now,
        began=now - parse_duration(content["began"]),
        sections=content["section"],
        tasks=content["task"],
        disputes=content["dispute"],
        events={task["title"]: _events(task, now) for task in content["task"]},
    )


def stable_id(kind: str, name: str) -> str:
    """An id that is shaped like any other, and is the same in every build."""
    return str(uuid.UUID(bytes=sha256(f"{kind} {name}".encode()).digest()[:16], version=4))


def usage_for(model: str, tokens: int) -> Usage:
    """A plausible split of the tokens, at a made-up price."""
    dollars_a_million = 1 if model.endswith("small") else 5
    fresh, written = tokens // 5, tokens // 20
    return Usage(fresh, written, tokens - fresh - written, 0, round(tokens * dollars_a_million / 1e6, 4))


def slug(title: str) -> str:
    return re.sub(r"\W+", "-", title.lower())


def _events(task: Table, now: datetime) -> list[Event]:
    coder = task.get("coder", "coder-large")
    if "done" in task:
        approved = now - parse_duration(task["done"])
        work = timedelta(minutes=18 + len(task["title"]))
        submitted = approved - work / 6
        return [
            Event(submitted - work, "start", coder),
            Event(submitted, "submit", coder),
            Event(approved, "approve", task.get("approver", REVIEWER), task.get("praise", "")),
        ]
    return [_event(line, coder, now) for line in task.get("history", ())]


def _event(line: str, coder: str, now: datetime) -> Event:
    match = _EVENT.fullmatch(line)
    assert match, line
    actor = match["actor"] or (REVIEWER if match["verb"] in ("approve", "reject") else coder)
    return Event(now - parse_duration(match["age"]), match["verb"], actor, match["notes"] or "")
