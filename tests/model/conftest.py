import pytest

from steroids_tui.system import reading


@pytest.fixture(autouse=True)
def nobody_is_still_writing(monkeypatch):
    """A broken file is otherwise watched for a moment, in case it is only half written."""
    monkeypatch.setattr(reading, "_WRITER_PAUSE", 0)
