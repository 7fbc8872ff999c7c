"""Parsing a config file's text into nodes, with a clear message for whatever is wrong with it."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import yaml

from steroids_tui.config.yaml.nodes import MERGE_KEY, Node
from steroids_tui.model.text import clean_line, quoted

LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

_DEEPEST = 40
_MOST_VALUES = 50_000
# Long text counts as several values, or a few aliases of it could fill the memory.
_VALUE_LENGTH = 100
_LONE_CARRIAGE_RETURN = re.compile("\r(?!\n)")
_FORBIDDEN_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
_CONFLICT_MARKER = re.compile("^<{7} ", re.MULTILINE)
# YAML allows tabs on a blank line, before a comment and after a dash, but the parser does not.
_HARMLESS_TABS = re.compile(r"^[ \t]+(?=[#\r\n])|^[ -]*-[ \t]+", re.MULTILINE)
_IGNORED_LINES = r"(?:[ \t]*(?:#.*)?\r?\n)*"
# `hooks:`, then `_description:` lines with any that continue them, then a list or nothing more.
_DESCRIBED_HOOKS = re.compile(
    rf"^hooks:[ \t]*(?:#.*)?\r?\n"
    rf"((?>{_IGNORED_LINES}( +)_\w+:.*\n(?:(?:[ \t]*\r?\n)*\2 +(?!-\s+\w+:)\S.*\n)*)++)"
    rf"(?={_IGNORED_LINES}(?: *-\s|[^\s#]|\Z))",
    re.MULTILINE,
)


class Unparsable(Exception):
    def __init__(self, cause: str, line: int | None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.line = line


def parse_yaml(text: str) -> Node:
    """The root node; a null one if the text holds only comments."""
    view = parser_view(text)
    if forbidden := _FORBIDDEN_CHARACTER.search(view):
        cause = f"the character U+{ord(forbidden[0]):04X} is not allowed in YAML"
        raise Unparsable(cause, view.count("\n", 0, forbidden.start()) + 1)
    with suppress(yaml.MarkedYAMLError):
        return build_tree(yaml.parse(view, Loader=LOADER))
    view = _HARMLESS_TABS.sub(lambda found: found[0].replace("\t", " "), view)
    try:
        return build_tree(yaml.parse(view, Loader=LOADER))
    except yaml.MarkedYAMLError as error:
        raise _explain(error, view) from error


def parser_view(text: str) -> str:
    """The text as a parser must see it, with every character at the same offset.

    An older spelling opens the list of hooks with a description, which is not YAML. It becomes a comment.
    """
    view = _LONE_CARRIAGE_RETURN.sub("\n", text)
    view += "" if view.endswith("\n") else "\n"
    if described := _DESCRIBED_HOOKS.search(view):
        comments = re.sub(r"(?m)^( *)\S", r"\1#", described[1])
        return view[: described.start(1)] + comments + view[described.end(1) :]
    return view


def hooks_description(text: str) -> range | None:
    """Where the older description under `hooks:` stands, if there is one."""
    described = _DESCRIBED_HOOKS.search(_LONE_CARRIAGE_RETURN.sub("\n", text) + "\n")
    return range(*described.span(1)) if described else None


def build_tree(events: Iterable[Any]) -> Node:
    """Makes nodes from the events of PyYAML or ruamel.yaml.

    Their own trees give an alias its anchor's position.
    """
    builder = _TreeBuilder()
    for event in events:
        builder.take(event)
    return builder.root or Node("scalar")


class _TreeBuilder:
    def __init__(self) -> None:
        self.root: Node | None = None
        self._open: list[Node] = []
        self._anchors: dict[str, Node] = {}
        # How many values, and how many levels, a node has once its aliases are followed.
        self._extent: dict[Node, tuple[int, int]] = {}

    def take(self, event: Any) -> None:
        kind = type(event).__name__
        if kind == "ScalarEvent":
            node = _node("scalar", event)
            node.text, node.style = event.value, event.style or ""
            self._finish(node)
        elif kind == "AliasEvent":
            self._finish(self._alias(event))
        elif kind in ("SequenceStartEvent", "MappingStartEvent"):
            node = _node("list" if kind == "SequenceStartEvent" else "map", event)
            node.style = "flow" if event.flow_style else ""
            self._open.append(node)
            if len(self._open) > _DEEPEST:
                raise Unparsable(f"values are nested more than {_DEEPEST} deep", node.line)
        elif kind in ("SequenceEndEvent", "MappingEndEvent"):
            node = self._open.pop()
            node.end = event.end_mark.index
            self._finish(node)

    def _alias(self, event: Any) -> Node:
        start, end = event.start_mark, event.end_mark
        if any(node.anchor == event.anchor for node in self._open):
            raise Unparsable(f"the alias *{event.anchor} is inside its own anchor", start.line + 1)
        if event.anchor not in self._anchors:
            raise Unparsable(f"the alias *{event.anchor} has no anchor above it", start.line + 1)
        target = self._anchors[event.anchor]
        return Node("alias", start.index, end.index, start.line + 1, text=event.anchor, target=target)

    def _finish(self, node: Node) -> None:
        self._measure(node)
        if node.kind == "map":
            node.members = _members(node)
        if node.anchor:
            self._anchors[node.anchor] = node
        if self._open:
            parent = self._open[-1]
            is_key = parent.kind == "map" and len(parent.keys) == len(parent.children)
            (parent.keys if is_key else parent.children).append(node)
        elif self.root is None or self.root.is_null:
            self.root = node
        elif not node.is_null:
            raise Unparsable("a second YAML document starts here, after ---, and only one is read", node.line)

    def _measure(self, node: Node) -> None:
        if not node.children:
            return
        children = [child.resolved for child in node.children]
        extents = [self._extent.get(child, (1 + len(child.text) // _VALUE_LENGTH, 0)) for child in children]
        values, depth = 1 + sum(size for size, _ in extents), 1 + max(depth for _, depth in extents)
        if values > _MOST_VALUES:
            raise Unparsable(f"with its aliases followed, this holds over {_MOST_VALUES:,} values", node.line)
        if depth > _DEEPEST:
            raise Unparsable(f"aliases nest values more than {_DEEPEST} deep", node.line)
        self._extent[node] = (values, depth)


def _node(kind: Any, event: Any) -> Node:
    start, tag = event.start_mark, event.tag and str(event.tag)
    return Node(kind, start.index, event.end_mark.index, start.line + 1, anchor=event.anchor, tag=tag)


def _members(node: Node) -> dict[str, tuple[Node, Node]]:
    members: dict[str, tuple[Node, Node]] = {}
    for key, value in zip(node.keys, node.children, strict=True):
        name = key.resolved.text
        if key.resolved.kind != "scalar":
            raise Unparsable("a key must be text; a value that starts with {{ needs quotes", key.line)
        if name in members:
            raise Unparsable(
                f"the key {quoted(name)} is already given on line {members[name][0].line}", key.line
            )
        members[name] = (key, value)
    if MERGE_KEY in members and not members[MERGE_KEY][0].style:
        key, merged = members.pop(MERGE_KEY)
        for source in merged.resolved.children if merged.resolved.kind == "list" else [merged]:
            if source.resolved.kind != "map":
                raise Unparsable(f"{MERGE_KEY} can only bring in a map", key.line)
            members |= {name: pair for name, pair in source.resolved.members.items() if name not in members}
    return members


def _explain(error: yaml.MarkedYAMLError, view: str) -> Unparsable:
    if marker := _CONFLICT_MARKER.search(view):
        return Unparsable("a git merge conflict starts here", view.count("\n", 0, marker.start()) + 1)
    lines = view.split("\n")[:-1]
    found = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
    if re.match(r" *\t", lines[found]):
        return Unparsable("a tab is used to indent, where YAML allows only spaces", found + 1)
    for number in (found, max(found - 1, 0)):
        if re.match(r"[ -]*(\w+:)?\xa0", lines[number]):
            return Unparsable("a no-break space (U+00A0) stands where YAML needs a plain space", number + 1)
    if "cannot start any token" in str(error.problem) and error.problem_mark:
        character = lines[found][error.problem_mark.column :][:1]
        return Unparsable(f"{quoted(character)} cannot start a key or a value without quotes", found + 1)
    context = error.context or ""
    # A quote, a bracket or a key that is left open is noticed lines after the place to mend.
    if error.context_mark and re.search("quoted|flow|simple key", context):
        found = min(error.context_mark.line, found)
    cause = f"{error.problem} {context}".strip()
    if "block" in context:
        cause += "; check the indent"
    elif "mapping values" in cause:
        cause += "; check the indent, and put quotes around a value that holds a colon"
    return Unparsable(f"it is not valid YAML ({clean_line(cause)})", found + 1)
