import pytest

from steroids_tui.formats.detection import create_project
from steroids_tui.model.changes import AddTask, OpenDispute
from steroids_tui.model.errors import BadArguments, NoProject, NotPermitted, OutsideProject
from steroids_tui.project import Project
from tests.builders import Files, task
from tests.model.acting import do, refused, seen


@pytest.fixture
def outside(tmp_path):
    """A neighbour whose name begins like the project's."""
    return Files(tmp_path / "shop-secrets").write([task("secret")], disputes=[])


def test_the_nearest_project_above_is_opened(files):
    files.write()
    deep = files.root / "inner/src/deep"
    deep.mkdir(parents=True)
    assert Project.open(deep).root == files.root
    assert Files(files.root / "inner").write().root == Project.open(deep).root


def test_the_global_folder_is_never_a_project(home, tmp_path):
    Files(home).write([task("a")])
    (home / "code").mkdir()
    (tmp_path / "link").symlink_to(home)
    for start in (home, home / "code", home / ".steroids", tmp_path / "link"):
        with pytest.raises(NoProject):
            Project.open(start)
    with pytest.raises(NotPermitted, match="home folder"):
        create_project(home)


def test_a_bare_state_folder_is_an_empty_project(files):
    files.folder.mkdir()
    assert (files.open().load().tasks, files.every_byte()) == ({}, {})
    do(files, AddTask("First"))
    assert files.column("title") == ["First"]


def test_a_missing_folder_and_an_unknown_format(files):
    with pytest.raises(NoProject, match="no such file"):
        Project.open(files.root / "gone")
    with pytest.raises(BadArguments, match="csv"):
        files.write().open(format_name="csv")


def test_creating_a_project_happens_once(files):
    assert create_project(files.root, dry_run=True) and not files.folder.exists()
    assert create_project(files.root)
    assert files.tasks_path.read_text() == '{\n  "version": 1,\n  "sections": [],\n  "tasks": []\n}\n'
    files.write([task("a")])
    assert not create_project(files.root)
    assert files.column("id") == ["a"]


@pytest.mark.parametrize(
    "link",
    [
        "../shop-secrets/a.md",
        "docs/../../shop-secrets/a.md#x",
        "{outside}/a.md",
        "~/a.md",
        "file-link.md",
        "folder-link/a.md",
        "..\\shop-secrets\\a.md",
        "%2E%2E/shop-secrets/a.md",
        ".git/config",
        ".GIT/config",
        "git-link/config",
        "vendor/.git/config",
        "a\0.md",
        "\ud800.md",
    ],
    ids=ascii,
)
def test_a_link_cannot_leave_the_project_or_enter_git(files, outside, home, link):
    for path in (
        outside.root / "a.md",
        home / "a.md",
        files.root / ".git/config",
        files.root / "vendor/.git/config",
    ):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("secret")
    (files.root / "file-link.md").symlink_to(outside.root / "a.md")
    (files.root / "folder-link").symlink_to(outside.root)
    (files.root / "git-link").symlink_to(".git")
    project, link = files.write().open(), link.format(outside=outside.root)
    assert project.document(link).text == ""
    with pytest.raises(OutsideProject):
        project.document_path(link)


def test_links_that_stay_inside_work(files, tmp_path):
    (files.root / "a.md").write_text("Spec")
    (files.root / "link.md").symlink_to("a.md")
    (tmp_path / "way-in").symlink_to(files.write().root)
    project = Project.open(tmp_path / "way-in")
    assert {project.document(link).text for link in ("link.md", f"{tmp_path}/way-in/a.md")} == {"Spec"}


@pytest.mark.parametrize("name", [".steroids", ".steroids/tasks.json"])
def test_state_that_is_linked_from_outside_is_neither_read_nor_written(files, outside, name):
    (files.root / name).parent.mkdir(exist_ok=True)
    (files.root / name).symlink_to(outside.root / name)
    before = outside.every_byte()
    with pytest.raises(OutsideProject):
        files.open().load()
    assert "outside the project" in refused(files, OutsideProject, AddTask("New"))
    assert outside.every_byte() == before


def test_a_new_project_is_not_made_through_a_link(files, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    files.folder.symlink_to(tmp_path / "elsewhere")
    with pytest.raises(OutsideProject):
        create_project(files.root)
    assert list((tmp_path / "elsewhere").iterdir()) == []


def test_disputes_and_their_log_are_confined_too(files, outside):
    files.write([task("a")])
    change = OpenDispute(*seen(files, "a"), "Why")
    files.disputes_path.symlink_to(outside.disputes_path)
    assert "outside the project" in refused(files, OutsideProject, change)
    files.disputes_path.unlink()
    (files.root / "dispute.md").symlink_to(".git/hooks/pre-commit")
    (files.root / ".git/hooks").mkdir(parents=True)
    assert "into .git" in do(files, change).warnings[0]
    assert list((files.root / ".git/hooks").iterdir()) == []
