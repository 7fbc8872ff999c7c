"""A hook with its templates filled: just what would be run or sent."""

import json
import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from steroids_tui.config.masking import MASK
from steroids_tui.hooks.jobs import Hook, Payload
from steroids_tui.hooks.templates import Filler
from steroids_tui.model.text import spelled_out


class ScriptCall(NamedTuple):
    arguments: list[str]
    folder: Path
    input: str


class WebCall(NamedTuple):
    method: str
    url: str
    headers: dict[str, str]
    body: str | None


def call_of(hook: Hook, filler: Filler) -> ScriptCall | WebCall:
    root = Path(filler.payload["project"]["path"])
    if hook["type"] == "script":
        arguments = [filler.argument(_with_home(argument)) for argument in hook["args"]]
        folder = root / filler.argument(_with_home(hook["cwd"] or ""))
        return ScriptCall(
            [os.path.expanduser(hook["command"]), *arguments], folder, json.dumps(filler.payload)
        )
    body = None
    if hook["body"] is not None:
        body = filler.body(hook["body"])
    elif hook["method"] != "GET":
        body = json.dumps(filler.payload)
    headers = {name: filler.header(value) for name, value in hook["headers"].items()}
    return WebCall(hook["method"], filler.url(hook["url"]), headers, body)


def preview_lines(hook: Hook, payload: Payload) -> list[str]:
    """What the hook would do, safe to show and with its secrets masked."""
    filler = Filler(payload, masked=True)
    lines = [*_described(hook, call_of(hook, filler)), *dict.fromkeys(filler.complaints)]
    return [spelled_out(line) for line in lines]


def _described(hook: Hook, call: ScriptCall | WebCall) -> Iterator[str]:
    if isinstance(call, ScriptCall):
        yield f"Runs: {shlex.join(call.arguments)}"
        yield f"In: {call.folder}"
        yield f"Timeout: {hook['timeout']}{', in the background' if hook['async'] else ''}"
        yield f"Input: {call.input}"
        return
    scheme, slashes, rest = call.url.partition("://")
    host = rest.partition("/")[0]
    rest = MASK + rest[host.rindex("@") :] if "@" in host else rest
    yield f"Sends: {call.method} {scheme}{slashes}{rest}"
    yield from (f"Header: {name}: {MASK}" for name in call.headers)
    yield f"Timeout: {hook['timeout']}; retries: {hook['retry']}"
    if call.body is not None:
        yield f"Body: {call.body}"


def _with_home(template: str) -> str:
    """Before filling, so that a title which starts with a tilde stays as it is."""
    return os.path.expanduser(template) if template == "~" or template.startswith("~/") else template
