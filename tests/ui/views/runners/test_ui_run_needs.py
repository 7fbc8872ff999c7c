"""What a run needs of a person: a failure, a pause, a silent agent, a question, a note."""

from datetime import timedelta

from steroids_tui.model.times import format_local, format_time
from steroids_tui.project.runner_registry import is_interrupted
from tests.builders import NOW, ago, dispute, lock, task
from tests.ui.driver import opened
from tests.ui.runner_records import call, own_runner, record


async def test_a_failed_or_paused_run_stands_in_needs_me_until_it_is_dealt_with(files):
    files.write([task("a")])
    record(
        own_runner("one", files.root, status="failed", error="Not [b]logged in.", completedAt=ago(minutes=1))
    )
    async with opened(files) as ui:
        await ui.press("i")
        assert "Needs me 1" in ui.pane("sections") and "▲ runner failed" in ui.lines[0]
        assert ui.pane("alerts").startswith("▲ Run failed. Not [b]logged in. R shows its log")
        assert "Nothing needs you" not in ui.text
        await ui.press("5")
        await ui.sees("60/100")
        assert "Not [b]logged in." in ui.pane("health")
        await ui.press("p")
        await ui.sees("1 needs you")
        assert "run failed" in ui.text
        await ui.press("escape", "1", "ctrl+x")
        await ui.sees("Nothing needs you")
        assert "Needs me 0" in ui.pane("sections") and "failed" not in ui.lines[0]

        until = NOW + timedelta(hours=2)
        pause = {"kind": "budget", "reason": "$5.00 is spent.", "until": format_time(until)}
        record(own_runner("two", files.root, status="idle", phase="paused", pause=pause))
        await ui.sees("Out of budget")
        assert "$5.00 is spent. To go on now, press 4" in ui.pane("alerts")
        assert f"‖ paused until {format_local(until, NOW)}" in ui.lines[0] and "●" not in ui.lines[0]
        await ui.press("p")
        await ui.sees("1 runner paused")
        assert "‖ 1" in ui.text and "at work" not in ui.text


async def test_a_question_leads_and_a_note_interrupts_a_silent_agent(files):
    tasks = [
        task("review", status="review"),
        task(
            "silent",
            status="in_progress",
            lock=lock("one"),
            calls=[call("failed", hours=2), call(None, hours=1)],
        ),
        task("asks", status="in_progress"),
    ]
    files.write(tasks, [], [dispute("q", "asks", type="question", reason="Which card?")])
    record(own_runner("one", files.root, currentTask="silent", phase="coding", silentSince=ago(minutes=11)))
    before = files.open().load().tasks["silent"]
    async with opened(files) as ui:
        await ui.press("i")
        assert ui.listed_ids == ["asks", "silent", "review"]
        assert "Which card? Press Q to answer" in ui.pane("detail")
        await ui.press("Q", *"The ", "escape", "enter", *"first", "enter")
        assert files.disputes()[0]["resolutionNotes"] == "The first"

        assert ui.cursor_id == "silent" and "runner silent" in ui.pane("tasks")
        assert "2 coder running opus 1h 1 coder failed opus $0.25 2h" in ui.pane("detail")
        assert "press t" in ui.pane("detail")
        await ui.press("N", *"Mind the tax", "enter")
        assert not is_interrupted("one", before)
        await ui.press("N", *"Use the ledger", "tab", "right", "enter")
        await ui.until(lambda: "starts its call again" in ui.notice)
    assert is_interrupted("one", before)
    assert [one["notes"] for one in files.task("silent")["audit"]] == ["Mind the tax", "Use the ledger"]
    assert files.task("silent")["lock"]["runnerId"] == "one"
