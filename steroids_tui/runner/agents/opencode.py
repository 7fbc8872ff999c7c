"""OpenCode: `opencode run --format json`."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from pydantic import Field, NonNegativeFloat, NonNegativeInt

from steroids_tui.model.calls import Usage
from steroids_tui.model.transcript import Event, EventKind
from steroids_tui.runner.agents.reading import READING_COMMANDS, Launch, Request
from steroids_tui.runner.agents.streams import Shape, StreamReader, said, tool_event, total
from steroids_tui.runner.agents.trouble import Problem, Trouble, problem_from

# A request that it will retry is reported only in its log. A small one just names the session.
_LOGGED_ERROR = re.compile(
    r'(?!.* small=true )(?:\S+ )?(?:level=)?ERROR .*?message="stream error" .*?'
    r'\berror\.error(?:\.message)?="(?:AI_\w+: )?((?:[^"\\]|\\.)*)"'
)
_PASSING_LIMIT = re.compile(r"rate[ _-]?limit|too many requests", re.IGNORECASE)
_MOST_TRIES = 3
_REFUSALS = ("The user has specified a rule which prevents", "The user rejected permission")


def launch(request: Request) -> Launch:
    # Nearly all is allowed by default, and the last rule that matches wins.
    shell = {"*": "deny"}
    for command in (*READING_COMMANDS, *request.commands):
        shell |= {command: "allow", f"{command} *": "allow"}
    if not request.may_edit:
        shell |= {"*>*": "deny"}
    permissions = {
        "bash": shell | {"git *--output*": "deny"},
        "edit": "allow" if request.may_edit else "deny",
        # A subagent has permissions of its own.
        **dict.fromkeys(("task", "webfetch", "websearch", "external_directory"), "deny"),
    }
    arguments = ["run", "--format", "json", "--print-logs", "--log-level", "ERROR"]
    return Launch(arguments, {"OPENCODE_PERMISSION": json.dumps(permissions)})


class _Cache(Shape):
    read: NonNegativeInt | None = None
    write: NonNegativeInt | None = None


class _Tokens(Shape):
    input: NonNegativeInt | None = None
    output: NonNegativeInt | None = None
    cache: _Cache = Field(default_factory=_Cache)


class _ToolFacts(Shape):
    exit: int | None = None


class _ToolState(Shape):
    status: str = ""
    input: dict[str, Any] = Field(default_factory=dict)
    output: str = ""
    error: str = ""
    metadata: _ToolFacts = Field(default_factory=_ToolFacts)


class _Part(Shape):
    text: str = ""
    tool: str = ""
    call_id: str = Field(default="", alias="callID")
    state: _ToolState = Field(default_factory=_ToolState)
    reason: str = ""
    cost: NonNegativeFloat | None = None
    tokens: _Tokens = Field(default_factory=_Tokens)


class _ErrorFacts(Shape):
    message: str = ""
    status: int | None = Field(default=None, alias="statusCode")


class _Error(Shape):
    name: str = ""
    data: _ErrorFacts = Field(default_factory=_ErrorFacts)


class _Line(Shape):
    part: _Part = Field(default_factory=_Part)
    error: _Error = Field(default_factory=_Error)


class Output(StreamReader):
    shape = _Line

    def __init__(self, dollars_left: float | None = None) -> None:
        super().__init__(dollars_left)
        # No event marks the end.
        self.is_complete = True
        self._tries = 0
        self._is_new_step = False

    def read_error(self, line: str) -> Iterable[Event]:
        if not (match := _LOGGED_ERROR.match(line)):
            return super().read_error(line)
        problem = problem_from(match[1].replace('\\"', '"'))
        if problem.trouble is not Trouble.NONE:
            self._tries += 1
            self.must_end |= self._tries >= _MOST_TRIES or not _PASSING_LIMIT.search(problem.message)
        return self.report(problem, is_final=self.must_end and not self.has_failed)

    def _on_step_start(self, line: _Line) -> None:
        self._is_new_step = True

    def _on_text(self, line: _Line) -> Iterator[Event]:
        earlier = "" if self._is_new_step else self.answer
        self.answer, self._is_new_step = f"{earlier}\n\n{line.part.text}".strip("\n"), False
        return said(line.part.text)

    def _on_tool_use(self, line: _Line) -> Iterator[Event]:
        part, state = line.part, line.part.state
        yield (event := tool_event(part.tool, state.input, part.call_id))
        if state.error.startswith(_REFUSALS):
            yield event._replace(kind=EventKind.REFUSED)
        else:
            failed = state.status == "error" or bool(state.metadata.exit)
            yield Event(EventKind.RESULT, state.output or state.error, part.call_id, failed)

    def _on_step_finish(self, line: _Line) -> Iterator[Event]:
        self.recover()
        self.answer = "" if self._is_new_step else self.answer
        self._tries, self._is_new_step = 0, True
        part, tokens, before = line.part, line.part.tokens, self.usage
        cost = before.cost_usd if part.cost is None else round((before.cost_usd or 0) + part.cost, 9)
        self.usage = Usage(
            total([before.input_tokens, tokens.input]),
            total([before.output_tokens, tokens.output]),
            total([before.cache_read_tokens, tokens.cache.read]),
            total([before.cache_write_tokens, tokens.cache.write]),
            cost,
        )
        # It has no cap of its own, but prices each step.
        if (
            cost
            and self.dollars_left is not None
            and cost >= self.dollars_left
            and part.reason == "tool-calls"
        ):
            self.must_end = True
            yield from self.report(
                Problem("It has spent what was left of the budget", Trouble.BUDGET), is_final=True
            )

    def _on_error(self, line: _Line) -> list[Event]:
        error = line.error
        status = 401 if error.name == "ProviderAuthError" else error.data.status
        # Being ended makes it report an error of its own, which is not the cause.
        return self.report(problem_from(error.data.message or error.name, status), is_final=not self.must_end)
