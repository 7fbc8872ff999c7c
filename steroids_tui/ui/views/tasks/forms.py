"""The forms that ask about tasks and sections."""

from dataclasses import replace

from steroids_tui.model.disputes import MINOR
from steroids_tui.model.fields import EDITABLE_FIELDS
from steroids_tui.model.tasks import NO_SECTION, Task
from steroids_tui.model.text import quoted
from steroids_tui.ui.dialogs.fields import Field, Form
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.views.tasks.planning_fields import planning_fields


def new_task(session: ProjectSession, section_id: str | None) -> Form:
    snapshot = session.snapshot
    sections = {**{key: one.name[:200] for key, one in snapshot.sections.items()}, "": NO_SECTION}
    choice = [Field("section", "Section", section_id or "", options=sections)] if snapshot.sections else []
    title, *others = _task_fields(session, None)
    return Form("New task", "Add", [title, *choice, *others])


def task_edit(session: ProjectSession, task: Task) -> Form:
    return Form("Edit task", "Save", _task_fields(session, task))


def _task_fields(session: ProjectSession, task: Task | None) -> list[Field]:
    values = task.editable_values if task else {}
    texts = [
        Field(
            one.name,
            one.label,
            values.get(one.name, ""),
            one.example,
            one.is_multiline,
            complete=session.project.link_completions if one.metavar == "FILE" else None,
        )
        for one in EDITABLE_FIELDS
        if one.metavar != "FILE" or not session.project.delegates  # Another tool takes only text.
    ]
    return [*texts, *planning_fields(session, task)]


def one_text(verb: str, subject: str, question: str) -> Form:
    return Form(f"{verb} {subject}".strip(), verb, [Field("notes", "", placeholder=question, multiline=True)])


def note(task: Task | None, *, is_running: bool) -> Form:
    form = one_text("Note", f"on {quoted(task.title, 40)}" if task else "", "What should the agents know?")
    if not is_running:
        return form
    choices = {"finish": "Let it finish first", "interrupt": "Interrupt it, keeping the work"}
    fields = [replace(form.fields[0], label="Note"), Field("call", "Its call", "finish", options=choices)]
    return replace(
        form, fields=fields, intro="An agent is at work on it, and reads this before it is approved."
    )


def skip(subject: str) -> Form:
    extents = {"wholly": "None of it is done", "partly": "Some of it is done"}
    return Form(
        f"Skip {subject}",
        "Skip",
        [
            Field("notes", "Why", placeholder="What is left for a person to do?"),
            Field("extent", "Extent", "wholly", options=extents),
        ],
    )


def blocked_reason(task: Task) -> Form:
    reason = Field("reason", "Reason", task.blocked_reason, "Leave it empty for none")
    return Form(f"Why {quoted(task.title, 40)} is blocked", "Save", [reason])


def dispute(task: Task) -> Form:
    kinds = {"major": "Major: holds the task", MINOR: "Minor: only logged"}
    return Form(
        f"Dispute {quoted(task.title, 50)}",
        "Open",
        [
            Field("reason", "Reason", placeholder="What is the disagreement about?"),
            Field("type", "Kind", "major", options=kinds),
            Field("coder", "Coder", placeholder="The coder's position, if you know it", multiline=True),
            Field("reviewer", "Reviewer", placeholder="The reviewer's position, or your own", multiline=True),
        ],
    )


def section_name(heading: str, verb: str, name: str = "") -> Form:
    return Form(heading, verb, [Field("name", "Name", name)])
