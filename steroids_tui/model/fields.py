"""The tables of a task's fields. Revisions, edits, forms, flags and JSON all go by them."""

from enum import StrEnum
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


class Priority(StrEnum):
    """The most pressing first."""

    URGENT = "urgent"
    HIGH = "high"
    NORMAL = "normal"
    LOW = "low"


# A section's priority is a number, for which these are the names.
SECTION_PRIORITIES = {Priority.URGENT: 0, Priority.HIGH: 10, Priority.NORMAL: 50, Priority.LOW: 90}


class Hold(NamedTuple):
    """Runners pass over a task that has one."""

    reason: str = ""


class Origin(NamedTuple):
    """The plan that a task was imported from, and its id there."""

    file: str
    id: str


PRIORITY = TaskField(
    "priority", "priority", "Priority", "--priority", f"one of {', '.join(Priority)}", "P", is_editable=False
)
DEPENDS_ON = TaskField(
    "depends_on",
    "dependsOn",
    "Depends on",
    "--depends-on",
    "a task that must be completed first; give it once for each",
    "TASK",
    is_editable=False,
)
HOLD = TaskField("hold", "hold", "On hold", "--reason", "why it must wait", is_editable=False)
ORIGIN = TaskField("origin", "origin", "Imported from", "", "", is_editable=False)
# These place a task in the plan, and decide nothing about its work. So they are no part of its revision, and
# can be set while a runner holds it. Each has a change of its own, which a format may take or lack.
PLANNING_FIELDS = (PRIORITY, DEPENDS_ON, HOLD, ORIGIN)
