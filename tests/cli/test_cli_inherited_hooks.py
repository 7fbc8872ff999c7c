"""`config set` on hooks, which add up across the files by name."""

import pytest

from tests.builders import task

GLOBAL = """\
hooks:
  - {name: say, event: task.created, type: script, command: echo, args: ["a # note\\nrm b"]}
  - {name: ping, event: task.created, type: webhook, url: "http://me:hunter2@127.0.0.1:9/"}
"""


@pytest.fixture
def project_file(files, home):
    (home / ".steroids").mkdir()
    (home / ".steroids/config.yaml").write_text(GLOBAL)
    return files.write([task("a")]).folder / "config.yaml"


def test_a_whole_hook_takes_its_name_from_the_key(cli, project_file):
    cli.data("config", "set", "hooks.mine", "{event: task.completed, type: script, command: ./x.sh}")
    assert cli.data("config", "get", "hooks.mine.command")["value"] == "./x.sh"


def test_an_inherited_hook_goes_off_and_on_again_and_a_misspelt_one_is_refused(cli, project_file):
    cli.data("config", "set", "hooks.say.enabled", "false")
    assert project_file.read_text() == "hooks:\n  - name: say\n    enabled: false\n"
    cli.data("config", "set", "hooks.say.enabled", "true")
    assert project_file.read_text() == ""
    assert cli.failure("config", "set", "hooks.sya.enabled", "false") == (4, "NOT_FOUND")


def test_changing_a_field_copies_the_hook_but_its_secrets_only_by_force(cli, project_file):
    cli.data("config", "set", "hooks.say.timeout", "5m")
    assert cli.data("config", "get", "hooks.say.command") == {
        "key": "hooks.say.command",
        "value": "echo",
        "origin": "project",
    }
    assert cli.failure("config", "set", "hooks.ping.retry", "2") == (5, "PERMISSION_DENIED")
    assert "hunter2" not in project_file.read_text()
    assert "hunter2" not in str(cli.data("config", "set", "hooks.ping.retry", "2", "--force"))
    assert "hunter2" in project_file.read_text()


@pytest.mark.parametrize("line", ["trust --dry-run", "hooks test task.created"])
def test_a_command_is_shown_with_its_line_breaks_and_an_address_without_its_password(cli, project_file, line):
    project_file.write_text(GLOBAL)
    shown = str(cli.data(*line.split()))
    assert "a # note⏎rm b" in shown
    assert "hunter2" not in shown + str(cli.data("config", "show"))


def test_no_global_hook_fires_while_the_file_that_may_switch_it_off_is_broken(cli, files, project_file):
    project_file.write_text(
        "hooks: [{name: say, enabled: false}, {name: ping, enabled: false}]\nx:\n\ty: 1\n"
    )
    cli.data("tasks", "add", "New")
    assert cli.data("hooks", "logs")["logs"] == []
