"""Outside text in Markdown and in chat messages, where it must stay text and notify nobody."""

import re

from steroids_tui.model.text import clean_line

_WORD_JOINER = "\u2060"
# GitHub, Slack and Discord find "@name" and "closes #12" after escapes are read, so no backslash stops them.
_REFERENCE = re.compile(r"(?:(?<![A-Za-z0-9])@(?=\w)|#(?=\d))")
_MARK = re.compile(r"[\\`*\[\]<>~|]|&(?=#?\w+;)|\$(?!\d)|(?<![^\W_])_|_(?![^\W_])|^[#+-]|^\d+(?=[.)](?: |$))")
_ESCAPE_OR_HEADING = re.compile(r"\\([!-/:-@\[-`{-~])|^#+ ", re.MULTILINE)
_HEADING = re.compile(r"^#{1,6} (.+?):?$", re.MULTILINE)
_BOLD = re.compile(r"(?<![\w*])\*\*(?=[^\s*])([^*\n]*[^\s*])\*\*(?![\w*])")
# With the indented lines that carry it on.
_LIST_ITEM = re.compile(r"^ *[-*+] (.*(?:\n +[^-*+\s].*)*)", re.MULTILINE)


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


def as_paragraph(markdown: str) -> str:
    """An agent's words on one line, without the marks that make sense only on lines of their own."""

    def clause(item: re.Match[str]) -> str:
        words = item[1].rstrip()
        return words if words.endswith((*".,:;!?",)) or item.end() == len(item.string) else f"{words};"

    plain = _HEADING.sub(r"\1:", _BOLD.sub(r"\1", markdown.strip()))
    return " ".join(_LIST_ITEM.sub(clause, plain).split())
