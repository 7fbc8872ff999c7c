"""The app's own themes. Textual's built-in ones work too."""

from dataclasses import replace

from rich.terminal_theme import TerminalTheme
from textual.color import Color
from textual.theme import BUILTIN_THEMES, Theme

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
# For a log's own colours. The usual yellow and white cannot be read on light paper.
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
