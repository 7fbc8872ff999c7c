"""One call of one hook, and how it ended. Both pass between processes as JSON."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.text import quoted

# A hook's fields as the configuration gives them, defaults included.
Hook = Mapping[str, Any]
Payload = Mapping[str, Any]

# The hooks that led to this process, as a JSON list.
CHAIN_VARIABLE = "STEROIDS_HOOK_CHAIN"


class HookFailed(SteroidsError):
    code = "HOOK_FAILED"
    exit_code = 6


class Job(NamedTuple):
    hook: Hook
    payload: Payload
    chain: list[str]


class Ending(NamedTuple):
    ok: bool
    # Reads on from the hook's name: "exited with 3".
    outcome: str
    output: str = ""
    attempts: int = 1


class HookResult(NamedTuple):
    """Holds no secret, and nothing that a terminal would obey."""

    hook: str
    event: str
    # The task or section that the event was about, if any.
    subject: str
    time: str
    seconds: float
    ok: bool
    outcome: str
    output: str
    attempts: int

    @property
    def message(self) -> str:
        about = f" for {quoted(self.subject)}" if self.subject else ""
        tries = f" after {self.attempts} tries" if self.attempts > 1 else ""
        last_line = "" if self.ok else self.output.rpartition("\n")[2][:200]
        ending = f": {last_line}" if last_line else "."
        return f"The hook {quoted(self.hook)} on {self.event}{about} {self.outcome}{tries}{ending}"
