from steroids_tui.project import Project
from steroids_tui.services.conflicts import is_installed
from steroids_tui.ui.app import SteroidsApp
from steroids_tui.ui.state.opener import ProjectOpener
from tests.repository import Repository, only_programs
from tests.ui.driver import opened, running


async def test_from_a_fresh_repository_to_tasks_that_a_runner_could_take(files, tmp_path, monkeypatch):
    only_programs(tmp_path / "bin", monkeypatch, "claude", "codex", "make")
    Repository(files.root).commit("Start", {"Makefile": "test:\n", "TODO.md": "- [ ] Pay\n"})
    Repository(files.root).git("remote", "add", "origin", str(tmp_path / "shared"))
    config = files.root / ".steroids/config.yaml"
    async with running(SteroidsApp(None, ProjectOpener(files.root)), (80, 24)) as ui:
        await ui.sees("s Set up agents here")
        await ui.press("s")
        await ui.sees("On your PATH: claude, codex.")
        assert "make test" in ui.row("Check  ") and "with your rights" in ui.prose
        await ui.press("right", "enter")
        await ui.sees("ai.coder.provider: codex")
        await ui.press("escape")
        await ui.sees("● codex")
        assert not config.exists()
        await ui.press("enter")
        await ui.sees("Save this setup?")
        await ui.press("enter")
        await ui.sees("merge the task files?")
        await ui.press("enter")
        await ui.sees("Import the 1 task of TODO.md?")
        await ui.press("enter")
        await ui.sees("Imported 1 task. Next: R, then n, starts a runner.")
        await ui.choose("doctor")
        await ui.sees("Nothing would stop a run.")
    project = Project.open(files.root)
    assert is_installed(project)
    assert (project.config.get("ai.coder.provider"), project.trust.waiting()) == ("codex", [])


async def test_an_empty_project_points_to_it_and_what_is_still_missing_is_shown(files, tmp_path, monkeypatch):
    only_programs(tmp_path / "bin", monkeypatch)
    async with opened(files.write(), size=(80, 24)) as ui:
        assert "ctrl+p and type setup" in " ".join(ui.pane("tasks").split())
        await ui.choose("setup")
        await ui.sees("None of claude")
        config = files.root / ".steroids/config.yaml"
        config.write_text("runners: {setup: ./strange}\n")
        await ui.press("enter")
        await ui.sees("has changed meanwhile")
        config.unlink()
        await ui.choose("setup")
        await ui.sees("None of claude")
        await ui.press("enter")
        await ui.sees("Save this setup?")
        await ui.press("enter")
        await ui.sees("“claude” is not on the PATH")
