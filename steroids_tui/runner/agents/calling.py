"""One call of an agent: starting its program, reading what it prints, and judging how it ended."""

import re
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from datetime import datetime
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from steroids_tui.model.calls import Usage
from steroids_tui.model.text import plain_text
from steroids_tui.model.transcript import Event, EventKind
from steroids_tui.project.trust import agent_file_claims
from steroids_tui.runner.agents.programs import PLAIN_TEXT, Agent
from steroids_tui.runner.agents.reading import Launch, Reader, Request
from steroids_tui.runner.agents.trouble import Problem, Trouble, problem_from
from steroids_tui.system.supervision import Reply, run_supervised

_LONGEST_LINE = 32 << 20
_LONGEST_CAUSE = 300
_NAMES_AN_ERROR = re.compile(r"error|fatal|fail|invalid|unknown|unexpected|\bnot\b|please", re.IGNORECASE)
_NO_CAUSE = re.compile(
    r"\s+at |\W*$|\W*(?:warn|usage:|for more information|tokens used|\[?debug)", re.IGNORECASE
)


class AgentReply(NamedTuple):
    # The answer, or the closing words. For plain text, the end of standard output.
    text: str = ""
    # Reads on from "The coder". Empty if the call succeeded.
    failure: str = ""
    # The runner ended it, through no fault of its own.
    was_cut_short: bool = False
    usage: Usage = Usage()
    # As the stream names it.
    model: str = ""
    # Never set without a failure.
    trouble: Trouble = Trouble.NONE
    resets_at: datetime | None = None


def call_agent(
    agent: Agent,
    prompt: str,
    *,
    folder: Path,
    variables: Mapping[str, str],
    timeout: float,
    dollars_left: float | None,
    on_event: Callable[[Event], object],
    on_output: Callable[[bytes], object],
    must_end: Callable[[], bool],
) -> AgentReply:
    """Runs the agent to its end, its timeout or `must_end`. Both callbacks get their part as it comes."""
    # Looked at anew for each call, since a worktree's files are not the project's, and agents change them.
    claims = list(agent_file_claims(agent.program, folder)) if agent.is_provider else []
    waiting = [claim.key for claim in claims if claim not in agent.trusted_files]
    if waiting and agent.always_loads_files:
        return AgentReply(
            failure=f"was not started: the {waiting[0]} in {folder} is not one that you trusted"
        )
    reader = Reader() if agent.output == PLAIN_TEXT else _adapter(agent).Output(dollars_left)

    def tell(event: Event) -> None:
        # Agents name files by their whole path, of which a worktree's part would fill the line.
        is_tool = event.kind is EventKind.TOOL
        on_event(event._replace(text=event.text.replace(f"{folder}/", "")) if is_tool else event)

    output, errors = Lines(reader.read, tell), Lines(reader.read_error, on_event)
    with ExitStack() as stack:
        arguments, launch = list(agent.arguments), Launch(())
        if agent.is_provider:
            try:
                scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="steroids-call-")))
                is_trusted = bool(claims) and not waiting
                launch = _adapter(agent).launch(
                    Request(agent.may_edit, agent.allowed, dollars_left, is_trusted, folder, scratch)
                )
            except OSError as error:
                return AgentReply(failure=f"could not be started: {str(error.strerror).lower()}")
            arguments = [arguments[0], *launch.arguments, *arguments[1:], *launch.last]
        ended = run_supervised(
            arguments,
            prompt,
            folder=folder,
            variables={**variables, **launch.variables},
            timeout=timeout,
            log=on_output,
            must_end=lambda: reader.must_end or must_end(),
            listeners=(output.add, errors.add),
            ends_all_descendants=True,
        )
    output.finish()
    errors.finish()
    for event in reader.finish():
        on_event(event)
    text = reader.answer if reader.has_events else ended.text
    reply = AgentReply(text, usage=reader.usage, model=reader.model)
    if ended.was_cut_short and (must_end() or not reader.must_end):
        return reply._replace(was_cut_short=True)
    if agent.output == PLAIN_TEXT:
        return reply._replace(failure=ended.failure)
    return _judged(reply, ended, reader, agent)


def _adapter(agent: Agent) -> ModuleType:
    """The module with the program's `launch` and `Output`. Imported late: pydantic is slow to load."""
    return import_module(f"{__package__}.{agent.output}")


def _judged(reply: AgentReply, ended: Reply, reader: Reader, agent: Agent) -> AgentReply:
    """Success takes exit code 0, and a stream that ends well."""
    if reader.must_end:
        ending = "was ended"
    elif ended.failure:
        ending = ended.failure.partition(": ")[0] if ended.exit_code else ended.failure
    elif reader.has_failed:
        ending = "reported an error"
    elif reader.has_events and not reader.is_complete:
        ending = "ended in the middle of its output"
    else:
        return reply
    problem = reader.problem or Problem("")
    if not problem.message and ended.exit_code:
        cause = _cause(ended.errors) or ("" if reader.has_events else _cause(ended.text))
        # Before the first event the agent has done nothing, so these words are the program's own.
        is_at_start = agent.is_provider and not reader.has_events
        problem = problem_from(cause) if is_at_start else problem._replace(message=cause)
    if problem.trouble is Trouble.NONE and (status := reader.status_of(ended.exit_code)):
        problem = problem_from(problem.message, status)
    cause = " ".join(plain_text(problem.message).split())[:_LONGEST_CAUSE].rstrip(".")
    failure = f"{ending}: {cause}" if cause else ending
    return reply._replace(failure=failure, trouble=problem.trouble, resets_at=problem.resets_at)


def _cause(errors: str) -> str:
    """The line that says what went wrong, among warnings, a stack trace and advice."""
    lines = [line for line in plain_text(errors).split("\n") if not _NO_CAUSE.match(line)]
    # An indented line only continues another.
    named = [line for line in lines if _NAMES_AN_ERROR.search(line) and not line[0].isspace()]
    return (named or lines or [""])[-1].strip()


class Lines:
    """Cuts a stream into lines, wherever its pieces end, and passes on the events that they give."""

    def __init__(self, read: Callable[[str], Iterable[Event]], on_event: Callable[[Event], object]) -> None:
        self._read, self._on_event = read, on_event
        self._unfinished = bytearray()

    def add(self, data: bytes) -> None:
        *ends, rest = data.split(b"\n")
        for end in ends:
            self._unfinished += end
            self._pass_on()
        self._unfinished += rest
        if len(self._unfinished) > _LONGEST_LINE:
            self._pass_on()

    def finish(self) -> None:
        if self._unfinished:
            self._pass_on()

    def _pass_on(self) -> None:
        line = self._unfinished.decode(errors="replace").removesuffix("\r")
        self._unfinished.clear()
        for event in self._read(line):
            self._on_event(event)
