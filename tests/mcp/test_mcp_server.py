"""The server as a process, driven by the official client."""

import asyncio
import json
import sys

import psutil

from tests.builders import rejections, task
from tests.cli.conftest import cli  # noqa: F401
from tests.cli.processes import PATIENCE, PROGRAM, environment
from tests.project.hooks.helpers import configure, heard, recorder
from tests.runner.conftest import is_alive
from tests.ui.driver import until

# ruff: noqa: F811


class Agent:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    async def refusal(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error
        return result.content[0].text


async def test_two_agents_work_through_a_project_in_both_protocol_modes(files, home):
    import mcp  # It takes a second, which only the worker that runs this should spend.

    def client(model, **options):
        words = [*PROGRAM[1:], "mcp", "--model", model]
        server = mcp.StdioServerParameters(command=PROGRAM[0], args=words, env=environment(), cwd=files.root)
        return mcp.Client(server, **options)

    (files.root / "SPEC.md").write_text("Codes never stack.\n")
    judged = task("judged", "Odd LONE", "review", sourceFile="SPEC.md", audit=rejections("They stack"))
    files.write([judged, *(task(f"t{n}") for n in range(12))])
    files.tasks_path.write_text(files.tasks_path.read_text().replace("LONE", "\\ud800"))
    configure(home, hooks=[recorder("task.needs_person")])

    async with asyncio.timeout(2 * PATIENCE), client("new") as first, client("old", mode="legacy") as second:
        assert first.protocol_version != second.protocol_version
        new, old = Agent(first), Agent(second)
        for agent in (new, old):
            tools = (await agent.client.list_tools()).tools
            assert len(tools) <= 10 and all(0 < len(tool.description) < 110 for tool in tools)
            shown = (await agent("show_task", task="Odd"))["task"]
            assert (
                shown["spec"].strip() == "Codes never stack." and shown["history"][2]["notes"] == "They stack"
            )
            assert "A coder cannot" in await agent.refusal("update_task", task="judged", status="completed")
            assert "limit" in await agent.refusal("list_tasks", limit=-1)
            assert "It takes task, section" in await agent.refusal("claim_task", id="t5")
        assert (await old("next_task"))["task"]["id"] == "t0"

        claims = await asyncio.gather(*(agent("claim_task") for agent in [new, old] * 7))
        ids = [one["task"]["id"] for one in claims if one["task"]]
        assert sorted(ids) == sorted(f"t{n}" for n in range(12))
        assert (await new("list_tasks", status="in_progress", limit=2))["total"] == 12

        # Whichever was quicker has at least half of them.
        models = {key: files.task(key)["audit"][-1]["actor"]["model"] for key in ids}
        name = max(("new", "old"), key=list(models.values()).count)
        owner, other = (new, old) if name == "new" else (old, new)
        handed, asked, argued, *_ = (key for key in ids if models[key] == name)
        assert "is locked by" in await other.refusal("update_task", task=handed, status="review")
        await other("add_note", task=handed, text="Mind the ledger")
        await owner("update_task", task=handed, status="review", notes="Done")
        await owner("ask_question", task=asked, question="Which bank?")
        await owner("open_dispute", task=argued, reason="The spec is wrong", position="See the RFC")
        assert not any(files.task(key).get("lock") for key in (handed, asked, argued))
        added = await other("add_task", title="Found", priority="high", depends_on=[handed])
        assert added["task"]["notReady"] == f"Waiting for “Task {handed}”."

        # One is ended by a signal while its input is open, and the other by the end of its input.
        (process,) = (one for one in psutil.Process().children() if one.cmdline()[-2:] == ["--model", name])
        process.terminate()
        await until(lambda: not is_alive(process.pid))
        assert sum(map(bool, files.column("lock"))) == 12 - list(models.values()).count(name)

    assert [one.get("notes") for one in files.task(handed)["audit"]] == [
        "Claimed.",
        "Mind the ledger",
        "Done",
    ]
    assert [(one["type"], one["createdBy"]) for one in files.disputes()] == [
        ("question", name),
        ("coder", name),
    ]
    assert [one["need"]["kind"] for one in heard(files)] == ["review", "question", "dispute"]
    assert not any(files.column("lock")) and files.task("judged")["status"] == "review"


def test_without_the_extra_the_command_says_how_to_install_it(cli, files, monkeypatch):
    monkeypatch.delitem(sys.modules, "steroids_tui.mcp.server", raising=False)
    monkeypatch.setitem(sys.modules, "mcp.server", None)
    files.write()
    ended = cli("mcp")
    assert (ended.code, ended.out) == (3, "") and "pip install '.[mcp]'" in ended.err
