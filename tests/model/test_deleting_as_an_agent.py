"""A coder must not be able to get rid of its work by deleting it."""

import pytest

from steroids_tui.model.changes import DeleteSection, DeleteTask
from steroids_tui.model.errors import NotPermitted
from tests.builders import lock, section, task
from tests.model.acting import do, refused, seen


@pytest.fixture(autouse=True)
def shop(files, monkeypatch):
    files.write([task("own", lock=lock("me")), task("other", section="s")], [section("s", "Cart")])
    monkeypatch.setenv("STEROIDS_RUNNER_ID", "me")


def test_a_coder_deletes_no_task_and_no_section(files, monkeypatch):
    monkeypatch.setenv("STEROIDS_ROLE", "coder")
    for task_id in ("own", "other"):
        assert "cannot delete a task" in refused(files, NotPermitted, DeleteTask(*seen(files, task_id)))
    assert "cannot delete a section" in refused(files, NotPermitted, DeleteSection("s", "Cart"))


def test_a_reviewer_may(files, monkeypatch):
    monkeypatch.setenv("STEROIDS_ROLE", "reviewer")
    do(files, DeleteTask(*seen(files, "other")), DeleteSection("s", "Cart"))
    assert (files.column("id"), files.read()["sections"]) == (["own"], [])
