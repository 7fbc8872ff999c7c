"""Filling a hook's templates, to give just what would be run or sent.

It takes one pass, so what is filled in is never read again.
"""

import json
import os
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from steroids_tui.config.masking import MASK
from steroids_tui.config.schema import Setting
from steroids_tui.config.sources import with_item_defaults
from steroids_tui.config.typed_text import parse_text
from steroids_tui.model.text import spelled_out
from steroids_tui.project.hooks.chat import SERVICES, Service, for_chat, message_of
from steroids_tui.project.hooks.events import sample_payload
from steroids_tui.project.hooks.jobs import Hook, HookFailed, Payload

_PLACEHOLDER = re.compile(r"\{\{\s*(?P<path>\w+(?:\.\w+)*)\s*\}\}|\$\{(?P<variable>[A-Za-z_]\w*)\}")
_CONTROLS = re.compile("[\x00-\x1f\x7f\x85\u2028\u2029]+")
_MISSING = object()


class Filler:
    """Fills templates.

    With `masked`, variables are hidden, and one that is not set is noted instead of raised.
    """

    def __init__(self, payload: Payload, *, masked: bool = False) -> None:
        self.payload = payload
        self.secrets: list[str] = []
        self.complaints: list[str] = []
        self._masked = masked

    def argument(self, template: str) -> str:
        return self._fill(template, lambda text: text.replace("\0", "\ufffd"))

    def url(self, template: str) -> str:
        """Fills an address.

        A variable may hold the whole address or a part with slashes, so it is not encoded.
        """
        return self._fill(template, lambda text: quote(text, safe=""), str.strip)

    def header(self, template: str) -> str:
        return _CONTROLS.sub(" ", self._fill(template, str)).strip()

    def body(self, template: Any) -> str:
        if isinstance(template, str):
            return self._fill(template, _inside_quotes, _inside_quotes)
        return json.dumps(self._data(template), default=str)

    def chat_body(self, template: Any, service: Service) -> str:
        """The body for a chat service. The template is its fields or the message, and has a default."""
        self.payload = for_chat(self.payload)
        if template is None:
            return json.dumps(service.request(service.escape(message_of(self.payload))))
        with suppress(TypeError, ValueError):
            template = fields if isinstance(fields := json.loads(template), dict) else template
        if isinstance(template, Mapping):
            return json.dumps(service.request(self._data(template, service.escape)), default=str)
        return json.dumps(service.request(self._fill(str(template), service.escape)))

    def _data(self, template: Any, encode: Callable[[str], str] = str) -> Any:
        if isinstance(template, Mapping):
            return {self._fill(str(name), str): self._data(value, encode) for name, value in template.items()}
        if isinstance(template, list):
            return [self._data(item, encode) for item in template]
        if not isinstance(template, str):
            return template
        alone = _PLACEHOLDER.fullmatch(template)
        value = self._look_up(alone["path"]) if alone and alone["path"] else None
        return value if isinstance(value, dict | list) else self._fill(template, encode)

    def _fill(
        self, template: str, encode: Callable[[str], str], encode_variable: Callable[[str], str] = str
    ) -> str:
        def filled(match: re.Match[str]) -> str:
            if match["variable"]:
                return encode_variable(self._variable(match["variable"]))
            value = self._look_up(match["path"])
            if value is _MISSING:
                self.complaints.append(f"{match[0]} is not in this event's payload, and stays as it is.")
                return match[0]
            return encode(_as_text(value))

        return _PLACEHOLDER.sub(filled, template)

    def _variable(self, name: str) -> str:
        if name not in os.environ:
            if not self._masked:
                raise HookFailed(f"needs the variable {name}, which is not set")
            self.complaints.append(f"The variable {name} is not set, so the hook would fail.")
        if self._masked:
            return MASK
        self.secrets.append(os.environ[name])
        return os.environ[name]

    def _look_up(self, path: str) -> Any:
        value: Any = self.payload
        for step in path.split("."):
            if isinstance(value, list) and step.isdecimal():
                value = value[int(step)] if len(step) < 10 and int(step) < len(value) else None
            elif value is not None:
                value = value.get(step, _MISSING) if isinstance(value, Mapping) else _MISSING
        return value


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value.encode(errors="replace").decode()  # A lone surrogate can be neither sent nor passed on.
    return "" if value is None else json.dumps(value)


def _inside_quotes(text: str) -> str:
    return json.dumps(text)[1:-1]


class ScriptCall(NamedTuple):
    arguments: list[str]
    folder: Path
    input: str


class WebCall(NamedTuple):
    method: str
    url: str
    headers: dict[str, str]
    body: str | None
    # One that the server asks for, in place of ours.
    user_agent: str | None = None


def call_of(hook: Hook, filler: Filler) -> ScriptCall | WebCall:
    root = Path(filler.payload["project"]["path"])
    if hook["type"] == "script":
        arguments = [filler.argument(_with_home(argument)) for argument in hook["args"]]
        folder = root / filler.argument(_with_home(hook["cwd"] or ""))
        return ScriptCall(
            [os.path.expanduser(hook["command"]), *arguments], folder, json.dumps(filler.payload)
        )
    # A program of an earlier version, still running, gives its jobs no format.
    body, service = None, SERVICES.get(hook.get("format", ""))
    if service:
        body = filler.chat_body(hook["body"], service)
    elif hook["body"] is not None:
        body = filler.body(hook["body"])
    elif hook["method"] != "GET":
        body = json.dumps(filler.payload)
    headers = {name: filler.header(value) for name, value in hook["headers"].items()}
    return WebCall(hook["method"], filler.url(hook["url"]), headers, body, service and service.user_agent)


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
    """Expands a tilde. That comes before filling, so that a title which starts with one stays as it is."""
    return os.path.expanduser(template) if template == "~" or template.startswith("~/") else template


def preview_hook(schema: Setting, values: Hook, root: Path, now: datetime) -> list[str]:
    """Previews a hook from a form's values. Raises WrongValue, with the field, if they are no hook yet."""
    described = schema.child("hooks")
    given = {name: value for name, value in values.items() if name in described.child(0).children}
    text = json.dumps([given | {"enabled": True}], ensure_ascii=False, default=str)
    (hook,) = with_item_defaults(described, parse_text(schema, "hooks", text))
    return preview_lines(hook, sample_payload(hook["event"], root, now))
