"""The table of a task's text fields. Revisions, edits, forms, flags and JSON all go by it."""

from typing import NamedTuple


class TaskField(NamedTuple):
    # Its attribute on `Task`.
    name: str
    # Its member in `tasks.json` and in the command line's JSON.
    key: str
    # In a form.
    label: str
    flag: str
    # For the flag's help.
    meaning: str
    # What stands for the flag's value in the help. FILE makes the shell complete paths.
    metavar: str = "TEXT"
    # Shown in an empty form field.
    example: str = ""
    is_multiline: bool = False
    is_required: bool = False
    # Whether `AddTask` and `EditTask` set it. The others have a change of their own, in some formats.
    is_editable: bool = True


TITLE = TaskField("title", "title", "Title", "--title", "what is to be done", is_required=True)
TASK_FIELDS = (
    TITLE,
    TaskField(
        "source_file",
        "sourceFile",
        "Spec",
        "--source",
        "its spec, such as docs/SPEC.md#login",
        metavar="FILE",
        example="docs/SPEC.md#login",
    ),
    TaskField(
        "description",
        "description",
        "Description",
        "--description",
        "more than the title says",
        is_multiline=True,
    ),
    TaskField(
        "assignee",
        "assignee",
        "Assignee",
        "--assignee",
        "the agent to give it to (Ralph team)",
        metavar="NAME",
        is_editable=False,
    ),
    TaskField(
        "blocked_reason",
        "blockedReason",
        "Reason",
        "--blocked-reason",
        "why it is blocked (Ralph team)",
        is_editable=False,
    ),
)
EDITABLE_FIELDS = tuple(field for field in TASK_FIELDS if field.is_editable)
