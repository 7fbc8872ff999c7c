from pathlib import Path

import pytest
from textual import events
from textual.color import Color

from steroids_tui.config.action_table import PLACES
from steroids_tui.ui.input.dispatch import available_actions
from steroids_tui.ui.input.keys import use_keys
from steroids_tui.ui.widgets.drawing.themes import DARK, LIGHT, ThemeStyles
from tests.builders import dispute, lock, task
from tests.ui.driver import opened


@pytest.fixture
def own_config(files):
    path = Path.home() / ".steroids" / "config.yaml"
    path.parent.mkdir(exist_ok=True)
    yield path
    use_keys({})


async def test_keys_follow_the_global_file(files, own_config):
    async with opened(files.write([task("a", status="review"), task("b", status="review")])) as ui:
        own_config.write_text("tui: {keys: {approve: A, undo: f2, palette: ':', delete: j}}\n")
        await ui.sees("tui.keys.delete clashes with down")
        assert "A Approve" in ui.footer
        ui.app.post_message(events.Key("alt+A", "A"))
        await ui.press("a", "j")
        assert (files.column("status"), ui.has_dialog) == (["review", "review"], False)
        await ui.press("A")
        assert files.column("status") == ["review", "completed"]
        assert "f2 undoes" in ui.prose

        await ui.press("/", ":")
        assert not ui.has_dialog
        await ui.press("escape", ":", *"approve")
        assert "Approve A" in ui.prose
        await ui.press("escape", "?")
        assert "A Approve" in ui.prose
        await ui.press("?")
        own_config.write_text("")
        await ui.sees("u Undo")


async def test_what_is_in_reach_at_once_is_known_to_the_check_for_clashes(files):
    files.write([task("a", status="review"), task("b")], disputes=[dispute("d", "b")])
    async with opened(files) as ui:
        for key in ("j", "h", "l", "/", "escape", "b", "b", "enter", "2", "3", "4", "5", "R", "l"):
            await ui.press(key)
            in_reach = {one.action.name for one in available_actions(ui.app.screen)}
            assert min((in_reach - names for names in PLACES.values()), key=len) == set(), key


async def test_a_theme_is_previewed_and_remembered(files, own_config):
    own_config.write_text("# Mine.\n")
    async with opened(files.write([task("a")])) as ui:
        await ui.choose("theme")
        await ui.press("down")
        assert ui.app.theme == "light"
        await ui.press("escape")
        assert (ui.app.theme, own_config.read_text()) == ("dark", "# Mine.\n")

        await ui.choose("theme")
        await ui.type("nord")
        assert ui.app.theme == "nord"
        await ui.press("enter")
        assert own_config.read_text() == "# Mine.\ntui:\n  theme: nord\n"
        assert "Saved the theme" in ui.notice


async def test_the_bell_rings_once_for_each_new_need(files):
    rings = []

    async def rings_after(title, **fields):
        files.write([task("a", status="review"), task("b"), task("c", title, **fields)])
        await ui.sees(title)
        return len(rings)

    files.write([task("a", status="review"), task("b"), task("c")])
    async with opened(files, settings=["tui.notify=true"]) as ui:
        ui.app.bell = lambda: rings.append(True)
        assert await rings_after("Handed in", status="review") == 1
        assert await rings_after("Being read", status="review", lock=lock()) == 1
        assert await rings_after("Let go", status="review") == 1
        assert await rings_after("Reworked", status="in_progress") == 1
        assert await rings_after("Back again", status="review") == 2
        ui.app.main.tasks.task_list.move_to_key("b")
        await ui.press("s", "r")
        assert (files.column("status")[1], len(rings)) == ("review", 2)


async def test_without_colour_the_focus_has_a_shape(files, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with opened(files.write([task("a")])) as ui:
        assert "┏━ Tasks" in ui.text
        assert ui.text.count("┏") == 1
        await ui.press("n", "tab")
        labels = ui.app.screen.query(".label")
        assert [str(one.content).strip() for one in labels if one.styles.text_style.underline] == ["Spec"]


def luminance(colour):
    parts = (part / 255 for part in Color.from_rich_color(colour).rgb)
    red, green, blue = (
        part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@pytest.mark.parametrize("theme", [DARK, LIGHT], ids=lambda theme: theme.name)
def test_text_meets_wcag_aa_on_every_background(theme):
    styles = ThemeStyles(theme)
    backgrounds = {name: styles[name].bgcolor for name in ("cursor", "resting", "added", "removed")}
    backgrounds |= {name: Color.parse(getattr(theme, name)).rich_color for name in ("background", "panel")}
    weak = {}
    for role in ("text", "muted", "primary", "secondary", "accent", "success", "warning", "error"):
        for name, background in backgrounds.items():
            darker, lighter = sorted(map(luminance, (styles[role].color, background)))
            if (ratio := (lighter + 0.05) / (darker + 0.05)) < 4.5:
                weak[role, name] = round(ratio, 2)
    assert not weak, str(weak)
