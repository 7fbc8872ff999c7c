"""Gemini CLI: `gemini --output-format stream-json`."""

import json
from collections.abc import Iterator
from typing import Any

from pydantic import Field, NonNegativeInt

from steroids_tui.model.calls import Usage
from steroids_tui.model.transcript import Event, EventKind
from steroids_tui.runner.agents.reading import READING_COMMANDS, Launch, Request
from steroids_tui.runner.agents.streams import Shape, StreamReader, said, tool_event, without_cache
from steroids_tui.runner.agents.trouble import problem_from

_SHELL = "run_shell_command"
# It exits with 41 for a failed login, and with the status of a failed request modulo 256.
_STATUS_OF_EXIT = {41: 401} | {status % 256: status for status in (401, 402, 403, 429)}
# A tool that is denied outright is not even registered.
_REFUSALS = ("policy_violation", "tool_not_registered")


def launch(request: Request) -> Launch:
    policy = request.scratch / "policy.toml"
    policy.write_text(_policy(request), encoding="utf-8")
    mode = "auto_edit" if request.may_edit else "default"
    # `--skip-trust` also loads the repository's settings, so no call is made while those wait for trust.
    arguments = ["--output-format", "stream-json", "--skip-trust", "--approval-mode", mode]
    # With GITHUB_SHA, its shell would lose the variables that say whom the agent works for.
    return Launch([*arguments, "--policy", str(policy)], {"GITHUB_SHA": None})


def _policy(request: Request) -> str:
    # Unattended, the model may leave plan mode by itself, and then everything is allowed.
    denied = ["enter_plan_mode", "web_fetch", *(() if request.may_edit else ("write_file", "replace"))]
    commands = [*READING_COMMANDS, *request.commands]
    rules: list[dict[str, object]] = [
        {"toolName": _SHELL, "commandPrefix": commands, "decision": "allow", "priority": 100},
        # With this option, git's reading commands write a file.
        {"toolName": _SHELL, "commandRegex": "git .*--output", "decision": "deny", "priority": 200},
        *({"toolName": tool, "decision": "deny", "priority": 200} for tool in denied),
    ]
    # These values are spelled the same in JSON and in TOML.
    return "\n".join(
        "[[rule]]\n"
        + "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in rule.items())
        for rule in rules
    )


class _Error(Shape):
    type: str = ""
    message: str = ""


class _Tokens(Shape):
    input_tokens: NonNegativeInt | None = None
    output_tokens: NonNegativeInt | None = None
    cached: NonNegativeInt | None = None


class _Line(Shape):
    model: str = ""
    role: str = ""
    content: str = ""
    tool_id: str = ""
    tool_name: str = ""
    parameters: dict[str, Any] = Field(default_factory=dict)
    status: str = ""
    output: str = ""
    message: str = ""
    error: _Error = Field(default_factory=_Error)
    stats: _Tokens = Field(default_factory=_Tokens)


class Output(StreamReader):
    shape = _Line

    def __init__(self, dollars_left: float | None = None) -> None:
        super().__init__(dollars_left)
        # The agent's words come in pieces that are cut anywhere.
        self._unfinished_line = ""
        self._tools: dict[str, str] = {}

    def finish(self) -> Iterator[Event]:
        text, self._unfinished_line = self._unfinished_line, ""
        return said(text)

    def status_of(self, exit_code: int | None) -> int | None:
        return _STATUS_OF_EXIT.get(exit_code or 0)

    def _on_init(self, line: _Line) -> None:
        self.model = line.model

    def _on_message(self, line: _Line) -> Iterator[Event]:
        if line.role == "assistant":
            self.recover()
            self.answer += line.content
            *lines, self._unfinished_line = f"{self._unfinished_line}{line.content}".split("\n")
            for text in lines:
                yield from said(text)

    def _on_tool_use(self, line: _Line) -> Iterator[Event]:
        yield from self.finish()
        event = tool_event(line.tool_name, line.parameters, line.tool_id)
        self._tools[line.tool_id] = event.text
        yield event

    def _on_tool_result(self, line: _Line) -> Iterator[Event]:
        yield from self.finish()
        self.answer = ""
        if line.error.type in _REFUSALS:
            yield Event(EventKind.REFUSED, self._tools.get(line.tool_id, line.error.message), line.tool_id)
        else:
            yield Event(
                EventKind.RESULT, line.output or line.error.message, line.tool_id, line.status == "error"
            )

    def _on_error(self, line: _Line) -> Iterator[Event]:
        yield from self.finish()
        yield from self.report(problem_from(line.message))

    def _on_result(self, line: _Line) -> Iterator[Event]:
        yield from self.finish()
        self.is_complete = True
        stats = line.stats
        self.usage = Usage(without_cache(stats.input_tokens, stats.cached), stats.output_tokens, stats.cached)
        if line.status != "error":
            self.recover()
            return
        problem = problem_from(line.error.message) if line.error.message or not self.problem else self.problem
        yield from self.report(problem, is_final=True)
