"""What happens in a call of an agent, in one form for every program."""

from enum import StrEnum
from typing import NamedTuple

from steroids_tui.model.text import counted, plain_text, shortened


class EventKind(StrEnum):
    # The agent's own words.
    SAID = "said"
    TOOL = "tool"
    # What the latest tool, or the one with the same `tool_id`, gave back.
    RESULT = "result"
    # A tool that the agent was not allowed to use.
    REFUSED = "refused"
    # What the program reports as an error or a warning. The call may still succeed.
    ERROR = "error"
    # A line that is no event of a stream: all that a plain command prints, and any program's stderr.
    OUTPUT = "output"


class Event(NamedTuple):
    kind: EventKind
    # For a tool, one line such as "Bash: make test". For a result, the whole output.
    text: str
    tool_id: str = ""
    # For a result: the tool has failed.
    failed: bool = False


_MARKS = {
    EventKind.TOOL: "▸ ",
    EventKind.RESULT: "  └ ",
    EventKind.REFUSED: "✗ Refused: ",
    EventKind.ERROR: "! ",
}
_LONGEST_FOLDED = 160


def event_text(event: Event, *, folded: bool = True) -> str:
    """An event to read, free of control characters. Folded, a tool and its result take a line each."""
    text = plain_text(event.text).strip("\n")
    if event.kind is EventKind.RESULT:
        lines = text.strip().split("\n")
        if folded:
            # Tools sum up at the end.
            gist = f"{counted(len(lines), 'line')}: {lines[-1].strip()}" if len(lines) > 1 else lines[0]
            lines = [shortened(gist, _LONGEST_FOLDED)]
        text = ("failed: " if event.failed else "") + ("\n    ".join(lines) or "no output")
    elif event.kind in (EventKind.TOOL, EventKind.REFUSED) and folded:
        text = shortened(" ".join(text.split()), _LONGEST_FOLDED)
    return _MARKS.get(event.kind, "") + text


def latest_action(event: Event) -> str:
    """One line on what an agent is doing, if the event tells."""
    if event.kind is EventKind.RESULT:
        return ""
    return shortened(" ".join(plain_text(event.text[: _LONGEST_FOLDED * 10]).split()), _LONGEST_FOLDED)
