"""Which lines belong to which box, and moving such lines to another depth."""

import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field

_TAB = 4
_SPACE = re.compile(r"[^\S\r\n]*")
_SPACE_AND_QUOTES = re.compile(r"(?:[^\S\r\n]|>)*")
# Text that goes on from the line above, though it is not indented. A label, as **Next** or Next:, does not.
_WRAPPED = re.compile(r"\s*(?![-*+•–—]\s|\d+[.)]\s|[-=*_]{2}|[#>|<]|\[.*\]:|.*:\s*$)\S")


@dataclass(slots=True, eq=False)
class Block:
    """A line with a box, and all that stands under it."""

    line: int
    # What stands before the bullet.
    indent: str
    bullet: str
    parent: "Block | None"
    # The last line, nested boxes included.
    end: int
    # Its own further lines, which leaves out nested boxes and theirs.
    details: list[int] = field(default_factory=list)
    # Those of them that are not indented, and belong to it only by following on.
    wrapped: set[int] = field(default_factory=set)
    # The blank lines before its nested boxes.
    gaps: list[int] = field(default_factory=list)


def find_blocks(
    lines: Sequence[str],
    boxes: Mapping[int, re.Match[str]],
    headings: Container[int],
    openers: Mapping[int, int],
) -> dict[int, Block]:
    """The blocks by their first line, in order. `openers` tells which lines are fenced."""
    blocks: dict[int, Block] = {}
    enclosing: list[Block] = []
    blanks: list[int] = []
    # A fence that is never closed belongs to no block: it would hide other tasks wherever it went.
    for number in range(openers.get(len(lines) - 1, len(lines))):
        line, box, is_fenced = lines[number], boxes.get(number), number - 1 in openers
        if not (box or enclosing):
            continue
        if not (box or is_fenced):
            if not _within_quotes(line, enclosing[-1].indent).strip():
                blanks.append(number)
                continue
            if number in headings:
                enclosing.clear()
        may_wrap = not (box or blanks or number in openers) and _is_wrapped(line, enclosing)
        # Numbers that are aligned to the right differ by one column, and are not nested.
        while enclosing and not (is_fenced or may_wrap or _depth(line, enclosing[-1]) > bool(box)):
            enclosing.pop()
        if enclosing:
            owner = enclosing[-1]
            (owner.gaps if box else owner.details).extend(blanks if box else [*blanks, number])
            if may_wrap and not is_fenced:
                owner.wrapped.add(number)
        if box:
            parent = enclosing[-1] if enclosing else None
            blocks[number] = Block(number, box["indent"].replace("\ufeff", ""), box["bullet"], parent, number)
            enclosing.append(blocks[number])
        for block in enclosing:
            block.end = number
        blanks.clear()
    return blocks


def is_wrapped(line: str) -> bool:
    """Whether the line would be taken for more of a box just above it."""
    return bool(_WRAPPED.match(line))


def details_of(block: Block, lines: Sequence[str]) -> str:
    """A block's own further lines as a text, without their indent."""
    texts = [unindented(lines[number].rstrip("\r\n"), block.indent) for number in block.details]
    margin = margin_of(texts)
    return "\n".join(unindented(text, margin) for text in texts).strip()


def margin_of(lines: Sequence[str]) -> str:
    """The smallest indent of those lines that have one."""
    return min(filter(None, (_lead(line) for line in lines if line.strip())), key=width_of, default="")


def width_of(indent: str) -> int:
    return len(indent.expandtabs(_TAB))


def unindented(line: str, indent: str) -> str:
    """The line without that indent, or without as much of it as it has."""
    rest, width = line[len(indent) :], width_of(indent)
    if line.startswith(indent) and not (width % _TAB and rest.startswith("\t")):
        return rest
    lead = _lead(line, _SPACE_AND_QUOTES if ">" in indent else _SPACE)
    return lead.expandtabs(_TAB)[width:] + line[len(lead) :]


def indented(line: str, indent: str) -> str:
    if not line.strip():
        return indent.rstrip() + line
    if line.startswith("\t") and width_of(indent) % _TAB:
        lead = _lead(line)
        line = lead.expandtabs(_TAB) + line[len(lead) :]
    return indent + line


def _is_wrapped(line: str, enclosing: Sequence[Block]) -> bool:
    """Whether it is unindented text. Indented text goes to the box that it stands under."""
    return bool(enclosing) and _depth(line, enclosing[0]) <= 0 and is_wrapped(line)


def _depth(line: str, block: Block) -> int:
    """By how many columns the line is indented under the block's bullet."""
    inner = _within_quotes(line, block.indent)
    if ">" in block.indent and inner == line:
        return 0
    return width_of(_lead(inner)) - width_of(block.indent.rpartition(">")[2])


def _within_quotes(line: str, indent: str) -> str:
    quotes = re.match(rf"(?:\s*>){{{indent.count('>')}}}", line) if ">" in indent else None
    return line[quotes.end() :] if quotes else line


def _lead(line: str, pattern: re.Pattern[str] = _SPACE) -> str:
    return found[0] if (found := pattern.match(line)) else ""
