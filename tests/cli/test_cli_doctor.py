import re

import pytest

from steroids_tui.runner.doctor import CHECKS
from steroids_tui.system.home import worktrees_folder
from tests.builders import dispute, lock, task
from tests.conftest import ROOT
from tests.repository import Repository, only_programs, script

SOUND = """\
ai: {coder: {provider: claude}, reviewer: {provider: claude}}
runners: {isolation: worktree, checks: [{name: tests, run: make test}]}
"""


@pytest.fixture
def programs(tmp_path, monkeypatch):
    return only_programs(tmp_path / "bin", monkeypatch, "claude", "make")


@pytest.fixture
def repository(files, home, programs):
    (home / ".steroids").mkdir()
    (home / ".steroids/config.yaml").write_text(SOUND)
    files.write([task("t1", "Log in")])
    repository = Repository(files.root)
    repository.commit("Start", {".gitignore": ".env\n.venv\n"})
    return repository


@pytest.fixture
def found(cli):
    def found(*settings):
        ended = cli("doctor", "--json", *(word for one in settings for word in ("--set", one)))
        data = ended.envelope["data"]
        assert (ended.code, data["ready"]) in ((0, True), (7, False))
        assert data["ready"] == all(one["level"] == "warning" for one in data["findings"])
        assert all(one["fix"] for one in data["findings"])
        return "\n".join(f"{one['level']} {one['check']}: {one['message']}" for one in data["findings"])

    return found


def test_a_sound_project_passes_every_check_and_nothing_is_changed_or_run(
    cli, repository, home, programs, tmp_path
):
    for key in ("core.fsmonitor", "filter.any.clean"):
        repository.git("config", key, str(programs / "make"))
    (repository.root / ".git/info/attributes").write_text("* filter=any\n")
    (repository.root / ".gitignore").touch()

    def contents():
        return {one: one.is_file() and one.read_bytes() for top in (home, tmp_path) for one in top.rglob("*")}

    before = contents()
    names = [check.name for check in CHECKS]
    assert cli.data("doctor", "--read-only") == {"ready": True, "findings": [], "passed": names}
    assert contents() == before
    assert re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/setup.md").read_text(), re.MULTILINE) == names


def test_settings_agents_and_trust(cli, found, repository):
    assert (
        found("ai.coder.provider=gemini")
        == "problem agents: The coder's program “gemini” is not on the PATH."
    )
    assert found("runners.section=Gone").startswith("problem tasks:")
    assert found("runners.isolation=shared", "runners.maxConcurrent=3").startswith(
        "warning isolation: Up to 3"
    )
    for text, finding in {
        "runners: {setup: make}": "problem trust: These settings are not trusted: runners.setup.",
        "runners: {isolation: maybe}": "problem settings:",
        "colour: red": "warning settings:",
        "runners: [": "problem settings:",
    }.items():
        repository.write({".steroids/config.yaml": text})
        assert found().startswith(finding) and "\n" not in found()
    shown = cli("doctor")
    assert shown.out.startswith("problem  ") and "1 problem would stop a run." in shown.out


def test_git(found, repository, programs):
    repository.write({"notes.txt": "", ".env": ""})
    assert re.fullmatch(
        r"warning checkout: .*: notes.txt.\nwarning checkout: No worktree gets .env.*", found()
    )
    repository.write({".git/MERGE_HEAD": repository.commit("More", {".worktreeinclude": ".env"})})
    assert re.fullmatch(r"problem git: .* is in the middle of a merge.", found())
    repository.git("checkout", "--force", "--detach")
    assert "is on no branch" in found()
    repository.git("checkout", "--orphan", "new")
    assert "has no commit" in found()
    (repository.root / ".git").rename(repository.root / "was-git")
    assert found().startswith("problem git: Worktrees need a git repository")
    assert found("runners.isolation=shared").startswith("warning git:")
    (programs / "git").unlink()
    assert found() == "problem git: Worktrees need git, which is not on the PATH."
    script(programs / "git", "echo git version 2.34.1")
    assert found() == "problem git: Worktrees need git 2.38 or later, and this is 2.34."


def test_checks(found, repository):
    def of(line, *settings):
        return found(f"runners.checks=[{{name: t, run: '{line}'}}]", *settings)

    (repository.root / ".venv").mkdir()
    script(repository.root / ".venv/pytest", "")
    assert found("runners.checks=[]").startswith("warning checks: No check is set")
    assert (
        of("CI=1 make a && cargo test")
        == "problem checks: The check “t” runs “cargo”, which is not on the PATH."
    )
    assert "is not committed" in of(".venv/pytest")
    assert "is not an executable file" in of("./gone.sh")
    assert "The set-up runs “npm”" in of("make", "runners.setup=npm ci")
    assert of(".venv/pytest", "runners.setup=make") == of(".venv/pytest", "runners.isolation=shared") == ""
    assert of("cd web && ./test") == of("gone || make") == of("make && ./made") == of('"$X" "open') == ""
    repository.commit("Node", {"package.json": '{"scripts": {"test": "x"}, "dependencies": {"x": "1"}}'})
    assert "runners.setup is not set" in found()


def test_tasks_locks_and_leftovers(found, files, repository):
    files.write([])
    assert found() == "problem tasks: There are no tasks."
    files.write([task("t1", status="completed")])
    assert found() == "problem tasks: Every task is completed."
    files.write([task("t1", "Log in")], [], [dispute("d1", "t1")])
    assert re.match(r"problem tasks: No runner can take .*\nwarning health: .*“Log in”", found())
    files.write([task("t1", lock={**lock(), "expiresAt": "2999-01-01T00:00:00Z"})], [], [])
    assert found().startswith("problem start: Every task that waits is locked")

    work = {"branch": "steroids/t2", "target": "main", "state": "blocked", "reason": "a.txt is in the way."}
    expired = {**lock(), "expiresAt": "2001-01-01T00:00:00Z"}
    files.write([task("t1", "Log in", lock=expired), task("t2", "Pay", "review", work=work)], [], [])
    (worktrees_folder(files.root) / "old").mkdir(parents=True)
    findings = found()
    assert "warning locks: Locks have expired, or lost their runner: “Log in”." in findings
    assert "warning merges: The merge of “Pay” is blocked. a.txt is in the way." in findings
    assert "warning worktrees: No task needs these worktrees: steroids/old." in findings
    files.tasks_path.write_text("{")
    assert re.fullmatch(r"problem state: .*tasks.json.*", found())
