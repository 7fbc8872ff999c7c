"""Reading each program's stream, in pieces cut anywhere and with fields missing or changed."""

import json
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from steroids_tui.model.calls import Usage
from steroids_tui.runner.agents import claude, codex, gemini, opencode
from steroids_tui.runner.agents.calling import Lines
from steroids_tui.runner.agents.trouble import Trouble, problem_from, reset_time

ANSWER = "Größe ✓\nVERDICT: approve"


def claude_says(*blocks, parent=None, key="m1", **fields):
    usage = {"input_tokens": 3, "output_tokens": 1, "cache_read_input_tokens": 50}
    message = {"id": key, "model": "big", "content": blocks, "usage": usage}
    return {"type": "assistant", "message": message, "parent_tool_use_id": parent, **fields}


def claude_result(key, content, is_error=False):
    block = {"type": "tool_result", "tool_use_id": key, "content": content, "is_error": is_error}
    return {"type": "user", "message": {"content": [block]}}


def claude_limit(status):
    return {"type": "rate_limit_event", "rate_limit_info": {"status": status, "resetsAt": 1_900_000_000}}


def item(state, kind, **fields):
    return {"type": f"item.{state}", "item": {"id": kind, "type": kind, **fields}}


def step(reason, cost):
    tokens = {"input": 10, "output": 2, "cache": {"read": 5, "write": 1}}
    return {"type": "step_finish", "part": {"reason": reason, "cost": cost, "tokens": tokens}}


STREAMS = {
    claude: (
        [
            {"type": "system", "subtype": "init", "model": "big"},
            {"type": "system", "subtype": "api_retry", "error": "rate_limit"},
            claude_says({"type": "tool_use", "id": "1", "name": "Read", "input": {"file_path": "a.py"}}),
            claude_says({"type": "tool_use", "id": "2", "name": "Bash", "input": {"command": "rm \\\n x"}}),
            claude_result("1", [{"type": "text", "text": "cut \ud83d"}, {"type": "image"}]),
            {"type": "system", "subtype": "permission_denied", "tool_use_id": "2", "message": "No"},
            claude_result("2", "No", is_error=True),
            claude_says({"type": "text", "text": ANSWER}, key="m2"),
            claude_says({"type": "text", "text": "A subagent's words"}, parent="3", key="m2"),
            {
                "type": "result",
                "result": ANSWER,
                "total_cost_usd": 0.5,
                "usage": {"input_tokens": 1},
                "modelUsage": {
                    "big": {"inputTokens": 6, "outputTokens": 40, "cacheReadInputTokens": 100},
                    "small": {"inputTokens": 4, "outputTokens": 2, "cacheCreationInputTokens": 7},
                },
                "permission_denials": [{"tool_name": "Bash", "tool_use_id": "2"}],
            },
        ],
        Usage(10, 42, 100, 7, 0.5),
        [
            "error The request failed: rate_limit",
            "tool Read: a.py",
            "tool Bash: rm \\ x",
            "result cut ?",
            "refused Bash: rm \\ x",
            f"said {ANSWER}",
        ],
    ),
    codex: (
        [
            {"type": "thread.started"},
            {"type": "error", "message": "Reconnecting... 1/5"},
            item("completed", "reasoning", text="Hm"),
            item("started", "command_execution", command="/bin/zsh -lc 'make test'"),
            item("completed", "command_execution", aggregated_output="1 failed", exit_code=2),
            item("completed", "mcp_tool_call", server="s", tool="t", result={"content": [{"text": "Found"}]}),
            item("completed", "agent_message", text=ANSWER),
            {
                "type": "turn.completed",
                "usage": {"input_tokens": 90, "cached_input_tokens": 60, "output_tokens": 5},
            },
        ],
        Usage(30, 5, 60),
        [
            "error Reconnecting... 1/5",
            "tool shell: make test",
            "result failed 1 failed",
            "tool s.t",
            "result Found",
            f"said {ANSWER}",
        ],
    ),
    gemini: (
        [
            {"type": "message", "role": "user", "content": "The prompt"},
            {"type": "message", "role": "assistant", "content": "I look."},
            {"type": "tool_use", "tool_id": "1", "tool_name": "glob", "parameters": {"pattern": "*.py"}},
            {"type": "tool_result", "tool_id": "1", "status": "error", "error": {"message": "None"}},
            *({"type": "message", "role": "assistant", "content": letter} for letter in ANSWER),
            {"type": "result", "stats": {"input_tokens": 90, "cached": 60, "output_tokens": 5}},
        ],
        Usage(30, 5, 60),
        ["said I look.", "tool glob: *.py", "result failed None", "said Größe ✓", "said VERDICT: approve"],
    ),
    opencode: (
        [
            {"type": "text", "part": {"text": "I look."}},
            {"type": "tool_use", "part": {"tool": "todo", "state": {"input": {"n": 1}, "output": "Noted"}}},
            step("tool-calls", 0.1),
            {"type": "step_start"},
            {"type": "text", "part": {"text": ANSWER}},
            step("stop", 0.2),
        ],
        Usage(20, 4, 10, 2, 0.3),
        ["said I look.", 'tool todo: {"n": 1}', "result Noted", f"said {ANSWER}"],
    ),
}
each_adapter = pytest.mark.parametrize("adapter", STREAMS, ids=lambda one: one.__name__.rpartition(".")[2])


def read(adapter, records, *, piece=1 << 20, start="", newline="\n"):
    reader, events = adapter.Output(), []
    lines = Lines(reader.read, events.append)
    text = start + newline.join(json.dumps(one, ensure_ascii=False) for one in records)
    data = text.encode(errors="backslashreplace")
    for index in range(0, len(data), piece):
        lines.add(data[index : index + piece])
    lines.finish()
    events += reader.finish()
    return reader, [f"{one.kind}{' failed' * one.failed} {one.text}" for one in events]


@each_adapter
@pytest.mark.parametrize("form", [{}, {"piece": 1}, {"piece": 7, "start": "\ufeff", "newline": "\r\n"}])
def test_a_stream_reads_the_same_however_it_is_cut(adapter, form):
    records, usage, expected = STREAMS[adapter]
    reader, events = read(adapter, records, **form)
    assert (events, reader.answer, reader.usage) == (expected, ANSWER, usage)
    assert (reader.is_complete, reader.has_failed, reader.problem) == (True, False, None)


@each_adapter
def test_unknown_events_are_passed_over_and_other_lines_are_output(adapter):
    records, usage, expected = STREAMS[adapter]
    others = ["Update available", "[1]", '{"type": 3}', '{"type": "cut', "[" * 5000]
    reader, events = read(adapter, [{"type": "new"}, *records], start="\n".join([*others, " ", ""]))
    assert (events, reader.usage) == ([*(f"output {line}" for line in others), *expected], usage)


def changed(value):
    """The value with one part, at any depth, left out or of another type."""
    yield from (None, -1, "text", [1], float("nan"))
    if isinstance(value, dict):
        for key in value.keys() - {"type"}:
            yield {name: one for name, one in value.items() if name != key}
            yield from (value | {key: other} for other in changed(value[key]))
    elif isinstance(value, list | tuple):
        yield from ([other, *value[1:]] for other in changed(value[0]))


@each_adapter
def test_no_missing_or_changed_field_fails_a_call(adapter):
    for record in STREAMS[adapter][0]:
        reader, _ = read(adapter, list(changed(record)))
        assert not reader.has_failed
        assert all(count is None or count >= 0 for count in reader.usage)


def test_claude_without_a_result_has_only_its_input_counted():
    reader, _ = read(claude, STREAMS[claude][0][:-1])
    assert (reader.usage, reader.answer, reader.is_complete) == (Usage(6, None, 100), ANSWER, False)


def test_claudes_trouble_comes_from_its_events_and_not_from_its_words():
    def problem(*records, **result):
        return read(claude, [*records, {"type": "result", "is_error": True, **result}])[0].problem

    words = "The usage limit is reached."
    assert problem(claude_says({"type": "text", "text": words}), result=words).trouble is Trouble.NONE
    assert problem(claude_limit("allowed_warning"), result="Broken").trouble is Trouble.NONE
    assert problem(claude_limit("rejected"), api_error_status=500).trouble is Trouble.NONE
    assert (
        problem(claude_limit("rejected"), result="Out of extra usage").resets_at.timestamp() == 1_900_000_000
    )
    billing = claude_says({"type": "text", "text": "Pay"}, error="billing_error")
    assert problem(billing, result="Pay", api_error_status=400) == ("Pay", Trouble.LOGIN, None)
    retry = {"type": "system", "subtype": "api_retry", "error": "rate_limit"}
    assert [read(claude, [claude_limit(one), retry])[0].must_end for one in ("allowed", "rejected")] == [
        False,
        True,
    ]


def test_opencode_is_ended_for_a_used_up_quota_or_a_lasting_rate_limit():
    def must_end(*errors, small="false"):
        reader = opencode.Output()
        for error in errors:
            reader.read_error(
                f'timestamp=1 level=ERROR message="stream error" small={small} error.error="{error}"'
            )
        return reader.must_end

    assert must_end("AI_APICallError: Weekly/Monthly Limit Exhausted") and must_end(
        *["Rate limit exceeded"] * 3
    )
    assert not must_end(*["Rate limit exceeded"] * 2)
    assert not must_end(*["Overloaded"] * 3)
    assert not must_end("Usage limit reached", small="true")


@pytest.mark.parametrize(
    ("message", "trouble"),
    [
        ("exceeded retry limit, last status: 429 Too Many Requests", Trouble.USAGE_LIMIT),
        ("You exceeded your current quota, please check your plan and billing details.", Trouble.USAGE_LIMIT),
        ("Quota exceeded. Check your plan and billing details.", Trouble.LOGIN),
        ("Your access token could not be refreshed.", Trouble.LOGIN),
        ("Error authenticating: IneligibleTierError", Trouble.LOGIN),
        ("Context limit exceeded: 200,429 tokens", Trouble.NONE),
        ("exceeded retry limit, last status: 503", Trouble.NONE),
    ],
)
def test_what_an_error_means(message, trouble):
    assert problem_from(message).trouble is trouble


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("reset after 2h5m1s.]", "01-15 12:05:01"),
        ("Try again in 2 days, 3 hours and 1 minute.", "01-17 13:01:00"),
        ("Resets in 4hr 20min", "01-15 14:20:00"),
        ("Please retry in 34.5s", "01-15 10:00:34"),
        ("try again at 3:10 PM.", "01-15 15:10:00"),
        ("try again at 9:00 AM.", "01-16 09:00:00"),
        ("try again at 9:59 AM.", "01-15 09:59:00"),
        ("try again at Feb 2nd, 2027 9:05 PM.", "02-02 21:05:00"),
        ("resets 9am (America/New_York)", "01-15 14:00:00"),
        ("will reset at 2027-01-20 21:49:08", "01-20 21:49:08"),
        ("try again at 99:99", None),
        ("try again later", None),
    ],
)
def test_when_a_limit_resets(words, expected):
    moment = reset_time(words, datetime(2027, 1, 15, 10, tzinfo=UTC))
    assert (moment and f"{moment:%m-%d %H:%M:%S}") == expected


def test_pydantic_is_not_loaded_before_a_stream_is_read():
    code = "import sys, steroids_tui.runner.loop; print('pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
