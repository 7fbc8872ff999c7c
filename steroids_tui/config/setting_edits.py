"""Making a file's text say that a setting has a value, in the fewest edits and in the spelling it has."""

from dataclasses import dataclass
from typing import Any

from steroids_tui.config.keys import name_of
from steroids_tui.config.schema import KeyPath, Setting
from steroids_tui.config.value_reading import WRAPPED_KEY, ValueReader, is_wrapper
from steroids_tui.config.yaml import editing
from steroids_tui.config.yaml.layout import Layout
from steroids_tui.config.yaml.nodes import Node, to_data
from steroids_tui.config.yaml.reading import hooks_description, parse_yaml


@dataclass(frozen=True)
class _Place:
    setting: Setting
    # The path in the file, with a step more for each value that is wrapped in a map.
    path: KeyPath
    written: Any


def put(schema: Setting, text: str, path: KeyPath, value: Any) -> str:
    """The text with the value set.

    Every item in `path` is given by its position. None removes the value. Raises Refused.
    """
    place = _find(schema, text, path)
    old, kind = place.written, place.setting.type
    if same(old, value) or not (path or old or value):
        return text
    if value is None:
        return drop(schema, text, path)
    if (
        kind in ("group", "map")
        and isinstance(value, dict)
        and isinstance(old, dict | None)
        and (old or value)
    ):
        # What is new goes in first, so that the map is never empty on the way.
        for name in {**value, **(old or {})}:
            if not same((old or {}).get(name), value.get(name)):
                text = put(schema, text, (*path, name), value.get(name))
        return text
    if kind == "array" and isinstance(value, list) and isinstance(old, list):
        return _put_items(schema, text, path, old, value)
    return editing.set_value(text, place.path, to_data(value))


def insert(schema: Setting, text: str, path: KeyPath, index: int, item: Any) -> str:
    return editing.insert_item(text, _find(schema, text, path).path, index, to_data(item))


def move(schema: Setting, text: str, path: KeyPath, source: int, target: int) -> str:
    return editing.move_item(text, _find(schema, text, path).path, source, target)


def _remove_item(schema: Setting, text: str, path: KeyPath, index: int) -> str:
    place = _find(schema, text, path)
    if len(place.written) == 1 and _is_described_list(place, text):
        return editing.set_value(text, place.path, None)
    return editing.remove(text, (*place.path, index))


def same(one: Any, other: Any) -> bool:
    return bool(to_data(one) == to_data(other))


def _put_items(schema: Setting, text: str, path: KeyPath, old: list[Any], new: list[Any]) -> str:
    """The text with the list's items replaced. Items that stay keep their lines, comments and all."""
    sources = _match_items(_find(schema, text, path).setting, old, new)
    order: list[int | None] = list(range(len(old)))
    for source, item in zip(sources, new, strict=True):
        if source is not None and not same(old[source], item):
            text = put(schema, text, (*path, source), item)
    for unwanted in reversed([index for index in range(len(old)) if index not in sources]):
        text = _remove_item(schema, text, path, unwanted)
        order.remove(unwanted)
    for index, (source, item) in enumerate(zip(sources, new, strict=True)):
        if source is None:
            text = insert(schema, text, path, index, item)
            order.insert(index, None)
        elif (position := order.index(source)) != index:
            text = move(schema, text, path, position, index)
            order.insert(index, order.pop(position))
    return text


def _match_items(setting: Setting, old: list[Any], new: list[Any]) -> list[int | None]:
    """For each new item, the old one that it continues: its namesake, its equal, or the one in its place."""
    identities = [name_of(setting, item) or item for item in old]
    sources: list[int | None] = []
    for item in new:
        identity = name_of(setting, item) or item
        matches = (
            index for index, other in enumerate(identities) if index not in sources and other == identity
        )
        sources.append(next(matches, None))
    return [
        index if source is None and index < len(old) and index not in sources else source
        for index, source in enumerate(sources)
    ]


def drop(schema: Setting, text: str, path: KeyPath) -> str:
    if isinstance(path[-1], int):
        return _remove_item(schema, text, path[:-1], path[-1])
    place = _find(schema, text, path)
    if place.written is None:
        return text
    if _is_described_list(place, text):
        return editing.set_value(text, place.path, None)
    root, cut = parse_yaml(text), place.path
    # The maps that held nothing else go too, unless they are of use to an alias or head some comments.
    while len(cut) > 1 and isinstance(cut[-2], str) and (holder := root.at(cut[:-1])):
        if len(holder.resolved.members) > 1 or holder.anchor:
            break
        if _has_comments(text, cut[:-1]):
            return editing.set_value(text, cut[:-1], None)
        cut = cut[:-1]
    if (root.at(cut[:-1]) or root).resolved.position(cut[-1]) is not None:
        text = editing.remove(text, cut)
    # A merge key may supply the value, or supply it now. Null says that this file does not set it.
    is_gone = _find(schema, text, path).written is None
    return text if is_gone else editing.set_value(text, place.path, None)


def _has_comments(text: str, path: KeyPath) -> bool:
    layout = Layout(text)
    parent = layout.root.at(path[:-1])
    index = parent.position(path[-1]) if parent else None
    if parent is None or index is None:
        return False
    slot = layout.slots(parent)[index]
    return not parent.style and "#" in layout.remarks(slot.start, layout.below(slot), 0)


def _is_described_list(place: _Place, text: str) -> bool:
    """Whether this is `hooks` with a description above its items.

    Such a list can be emptied, but its key must stay above its description.
    """
    return place.path == ("hooks",) and hooks_description(text) is not None


def _find(schema: Setting, text: str, path: KeyPath) -> _Place:
    setting = schema
    node: Node | None = parse_yaml(text)
    in_file: KeyPath = ()
    for step in path:
        setting, node, in_file = setting.child(step), node and node.get(step), (*in_file, step)
        if node and is_wrapper(setting, node):
            node, in_file = node.get(WRAPPED_KEY), (*in_file, WRAPPED_KEY)
    return _Place(setting, in_file, ValueReader(schema).read(setting, node, path).written)
