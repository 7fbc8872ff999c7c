"""The runner split: who is at work, and the keys that act on them."""

import json
import subprocess
import sys
from datetime import timedelta

from steroids_tui.model.times import format_time, utc_now
from tests.builders import NOW, ago, lock, rejections, section, task
from tests.ui.driver import opened
from tests.ui.runner_records import own_runner, record, runner


async def test_the_split_shows_each_runner_and_triage_goes_on_above_it(files, tmp_path):
    files.write([task("a", status="review"), task("b", "Card form", "in_progress", lock=lock("mine"))])
    record(
        runner("other", tmp_path / "blog", currentTask="z"),
        runner("broke", files.root, status="failed", error="No [/] quota", completedAt=ago(minutes=2)),
        runner("mine", files.root, currentTask="b"),
    )
    async with opened(files) as ui:
        assert "● 1 runner" in ui.lines[0] and "failed" not in ui.lines[0]
        await ui.press("r", "a")
        assert files.column("status") == ["completed", "in_progress"]
        assert (
            ui.pane("runners") == "● mine running coder Card form ⊘1 12m ♥ 4s ▲ broke failed No [/] quota 10m"
        )

        await ui.press("R", "a")
        assert ui.pane("runners").endswith("● other running coder blog task z 12m ♥ 4s")
        await ui.press("3", "R", "enter")
        assert ui.cursor_id == "b"

        heights = []
        for key in ("=", "-", "-"):
            await ui.press(key)
            heights.append(ui.lines.index(ui.row("╭─ Runners")))
        assert heights[0] < heights[1] < heights[2]

        await ui.press("tab", "tab", "tab", "+")
        assert "Tasks · All" not in ui.text
        await ui.press("r", "k")
        assert "Runners ·" not in ui.text
        assert ui.cursor_id == "a"

        record(runner("mine", files.root, status="failed", completedAt=ago(minutes=1)))
        await ui.until(lambda: "▲ runner failed" in ui.lines[0])


async def test_a_runner_turns_stale_with_no_file_changing(files):
    files.write([task("a", status="in_progress", lock=lock("slow"))])
    record(runner("slow", files.root, currentTask="a"))
    now = [NOW]
    async with opened(files, clock=lambda: now[0]) as ui:
        await ui.press("i")
        assert ui.listed_ids == []
        now[0] += timedelta(minutes=6)
        await ui.sees("runner stale")
        assert "▲ 1 stale" in ui.lines[0]
        assert "●" not in ui.lines[0]


async def test_a_dead_runners_task_needs_a_person_who_can_release_it(files):
    files.write(
        [task("a", status="in_progress", lock=lock("gone"))], [section("s", "Cart", lock=lock("gone"))]
    )
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        record(
            runner("gone", files.root, currentTask="a", pid=process.pid, lastHeartbeat=format_time(utc_now()))
        )
        async with opened(files, clock=utc_now) as ui:
            await ui.press("i", "r")
            assert "running" in ui.pane("runners")
            process.kill()
            await ui.sees("runner gone")
            assert "gone dead" in ui.pane("runners")
            assert "Runner gone is dead. Its lock holds" in ui.pane("detail")

            await ui.press("R", "U", *"cart", "enter", "enter")
            assert "lock" not in files.read()["sections"][0]
            await ui.press("escape", "U", "enter")
            assert "lock" not in files.task("a")

            await ui.press("R", "x")
            assert "Clear the dead runner gone" in ui.prose
            await ui.press("enter")
            await ui.sees("No runner has worked here")


async def test_a_runner_is_started_followed_and_stopped(files, home):
    files.write([task("a")])
    async with opened(files, clock=utc_now) as ui:
        await ui.press("R", "n")
        assert "command:" in ui.prose, "missing agent settings come with an example"
        await ui.press("escape")

        agent = [sys.executable, "-uc", "import signal; print('thinking hard'); signal.pause()"]
        (home / ".steroids").mkdir(exist_ok=True)
        settings = {"ai": {role: {"command": agent} for role in ("coder", "reviewer")}}
        (home / ".steroids/config.yaml").write_text(json.dumps(settings))
        try:
            await ui.until(lambda: ui.app.session.project.config.get("ai.coder.command"))
            await ui.press("n", "enter")
            await ui.until(lambda: "thinking hard" in ui.pane("log"))
            await ui.sees("⊘1")
            await ui.press("x", "enter")
            assert "has stopped" in ui.notice
        finally:
            subprocess.run(
                [sys.executable, "-m", "steroids_tui", "runners", "stop", "--all", "--yes"],
                cwd=files.root,
                check=False,
                capture_output=True,
            )
    assert "lock" not in files.task("a")


async def test_a_broken_state_file_shows_no_runner_as_running(files, home):
    record(runner("mine", files.root))
    async with opened(files.write([task("a")]), read_only=True) as ui:
        await ui.press("R")
        for key in "nx":
            await ui.press(key)
            assert "read-only" in ui.notice
        (home / ".steroids/runners/state.json").write_text("{")
        await ui.sees("state.json, line 1")
        assert "running" not in ui.text


async def test_the_empty_split_names_the_keys_that_work_from_where_the_focus_is(files, home):
    (home / ".steroids").mkdir(exist_ok=True)
    (home / ".steroids/config.yaml").write_text("ai: {coder: {command: [cat]}}")
    async with opened(files.write([task("a")])) as ui:
        for key, advice in (
            ("r", "R, then n, starts one."),
            ("R", "Press n to start one."),
            ("R", "R, then n"),
        ):
            await ui.press(key)
            assert advice in ui.pane("runners")


async def test_a_runner_that_ends_under_the_cursor_hides_none_at_work_and_many_flags_no_title(files):
    work = {"work": {"branch": "steroids/a", "state": "open"}, "checks": [{"name": "tests", "passed": False}]}
    files.write(
        [task("a", "Work out the sales tax", "in_progress", lock=lock(), audit=rejections("No"), **work)]
    )

    def runners(first):
        return [
            own_runner(f"run-{number}", files.root, status=status, startedAt=ago(minutes=number))
            for number, status in enumerate([first, "running", "running", "completed"])
        ]

    record(*runners("running"))
    async with opened(files, size=(80, 24)) as ui:
        await ui.press("R")
        assert "Work out the sales tax" in ui.pane("tasks")
        record(*runners("completed"))
        await ui.sees("run-0 completed")
        await ui.settle()
        assert "run-1" in ui.text and "run-2" in ui.text and "run-3" not in ui.text
