"""Objects and lists that keep their values, and the space between them, as text."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, chain
from typing import NamedTuple

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class Layout(NamedTuple):
    """How a container lays out what is added to it.

    `margin` is the line break and indent before its closing bracket; empty means all on one line.
    """

    margin: str = "\n"
    indent: str = "  "
    colon: str = ": "

    @property
    def inner(self) -> "Layout":
        return self._replace(margin=self.margin and self.margin + self.indent)

    @property
    def separator(self) -> str:
        space = " " if self.colon.endswith(" ") else ""
        return "," + (self.inner.margin or space)

    def after(self, gap: str) -> "Layout":
        """The layout for a value that follows this gap."""
        line_break = re.search(r"\r?\n[ \t]*\Z", gap)
        return self._replace(margin=line_break[0] if line_break else "")

    def spell(self, value: object) -> str:
        if self.margin:
            text = json.dumps(value, ensure_ascii=False, indent=self.indent, separators=(",", self.colon))
            text = text.replace("\n", self.margin)
        else:
            text = json.dumps(value, ensure_ascii=False, separators=(self.separator, self.colon))
        return _LONE_SURROGATE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


@dataclass
class JsonList:
    """A list as the texts of its items and of the gaps between them.

    `gaps[i]` stands before `items[i]`, and the last gap before the closing bracket.
    """

    items: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=lambda: [""])

    def item_layout(self, layout: Layout) -> Layout:
        return layout.after(self.gaps[-2]) if self.items else layout.inner

    def with_items(self, items: list[str], layout: Layout) -> "JsonList":
        gaps = _fitted(self.gaps, len(items), layout)
        if len(items) != len(self.items) and len(set(self.gaps[1:-1])) > 1:
            # Blank lines that somebody put between groups stay with the items that they stand above.
            own = dict(zip(self.items[1:], self.gaps[1:], strict=False))
            usual = Counter(self.gaps[1:-1]).most_common(1)[0][0]
            if items[: len(self.items)] == self.items:
                gaps[len(self.items) : -1] = [usual] * (len(items) - len(self.items))
            else:
                gaps[1:-1] = [own.get(item, usual) for item in items[1:]]
        return JsonList(items, gaps)

    def line_offsets(self) -> list[int]:
        """For each item, how many lines below the opening bracket it starts."""
        spans = zip(self.gaps, chain([""], self.items), strict=True)
        return list(accumulate(gap.count("\n") + item.count("\n") for gap, item in spans))

    def pieces(self) -> Iterator[str]:
        pairs = chain.from_iterable(zip(self.gaps, self.items, strict=False))
        return chain("[", pairs, (self.gaps[-1], "]"))


class Member(NamedTuple):
    key: str
    # The key as spelled, with its colon and the space around that.
    label: str
    value: "str | JsonList"

    def pieces(self) -> Iterator[str]:
        return chain([self.label], [self.value] if isinstance(self.value, str) else self.value.pieces())


@dataclass
class JsonObject:
    """An object as the texts of its members.

    Of two members with one key the last counts, as in every JSON reader.
    """

    members: list[Member]
    gaps: list[str]

    def get(self, key: str) -> "str | JsonList | None":
        index = self._index(key)
        return None if index is None else self.members[index].value

    def value_layout(self, key: str, layout: Layout) -> Layout:
        if not self.members:
            return layout.inner
        index = self._index(key)
        return layout.after(self.gaps[-2 if index is None else index])

    def set(self, key: str, value: "str | JsonList", layout: Layout) -> None:
        index = self._index(key)
        if index is None:
            self.members.append(Member(key, layout.spell(key) + layout.colon, value))
            self.gaps = _fitted(self.gaps, len(self.members), layout)
        else:
            self.members[index] = self.members[index]._replace(value=value)

    def set_value(self, key: str, value: object, layout: Layout) -> None:
        self.set(key, self.value_layout(key, layout).spell(value), layout)

    def remove(self, key: str) -> None:
        while (index := self._index(key)) is not None:
            del self.members[index]
            if self.members:
                del self.gaps[index or 1]
            else:
                self.gaps = [""]

    def line_offset(self, key: str) -> int:
        """How many lines below the opening brace the member's value starts."""
        index = self._index(key) or 0
        earlier = chain.from_iterable(member.pieces() for member in self.members[:index])
        pieces = chain(self.gaps[: index + 1], earlier, [self.members[index].label])
        return sum(piece.count("\n") for piece in pieces)

    def pieces(self) -> Iterator[str]:
        members = (
            chain([gap], member.pieces()) for gap, member in zip(self.gaps, self.members, strict=False)
        )
        return chain("{", chain.from_iterable(members), (self.gaps[-1], "}"))

    def text(self) -> str:
        return "".join(self.pieces())

    def copy(self) -> "JsonObject":
        return JsonObject(list(self.members), list(self.gaps))

    def _index(self, key: str) -> int | None:
        return next((i for i in reversed(range(len(self.members))) if self.members[i].key == key), None)


def _fitted(gaps: list[str], count: int, layout: Layout) -> list[str]:
    """Gaps for `count` values. New ones copy their neighbours, or else follow the layout."""
    present = len(gaps) - 1
    if count == present:
        return gaps
    if count == 0:
        return [""]
    if present == 0:
        return [layout.inner.margin, *[layout.separator] * (count - 1), layout.margin]
    if present > 1:
        separator = gaps[-2]
    else:
        separator = "," + gaps[0] if "\n" in gaps[0] else layout._replace(margin="").separator
    return [*gaps[: min(count, present)], *[separator] * (count - present), gaps[-1]]
