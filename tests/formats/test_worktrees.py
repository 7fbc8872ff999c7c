"""Which project opens from a linked git worktree, in every format."""

import shutil

import pytest

from steroids_tui.project import Project
from tests.builders import NOW
from tests.formats import rover_project
from tests.formats.conftest import MODULES, Specimen
from tests.repository import Repository

STATE = ("tasks.json", "steroids.db", "tasks", "team-state*.json")


@pytest.fixture(params=MODULES)
def name(request):
    return request.param


@pytest.fixture(params=["shop", "."], ids=["subfolder", "top"])
def checkouts(request, name, tmp_path):
    """The project's folder in the main checkout, and in a worktree."""
    (tmp_path / "main").mkdir()
    root = tmp_path / "main" / request.param
    if name == "rover":
        rover_project.build(root, NOW, central=False)
    else:
        Specimen(name, root)
    repository = Repository(tmp_path / "main")
    repository.commit("Start", {f"{request.param}/docs/S.md": "# S"})
    repository.git("worktree", "add", "-q", str(tmp_path / "linked"))
    return root, tmp_path / "linked" / request.param


def test_a_copy_opens_with_a_warning(checkouts, command, monkeypatch):
    main, linked = checkouts
    monkeypatch.chdir(linked / "docs")
    assert f"--project {main}" in command("tasks", "list").err
    for folder in (main, linked):
        assert "worktree" not in command("tasks", "list", "--project", folder).err
    project = Project.open(linked)
    project.close()
    assert project.root == linked


@pytest.mark.parametrize("has_settings", [True, False])
def test_with_no_copy_the_main_checkouts_project_opens(checkouts, name, has_settings):
    main, linked = checkouts
    for pattern in [f".*/{one}" for one in STATE] if has_settings else [".steroids", ".r*"]:
        for path in list(linked.glob(pattern)):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    for asked in (None, name):
        project = Project.open(linked / "docs", format_name=asked)
        project.close()
        assert (project.root, project.format_name, project.copy_warning()) == (main, name, "")


@pytest.mark.parametrize("folder", ["shop", "."])
def test_rovers_central_store_is_no_copy(tmp_path, folder):
    rover_project.build(tmp_path / "main" / folder, NOW)
    repository = Repository(tmp_path / "main")
    repository.commit("Start")
    repository.git("worktree", "add", "-q", str(tmp_path / "linked"))
    project = Project.open(tmp_path / "linked" / folder)
    assert (len(project.load().tasks), project.copy_warning()) == (9, "")
