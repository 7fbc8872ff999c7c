import pytest

from tests.builders import ago, entry, task
from tests.repository import script
from tests.ui.driver import opened


async def test_keys_typed_in_one_burst_act_in_order(files):
    files.write([task("a", status="review"), task("b", status="review"), task("c", status="review")])
    async with opened(files) as ui:
        await ui.press("a", "j", "x", *"adds", "backspace", "ctrl+j", *"none", "enter", "j", "a")

        assert files.column("status") == ["completed", "in_progress", "completed"]
        assert files.task("b")["audit"][-1]["approval"]["notes"] == "add\nnone"
        assert not ui.has_dialog
        assert "Approved “Task c”" in ui.text


async def test_a_verdict_is_audited_and_only_given_where_it_applies(files):
    async with opened(files.write([task("a"), task("b", status="review")])) as ui:
        await ui.press("a")
        assert "only a task in review" in ui.notice
        await ui.press("x")
        assert "only a task in review" in ui.prose
        await ui.press(*"dne", "enter", "escape")
        assert files.column("id") == ["a", "b"], "notes for a refused rejection must not run as commands"
        await ui.press("j", "x", "enter")
        assert "A rejection needs notes" in ui.prose
        await ui.press("escape", "a")

        (audited,) = files.task("b")["audit"]
        assert audited["actor"] == {"type": "human", "user": "tester"}
        assert audited["approval"]["approved"] is True
        assert "✓ approved" in ui.pane("audit")
        assert files.task("a")["audit"] == []


async def test_notes_and_specs_go_through_the_editor(files, tmp_path, monkeypatch):
    (files.root / "SPEC.md").write_text("Old words")
    editor = script(tmp_path / "editor", 'printf "\\nfrom the editor\\n" >> "$1"')
    async with opened(files.write([task("a", status="review", sourceFile="SPEC.md")])) as ui:
        monkeypatch.setenv("EDITOR", str(tmp_path / "missing"))
        await ui.press("x", *"typed", "ctrl+o")
        assert "Cannot start" in ui.prose
        monkeypatch.setenv("EDITOR", editor)
        await ui.press("ctrl+o", "enter", "o")

        assert files.task("a")["audit"][-1]["approval"]["notes"] == "typed\nfrom the editor"
        assert "Old words from the editor" in ui.pane("detail")


async def test_needs_me_gives_reasons_and_a_models_approval_can_be_reopened(files):
    approval = entry("review", "completed", by="reviewer-model", approved=True)
    reviews = [task(key, status="review") for key in "abc"]
    files.write([*reviews, task("d", status="failed"), task("e", status="completed", audit=[approval])])
    async with opened(files) as ui:
        await ui.press("i")
        assert ui.listed_ids == ["d", "a", "b", "c"]
        assert "stuck: failed" in ui.pane("tasks")
        await ui.press("g", "j", "j", "a")
        assert (ui.listed_ids, ui.cursor_id) == (["d", "a", "c"], "c")

        await ui.press("i")
        assert ui.listed_ids == ["e"]
        await ui.press("x", *"no", "enter")
        assert ui.notice == "Reopened “Task e”."
        assert (files.task("e")["status"], ui.listed_ids) == ("in_progress", [])


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (["S", "s", "a"], "b"),
        (["S", "s", "a", "a"], "c"),
        (["S", "s", "x", "n", "enter"], "b"),
        (["S", "s", "space", "space", "g", "a", "enter"], "c"),
        (["S", "s", "j", "e", "2", "enter"], "b"),
        (["S", "l", "j", "a"], "c"),
        (["S", "l", "G", "a"], "c"),
        (["S", "r", "j", "x", "n", "enter"], "c"),
        (["a"], "a"),
        (["J"], "a"),
    ],
    ids=lambda value: "".join(value),
)
async def test_the_cursor_takes_the_next_task_when_your_change_moves_its_own(files, keys, expected):
    audit = [entry("in_progress", "review", at=ago(days=1))]
    async with opened(files.write([task(key, status="review", audit=audit) for key in "abcd"])) as ui:
        await ui.press(*keys)
        assert ui.cursor_id == expected
        assert f"· {expected} " in ui.pane("detail")
