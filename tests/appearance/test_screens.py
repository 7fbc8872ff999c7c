"""How each screen looks. After a change on purpose: `make snapshots`, then look at what changed."""

import pytest
from pytest_textual_snapshot import SVGImageExtension, normalize_svg

from tests.appearance.scenes import photograph
from tests.ui.runner_records import log_of, own_runner, record, runner

SMALL, MEDIUM, LARGE = (80, 24), (120, 36), (200, 50)


def conflict_markers(files):
    files.tasks_path.write_text(files.tasks_path.read_text().replace('  "tasks"', '<<<<<<< HEAD\n  "tasks"'))


def no_tasks(files):
    files.write(disputes=[])


def some_settings(files):
    (files.folder / "config.yaml").write_text("backup:\n  retentionDays: 14  # a fortnight\n")


def a_hook(files):
    hook = "{name: deploy, event: section.completed, type: script, command: ./deploy.sh, args: [--live]}"
    (files.folder / "config.yaml").write_text(f"hooks:\n  - {hook}\n")


def at_work(files):
    """A runner for each of the demo's task locks: running, stale and failed."""
    locked = [one for one in files.read()["tasks"] if one.get("lock")]
    states = [
        {
            "lastHeartbeat": "2026-03-10T08:59:56Z",
            "phase": "coding",
            "action": "Bash: make test",
            "costUsd": 1.84,
        },
        {"lastHeartbeat": "2026-03-10T08:41:00Z"},
        {
            "status": "failed",
            "error": "The coder failed on three tasks in a row.",
            "completedAt": "2026-03-10T08:58:00Z",
        },
    ]
    runners = [
        runner(
            one["lock"]["runnerId"],
            files.root,
            currentTask=one["id"],
            startedAt="2026-03-10T08:12:00Z",
            **state,
        )
        for one, state in zip(locked, states, strict=False)
    ]
    record(*runners)
    log_of(runners[0]["id"]).write_text(
        "08:51:02 Calling the coder (coder-large) on “Card payment form”.\nI start with the tests.\n"
        "\x1b[1m▸ Bash: make test\x1b[0m\n\x1b[31m  └ failed: 14 lines: FAIL test_declined\x1b[0m\n"
    )


def failed_night(files):
    error = "The coder cannot log in: Invalid API key. Please run /login."
    record(
        own_runner(
            "night",
            files.root,
            status="failed",
            error=error,
            completedAt="2026-03-10T03:10:00Z",
            startedAt="2026-03-10T01:00:00Z",
        )
    )


def merges_waiting(files):
    """One merge that the person's edits block, and one that a killed process has left."""
    document = files.read()
    works = {one["title"]: one.get("work") for one in document["tasks"]}
    reason = "Uncommitted files in ~/shop are in the way: shop/cart.py. Commit or move them."
    works["Apply discount codes"].update(state="blocked", reason=reason)
    works["Guest checkout"].update(state="approved")
    files.save(document)


SCENES = {
    "merge_blocked": ("i j j j j", SMALL, "dark", merges_waiting),
    "revert": (
        "/ S i g n space o u t enter g ctrl+p r e v e r t enter",
        SMALL,
        "dark",
        None,
        "Completed after it",
    ),
    "runners_small": ("R l", SMALL, "dark", at_work, "test_declined"),
    "runners_large_light": ("i r", LARGE, "light", at_work, "test_declined"),
    "run_failed": ("i", SMALL, "dark", failed_night),
    "answer": ("i Q I n c l u d e", SMALL),
    "transcript": ("t j j j enter", SMALL, "dark", None, "Call 4 of 4"),
    "trust": ("", SMALL, "dark", a_hook),
    "purge": ("ctrl+p p u r g e enter tab 5 d", SMALL),
    "backups": ("ctrl+p p u r g e enter enter B", MEDIUM, "light"),
    "tasks_small_dark": ("", SMALL),
    "tasks_small_light": ("h", SMALL, "light"),
    "tasks_large_dark": ("", LARGE),
    "tasks_large_light": ("", LARGE, "light"),
    "needs_me": ("i j j j j", MEDIUM),
    "filter": ("/ r e j e c t e d : > 1", SMALL),
    "reject": ("x N o space t e s t", SMALL),
    "new_task": ("n", SMALL, "light"),
    "edit_task": ("/ R e t u r n s enter e tab ctrl+w down", SMALL),
    "dependencies": ("/ r e f u n d enter escape <", MEDIUM, "dark"),
    "locked": ("j s p", SMALL),
    "bulk": ("v j j j j a", SMALL),
    "help": ("?", MEDIUM),
    "palette": ("ctrl+p m o", SMALL),
    "review_small": ("enter", SMALL),
    "review_large_light": ("enter", LARGE, "light"),
    "disputes": ("2 j j", MEDIUM),
    "resolve": ("2 j d", SMALL),
    "review_comment": ("enter S ) ) k k v k c T e s t space i t .", SMALL, "light"),
    "review_rejection": ("enter ) c S t i l l space o p e n . enter x", SMALL),
    "review_both_sides": ("enter S |", LARGE),
    "review_dispute": ("2 j enter", SMALL),
    "activity": ("3 / v e r d i c t : a , r enter", MEDIUM),
    "config_small": ("4 / r e t e n t i o n D enter enter 0", SMALL, "dark", some_settings),
    "config_hook": ("4 / h o o k s enter n c i enter space j space escape", MEDIUM, "light"),
    "config_diff": ("4 c enter 7 enter ctrl+s", SMALL, "dark", some_settings),
    "broken_file": ("", SMALL, "dark", conflict_markers),
    "empty": ("", SMALL, "dark", no_tasks),
}


@pytest.mark.parametrize("name", SCENES)
async def test_screen(name, snapshot, tmp_path):
    picture = await photograph(tmp_path / "shop", *SCENES[name])
    assert normalize_svg(picture) == snapshot(extension_class=SVGImageExtension)
