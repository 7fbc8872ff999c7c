"""The forms that ask about tasks and sections."""

from collections.abc import Mapping

from steroids_tui.model.disputes import MINOR
from steroids_tui.model.fields import EDITABLE_FIELDS
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import NO_SECTION, Task
from steroids_tui.model.text import quoted
from steroids_tui.ui.dialogs.fields import Field, Form


def new_task(snapshot: Snapshot, section_id: str | None) -> Form:
    sections = {**{key: one.name[:200] for key, one in snapshot.sections.items()}, "": NO_SECTION}
    choice = [Field("section", "Section", section_id or "", options=sections)] if snapshot.sections else []
    title, *others = _task_fields({})
    return Form("New task", "Add", [title, *choice, *others])


def task_edit(task: Task) -> Form:
    return Form("Edit task", "Save", _task_fields(task.editable_values))


def _task_fields(values: Mapping[str, str]) -> list[Field]:
    return [
        Field(one.name, one.label, values.get(one.name, ""), one.example, one.is_multiline)
        for one in EDITABLE_FIELDS
    ]


def one_text(verb: str, subject: str, question: str) -> Form:
    return Form(f"{verb} {subject}".strip(), verb, [Field("notes", "", placeholder=question, multiline=True)])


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
