"""Going through the inbox."""

from steroids_tui.project.last_look import save_last_look
from steroids_tui.system.locking import folder_lock
from tests.builders import NOW, Files, ago, dispute, entry, task
from tests.ui.driver import opened, until
from tests.ui.runner_records import own_runner, record


def in_review(task_id, hours):
    return task(task_id, status="review", audit=[entry("in_progress", "review", at=ago(hours=hours))])


def other_project(root, tasks, disputes=None):
    other = Files(root).write(tasks, disputes=disputes)
    save_last_look(other.root, NOW)
    return other


def place(ui):
    main = ui.app.main
    in_view = main.task_in_view()
    return ui.app.store.project.root.name, main.view_name, in_view and in_view.id


async def test_each_decision_leads_to_the_next_item_across_projects(files, tmp_path):
    files.write([task("argued", status="disputed"), in_review("r4", 1)], disputes=[dispute("d", "argued")])
    blog = other_project(
        tmp_path / "blog",
        [task("asks", status="disputed"), in_review("r1", 9), in_review("taken", 8), in_review("r3", 7)],
        [dispute("q", "asks", type="question", reason="Which port?")],
    )
    async with opened(files) as ui:
        await ui.choose("inbox")
        await ui.sees("6 items")
        await ui.press("enter", "escape")
        await ui.sees("6 items")
        await ui.press("enter")
        assert "Which port?" in ui.text
        await ui.press(*"80", "enter")
        assert blog.disputes()[0]["resolutionNotes"] == "80"
        assert place(ui)[:2] == ("shop", "disputes")
        assert ui.notice.startswith("blog: ") and "Item 2 of 6, in shop" in ui.notice

        blog.update("taken", entry("review", "completed", approved=True))
        await ui.press("escape")
        await ui.sees("4 items")
        assert ui.app.screen.inbox.current.item.task_id == "argued"
        await ui.press("enter", "c", "enter")
        assert (files.task("argued")["status"], place(ui)) == ("completed", ("blog", "review", "r1"))

        await ui.press("a")
        assert place(ui) == ("blog", "review", "r3")
        await ui.press("u")
        assert (blog.task("r1")["status"], place(ui)) == ("review", ("blog", "review", "r1"))
        blog.update("r3", entry("review", "completed", approved=True))
        await ui.until(lambda: ui.app.store.snapshot.tasks["r3"].status == "completed")
        await ui.press("a")
        assert place(ui) == ("shop", "review", "r4")

        await ui.press("x", *"no", "enter")
        await ui.sees("Nothing needs you.")
        assert (files.task("r4")["status"], blog.task("r1")["status"]) == ("in_progress", "completed")
        await ui.press("i", "/", *"blog", "enter", "enter", "u")
        assert (blog.task("r1")["status"], place(ui)[:2]) == ("review", ("blog", "tasks"))


async def test_only_the_persons_saved_decision_moves_on(files, tmp_path):
    files.write([in_review("a", 9), in_review("b", 8), in_review("c", 7)])
    blog = other_project(tmp_path / "blog", [in_review("theirs", 1)])
    record(own_runner("one", files.root, status="failed", error="Not signed in."))
    async with opened(files, size=(80, 24)) as ui:
        await ui.press("p", "i")
        await ui.sees("5 items")
        await ui.press("enter")
        assert "Run failed" in ui.text
        await ui.press("escape")
        await ui.sees("5 items")
        await ui.press("enter")
        await ui.choose("dismiss")
        await ui.until(lambda: place(ui) == ("shop", "review", "a"))

        files.update("a", entry("review", "completed", approved=True))
        await ui.sees("has just changed")
        assert place(ui) == ("shop", "review", "a")
        await ui.press("escape")
        await ui.sees("3 items")
        await ui.press("enter", "1", "g", "a")
        assert (files.task("b")["status"], place(ui)[1], ui.has_dialog) == ("completed", "tasks", False)

        await ui.press("p", "i")
        await ui.sees("2 items")
        await ui.press("enter")
        with folder_lock(files.folder):
            ui.send("a")
            await until(lambda: ui.app.store.is_saving)
            files.update("c", entry("review", "in_progress", approved=False))
        await ui.sees("so you are still here")

        await ui.press("p", "i", "/", *"theirs", "enter")
        await ui.sees("1 of 1 item")
        blog.tasks_path.write_text("{")
        await ui.press("enter")
        assert "blog was not opened" in ui.notice and place(ui)[0] == "shop"
