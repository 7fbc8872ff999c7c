"""Watching and steering a run: phases, the raw log, transcripts, pauses and starting."""

from datetime import timedelta

from steroids_tui.model.times import format_local, format_time
from steroids_tui.model.transcript import Event, EventKind
from steroids_tui.project.runner_registry import read_runner
from steroids_tui.project.transcripts import record_event, transcript_path
from steroids_tui.runner.control import require_room_for
from steroids_tui.services.backlog import RunOptions
from steroids_tui.ui.dialogs import transcript
from steroids_tui.ui.views.runners import commands
from tests.builders import NOW, lock, section, task
from tests.ui.driver import opened
from tests.ui.runner_records import call, log_of, own_runner, record


async def test_a_row_tells_what_its_agent_does_and_the_keys_steer_the_run(files):
    files.write([task("a", "Card form", "in_progress", lock=lock("one"))])
    until = NOW + timedelta(hours=2)
    limit = {"kind": "limit", "reason": "The coder hit its limit.", "until": format_time(until)}
    at_work = {"phase": "coding", "action": "Bash: make test", "costUsd": 0.42, "hasRawLog": True}
    record(
        own_runner("one", files.root, currentTask="a", **at_work),
        own_runner("two", files.root, status="idle", phase="paused", pause=limit, tokens=12_300),
        *(own_runner(f"old{n}", files.root, status="completed") for n in range(5)),
    )
    log_of("one").write_text("".join(f"▸ Read: file{n}\n" for n in range(40)))
    log_of("one").with_suffix(".raw").write_text('{"type": "assistant"}\n')
    async with opened(files, size=(80, 24)) as ui:
        await ui.press("R")
        assert "● one coding Card form · Bash: make test $0.42" in ui.pane("runners")
        assert f"two paused until {format_local(until, NOW)} · The coder hit" in ui.pane("runners")
        assert "12.3k tokens" in ui.pane("runners")
        await ui.sees("file39")
        assert ui.pane("log").count("Read") >= 10, "runners that have ended leave the log its room"

        await ui.press("v")
        await ui.until(lambda: ui.pane("log") == '{"type": "assistant"}')
        assert "Raw log · following" in ui.text
        await ui.press("v")
        await ui.sees("file39")

        await ui.press("X", "enter")
        await ui.sees("last task")
        assert read_runner("one").stops_after_task

        await ui.press("Z", "p")
        await ui.sees("paused by you")
        assert files.open().is_paused()
        await ui.press("R", "Z")
        await ui.until(lambda: "paused by you" not in ui.text)
        assert not files.open().is_paused()


async def test_starting_offers_a_count_a_section_and_a_task_and_warns(files, monkeypatch):
    files.write([task("a", "Cart", section="s"), task("b", "Refunds")], [section("s", "Shop")])
    started = []

    def start_several(project, options, count):
        require_room_for(project, count)
        started.append((options, count))
        return ["id"], []

    monkeypatch.setattr(commands, "start_several", start_several)
    settings = [f"ai.{role}.command=true" for role in ("coder", "reviewer")]
    settings += ["runners.isolation=worktree", "runners.budget.day=5"]
    monkeypatch.setattr(commands, "require_ready", lambda *_: None)
    async with opened(files, settings=settings) as ui:
        assert "No runner is at work. R, then n, starts one." in ui.pane("detail")
        await ui.press("i")
        assert "no runner is at work, with 2 tasks ready" in ui.pane("tasks")
        await ui.press("R", "n")
        assert "a budget in dollars cannot be kept" in ui.prose
        for keys in (["enter"], "nc2", [*"nssho", "enter"], [*"ntref", "enter"]):
            await ui.press(*keys)
    assert files.open().config.get("runners.maxConcurrent") == 2
    assert started == [(RunOptions(), 1), (RunOptions(), 2), (RunOptions("s"), 1), (RunOptions(None, "b"), 1)]


async def test_a_transcript_folds_steps_between_calls_and_follows_a_running_one(files, monkeypatch):
    calls = [call(hours=3), call(hours=2), call(hours=1, outcome=None)]
    files.write([task("a", "Card form", "in_progress", lock=lock("one"), calls=calls), task("b")])
    record(own_runner("one", files.root, currentTask="a"))
    stored = files.open().load().tasks["a"].calls
    purged, earlier, running = (transcript_path(files.root, "a", n + 1, one) for n, one in enumerate(stored))
    record_event(earlier, Event(EventKind.TOOL, "Bash: make test"))
    record_event(earlier, Event(EventKind.RESULT, "first line\nsecond line\n3 passed"))
    record_event(earlier, Event(EventKind.REFUSED, "Bash: curl [b]x\x1b]0;title\x07"))
    with earlier.open("a") as file:
        file.write(
            "not JSON\n" + '{"kind": "said", "text": "More", "tool_id": "", "failed": false}\n' * 20_000
        )
    record_event(running, None)
    parsed, parse = [], transcript.parse_event
    monkeypatch.setattr(transcript, "parse_event", lambda line: parsed.append(line) or parse(line))
    async with opened(files, size=(80, 24)) as ui:
        await ui.press("j", "t")
        assert "No call of an agent" in ui.notice
        await ui.press("R", "t")
        assert "Call 3 of 3" in ui.text and "running" in ui.text and "no output yet" in ui.text
        for number in range(30):
            record_event(running, Event(EventKind.SAID, f"Step {number}."))
        with running.open("a") as file:
            file.write('{"kind": "said", "text": "Half')
        await ui.sees("Step 29.")
        with running.open("a") as file:
            file.write(' a line", "tool_id": "", "failed": false}\n')
        await ui.sees("Step 28. Step 29. Half a line")
        files.update("a", calls=[*calls[:2], call(hours=1, outcome="failed")])
        await ui.sees("failed after 42 s")

        await ui.press("[")
        assert ui.pane("transcript").startswith(
            "▸ Bash: make test └ 3 lines: 3 passed ✗ Refused: Bash: curl [b]x (A line"
        )
        for key in ("enter", "z"):
            await ui.press(key)
            assert "└ first line second line 3 passed" in ui.pane("transcript")
            await ui.press(key)
            assert "first line" not in ui.text
        await ui.press("G", "k")
        assert "make test" not in ui.text
        assert len(parsed) < 200, "only what is in view is parsed"

        await ui.press("[")
        assert not purged.exists() and "purge logs" in ui.prose
        await ui.press("q")
        assert not ui.has_dialog
