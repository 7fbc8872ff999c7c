"""The diff under the cursor, while git moves on."""

from steroids_tui.ui.views.review.loader import ReviewLoader
from tests.builders import task
from tests.repository import Repository, script
from tests.ui.driver import opened


def numbered(*numbers):
    return "".join(f"value_{number} = {number}\n" for number in numbers)


def started(files, contents):
    repository = Repository(files.write([task("t-1", status="review")]).root)
    repository.commit("Start", {".gitignore": ".steroids\n", "old.py": numbered(*range(100))})
    repository.commit("Try t-1", contents)
    return repository


def cursor_line(ui):
    line = ui.row("▌")
    return ui.lines.index(line), line.partition("▌")[2].split()[:3]


async def test_a_new_commit_is_announced_keeps_the_place_and_is_never_approved_unseen(files, monkeypatch):
    repository = started(files, {"b.py": numbered(*range(80))})
    async with opened(files, size=(80, 24)) as ui:
        await ui.press("enter", "/", *"value_50 ", "enter", "escape", "j", "c", *"Half a wo")
        height, _ = cursor_line(ui)
        repository.commit("More for t-1", {"a.py": numbered(1), "b.py": numbered(-2, -1, *range(80))})
        await ui.until(lambda: "“More for t-1”, came in while you were reading" in ui.notice)
        assert cursor_line(ui) == (height, ["54", "+", "value_51"])
        await ui.press(*"rd", "enter")
        assert "value_51 = 51 ┃ Not sent · line 52 ┃ Half a word" in ui.pane("diff")
        await ui.press("j", "d", "a")
        assert "Nothing was done" in ui.notice

        monkeypatch.setattr(ReviewLoader, "poll", lambda self: None)
        repository.commit("Unseen, t-1", {"c.py": "1\n"})
        await ui.press("a")
        assert "“Unseen, t-1”" in ui.notice and "Nothing was done" in ui.notice

        # This one comes while the approval waits for an answer.
        await ui.press("c", *"Hm", "enter", "a")
        head = repository.commit("Later still, t-1", {"c.py": "2\n"})
        await ui.press("enter")
        assert f"Its newest commit is {head[:7]}" in ui.alerts[-1]
        assert files.task("t-1")["status"] == "review"
        await ui.press("enter", "a", "enter")
        assert (files.task("t-1")["status"], files.task("t-1")["audit"][-1]["commit"]) == ("completed", head)


async def test_moving_about_folding_and_both_sides(files):
    edited = numbered(*range(100)).replace("_10 = 10", "_10 = ten").replace("_60 = 60", "_60 = sixty")
    repository = started(files, {"a.py": "first\n", "old.py": edited, "uv.lock": "pinned sixty\n"})
    async with opened(files, size=(200, 50)) as ui:
        await ui.press("enter")
        assert "pinned" not in ui.text and "▲ lock file uv.lock" in ui.pane("brief")
        await ui.press("}", "}", "}")
        assert cursor_line(ui)[1] == ["61", "-", "value_60"]
        await ui.press("{", "|")
        assert "▌ 11 - value_10 = 10 11 + value_10 = ten" in ui.pane("diff").replace("│ ", "")
        await ui.press("|", "/", *"sixty", "enter", "n")
        assert cursor_line(ui)[1] == ["1", "+", "pinned"] and "Search · 2 lines" in ui.text
        await ui.press("N", "escape", *"kkkkk", "enter")
        assert "value_55" in ui.text

        await ui.press("g", "space", "space")
        assert "▸ ✓ a.py new +1 ▸ ✓ old.py" in ui.pane("diff")
        await ui.press("escape")
        repository.commit("Redo t-1", {"a.py": "second\n"})
        await ui.press("enter")
        assert "▾ a.py new +1 1 + second ▸ ✓ old.py" in ui.pane("diff")


async def test_the_editor_opens_at_the_line_and_an_edit_shows_as_not_committed(files, tmp_path, monkeypatch):
    repository = started(files, {"old.py": numbered(*range(50), *range(51, 100))})
    (files.root / "z-link").symlink_to(tmp_path / "secret")
    repository.commit("Link, t-1")
    monkeypatch.setenv("EDITOR", script(tmp_path / "vim", f'echo "$@" > {tmp_path}/words; echo mine >> "$2"'))
    monkeypatch.setenv("SHELL", script(tmp_path / "shell", f"pwd > {tmp_path}/folder; exit 3"))
    async with opened(files) as ui:
        await ui.press("enter", "}", "e")
        assert (tmp_path / "words").read_text() == f"+51 {files.root}/old.py\n"
        assert "Not committed" in ui.pane("diff") and "+ mine" in ui.pane("diff")
        assert "▲ not committed old.py" in ui.pane("brief")
        await ui.press("$")
        assert ((tmp_path / "folder").read_text().strip(), ui.notice) == (str(files.root), "")
        await ui.press("]", "e")
        assert "z-link leads outside" in ui.notice
