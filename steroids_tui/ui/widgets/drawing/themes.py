"""The app's own themes, and the styles that any theme gives to drawn lines. Textual's themes work too."""

from dataclasses import replace

from rich.style import Style
from rich.terminal_theme import TerminalTheme
from textual.color import Color
from textual.theme import BUILTIN_THEMES, Theme

from steroids_tui.model.tasks import Stage

DARK = Theme(
    name="dark",
    background="#14161c",
    surface="#1c1f28",
    panel="#262a36",
    foreground="#d6dae4",
    primary="#7fa6f5",
    secondary="#6cc7d6",
    accent="#c4a0f5",
    success="#8fce86",
    warning="#e6b866",
    error="#f2808a",
    variables={"border-blurred": "#3b4152", "text-muted": "#a0a5b1"},
)
LIGHT = Theme(
    name="light",
    dark=False,
    background="#fbfaf8",
    surface="#f0eeea",
    panel="#e5e3de",
    foreground="#262a33",
    primary="#2857bd",
    secondary="#0b687c",
    accent="#7a3fc0",
    success="#226c2a",
    warning="#875400",
    error="#b62535",
    variables={"border-blurred": "#c2c1bf", "text-muted": "#595d66"},
)
_LIGHT_HUES = [
    Color.parse(colour or "").rgb
    for colour in (
        LIGHT.foreground,
        LIGHT.error,
        LIGHT.success,
        LIGHT.warning,
        LIGHT.primary,
        LIGHT.accent,
        LIGHT.secondary,
        "#595d66",
    )
]
# For a log's own colours. The usual yellow and white cannot be read on a light background.
LIGHT_LOG_COLOURS = TerminalTheme(Color.parse(LIGHT.background or "").rgb, _LIGHT_HUES[0], _LIGHT_HUES)
_ANSI = BUILTIN_THEMES["ansi-dark"]
TERMINAL = replace(
    _ANSI,
    name="terminal",
    # Plain blue is too dark to read in many palettes.
    primary="ansi_cyan",
    secondary="ansi_bright_blue",
    accent="ansi_magenta",
    variables={**_ANSI.variables, "border-blurred": "ansi_bright_black"},
)
THEMES = (DARK, LIGHT, TERMINAL)

_STAGE_ROLES = {
    Stage.TODO: "muted",
    Stage.DOING: "primary",
    Stage.REVIEW: "warning",
    Stage.STUCK: "error",
    Stage.DONE: "success",
}
_HUES = ("primary", "secondary", "accent", "success", "warning", "error")


class ThemeStyles:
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
    background, text = Color.parse(colours["background"]), Color.parse(colours["foreground"])
    hues = {name: Color.parse(colours[name]) for name in _HUES}

    def foreground(colour: Color) -> Style:
        return Style(color=(background + colour).rich_color)

    def wash(colour: Color, strength: float) -> Style:
        return Style(bgcolor=background.blend(colour, strength, alpha=1).rich_color)

    return {
        **{name: foreground(colour) for name, colour in hues.items()},
        "text": foreground(text),
        "muted": foreground(text.blend(background, 0.28 if theme.dark else 0.26)),
        "faint": foreground(text.blend(background, 0.72)),
        "cursor": wash(hues["primary"], 0.24 if theme.dark else 0.16),
        "resting": wash(text, 0.08),
        "added": wash(hues["success"], 0.13),
        "removed": wash(hues["error"], 0.13),
        "added_word": wash(hues["success"], 0.3 if theme.dark else 0.27),
        "removed_word": wash(hues["error"], 0.32 if theme.dark else 0.27),
        "match": foreground(background) + wash(hues["warning"], 1),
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
        "added_word": Style(color="green", bold=True, underline=True),
        "removed_word": Style(color="red", bold=True, underline=True),
        "match": Style(color="yellow", reverse=True, dim=False),
    }
