import json

import pytest

from steroids_tui.config.draft import ConfigDraft
from steroids_tui.services.settings import save_settings
from steroids_tui.services.trust import grant
from tests.cli.processes import on_terminal
from tests.project.hooks.helpers import configure, events, recorder, webhook

PULLED = recorder("task.created", "pulled")


def waiting(files):
    project = files.open()
    return [claim.key for claim in project.trust.waiting(project.load())]


def test_a_project_hook_waits_for_trust_and_again_once_it_changes(cli, shop):
    configure(shop.root, hooks=[PULLED])
    skipped = cli("tasks", "add", "One")
    assert (skipped.code, events(shop), "steroids-tui trust" in skipped.err) == (0, [], True)
    before = shop.every_byte()
    assert "runs: sh -c 'cat >> heard'" in cli("trust").out
    assert shop.every_byte() == before
    assert (cli("tasks", "add", "Two").err, len(events(shop))) == ("", 1)
    configure(shop.root, hooks=[PULLED], output={"colors": False})
    assert waiting(shop) == []
    configure(shop.root, hooks=[PULLED | {"cwd": "."}])
    assert ("not trusted" in cli("tasks", "add", "Three").err, len(events(shop))) == (True, 1)
    cli("trust")
    cli("trust", "--revoke")
    assert waiting(shop) == ["project hook pulled"]


def test_trust_stays_with_its_folder(cli, shop):
    configure(shop.root, hooks=[PULLED])
    cli("trust")
    assert waiting(type(shop)(shop.root.rename(shop.root.with_name("copy")))) == ["project hook pulled"]


def test_a_grant_covers_only_what_was_shown_and_reaches_an_open_project(shop):
    configure(shop.root, hooks=[PULLED, recorder("task.updated")])
    project = shop.open()
    shown = project.trust.waiting()
    configure(shop.root, hooks=[PULLED | {"cwd": "/"}, recorder("task.updated")])
    assert project.refresh_config()
    grant(project, shown)
    assert (project.refresh_config(), project.refresh_config()) == (True, False)
    assert [entry.is_trusted for entry in project.hooks.entries] == [False, True]


def test_what_needs_trust(shop, home):
    relative = recorder("task.created", "relative", command="./notify.sh")
    configure(
        home,
        hooks=[relative, recorder("task.updated")],
        backup={"path": "~/backups"},
        ai={"reviewer": {"model": "m"}},
    )
    configure(
        shop.root,
        ai={"coder": {"command": ["./agent"]}},
        tasks={"file": ".git/config"},
        hooks=[{"name": "x", "enabled": False}],
    )
    shop.update("t1", sourceFile="../notes.md#top")
    (shop.root / "dispute.md").symlink_to(home / "log.md")
    assert waiting(shop) == [
        "global hook relative",
        "ai.coder.command",
        "setting tasks.file .git/config",
        "state file dispute.md",
        "spec ../notes.md",
    ]


def test_the_question_shows_which_variables_a_header_sends_but_not_its_value(cli, shop):
    configure(shop.root, hooks=[webhook("http://127.0.0.1/in", headers={"Key": "hunter22 ${CLOUD_KEY}"})])
    shown = cli("trust", "--dry-run").out
    assert ("${CLOUD_KEY}" in shown, "hunter22" in shown) == (True, False)


@pytest.mark.parametrize(
    "edit",
    [
        ("set", "output.colors", "false"),
        ("set", "hooks.own", json.dumps(recorder("task.updated", "own"))),
        ("set", "hooks.pulled.timeout", "5s"),
        ("set", "hooks.pulled.name", "renamed"),
        ("set", "hooks.off.enabled", "true"),
        ("set", "hooks.broken.type", "script"),
        ("unset", "hooks.off.enabled"),
        ("set", "ai.coder.command.1", "safe"),
    ],
)
def test_an_edit_trusts_nothing_that_was_waiting(cli, shop, edit):
    hooks = [PULLED, PULLED | {"name": "off", "enabled": False}, PULLED | {"name": "broken", "type": "scrpt"}]
    configure(shop.root, hooks=hooks, ai={"coder": {"command": ["./agent", "fast"]}})
    assert cli.data("config", *edit)["changed"]
    cli("tasks", "add", "One")
    assert (events(shop), "ai.coder.command" in waiting(shop)) == ([], True)


def test_what_a_person_writes_is_trusted(cli, shop, home):
    configure(shop.root, hooks=[PULLED], backup={"path": "../pulled"})
    for key, value in [
        ("hooks.own", json.dumps(recorder("task.updated", "own"))),
        ("hooks.own.enabled", "false"),
        ("hooks.own.timeout", "5s"),
        ("hooks.own.enabled", "true"),
        ("ai.coder.command", "./agent,fast"),
        ("backup.path", "../pulled"),
    ]:
        cli.data("config", "set", key, value)
    (home / "spec.md").write_text("Mine")
    cli("tasks", "update", "t4", "--source", "~/spec.md")
    assert (waiting(shop), events(shop)) == (["project hook pulled"], ["task.updated"])
    assert cli.data("tasks", "show", "t4")["spec"]["text"] == "Mine"


def test_a_link_behind_a_typed_name_is_not_what_was_written(cli, shop, home):
    (shop.root / "TODO.md").symlink_to(home / "private")
    cli("config", "set", "tasks.file", "TODO.md")
    assert "steroids-tui trust" in cli("tasks", "add", "One", "--source", "TODO.md").err
    assert (len(waiting(shop)), (home / "private").exists()) == (2, False)


def test_a_pull_during_an_edit_is_not_trusted_with_it(shop):
    project, draft = shop.open(), ConfigDraft("project", shop.root)
    draft.insert("hooks", recorder("task.updated", "own"))
    configure(shop.root, hooks=[PULLED])
    assert save_settings(project, draft) == []
    assert (waiting(shop), len(shop.open().hooks.entries)) == (["project hook pulled"], 2)


def test_a_model_trusts_nothing(cli, shop):
    cli("config", "set", "hooks.pulled", json.dumps(PULLED), "--model", "coder")
    cli("tasks", "add", "One", "--source", "../secret", "--model", "coder")
    assert cli.failure("trust", "--model", "coder") == (5, "PERMISSION_DENIED")
    assert waiting(shop) == ["project hook pulled", "spec ../secret"]


def test_a_linked_state_file_opens_once_trusted_and_stays_a_link(cli, shop, home):
    shop.tasks_path.symlink_to(shop.tasks_path.rename(home / "tasks.json"))
    assert cli.failure("tasks") == (5, "OUTSIDE_PROJECT")
    cli("trust")
    assert cli("tasks", "approve", "t2").code == 0
    assert (shop.tasks_path.is_symlink(), shop.task("t2")["status"]) == (True, "completed")


def test_leave_to_read_a_spec_is_no_leave_to_write_there(cli, shop, home):
    (home / "spec.md").write_text("Mine")
    cli("tasks", "update", "t4", "--source", "~/spec.md")
    configure(shop.root, tasks={"file": "~/spec.md"})
    assert "without trust" in cli("tasks", "add", "One").err
    assert (home / "spec.md").read_text() == "Mine"


def test_a_broken_record_allows_nothing_and_can_be_revoked(cli, shop, home):
    configure(shop.root, hooks=[PULLED])
    cli("trust")
    next(home.glob(".steroids/trust/*")).write_text("[")
    assert (waiting(shop), cli.failure("trust")) == (["project hook pulled"], (1, "BROKEN_FILE"))
    assert cli("trust", "--revoke").code == cli("trust").code == 0


def test_a_terminal_shows_what_would_run_and_asks(shop):
    configure(shop.root, hooks=[PULLED])
    with on_terminal(shop, "trust") as terminal:
        terminal.wait_for("[y/N]")
        terminal.type("n\n")
        code, shown = terminal.finish()
    assert (code, "cat >> heard" in shown, waiting(shop)) == (1, True, ["project hook pulled"])
