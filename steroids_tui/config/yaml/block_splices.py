"""Adding to, removing from and reordering a list or a map that is written with indents."""

from steroids_tui.config.yaml.layout import Layout, Slot, Splice
from steroids_tui.config.yaml.nodes import Node


def insert(layout: Layout, parent: Node, index: int, lines: list[str]) -> list[Splice]:
    slots = layout.slots(parent)
    if index:
        position = layout.below(slots[index - 1])
    elif layout.opens_line(slots[0].start):
        position = layout.above(slots[0], 0)
    else:
        start = slots[0].start
        return [(start, start, layout.lines(lines).lstrip(" ") + " " * layout.column(start))]
    return [(position, position, layout.lines(lines))]


def remove(layout: Layout, parent: Node, index: int) -> list[Splice]:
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


def move(layout: Layout, parent: Node, source: int, target: int) -> list[Splice]:
    """Each item takes along the comments over it and in it. Blank lines between items stay where they are."""
    spans = _spans(layout, layout.slots(parent))
    texts = [layout.text[start:end] for start, end in spans]
    texts.insert(target, texts.pop(source))
    return [(start, end, text) for (start, end), text in zip(spans, texts, strict=True)]


def _spans(layout: Layout, slots: list[Slot]) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for slot in slots:
        spans.append((layout.above(slot, spans[-1][1] if spans else 0), layout.below(slot)))
    return spans
