import pytest

from steroids_tui.ui import jobs, undoing
from steroids_tui.ui.tasks import view
from tests.ui.driver import DEADLINE


@pytest.fixture(autouse=True)
def _however_slow_the_machine(monkeypatch):
    monkeypatch.setattr(undoing, "PATIENCE", DEADLINE)
    monkeypatch.setattr(view, "REACTION_SECONDS", DEADLINE)
    monkeypatch.setattr(jobs, "PATIENCE", DEADLINE)
