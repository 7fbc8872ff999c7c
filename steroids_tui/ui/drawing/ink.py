"""The styles that lines are drawn with, by role, for one theme."""

from rich.style import Style
from textual.color import Color
from textual.theme import Theme

from steroids_tui.model.tasks import Stage

_STAGE_ROLES = {
    Stage.TODO: "muted",
    Stage.DOING: "primary",
    Stage.REVIEW: "warning",
    Stage.STUCK: "error",
    Stage.DONE: "success",
}
_HUES = ("primary", "secondary", "accent", "success", "warning", "error")


class Ink:
    """The styles that lines are drawn with, by role, for one theme.

    A role is one or more of the names here, such as `error bold`. A stage is a role too.
    """

    def __init__(self, theme: Theme) -> None:
        styles = _terminal_styles(theme) if theme.ansi else _colour_styles(theme)
        styles |= {stage.value: styles[role] for stage, role in _STAGE_ROLES.items()}
        styles |= {name: Style.parse(name) for name in ("bold", "italic", "underline")}
        self._styles = styles

    def __getitem__(self, role: str) -> Style:
        if role not in self._styles:
            self._styles[role] = Style.combine(self._styles[name] for name in ("text", *role.split()))
        return self._styles[role]


def _colour_styles(theme: Theme) -> dict[str, Style]:
    colours = theme.to_color_system().generate()
    paper, text = Color.parse(colours["background"]), Color.parse(colours["foreground"])
    hues = {name: Color.parse(colours[name]) for name in _HUES}

    def ink(colour: Color) -> Style:
        return Style(color=(paper + colour).rich_color)

    def wash(colour: Color, strength: float) -> Style:
        return Style(bgcolor=paper.blend(colour, strength, alpha=1).rich_color)

    return {
        **{name: ink(colour) for name, colour in hues.items()},
        "text": ink(text),
        "muted": ink(text.blend(paper, 0.28 if theme.dark else 0.26)),
        "faint": ink(text.blend(paper, 0.72)),
        "cursor": wash(hues["primary"], 0.24 if theme.dark else 0.16),
        "resting": wash(text, 0.08),
        "added": wash(hues["success"], 0.13),
        "removed": wash(hues["error"], 0.13),
    }


def _terminal_styles(theme: Theme) -> dict[str, Style]:
    """The styles for the terminal's own palette. It cannot be blended, so attributes stand in."""
    return {
        **{
            name: Style(color=Color.parse(getattr(theme, name) or theme.primary).rich_color) for name in _HUES
        },
        "text": Style(color="default"),
        "muted": Style(dim=True),
        "faint": Style(dim=True),
        "cursor": Style(color="default", reverse=True, dim=False),
        "resting": Style(bold=True, underline=True),
        "added": Style(color="green"),
        "removed": Style(color="red"),
    }
