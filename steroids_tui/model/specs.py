"""The part of a spec that a task's `sourceFile` points to."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple
from urllib.parse import unquote

from steroids_tui.model.text import fold

_LINE_RANGE = re.compile(r"L(\d{1,9})(?:C\d+)?(?:-L?(\d{1,9})(?:C\d+)?)?")
_EXPLICIT_ANCHOR = re.compile(r"""<a\s[^<>]*?(?:id|name)=["']([^"']+)["']|\{#([^}\s]+)\}""")
_LONE_ANCHORS = re.compile(r"(?:</?a\b[^<>]*>\s*)+")
_FRONT_MATTER = re.compile(r"---\n.*?\n(?:---|\.\.\.)\n", re.DOTALL)
# Parsing inline markup takes more than linear time, and any heading costs some.
_LONGEST_HEADING = 500
_MOST_HEADINGS = 10_000
_MOST_SEARCHED_LINES = 100_000


class Excerpt(NamedTuple):
    text: str = ""
    first_line: int = 1
    is_markdown: bool = True
    # Why this is not what the link asked for, if it is not.
    problem: str = ""


class _Heading(NamedTuple):
    line: int
    level: int
    slug: str
    explicit_anchors: tuple[str, ...]


def split_source(source_file: str) -> tuple[str, str]:
    """`docs/SPEC.md#login` as the path and the anchor."""
    path, separator, anchor = source_file.strip().rpartition("#")
    return (path, unquote(anchor)) if separator else (source_file.strip(), "")


def excerpt_of(text: str, anchor: str, *, is_markdown: bool) -> Excerpt:
    """A heading's whole subtree, a range such as `L10-L20`, or with no anchor the whole text."""
    text = re.sub(r"\r\n?", "\n", text)
    if not anchor:
        return Excerpt(text, 1, is_markdown)
    lines = text.removesuffix("\n").split("\n")
    if span := _LINE_RANGE.fullmatch(anchor):
        first, last = sorted((max(int(span[1]), 1), max(int(span[2] or span[1]), 1)))
        if first > len(lines):
            return Excerpt(text, 1, is_markdown, f"The file ends at line {len(lines)}; this is all of it.")
        return Excerpt("\n".join(lines[first - 1 : last]), first, is_markdown)
    headings = _headings("\n".join(lines[:_MOST_SEARCHED_LINES]))
    found = _find_heading(headings, anchor)
    if found is None and (len(lines) > _MOST_SEARCHED_LINES or len(headings) == _MOST_HEADINGS):
        limit = f"the first {_MOST_SEARCHED_LINES:,} lines and {_MOST_HEADINGS:,} headings"
        return Excerpt(text, 1, is_markdown, f"#{anchor} is not within {limit}; this is the whole file.")
    if found is None:
        close = get_close_matches(_slug(anchor), [heading.slug for heading in headings], n=1)
        hint = f" (the nearest is #{close[0]})" if close else ""
        return Excerpt(text, 1, is_markdown, f"There is no heading #{anchor}{hint}; this is the whole file.")
    ends = (other.line for other in headings if other.line > found.line and other.level <= found.level)
    return Excerpt("\n".join(lines[found.line : next(ends, len(lines))]), found.line + 1, is_markdown)


def _find_heading(headings: tuple[_Heading, ...], anchor: str) -> _Heading | None:
    for heading in headings:
        if anchor == heading.slug or anchor in heading.explicit_anchors:
            return heading
    # People type anchors by hand: forgive case, accents, spaces and doubled hyphens.
    wanted = _loose(anchor)
    return next((heading for heading in headings if wanted and _loose(heading.slug) == wanted), None)


def _slug(title: str) -> str:
    """A heading's anchor, as GitHub makes it."""
    return re.sub(r"[^\w\- ]", "", title.strip().lower()).replace(" ", "-")


def _loose(anchor: str) -> str:
    return re.sub(r"[-_]+", "-", _slug(fold(anchor))).strip("-")


@lru_cache(maxsize=8)
def _headings(text: str) -> tuple[_Heading, ...]:
    repeats: dict[str, int] = {}
    headings = []
    for line, level, source, title in islice(_scan_headings(text), _MOST_HEADINGS):
        slug = first = _slug(_EXPLICIT_ANCHOR.sub("", title))
        while slug in repeats:
            repeats[first] += 1
            slug = f"{first}-{repeats[first]}"
        repeats[slug] = 0
        anchors = tuple(html or braces for html, braces in _EXPLICIT_ANCHOR.findall(source))
        headings.append(_Heading(line, level, slug, anchors))
    return tuple(headings)


def _scan_headings(text: str) -> Iterator[tuple[int, int, str, str]]:
    from markdown_it import MarkdownIt  # Slow to import, and not needed for the first frame.

    if front := _FRONT_MATTER.match(text):
        text = "\n" * front[0].count("\n") + text[front.end() :]
    # Only the headings' inline markup is parsed, which is most of the cost of a long file.
    tokens, inline = MarkdownIt().disable("inline").parse(text), MarkdownIt()
    above = ""
    for token, content in pairwise(tokens):
        if token.type == "heading_open" and token.map:
            source = content.content[:_LONGEST_HEADING]
            parts = inline.parseInline(source)[0].children or []
            title = "".join(part.content for part in parts if part.type in ("text", "code_inline"))
            yield token.map[0], int(token.tag[1]), above + source, title
        elif token.content:
            # An anchor that stands alone just above a heading names that heading.
            is_anchor = len(token.content) <= _LONGEST_HEADING and _LONE_ANCHORS.fullmatch(token.content)
            above = token.content if is_anchor else ""
