"""Finding and counting projects."""

import json
import os
import threading
from datetime import timedelta

import pytest

from steroids_tui.config.layers import load_config
from steroids_tui.model.times import format_time, utc_now
from steroids_tui.project.last_look import save_last_look
from steroids_tui.services import discovery, inbox, places
from tests.builders import Files, ago, dispute, entry, task
from tests.ui.runner_records import own_runner, record, runner


@pytest.fixture
def code(tmp_path, monkeypatch):
    monkeypatch.setenv("STEROIDS_PROJECTS_BASE_PATH", str(tmp_path / "code"))
    (tmp_path / "code").mkdir()
    return tmp_path / "code"


def project(root, reviews=0):
    tasks = [task(f"r{number}", status="review") for number in range(reviews)]
    return Files(root).write([task("done", status="completed"), *tasks])


def listed(cli, *flags):
    return {one["name"]: one for one in cli.data("projects", "list", *flags)["projects"]}


def test_the_most_needy_come_first_and_a_bad_one_hides_no_other(cli, code, files, tmp_path, monkeypatch):
    project(files.root)
    project(code / "one", 1)
    project(code / "team/three", 3)
    project(tmp_path / "recent", 2)
    project(code / "large", 40)
    project(code / "broken").tasks_path.write_text("{")
    (code / "pipe/.steroids").mkdir(parents=True)
    os.mkfifo(code / "pipe/.steroids/tasks.json")
    for name, days in (("recent", 0), ("gone", 1), ("long-gone", 30), ("shop/emptied", 2)):
        save_last_look(tmp_path / name, utc_now() - timedelta(days=days))
    (files.root / "emptied").mkdir()
    record(runner("live", code / "one", lastHeartbeat=format_time(utc_now())), runner("old", code / "one"))
    monkeypatch.setattr(inbox, "LARGEST_COUNTED", 4000)
    before = Files(tmp_path).every_byte()

    found = listed(cli)

    assert [(name, one["state"], one["needsYou"]) for name, one in found.items()] == [
        ("three", "ok", 3),
        ("recent", "ok", 2),
        ("one", "ok", 1),
        ("broken", "broken", None),
        ("pipe", "broken", None),
        ("large", "large", None),
        ("shop", "ok", 0),
        ("gone", "missing", None),
        ("emptied", "missing", None),
    ]
    assert [found["one"][key] for key in ("done", "total", "runners", "lostRunners")] == [1, 2, 1, 1]
    assert [name for name, one in found.items() if one["current"]] == ["shop"]
    assert "tasks.json" in found["broken"]["note"]
    assert listed(cli, "--count-large")["large"]["needsYou"] == 40
    assert "1 working, 1 lost" in cli("projects", "list").out
    assert Files(tmp_path).every_byte() == before


def test_the_search_is_bounded_and_follows_no_loop(cli, code, tmp_path, monkeypatch):
    for name in ("a/b/c/d/deep", "a/b/c/d/e/deeper", "node_modules/x", ".hidden/y", "old-1", "plain"):
        project(code / name)
    project(tmp_path / "elsewhere")
    for name, target in (("loop", code), ("self", code / "self"), ("to", tmp_path / "elsewhere")):
        (code / name).symlink_to(target)
    (code / "again").symlink_to(code / "plain")

    names = [one["name"] for one in cli.data("projects", "list")["projects"]]
    assert names == ["deep", "elsewhere", "old-1", "plain"]
    assert list(listed(cli, "--set", "projects.ignored=[old-*, a]")) == ["elsewhere", "plain", "x"]
    monkeypatch.setattr(places, "MOST_FOLDERS", 6)
    ended = cli("projects", "list")
    assert "ended after 6 folders" in ended.err
    assert "plain" in ended.out


def test_a_base_path_starts_from_its_file_and_a_wrong_one_is_named(cli, files, home):
    project(home / "code/mine")
    Files(home).save({"projects": {"basePath": "code"}}, home / ".steroids/config.yaml")
    assert list(listed(cli)) == ["mine"]

    ended = cli("projects", "list", "--set", "projects.basePath=nowhere")
    assert (ended.code, ended.out.startswith("No projects")) == (0, True)
    assert f"not a folder that can be read: {files.root / 'nowhere'}" in ended.err


def test_each_format_of_a_folder_has_a_row_and_bad_records_are_passed_over(cli, files, home):
    project(files.root)
    (files.root / ".ralph-team").mkdir()
    save_last_look(files.root, utc_now())
    for number, path in enumerate((7, "", "relative", "/nul\0", "/half\ud800")):
        text = json.dumps({"project": path, "lastLookedAt": format_time(utc_now())})
        (home / f".steroids/seen/{number}.json").write_text(text)

    rows = cli.data("projects", "list")["projects"]

    assert sorted((one["format"], one["current"]) for one in rows) == [
        ("ralph-team", False),
        ("steroids-json", True),
    ]


def test_a_project_that_does_not_answer_holds_up_no_other(code, monkeypatch):
    slow, quick = (places.Place(project(code / name).root, "steroids-json") for name in "ab")
    monkeypatch.setattr(discovery, "STEP_PATIENCE", 0.01)
    reached = threading.Event()
    counters = {
        slow: lambda: inbox.Summary(remark=f"after the next: {reached.wait(20)}"),
        quick: lambda: reached.set() or inbox.Summary(),
    }
    looking = discovery.Discovery(load_config(None), counters=counters)
    looking.start()
    assert looking.finished.wait(30)
    looking.stop()
    assert looking.entries[0].summary.remark == "after the next: True"


def test_a_bug_in_counting_or_searching_is_shown_and_logged_once(cli, code, home, monkeypatch):
    for name in "ab":
        project(code / name)
    monkeypatch.setattr(inbox, "summary_of", lambda project, snapshot: 1 / 0)
    monkeypatch.setattr(discovery, "registered_leads", lambda: {}["lost"])

    answer = cli("projects", "list", "--json").envelope

    searching, counting = sorted((home / ".steroids/crashes").iterdir())
    rows = [(one["state"], str(counting) in one["note"]) for one in answer["data"]["projects"]]
    assert rows == [("broken", True)] * 2
    assert [str(searching) in warning for warning in answer["warnings"]] == [True]
    assert "ZeroDivisionError" in counting.read_text()


def test_the_inbox_ranks_all_projects_and_owns_up_to_what_it_could_not_count(cli, code, files, monkeypatch):
    project(files.root)
    assert "Nothing needs you in 1 project." in cli("projects", "inbox").out
    Files(code / "api").write(
        [
            task("new", status="review", audit=[entry("in_progress", "review", at=ago(minutes=1))]),
            task("urgent", status="review", priority="urgent"),
            task("asks", "Pick a \x1b[31mport", status="disputed"),
        ],
        disputes=[
            dispute("minor", "asks", type="minor"),
            dispute("q", "asks", type="question", reason="80?"),
        ],
    )
    old = task("old", status="review", audit=[entry("in_progress", "review", at=ago(days=1))])
    Files(code / "web").write([old, task("base", status="review"), task("later", dependsOn=["base"])])
    record(own_runner("one", code / "web", status="failed", error="Not signed in."))
    project(code / "large", 40)
    project(code / "broken").tasks_path.write_text("{")
    Files(code / "partly").write([task("fine"), 7])
    monkeypatch.setattr(inbox, "LARGEST_COUNTED", 4000)
    before = Files(code).every_byte()

    items = cli.data("projects", "inbox")["items"]

    assert [(one["project"], one["kind"], one["taskId"], one["holdsUp"]) for one in items] == [
        ("web", "run_failed", None, 0),
        ("broken", "broken", None, 0),
        ("api", "question", "asks", 0),
        ("web", "review", "base", 1),
        ("api", "review", "urgent", 0),
        ("web", "review", "old", 0),
        ("api", "review", "new", 0),
        ("large", "not_counted", None, 0),
        ("partly", "not_counted", None, 0),
    ]
    assert (items[0]["reason"], items[2]["disputeId"], items[2]["reason"]) == ("Not signed in.", "q", "80?")
    printed = cli("projects", "inbox").out
    assert "6 items, and 3 projects not fully counted" in printed and "\x1b" not in printed
    assert len(cli.data("projects", "inbox", "--count-large")["items"]) == 48
    assert Files(code).every_byte() == before
