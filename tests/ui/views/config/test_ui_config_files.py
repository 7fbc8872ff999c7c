"""The form and its two files: layers, leaving, and changes on disk."""

import sys

from tests.ui.views.config.config_form import config_form


async def test_what_applies_comes_first_and_changed_only_hides_the_rest(files):
    async with config_form(
        files, "git: {remote: upstream}\nbackup: {enabled: false}\n", size=(140, 40)
    ) as form:
        assert "Categories" in form.text
        await form.press("c")
        assert form.text.index(" enabled ") < form.text.rindex("Other formats") < form.text.index(" remote ")
        assert "retentionDays" not in form.text
        await form.press("G")
        assert "Only steroids-cli reads this." in form.prose

        await form.press("escape", "h", "g", "j", "l")
        assert "output.format" in form.text


async def test_steroids_clis_settings_are_folded_away_unless_set_or_sought(files):
    async with config_form(files, "git: {remote: upstream}\n", size=(80, 24)) as form:
        await form.press("G")
        assert "upstream" in form.text and "prAssignees" not in form.text
        await form.press("k", "d", "n", "J", "enter", "G")
        assert "webhookSecretEnvVar" in form.text
        await form.press("s", "/", *"prAss")
        assert "prAssignees" in form.text
        await form.press("escape", "G")
        assert "▸ steroids-cli's settings" in form.text and "unsaved" not in form.text


async def test_the_global_file_is_edited_with_a_warning_that_the_project_masks_it(files):
    async with config_form(files, "backup:\n  retentionDays: 3\n") as form:
        await form.go_to("backup.retentionDays")
        await form.press("s", "enter", *"60", "enter")
        assert "project wins" in form.line_with("retentionDays")
        assert "no effect while the project's file sets this" in form.prose
        await form.save()
    assert form.global_path.read_text() == "backup:\n  retentionDays: 60\n"
    assert form.path.read_text() == "backup:\n  retentionDays: 3\n"


async def test_a_variable_and_a_flag_are_named_as_origins(files, monkeypatch):
    monkeypatch.setenv("STEROIDS_WEBUI_PORT", "81")
    async with config_form(files, settings=["webui.host=example"]) as form:
        await form.go_to("webui.port")
        assert "In effect: 81, from an environment variable" in form.prose
        await form.go_to("webui.host")
        assert "flag wins" in form.line_with("host")


async def test_leaving_with_unsaved_edits_asks(files):
    async with config_form(files) as form:
        await form.go_to("output.colors")
        for way_out in ("1", "q", "i", "ctrl+q"):
            await form.press("space", way_out)
            assert "Unsaved edits" in form.text
            await form.press("escape", "space")

        await form.press("space", "1", "d")
        assert "Task a" in form.text
        assert not form.path.exists()

        await form.press("4", "space", "q", "s", "enter")
        assert form.app.return_code == 0
    assert form.path.read_text() == "output:\n  colors: false\n"


async def test_an_edit_on_disk_takes_effect_and_joins_the_unsaved_ones(files):
    async with config_form(files, "output:\n  colors: true\n") as form:
        await form.go_to("output.")
        await form.press("j", "space")
        form.path.write_text("# new\ntui: {theme: light}\noutput:\n  colors: true\n  verbose: true\n")
        await form.until(lambda: " on " in form.line_with("verbose"))
        assert form.app.theme == "light"
        await form.save()
    assert form.path.read_text() == "# new\ntui: {theme: light}\noutput:\n  colors: false\n  verbose: true\n"


async def test_only_a_key_that_both_changed_is_asked_about(files):
    async with config_form(files, "webui:\n  host: a\n  port: 1\n") as form:
        await form.go_to("webui.host")
        await form.press("enter", *"mine", "enter")
        await form.go_to("webui.port")
        await form.press("enter", *"2", "enter", "ctrl+s")
        form.path.write_text("webui:\n  host: theirs\n  port: 1  # moved\n")
        await form.press("enter")

        assert "changed webui.host" in form.prose
        await form.press("t", "enter")
    assert form.path.read_text() == "webui:\n  host: theirs\n  port: 2  # moved\n"


async def test_a_wrong_value_in_the_file_is_named_and_can_be_mended(files):
    async with config_form(files, "webui:\n  port: many\n  hots: x\n") as form:
        assert ".steroids/config.yaml, line 2: webui.port must be" in form.prose
        await form.press("P")
        assert "Did you mean webui.host?" in form.prose
        await form.press("escape")
        await form.go_to("webui.port")
        await form.press("enter", *"80", "enter")
        await form.save()
    assert form.path.read_text() == "webui:\n  port: 80\n  hots: x\n"


async def test_a_file_that_does_not_parse_is_only_offered_to_the_editor(files, tmp_path, monkeypatch):
    editor = tmp_path / "nano"
    editor.write_text(
        f"#!{sys.executable}\nimport sys\nopen(sys.argv[2], 'w').write(f'# {{sys.argv[1]}}\\n')\n"
    )
    editor.chmod(0o755)
    monkeypatch.setenv("EDITOR", str(editor))
    broken = "output:\n  colors: true\n  colors: false\n"
    async with config_form(files, broken) as form:
        await form.go_to("output.verbose")
        await form.press("space", "ctrl+s")
        assert "Press o to mend it" in form.prose
        assert form.path.read_text() == broken

        await form.press("o")
        await form.press("space")
        await form.save()
    assert form.path.read_text() == "# +3\noutput:\n  verbose: true\n"


async def test_read_only_refuses_edits(files):
    async with config_form(files, read_only=True) as form:
        await form.go_to("output.colors")
        await form.press("space")
        assert "read-only" in form.notice
        await form.press("ctrl+s")
        assert not form.has_dialog
    assert not form.path.exists()


async def test_removing_the_last_key_from_a_file_that_has_been_emptied_meanwhile(files):
    async with config_form(files, "webui: {port: 1}\n") as form:
        await form.go_to("webui.port")
        await form.press("d")
        form.path.write_text("# nothing\n")
        await form.until(lambda: "unsaved" not in form.text)
    assert form.path.read_text() == "# nothing\n"
