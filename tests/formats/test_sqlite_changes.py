"""Changing a steroids-cli project, and taking changes back."""

from contextlib import closing
from datetime import UTC, datetime

import pytest

from steroids_tui.model import changes
from steroids_tui.model.disputes import Decision, Side
from steroids_tui.model.errors import BadArguments, Conflict, Locked, NotPermitted, WriteFailed, WrongState
from steroids_tui.model.tasks import Actor, ActorKind, Stage
from steroids_tui.model.undo import UndoStack
from steroids_tui.project import Project
from tests.formats.sqlite_project import IDS, RUNNER, build, connected, move_on, run

NOW = datetime(2026, 3, 10, 12, 0, 0, 250_000, tzinfo=UTC)


def opened(root):
    return closing(Project.open(root, actor=Actor(ActorKind.HUMAN, "tester"), clock=lambda: NOW))


@pytest.fixture
def project(tmp_path):
    build(tmp_path, NOW)
    run(tmp_path, "UPDATE tasks SET failure_count = 2, approved_sha = 'abc' WHERE id = ?", IDS["review"])
    with opened(tmp_path) as project:
        yield project


def on(name, kind, *arguments, **fields):
    key = IDS.get(name, name)
    return lambda snapshot: [kind(key, snapshot.tasks[key].revision, *arguments, **fields)]


def just(change):
    return lambda _: [change]


def resolving(name, decision):
    def choose(snapshot):
        dispute, task = snapshot.disputes_of(IDS[name])[-1], snapshot.tasks[IDS[name]]
        return [changes.ResolveDispute(dispute.id, dispute.revision, task.revision, decision, "So be it.")]

    return choose


def positioning(snapshot):
    dispute = snapshot.holding_dispute(IDS["rowless"])
    return [changes.SetPosition(dispute.id, dispute.revision, Side.CODER, "I took the lower rate.")]


def dump(root):
    with connected(root) as database:
        return list(database.iterdump())


def state(project):
    """All but the trail that a change and its undo leave."""
    tasks = [row | {"updated_at": None} for row in run(project.root, "SELECT * FROM tasks")]
    tables = [
        run(project.root, f"SELECT * FROM {name}")
        for name in ("sections", "task_feedback", "task_invocations")
    ]
    for kind in ("task", "section"):
        links = f"SELECT {kind}_id, depends_on_{kind}_id FROM {kind}_dependencies ORDER BY 1, 2"
        tables.append(run(project.root, links))
    disputes = {(one.task_id, one.revision) for one in project.load().disputes.values() if one.is_open}
    return tasks, tables, run(project.root, "SELECT task_id, runner_id, expires_at FROM task_locks"), disputes


def replay(project, stack, *, undo):
    step = stack.next_replay(undo=undo)
    stack.record_replay(step, project.apply(lambda _: step.changes))


CHANGES = {
    "add": [
        just(
            changes.AddTask(
                "Waive a fine", "s-members", {"source_file": "SPEC.md", "description": "For a first offence."}
            )
        )
    ],
    "add and edit": [
        just(changes.AddTask("Waive a fine", task_id="new")),
        on("new", changes.EditTask, {"title": "Waive fines"}),
        just(changes.AddNote("new", "Only once.")),
    ],
    "add a section": [just(changes.AddSection("Stock", "s-stock")), on("next", changes.MoveTask, "s-stock")],
    "edit": [on("next", changes.EditTask, {"source_file": "", "description": "Twice at most."})],
    "restart": [on("review", changes.SetStatus, "pending", "From the top.")],
    "unblock": [on("blocked", changes.SetStatus, "in_progress")],
    "leave a dispute behind": [on("disputed", changes.SetStatus, "review"), on("disputed", changes.Approve)],
    "leave one with no row": [on("rowless", changes.SetStatus, "pending")],
    "approve and reopen": [on("review", changes.Approve), on("review", changes.Reject, "Not yet.")],
    "fail": [on("review", changes.ResetRejections, count=14), on("review", changes.Reject, "Again.")],
    "skip": [on("next", changes.Skip, partly=True), on("next", changes.SetStatus, "skipped")],
    "dispute": [on("review", changes.OpenDispute, "scope"), resolving("review", Decision.CODER)],
    "minor": [on("review", changes.OpenDispute, "Too terse.", "minor"), resolving("review", Decision.CODER)],
    "resolve one with no row": [resolving("rowless", Decision.REVIEWER)],
    "answer one with no row": [positioning, resolving("rowless", Decision.CUSTOM)],
    "depend": [
        just(changes.SetDependencies(IDS["next"], (), (IDS["later"], IDS["done"]))),
        just(changes.SetDependencies(IDS["next"], (IDS["later"], IDS["done"]), (IDS["later"],))),
        just(changes.AddTask("Waive a fine", "s-loans", depends_on=(IDS["next"],))),
    ],
    "plan sections": [
        just(changes.SetSectionPriority("s-members", 50, 90)),
        just(changes.SetSectionDependencies("s-loans", (), ("s-members",))),
        just(changes.DeleteSection("s-loans", "Loans")),
    ],
    "delete": [
        just(changes.SetDependencies(IDS["next"], (), (IDS["review"],))),
        *(on(name, changes.DeleteTask) for name in ("review", "waiting", "disputed", "rowless", "done")),
    ],
    "reset": [on(name, changes.RestartTask) for name in ("review", "disputed", "rowless", "blocked")],
    "release": [just(changes.ReleaseLock(IDS["working"], RUNNER))],
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_is_saved_as_planned_and_can_be_undone_and_redone(project, name):
    stack, states = UndoStack(), [state(project)]
    audit = run(project.root, "SELECT * FROM audit")
    for choose in CHANGES[name]:
        before = project.load()
        (change,) = choose(before)
        planned = project.plan(before, [change]).whole().snapshot
        saved = project.apply(just(change))
        assert list(saved.snapshot.tasks.values()) == list(planned.tasks.values())
        assert saved.snapshot.sections == planned.sections
        assert [one._replace(stored=None) for one in saved.snapshot.disputes.values() if one.is_open] == [
            one._replace(stored=None) for one in planned.disputes.values() if one.is_open
        ]
        stack.record(saved, name)
        states.append(state(project))
        assert states[-1] != states[-2]
    for earlier in states[-2::-1]:
        replay(project, stack, undo=True)
        assert state(project) == earlier
    assert run(project.root, "SELECT * FROM audit")[: len(audit)] == audit
    for later in states[1:]:
        replay(project, stack, undo=False)
        assert state(project) == later


def test_the_fifteenth_rejection_fails_the_task_with_a_dispute(project):
    run(project.root, "UPDATE tasks SET rejection_count = 14")
    snapshot = project.apply(on("review", changes.Reject, "Again.")).snapshot
    task = snapshot.tasks[IDS["review"]]
    assert (task.status, task.rejections, snapshot.holding_dispute(task.id).type) == ("failed", 15, "system")


def test_only_a_dispute_that_is_not_minor_moves_its_task(project):
    task = project.apply(resolving("outlived", Decision.CODER)).snapshot.tasks[IDS["outlived"]]
    assert task.stage is Stage.DONE
    assert project.history(task)[-1].notes == "Dispute resolved in favor of coder. So be it."
    project.apply(on("review", changes.OpenDispute, "Too terse.", "minor"))
    assert project.apply(resolving("review", Decision.CODER)).snapshot.tasks[IDS["review"]].status == "review"


def test_the_coder_is_told_how_a_dispute_was_decided(project):
    project.apply(resolving("disputed", Decision.CODER))
    project.apply(resolving("rowless", Decision.REVIEWER))
    (note,) = run(project.root, "SELECT task_id, feedback FROM task_feedback WHERE id <> 'note'")
    assert note["task_id"] == IDS["rowless"]
    assert all(
        words in note["feedback"] for words in ("for the reviewer", "So be it.", "two different daily")
    )


def test_a_deletion_takes_all_that_refers_to_the_task_and_its_undo_brings_all_back(project):
    run(project.root, "INSERT INTO incidents (id, task_id, failure_mode) VALUES ('i', ?, 'x')", IDS["review"])
    before = dump(project.root)
    (step,) = project.apply(on("review", changes.DeleteTask)).steps
    assert not [line for line in dump(project.root) if IDS["review"] in line]
    assert run(project.root, "SELECT task_id FROM incidents") == [{"task_id": None}]
    project.apply(just(step.undo))
    assert dump(project.root) == before


def test_pending_warns_that_the_coder_is_skipped_and_a_reset_mends_that(project):
    plan = project.apply(on("review", changes.SetStatus, "pending"))
    assert "straight to review" in plan.warnings[-1] and "tasks reset" in plan.warnings[-1]
    assert "Next" in dict(
        one[:2] for one in project.details(plan.snapshot.tasks[IDS["review"]], plan.snapshot)
    )
    plan = project.apply(on("review", changes.RestartTask))
    assert plan.warnings == () and plan.snapshot.tasks[IDS["review"]].rejections == 0
    assert run(project.root, "SELECT task_id FROM task_invocations") == [{"task_id": IDS["working"]}]


def test_a_task_with_no_section_is_warned_of_in_parallel_mode(project):
    plan = project.apply(just(changes.AddTask("Loose", task_id="new")))
    assert "never runs" in plan.warnings[0]
    assert project.why_waiting(plan.snapshot.tasks["new"], plan.snapshot) == plan.warnings[0]
    assert project.apply(just(changes.DeleteSection("s-reports", "Reports"))).warnings == plan.warnings
    (project.root / ".steroids/config.yaml").write_text("runners: {parallel: {enabled: false}}\n")
    assert project.apply(on("next", changes.MoveTask, None)).warnings == ()


def test_says_where_steroids_cli_will_surprise(project, home):
    assert "merges nothing" in project.apply(on("review", changes.Approve)).warnings[0]
    assert "only rejections from review" in project.apply(on("review", changes.Reject, "No.")).warnings[0]
    assert "after 30 minutes" in project.apply(on("next", changes.Skip)).warnings[0]
    assert run(home, "SELECT task_title, final_status FROM activity_log") == [
        {"task_title": "Extend a loan", "final_status": "skipped"}
    ]
    forced = project.apply(on("working", changes.SetStatus, "review"), force=True)
    assert "will overwrite" in forced.warnings[1]
    assert not run(project.root, "SELECT * FROM task_locks")


@pytest.mark.parametrize(
    ("choose", "error", "words"),
    [
        (on("working", changes.Skip), Locked, "locked by runner"),
        (on("next", changes.Approve), WrongState, "only a task in review"),
        (on("rowless", changes.Approve), WrongState, "held by dispute"),
        (on("outlived", changes.OpenDispute, "scope"), WrongState, "has the open dispute"),
        (on("done", changes.Skip), WrongState, "nothing to skip"),
        (on("next", changes.SetStatus, "merge_pending"), BadArguments, "not a status that can be set"),
        (on("next", changes.EditTask, {"description": "x" * 4001}), BadArguments, "4,000 at most"),
        (on("next", changes.EditTask, {"title": "Bad \udcff"}), BadArguments, "not UTF-8"),
        (just(changes.AddNote(IDS["next"], "x" * 8001)), BadArguments, "8,000 at most"),
        (just(changes.AddNote(None, "For all.")), BadArguments, "belongs to a task"),
        (on("working", changes.DeleteTask), WrongState, "Stop its runner"),
        (on("working", changes.RestartTask), WrongState, "Stop its runner"),
        (just(changes.SetDependencies(IDS["working"], (), (IDS["waiting"],))), WrongState, "cycle"),
        (just(changes.SetSectionDependencies("s-loans", (), ("s-reports",))), WrongState, "cycle"),
        (just(changes.SetSectionPriority("s-loans", 50, 90)), Conflict, "changed the priority"),
        (just(changes.SetSectionPriority("s-loans", 10, 101)), BadArguments, "from 0 to 100"),
    ],
)
def test_a_refusal_writes_nothing(project, choose, error, words):
    before = dump(project.root)
    with pytest.raises(error) as caught:
        project.apply(choose)
    assert words in caught.value.explanation
    assert dump(project.root) == before


def test_a_change_applies_only_to_what_was_seen(project):
    stale = on("next", changes.Skip)(project.load())
    move_on(project.root)
    with pytest.raises(Conflict, match="moved to in_progress by orchestrator"):
        project.apply(lambda _: stale)


def test_a_write_that_fails_half_way_leaves_nothing(project):
    run(project.root, "CREATE TRIGGER stop BEFORE INSERT ON audit BEGIN SELECT RAISE(ABORT, 'no more'); END")
    before = dump(project.root)
    with pytest.raises(WriteFailed, match="no more"):
        project.apply(on("review", changes.Approve))
    assert dump(project.root) == before
    assert project.load().tasks[IDS["review"]].status == "review"


@pytest.mark.parametrize(
    "sql",
    [
        "INSERT INTO task_feedback (id, task_id, feedback) VALUES ('n', 'new', 'Mind the gap.')",
        f"INSERT INTO task_dependencies VALUES ('d', '{IDS['next']}', 'new')",
        "INSERT INTO task_invocations (task_id) VALUES ('new')",
        "INSERT INTO audit (task_id, to_status, actor) VALUES ('new', 'pending', 'orchestrator')",
        "INSERT INTO audit (task_id, to_status, actor, category) VALUES ('new', '', '',"
        " 'approval_effects_applied')",
    ],
)
def test_a_new_task_that_somebody_has_built_on_is_not_taken_back(project, sql):
    (step,) = project.apply(just(changes.AddTask("Waive a fine", task_id="new"))).steps
    run(project.root, sql)
    before = dump(project.root)
    with pytest.raises(Conflict):
        project.apply(just(step.undo))
    assert dump(project.root) == before


def test_an_early_database_is_changed_in_its_own_way_and_not_migrated(tmp_path):
    build(tmp_path, NOW, early=True)
    tables = run(tmp_path, "SELECT sql FROM sqlite_master")
    with opened(tmp_path) as project:
        plan = project.apply(on("review", changes.Approve))
        task = plan.snapshot.tasks[IDS["review"]]
        assert (task.status, task.rejections, plan.warnings) == ("completed", 1, ())
        assert not project.details(task, plan.snapshot) and project.runners()
        for choose in (
            on("next", changes.SetStatus, "skipped"),
            on("next", changes.EditTask, {"description": "More."}),
            just(changes.AddNote(IDS["next"], "Mind the gap.")),
        ):
            with pytest.raises(NotPermitted, match="early steroids-cli"):
                project.apply(choose)
    assert run(tmp_path, "SELECT sql FROM sqlite_master") == tables


def test_completion_hooks_are_left_to_steroids_cli(project, home):
    hooks = (
        f"- {{name: {event}, event: {event}, type: script, command: /bin/true}}"
        for event in ("task.updated", "task.completed")
    )
    (home / ".steroids/config.yaml").write_text("\n".join(["hooks:", *hooks]))
    project.refresh_config()
    snapshot = project.load()
    assert project.plan(snapshot, on("review", changes.Approve)(snapshot)).hooks == ("task.updated",)
