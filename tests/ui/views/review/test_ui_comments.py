"""Comments, from the cursor to the coder's prompt and back into the next round."""

import asyncio
import json
import threading

import pytest

from steroids_tui.project.drafts import change_draft, draft_path, read_draft
from steroids_tui.ui.views.base import ReviewWanted
from steroids_tui.ui.views.review import drafts
from tests.builders import dispute, task
from tests.cli.conftest import cli  # noqa: F401
from tests.formats.conftest import Specimen, command  # noqa: F401
from tests.formats.rover_project import store_of
from tests.formats.test_format_actions import rover  # noqa: F401
from tests.repository import Repository, script
from tests.runner.conftest import rig  # noqa: F401
from tests.runner.repository import repo  # noqa: F401
from tests.ui.driver import DEADLINE, opened, until

CART = "def total(lines):\n    cents = sum(lines)\n    return cents / 100\n\n\ndef empty():\n    return []\n"
CODER = """cat > "$RIG/prompt"
if [ -e cart.py ]; then sed -i.bak 's,cents / 100,cents,' cart.py; rm cart.py.bak
printf "## Done\\n\\nWhole cents now."
else cp "$RIG/cart.py" .; echo 1 > notes.txt; fi"""


def with_cart(files, *ids):
    files.write([task(key, status="review") for key in ids])
    repository = Repository(files.root)
    repository.commit("Start", {".gitignore": ".steroids\n"})
    repository.commit(f"Add the cart, {ids[0]}", {"cart.py": CART})
    return repository


async def test_comments_reach_the_next_coder_and_stand_beside_its_work(repo, files):  # noqa: F811
    (repo.rig.folder / "cart.py").write_text(CART)
    repo.in_review("a", coder=CODER)
    reviewed = repo.work("a")["head"]
    async with opened(files, size=(80, 24)) as ui:
        await ui.press("enter")
        assert "✓ tests" in ui.pane("brief") and "2 files +8" in ui.pane("brief")
        await ui.press("O")
        assert "$ test ! -e broken" in ui.prose
        await ui.press("escape", "}", "j", "v", "j", "c", *"Keep cents.", "ctrl+j", *"No floats.", "enter")
        await ui.press("/", *"empty", "enter", "escape", "c", *"Unused?", "escape", "]", "C", *"Remove it.")
    async with opened(files, size=(80, 24)) as ui:
        await ui.press("enter", ")", "x", *"Nearly.")
        assert "with 3 comments" in ui.text
        assert "3 + return cents / 100 ┃ Not sent · lines 2-3 ┃ Keep cents. ┃ No floats." in ui.pane("diff")
        await ui.press("enter")
        assert not draft_path(files.root, "a").exists()

        assert await asyncio.to_thread(repo.rig.start().wait) == 0
        assert (
            f"Nearly.\n\nComments on the code at commit {reviewed[:7]}:\n\n"
            "[1] cart.py:2-3\n> +    cents = sum(lines)\n> +    return cents / 100\n\n"
            "Keep cents.\nNo floats.\n\n"
            "[2] cart.py:6\n> +def empty():\n\nUnused?\n\n"
            "[3] notes.txt (the whole file)\n\nRemove it.\n"
        ) in (repo.rig.folder / "prompt").read_text()

        await ui.resize(200, 50)
        await ui.until(lambda: ui.app.store.snapshot.tasks["a"].status == "review")
        await ui.press("enter")
        assert "lines 2-3 · changed since ┃ > cents = sum(lines)" in ui.pane("diff")
        assert "line 6 · not changed since ┃ Unused?" in ui.pane("diff")
        assert "3 sent, 1 on code that has not changed ) Next Coder Done: Whole cents now." in ui.pane(
            "brief"
        )
        await ui.press("S")
        assert "since the last review" in ui.text
        assert "3 - return cents / 100 ▎ 3 + return cents ┃ tester" in ui.pane("diff")
        assert "not in this diff ┃ tester, just now · notes.txt (the whole file)" in ui.pane("diff")
        await ui.press("S")
        assert "commit by commit" in ui.text and ui.pane("files").count("cart.py") == 2


async def test_a_comment_is_edited_removed_brought_back_and_outlives_an_undo(files, tmp_path, monkeypatch):
    with_cart(files, "t-1", "t-2")
    monkeypatch.setenv("EDITOR", script(tmp_path / "editor", f'cp "$1" {tmp_path}/seen; echo Later. >> "$1"'))
    async with opened(files) as ui:

        def texts():
            return [one.text for one in read_draft(files.root, "t-1").comments]

        await ui.press("enter", "}", "c", *"One", "enter", "j", "enter", *", two", "ctrl+o", "enter")
        assert "[1] cart.py:1\n> +def total(lines):\n\nOne, two" in (tmp_path / "seen").read_text()
        assert texts() == ["One, two\n\nLater."]
        await ui.press("d")
        assert (texts(), files.column("id")) == ([], ["t-1", "t-2"])
        await ui.press("c", "enter", "x", *"Note", "ctrl+o", "escape")
        assert texts() == ["One, two\n\nLater.\nLater."]

        await ui.press("x", "enter")
        assert (texts(), files.task("t-1")["status"]) == ([], "in_progress")
        await ui.press("u")
        assert (texts(), read_draft(files.root, "t-1").note) == (["One, two\n\nLater.\nLater."], "Note")

        await ui.press("a")
        assert "You have not sent 1 comment" in ui.prose
        await ui.press("enter")
        assert "One, two" in files.task("t-1")["audit"][-1]["approval"]["notes"] and texts() == []

        # With no diff to comment on, what is typed must still not run as commands.
        await ui.press("c", *"and add data", "enter")
        assert (read_draft(files.root, "t-2").note, files.task("t-2")["status"]) == ("and add data", "review")


async def test_a_comment_that_is_erased_and_typed_again_outlasts_a_slow_save(files, monkeypatch):
    with_cart(files, "t-1", "t-2")
    is_written, may_end = threading.Event(), threading.Event()

    def slowly(*arguments):
        change_draft(*arguments)
        is_written.set()
        may_end.wait(DEADLINE)

    async with opened(files) as ui:
        await ui.press("enter", "C", *"No", "enter", "ctrl+u", "C")
        view = ui.app.main.view
        assert [one.text for one in read_draft(files.root, "t-1").comments] == ["No"]
        monkeypatch.setattr(drafts, "change_draft", slowly)
        ui.send("ctrl+u")
        await until(is_written.is_set)
        # The file has no comment by now, and coming back to a task reads it.
        ui.send(*"No", "enter", "J", "K", "x", ".")
        await until(lambda: view.drafts["t-1"].note)
        may_end.set()
        await ui.press("escape")
    assert [one.text for one in read_draft(files.root, "t-1").comments] == ["No"]


async def test_a_draft_that_cannot_be_read_is_kept_and_so_is_what_is_typed(files):
    with_cart(files, "t-1")
    path = draft_path(files.root, "t-1")
    path.parent.mkdir(parents=True)
    path.write_text(broken := json.dumps({"note": "Half"}))
    async with opened(files) as ui:
        await ui.press("enter", "}", "c", *"Mine", "enter")

        assert [alert.partition(":")[0] for alert in ui.alerts] == [
            "Your draft cannot be read",
            "Your draft is not saved",
        ]
        assert "Mine" in ui.pane("diff")
    assert path.read_text() == broken
    assert [words.endswith("Mine") for words in ui.app.notifier.last_words] == [True]


async def test_a_review_opened_from_a_dispute_resolves_it_with_the_comments(files):
    with_cart(files, "t-1")
    argued = dispute(
        "d", "t-1", reason="No cents", coderPosition="Euros are fine.", reviewerPosition="No cents"
    )
    files.write([*files.read()["tasks"], task("other")], disputes=[argued, dispute("next", "other")])
    async with opened(files, size=(80, 24)) as ui:
        await ui.press("2", "enter")
        assert "c For coder  x For reviewer  d Decide" in ui.footer
        assert "The coder: Euros are fine." in ui.pane("brief")
        assert ui.pane("brief").count("No cents") == 1
        await ui.press("}", "enter", *"Cents.", "enter", "x", "enter")

        assert "1 resolved" in ui.text and "History · Task other" in ui.text
        await ui.press("j", "enter")
        await ui.sees("1 sent")
    resolved, _ = files.disputes()
    assert (resolved["resolution"], files.task("t-1")["status"]) == ("reviewer", "in_progress")
    assert resolved["resolutionNotes"].endswith("[1] cart.py:1\n> +def total(lines):\n\nCents.")


async def comment_and_send(specimen, branch, task_id, *confirmation):
    """Comments on a line of the task's work, sends that, and gives the diff as it is shown afterwards."""
    repository = Repository(specimen.root)
    repository.git("commit", "-q", "--allow-empty", "-m", "Start")
    tree = (
        specimen.root.parent / "tree"
        if specimen.name != "rover"
        else store_of(specimen.root) / "workspaces/3"
    )
    repository.git("worktree", "add", "-q", "-b", branch, str(tree))
    async with opened(specimen) as ui:
        task_id = task_id or ui.cursor_id
        Repository(tree).commit(f"Task: {task_id}", {"cart.py": CART})
        ui.app.main.tasks.reveal(task_id)
        await ui.press("enter", "}", "c", *"Cents.", "enter", "x", "enter", *confirmation)
        assert ui.alerts == [] and not read_draft(specimen.root, task_id).comments
        ui.app.main.post_message(ReviewWanted(task_id, [task_id]))
        await ui.settle()
        return ui.pane("diff")


@pytest.mark.parametrize(
    ("name", "branch", "task_id"),
    [("steroids-sqlite", "work", ""), ("ralph-team", "agent/qa/issue-26", "26")],
)
async def test_comments_travel_in_a_formats_own_rejection_or_note(tmp_path, name, branch, task_id):
    shown = await comment_and_send(Specimen(name, tmp_path / "shop"), branch, task_id)

    assert "line 1 · not changed since ┃ Cents." in shown


async def test_comments_are_the_instructions_of_rovers_next_iteration(rover):  # noqa: F811
    await comment_and_send(rover, "rover/task-3-k3v9", "3", "enter")

    assert rover.calls()[-1]["arguments"][-1].endswith("[1] cart.py:1\n> +def total(lines):\n\nCents.")
