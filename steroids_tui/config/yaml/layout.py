"""Where things stand in a YAML text: ruamel.yaml's marks, made exact enough to cut at."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from steroids_tui.config.yaml.nodes import Node
from steroids_tui.config.yaml.reading import Unparsable, build_tree, hooks_description, parser_view
from steroids_tui.config.yaml.rendering import Style

_GAP = re.compile(r"(?:[ \t\r\n]|#.*)*")
_PROPERTY = re.compile(r"!<[^>]*>|[&!][^\s,\[\]{}]*")
_LINE_END = re.compile("\r\n|\r|\n")

# Replace the text from here to there with this.
Splice = tuple[int, int, str]


@dataclass(frozen=True)
class Slot:
    """A map's entry or a list's item. In `key: &anchor value`, each offset in turn."""

    parent: Node
    node: Node
    # The key or the dash; in a flow list, the value with its anchor.
    start: int
    # Just past the colon or the dash, and the anchor if there is one.
    head: int
    # The value itself, past any tag. An empty one has no width.
    content: int
    end: int


class Layout:
    def __init__(self, text: str) -> None:
        from ruamel.yaml import YAML  # Reading needs none of it.
        from ruamel.yaml.error import YAMLError

        self.newline = found[0] if (found := _LINE_END.search(text)) else "\n"
        self._lacks_last_newline = bool(text) and not text.endswith(("\n", "\r"))
        self.text = text + self.newline if self._lacks_last_newline else text
        self.view = parser_view(self.text)[: len(self.text)]
        try:
            # Only marks are wanted, and this parser refuses tabs in places where YAML allows them.
            self.root = build_tree(YAML(typ="safe", pure=True).parse(self.view.replace("\t", " ")))
        except YAMLError as error:
            raise Unparsable("its layout cannot be followed", None) from error

    def spliced(self, splices: Iterable[Splice]) -> str:
        text = self.text
        for start, end, new in sorted(splices, key=lambda splice: splice[:2])[::-1]:
            text = text[:start] + new + text[end:]
        return re.sub(r"(\r\n|\r|\n)\Z", "", text) if self._lacks_last_newline else text

    def slots(self, parent: Node) -> list[Slot]:
        slots: list[Slot] = []
        for index, node in enumerate(parent.children):
            if parent.kind == "map":
                key = parent.keys[index]
                colon = self.skip_gap(key.end)
                start, head = key.start, colon + 1 if self.view.startswith(":", colon) else key.end
            elif parent.style:
                start = head = node.start
            else:
                start = self.skip_gap(slots[-1].end if slots else self.content_start(parent))
                head = start + 1
            slots.append(self._slot(parent, node, start, head))
        return slots

    def _slot(self, parent: Node, node: Node, start: int, head: int) -> Slot:
        position = head
        for found in self._properties(node, head):
            position = found.end()
            head = position if found[0].startswith("&") else head
        if node.kind == "scalar" and not node.text and not node.style:
            return Slot(parent, node, start, head, position, position)
        content = self.skip_gap(position)
        return Slot(parent, node, start, head, content, self._end_of(node, content))

    def _properties(self, node: Node, position: int) -> Iterator[re.Match[str]]:
        for _ in filter(None, (node.anchor, node.tag)):
            if found := _PROPERTY.match(self.view, self.skip_gap(position)):
                position = found.end()
                yield found

    def content_start(self, node: Node) -> int:
        return self.skip_gap(
            max((found.end() for found in self._properties(node, node.start)), default=node.start)
        )

    def _end_of(self, node: Node, content: int) -> int:
        # The marks of a block run on over the blank lines and comments that follow it.
        if is_block(node):
            return self.slots(node)[-1].end
        if node.style in ("|", ">"):
            written = self.view[content : node.end]
            keeps_blank_lines = "+" in written.split(maxsplit=1)[0]
            return content + len(re.sub(r"\r?\n\Z" if keeps_blank_lines else r"(\r?\n *)+\Z", "", written))
        return node.end

    def skip_gap(self, position: int) -> int:
        """The next thing that is neither space nor comment."""
        return gap.end() if (gap := _GAP.match(self.view, position)) else position

    def line_start(self, position: int) -> int:
        return self.view.rfind("\n", 0, position) + 1

    def next_line(self, position: int) -> int:
        return self.view.index("\n", position) + 1

    def line_end(self, position: int) -> int:
        end = self.next_line(position) - 1
        return end - 1 if self.view.endswith("\r", 0, end) else end

    def column(self, position: int) -> int:
        return position - self.line_start(position)

    def opens_line(self, position: int) -> bool:
        return not self.view[self.line_start(position) : position].strip()

    def back_over_spaces(self, position: int) -> int:
        return len(self.view[:position].rstrip(" \t"))

    def lines(self, lines: Iterable[str]) -> str:
        return "".join(line + self.newline for line in lines)

    def below(self, slot: Slot) -> int:
        """The line after the slot, and after the comments that are indented as if they were inside it."""
        inside = re.compile(rf"(?: {{{self.column(slot.start) + 1},}}#.*\n)*")
        position = self.next_line(slot.end)
        # The description of the hooks passes for comments only while it stays under its key.
        if (description := hooks_description(self.text)) and description.start == position:
            position = description.stop
        return found.end() if (found := inside.match(self.view, position)) else position

    def above(self, slot: Slot, limit: int) -> int:
        """The start of the comment lines that stand directly over the slot, no earlier than `limit`."""
        position = self.line_start(slot.start)
        while position > limit:
            previous = self.line_start(position - 1)
            if not self.text[previous:position].lstrip().startswith("#"):
                break
            position = previous
        return position

    def remarks(self, start: int, end: int, column: int) -> str:
        """The comments and blank lines in a span as lines of their own, to stay when the rest is cut."""
        kept = []
        for found in re.finditer(r"(?m)(?<!\S)#.*\n|^[ \t]*\r?\n", self._without_scalars[start:end]):
            at, until = start + found.start(), start + found.end()
            if self.opens_line(at) and self.line_start(at) >= start:
                kept.append(self.text[self.line_start(at) : until])
            elif found[0].startswith("#"):
                kept.append(" " * column + self.text[at:until])
        return "".join(kept)

    @cached_property
    def _without_scalars(self) -> str:
        """The view with every scalar struck out, so that a `#` in it is a comment."""
        characters = list(self.view)
        for node in self.root.walk():
            if node.kind == "scalar" and (node.text or node.style):
                start = self.content_start(node)
                end = self._end_of(node, start)
                start = self.next_line(start) if node.style in ("|", ">") else start
                characters[start:end] = "x" * (end - start)
        return "".join(characters)

    def style_beside(self, parent: Node, neighbour: Node | None = None) -> Style:
        """The style for a new value in `parent`, quoted as the neighbour is. A file of JSON stays JSON."""
        key_quote = parent.keys[0].style if parent.keys else ""
        if self.root.style == "flow" and self.root.keys and self.root.keys[0].style == '"':
            return replace(self._style, quote='"', key_quote='"')
        quote = neighbour.style if neighbour and neighbour.style in ("'", '"') else ""
        return replace(self._style, quote=quote, key_quote=key_quote)

    @cached_property
    def _style(self) -> Style:
        indents: dict[str, int] = {}
        for parent in self.root.walk():
            for key, node in zip(parent.keys, parent.children, strict=False):
                if is_block(node):
                    indents.setdefault(
                        node.kind, self.column(self.content_start(node)) - self.column(key.start)
                    )
        map_indent = max(indents.get("map", 2), 1)
        return Style(map_indent, indents.get("list", map_indent))


def is_block(node: Node) -> bool:
    return node.kind in ("map", "list") and not node.style
