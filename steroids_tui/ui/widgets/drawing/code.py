"""Syntax highlighting in the theme's own colours."""

from functools import lru_cache
from pathlib import PurePath
from typing import Any

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename, get_lexer_by_name
from pygments.token import Token
from pygments.util import ClassNotFound

from steroids_tui.ui.widgets.drawing.lines import Span

_TOKEN_ROLES = {
    Token.Comment: "muted",
    Token.Keyword: "accent",
    Token.Operator.Word: "accent",
    Token.Literal.String: "success",
    Token.Literal.Number: "warning",
    Token.Name.Function: "primary",
    Token.Name.Class: "primary",
    Token.Name.Tag: "primary",
    Token.Name.Builtin: "secondary",
    Token.Name.Decorator: "secondary",
    Token.Name.Attribute: "secondary",
    Token.Generic.Heading: "primary",
    Token.Generic.Subheading: "primary",
}
CODE_ROLES = ("text", *_TOKEN_ROLES.values())
# Some lexers take quadratic time on a minified line.
_LONGEST_LINE = 500


@lru_cache(maxsize=1024)
def kind_of_file(path: str) -> str:
    """A name that stands for all the files of the same language."""
    name = PurePath(path)
    return f"file{name.suffix}" if name.suffix else name.name


def language_of(path: str) -> str:
    return _language_of_name(kind_of_file(path))


def highlight(code: str, language: str) -> list[list[Span]]:
    """One list of spans for each line of the code."""
    plain = code.split("\n")
    lexer = _lexer(language)
    if lexer is None or max(map(len, plain)) > _LONGEST_LINE:
        return [[(line, "text")] for line in plain]
    lines: list[list[Span]] = [[]]
    for token, text in lexer.get_tokens(code):
        for index, part in enumerate(text.split("\n")):
            if index:
                lines.append([])
            lines[-1].append((part, _role(token)))
    return lines[: len(plain)]


@lru_cache(maxsize=256)
def _language_of_name(name: str) -> str:
    found = find_lexer_class_for_filename(name)
    language = found.aliases[0] if found and found.aliases else ""
    _lexer(language)  # Compiled now, by the thread that loads, so that drawing never waits for it.
    return language


@lru_cache(maxsize=64)
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language, stripnl=False) if language not in ("", "text") else None
    except ClassNotFound:
        return None


@lru_cache(maxsize=512)
def _role(token: Any) -> str:
    return "text" if token is None else _TOKEN_ROLES.get(token) or _role(token.parent)
