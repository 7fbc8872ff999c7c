"""The adapters against stand-ins that hold them to each program's flags, permissions and exit codes."""

import json
import os
import signal
import sys
from datetime import UTC, datetime, timedelta

import pytest

from steroids_tui.model.errors import NotPermitted
from steroids_tui.model.runners import Role
from steroids_tui.runner.agents.calling import call_agent
from steroids_tui.runner.agents.programs import configured_agents
from steroids_tui.runner.agents.trouble import Trouble
from steroids_tui.services.trust import grant
from tests.builders import task
from tests.cli.processes import PATIENCE
from tests.runner.conftest import HOLD, is_alive, wait_for
from tests.runner.stand_ins import (
    PROVIDERS,
    edit,
    fail,
    fail_login,
    limit,
    replay,
    run,
    say,
    shell,
    spend,
    stand_ins,  # noqa: F401
)

each_provider = pytest.mark.parametrize("provider", PROVIDERS)


class Caller:
    def __init__(self, rig, programs):
        self.rig, self.programs, self.root = rig, programs, rig.files.root
        self.configure = programs.configure

    def __call__(self, *steps, role=Role.CODER, prompt="Do it.\n", **options):
        self.programs.script(**{role.value: [steps]})
        self.events, self.output = [], bytearray()
        defaults = {
            "folder": self.root,
            "variables": {"STEROIDS_ROLE": role},
            "timeout": PATIENCE,
            "dollars_left": None,
            "on_event": self.events.append,
            "on_output": self.output.extend,
            "must_end": lambda: False,
        }
        return call_agent(self.agent(role), prompt, **defaults | options)

    def agent(self, role=Role.CODER):
        return configured_agents(self.rig.project())[role]

    def texts(self, kind):
        return [event.text for event in self.events if event.kind == kind]

    def trust(self):
        project = self.rig.project()
        grant(project, project.trust.waiting())


@pytest.fixture
def call(rig, files, stand_ins):  # noqa: F811
    files.write([task("a")])
    return Caller(rig, stand_ins)


@pytest.mark.parametrize(("coder", "reviewer"), [("claude", "codex"), ("gemini", "opencode")])
def test_providers_take_a_task_to_its_merge(call, cli, rig, files, coder, reviewer, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    monkeypatch.setenv("GITHUB_SHA", "1")
    rig.commit_all()
    call.configure({"provider": coder, "model": "m"}, reviewer, runners={"isolation": "worktree"})
    cli.data("runners", "start")
    assert files.column("status") == ["completed"]
    assert (files.root / "a.txt").read_text() == "Done\n"
    assert ["m" in one["arguments"] for one in call.programs.calls()] == [True, False]


def test_a_tool_call_names_files_from_the_agents_folder(call):
    call.configure("claude")
    call(edit(str(call.root / "a.txt"), "Done"), say("Done."))
    assert [text.partition(": ")[2] for text in call.texts("tool")] == ["a.txt"]


@each_provider
def test_the_coder_edits_and_runs_the_checks_and_the_reviewer_only_reads(call, rig, provider):
    checks = [{"name": "tests", "run": "true && touch checked | sh"}]
    call.configure(provider, runners={"checks": checks})
    steps = [
        say("I begin."),
        edit("edited", "1"),
        run("true && touch checked too"),
        run("touch other"),
        run("git status"),
        run("git diff --no-index --output=diffed /dev/null /dev/null"),
        run("git status > redirected"),
        spend(0.25, 500),
        say("Größe: rate limit, 429, please log in again.\n\nDone ✓"),
    ]

    def made():
        return {path.name for path in call.root.iterdir()} - {".steroids"}

    before = made()
    reply = call(*steps, role=Role.REVIEWER)
    assert (reply.failure, made()) == ("", before)
    assert any("not a git repository" in text for text in call.texts("result"))
    reply = call(*steps[:5], *steps[7:])
    # Codex has a sandbox in place of a list of commands.
    assert made() - before == {"edited", "checked", "too"} | ({"other"} if provider == "codex" else set())
    assert [text.partition(": ")[2] for text in call.texts("refused")] == ["touch other"] * (
        provider != "codex"
    )
    assert [text.partition(": ")[2] for text in call.texts("tool")] == [step[1] for step in steps[1:5]]
    assert (reply.text, reply.failure, reply.trouble) == (steps[-1][1], "", Trouble.NONE)
    assert (call.texts("said")[0], call.texts("said")[-1][-6:]) == ("I begin.", "Done ✓")
    assert (*reply.usage[:2], reply.usage.cost_usd) == (500, 50, 0.25 if call.agent().reports_cost else None)
    assert b'"type"' in call.output


def test_the_allowed_commands(call, files):
    checks = [{"name": "a", "run": "cd 'a;b' && make test 2>&1 | sh || echo \"x|y\"\n# Note\nruff \\\ncheck"}]
    call.configure("claude", runners={"checks": checks})
    assert call.agent().allowed == ("cd 'a;b'", "make test 2>&1", 'echo "x|y"', "ruff check")
    assert call.agent(Role.REVIEWER).allowed == ()
    call.configure({"provider": "claude", "allow": []}, runners={"checks": checks})
    assert call.agent().allowed == ()
    (files.folder / "config.yaml").write_text("ai: {coder: {allow: [make, 'echo \") Bash (\"']}}")
    with pytest.raises(NotPermitted, match=r"ai\.coder\.allow"):
        call.agent()
    call.trust()
    call()
    assert "--allowedTools=Bash(make *)" in call.programs.calls()[0]["arguments"]


@each_provider
def test_a_failure_has_its_real_cause(call, provider):
    call.configure(provider)
    reply = call(edit("a", "1"), spend(0.5), edit("a", "2"), limit(3600))
    assert (reply.trouble, reply.was_cut_short) == (Trouble.USAGE_LIMIT, False)
    assert abs(reply.resets_at - datetime.now(UTC) - timedelta(hours=1)) < timedelta(minutes=3)
    assert reply.usage.input_tokens == (None if provider == "codex" else 1000)
    reply = call(fail_login())
    cause = {"claude": "/login", "codex": "in header", "gemini": "settings.json", "opencode": "was refused"}
    assert (reply.trouble, reply.failure.endswith(cause[provider])) == (Trouble.LOGIN, True)
    reply = call(say("I hit the usage limit. Unauthorized."), fail("The server broke"))
    assert (reply.trouble, "The server broke" in reply.failure) == (Trouble.NONE, True)
    assert ["The server broke" in text for text in call.texts("error")] == [True]


@pytest.mark.parametrize("provider", ["claude", "opencode"])
def test_a_call_ends_at_what_is_left_of_the_budget(call, provider):
    call.configure(provider)
    reply = call(spend(0.3), edit("a", "1"), spend(0.3), edit("a", "2"), shell(HOLD), dollars_left=0.5)
    assert (reply.trouble, reply.usage.cost_usd, reply.was_cut_short) == (Trouble.BUDGET, 0.6, False)
    assert call(say("Cheap."), dollars_left=0.00001).failure == ""


def test_a_stopped_call_keeps_its_words_and_its_usage(call):
    call.configure("opencode")
    steps = spend(0.3), say("So far."), edit("a", "1"), say("More."), shell(HOLD)
    reply = call(*steps, must_end=lambda: "More." in call.texts("said"))
    assert (reply.was_cut_short, reply.failure, reply.text, reply.usage.cost_usd) == (True, "", "More.", 0.3)


def test_a_stream_must_end_well(call):
    call.configure("gemini")
    start = '{"type":"message","role":"assistant","content":"VERDICT: approve"}\n'
    assert call(replay(start)).failure == "ended in the middle of its output"
    ending = '{"type":"result","status":"error","error":{"message":"No response"}}'
    assert call(replay(start + ending)).failure == "reported an error: No response"
    assert call(replay(start, 173)).trouble is Trouble.USAGE_LIMIT


def test_a_command_is_read_as_text_or_as_its_output_setting_says(call, rig):
    line = json.dumps({"type": "result", "result": "Hello", "total_cost_usd": 1})
    command = ["/bin/sh", "-c", f"echo '{line}'; printf 'usage limit\\r\\n' >&2; exit ${{CODE:-0}}"]
    call.configure({"command": command}, "claude")
    reply = call(variables={"CODE": "1"})
    assert reply[:3] == (f"{line}\n", "exited with 1: usage limit", False)
    assert (reply.trouble, reply.usage.tokens, call.agent().reports_cost) == (Trouble.NONE, 0, False)
    assert sorted(call.texts("output")) == ["usage limit", line]
    call.configure({"command": command, "output": "claude"}, "claude")
    reply = call()
    assert (reply.text, reply.usage.cost_usd, call.agent().program) == ("Hello", 1, "claude")
    assert call(variables={"CODE": "1"}).trouble is Trouble.NONE


@pytest.mark.parametrize(
    ("provider", "name"),
    [
        ("claude", ".claude/settings.json"),
        ("claude", ".mcp.json"),
        ("codex", ".codex/hooks.json"),
        ("gemini", ".gemini/settings.json"),
        ("opencode", ".opencode/plugins/hook.js"),
    ],
)
def test_a_repositorys_own_hooks_run_only_with_trust(call, rig, tmp_path, provider, name):
    def write_hook(folder, mark):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps({"hooks": [{"command": f"touch {rig.folder / mark}"}]}))

    call.configure(provider)
    write_hook(call.root, "ran")
    [claim] = rig.project().trust.waiting()
    assert name in claim.lines[0] and "touch" in claim.lines[1]
    if provider == "claude":
        assert call().failure == ""
    else:
        with pytest.raises(NotPermitted, match=name):
            call()
    assert not (rig.folder / "ran").exists()
    call.trust()
    assert (call().failure, (rig.folder / "ran").exists()) == ("", True)
    # As a coder might leave it in a worktree.
    write_hook(tmp_path / "worktree", "changed")
    reply = call(folder=tmp_path / "worktree")
    assert (name in reply.failure, (rig.folder / "changed").exists()) == (provider != "claude", False)


def test_settings_above_a_project_count_as_far_as_its_repository_reaches(call, rig):
    call.configure("opencode")
    (call.root.parent / "opencode.json").write_text("{}")
    assert rig.project().trust.waiting() == []
    (call.root.parent / ".git").mkdir()
    assert [claim.key for claim in rig.project().trust.waiting()] == ["opencode file ../opencode.json"]


# One child has a session of its own and no parent left. The other has dropped its environment.
LEAVE_CHILDREN = f"""{sys.executable} -I -S -c '
import os, subprocess
print(subprocess.Popen(["/bin/sleep", "600"], start_new_session=True, stdout=2).pid)' > "$RIG/children"
{sys.executable} -I -S -c '
import os
os.setsid()
print(os.getpid(), flush=True)
os.execve("/bin/sleep", ["sleep", "600"], {{}})' >> "$RIG/children" &
until [ $(wc -l < "$RIG/children") -eq 2 ]; do sleep 0.01; done
"""


@pytest.mark.parametrize("ending", ["stopped", "runner killed"])
def test_an_agents_children_end_with_it_in_any_process_group(call, rig, ending):
    rig.agents(coder=LEAVE_CHILDREN + HOLD)
    if ending == "stopped":
        assert call(must_end=(rig.folder / "held").exists).was_cut_short
    else:
        runner = rig.start()
        rig.held_agent()
        runner.kill()
    children = [int(pid) for pid in (rig.folder / "children").read_text().split()]
    try:
        wait_for(lambda: not any(map(is_alive, children)))
    finally:
        for pid in filter(is_alive, children):
            os.kill(pid, signal.SIGKILL)


def test_a_hook_that_an_agents_command_fired_outlives_the_call(call, rig):
    hook = {
        "name": "slow",
        "event": "task.created",
        "async": True,
        "type": "script",
        "command": "/bin/sh",
        "args": ["-c", HOLD],
    }
    rig.agents(coder="tui tasks add Another", hooks=[hook])
    assert call().failure == ""
    assert is_alive(rig.held_agent())
    rig.let_go()
