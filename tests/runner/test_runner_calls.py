"""What is kept of each call, and how a run gets through limits, budgets, questions and notes."""

import json
import shlex
import time
from datetime import timedelta

import pytest

from steroids_tui.model.calls import USAGE_KEYS
from steroids_tui.model.runners import RunnerState
from steroids_tui.model.times import format_time, parse_time, utc_now
from tests.builders import task
from tests.runner.conftest import APPROVE, HOLD, wait_for
from tests.runner.repository import WRITE, repo  # noqa: F401

KEEP_PROMPT = 'cat > "$RIG/prompt"'


def stream(*events):
    return "; ".join(f"printf '%s\\n' {shlex.quote(json.dumps(event))}" for event in events)


def answer(text, cost=0.25):
    """A call in claude's stream: one tool, and then the answer."""
    tool = {"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": "make test"}}
    result = {"type": "tool_result", "tool_use_id": "1", "content": "first line\n3 passed"}
    tokens = {
        "inputTokens": 10,
        "outputTokens": 20,
        "cacheReadInputTokens": 300,
        "cacheCreationInputTokens": 0,
    }
    return stream(
        {"type": "assistant", "message": {"content": [tool]}},
        {"type": "user", "message": {"content": [result]}},
        {"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}},
        {
            "type": "result",
            "subtype": "success",
            "result": text,
            "total_cost_usd": cost,
            "modelUsage": {"m": tokens},
        },
    )


def refusal(error, status, *events):
    said = {"type": "assistant", "error": error, "message": {"content": []}}
    end = {
        "type": "result",
        "subtype": "success",
        "is_error": True,
        "api_error_status": status,
        "result": error,
    }
    return stream(*events, said, end) + "; exit 1"


def limit(seconds):
    info = {"status": "rejected", "resetsAt": int(time.time()) + seconds}
    return refusal("rate_limit", 429, {"type": "rate_limit_event", "rate_limit_info": info})


def first(script, mark="once"):
    return f'[ -e "$RIG/{mark}" ] || {{ touch "$RIG/{mark}"; {script}; exit; }}'


def outcomes(files, task_id):
    return [call["outcome"] for call in files.task(task_id)["calls"]]


def paused_runners(rig, count=1):
    def paused():
        runners = [one for one in rig.project().runners() if one.pause]
        return runners if len(runners) == count else None

    return wait_for(paused)


def failed_checks(cli):
    return cli("--json", "health").envelope["data"]["failedChecks"]


def test_each_call_belongs_to_its_task_with_its_transcript(rig, files, cli):
    files.write([task("a")])
    words = "I could not handle unicode."
    rig.agents(
        first("echo boom >&2; exit 2") + "; " + answer(words), answer("VERDICT: approve", 0.5), "claude"
    )
    runner = cli.data("runners", "start")["runner"]
    shown = cli.data("tasks", "show", "a")
    assert shown["calls"] == files.task("a")["calls"] and "calls" not in shown["task"]
    keys = ("role", "outcome", "inputTokens", "cacheReadTokens", "costUsd")
    assert [tuple(call[key] for key in keys) for call in shown["calls"]] == [
        ("coder", "failed", None, None, None),
        ("coder", "succeeded", 10, 300, 0.25),
        ("reviewer", "succeeded", 10, 300, 0.5),
    ]
    assert {"label": "Calls", "value": "3, of which 1 failed: $0.75, 660 tokens"} in shown["details"]
    assert (shown["audit"][-2]["notes"], runner["costUsd"]) == (words, 0.75)
    assert sum(one.cost for one in loaded(rig).usage()) == 0.75

    assert "boom" in cli("tasks", "transcript", "a", "--call", "1").out
    folded = ["▸ Bash: make test", "  └ 2 lines: 3 passed", words]
    assert cli("tasks", "transcript", "a", "--call", "2").out.splitlines()[1:] == folded
    assert "first line" in cli("tasks", "transcript", "a", "--verbose").out
    assert cli.failure("tasks", "transcript", "a", "--call", "4") == (4, "NOT_FOUND")
    log, raw = (cli("runners", "logs", *flags).out for flags in ([], ["--raw"]))
    assert "\n".join(folded) in log and "tool_use" not in log and "tool_use" in raw

    cli.data("purge", "logs", "--older-than", "0s", "--yes")
    assert "purge logs" in cli("tasks", "transcript", "a").err
    assert not [path for path in rig.state_path.parent.glob("logs/**/*") if path.is_file()]


def loaded(rig):
    project = rig.project()
    project.load()
    return project


@pytest.mark.parametrize("calls", [[{"role": "coder", "mine": 1, "costUsd": "free"}, 7], None, "none"])
def test_calls_that_somebody_else_has_written_are_kept(rig, files, cli, calls):
    files.write([task("a", calls=calls)])
    rig.agents()
    assert cli("runners", "start").code == 0
    stored = files.task("a")["calls"]
    assert files.column("status") == ["completed"]
    assert stored == calls if calls == "none" else stored[:-2] == (calls or [])


def test_an_amount_that_cannot_be_read_is_reported(files, cli):
    usual = dict.fromkeys(USAGE_KEYS, 1)
    odd = [{"costUsd": "free"}, {"costUsd": " $0.50"}, {"costUsd": None}, {"inputTokens": -1}]
    files.write([task(f"t{number}", calls=[usual, usual | one]) for number, one in enumerate(odd)])
    cost, tokens = cli("--json", "tasks", "list").envelope["warnings"]
    assert "the costUsd of its call 2 is “free”, which is no amount, so it counts as unknown" in cost
    assert "the inputTokens of its call 2 is “-1”" in tokens


def test_a_night_passes_through_a_limit_a_budget_and_a_question(repo, rig, files, cli):  # noqa: F811
    repo.start("asks", "costly", "plain")
    coder = f"""{KEEP_PROMPT}; {first(limit(1))}
        case $STEROIDS_TASK_ID in
        asks) grep -q "The answer: Blue" "$RIG/prompt" || {{
            {WRITE}; {answer("QUESTION: Red or blue?")}; exit; }};;
        costly) {WRITE}; {answer("Done.", 3)}; exit;;
        *) {WRITE};;
        esac; {answer("Done.")}"""
    runners = {"isolation": "worktree", "budget": {"task": 2}}
    rig.agents(coder, answer("VERDICT: approve"), "claude", runners=runners)
    assert repo.run()["summary"] == {"completed": 1, "disputed": 2, "left": 0}
    assert outcomes(files, "asks") == ["limited", "question"]
    assert outcomes(files, "costly") == ["succeeded"]
    question, budget = files.disputes()
    assert (question["type"], question["reason"]) == ("question", "Red or blue?")
    assert "$3.00" in budget["reason"] and "$2.00" in budget["reason"]
    assert "Task costly: over budget." in cli("report").out

    assert cli.failure("dispute", "resolve", question["id"]) == (2, "INVALID_ARGUMENTS")
    assert cli.failure("dispute", "resolve", budget["id"]) == (2, "INVALID_ARGUMENTS")
    cli.data("dispute", "resolve", question["id"], "--decision", "coder", "--notes", "Blue")
    cli.data("dispute", "resolve", budget["id"], "--decision", "retry")
    assert files.column("status") == ["in_progress", "review", "completed"]
    repo.run()
    assert sorted(repo.subjects()) == ["Task asks", "Task costly", "Task plain"]


def test_every_runner_waits_for_a_limit_and_the_task_is_pending_again(rig, files, cli):
    files.write([task("a")])
    rig.agents(
        first(limit(3600)) + "; " + answer("Done."),
        answer("VERDICT: approve"),
        "claude",
        runners={"maxConcurrent": 2},
    )
    processes = [rig.start()]
    paused_runners(rig)
    processes.append(rig.start())
    one, _ = paused_runners(rig, 2)
    assert (rig.calls(), files.column("status"), files.column("lock")) == (["coder a"], ["pending"], [None])
    assert timedelta(minutes=58) < one.pause.until - utc_now() <= timedelta(hours=1)
    assert f"paused until {one.pause.until.astimezone():%H:%M}"[-5:] in cli("runners", "list").out
    assert [one["status"] for one in cli.data("runners", "list")["runners"]] == ["paused"] * 2
    assert failed_checks(cli) == ["pausedRuns"]
    assert "2 paused" in (listing := cli("projects", "list").out) and "working" not in listing
    assert "No runner is woken" in cli.data("runners", "wakeup")["projects"][0]["message"]
    cli.data("runners", "resume")
    assert [process.wait() for process in processes] == [0, 0]
    assert (files.column("status"), failed_checks(cli)) == (["completed"], [])


def test_a_limit_that_lasts_too_long_fails_the_run_and_once_never_waits(rig, files, cli):
    files.write([task("a")])
    rig.agents(limit(3600), output="claude")
    cli.data("runners", "start", "--once")
    assert "No call was made. Paused until" in cli("runners", "start", "--once").err
    assert "runners.maxPause" in cli("runners", "start", "--set", "runners.maxPause=10m").err
    assert (rig.calls(), files.disputes()) == (["coder a"], [])


def test_a_failed_login_stops_at_once_and_stands_until_it_is_dealt_with(rig, files, cli):
    files.write([task("a"), task("b")])
    rig.agents(refusal("authentication_failed", 401), output="claude")
    for deal_with_it in (["runners", "stop", "--all"], ["runners", "start"]):
        ended = cli("runners", "start")
        assert ended.code == 1 and "authentication_failed" in ended.err
        assert (files.column("status"), files.disputes()) == (["pending"] * 2, [])
        assert "1 failed run" in cli("doctor").out
        assert (cli("health").code, failed_checks(cli)) == (7, ["failedRuns"])
        assert cli.data("projects", "list", "--project", files.root)["projects"][0]["needsYou"] == 1
        if "start" in deal_with_it:
            assert len(rig.calls()) == 2
            rig.agents()
        cli.data(*deal_with_it)
        assert failed_checks(cli) == []


@pytest.mark.parametrize(("tasks", "failures"), [(4, 6), (1, 8)])
def test_an_outage_is_outlasted_with_growing_pauses(rig, files, cli, tasks, failures):
    files.write([task(f"t{number}") for number in range(tasks)])
    delay = 0.002
    coder = f"""[ $(grep -c coder "$RIG/calls") -gt {failures} ] || {{ echo 429 >&2; exit 1; }}"""
    rig.agents(coder, runners={"retryDelay": f"{delay}s"})
    assert cli.data("runners", "start")["summary"] == {"completed": tasks, "disputed": 0, "left": 0}
    calls = [
        call for one in range(tasks) for call in files.task(f"t{one}")["calls"] if call["role"] == "coder"
    ]
    starts = sorted(parse_time(call["startedAt"]) for call in calls)
    assert starts[failures] - starts[failures - 1] >= timedelta(seconds=delay * 2 ** (failures - 1) - 0.001)


@pytest.mark.parametrize(("tries", "disputes"), [(4, 0), (99, 1)])
def test_a_task_that_an_outage_has_cost_its_first_calls_gets_one_more(rig, files, cli, tries, disputes):
    files.write([task("a", status="review"), task("b", status="review")])
    reviewer = f"""case $STEROIDS_TASK_ID$(grep -c "reviewer a" "$RIG/calls") in
        a[12]) exit 1;;
        a{tries} | b*) {APPROVE};;
        *) echo "Hard to say.";;
        esac"""
    rig.agents(reviewer=reviewer)
    cli.data("runners", "start")
    assert (rig.calls().count("reviewer a"), len(files.disputes())) == (4, disputes)


@pytest.mark.parametrize("budget", [{"day": 1}, {"dayTokens": 600}])
def test_the_days_budget_pauses_the_runners_until_it_is_raised(rig, files, cli, budget):
    def spent(hours):
        return [
            {
                "role": "coder",
                "startedAt": format_time(utc_now() - timedelta(hours=hours)),
                "costUsd": 0.8,
                "inputTokens": 400,
            }
        ]

    files.write(
        [task("old", status="review", calls=spent(25) + spent(23), hold={"reason": "Later"}), task("a")]
    )
    agents = (answer("Done."), answer("VERDICT: approve"), "claude")
    rig.agents(*agents, runners={"budget": budget})
    process = rig.start("--task", "a")
    [runner] = paused_runners(rig)
    assert rig.calls() == ["coder a"] and f"runners.budget.{next(iter(budget))} is" in runner.pause.reason
    assert timedelta(minutes=58) < runner.pause.until - utc_now() <= timedelta(hours=1)
    assert (
        "Out of budget"
        in cli("runners", "start", "--set", "runners.maxPause=0s", "--set", "runners.maxConcurrent=2").err
    )
    assert "The last 24 hours" in cli("runners", "start", "--dry-run", "--set", "runners.maxConcurrent=2").err
    cli.data("config", "set", f"runners.budget.{next(iter(budget))}", "5000", "--global")
    assert (process.wait(), files.task("a")["status"]) == (0, "completed")


def test_it_says_which_budget_cannot_be_kept_and_runs_with_none_that_is_mistyped(rig, files, cli):
    files.write([task("a")])
    rig.agents(runners={"budget": {"day": 5}})
    assert "reports no cost" in cli("runners", "start", "--dry-run").err
    cli.data("runners", "pause")
    assert "The runners are paused" in cli("doctor").out
    cli.data("runners", "resume")
    assert "reports no cost" in cli("doctor").out
    for mistake in ({"day": "$5"}, {"dya": 5}):
        rig.agents(runners={"budget": mistake})
        assert cli.failure("runners", "start") == (3, "CONFIG_ERROR")


def test_an_unread_reply_is_kept_for_the_next_reviewer_and_the_review_can_be_retried(rig, files, cli):
    files.write([task("a", status="review")])
    rig.agents(reviewer=f"{KEEP_PROMPT}; echo There is an injection in line 4.")
    cli.data("runners", "start")
    assert "injection in line 4" in files.task("a")["audit"][0]["notes"]
    assert "injection in line 4" in (rig.folder / "prompt").read_text()
    assert outcomes(files, "a") == ["failed"] * 3
    cli.data("dispute", "resolve", files.disputes()[0]["id"], "--decision", "retry")
    rig.agents()
    cli.data("runners", "start")
    assert (rig.calls(), files.column("status")) == (["reviewer a"] * 4, ["completed"])


@pytest.mark.parametrize("role", ["coder", "reviewer"])
@pytest.mark.parametrize("interrupts", [False, True])
def test_a_note_during_a_call_is_dealt_with_first(rig, files, cli, role, interrupts):
    files.write([task("a")])
    rig.commit_all()
    scripts = {"coder": "echo done > code", "reviewer": APPROVE}
    scripts[role] = f"{KEEP_PROMPT}; {scripts[role]}; {first(HOLD)}"
    rig.agents(**scripts)
    process = rig.start()
    rig.held_agent()
    lock = files.task("a")["lock"]
    cli.data("tasks", "note", "a", "Use the ledger", *(["--interrupt"] if interrupts else []))
    if not interrupts:
        assert files.task("a")["lock"] == lock
        rig.let_go()
    assert (process.wait(), files.column("status")) == (0, ["completed"])
    assert sorted(rig.calls()) == sorted(["coder a", "reviewer a", f"{role} a"])
    assert "Use the ledger" in (rig.folder / "prompt").read_text()
    assert ("stopped" in outcomes(files, "a")) == interrupts


def test_a_quiet_agent_is_silent_and_a_runner_can_be_paused_or_let_finish(rig, files, cli):
    files.write([task("a"), task("b")])
    rig.agents(f"echo Thinking; {HOLD}", runners={"silenceTimeout": "0.05s"})
    process = rig.start()
    rig.held_agent()
    project = rig.project()
    wait_for(lambda: project.runners()[0].state(utc_now(), project.stale_after) is RunnerState.SILENT)
    [runner] = cli.data("runners", "list")["runners"]
    assert (runner["phase"], runner["action"]) == ("coding", "Thinking")
    assert "last gave output" in cli.data("tasks", "show", "a")["waiting"]
    assert outcomes(files, "a") == [None]

    assert [cli.data("runners", "pause")["changed"] for _ in range(2)] == [True, False]
    cli.data("runners", "stop", "--all", "--after-task")
    rig.let_go()
    paused_runners(rig)
    assert files.column("status") == ["review", "pending"]
    cli.data("runners", "resume")
    assert (process.wait(), files.column("status")) == (0, ["completed", "pending"])
