"""Merging and taking work out from the app, in real repositories and with real processes."""

import os
import signal

from steroids_tui.model.times import utc_now
from tests.runner.conftest import HOLD, cli, rig, wait_for  # noqa: F401
from tests.runner.repository import WRITE, repo  # noqa: F401
from tests.ui.driver import opened

# ruff: noqa: F811


def app_on(repo):
    return opened(repo.files, clock=utc_now)


def in_review(repo, *ids, coder=WRITE, **contents):
    """With no checks, which cost time and are not the app's."""
    repo.start(*ids, **contents).agents(coder, approval="person", checks=[])
    repo.run()
    return repo


async def go_to(ui, task_id):
    ui.app.main.tasks.reveal(task_id)
    await ui.settle()


async def told(ui, words):
    await ui.until(lambda: words in ui.notice)


async def alerted(ui, words):
    await ui.until(lambda: any(words in alert for alert in ui.alerts))
    return ui.alerts[-1]


async def test_every_way_to_complete_a_task_merges_it(repo):
    in_review(repo, *"abcd")
    repo.cli.data("dispute", "create", "d", "--reason", "Why")
    settings = repo.rig.config_path.read_text()
    async with app_on(repo) as ui:
        repo.rig.config_path.write_text("{")
        await ui.press("a")
        assert "config.yaml" in await alerted(ui, "Approved, not merged: “Task a”")
        await ui.press("u")
        assert repo.work("a")["state"] == "open"
        repo.rig.config_path.write_text(settings)
        await ui.press("ctrl+r")
        await told(ui, "Merged “Task a” into main as")
        # On the board an approved card stays in its column for now, and the cursor goes on.
        await ui.press("j", "b", "a", "s", "c")
        await ui.press("2", "c")
        assert "The task is merged, and then goes to completed." in ui.prose
        await ui.press("enter")
        await ui.until(lambda: ui.app.session.snapshot.progress.done == 4)
        await ui.until(lambda: all(one["status"] == "completed" for one in repo.rig.records()))
        assert len(ui.alerts) == 1
    assert sorted(repo.subjects()) == [f"Task {key}" for key in "abcd"]


async def test_a_merge_shows_its_steps_is_taken_up_after_a_kill_and_outlives_the_app(repo):
    in_review(repo, "a").agents(checks=[{"name": "slow", "run": HOLD}])
    async with app_on(repo) as ui:
        await ui.press("a", "a")
        assert ui.notice == "“Task a” is being merged already."
        await ui.press("j")
        await told(ui, "Merging “Task a”: Running the check “slow”…")
        await ui.until(lambda: "Approved, not merged. Running the check “slow”." in ui.pane("detail"))
        check = repo.rig.held_agent()
        os.kill(repo.rig.records()[-1]["pid"], signal.SIGKILL)
        assert "The merge was cut short. To try again" in await alerted(ui, "Approved, not merged")
        await ui.sees("Press a to merge it.")
        await ui.press("a")
        assert not ui.has_dialog
    assert repo.rig.held_agent() != check
    assert (repo.files.column("status"), repo.subjects()) == (["review"], [])
    repo.rig.let_go()
    wait_for(lambda: [one["status"] for one in repo.rig.records()] == ["completed"] * 2)
    assert (repo.files.column("status"), repo.subjects()) == (["completed"], ["Task a"])


async def test_work_that_is_blocked_or_conflicts_is_told_of_and_can_be_discarded(repo):
    in_review(repo, "a", "b", "c")
    repo.commit("b.txt", "Mine")
    (repo.root / "a.txt").write_text("In the way")
    branch = repo.work("c")["branch"]
    async with app_on(repo) as ui:
        await ui.press("v", "j", "a", "enter")
        await alerted(ui, "Sent back to the coder: “Task b”: Not merged. It conflicts with main in b.txt.")
        assert "Merge blocked: “Task a”" in ui.alerts[0] and "in the way: a.txt" in ui.alerts[0]
        await ui.press("escape", "i", "g")
        assert "blocked by a.txt" in ui.pane("tasks")
        (repo.root / "a.txt").unlink()
        await ui.choose("merge an approved")
        await told(ui, "Merged “Task a” into main")

        await go_to(ui, "c")
        await ui.press("d")
        assert f"Its unmerged work stays on the branch {branch}." in ui.prose
        await ui.press("enter")
        await go_to(ui, "b")
        await ui.choose("discard")
        assert "Discard the work on “Task b”" in ui.prose
        await ui.press("enter")
        await ui.until(lambda: sorted(repo.branches()) == ["main", branch])
        assert (repo.files.task("b")["status"], repo.work("b")["state"]) == ("pending", "discarded")

        await ui.choose("worktrees")
        assert f"No task orphaned; not needed {branch}" in ui.prose
        await ui.press("enter")
        assert ui.notice.startswith(f"Removed 1 worktree. No task has the branch {branch}.")
    assert (repo.worktrees(), repo.files_of(branch)) == ([], ["c.txt"])


async def test_trying_a_blocked_merge_again_and_again_approves_no_other_task(repo):
    in_review(repo, "a", "b")
    (repo.root / "a.txt").write_text("In the way")
    async with app_on(repo) as ui:
        await ui.press("a")
        await alerted(ui, "Merge blocked")
        await ui.press("escape", "i", "g")
        for _ in range(2):
            # The alert comes before the runner has let go of the task.
            await ui.until(lambda: not ui.app.session.snapshot.tasks["a"].lock)
            ui.app.clear_notifications()
            await ui.press("a")
            await alerted(ui, "Merge blocked")
            assert ui.cursor_id == "a"
        await ui.until(lambda: all(one["status"] == "completed" for one in repo.rig.records()))
    assert (repo.work("a")["state"], repo.work("b")["state"]) == ("blocked", "open")


async def test_undoing_or_rejecting_a_merged_task_offers_the_revert(repo):
    edit = f'{WRITE}; sed -i.old "s/^$STEROIDS_TASK_ID/done/" lines; rm lines.old'
    in_review(repo, "a", "b", coder=edit, lines="a\n1\n2\n3\n4\nb\n")
    async with app_on(repo) as ui:
        await ui.choose("revert the merged")
        assert "“Task a” has no merged work to take out." in ui.notice
        await ui.press("v", "j", "a", "enter")
        await ui.until(
            lambda: all(one.is_merged and not one.lock for one in ui.app.session.snapshot.tasks.values())
        )
        await ui.press("u")
        assert "Their code is merged. Revert one?" in ui.prose
        await ui.press("enter")
        assert "its approval cannot be undone. Take “Task b” out of main" in ui.prose
        await ui.press("escape", "g", "x", "N", "o", "enter")
        assert "Completed after it, in the same files: “Task b”." in ui.prose
        assert "but its code is still merged. Take “Task a” out of main with a new commit?" in ui.prose
        await ui.press("enter")
        await told(ui, "Reverted “Task a” on main")

        (repo.root / "b.txt").write_text("In the way")
        await ui.press("j")
        await ui.choose("revert the merged")
        await ui.press("enter")
        assert "in the way: b.txt" in await alerted(ui, "Not reverted")
    assert repo.subjects() == ["Task a", "Task b", 'Revert "Task a"']
    assert repo.files.column("status") == ["in_progress", "completed"]
