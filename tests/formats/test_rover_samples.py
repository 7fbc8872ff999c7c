import json
import os
import shutil
from pathlib import Path

import pytest

from steroids_tui.project import Project
from tests.formats.rover_project import write_json

SAMPLES = os.environ.get("STEROIDS_TUI_SAMPLES")
pytestmark = pytest.mark.skipif(not SAMPLES, reason="STEROIDS_TUI_SAMPLES is not set")


@pytest.mark.parametrize("name", ["in-project", "central"])
def test_a_sample_gives_its_expected_results(name, tmp_path, home):
    sample = shutil.copytree(Path(SAMPLES, "rover", name), tmp_path.resolve() / name)
    expected = json.loads((sample / "expected.json").read_text())
    root = sample / expected.get("project_dir", ".")
    if "home_dir" in expected:
        shutil.copytree(sample / expected["home_dir"], home, dirs_exist_ok=True)
        registry = json.loads((home / ".rover/config/rover.json").read_text())
        registry["projects"][0]["path"] = str(root)
        write_json(home / ".rover/config/rover.json", registry)
    project = Project.open(root)
    snapshot = project.load()
    runners = {runner.task_id: runner for runner in project.runners()}

    assert snapshot.problems == ()
    assert list(snapshot.tasks) == [str(wanted["id"]) for wanted in expected["tasks"]]
    for task, wanted in zip(snapshot.tasks.values(), expected["tasks"], strict=True):
        details = {detail.label: detail.value for detail in project.details(task, snapshot)}
        run = (task.stored.iterations[-1].run if task.stored.iterations else None) or {}
        usage = [one for one in project.usage() if one.task_id == task.id]
        assert (task.title, task.status) == (wanted["title"], wanted["effective_status"].lower())
        assert task.stored.stored_status == wanted["stored_status"].lower()
        assert int(details.get("Iterations", 0)) == wanted["iteration_dirs"]
        assert int(details.get("Restarts", 0)) == wanted["restart_count"]
        assert task.rejections == wanted["iterations"] - 1
        assert run.get("status") == wanted["iteration_status"]
        assert details.get("Error") == (wanted["error"] if task.status == "failed" else None)
        assert sum(one.cost for one in usage) == (wanted.get("cost") or 0)
        assert sum(one.tokens for one in usage) == (wanted.get("total_tokens") or 0)
        assert (task.id in runners) == (wanted["iteration_status"] in ("initializing", "running"))
        if runner := runners.get(task.id):
            assert (runner.step, runner.progress) == (wanted["current_step"], wanted["progress"])
            assert bool(runner.log_path) == (name == "central" and runner.progress > 0)
        times = [entry.time for entry in project.history(task)]
        assert times == sorted(times)
        assert all(document.read() for document in project.documents(task))
    assert all(json.loads(document.read()) for document in project.documents(None))
