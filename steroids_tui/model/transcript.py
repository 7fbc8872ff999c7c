"""What happens in a call of an agent, in one form for every program."""

from enum import StrEnum
from typing import NamedTuple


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
