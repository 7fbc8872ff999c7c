"""Priorities, dependencies and holds from the command line."""

from tests.builders import entry, lock, section, task


def test_the_flags_decide_what_comes_next(files, cli):
    files.write(
        [task("a", "Schema"), task("b", "Logo", section="s"), task("c", "Docs")], [section("s", "Art")]
    )

    def following(*words):
        return cli.data("tasks", "next", *words)["task"]["title"]

    cli.data("tasks", "update", "logo", "--priority", "HIGH")
    assert following() == "Logo"
    words = ("--priority", "urgent", "--depends-on", "schema", "--depends-on", "docs")
    added = cli.data("tasks", "add", "Launch", *words)["task"]
    assert (added["priority"], added["dependsOn"], following()) == ("urgent", ["a", "c"], "Schema")
    assert following("--section", "Art") == "Logo"
    assert cli.listed("--sort", "priority") == ["a", "c", added["id"], "b"]
    assert "urgent, from a task that it blocks" in cli("tasks", "show", "a").out

    assert cli.data("tasks", "hold", "a", "--reason", "Ask legal")["task"]["hold"] == {"reason": "Ask legal"}
    assert not cli.data("tasks", "hold", "a")["changed"]
    found = {text: cli.listed("--filter", text) for text in ("is:ready", "is:held", "is:waiting")}
    assert found == {"is:ready": ["b", "c"], "is:held": ["a"], "is:waiting": [added["id"]]}
    assert (cli.listed("--filter", "priority:hi"), len(cli.listed("--filter", "priority:>=high"))) == (
        ["b"],
        2,
    )

    files.update("b", lock=lock())
    files.update("c", entry("review", "completed"))
    assert cli.data("tasks", "next") == {
        "task": None,
        "reason": "Every task that is ready is locked by a runner. "
        "“Schema” is on hold (Ask legal), and holds up 1 task.",
    }
    cli.data("tasks", "update", "launch", "--no-depends-on", "schema")
    assert following() == "Launch"
    assert cli.data("tasks", "unhold", "a")["task"]["hold"] is None


def test_a_refused_dependency_changes_nothing_and_an_unknown_one_can_be_dropped(files, cli):
    before = files.write([task("a"), task("b", dependsOn=["a", "gone"])]).every_byte()
    ended = cli("tasks", "update", "a", "--title", "New", "--depends-on", "b")
    assert ended.code == 1 and "“Task a” → “Task b” → “Task a”" in ended.err
    assert cli.failure("tasks", "add", "New", "--depends-on", "nothing") == (4, "NOT_FOUND")
    assert cli.failure("tasks", "add", "New", "--priority", "soon") == (2, "INVALID_ARGUMENTS")
    assert cli.failure("tasks", "update", "b", "--depends-on", "a", "--no-depends-on", "a")[0] == 2
    assert files.every_byte() == before
    assert cli.data("tasks", "update", "b", "--no-depends-on", "gone")["task"]["dependsOn"] == ["a"]


def test_purging_a_completed_dependency_leaves_it_met(files, cli):
    done = task(1, status="completed", audit=[entry("review", "completed")])
    files.write([done, task("b", dependsOn=[1]), task("c", dependsOn=["1", "b"]), task("d", dependsOn=1)])
    cli.data("purge", "tasks", "--yes")
    assert files.column("dependsOn") == [None, ["b"], None]
    assert cli.listed("--filter", "is:ready") == ["b", "d"]


def test_doctor_names_each_cycle_and_unknown_id(files, cli):
    files.write([task("a", dependsOn=["a"]), task("b", dependsOn=["gone"]), task("c")])
    found = " ".join(one["message"] for one in cli("--json", "doctor").envelope["data"]["findings"])
    assert "“Task a” → “Task a”" in found and "“Task b” depends on “gone”" in found
