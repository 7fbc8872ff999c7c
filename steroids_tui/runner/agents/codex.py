"""Codex: `codex exec --json`."""

import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from pydantic import Field, NonNegativeInt

from steroids_tui.model.calls import Usage
from steroids_tui.model.transcript import Event, EventKind
from steroids_tui.runner.agents.reading import Launch, Request
from steroids_tui.runner.agents.streams import Shape, StreamReader, said, text_of, tool_event, without_cache
from steroids_tui.runner.agents.trouble import problem_from


def launch(request: Request) -> Launch:
    # It has no list of commands: its sandbox confines them all. A known project is writable by default.
    sandbox = "workspace-write" if request.may_edit else "read-only"
    return Launch(["exec", "--json", "--skip-git-repo-check", "--sandbox", sandbox], last=["-"])


class _Error(Shape):
    message: str = ""


class _Change(Shape):
    path: str = ""


class _Item(Shape):
    id: str = ""
    type: str = ""
    status: str = ""
    text: str = ""
    message: str = ""
    command: str = ""
    aggregated_output: str = ""
    exit_code: int | None = None
    changes: Sequence[_Change] = ()
    query: str = ""
    server: str = ""
    tool: str = ""
    arguments: dict[str, Any] = Field(default_factory=dict)
    result: Any = None
    error: _Error = Field(default_factory=_Error)


class _Tokens(Shape):
    input_tokens: NonNegativeInt | None = None
    output_tokens: NonNegativeInt | None = None
    cached_input_tokens: NonNegativeInt | None = None
    cache_write_input_tokens: NonNegativeInt | None = None


class _Line(Shape):
    item: _Item = Field(default_factory=_Item)
    usage: _Tokens = Field(default_factory=_Tokens)
    error: _Error = Field(default_factory=_Error)
    message: str = ""


class Output(StreamReader):
    shape = _Line

    def __init__(self, dollars_left: float | None = None) -> None:
        super().__init__(dollars_left)
        self._started: set[str] = set()

    def _on_thread_started(self, line: _Line) -> None:
        """It only shows that the stream has begun."""

    def _on_item_started(self, line: _Line) -> Iterator[Event]:
        if event := _tool(line.item):
            self._started.add(line.item.id)
            yield event

    def _on_item_completed(self, line: _Line) -> Iterator[Event]:
        item = line.item
        if item.type == "error":
            yield Event(EventKind.ERROR, item.message)
            return
        self.recover()
        if item.type == "agent_message":
            self.answer = item.text
            yield from said(item.text)
        elif event := _tool(item):
            if item.id not in self._started:
                yield event
            if item.status == "declined":
                yield event._replace(kind=EventKind.REFUSED)
            else:
                text = item.aggregated_output or item.error.message or text_of(item.result)
                yield Event(EventKind.RESULT, text, item.id, item.status == "failed" or bool(item.exit_code))

    def _on_error(self, line: _Line) -> list[Event]:
        return self.report(problem_from(line.message))

    def _on_turn_failed(self, line: _Line) -> list[Event]:
        problem = problem_from(line.error.message) if line.error.message or not self.problem else self.problem
        return self.report(problem, is_final=True)

    def _on_turn_completed(self, line: _Line) -> None:
        self.is_complete = True
        self.recover()
        cached = line.usage.cached_input_tokens, line.usage.cache_write_input_tokens
        self.usage = Usage(without_cache(line.usage.input_tokens, *cached), line.usage.output_tokens, *cached)


def _tool(item: _Item) -> Event | None:
    match item.type:
        case "command_execution":
            return tool_event("shell", {"command": _without_shell(item.command)}, item.id)
        case "file_change":
            return tool_event("edit", {"path": ", ".join(one.path for one in item.changes)}, item.id)
        case "mcp_tool_call":
            return tool_event(f"{item.server}.{item.tool}", item.arguments, item.id)
        case "web_search":
            return tool_event("search", {"query": item.query}, item.id)
    return None


def _without_shell(command: str) -> str:
    """`make test` for `/bin/bash -lc 'make test'`."""
    if re.match(r"\S*sh -l?c ", command):
        with suppress(ValueError):
            return " ".join(shlex.split(command)[2:])
    return command
