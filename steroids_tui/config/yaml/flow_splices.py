"""Adding to, removing from and reordering a list or a map that is written in brackets."""

from steroids_tui.config.yaml.layout import Layout, Slot, Splice
from steroids_tui.config.yaml.nodes import Node


def insert(layout: Layout, parent: Node, index: int, text: str) -> list[Splice]:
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


def remove(layout: Layout, parent: Node, index: int) -> list[Splice]:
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


def move(layout: Layout, parent: Node, source: int, target: int) -> list[Splice]:
    slots = layout.slots(parent)
    texts = [layout.text[slot.start : slot.end] for slot in slots]
    texts.insert(target, texts.pop(source))
    return [(slot.start, slot.end, text) for slot, text in zip(slots, texts, strict=True)]


def _comma_after(layout: Layout, slot: Slot) -> int | None:
    position = layout.skip_gap(slot.end)
    return position if layout.view.startswith(",", position) else None


def _space_for_empty(slot: Slot) -> str:
    return " " if slot.content == slot.end else ""
