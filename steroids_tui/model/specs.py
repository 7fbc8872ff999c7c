"""The part of a spec that a task's `sourceFile` points to."""

import re
import unicodedata
from collections.abc import Iterator
from difflib import get_close_matches
from functools import lru_cache
from itertools import islice, zip_longest
from typing import NamedTuple
from urllib.parse import unquote

from steroids_tui.model.text import caseless, matcher, normalized

_LINE_RANGE = re.compile(r"L(\d{1,9})(?:C\d+)?(?:-L?(\d{1,9})(?:C\d+)?)?")
_EXPLICIT_ANCHOR = re.compile(
    r"""<(?:a|[hH][1-6])\s(?:[^<>]*?\s)?(?:id|name)=["']?((?<=["'])[^"']+|[^\s"'<>]+)["']?|\{#([^}\s]+)\}"""
)
_LONE_ANCHORS = re.compile(r"(?:</?a\b[^<>]*>\s*)+")
# A heading is the last choice. The others pass over text in which its tags mean nothing.
_HTML_HEADING = (
    r"(?is)<!--.*?(?:-->|\Z)|<(?P<raw>pre|script|style|textarea)\b.*?(?:</(?P=raw)|\Z)|`++[^`\n]*+`+|\\<"
    r"|<h(?P<level>[1-6])(?:\s[^<>]*+)?>(?P<inner>(?:(?!</?h[1-6]).){0,2000}+)</h[1-6]"
)
# What chooses an emoji's look. It stays in GitHub's anchor, where nobody sees it.
_INVISIBLE = dict.fromkeys((0xFE0E, 0xFE0F))
_FRONT_MATTER = re.compile(r"---\n.*?\n(?:---|\.\.\.)\n", re.DOTALL)
# Parsing inline markup takes more than linear time, and any heading costs some.
_LONGEST_HEADING = 500
MOST_HEADINGS = 10_000
_MOST_SEARCHED_LINES = 100_000


class Excerpt(NamedTuple):
    text: str = ""
    first_line: int = 1
    is_markdown: bool = True
    # Why this is not what the link asked for, if it is not.
    problem: str = ""


class Heading(NamedTuple):
    line: int
    level: int
    slug: str
    explicit_anchors: tuple[str, ...]
    title: str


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
    headings = headings_of("\n".join(lines[:_MOST_SEARCHED_LINES]))
    matches = _find_headings(headings, anchor)
    if len(matches) > 1:
        choices = " or ".join(f"#{heading.slug}" for heading in matches[:3])
        return Excerpt(text, 1, is_markdown, f"#{anchor} could be {choices}; this is the whole file.")
    found = matches[0] if matches else None
    if found is None and (len(lines) > _MOST_SEARCHED_LINES or len(headings) == MOST_HEADINGS):
        limit = f"the first {_MOST_SEARCHED_LINES:,} lines and {MOST_HEADINGS:,} headings"
        return Excerpt(text, 1, is_markdown, f"#{anchor} is not within {limit}; this is the whole file.")
    if found is None:
        close = get_close_matches(_slug(anchor), [heading.slug for heading in headings], n=1)
        hint = f" (the nearest is #{close[0]})" if close else ""
        return Excerpt(text, 1, is_markdown, f"There is no heading #{anchor}{hint}; this is the whole file.")
    ends = (other.line for other in headings if other.line > found.line and other.level <= found.level)
    return Excerpt("\n".join(lines[found.line : next(ends, len(lines))]), found.line + 1, is_markdown)


def anchors_of(text: str) -> list[str]:
    """The anchor of each heading, in their order."""
    lines = re.split(r"\r\n?|\n", text.removesuffix("\n"))
    return [heading.slug for heading in headings_of("\n".join(lines[:_MOST_SEARCHED_LINES])) if heading.slug]


def _find_headings(headings: tuple[Heading, ...], anchor: str) -> list[Heading]:
    """The headings that fit best. People type anchors by hand, so each try forgives more than the last."""
    for heading in headings:
        if anchor == heading.slug or anchor in heading.explicit_anchors:
            return [heading]
    visible, loose = _visible(anchor), _loose(anchor)
    if not loose:
        return []
    fits = matcher(loose, whole=True)
    return (
        [heading for heading in headings if _visible(heading.slug) == visible]
        or [heading for heading in headings if _loose(heading.slug) == loose]
        or [heading for heading in headings if fits(_loose(heading.slug))]
    )


def _slug(title: str) -> str:
    """A heading's anchor, as GitHub makes it: its letters, marks, digits, hyphens and underscores."""
    return re.sub(r"[^a-z0-9_-]", _in_slug, title.strip().lower().replace(" ", "-"))


def _in_slug(character: re.Match[str]) -> str:
    category = unicodedata.category(character[0])
    return character[0] if category[0] in "LM" or category in ("Nd", "Nl", "Pc") else ""


def _visible(anchor: str) -> str:
    return normalized("NFC", _slug(anchor).translate(_INVISIBLE))


def _loose(anchor: str) -> str:
    return re.sub(r"[-_]+", "-", caseless(_visible(anchor))).strip("-")


@lru_cache(maxsize=8)
def headings_of(text: str) -> tuple[Heading, ...]:
    repeats: dict[str, int] = {}
    headings = []
    for line, level, source, title in islice(_scan_headings(text), MOST_HEADINGS):
        slug = first = _slug(_EXPLICIT_ANCHOR.sub("", title))
        while slug in repeats:
            repeats[first] += 1
            slug = f"{first}-{repeats[first]}"
        repeats[slug] = 0
        anchors = tuple(html or braces for html, braces in _EXPLICIT_ANCHOR.findall(source))
        headings.append(Heading(line, level, slug, anchors, _EXPLICIT_ANCHOR.sub("", title)))
    return tuple(headings)


def _scan_headings(text: str) -> Iterator[tuple[int, int, str, str]]:
    from markdown_it import MarkdownIt  # Slow to import, and not needed for the first frame.

    if front := _FRONT_MATTER.match(text):
        text = "\n" * front[0].count("\n") + text[front.end() :]
    # Only the headings' inline markup is parsed, which is most of the cost of a long file.
    tokens, inline = MarkdownIt().disable("inline").parse(text), MarkdownIt()
    above = ""
    for token, content in zip_longest(tokens, tokens[1:]):
        if token.type == "heading_open" and token.map:
            source = content.content[:_LONGEST_HEADING]
            parts = inline.parseInline(source)[0].children or []
            title = "".join(part.content for part in parts if part.type in ("text", "code_inline"))
            yield token.map[0], int(token.tag[1]), above + source, title
        elif token.content:
            if token.type in ("html_block", "inline") and token.map and "</h" in token.content.lower():
                yield from _html_headings(token.content, token.map[0], above)
            # An anchor that stands alone just above a heading names that heading.
            is_anchor = len(token.content) <= _LONGEST_HEADING and _LONE_ANCHORS.fullmatch(token.content)
            above = token.content if is_anchor else ""


def _html_headings(markup: str, line: int, above: str) -> Iterator[tuple[int, int, str, str]]:
    from html import unescape

    start = end = 0
    for match in re.finditer(_HTML_HEADING, markup):
        if match["level"]:
            line += markup.count("\n", start, match.start())
            before = (above + markup[end : match.start()])[-_LONGEST_HEADING:]
            anchors = re.search(rf"{_LONE_ANCHORS.pattern}\Z", before)
            source = (anchors[0] if anchors else "") + match[0][:_LONGEST_HEADING]
            title = unescape(re.sub(r"<[^<>]*>", "", match["inner"]))[:_LONGEST_HEADING]
            yield line, int(match["level"]), source, re.sub(r"\s*\n\s*", " ", title)
            start, end, above = match.start(), match.end(), ""
