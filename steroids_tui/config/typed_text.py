"""Values as people type them: after `config set` or `--set`, in a variable, or in a form's field."""

import json
import re
import shlex
from dataclasses import replace
from typing import Any

from steroids_tui.config.keys import Key, locate
from steroids_tui.config.problems import Problem
from steroids_tui.config.schema import KeyPath, Setting
from steroids_tui.config.value_reading import ValueReader
from steroids_tui.config.yaml.nodes import Node
from steroids_tui.config.yaml.reading import Unparsable, parse_yaml
from steroids_tui.model.errors import BadArguments

_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", re.DOTALL)


class WrongValue(BadArguments):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.statement, problem.advice)
        self.problem = problem


def parse_text(schema: Setting, key: Key, text: str) -> Any:
    """The value that typed text stands for, or None for no text. Raises WrongValue."""
    path, setting = locate(schema, key)
    reader = ValueReader(schema)
    try:
        node = _node_for(setting, text, path)
    except Unparsable as error:
        raise WrongValue(Problem("invalid", f"cannot be read: {error.cause}", path)) from error
    holder = locate(schema, path[:-1])[1]
    if holder.type == "array" and setting.type == "group":
        if holder.merge_by and isinstance(path[-1], str) and node.kind == "map":
            # The key has named the item already.
            node = replace(node, members=_map_node({holder.merge_by: path[-1]}).members | node.members)
        value = reader.read_item(holder, node, path).written
    else:
        value = reader.read(setting, node, path).written
    if reader.problems:
        raise WrongValue(reader.problems[0])
    return None if value == "" and holder.item is None else value


def format_text(setting: Setting, value: Any) -> str:
    """A value as text that `parse_text` reads back."""
    if value is None or isinstance(value, str):
        return value or ""
    if setting.type == "array" and isinstance(value, list) and all(map(_needs_no_quotes, value)):
        return ", ".join(value)
    return json.dumps(value, ensure_ascii=False)


def split_command(path: KeyPath, line: str) -> list[str] | None:
    """A line's words as a shell would split it, or None for no line. Raises WrongValue."""
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise WrongValue(Problem("invalid", f"cannot be split: {str(error).lower()}", path)) from error
    if operator := re.search(r"[|&;<>`]+|\$\(", _QUOTED.sub("", line)):
        cause = f"is run with no shell, so {operator[0]} would be a mere argument"
        raise WrongValue(Problem("invalid", cause, path, advice="Quote it, or use sh -c '…'."))
    return words or None


def _needs_no_quotes(item: Any) -> bool:
    if not isinstance(item, str) or not item:
        return False
    return item == item.strip() and "," not in item and not item.startswith("[")


def _node_for(setting: Setting, text: str, path: KeyPath) -> Node:
    opening = text.lstrip()[:1]
    if setting.type == "array":
        if opening == "[":
            return parse_yaml(text)
        return Node("list", children=[_item_node(setting, part, path) for part in _parts(text)])
    if setting.type in ("map", "group") and opening == "{":
        return parse_yaml(text)
    if setting.type == "map":
        if not all("=" in part for part in _parts(text)):
            raise WrongValue(Problem("invalid", "must be given as name=value, name=value or as JSON", path))
        return _map_node(dict(part.split("=", 1) for part in _parts(text)))
    if setting.type == "json" and opening in ("{", "[") and _is_json(text):
        return parse_yaml(json.dumps(json.loads(text), ensure_ascii=False))
    return _text_node(text)


def _item_node(setting: Setting, text: str, path: KeyPath) -> Node:
    if setting.shorthand:
        values = text.split(":", len(setting.shorthand) - 1)
        return _map_node(dict(zip(setting.shorthand, values, strict=False)))
    if setting.child(0).type == "group":
        raise WrongValue(Problem("invalid", "must be a list in brackets, such as [{field: value}]", path))
    return _text_node(text)


def _parts(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _text_node(text: str) -> Node:
    return Node("scalar", style='"', text=text)


def _map_node(entries: dict[str, str]) -> Node:
    pairs = [(_text_node(name.strip()), _text_node(value.strip())) for name, value in entries.items()]
    return Node("map", members={key.text: (key, value) for key, value in pairs})
