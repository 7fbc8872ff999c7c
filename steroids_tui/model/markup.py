"""Outside text in Markdown and in chat messages, where it must stay text and notify nobody."""

import re

from steroids_tui.model.text import clean_line

_WORD_JOINER = "\u2060"
# GitHub, Slack and Discord find "@name" and "closes #12" after escapes are read, so no backslash stops them.
_REFERENCE = re.compile(r"(?:(?<![A-Za-z0-9])@(?=\w)|#(?=\d))")
_MARK = re.compile(r"[\\`*\[\]<>~|]|&(?=#?\w+;)|\$(?!\d)|(?<![^\W_])_|_(?![^\W_])|^[#+-]|^\d+(?=[.)](?: |$))")
_ESCAPE_OR_HEADING = re.compile(r"\\([!-/:-@\[-`{-~])|^#+ ", re.MULTILINE)


def without_mentions(text: str) -> str:
    """The text with an invisible character inside each mention of a person or an issue."""
    return _REFERENCE.sub(lambda found: found[0] + _WORD_JOINER, text)


def markdown_text(text: str) -> str:
    """One line of Markdown that shows the text as it is."""
    line = " ".join(clean_line(text).split())
    return without_mentions(
        _MARK.sub(lambda mark: f"{mark[0]}\\" if mark[0].isdecimal() else f"\\{mark[0]}", line)
    )


def without_markdown(markdown: str) -> str:
    """Headings and lists of `markdown_text`, for a reader that knows no Markdown."""
    return _ESCAPE_OR_HEADING.sub(lambda found: found[1] or "", markdown)
