import subprocess

from tests.builders import task
from tests.repository import Repository


def test_a_diff_applies_and_a_verdict_records_its_commit(cli, files, tmp_path):
    repository = Repository(files.write([task("t-1", status="review"), task("t-2")]).root)
    repository.commit("Start", {".gitignore": ".steroids\n", "a.py": "\tone\r\n"})
    repository.git("worktree", "add", "-q", str(tmp_path / "copy"))
    first = repository.commit("Try t-1", {"a.py": "\ttwo\r\n", "uv.lock": "1\n"})
    assert "not been sent back" in cli("tasks", "diff", "t-1", "--since-review").err
    cli.data("tasks", "reject", "t-1", "--notes", "Three")
    head = repository.commit("Mend t-1", {"a.py": "\tthree\r\n"})
    cli.data("tasks", "update", "t-1", "--status", "review")

    subprocess.run(
        ["git", "apply"], input=cli("tasks", "diff", "t-1").out.encode(), cwd=tmp_path / "copy", check=True
    )
    assert (tmp_path / "copy/a.py").read_bytes() == b"\tthree\r\n"
    whole, new = cli.data("tasks", "diff", "t-1"), cli.data("tasks", "diff", "t-1", "--since-review")
    assert [(one["path"], one["flags"]) for one in whole["files"]] == [
        ("a.py", []),
        ("uv.lock", ["lock file"]),
    ]
    assert ([one["id"] for one in whole["commits"]], whole["commit"]) == ([first, head], head)
    assert new["diff"].endswith("-\ttwo\r\n+\tthree\r\n") and len(new["files"]) == 1
    assert cli("tasks", "diff", "t-1", "--commits").out.startswith(f"# {first[:7]} Try t-1\ndiff --git")
    assert cli.data("tasks", "diff", "t-2")["files"] == []

    repository.write({"a.py": "\x1b]0;four\x07\n"})
    dirty = cli("tasks", "diff", "t-1")
    assert "Not committed: a.py" in dirty.err and "# Not committed" in dirty.out and "\x1b" not in dirty.out

    assert f"Its newest commit is {head[:7]}" in cli("tasks", "approve", "t-1", "--commit", first[:7]).err
    cli.data("tasks", "approve", "t-1", "--commit", head[:7])
    assert [one.get("commit") for one in files.task("t-1")["audit"]] == [first, None, head]


def test_a_diff_that_git_cannot_give_is_an_error(cli, files):
    files.write([task("t-1")])

    ended = cli("--json", "tasks", "diff", "t-1")

    assert ended.code == 1 and "NO_DIFF" in ended.out and "not a git repository" in ended.out
