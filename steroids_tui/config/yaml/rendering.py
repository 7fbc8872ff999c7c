"""Writing new values as YAML text that means the same in YAML 1.1 and 1.2."""

import json
import re
from dataclasses import dataclass
from typing import Any

import yaml

from steroids_tui.config.yaml.nodes import CORE_TAG, Bare, is_number_or_boolean

_PLAIN = re.compile(r"(?:[\w/.$~(+=^\\<]|-+\w)(?:[^:# ]|:(?=[^ ])|(?<! )#| +(?=[^ #]))*")
_FLOW_SYNTAX = re.compile(r"[,\[\]{}:?]")
_NUMBER_LIKE = re.compile(r"[-+]?[0-9_.]+([eE][-+]?[0-9]+)?|[-+]?0[box][0-9a-fA-F_]+|[yYnN]")


@dataclass(frozen=True)
class Style:
    """A file's habits: how far it indents a map and a list under their key, and how it quotes."""

    map_indent: int = 2
    list_indent: int = 2
    quote: str = ""
    key_quote: str = ""

    def inline(self, data: Any, *, in_flow: bool = False) -> str:
        if isinstance(data, dict):
            return "{" + ", ".join(self._flow_entry(name, value) for name, value in data.items()) + "}"
        if isinstance(data, list):
            return "[" + ", ".join(self.inline(item, in_flow=True) for item in data) + "]"
        if data is None:
            return "null"
        return data.text if isinstance(data, Bare) else _string(data, self.quote, in_flow)

    def _flow_entry(self, name: str, data: Any) -> str:
        return f"{_string(name, self.key_quote, True)}: {self.inline(data, in_flow=True)}"

    def block(self, data: Any, column: int) -> list[str]:
        """The lines of a list or a map that is not empty."""
        margin, lines = " " * column, []
        if isinstance(data, list):
            for item in data:
                inner = self.block(item, column + 2) if is_filled(item) else [self.inline(item)]
                lines += [f"{margin}- {inner[0].lstrip(' ')}", *inner[1:]]
            return lines
        for name, value in data.items():
            key = f"{margin}{_string(name, self.key_quote, False)}:"
            lines += (
                [key, *self.under_key(value, column)] if is_filled(value) else [f"{key} {self.inline(value)}"]
            )
        return lines

    def under_key(self, data: Any, key_column: int) -> list[str]:
        return self.block(
            data, key_column + (self.list_indent if isinstance(data, list) else self.map_indent)
        )


def is_filled(data: Any) -> bool:
    return isinstance(data, dict | list) and bool(data)


def _string(text: str, quote: str, in_flow: bool) -> str:
    if not quote and _can_be_plain(text) and not (in_flow and _FLOW_SYNTAX.search(text)):
        return text
    if quote == "'" and text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    return "".join(map(_escaped, json.dumps(text, ensure_ascii=False)))


def _can_be_plain(text: str) -> bool:
    if not text.isprintable() or not _PLAIN.fullmatch(text) or text.startswith(("---", "...")):
        return False
    older_reading = yaml.resolver.Resolver().resolve(yaml.ScalarNode, text, (True, False))  # type: ignore[no-untyped-call]
    return older_reading == f"{CORE_TAG}str" and not (
        is_number_or_boolean(text) or _NUMBER_LIKE.fullmatch(text)
    )


def _escaped(character: str) -> str:
    if character.isprintable():
        return character
    return f"\\u{ord(character):04x}" if ord(character) < 0x10000 else f"\\U{ord(character):08x}"
