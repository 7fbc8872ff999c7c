"""Claude Code: `claude --print --output-format stream-json`."""

import math
import os
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AliasChoices, Field, NonNegativeFloat, NonNegativeInt

from steroids_tui.model.calls import Usage
from steroids_tui.model.transcript import Event, EventKind
from steroids_tui.runner.agents.reading import Launch, Request
from steroids_tui.runner.agents.streams import Shape, StreamReader, said, text_of, tool_event, total
from steroids_tui.runner.agents.trouble import Problem, Trouble, problem_from

_GUIDELINES = "CLAUDE.md"
# The model of a message that the program has written itself.
_NO_MODEL = "<synthetic>"
_STATUS_OF_ERROR = {"rate_limit": 429, "authentication_failed": 401, "billing_error": 402}
_REFUSAL = re.compile(
    r"Claude requested permissions to |Permission to use .* has been denied|This command requires approval"
)


def launch(request: Request) -> Launch:
    arguments = ["--print", "--output-format", "stream-json", "--verbose"]
    if request.may_edit:
        arguments += ["--permission-mode", "acceptEdits"]
        # A parenthesis would end its rule, and what follows would be read as more rules.
        if rules := [f"Bash({one} *)" for one in request.commands if not set("()") & set(one)]:
            arguments.append(f"--allowedTools={','.join(rules)}")
    else:
        # Commands that only read, git's among them, need no rule.
        arguments += ["--permission-mode", "dontAsk", "--tools=Read,Grep,Glob,Bash"]
    arguments += ["--setting-sources", "user,project" if request.loads_repository_settings else "user"]
    if not (request.may_edit and request.loads_repository_settings):
        arguments.append("--strict-mcp-config")
    if not request.loads_repository_settings and os.path.isfile(request.folder / _GUIDELINES):
        # It is loaded only together with the repository's settings.
        arguments += [
            "--append-system-prompt",
            f"Read {_GUIDELINES} first: it has this project's guidelines.",
        ]
    if request.dollars_left is not None:
        # It refuses 0.
        dollars = max(math.floor(round(request.dollars_left * 10_000, 3)), 1) / 10_000
        arguments += ["--max-budget-usd", f"{dollars:.4f}".rstrip("0").rstrip(".")]
    # With this variable it takes itself for a session inside a session, and will not start.
    return Launch(arguments, {"CLAUDECODE": None})


def _count(*names: str) -> Any:
    return Field(default=None, validation_alias=AliasChoices(*names))


class _Tokens(Shape):
    input: NonNegativeInt | None = _count("input_tokens", "inputTokens")
    output: NonNegativeInt | None = _count("output_tokens", "outputTokens")
    cache_read: NonNegativeInt | None = _count("cache_read_input_tokens", "cacheReadInputTokens")
    cache_write: NonNegativeInt | None = _count("cache_creation_input_tokens", "cacheCreationInputTokens")


class _Block(Shape):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: dict[str, Any] = Field(default_factory=dict)
    tool_use_id: str = ""
    content: Any = None
    is_error: bool = False


class _Message(Shape):
    id: str = ""
    model: str = ""
    content: Sequence[_Block] = ()
    usage: _Tokens | None = None


class _Limit(Shape):
    status: str = ""
    resets_at: Annotated[float, Field(gt=0, lt=1e11)] | None = Field(default=None, alias="resetsAt")


class _Denial(Shape):
    tool_name: str = ""
    tool_use_id: str = ""
    tool_input: dict[str, Any] = Field(default_factory=dict)


class _Line(_Denial):
    subtype: str = ""
    model: str = ""
    message: _Message = Field(default_factory=_Message)
    parent_tool_use_id: str = ""
    error: str = ""
    error_status: int | None = None
    rate_limit_info: _Limit = Field(default_factory=_Limit)
    result: str = ""
    is_error: bool = False
    errors: Sequence[str] = ()
    api_error_status: int | None = None
    total_cost_usd: NonNegativeFloat | None = None
    usage: _Tokens | None = None
    model_usage: dict[str, _Tokens] = Field(default_factory=dict, alias="modelUsage")
    permission_denials: Sequence[_Denial] = ()


class Output(StreamReader):
    shape = _Line

    def __init__(self, dollars_left: float | None = None) -> None:
        super().__init__(dollars_left)
        self._limit = _Limit()
        # By id, since each block of a message repeats the message's counts.
        self._counts: dict[str, _Tokens] = {}
        self._tools: dict[str, str] = {}
        self._refused: set[str] = set()

    def _on_system(self, line: _Line) -> Iterator[Event]:
        if line.subtype == "init":
            self.model = line.model
        elif line.subtype == "permission_denied":
            yield from self._refuse(line)
        elif line.subtype == "api_retry":
            problem = self._problem(f"The request failed: {line.error}", line.error, line.error_status)
            self.must_end |= problem.trouble is Trouble.USAGE_LIMIT and self._limit.status == "rejected"
            yield from self.report(problem)

    def _on_rate_limit_event(self, line: _Line) -> None:
        self._limit = line.rate_limit_info

    def _on_assistant(self, line: _Line) -> Iterator[Event]:
        message = line.message
        if line.error or message.model == _NO_MODEL:
            text = "\n".join(block.text for block in message.content)
            yield from self.report(self._problem(text or line.error, line.error, None))
            return
        self.recover()
        if message.usage:
            self._counts[message.id] = message.usage
            # For a call that gets no result. A message's count of output is taken before it is written.
            self.usage = _usage(list(self._counts.values()))._replace(output_tokens=None)
        for block in message.content:
            if block.type == "tool_use":
                event = tool_event(block.name, block.input, block.id)
                self._tools[block.id] = event.text
                yield event
            elif block.type == "text" and not line.parent_tool_use_id:
                self.answer, self.model = block.text, self.model or message.model
                yield from said(block.text)

    def _on_user(self, line: _Line) -> Iterator[Event]:
        for block in line.message.content:
            if block.type != "tool_result" or block.tool_use_id in self._refused:
                continue
            text = text_of(block.content)
            if block.is_error and _REFUSAL.match(text):
                yield from self._refuse(_Denial(tool_use_id=block.tool_use_id))
            else:
                yield Event(EventKind.RESULT, text, block.tool_use_id, block.is_error)

    def _on_result(self, line: _Line) -> Iterator[Event]:
        self.is_complete = True
        # `usage` leaves out the subagents.
        if counts := list(line.model_usage.values() or filter(None, [line.usage])):
            self.usage = _usage(counts)
        self.usage = self.usage._replace(cost_usd=line.total_cost_usd)
        for denial in line.permission_denials:
            yield from self._refuse(denial)
        if line.is_error or line.subtype.startswith("error"):
            yield from self.report(self._final_problem(line), is_final=True)
            return
        self.recover()
        if line.result and not self.answer:
            yield from said(line.result)
        self.answer = line.result or self.answer

    def _final_problem(self, line: _Line) -> Problem:
        # `result` may repeat the agent's last words, which are no error.
        words = "; ".join(line.errors) or (line.result if line.result != self.answer else "")
        if line.subtype == "error_max_budget_usd":
            return Problem(words or "It has spent what was left of the budget", Trouble.BUDGET)
        problem = self._problem(words or line.subtype.replace("success", ""), "", line.api_error_status)
        # The message before it has the kind of the error, which says more than a status does.
        if self.problem and problem.trouble is Trouble.NONE and words in ("", self.problem.message):
            return self.problem
        return problem

    def _problem(self, message: str, error: str, status: int | None) -> Problem:
        problem = problem_from(message, status or _STATUS_OF_ERROR.get(error))
        is_unexplained = problem.trouble is Trouble.NONE and not status and error in ("", "unknown")
        if self._limit.status == "rejected" and (is_unexplained or problem.trouble is Trouble.USAGE_LIMIT):
            resets_at = self._limit.resets_at
            moment = datetime.fromtimestamp(resets_at, UTC) if resets_at else problem.resets_at
            return Problem(message, Trouble.USAGE_LIMIT, moment)
        return problem

    def _refuse(self, denial: _Denial) -> Iterator[Event]:
        if (key := denial.tool_use_id) not in self._refused:
            self._refused |= {key} - {""}
            text = self._tools.get(key) or tool_event(denial.tool_name, denial.tool_input, key).text
            yield Event(EventKind.REFUSED, text, key)


def _usage(counts: Sequence[_Tokens]) -> Usage:
    return Usage(
        total(one.input for one in counts),
        total(one.output for one in counts),
        total(one.cache_read for one in counts),
        total(one.cache_write for one in counts),
    )
