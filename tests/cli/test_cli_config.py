import json
import shlex

import pytest

from tests.builders import Files, dispute
from tests.project.hooks.helpers import configure, recorder, webhook


def test_each_layer_is_named_as_the_origin(cli, shop, home, monkeypatch):
    def days(*flags):
        data = cli.data("config", "get", "backup.retentionDays", *flags)
        return data["value"], data["origin"]

    assert days() == (30, "default")
    cli("config", "set", "backup.retentionDays", "1", "--global")
    assert days() == (1, "global")
    cli("config", "set", "backup.retentionDays", "2")
    assert days() == (2, "project")
    monkeypatch.setenv("STEROIDS_BACKUP_RETENTION_DAYS", "3")
    assert days() == (3, "env")
    assert days("--set", "backup.retentionDays=4", "--set=output.colors=no") == (4, "flag")
    assert "variable overrides" in cli("config", "set", "backup.retentionDays", "5").err
    assert "backup.retentionDays env 3" in " ".join(cli("config", "show", "--origins").out.split())


def test_set_and_unset_leave_the_rest_of_the_file(cli, shop):
    path = shop.folder / "config.yaml"
    path.write_text("# Ours\nbackup:\n  retentionDays: 9  # a week or so\nouptut: 1\n")
    cli("config", "set", "backup.retentionDays", "14")
    assert cli("config", "unset", "ouptut").err == ""
    assert path.read_text() == "# Ours\nbackup:\n  retentionDays: 14  # a week or so\n"
    assert cli.data("config", "unset", "output.format")["changed"] is False


@pytest.mark.parametrize(
    ("line", "code", "cause"),
    [
        ("config set backup.retentionDays 0", 2, "from 1"),
        ("config set backup.retentionDay 3", 2, "Did you mean backup.retentionDays?"),
        ("config set tasks.file ''", 2, "config unset"),
        ("config set hooks.new.command ls", 4, "There is no hooks.new"),
        ("config set output.colors no --read-only", 5, "--read-only"),
        ("config get hooks.nobody.event", 4, "no item"),
        ("config", 2, "needs a command"),
        ("tasks --set output.format", 2, "KEY=VALUE"),
    ],
)
def test_a_mistake_is_explained_and_writes_nothing(cli, shop, line, code, cause):
    before, ended = shop.every_byte(), cli(*shlex.split(line))
    assert (ended.code, cause in ended.err, shop.every_byte()) == (code, True, before)


def test_outside_a_project_only_the_global_file_is_at_hand(cli, home):
    assert cli.failure("config", "set", "output.colors", "no") == (3, "NOT_INITIALIZED")
    cli.data("config", "set", "output.colors", "no", "--global")
    assert cli("config", "get", "output.colors").out == "false\n"
    assert cli("config", "path").out == f"{home}/.steroids/config.yaml\n"
    assert cli("config", "validate").code == 0


def test_secrets_are_masked_everywhere(cli, shop):
    configure(shop.root, hooks=[webhook("http://127.0.0.1/in", headers={"Key": "hunter22"})])
    for line in ["config show", "config get hooks", "config set hooks.notify.headers.Key hunter23 --dry-run"]:
        for shown in (cli(*line.split()).out, cli(*line.split(), "--json").out):
            assert ("********" in shown, "hunter2" in shown) == (True, False)
    assert cli.data("hooks")["hooks"][0]["headers"] == {"Key": "********"}


@pytest.mark.parametrize("text", ["backup:\n  retentionDays: soon\n", "a: 1\nbackup: [\n", "\nbakup: {}\n"])
def test_a_problem_is_a_warning_on_any_command_and_fails_validation(cli, shop, text):
    (shop.folder / "config.yaml").write_text(text)
    listed, checked = cli("tasks"), cli("config", "validate")
    assert (listed.code, checked.code) == (0, 3)
    assert listed.err.count("config.yaml, line") == checked.err.count("config.yaml, line") == 1


def test_the_output_settings_take_effect(cli, shop, monkeypatch):
    long_id = cli.data("tasks", "add", "Tea")["task"]["id"]
    assert (long_id in cli("tasks").out, long_id in cli("tasks", "--set", "output.verbose=yes").out) == (
        False,
        True,
    )
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    assert ("\x1b" in cli("tasks").out, "\x1b" in cli("tasks", "--set", "output.colors=no").out) == (
        True,
        False,
    )
    configure(shop.root, output={"format": "json"})
    assert [cli("tasks", *words).envelope["success"] for words in ([], ["show", "zz"], ["--bogus"])] == [
        True,
        False,
        False,
    ]


@pytest.mark.parametrize(
    "line",
    [
        "config set backup.path ~/elsewhere",
        "config set output.colors no --global",
        "config unset tasks.file",
        "trust",
        "trust --revoke",
        "tasks approve t2",
        "tasks delete t4",
        "tasks add New --source ../spec.md",
        "tasks import TODO.md --link",
        "tasks export OUT.md",
        "purge all --archive old/ARCHIVE.md --keep-audit --older-than 0s",
        "backup create",
        "backup clean",
        "backup restore 2020-01-01T00-00-00 --force",
    ],
)
def test_a_dry_run_changes_no_byte_where_the_real_one_does(cli, shop, home, line):
    def everything():
        return [(sorted(root.rglob("*")), Files(root).every_byte()) for root in (shop.root, home)]

    (shop.root / "TODO.md").write_text("- [ ] Fresh\n")
    configure(shop.root, tasks={"file": "TODO.md"}, hooks=[recorder("task.completed")])
    cli("trust")
    configure(
        shop.root, tasks={"file": "TODO.md"}, hooks=[recorder("task.completed"), recorder("task.updated")]
    )
    shop.save({"disputes": [dispute("d", "gone")]}, shop.disputes_path)
    for name in ("2020-01-01T00-00-00", "2020-01-02T00-00-00"):
        (shop.folder / "backup" / name).mkdir(parents=True)
        (shop.folder / "backup" / name / "tasks.json").write_text(json.dumps({"tasks": []}))
    before = everything()
    assert cli.data(*line.split(), "--dry-run")["dryRun"]
    assert cli.failure(*line.split(), "--read-only", "--yes") == (5, "PERMISSION_DENIED")
    assert everything() == before
    cli.data(*line.split(), "--yes")
    assert everything() != before


@pytest.mark.parametrize("role", ["coder", "reviewer", "orchestrator"])
def test_the_executable_that_steroids_cli_starts_is_a_setting(files, role):
    (files.write().folder / "config.yaml").write_text(f"ai:\n  {role}:\n    cli: /opt/tools/wrapper\n")
    assert not files.open().config.problems


@pytest.mark.parametrize("gap", ["", "\n", "# Soon\n"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_setting_is_added_below_the_description_of_empty_hooks(cli, files, gap, line_end):
    path = files.write().folder / "config.yaml"
    text = f'output:\nhooks:\n{gap}      _note: "later"\n'.replace("\n", line_end).encode()
    path.write_bytes(text)
    cli("config", "set", "runners.maxConcurrent", "3")
    assert path.read_bytes().startswith(text) and files.open().config.get("runners.maxConcurrent") == 3
