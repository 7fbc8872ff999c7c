import inspect

import pytest
from textual.widget import Widget

from steroids_tui.config.action_table import DEFAULT_ACTIONS
from steroids_tui.ui.input.dispatch import HANDLERS, Commands
from steroids_tui.ui.input.keys import ACTIONS, key_label
from tests.builders import task
from tests.ui.driver import opened
from tests.ui.sources import classes_of, ui_modules


async def test_help_footer_and_palette_are_made_from_the_table(files):
    async with opened(files.write([task("a", status="review")]), size=(100, 250)) as ui:
        for action in (ACTIONS[name] for name in ("review", "approve", "reject", "status", "help")):
            assert f"{key_label(action.keys[0])} {action.hint}" in ui.footer
        await ui.press("?")
        help_text = ui.prose
        for action in ACTIONS.values():
            is_lacking = bool(action.change and ui.app.session.forbids(action.change))
            assert (" ".join([*map(key_label, action.keys), action.description]) in help_text) != is_lacking
        assert "Restart the task" not in help_text

        await ui.press("escape", "ctrl+p", *"skip")
        assert "Skip the task" not in ui.text
        await ui.press("ctrl+u", *"appro")
        assert "Approve a" in ui.prose
        await ui.press("enter")
        assert files.column("status") == ["completed"]
        assert "Approve" not in ui.footer


@pytest.mark.parametrize(
    ("version", "reason"), [(1, "Start without --read-only"), (2, "Update steroids-tui")]
)
async def test_a_read_only_project_offers_no_change_and_says_why(files, version, reason):
    files.save({"version": version, "tasks": [task("a", status="review"), task("b")]})
    before = files.every_byte()
    async with opened(files, read_only=version == 1) as ui:
        assert "read-only" in ui.lines[0]
        assert not [
            action
            for action in ACTIONS.values()
            if action.change and action.hint and action.hint in ui.footer
        ]
        for keys in [*"ax!snemJd", "hn", "2c"]:
            await ui.press(*keys)
            assert reason in ui.notice
    assert files.every_byte() == before


def test_every_row_has_a_handler_and_every_handler_a_row():
    ui_modules()
    assert {handler.action for handler in HANDLERS.values()} == set(DEFAULT_ACTIONS.values())


def test_every_handler_is_registered_and_can_be_reached():
    for kind in (kind for module in ui_modules() for kind in classes_of(module)):
        methods = {name: member for name, member in vars(kind).items() if inspect.isfunction(member)}
        handlers = {name: HANDLERS[method] for name, method in methods.items() if method in HANDLERS}
        assert {name for name in methods if name.startswith("do_")} == handlers.keys(), kind
        assert all(name == f"do_{handler.action.name}" for name, handler in handlers.items()), kind
        assert not handlers or issubclass(kind, Widget | Commands), kind
