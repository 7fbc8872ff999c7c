"""`health`, and `health.critical` firing once for each crossing."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from steroids_tui.services.health import examine, sound_alarm
from tests.builders import NOW, task
from tests.cli.processes import PATIENCE
from tests.project.hooks.helpers import configure, heard, recorder
from tests.ui.driver import opened


def with_stuck(files, count):
    return files.write([task("fine"), *(task(f"t{n}", status="blocked") for n in range(count))])


def scores(files):
    return [(one["health"]["previousScore"], one["health"]["score"]) for one in heard(files)]


def check(files, **options):
    project = files.open(**options)
    return sound_alarm(project, examine(project, project.load))


@pytest.fixture
def hooked(files, home):
    configure(home, hooks=[recorder("health.critical")])
    return with_stuck(files, 7)


def test_a_low_score_exits_7_with_its_causes_and_tells_the_hook(hooked):
    command = [sys.executable, "-m", "steroids_tui", "health", "--json"]
    ended = subprocess.run(command, cwd=hooked.root, capture_output=True, timeout=PATIENCE, check=False)
    data = json.loads(ended.stdout)["data"]
    assert (ended.returncode, data["score"], data["hooks"]) == (7, 65, ["health.critical"])
    assert [(one["check"], one["count"], one["points"]) for one in data["causes"]] == [("stuckTasks", 7, 35)]
    (payload,) = heard(hooked)
    assert payload["threshold"] == 70
    assert payload["health"] == {
        "score": 65,
        "previousScore": None,
        "status": "critical",
        "failedChecks": ["stuckTasks"],
    }


def test_without_a_hook_nothing_is_written(cli, files, home):
    before = with_stuck(files, 1).every_byte()
    ended = cli("health")
    assert ended.code == 0
    assert "Health 95/100: degraded" in ended.out
    assert "Task t0  blocked" in ended.out
    assert (files.every_byte(), list(home.iterdir())) == (before, [])


def test_it_fires_again_only_after_a_recovery(hooked):
    for count in (7, 7, 8, 6, 6, 8, 7):
        check(with_stuck(hooked, count))
    assert scores(hooked) == [(None, 65), (70, 60)]


def test_of_many_at_once_one_fires(hooked):
    with ThreadPoolExecutor(6) as pool:
        alarms = list(pool.map(check, [hooked] * 6))
    assert (sum(bool(alarm.hooks) for alarm in alarms), len(heard(hooked))) == (1, 1)


@pytest.mark.parametrize("flag", ["--dry-run", "--no-hooks", "--read-only"])
def test_a_look_without_hooks_leaves_the_crossing(cli, hooked, flag):
    assert cli("health", flag).code == 7
    assert heard(hooked) == []
    assert check(hooked).hooks == ("health.critical",)


def test_an_untrusted_hook_leaves_the_crossing(cli, files):
    configure(with_stuck(files, 7).root, hooks=[recorder("health.critical")])
    assert "not trusted" in check(files).warnings[0]
    cli.data("trust", "--yes")
    check(files)
    assert scores(files) == [(None, 65)]


def test_two_thresholds_do_not_reset_each_other(hooked):
    with_stuck(hooked, 4)
    for threshold in (70, 90, 70, 90, 70):
        check(hooked, settings=[f"health.threshold={threshold}"])
    check(with_stuck(hooked, 7))
    assert scores(hooked) == [(80, 80), (80, 65)]


def test_neither_an_older_nor_a_partial_look_is_a_recovery(hooked):
    project = with_stuck(hooked, 0).open()
    early = examine(project, project.load)
    later = {"clock": lambda: NOW + timedelta(seconds=1)}
    check(with_stuck(hooked, 7), **later)
    sound_alarm(hooked.open(**later), early)
    check(hooked, **later)
    with_stuck(hooked, 0).disputes_path.write_text("{")
    check(hooked, **later)
    check(with_stuck(hooked, 7), **later)
    assert scores(hooked) == [(None, 65)]


@pytest.mark.parametrize("text", ["", "[]", '{"score": "65"}'])
def test_a_spoilt_record_costs_one_more_alarm(hooked, home, text):
    check(hooked)
    (record,) = (home / ".steroids/health").iterdir()
    record.write_text(text)
    assert [bool(check(hooked).hooks) for _ in range(2)] == [True, False]


def test_a_score_that_cannot_be_recorded_is_a_warning(hooked, home):
    (home / ".steroids/health").write_text("")
    assert "cannot be recorded" in check(hooked).warnings[0]
    assert heard(hooked) == []


def test_trying_the_hook_uses_a_sample_and_leaves_the_crossing(cli, hooked):
    assert "threshold" not in cli.data("hooks", "test", "health.changed")["payload"]
    cli.data("hooks", "run", "health.critical")
    check(hooked)
    assert scores(hooked) == [(80, 65), (None, 65)]


async def test_the_app_fires_on_any_view_and_shares_the_crossing(hooked, home):
    with_stuck(hooked, 0)
    async with opened(hooked) as ui:
        await ui.until(lambda: list(home.glob(".steroids/health/*.json")))
        with_stuck(hooked, 8)
        await ui.until(lambda: (hooked.root / "heard").exists() and heard(hooked))
        assert check(hooked).hooks == ()
    assert scores(hooked) == [(100, 60)]
