"""Commands that are run below a project's root, or in a worktree of it."""

import pytest

from tests.builders import task
from tests.cli.processes import on_terminal
from tests.repository import Repository


@pytest.fixture
def docs(cli, files, monkeypatch):
    files.write([task("a")])
    for name in ("README.md", "docs/README.md", "docs/S.md", "docs/C#/my notes.md"):
        (files.root / name).parent.mkdir(exist_ok=True)
        (files.root / name).write_text("# Log in\n")
    monkeypatch.chdir(files.root / "docs")
    return files.root / "docs"


@pytest.mark.parametrize(
    ("typed", "stored", "warning"),
    [
        ("S.md#log-in", "docs/S.md#log-in", ""),
        ("docs/S.md", "docs/S.md", ""),
        ("../README.md", "README.md", ""),
        ("./README.md#L1", "docs/README.md#L1", ""),
        ("C#/my notes.md", "docs/C#/my notes.md", ""),
        ("https://example.invalid/spec", "https://example.invalid/spec", ""),
        ("README.md", "README.md", "give ./README.md"),
        ("later.md", "later.md", "does not exist"),
        ("S.md#login", "docs/S.md#login", "nearest is #log-in"),
    ],
)
def test_a_source_is_stored_from_the_root(cli, files, docs, typed, stored, warning):
    for words in (("add", "New"), ("update", "a")):
        ended = cli("tasks", *words, "--source", typed)
        assert warning in ended.err and ("warning" in ended.err.lower()) == bool(warning)
    assert files.column("sourceFile") == [stored, stored]


def test_a_symbolic_link_out_of_the_project_is_not_trusted_by_naming_it(cli, docs, home):
    (home / "private.md").write_text("Private")
    (docs / "link.md").symlink_to(home / "private.md")
    cli("tasks", "update", "a", "--source", "link.md")
    assert "without trust" in cli.data("tasks", "show", "a")["spec"]["problem"]


def test_init_tells_a_script_of_the_project_that_it_hides(cli, files, docs):
    ended = cli("init")
    assert ended.code == 0 and f"belongs to the project in {files.root}." in ended.err
    assert "belongs" not in cli("init").err


def test_init_asks_a_person_first(files, docs):
    with on_terminal(files, "init", "--project", "docs") as terminal:
        terminal.wait_for("one?")
        terminal.type("n\n")
        assert terminal.finish()[0] != 0
    assert not (docs / ".steroids").exists()


@pytest.mark.parametrize("is_nested", [True, False])
def test_a_worktree_with_no_copy_changes_the_main_checkouts(
    cli, files, docs, tmp_path_factory, monkeypatch, is_nested
):
    linked = files.root / "trees/one" if is_nested else tmp_path_factory.mktemp("linked")
    repository = Repository(files.root)
    repository.commit("Start", {".gitignore": ".steroids\n"})
    repository.git("worktree", "add", "-q", "-b", "side", str(linked))
    monkeypatch.chdir(linked / "docs")
    cli.data("tasks", "update", "a", "--source", "S.md")
    assert files.task("a")["sourceFile"] == "docs/S.md"
    assert f"belongs to the project in {files.root}." in cli("init", "--dry-run").err
