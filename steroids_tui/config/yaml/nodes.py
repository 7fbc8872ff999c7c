"""A YAML document as a tree that remembers where, and how, each value was written.

Plain scalars follow YAML 1.2: `yes` and `1:30` are text, and `010` is ten.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

MERGE_KEY = "<<"
CORE_TAG = "tag:yaml.org,2002:"

_NULL = re.compile("|~|null|Null|NULL")
_BOOLEAN = re.compile("true|True|TRUE|false|False|FALSE")
_NUMBER = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_RARE_NUMBER = re.compile(r"0o[0-7]+|0x[0-9a-fA-F]+|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")


@dataclass(frozen=True)
class Bare:
    """A number or a boolean as it is spelt, so that `1.10` is never taken for `1.1`, nor `true` for `1`."""

    text: str


@dataclass(frozen=True)
class Alias:
    name: str


@dataclass(eq=False, slots=True)
class Node:
    kind: Literal["scalar", "list", "map", "alias"]
    start: int = 0
    end: int = 0
    line: int = 1
    # A scalar's quote, `|` or `>`; "flow" for a collection in brackets.
    style: str = ""
    # A scalar's text, or an alias's name.
    text: str = ""
    anchor: str | None = None
    tag: str | None = None
    # A list's items, or a map's values with `keys` beside them.
    children: list["Node"] = field(default_factory=list)
    keys: list["Node"] = field(default_factory=list)
    # A map's keys and values by name, with those that `<<` brings in.
    members: dict[str, tuple["Node", "Node"]] = field(default_factory=dict)
    target: "Node | None" = None

    @property
    def resolved(self) -> "Node":
        return self.target or self

    @property
    def is_plain(self) -> bool:
        if self.tag:
            return self.kind == "scalar" and self.tag != f"{CORE_TAG}str"
        return self.kind == "scalar" and not self.style

    @property
    def is_null(self) -> bool:
        return self.is_plain and bool(_NULL.fullmatch(self.text)) and not self.has_foreign_tag

    @property
    def is_blank(self) -> bool:
        return self.is_null or (self.kind == "scalar" and not self.text)

    @property
    def has_foreign_tag(self) -> bool:
        return self.tag is not None and self.tag.removeprefix(CORE_TAG) not in _CORE_TYPES

    def position(self, step: str | int) -> int | None:
        """Which child a key or an index names, among those written here rather than brought in."""
        if isinstance(step, int):
            return step if self.kind == "list" and step < len(self.children) else None
        return next((index for index, key in enumerate(self.keys) if key.resolved.text == step), None)

    def get(self, step: str | int) -> "Node | None":
        """The child that a key or an index names, through aliases and merges."""
        node = self.resolved
        if isinstance(step, str):
            return node.members[step][1] if step in node.members else None
        return None if node.position(step) is None else node.children[step]

    def at(self, path: Iterable[str | int]) -> "Node | None":
        node: Node | None = self
        for step in path:
            node = node and node.get(step)
        return node

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in (*self.keys, *self.children):
            yield from child.walk()


_CORE_TYPES = ("str", "int", "float", "bool", "null", "seq", "map")


def is_number_or_boolean(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in (_BOOLEAN, _NUMBER, _RARE_NUMBER))


def data_of(node: Node) -> Any:
    """What the node means, as dicts, lists, text, None and `Bare`."""
    node = node.resolved
    if node.kind == "map":
        return {name: data_of(value) for name, (_, value) in node.members.items()}
    return [data_of(child) for child in node.children] if node.kind == "list" else _scalar_data(node)


def shape_of(node: Node) -> Any:
    """As `data_of`, but with aliases and merge keys left as they are written."""
    if node.kind == "alias":
        return Alias(node.text)
    if node.kind == "map":
        return {
            key.resolved.text: shape_of(child) for key, child in zip(node.keys, node.children, strict=True)
        }
    return [shape_of(child) for child in node.children] if node.kind == "list" else _scalar_data(node)


def to_data(value: Any) -> Any:
    """A Python value in the form that `data_of` gives."""
    if isinstance(value, dict):
        return {str(name): to_data(entry) for name, entry in value.items()}
    if isinstance(value, list | tuple):
        return [to_data(item) for item in value]
    return Bare(str(value).lower()) if isinstance(value, int | float) else value


def from_data(data: Any) -> Any:
    """The reverse of `to_data`, as a value that JSON can hold. A number that it cannot stays text."""
    if isinstance(data, dict):
        return {name: from_data(entry) for name, entry in data.items()}
    if isinstance(data, list):
        return [from_data(item) for item in data]
    if not isinstance(data, Bare):
        return data
    if _BOOLEAN.fullmatch(data.text):
        return data.text.lower() == "true"
    if not _NUMBER.fullmatch(data.text) or len(data.text) > 300 or abs(float(data.text)) == float("inf"):
        return data.text
    return int(data.text) if data.text.lstrip("+-").isdigit() else float(data.text)


def _scalar_data(node: Node) -> Any:
    if node.is_null:
        return None
    return Bare(node.text) if node.is_plain and is_number_or_boolean(node.text) else node.text
