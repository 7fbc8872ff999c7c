import pytest
from textual.notifications import Notification

from steroids_tui.ui.state import jobs
from steroids_tui.ui.views.shell import commands
from steroids_tui.ui.views.tasks import view
from tests.ui.driver import DEADLINE


@pytest.fixture(autouse=True)
def _however_slow_the_machine(monkeypatch):
    monkeypatch.setattr(commands, "UNDO_PATIENCE", DEADLINE)
    monkeypatch.setattr(view, "REACTION_SECONDS", DEADLINE)
    monkeypatch.setattr(jobs, "PATIENCE", DEADLINE)
    monkeypatch.setattr(Notification, "time_left", 3600)
