import gc
import os
import signal
import tempfile
import time
from pathlib import Path

import pytest
import pytest_textual_snapshot
from hypothesis import settings

from tests.builders import Files
from tests.effort import PROFILE
from tests.ui.savings import paint_only_at_rest, parse_each_stylesheet_once

ROOT = Path(__file__).parent.parent

pytest_textual_snapshot.SVGImageExtension.dirname = classmethod(
    lambda cls, *, test_location: str(ROOT / "snapshots" / test_location.basename)
)
# A shell starts a background job with this ignored, which every child process would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("full", derandomize=True, deadline=None, database=None)
settings.register_profile("quick", settings.get_profile("full"), max_examples=30)
settings.register_profile("long", max_examples=20_000, deadline=None)
settings.load_profile(PROFILE)
# Collecting the tests makes many objects and little garbage.
gc.disable()


def pytest_xdist_auto_num_workers():
    """One more than there are cores, since many tests wait for another process."""
    return min((os.cpu_count() or 1) + 1, 6)


def pytest_collection_finish():
    """The usual thresholds spend a good part of the run walking through modules and old screens."""
    gc.freeze()
    gc.set_threshold(50_000, 10, 10)
    gc.enable()


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """A scratch home, and an environment that says nothing of the person who runs the tests."""
    folder = Path(tempfile.mkdtemp(prefix="home-", dir=tmp_path_factory.getbasetemp()))
    for name in list(os.environ):
        if name.startswith(("STEROIDS_", "GIT_", "XDG_", "TEXTUAL")) and name != "STEROIDS_TUI_SAMPLES":
            monkeypatch.delenv(name)
    for name in ("NO_COLOR", "COLORFGBG", "VISUAL", "EDITOR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("LOGNAME", "tester")
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture(autouse=True)
def _cheaper_apps(request, monkeypatch):
    parse_each_stylesheet_once(monkeypatch)
    if PROFILE == "quick" and not request.node.get_closest_marker("every_frame"):
        paint_only_at_rest(monkeypatch)


@pytest.fixture
def files(tmp_path):
    root = tmp_path / "shop"
    root.mkdir()
    return Files(root)


@pytest.fixture
def no_backups(home, monkeypatch):
    """For a test that compares every byte of a project after a deletion."""
    monkeypatch.setenv("STEROIDS_BACKUP_ENABLED", "false")
