import pytest

from tests.builders import dispute, entry, lock, section, task
from tests.ui.driver import opened


def standing(files):
    tasks = [(one["title"], one["status"], one["sectionId"]) for one in files.read()["tasks"]]
    disputes = [
        (one["id"], one.get("coderPosition") or "") for one in files.disputes() if one["status"] == "open"
    ]
    return tasks, [one["name"] for one in files.read()["sections"]], disputes


async def test_every_kind_of_change_is_undone_and_redone_and_history_only_grows(files):
    files.write([task(key, status="review") for key in "abc"], [section("s", "Shop")])
    changes = [
        ["a"],
        ["x", "n", "enter"],
        ["e", "2", "enter"],
        ["m", "s", "h", "enter"],
        ["J"],
        ["!", "w", "enter"],
        ["2", "e", "p", "enter"],
        ["c", "enter"],
        ["1", "n", "t", "enter"],
        ["*", "s", "i", "enter"],
        ["g", "space", "space", "d", "enter"],
        ["h", "n", "z", "enter"],
    ]
    async with opened(files, size=(80, 24)) as ui:
        states = [standing(files)]
        for keys in changes:
            await ui.press(*keys)
            assert standing(files) != states[-1], keys
            states.append(standing(files))
        for expected in reversed(states[:-1]):
            await ui.press("u")
            assert standing(files) == expected

        audit = files.task("a")["audit"]
        assert audit[0]["approval"]["approved"] and audit[-1]["notes"] == "Undo: approved."
        await ui.press("u")
        assert ui.notice == "Nothing to undo."
        await ui.press(*["ctrl+r"] * len(changes))
        assert standing(files) == states[-1]


async def test_undo_spares_what_somebody_else_has_changed_and_says_so(files):
    async with opened(files.write([task(key, status="review") for key in "ab"])) as ui:
        await ui.press("*", "a", "enter")
        files.update("a", entry("completed", "pending"))
        await ui.until(lambda: ui.app.store.snapshot.tasks["a"].status == "pending")
        await ui.press("u")

        assert files.column("status") == ["pending", "review"]
        assert "Spared 1 task: “Task a” has changed meanwhile" in ui.notice


async def test_an_undo_that_meets_a_broken_file_can_be_tried_again(files):
    async with opened(files.write([task("a", status="review")], [], [dispute("d", "a")])) as ui:
        await ui.press("2", "c", "enter")
        good = files.disputes_path.read_bytes()
        files.disputes_path.write_text("{")
        await ui.sees("disputes.json")
        await ui.press("u")
        files.disputes_path.write_bytes(good)
        await ui.until(lambda: not ui.app.store.snapshot.problems)
        await ui.press("u")

        assert (files.column("status"), files.disputes()[0]["status"]) == (["review"], "open")


@pytest.mark.parametrize("job", ["Importing", "Purging", "Restoring"])
async def test_undo_stops_at_a_job_that_changed_the_tasks(files, job):
    files.write([task("a", status="review"), task("b", status="completed")])
    (files.root / "TODO.md").write_text("- [ ] Pay\n")
    async with opened(files) as ui:
        await ui.choose("back up")
        await ui.press("e", "2", "enter")
        if job == "Restoring":
            await ui.press("B", "enter")
        else:
            await ui.choose("import" if job == "Importing" else "purge")
        await ui.press("enter")
        after = standing(files)
        await ui.press("u", "u")
        assert (ui.notice, standing(files)) == (f"Cannot be undone: {job}.", after)

        await ui.press("g", "e", "3", "enter", "u", "u")
        assert (ui.notice, standing(files)) == (f"Cannot be undone: {job}.", after)


@pytest.mark.parametrize("write", ["back up", "export", "theme", "release"])
async def test_undo_names_the_older_change_before_it_passes_another_write(files, write):
    async with opened(files.write([task("a", status="review"), task("b", lock=lock())])) as ui:
        await ui.press("a", "j")
        await ui.choose(write)
        if ui.has_dialog:
            await ui.press("down", "enter")
        await ui.press("u")
        assert ui.notice.startswith("Cannot be undone") and "again to undo: Approved" in ui.notice
        assert files.task("a")["status"] == "completed"
        await ui.press("u")
        assert files.task("a")["status"] == "review"
