"""Lists of objects, with hooks as the example."""

from tests.ui.views.config.config_form import config_form

GLOBAL_HOOK = """\
hooks:
  - name: ping
    event: task.completed
    type: webhook
    url: http://127.0.0.1:9/ping
    headers:
      Authorization: hunter2
"""
TWO_HOOKS = """\
hooks:
  # Runs first.
  - name: one
    event: task.created
    type: script
    command: ./one.sh
  - name: two
    event: task.created
    type: script
    command: ./two.sh
"""


async def test_a_hook_is_added_field_by_field_and_its_type_decides_the_fields(files):
    async with config_form(files, size=(80, 40)) as form:
        await form.go_to("hooks")
        await form.press("n", *"notify", "enter")
        assert "Its event" in form.text
        await form.press("escape", "ctrl+s")
        assert "Not saved" in form.notice
        assert "is missing" in form.line_below("event")

        await form.press("enter", *"task.completed", "enter", "j", "enter", *"webhook", "enter")
        assert " url " in form.text
        assert " cwd " not in form.text
        await form.press("space")
        assert " url " not in form.text
        assert " cwd " in form.text

        await form.press("j", "j", "enter", *"./notify.sh", "enter", "j", "n", *"{{task.title}}", "enter")
        await form.save()
    assert form.path.read_text() == (
        "hooks:\n  - name: notify\n    event: task.completed\n    type: script\n"
        '    command: ./notify.sh\n    args:\n      - "{{task.title}}"\n'
    )


async def test_a_new_hook_asks_for_each_field_that_it_needs(files):
    async with config_form(files, TWO_HOOKS) as form:
        await form.go_to("hooks")
        await form.press("n", *"one", "enter")
        assert "has “one” already" in form.notice
        assert not form.has_dialog
        await form.press("n", *"three", "enter", *"task.upd", "enter", "enter", *"./three.sh", "enter")
        await form.save()
    added = "  - name: three\n    event: task.updated\n    type: script\n    command: ./three.sh\n"
    assert form.path.read_text() == TWO_HOOKS + added


async def test_hooks_are_reordered_edited_and_removed(files):
    async with config_form(files, TWO_HOOKS) as form:
        await form.go_to("hooks")
        await form.press("j", "J", "enter", "j", "j", "space")
        await form.save()
        assert [(hook["name"], hook["event"]) for hook in files.open().config.get("hooks")] == [
            ("two", "task.created"),
            ("one", "task.updated"),
        ]
        await form.press("g", "j", "d")
        await form.save()
    assert form.path.read_text() == TWO_HOOKS.split("  - name: two")[0].replace("created", "updated")


async def test_an_inherited_hook_is_switched_off_by_name_and_on_again(files):
    async with config_form(files, "# mine\n", GLOBAL_HOOK) as form:
        await form.go_to("hooks")
        await form.press("j", "d")
        assert "inherited" in form.notice
        await form.press("space")
        await form.save()
        assert form.path.read_text() == "# mine\nhooks:\n  - name: ping\n    enabled: false\n"

        await form.press("space")
        await form.save()
        assert files.open().config.origin(("hooks", "ping")) == "global"
    assert form.global_path.read_text() == GLOBAL_HOOK


async def test_editing_an_inherited_hook_asks_and_then_overrides_it(files):
    async with config_form(files, None, GLOBAL_HOOK) as form:
        await form.go_to("hooks")
        await form.press("j", "enter", "j", "j", "space")
        assert "Its secrets are copied too" in form.prose
        await form.press("enter")
        await form.save()
    assert form.path.read_text() == GLOBAL_HOOK.replace("task.completed", "task.failed")
    assert form.global_path.read_text() == GLOBAL_HOOK


async def test_a_secret_is_never_on_screen(files):
    async with config_form(files, GLOBAL_HOOK, size=(100, 40)) as form:
        await form.go_to("hooks")
        screens = []
        for keys in (
            ("j", "enter", *"j" * 9),
            ("enter",),
            (*"swordfish",),
            ("enter",),
            ("ctrl+s",),
            ("enter",),
        ):
            await form.press(*keys)
            screens.append(form.text)
    assert "Authorization" in screens[0]
    assert not any(secret in screen for screen in screens for secret in ("hunter2", "swordfish"))
    assert form.path.read_text() == GLOBAL_HOOK.replace("hunter2", "swordfish")


async def test_both_older_spellings_are_edited_in_place(files):
    text = (
        "output:\n  format:\n    _description: Old style\n    value: table\n"
        "hooks:\n  _description: Mine\n"
        "  - name: one\n    event: task.created\n    type: script\n    command: x\n"
    )
    async with config_form(files, text) as form:
        await form.go_to("output.format")
        await form.press("space")
        await form.go_to("hooks")
        await form.press("j", "enter", "j", "j", "space")
        await form.save()
    assert form.path.read_text() == text.replace("table", "json").replace("created", "updated")


async def test_switching_on_a_hook_that_is_off_globally_asks_before_copying_its_secret(files):
    async with config_form(files, None, f"{GLOBAL_HOOK}    enabled: false\n") as form:
        await form.go_to("hooks")
        await form.press("j", "space")
        assert "Its secrets are copied too" in form.prose
        await form.press("escape", "ctrl+s")
        assert "nothing to save" in form.notice


async def test_a_value_of_several_lines_keeps_them(files):
    text = TWO_HOOKS + "    args:\n      - |\n        echo one\n        exit 3\n"
    async with config_form(files, text) as form:
        await form.go_to("hooks")
        await form.press("j", "j", "enter", *"j" * 7)
        assert "echo one⏎exit 3⏎" in form.text
        await form.press("enter", "left", "backspace", "4", "enter")
        await form.save()
    assert files.open().config.get("hooks.two.args") == ["echo one\nexit 4\n"]
