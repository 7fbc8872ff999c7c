import pytest

from tests.builders import dispute, task
from tests.effort import by_effort
from tests.repository import Repository
from tests.ui.driver import opened
from tests.ui.other_process import agent_runs

REVIEWS = [f"job-{number}" for number in range(by_effort(7, 20))]
OVERTAKEN = by_effort("job-5", "job-10")
DISPUTED = ["row-1", "row-2", "row-3"]


@pytest.mark.sampled
async def test_many_reviews_and_three_disputes_are_cleared_while_an_agent_works(files):
    tasks = [task(key, status="review", sourceFile=f"SPEC.md#{key}") for key in [*REVIEWS, *DISPUTED]]
    files.write([*tasks, task("other")], [], [dispute(f"d-{key}", key) for key in DISPUTED])
    repository = Repository(files.root)
    repository.commit("Specify", {"SPEC.md": "".join(f"## {key}\n\nWanted: {key}.\n\n" for key in REVIEWS)})
    for key in REVIEWS:
        repository.commit(f"Build {key}", {f"{key}.py": f"built('{key}')\n"})

    async def agent_sets(task_id, *statuses):
        for status in statuses:
            agent_runs(files, "tasks", "update", task_id, "--status", status)
        version = len(files.task(task_id)["audit"])
        await ui.until(lambda: ui.app.store.snapshot.tasks[task_id].version == version)

    async with opened(files, size=(80, 24)) as ui:
        await ui.press("i", "!", "c", "enter", "x", "enter", "d", *"Halve")
        await agent_sets("other", "in_progress")
        await ui.press("enter", "i", "enter")
        for number, key in enumerate(REVIEWS):
            assert f"Wanted: {key}." in ui.pane("brief")
            assert f"built('{key}')" in ui.pane("diff")
            if number % 5:
                await ui.press("a")
                continue
            await ui.press("x", *"Redo")
            if key == OVERTAKEN:
                await agent_sets(key, "in_progress", "review")
                await ui.press("enter")
                assert "has changed meanwhile" in ui.prose
                await ui.press("escape", "x", "enter")
                assert "changed while you were reading" in ui.prose
            await ui.press("enter")

        assert "Nothing needs you" in ui.prose
    verdicts = ["completed" if number % 5 else "in_progress" for number in range(len(REVIEWS))]
    assert files.column("status") == [*verdicts, "completed", "in_progress", "in_progress", "in_progress"]
    assert [one["resolution"] for one in files.disputes()] == ["coder", "reviewer", "custom"]
    assert files.task(OVERTAKEN)["audit"][-1]["approval"]["notes"] == "Redo"
    assert len(files.task(OVERTAKEN)["audit"]) == 3
