import shutil
from pathlib import Path

from steroids_tui.project.checks import Watcher, check_output
from steroids_tui.project.worktrees import Worktree
from steroids_tui.services.merging import merge_task
from steroids_tui.ui.state.merges import MergeWatch
from tests.cli.conftest import cli  # noqa: F401
from tests.repository import script
from tests.runner.conftest import rig  # noqa: F401
from tests.runner.repository import repo  # noqa: F401
from tests.ui.driver import opened


async def test_own_edits_are_committed_by_name_and_checked_first(repo, files, tmp_path, monkeypatch):  # noqa: F811
    repo.in_review("a")
    tree, project = Path(repo.worktrees()[0]["path"]), repo.rig.project()
    monkeypatch.setenv("EDITOR", script(tmp_path / "editor", 'echo mine >> "$1"'))
    monkeypatch.setattr(MergeWatch, "follow_up", lambda self, plan: None)
    repo.git("config", "user.name", "somebody else")
    async with opened(files) as ui:
        await ui.press("enter", "}")
        with Worktree(project, project.load().tasks["a"].work, Watcher()).held():
            await ui.press("e")
            assert "A runner is at work" in ui.notice

        tree.with_name(f".{tree.name}.set-up").write_text("")
        (tree / "a.txt").write_text("a\n\n")
        await ui.sees("Its worktree cannot be read.")

        shutil.rmtree(tree)
        await ui.until(lambda: "cannot be read" not in ui.prose)
        await ui.press("e")
        assert f"Committed your edits as {repo.work('a')['head'][:7]}" in ui.notice
        assert repo.git("log", "-1", "--format=%an %s", folder=tree) == "tester Edit in review"
        assert "+ mine" in ui.pane("diff") and "Not run on this work" in ui.pane("brief")

        (tree / "broken").write_text("From another window\n")
        await ui.sees("+ From another window")
        await ui.press("a")
        assert "Nothing was done" in ui.notice
        await ui.press("a")
    assert (repo.work("a")["state"], repo.work("a")["head"]) == (
        "approved",
        repo.git("rev-parse", "HEAD", folder=tree),
    )

    assert "fails the check" in merge_task(project, "a").problem
    assert repo.subjects() == [] and "\nIt is broken\n" in check_output(files.root, "a", "tests")
