"""Real runners over tasks that depend on each other."""

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from steroids_tui.runner.run import run_runner
from steroids_tui.services.backlog import RunOptions, next_task
from tests.builders import task
from tests.effort import by_effort
from tests.runner.conftest import APPROVE, HOLD, wait_for

# It rejects the first dependency once, so that it is handed in well before it is completed.
FUSSY = f"""[ $STEROIDS_TASK_ID != a -o -e "$RIG/seen" ] && {{ {APPROVE}; exit; }}
touch "$RIG/seen"; echo Not yet.; echo 'VERDICT: reject'"""


@st.composite
def plans(draw):
    """Mostly sound, in any order in the file, with now and then a hold, a cycle or an unknown id."""
    tasks = []
    for place, key in enumerate("abcd"):
        choices = [*"abcd"[:place] * 6, "d", "?"]
        fields = {
            "priority": draw(st.sampled_from(["normal", "urgent", "low"])),
            "dependsOn": draw(st.lists(st.sampled_from(choices), max_size=2 * bool(place), unique=True)),
            "hold": draw(st.sampled_from([*[None] * 7, {"reason": "Later"}])),
        }
        tasks.append(task(key, status=draw(st.sampled_from(["pending", "in_progress", "review"])), **fields))
    return draw(st.permutations(tasks))


@settings(
    max_examples=by_effort(3, 6, 200),
    # Shrinking a failure would start runners for minutes.
    phases=[Phase.generate],
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(plans())
def test_no_task_is_started_before_its_dependencies_and_all_that_can_be_done_is(rig, files, tasks):
    for path in (rig.folder / "calls", rig.folder / "seen"):
        path.unlink(missing_ok=True)
    files.write(tasks)
    rig.agents(reviewer=FUSSY, backup={"enabled": False})
    project = rig.project()
    first = next_task(project, project.load()).task
    run_runner(project, RunOptions())

    possible = set()
    for one in tasks * len(tasks):
        if not one["hold"] and possible >= set(one["dependsOn"]):
            possible.add(one["id"])
    called = [line.split()[1] for line in rig.calls()]
    assert (
        {one["id"] for one in files.read()["tasks"] if one["status"] == "completed"}
        == set(called)
        == possible
    )
    assert called[:1] == ([first.id] if first else [])
    for place, key in enumerate(called):
        assert not set(files.task(key)["dependsOn"]) & set(called[place:])


def test_it_names_finished_dependencies_to_the_coder_and_ends_by_saying_what_blocks_the_rest(rig, files):
    files.write(
        [
            task("b", "Checkout", dependsOn=["a"]),
            task("a", "Cart", "completed"),
            task("h", "Keys", hold={"reason": "Ask the bank"}),
            task("p", "Pay", dependsOn=["h", "b"]),
            task("r", "Refund", dependsOn=["p"]),
            task("o", "Odd", dependsOn=["gone"]),
        ]
    )
    rig.agents(coder='cat > "$RIG/prompt"')
    assert run_runner(rig.project(), RunOptions()).reason == (
        "No task is ready for a runner. “Keys” is on hold (Ask the bank), and holds up 2 tasks. "
        "“Odd” depends on “gone”, which no task has as its id."
    )
    assert "builds on\n\n- Cart (id a)\n" in (rig.folder / "prompt").read_text()


def test_a_runner_waits_while_another_finishes_a_dependency(rig, files, home):
    files.write([task("a"), task("b", dependsOn=["a"])])
    rig.agents(coder=f'[ "$STEROIDS_TASK_ID" = b ] || {{ {HOLD}; }}', runners={"maxConcurrent": 2})
    first = rig.start("--task", "a")
    rig.held_agent()
    second = rig.start("--task", "b", "--set", "locking.waitTimeout=0s")
    logs = home / ".steroids/runners/logs"
    wait_for(lambda: any("is finishing “Task a”" in path.read_text() for path in logs.glob("*.log")))
    rig.let_go()
    assert (first.wait(), second.wait()) == (0, 0)
    assert rig.calls() == ["coder a", "reviewer a", "coder b", "reviewer b"]
