"""Rover's commands in a real repository, where what it reports is not always what it has done."""

import shlex
import shutil
import subprocess
from pathlib import Path
from subprocess import PIPE

import psutil
import pytest

from steroids_tui.formats.detection import formats_in
from steroids_tui.model.changes import (
    Approve,
    DeleteTask,
    PushTask,
    RebaseTask,
    Reject,
    RestartTask,
    StopTask,
)
from steroids_tui.model.errors import NotPermitted, WriteFailed, WrongState
from steroids_tui.model.tasks import Stage
from steroids_tui.project import Project
from steroids_tui.services.trust import grant
from steroids_tui.system.logs import LogStream
from tests.builders import NOW
from tests.formats import rover_project
from tests.formats.conftest import Specimen
from tests.formats.rover_project import edit_json, install_stand_in, stand_in_calls, task_folder, write_json
from tests.repository import Repository, only_programs, script
from tests.ui.driver import opened, until

pytestmark = pytest.mark.slow

BRANCH = "rover/task-3-k3v9"


class Shop:
    """Task 3 has completed, with its work uncommitted in its worktree, as Rover's agents leave it."""

    def __init__(self, root, programs):
        self.root, self.programs = root, programs
        rover_project.build(root, NOW)
        (Path.home() / ".gitconfig").write_text("[user]\nname = Tester\nemail = tester@example.invalid\n")
        self.repository = Repository(root)
        self.git = self.repository.git
        self.repository.commit("Start", {"log.py": "base\n"})
        self.worktree = rover_project.store_of(root) / "workspaces/3"
        self.git("worktree", "add", "-q", str(self.worktree), "-b", BRANCH)
        (self.worktree / "log.py").write_text("csv\n")
        self.project = Project.open(root)
        grant(self.project, self.project.trust.waiting())

    def task(self, task_id="3"):
        return self.project.load().tasks[task_id]

    def do(self, kind, *more, task_id="3"):
        change = kind(task_id, self.task(task_id).revision, *more)
        return self.project.apply(lambda _: [change])

    def refusal(self, error, kind, *more, task_id="3"):
        with pytest.raises(error) as raised:
            self.do(kind, *more, task_id=task_id)
        return raised.value.explanation

    def hook(self, name, body):
        (self.root / ".git/hooks").mkdir(exist_ok=True)
        return Path(script(self.root / ".git/hooks" / name, body))

    def commands(self):
        return [call["arguments"] for call in stand_in_calls(self.programs)]


@pytest.fixture
def programs(tmp_path, monkeypatch):
    return install_stand_in(only_programs(tmp_path / "bin", monkeypatch, tools=("git", "true"))).parent


@pytest.fixture
def shop(tmp_path, programs):
    return Shop(tmp_path / "shop", programs)


def test_a_half_done_merge_is_named_and_a_resolved_conflict_needs_no_editor(shop, monkeypatch):
    monkeypatch.setenv("GIT_EDITOR", "false")
    hook = shop.hook("pre-merge-commit", "exit 1")
    said = shop.refusal(WriteFailed, Approve)
    assert "half done" in said and "hook" in said and "`git merge --abort`" in said
    calls = shop.commands()
    assert "in the middle of a merge" in shop.refusal(WrongState, Approve) and shop.commands() == calls
    shop.git("merge", "--abort")
    hook.unlink()

    shop.repository.commit("Mine", {"log.py": "mine\n"})
    (shop.programs / "no-resolution").touch()
    said = shop.refusal(WriteFailed, Approve)
    assert "conflicts in log.py" in said and "empty resolution" in said and "`git merge --abort`" in said
    shop.git("merge", "--abort")
    assert shop.task().status == "completed"

    (shop.programs / "no-resolution").unlink()
    assert shop.do(Approve).notices == ()
    assert (shop.task().status, shop.git("show", "HEAD:log.py")) == ("merged", "resolved")


def test_a_merge_that_rover_wrongly_calls_done_is_unmerged_until_git_has_it(shop):
    shop.repository.commit("Mine", {"log.py": "mine\n"})
    hook = shop.hook("pre-commit", "test ! -e .git/MERGE_HEAD")
    assert "half done" in shop.refusal(WriteFailed, Approve)
    shop.git("merge", "--abort")
    hook.unlink()

    project = Project.open(shop.root)
    snapshot, stamp = project.load(), project.stamp()
    task = snapshot.tasks["3"]
    assert (task.status, task.stage, snapshot.tasks["1"].status) == ("unmerged", Stage.STUCK, "merged")
    assert project.load().tasks["3"] is task and project.history(task)[-1].status == "completed"
    assert f"`git merge {BRANCH}`" in project.why_waiting(task, snapshot)
    shop.git("merge", "-X", "theirs", "-m", "By hand", BRANCH)
    assert project.stamp() != stamp and project.load().tasks["3"].status == "merged"


def test_a_reported_merge_rebase_or_deletion_is_checked(shop):
    shop.git("-C", str(shop.worktree), "commit", "-qam", "Work")
    shop.repository.commit("Mine", {"other.py": ""})
    path = task_folder(shop.root, 3) / "description.json"
    success = {"out": '{"success": true}'}
    merged = {**success, "write": {str(path): path.read_text().replace("COMPLETED", "MERGED")}}
    write_json(shop.programs / "replies.json", {"rebase 3": success, "delete 3": success, "merge 3": merged})
    assert "lacks the checked-out one" in shop.refusal(WriteFailed, RebaseTask)
    assert "still there" in shop.refusal(WriteFailed, DeleteTask)
    assert "does not have the task's work" in shop.refusal(WriteFailed, Approve)
    assert shop.task().status == "unmerged"


def test_after_a_stop_and_a_restart_the_branch_must_be_mended_first(shop):
    shop.do(StopTask)
    (notice,) = shop.do(RestartTask).notices
    write_json(task_folder(shop.root, 3) / "iterations/2/status.json", {"status": "completed"})
    for kind in (Approve, PushTask, RebaseTask):
        assert shop.refusal(WrongState, kind) == notice
    assert f"is on {BRANCH}" in notice and [words[0] for words in shop.commands()] == ["stop", "restart"]

    subprocess.run(shlex.split(notice.split("`")[1]), check=True, capture_output=True)
    shop.do(Approve)
    assert (shop.task().status, shop.git("show", "HEAD:log.py")) == ("merged", "csv")


def test_the_advice_never_moves_a_branch_off_its_own_commits(shop):
    shop.git("-C", str(shop.worktree), "commit", "-qam", "Work")
    shop.git("-C", str(shop.worktree), "switch", "-qc", "aside", "main")
    assert f"switch {BRANCH}`" in shop.refusal(WrongState, Approve)


def test_with_docker_down_nothing_is_shown_as_running(shop, tmp_path):
    (shop.programs / "docker-down").touch()
    assert "Neither Docker" in shop.refusal(WriteFailed, RestartTask, task_id="4")
    assert shop.task("4").status == "failed"
    assert "started no container" in shop.project.why_waiting(shop.task("4"), shop.project.load())

    added = task_folder(shop.root, 3) / "iterations/3"
    assert f"delete {added}." in shop.refusal(WriteFailed, Reject, "More")
    assert (shop.task().status, shop.task().stage) == ("unstarted", Stage.STUCK)
    assert [runner.task_id for runner in shop.project.runners()] == ["5", "9"]
    assert f"delete {added}." in shop.refusal(WrongState, Reject, "More")

    # The files are the same while Rover is still starting the container.
    (waiting := tmp_path / "rover").write_text("echo; read line")
    with subprocess.Popen(["/bin/sh", waiting, "iterate", "3"], stdin=PIPE, stdout=PIPE) as rover:
        rover.stdout.readline()
        watching = Project.open(shop.root)
        assert watching.load().tasks["3"].status == "iterating"
        stamp = watching.stamp()
        rover.communicate(b"\n")
    assert watching.stamp() != stamp and watching.load().tasks["3"].status == "unstarted"

    shutil.rmtree(added)
    (shop.programs / "docker-down").unlink()
    assert shop.do(Reject, "More").snapshot.tasks["3"].status == "iterating"


def test_rebase_push_and_delete_as_commands(shop, command, tmp_path):
    shop.git("init", "-q", "--bare", str(tmp_path / "origin.git"))
    shop.git("remote", "add", "origin", str(tmp_path / "origin.git"))
    mine = shop.repository.commit("Mine", {"other.py": ""})
    for name in ("rebase", "push", "delete"):
        assert command.failure("tasks", name, "3")[1] == "CONFIRMATION_REQUIRED"
        assert command.failure("tasks", name, "5", "--yes")[1] == "INVALID_STATE"
    assert shop.commands() == []

    assert command.data("tasks", "rebase", "3", "--yes")["task"]["status"] == "completed"
    assert shop.git("rev-parse", f"{BRANCH}^") == mine
    (shop.worktree / "more.py").touch()
    assert command.data("tasks", "push", "3", "--message=-v", "--yes")["task"]["status"] == "pushed"
    assert shop.git("-C", str(tmp_path / "origin.git"), "log", "-1", "--format=%s", BRANCH) == "-v"
    assert "nothing to push" in command("tasks", "push", "3", "--yes").err
    assert command.data("tasks", "delete", "3", "--yes")["task"]["id"] == "3"
    assert "3" not in shop.project.load().tasks and not shop.worktree.exists()
    assert [shlex.join(words) for words in shop.commands()] == [
        "rebase 3 --force --commit --json",
        "push 3 --message=-v --json",
        "push 3 --json",
        "delete 3 --yes --json",
    ]


def test_a_deletion_never_erases_another_folder(shop):
    for recorded in (".", str(shop.worktree), str(Path.home())):
        edit_json(task_folder(shop.root, 12) / "description.json", worktreePath=recorded)
        assert "would erase" in shop.refusal(NotPermitted, DeleteTask, task_id="12")
    assert shop.commands() == []


def test_a_fresh_clone_opens_and_takes_a_first_task_but_no_import(programs, command, tmp_path):
    root = tmp_path / "shop"
    write_json(root / "rover.json", {"version": "1.4", "languages": []})
    write_json(root / "fixtures/rover.json", {"name": "Curiosity"})
    (root / "TODO.md").write_text("- [ ] Tides\n")
    assert command.data("tasks", "list")["tasks"] == [] and formats_in(root / "fixtures") == []
    command.data("trust", "--yes")
    assert command.failure("tasks", "add", "Tides")[1] == "CONFIRMATION_REQUIRED"
    assert "rover task --yes --json -- Tides" in command("tasks", "add", "Tides", "--dry-run").err
    for words in (
        ["import", "TODO.md"],
        ["add", "A", "--source", "TODO.md"],
        ["add", "A", "--priority=high"],
    ):
        assert command.failure("tasks", *words, "--yes")[1] == "PERMISSION_DENIED"
    assert stand_in_calls(programs) == []

    task = command.data("tasks", "add", "--yes", "--description", "Soon", "--", "--project x")["task"]
    assert (task["id"], task["status"], task["description"]) == ("1", "in_progress", "--project x\n\nSoon")
    (programs / "docker-down").touch()
    assert "added task 2, but started no container" in command("tasks", "add", "Fees", "--yes").err


def test_rovers_settings_alone_do_not_hide_another_tools_tasks(tmp_path):
    root = Specimen("ralph-team", tmp_path / "shop").root
    write_json(root / "rover.json", {"version": "1.4", "languages": []})
    assert [kind.name for kind in formats_in(root)] == ["ralph-team", "rover"]


async def test_the_app_asks_and_then_adds_rebases_pushes_and_deletes(programs, tmp_path):
    made = Specimen("rover", tmp_path / "shop")
    grant(project := made.open(), project.trust.waiting())

    async def agree(shown, is_done):
        assert f"$ rover {shown}" in ui.prose
        await ui.press("enter")
        await ui.until(lambda: is_done(ui.app.session.snapshot.tasks))

    async with opened(made) as ui:
        await ui.choose("Rebase the task")
        await agree("rebase 3", lambda tasks: stand_in_calls(programs) and tasks["3"].status == "completed")
        await ui.choose("Push the task")
        await ui.press(*"CSV", "enter")
        await agree("push 3 --message=CSV", lambda tasks: tasks["3"].status == "pushed")
        ui.app.main.tasks.reveal("3")
        await ui.press("d")
        await agree("delete 3", lambda tasks: "3" not in tasks)
        await ui.press("n")
        assert "Spec" not in ui.text
        await ui.press(*"Tides", "enter")
        await agree("task --yes --json -- Tides", lambda tasks: "13" in tasks)
        assert ui.alerts == [] and len(ui.app.session.snapshot.tasks) == 9


async def test_closing_a_streamed_log_ends_what_rover_has_started(programs, tmp_path):
    (programs / "following").touch()
    stream, lines = LogStream([str(programs / "rover"), "logs", "5", "--follow"], tmp_path), []

    def has_named_its_child():
        lines.extend(end.lines if (end := stream.read()) else ())
        return lines and lines[-1].isdigit()

    await until(has_named_its_child)
    child = psutil.Process(int(lines[-1]))
    stream.close()
    assert not child.is_running() or child.status() == psutil.STATUS_ZOMBIE
