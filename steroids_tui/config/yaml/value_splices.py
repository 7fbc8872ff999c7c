"""Replacing one value, in the style of the one that was there."""

import re
from collections.abc import Iterator
from typing import Any

from steroids_tui.config.yaml.layout import Layout, Slot, Splice, is_block
from steroids_tui.config.yaml.rendering import is_filled


def replacements(layout: Layout, slot: Slot, data: Any) -> Iterator[list[Splice]]:
    """Ways to write it, the most faithful first. The caller takes the first that reads back right."""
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
    """A tag describes the old value, and goes with it."""
    tag = layout.skip_gap(slot.head)
    return tag if layout.line_start(tag) == layout.line_start(slot.content) else slot.content


def _is_nested(data: Any) -> bool:
    return is_filled(data) and any(map(is_filled, data.values() if isinstance(data, dict) else data))
