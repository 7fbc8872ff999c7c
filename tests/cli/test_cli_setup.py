import pytest
import yaml

from steroids_tui.project import Project
from steroids_tui.services.conflicts import is_installed
from tests.cli.processes import on_terminal
from tests.repository import Repository, only_programs, script

COMMENTED = """\
# Ours.
runners:
  maxRejections: 2  # Enough.
  checks:
    - name: unit  # Quick.
      run: ./unit
      timeout: 1m
    - {name: lint, run: ./lint}
"""


@pytest.fixture
def programs(tmp_path, monkeypatch):
    return only_programs(tmp_path / "bin", monkeypatch, "codex", "claude", "make")


@pytest.fixture
def repository(files, programs):
    repository = Repository(files.root)
    repository.commit("Start", {"Makefile": "test:\n\ttrue\n"})
    return repository


def config_file(files):
    return files.root / ".steroids/config.yaml"


def waiting(files):
    return [claim.key for claim in Project.open(files.root).trust.waiting()]


def test_without_a_terminal_it_previews_and_then_takes_a_fresh_repository_to_a_run(
    cli, files, repository, programs
):
    assert cli.failure("setup") == (2, "CONFIRMATION_REQUIRED")
    assert cli.failure("setup", "--yes", "--read-only") == (5, "PERMISSION_DENIED")
    assert cli.failure("setup", "--yes", "--model", "m") == (5, "PERMISSION_DENIED")
    assert cli.failure("setup", "--yes", "--approval", "person", "--reviewer", "codex")[0] == 2
    assert "+      run: make test" in cli("setup", "--dry-run").out
    assert not (files.root / ".steroids").exists()

    data = cli.data("setup", "--yes", "--reviewer", "codex")
    assert yaml.safe_load(config_file(files).read_text()) == {
        "ai": {"coder": {"provider": "claude"}, "reviewer": {"provider": "codex"}},
        "runners": {
            "isolation": "worktree",
            "approval": "model",
            "checks": [{"name": "tests", "run": "make test"}],
        },
    }
    assert (data["agents"], data["changed"], waiting(files)) == (["claude", "codex"], True, [])
    assert "tasks add" in data["next"]
    cli("tasks", "add", "Log in")
    again = cli.data("setup", "--yes")
    assert (again["changed"], again["doctor"]["findings"]) == (False, [])
    assert again["next"].startswith("Run `steroids-tui runners start")
    assert not (programs / "ran").exists()


def test_it_keeps_comments_and_other_checks_and_trusts_none_that_nobody_chose(cli, files, repository):
    files.write()
    strange = "  setup: ./prepare\nhooks:\n  - {name: h, event: task.completed, type: script, command: ./h}\n"
    config_file(files).write_text(f"{COMMENTED}{strange}ai:\n  coder:\n    command: [./agent]\n")
    data = cli.data("setup", "--yes", "--check", "make test")
    assert COMMENTED.replace("./unit", "make test") in config_file(files).read_text()
    assert waiting(files) == ["project hook h", "ai.coder.command", "runners.setup", "runners.checks"]
    assert data["trusted"] == ["Runners start agents with ai.reviewer.provider: claude"]
    assert "steroids-tui trust" in data["next"]

    cli.data("setup", "--yes", "--setup", "./prepare", "--coder", "codex", "--check", "")
    assert waiting(files) == ["project hook h", "runners.checks"]
    settings = yaml.safe_load(config_file(files).read_text())
    assert settings["ai"]["coder"] == {"provider": "codex"}
    assert settings["runners"]["checks"] == [{"name": "lint", "run": "./lint"}]


def test_an_answer_overrides_the_global_file_and_a_broken_file_is_left_alone(cli, files, home, programs):
    (home / ".steroids").mkdir()
    mine = "ai: {coder: {command: [mine]}}\nrunners: {setup: prepare, checks: [{name: a, run: a}]}\n"
    (home / ".steroids/config.yaml").write_text(mine)
    assert cli.data("setup", "--dry-run")["answers"]["isolation"] == "shared"
    cli.data("setup", "--yes", "--coder", "claude", "--isolation", "worktree", "--check", "", "--setup", "")
    config = Project.open(files.root).config
    assert [*map(config.get, ("ai.coder.command", "runners.setup", "runners.checks"))] == [[], "true", []]
    for text, code in (("runners: [", "BROKEN_FILE"), ("runners: {checks: [{run: a}]}", "CONFIG_ERROR")):
        config_file(files).write_text(text)
        assert cli.failure("setup", "--yes", "--check", "b")[1] == code
        assert config_file(files).read_text() == text


def test_with_no_agent_it_saves_the_rest_and_says_so(cli, repository, programs):
    (programs / "claude").unlink()
    (programs / "codex").unlink()
    script(repository.root / "claude", "")
    ended = cli("setup", "--yes")
    assert "None of claude, codex, gemini, opencode is on your PATH" in ended.out
    assert "Next: No coder is set" in ended.out


@pytest.mark.parametrize("last", ["y", "n"])
def test_on_a_terminal_it_asks_and_shows_the_diff_before_it_writes(files, repository, last):
    repository.git("remote", "add", "origin", str(files.root.parent / "shared"))
    with on_terminal(files, "setup") as terminal:
        terminal.type("c\nCo\np\n\n\nmake deps\n")
        terminal.wait_for("Save this? [y/N]")
        assert not (files.root / ".steroids").exists()
        terminal.type(f"{last}\n")
        if last == "y":
            terminal.wait_for("merge the task files?")
            terminal.type("y\n")
        code, shown = terminal.finish()
    assert "Choose from claude, codex." in shown and "Which agent reviews" not in shown
    assert "+  setup: make deps" in shown and "with your rights" in shown
    assert (code, (files.root / ".steroids").exists()) == ((0, True) if last == "y" else (1, False))
    if last == "y":
        assert (Project.open(files.root).config.get("ai.coder.provider"), waiting(files)) == ("codex", [])
        assert is_installed(Project.open(files.root))


def test_init_points_to_it_on_a_terminal(files):
    with on_terminal(files, "init") as terminal:
        assert "Next: `steroids-tui setup`" in terminal.finish()[1]
