"""A mistake in the settings must never be what deletes something."""

import shutil

import pytest

from tests.builders import ago, entry, task

MISTAKES = {
    "a tab": "{group}:\n  {name}: {value}\noutput:\n\tcolors: false\n",
    "a wrong value": "{group}:\n  {name}: for ever\n",
    "a misspelt key": "{group}:\n  {name}x: {value}\n",
    "a misspelt group": "{group}x:\n  {name}: {value}\n",
}


@pytest.fixture(params=MISTAKES)
def mistake(request, files):
    files.write(
        [task("a", status="completed", audit=[entry("review", "completed", at=ago(days=9))]), task("b")]
    )
    return lambda **setting: (files.folder / "config.yaml").write_text(
        MISTAKES[request.param].format(**setting)
    )


def test_no_backup_expires(cli, files, mistake):
    old = files.folder / "backup/2020-01-01T00-00-00"
    shutil.copytree(cli.data("backup", "create")["backup"]["path"], old)
    mistake(group="backup", name="retentionDays", value=36500)
    cli.data("tasks", "delete", "b", "--yes")
    cli.data("backup", "clean", "--yes")
    assert old.exists()


def test_a_purge_needs_an_age(cli, files, mistake):
    mistake(group="retention", name="completedTasks", value="9999d")
    assert cli.failure("purge", "tasks", "--yes") == (3, "CONFIG_ERROR")
    cli.data("purge", "tasks", "--yes", "--older-than", "1d")
    assert files.column("id") == ["b"]
