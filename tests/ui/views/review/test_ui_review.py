import threading

from steroids_tui.ui.state import jobs
from steroids_tui.ui.state.merges import MergeWatch
from tests.builders import entry, lock, rejections, task
from tests.repository import Repository
from tests.ui.driver import opened, until

SPEC = "# Shop\n\nOpening words\n\n## Card payment!\n\nCharge **once**.\n\n## Refunds\n\nWithin a week.\n"


def review(task_id, **fields):
    return task(task_id, status="review", **fields)


async def test_each_kind_of_spec_link_and_a_project_without_git(files):
    (files.root / "S.md").write_text(SPEC)
    (files.root / "AGENTS.md").write_text("Keep it *simple*.")
    (files.root.parent / "secret.md").write_text("Opening words")
    shown = {
        "S.md#card-payment": "Card payment! Charge once.",
        "S.md#L9-L11": "Refunds Within a week.",
        "S.md": "Opening words Card payment!",
        "S.md#refund": "no heading #refund (the nearest is #refunds); this is the whole file. Shop",
        "gone.md#x": "gone.md does not exist.",
        "../secret.md": "outside the project",
    }
    async with opened(files.write([review(link, sourceFile=link) for link in shown])) as ui:
        await ui.press("enter")
        assert "not a git repository" in ui.pane("diff")
        assert "Press w" not in ui.pane("diff")
        for link, words in shown.items():
            assert words in ui.pane("brief")
            assert ("Opening words" in ui.pane("brief")) == (link in ("S.md", "S.md#refund"))
            await ui.press("J")
        await ui.press("I")
        assert "Keep it simple." in ui.prose


async def test_a_huge_diff_a_binary_file_and_the_working_tree(files):
    repository = Repository(files.write([review("t-1", audit=rejections("Too slow")), review("t-2")]).root)
    huge = "".join(f"value = {number}\n" for number in range(1, 50_001))
    repository.commit("Do t-1", {"a.png": b"\0", "huge.py": huge, "z.py": "last = True\n"})
    repository.write({"draft.py": "unfinished\n"})
    async with opened(files) as ui:
        await ui.press("enter")
        assert "Earlier rejections" in ui.pane("brief") and "Too slow" in ui.pane("brief")
        assert "a.png ▲ binary new huge.py ▲ very large new +50,000 z.py new +1" in ui.pane("files")
        await ui.press("]", "]", "]")
        assert "50000 + value = 50000 ▾ z.py new +1 1 + last = True" in ui.pane("diff")
        await ui.press("[")
        assert ui.pane("diff").startswith("▾ huge.py")
        await ui.press("/", *"= 31337", "enter", "c", *"Why?", "enter")
        assert "31337 + value = 31337 ┃ Not sent · line 31337 ┃ Why? 31338" in ui.pane("diff")

        await ui.press("J")
        assert "No commit names this task's id in its message. Press w" in ui.pane("diff")
        await ui.press("w")
        assert "working tree, not this task's commits" in ui.text
        assert "+ unfinished" in ui.pane("diff")


async def test_each_decision_opens_the_next_free_review(files):
    files.write([review("a"), task("waiting"), review("held", lock=lock()), review("b"), review("c")])
    async with opened(files) as ui:
        await ui.press("enter", "a", "x", *"no", "enter")
        assert "Task c" in ui.lines[1]
        await ui.press("!", *"why", "enter")

        assert files.column("status") == ["completed", "pending", "review", "in_progress", "review"]
        assert [one["taskId"] for one in files.disputes()] == ["c"]
        assert "No more to review" in ui.notice
        assert "Tasks · All" in ui.text


async def test_a_task_that_changes_while_it_is_read_needs_a_second_look(files):
    repository = Repository(files.write([review("t-1"), review("t-2"), review("t-3")]).root)
    async with opened(files) as ui:
        await ui.press("enter")
        repository.commit("Redo t-1", {"new.py": "better\n"})
        files.update("t-1", entry("review", "in_progress"), entry("in_progress", "review"))
        await ui.sees("+ better")
        await ui.press("a")
        assert "changed while you were reading" in ui.notice
        assert files.task("t-1")["status"] == "review"
        await ui.press("a")

        files.write([files.task("t-1"), files.task("t-3")])
        await ui.sees("“Task t-2” has been deleted.")
        await ui.press("a", "a", "J")
        assert files.column("status") == ["completed", "review"]
        assert "Task t-3" in ui.lines[1]


async def test_an_undone_verdict_brings_its_task_back_on_screen(files):
    async with opened(files.write([review("a"), review("b")])) as ui:
        await ui.press("enter", "a", "u", "x", *"no", "enter")

        assert files.column("status") == ["in_progress", "review"]


async def test_a_slow_git_holds_up_neither_keys_nor_the_next_diff(files, monkeypatch):
    monkeypatch.setattr(jobs, "PATIENCE", 0.05)
    released, asked = threading.Event(), []
    async with opened(files.write([review("a"), review("b")])) as ui:
        real_work = ui.app.session.project.work

        def work(one, query):
            asked.append(one.id)
            if one.id == "a":
                released.wait()
            return real_work(one, query)

        monkeypatch.setattr(ui.app.session.project, "work", work)
        try:
            ui.send("enter")
            await until(lambda: asked)
            ui.send("J")
            await until(lambda: "not a git repository" in ui.prose, lambda: ui.text)
            assert "Task b" in ui.lines[1]
        finally:
            released.set()


async def test_the_next_review_opens_while_an_approved_branch_waits_for_its_merge(files, monkeypatch):
    monkeypatch.setattr(MergeWatch, "follow_up", lambda self, plan: None)
    files.write([review(key, work={"branch": f"steroids/{key}", "state": "open"}) for key in "ab"])
    async with opened(files) as ui:
        await ui.press("enter", "a")
        assert "Task b" in ui.lines[1]
        await ui.press("u")
        assert "Task a" in ui.lines[1]
        await ui.press("a", "a")

        assert "No more to review" in ui.notice
        assert [one["state"] for one in files.column("work")] == ["approved", "approved"]
