"""Editing YAML text in place. Every result is parsed again, and refused unless it means what was intended.

A path is the keys and indexes as the file has them, and data is as `to_data` gives it. An edit that leads
through an alias or a merge key changes a copy and leaves the anchor alone. An edit to an anchored value
reaches its aliases, which is what they are for.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from steroids_tui.config.yaml.layout import Layout, Splice
from steroids_tui.config.yaml.nodes import Node, data_of, shape_of
from steroids_tui.config.yaml.reading import Unparsable, parse_yaml
from steroids_tui.config.yaml.splices import (
    insert_in_block,
    insert_in_flow,
    move_in_block,
    move_in_flow,
    remove_from_block,
    remove_from_flow,
    replacements,
)
from steroids_tui.model.text import quoted

YamlStep = str | int
YamlPath = tuple[YamlStep, ...]
Candidates = Iterable[list[Splice]]

_NO_SAFE_WAY = "the way it is written allows no change that leaves the rest alone"


class Refused(Exception):
    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.line = line


def set_value(text: str, path: YamlPath, data: Any) -> str:
    """Replace a value, or add it along with any maps that lead to it."""
    step = path[-1]

    def splices(layout: Layout, parent: Node) -> Candidates:
        index = parent.position(step)
        if index is None:
            return _add(layout, parent, len(parent.children), {step: data})
        return replacements(layout, layout.slots(parent)[index], data)

    return _edit(text, path[:-1], _container_for(step), lambda held: held.__setitem__(step, data), splices)


def insert_item(text: str, path: YamlPath, index: int, data: Any) -> str:
    def splices(layout: Layout, parent: Node) -> Candidates:
        return _add(layout, parent, index, [data])

    return _edit(text, path, list, lambda items: items.insert(index, data), splices)


def remove(text: str, path: YamlPath) -> str:
    """Remove an item, or an entry that is not there by a merge key alone. Its comments stay."""
    step = path[-1]

    def splices(layout: Layout, parent: Node) -> Candidates:
        index = parent.position(step)
        assert index is not None
        return [(remove_from_flow if parent.style else remove_from_block)(layout, parent, index)]

    return _edit(text, path[:-1], _container_for(step), lambda held: held.pop(step), splices)


def move_item(text: str, path: YamlPath, source: int, target: int) -> str:
    def splices(layout: Layout, parent: Node) -> Candidates:
        return [(move_in_flow if parent.style else move_in_block)(layout, parent, source, target)]

    return _edit(text, path, list, lambda items: items.insert(target, items.pop(source)), splices)


def _edit(
    text: str,
    path: YamlPath,
    kind: type,
    change: Callable[[Any], object],
    splices: Callable[[Layout, Node], Candidates],
) -> str:
    """Apply `change` to the list or the map at `path`, by `splices` if it is written out there."""
    root = parse_yaml(text)
    node = _written_node(root, path)
    if path and (node is None or node.kind == "alias" or node.is_blank):
        reached = (root.at(path) or Node("scalar")).resolved
        copy = kind() if reached.is_blank else data_of(_expect(reached, kind))
        change(copy)
        return set_value(text, path, copy)
    intended = shape_of(root) or {}
    held = intended
    for step in path:
        held = held[step]
    if node and not node.is_null:
        _expect(node, kind)
    was_empty = not held
    change(held)
    try:
        layout = Layout(text)
    except Unparsable as error:
        raise Refused(_NO_SAFE_WAY) from error
    parent = _written_node(layout.root, path) or layout.root
    if path and (was_empty or not (held or parent.style)):
        # A block cannot be empty, so the first entry and the last change how the whole is written.
        holder = _written_node(layout.root, path[:-1]) or layout.root
        candidates = replacements(layout, layout.slots(holder)[holder.children.index(parent)], held)
        return _first_faithful(layout, candidates, root, intended, parent.line)
    return _first_faithful(layout, splices(layout, parent), root, intended, parent.line)


def _add(layout: Layout, parent: Node, index: int, addition: Any) -> Iterator[list[Splice]]:
    """Ways to add to a list or a map. `addition` is a map of one entry, or a list of one item."""
    neighbour = parent.children[max(index - 1, 0)] if parent.kind == "list" and parent.children else None
    style = layout.style_beside(parent, neighbour)
    if not parent.children:
        yield _fill_document(layout, style.block(addition, 0))
    elif parent.style:
        yield insert_in_flow(layout, parent, index, style.inline(addition)[1:-1])
    else:
        column = layout.column(layout.slots(parent)[0].start)
        is_flow_item = neighbour and neighbour.style == "flow"
        lines = (
            [f"{' ' * column}- {style.inline(addition[0])}"]
            if is_flow_item
            else style.block(addition, column)
        )
        yield insert_in_block(layout, parent, index, lines)


def _fill_document(layout: Layout, lines: list[str]) -> list[Splice]:
    """Writes the first lines into a file that holds only comments, `---`, `null` or `{}`."""
    root, view = layout.root, layout.view
    end = view.index("\n...") + 1 if "\n..." in view else len(view)
    if not (root.text or root.style):
        return [(end, end, layout.lines(lines))]
    is_alone = layout.opens_line(root.start) and root.end == layout.line_end(root.end)
    cut = (root.start, layout.next_line(root.end) if is_alone else root.end, "")
    return [cut, (end, end, layout.remarks(root.start, root.end, 0) + layout.lines(lines))]


def _first_faithful(layout: Layout, candidates: Candidates, before: Node, intended: Any, line: int) -> str:
    cause = _NO_SAFE_WAY
    for splices in candidates:
        text = layout.spliced(splices)
        try:
            after = parse_yaml(text)
        except Unparsable as error:
            if "has no anchor" in error.cause:
                cause = f"afterwards {error.cause}"
            continue
        if (shape_of(after) or {}) == intended and _aliases_keep_their_anchors(before, after):
            return text
    raise Refused(cause, line)


def _aliases_keep_their_anchors(before: Node, after: Node) -> bool:
    """Whether each alias still means the value that it did.

    Where a name anchors two values, moving or removing one silently redirects an alias.
    """
    anchors = [node.anchor for node in before.walk() if node.anchor]
    repeated = {name for name in anchors if anchors.count(name) > 1}

    def uses(root: Node) -> list[tuple[str, str]]:
        named = ((node, node.text if node.kind == "alias" else node.anchor) for node in root.walk())
        return [(node.kind, repr(data_of(node))) for node, name in named if name in repeated]

    return uses(before) == uses(after)


def _written_node(root: Node, path: YamlPath) -> Node | None:
    """The node at the path, if neither an alias nor a merge key lies on the way to it."""
    node = root
    for step in path:
        index = node.position(step)
        if index is None:
            return None
        node = node.children[index]
    return node


def _container_for(step: YamlStep) -> type:
    return list if isinstance(step, int) else dict


def _expect(node: Node, kind: type) -> Node:
    wanted = "list" if kind is list else "map"
    if node.kind != wanted:
        found = quoted(node.text) if node.kind == "scalar" else f"a {node.kind}"
        raise Refused(f"{found} stands where a {wanted} should be", node.line)
    return node
