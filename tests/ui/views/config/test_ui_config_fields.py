"""Each kind of field, edited by keyboard at 80x24 and checked in the file's bytes."""

from pathlib import Path

import pytest

from steroids_tui.config import layers
from steroids_tui.config.schema import load_schema, parse_schema
from tests.conftest import ROOT
from tests.ui.views.config.config_form import config_form

COMMENTED = """\
# Settings for the shop.
output:
    format: 'table'   # people read it
    colors: true

backup:
    retentionDays: 30 # a month
"""


async def test_every_scalar_control_changes_only_its_own_bytes(files):
    async with config_form(files, COMMENTED) as form:
        await form.go_to("output.format")
        await form.press("enter", *"js", "enter")
        await form.go_to("output.colors")
        await form.press("space")
        await form.go_to("backup.retentionDays")
        await form.press("enter", "up", "up", "enter")
        await form.go_to("locking.taskTimeout")
        await form.press("enter", *"90m", "enter")
        await form.go_to("backup.path")
        await form.press("enter", *"no", "enter", "ctrl+s")

        assert "- format: 'table' # people read it" in form.prose
        assert "+ format: 'json' # people read it" in form.prose
        assert form.path.read_text() == COMMENTED
        await form.press("enter")

    edited = COMMENTED.replace("'table'", "'json'").replace("true", "false").replace("30", "32")
    assert form.path.read_text() == (edited + '    path: "no"\nlocking:\n    taskTimeout: 90m\n')


async def test_a_wrong_value_is_explained_as_it_is_typed_and_is_not_taken(files):
    async with config_form(files) as form:
        await form.go_to("webui.port")
        await form.press("enter", *"70000")
        assert "must be a whole number from 1 to 65535" in form.line_below("port")

        await form.press("enter", "ctrl+s")
        assert not form.has_dialog

        await form.press("backspace")
        assert "must be" not in form.text
        await form.save()
    assert form.path.read_text() == "webui:\n  port: 7000\n"


async def test_arrows_keep_a_number_within_its_bounds_and_escape_drops_the_text(files):
    async with config_form(files, "health: {threshold: 99}\n") as form:
        await form.go_to("health.threshold")
        await form.press("enter", "up", "up", "up", "enter", "enter", *"5", "escape")
        await form.save()
    assert form.path.read_text() == "health: {threshold: 100}\n"


async def test_a_list_is_added_to_edited_reordered_and_shortened(files):
    text = "projects:\n  ignored:\n    - one  # first\n    - two\n    - three\n"
    async with config_form(files, text) as form:
        await form.go_to("projects.ignored")
        await form.press("j", "J", "j", "d", "n", *"a,b", "enter", "k", "k", "enter", *"2nd", "enter")
        await form.save()
    assert form.path.read_text() == "projects:\n  ignored:\n    - 2nd\n    - one  # first\n    - a,b\n"


async def test_editing_an_inherited_list_writes_the_whole_list(files):
    async with config_form(files) as form:
        await form.go_to("projects.ignored")
        await form.press("j", "d")
        await form.save()
    default = load_schema().children["projects"].children["ignored"].default
    assert files.open().config.get("projects.ignored") == default[1:]


async def test_a_map_gets_an_entry_and_loses_one(files):
    async with config_form(files, "tui:\n  views:\n    old: is:locked\n") as form:
        await form.go_to("tui.views")
        await form.press("n", *"mine", "enter", *"by:human", "enter", "k", "d")
        await form.save()
    assert form.path.read_text() == "tui:\n  views:\n    mine: by:human\n"


async def test_reset_removes_the_key_and_shows_what_is_inherited(files, home):
    async with config_form(
        files, "disputes:\n  timeoutDays: 2\nx-note: kept\n", "disputes: {timeoutDays: 9}"
    ) as form:
        await form.go_to("disputes.timeoutDays")
        assert "In effect: 2, from the project's file · Default: 7" in form.prose
        await form.press("d")
        assert "Once saved: 9, from the global file" in form.prose
        await form.press("d")
        assert "does not set" in form.notice
        await form.save()
    assert form.path.read_text() == "x-note: kept\n"


async def test_undo_and_redo_step_through_unsaved_edits(files):
    async with config_form(files) as form:
        await form.go_to("output.colors")
        await form.press("space")
        await form.go_to("output.verbose")
        await form.press("space", "u", "u", "ctrl+r")
        await form.save()
    assert form.path.read_text() == "output:\n  colors: false\n"


async def test_a_setting_added_to_the_schema_is_a_working_validated_field(files, monkeypatch):
    added = """
oven:
  _category: Oven
  heat: {_type: integer, _min: 50, _max: 250, _default: 180, _description: How hot.}
"""
    schema = parse_schema((ROOT / "config-schema.yaml").read_text() + added)
    monkeypatch.setattr(layers, "load_schema", lambda: schema)
    async with config_form(files) as form:
        await form.press("/", *"how", "space", *"hot", "enter")
        assert "How hot. In effect: 180" in form.prose
        await form.press("enter", *"300")
        assert "from 50 to 250" in form.line_below("heat")
        await form.press("backspace", "backspace", "backspace", *"220")
        await form.save()
    assert form.path.read_text() == "oven:\n  heat: 220\n"


@pytest.mark.parametrize(
    "module", sorted((ROOT / "steroids_tui/ui/views/config").glob("*.py")), ids=lambda path: path.name
)
def test_the_form_names_no_setting(module: Path):
    source = module.read_text()
    assert [setting.key for setting in load_schema().settings() if f'"{setting.key}"' in source] == []


async def test_an_agents_command_is_typed_as_one_line(files):
    async with config_form(files, "ai:\n  coder:\n    command: [old, two words]\n") as ui:
        await ui.go_to("ai.coder.command")
        assert "old 'two words'" in ui.line_with("command")
        await ui.press("enter", *"""run --tools a,b "it's >1""")
        assert "no closing quotation" in ui.prose
        await ui.press(*'" | tee')
        assert "no shell" in ui.prose
        await ui.press(*["backspace"] * 5, "enter")
        await ui.save()
    assert files.open().config.written(("ai", "coder", "command")) == ["run", "--tools", "a,b", "it's >1"]
