"""Markdown as plain terminal lines, so that a long spec costs no widgets."""

import io
from functools import lru_cache
from typing import ClassVar

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown, MarkdownElement
from rich.segment import Segment
from rich.text import Text
from rich.theme import Theme
from textual.strip import Strip

from steroids_tui.model.text import clean, clean_line
from steroids_tui.ui.widgets.drawing.code import CODE_ROLES, highlight
from steroids_tui.ui.widgets.drawing.themes import ThemeStyles

# With HTML off, `<tag>` in a spec is shown and not swallowed.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
_ROLES = {
    "paragraph": "text",
    "h1": "primary bold underline",
    **dict.fromkeys(("h2", "h3"), "primary bold"),
    **dict.fromkeys(("h4", "h5", "h6"), "bold"),
    **dict.fromkeys(("code", "link", "link_url"), "secondary"),
    **dict.fromkeys(("block_quote", "item.bullet", "item.number", "list"), "muted"),
    **dict.fromkeys(("hr", "table.border"), "faint"),
    "table.header": "bold",
}


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for line in highlight(str(self.text).rstrip(), self.lexer_name):
            parts = ((text, console.get_style(f"code.{role}")) for text, role in line)
            yield Text.assemble("  ", *parts, overflow="fold")


class _Spec(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = {
        **Markdown.elements,
        "heading_open": _Heading,
        "fence": _Code,
        "code_block": _Code,
    }

    def __init__(self, text: str) -> None:
        super().__init__("", hyperlinks=False)
        self.parsed = _PARSER.parse(text)


@lru_cache(maxsize=64)
def render_markdown(text: str, styles: ThemeStyles, width: int) -> list[Strip]:
    named = {f"markdown.{name}": styles[role] for name, role in _ROLES.items()}
    named |= {f"code.{role}": styles[role] for role in CODE_ROLES}
    console = Console(file=io.StringIO(), width=max(width, 8), theme=Theme(named), emoji=False, markup=False)
    lines = console.render_lines(_Spec(clean(text)), pad=False)
    # Cleaned again, because an entity such as &#x202e; has only now become a character.
    strips = [Strip([Segment(clean_line(part.text), part.style) for part in line]) for line in lines]
    # Rich pads lists and tables with blank lines of their own; a small pane has no room for those.
    blank = [not strip.text.strip() for strip in strips]
    return [
        strip for index, strip in enumerate(strips) if not (blank[index] and (index == 0 or blank[index - 1]))
    ]
