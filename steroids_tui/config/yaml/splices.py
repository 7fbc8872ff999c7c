"""The cuts in a text that replace a value, or add, remove or move an item.

A block is a list or a map that is written with indents, and a flow is one in brackets.
"""

import re
from collections.abc import Iterator
from typing import Any

from steroids_tui.config.yaml.layout import Layout, Slot, Splice, is_block
from steroids_tui.config.yaml.nodes import Node
from steroids_tui.config.yaml.rendering import is_filled


def replacements(layout: Layout, slot: Slot, data: Any) -> Iterator[list[Splice]]:
    """Ways to replace a value, the most faithful first. The caller takes the first that reads back right."""
    node = slot.node
    style = layout.style_beside(slot.parent, node.resolved if isinstance(data, str) else None)
    if node.style in ("|", ">") and isinstance(data, str) and data.strip():
        for indicator in dict.fromkeys((node.style, "|")):
            yield _as_block_scalar(layout, slot, indicator, data)
    # Empty brackets are no choice of style, and a list of maps is unreadable on one line.
    stays_flow = node.resolved.style == "flow" and (node.resolved.children or not _is_nested(data))
    if not is_filled(data) or slot.parent.style or stays_flow:
        is_cleared = data is None and is_block(node)
        text = "" if is_cleared else style.inline(data, in_flow=bool(slot.parent.style))
        yield _replace(layout, slot, text, [])
    elif slot.parent.kind == "map":
        yield _replace(layout, slot, "", style.under_key(data, layout.column(slot.start)))
    else:
        lines = style.block(data, layout.column(slot.start) + 2)
        if not node.anchor:
            yield _replace(layout, slot, lines[0].lstrip(" "), lines[1:])
        yield _replace(layout, slot, "", lines)


def _replace(layout: Layout, slot: Slot, text: str, lines: list[str]) -> list[Splice]:
    """Put `text` where the value begins and `lines` under it. Comments in the old value stay."""
    column, below = layout.column(slot.start), layout.next_line(slot.end)
    spaced = f" {text}" if text else ""
    if slot.content == slot.end:
        # A key in braces may stand without a colon.
        colon = ":" if any(key.end == slot.head for key in slot.parent.keys) else ""
        end = layout.below(slot)
        return [(slot.head, slot.end, colon + spaced), (end, end, layout.lines(lines))]
    first_line = layout.line_start(slot.content)
    spreads = is_block(slot.node) or slot.node.style in ("|", ">") or not text
    if first_line > slot.head and spreads:
        remarks = layout.remarks(first_line, below, column)
        gap = layout.view[slot.head : layout.line_end(slot.head)]
        tag = re.match(r"\s+![^\s]*", gap)
        head_end = slot.head + (tag.end() if tag else 0)
        return [(slot.head, head_end, spaced), (first_line, below, remarks + layout.lines(lines))]
    end = slot.end
    if slot.node.style in ("|", ">"):
        end, body = _header_end(layout, slot), layout.next_line(slot.content)
        rest = (body, below, layout.lines(lines))
    else:
        rest = (below, below, layout.remarks(slot.content, end, column) + layout.lines(lines))
    start = _tag_start(layout, slot)
    return [(start if text else layout.back_over_spaces(start), end, text), rest]


def _as_block_scalar(layout: Layout, slot: Slot, indicator: str, text: str) -> list[Splice]:
    body, below = layout.next_line(slot.content), layout.next_line(slot.end)
    old = re.search(r"(?m)^ +(?=\S)", layout.view[body:below])
    margin = old[0] if old else " " * (layout.column(slot.start) + 2)
    lines = [line and margin + line for line in text.removesuffix("\n").split("\n")]
    header = indicator if text.endswith("\n") else f"{indicator}-"
    return [(slot.content, _header_end(layout, slot), header), (body, below, layout.lines(lines))]


def _header_end(layout: Layout, slot: Slot) -> int:
    return slot.content + len(layout.view[slot.content : layout.next_line(slot.content)].split()[0])


def _tag_start(layout: Layout, slot: Slot) -> int:
    """Where the value starts, with its tag. A tag describes the old value, and goes with it."""
    tag = layout.skip_gap(slot.head)
    return tag if layout.line_start(tag) == layout.line_start(slot.content) else slot.content


def _is_nested(data: Any) -> bool:
    return is_filled(data) and any(map(is_filled, data.values() if isinstance(data, dict) else data))


def insert_in_block(layout: Layout, parent: Node, index: int, lines: list[str]) -> list[Splice]:
    slots = layout.slots(parent)
    if index:
        position = layout.below(slots[index - 1])
    elif layout.opens_line(slots[0].start):
        position = layout.above(slots[0], 0)
    else:
        start = slots[0].start
        return [(start, start, layout.lines(lines).lstrip(" ") + " " * layout.column(start))]
    return [(position, position, layout.lines(lines))]


def remove_from_block(layout: Layout, parent: Node, index: int) -> list[Splice]:
    slots = layout.slots(parent)
    slot = slots[index]
    end = layout.next_line(slot.end)
    remarks = layout.remarks(slot.start, end, layout.column(slot.start))
    if layout.opens_line(slot.start):
        return [(layout.line_start(slot.start), end, remarks)]
    # It shares its line with the dash of the item that holds it, and the dash stays.
    if not remarks and layout.line_start(slots[index + 1].start) == end:
        return [(slot.start, slots[index + 1].start, "")]
    return [(layout.back_over_spaces(slot.start), end, layout.newline + remarks)]


def move_in_block(layout: Layout, parent: Node, source: int, target: int) -> list[Splice]:
    """Moves an item of a block.

    Each item takes along the comments over it and in it. Blank lines between items stay where they are.
    """
    spans = _spans(layout, layout.slots(parent))
    texts = [layout.text[start:end] for start, end in spans]
    texts.insert(target, texts.pop(source))
    return [(start, end, text) for (start, end), text in zip(spans, texts, strict=True)]


def _spans(layout: Layout, slots: list[Slot]) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for slot in slots:
        spans.append((layout.above(slot, spans[-1][1] if spans else 0), layout.below(slot)))
    return spans


def insert_in_flow(layout: Layout, parent: Node, index: int, text: str) -> list[Splice]:
    slots = layout.slots(parent)
    if not slots:
        inside = layout.content_start(parent) + 1
        return [(inside, inside, text)]
    if index < len(slots):
        start = slots[index].start
        if not layout.opens_line(start):
            return [(start, start, f"{text}, ")]
        line = layout.line_start(start)
        return [(line, line, layout.lines([f"{layout.text[line:start]}{text},"]))]
    last = slots[-1]
    line = layout.next_line(last.end)
    if not layout.opens_line(last.start):
        return [(last.end, last.end, f"{_space_for_empty(last)}, {text}")]
    margin = layout.text[layout.line_start(last.start) : last.start]
    if line >= parent.end:
        return [(last.end, last.end, f"{_space_for_empty(last)},{layout.newline}{margin}{text}")]
    if (comma := _comma_after(layout, last)) is not None and comma < line:
        return [(line, line, layout.lines([f"{margin}{text},"]))]
    return [(last.end, last.end, f"{_space_for_empty(last)},"), (line, line, layout.lines([margin + text]))]


def remove_from_flow(layout: Layout, parent: Node, index: int) -> list[Splice]:
    slots = layout.slots(parent)
    slot, splices = slots[index], []
    start, end = slot.start, slot.end
    comma = _comma_after(layout, slot)
    # The last one has no comma of its own, and takes its neighbour's.
    if comma is None and index:
        comma = _comma_after(layout, slots[index - 1])
    if comma is not None:
        if comma >= end and not layout.view[end:comma].strip(" "):
            end = comma + 1
        elif comma < start and not layout.view[comma + 1 : start].strip(" "):
            start = comma
        else:
            splices.append((comma, comma + 1, ""))
    rest = layout.view[end : layout.line_end(end)]
    follows = rest.lstrip(" \t")
    if layout.opens_line(start) and not follows:
        start, end = layout.line_start(start), layout.next_line(end)
    elif not follows or (follows.startswith("#") and not layout.opens_line(start)):
        start = layout.back_over_spaces(start)
    elif start == slot.start:
        end += len(rest) - len(follows)
    remarks = layout.remarks(slot.start, slot.end, layout.column(slot.start))
    if remarks:
        line = layout.line_start(start)
        splices.append((line, line, remarks))
    return [*splices, (start, end, "")]


def move_in_flow(layout: Layout, parent: Node, source: int, target: int) -> list[Splice]:
    slots = layout.slots(parent)
    texts = [layout.text[slot.start : slot.end] for slot in slots]
    texts.insert(target, texts.pop(source))
    return [(slot.start, slot.end, text) for slot, text in zip(slots, texts, strict=True)]


def _comma_after(layout: Layout, slot: Slot) -> int | None:
    position = layout.skip_gap(slot.end)
    return position if layout.view.startswith(",", position) else None


def _space_for_empty(slot: Slot) -> str:
    return " " if slot.content == slot.end else ""
