"""What an agent may not do holds in the services, whichever front end calls them."""

import pytest

from steroids_tui.config.draft import ConfigDraft
from steroids_tui.model.errors import NotPermitted
from steroids_tui.services.backups import create_backup, restore
from steroids_tui.services.purge import PurgeScope, preview_purge, purge
from steroids_tui.services.settings import save_settings
from tests.builders import task


@pytest.fixture
def as_coder(monkeypatch):
    def become():
        monkeypatch.setenv("STEROIDS_RUNNER_ID", "runner-1")
        monkeypatch.setenv("STEROIDS_ROLE", "coder")

    return become


def test_a_coder_cannot_purge(files, as_coder):
    files.write([task("a", status="completed")])
    shown = preview_purge(files.open(), PurgeScope())
    assert shown.tasks
    as_coder()
    before = files.every_byte()
    with pytest.raises(NotPermitted, match="A coder cannot purge"):
        purge(files.open(), shown)
    assert files.every_byte() == before


def test_a_coder_cannot_restore(files, as_coder):
    files.write([task("a")])
    backup = create_backup(files.open()).backup
    files.write([task("a"), task("b")])
    as_coder()
    before = files.every_byte()
    with pytest.raises(NotPermitted, match="A coder cannot restore"):
        restore(files.open(), backup)
    assert files.every_byte() == before


def test_an_agent_cannot_save_global_settings_without_a_project(home, as_coder):
    as_coder()
    draft = ConfigDraft("global", None)
    draft.set("backup.retentionDays", 3)
    with pytest.raises(NotPermitted, match="global settings"):
        save_settings(None, draft)
    assert not (home / ".steroids").exists()


@pytest.mark.parametrize("line", ["set backup.retentionDays 3", "unset backup.retentionDays"])
@pytest.mark.parametrize("in_project", [True, False])
def test_an_agent_cannot_change_global_settings_from_anywhere(
    cli, files, home, as_coder, monkeypatch, line, in_project
):
    files.write([task("a")])
    path = home / ".steroids" / "config.yaml"
    path.parent.mkdir()
    path.write_text("backup:\n  retentionDays: 9\n")
    monkeypatch.chdir(files.root if in_project else home)
    as_coder()
    assert cli.failure("config", *line.split(), "--global") == (5, "PERMISSION_DENIED")
    assert path.read_text() == "backup:\n  retentionDays: 9\n"
