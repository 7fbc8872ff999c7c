"""How the list of projects and the inbox look."""

import pytest
from pytest_textual_snapshot import SVGImageExtension, normalize_svg

from steroids_tui.demo.build import build_demo
from steroids_tui.project.last_look import save_last_look
from steroids_tui.ui.app import SteroidsApp
from steroids_tui.ui.state.opener import ProjectOpener
from tests.appearance.scenes import MORNING
from tests.builders import Files, task
from tests.repository import Repository, only_programs
from tests.ui.driver import opened, running
from tests.ui.runner_records import record, runner


@pytest.mark.parametrize(
    ("size", "theme"), [((80, 24), "dark"), ((200, 50), "light")], ids=["small", "large"]
)
async def test_projects(size, theme, snapshot, home):
    code = home / "code"
    build_demo(code / "shop", MORNING)
    blog = Files(code / "blog").write([task("a", status="review"), task("b", status="completed")])
    Files(code / "wiki").write().tasks_path.write_text("{")
    save_last_look(code / "old-site", MORNING)
    record(runner("one", blog.root))
    settings = [f"tui.theme={theme}", "projects.basePath=~/code"]
    async with opened(blog, size=size, clock=lambda: MORNING, settings=settings) as ui:
        await ui.press("p")
        await ui.sees("4 projects")
        await ui.press("g")
        picture = ui.app.export_screenshot(simplify=True)
        await ui.press("i", "j")
        inbox = ui.app.export_screenshot(simplify=True)
    assert normalize_svg(picture) == snapshot(extension_class=SVGImageExtension)
    assert normalize_svg(inbox) == snapshot(extension_class=SVGImageExtension, name="inbox")


async def test_first_start(snapshot, home):
    (home / "shop").mkdir()
    async with running(SteroidsApp(None, ProjectOpener(home / "shop")), (80, 24)) as ui:
        await ui.sees("none yet")
        picture = ui.app.export_screenshot(simplify=True)
    assert normalize_svg(picture) == snapshot(extension_class=SVGImageExtension)


@pytest.mark.parametrize("action", ["setup", "doctor"])
async def test_getting_ready(action, snapshot, files, tmp_path, monkeypatch):
    only_programs(tmp_path / "bin", monkeypatch, "claude", "codex")
    Repository(files.root).write({"package.json": '{"scripts": {"test": "x"}, "dependencies": {"x": "1"}}'})
    async with opened(files.write(), size=(80, 24)) as ui:
        await ui.choose(action)
        await ui.sees("On your PATH" if action == "setup" else "would stop a run")
        picture = ui.app.export_screenshot(simplify=True)
    assert normalize_svg(picture) == snapshot(extension_class=SVGImageExtension)
