from pathlib import Path

from steroids_tui.formats.steroids_json.storage import SteroidsJson
from tests.builders import entry, task
from tests.ui.driver import opened


def three_tasks(files):
    return files.write([task("a", "Cart", "review"), task("b", "Cart fee"), task("c", "Login", "review")])


async def test_a_filter_is_saved_counted_renamed_and_deleted(files):
    config = three_tasks(files).folder / "config.yaml"
    config.write_text("# mine\ntui:\n  theme: dark\n")
    async with opened(files) as ui:
        await ui.press("/", *"status:review", "enter", "F", "enter")
        assert "A view needs a name" in ui.prose
        await ui.press(*"v1.0", "enter")
        assert "Saved the view “v1.0” in .steroids/config.yaml" in ui.notice
        assert files.open().config.get("tui.views") == {"v1.0": "status:review"}
        assert (ui.listed_ids, ui.app.main.tasks.filter_box.value) == (["a", "c"], "")

        files.update("b", entry("pending", "review"))
        await ui.until(lambda: "/ v1.0 3" in ui.pane("sections"))
        await ui.press("h", "e", "!", "enter")
        assert files.open().config.get("tui.views") == {"v1.0!": "status:review"}
        assert "Tasks · v1.0!" in ui.text
        await ui.press("d", "enter")
        assert "v1.0" not in ui.pane("sections")
        assert config.read_text().startswith("# mine\ntui:\n  theme: dark\n")
        assert files.column("id") == ["a", "b", "c"]


async def test_a_bad_view_hides_nothing_and_another_tools_folder_is_left_alone(files, monkeypatch):
    monkeypatch.setattr(SteroidsJson, "uses_our_runner", False)
    before = three_tasks(files).every_byte()
    config = Path.home() / ".steroids" / "config.yaml"
    async with opened(files) as ui:
        config.parent.mkdir(exist_ok=True)
        config.write_text("tui:\n  views:\n    Typo: is:lokced\n    Carts: cart\n")
        await ui.until(lambda: "/ Typo ▲ bad / Carts 2" in ui.pane("sections"))
        assert "The view “Typo” has a bad filter" in ui.notice
        await ui.press("h", "j")
        assert ui.listed_ids == ["a", "b", "c"]

        await ui.press("j", "/", *"fee", "enter", "F", *"Carts", "enter")
        assert "There is a view “Carts” already" in ui.prose
        await ui.press("2", "enter")
        assert config.read_text().endswith("    Carts: cart\n    Carts2: cart fee\n")
        assert (ui.listed_ids, files.every_byte()) == (["b"], before)
