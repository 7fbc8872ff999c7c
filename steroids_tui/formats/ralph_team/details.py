"""What a ticket records beyond the common fields, and what it waits for."""

from steroids_tui.formats.ralph_team.locations import MAIN_STATE
from steroids_tui.formats.ralph_team.tickets import (
    ASSIGNEE_KEYS,
    BLOCKED,
    PR_OPEN,
    WORKFLOW,
    Ticket,
    sibling,
    ticket_of,
)
from steroids_tui.formats.ralph_team.values import label_of, line_of, number_of, numbers_of, text_of
from steroids_tui.model.details import Detail
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.times import parse_time

_MARKER = "<promise>BLOCKED</promise>"
_TIMES = {"started_at": "Started", "reviewed_at": "Reviewed", "completed_at": "Completed"}
_SHOWN_ELSEWHERE = {
    *ASSIGNEE_KEYS,
    *_TIMES,
    *("issue_number", "title", "status", "notes", "wave", "branch", "pr_number", "depends_on"),
    *("blocked_reason", "reviewed", "review_decision", "ci_status", "ci_blocker"),
}


def details_of(task: Task, snapshot: Snapshot, address: str) -> list[Detail]:
    """The ticket's other fields, with its links. `address` is that of its repository, if known."""
    ticket = ticket_of(task)
    fields, is_open = ticket.fields, task.stage is not Stage.DONE
    pull_request, checks = number_of(fields.get("pr_number")), line_of(fields.get("ci_status"))
    lacks_pull_request = task.status == PR_OPEN and not pull_request
    details = [
        # The scripts leave a reason in place when the ticket moves on.
        Detail("Blocked" if task.status == BLOCKED else "Was blocked", _reason(task), task.status == BLOCKED),
        Detail("Depends on", "\n".join(text for text, _ in _dependencies(ticket, snapshot))),
        Detail("Issue", _link(address, "issues", ticket.number) if ticket.number.isdigit() else ""),
        Detail(
            "PR",
            "none on record" if lacks_pull_request else _link(address, "pull", pull_request),
            lacks_pull_request,
        ),
        Detail("Review", line_of(fields.get("review_decision")).replace("_", " ")),
        Detail("CI", checks, is_open and checks.lower().startswith("fail")),
        Detail("CI blocker", text_of(fields.get("ci_blocker")), is_open),
        Detail("Branch", ticket.branch),
        *(Detail(label, _local_time(fields.get(key))) for key, label in _TIMES.items()),
        *(
            Detail(label_of(key), text_of(value))
            for key, value in fields.items()
            if key not in _SHOWN_ELSEWHERE
        ),
        Detail("Status as written", "" if task.status in WORKFLOW.stages else text_of(fields.get("status"))),
        Detail("State file", "" if ticket.run.file == MAIN_STATE else ticket.run.file),
    ]
    return [detail for detail in details if detail.value]


def why_waiting(task: Task, snapshot: Snapshot) -> str:
    ticket = ticket_of(task)
    pull_request = number_of(ticket.fields.get("pr_number"))
    if task.stage is Stage.DONE:
        return ""
    if task.status == BLOCKED:
        was_closed = line_of(ticket.fields.get("review_decision")).lower() == "closed"
        unstated = "its pull request was closed." if was_closed else "no reason given."
        return f"Blocked: {_reason(task) or unstated}"
    if task.stage is Stage.STUCK:
        return f"The team's scripts do not know the status {task.status}. Set another to go on."
    if task.stage is Stage.REVIEW:
        return (
            f"Waiting for a review of PR #{pull_request}."
            if pull_request
            else "It has no pull request on record."
        )
    if task.status == "changes_requested":
        return f"Sent back by the reviewer to {task.assignee or 'its agent'}."
    if task.stage is Stage.DOING:
        return f"With {task.assignee or 'an agent'}. It stays in progress even if the iterations run out."
    if unmet := [text for text, is_met in _dependencies(ticket, snapshot) if not is_met]:
        return f"Waiting for {', '.join(unmet)}."
    return "Waiting for the architect to dispatch it."


def _dependencies(ticket: Ticket, snapshot: Snapshot) -> list[tuple[str, bool]]:
    """The tickets that this one depends on: each in words, and whether it is finished."""
    found = []
    for number in numbers_of(ticket.fields.get("depends_on")):
        other = sibling(snapshot.tasks, ticket, number)
        state = other.status if other else "not in this state file"
        found.append((f"#{number} ({state})", other is not None and other.stage is Stage.DONE))
    return found


def _reason(task: Task) -> str:
    return task.blocked_reason.replace(_MARKER, "").strip()


def _link(address: str, kind: str, number: str) -> str:
    if not number.isdigit():
        return number
    return f"{address}/{kind}/{number}" if address else f"#{number}"


def _local_time(value: object) -> str:
    time = parse_time(value) if value else None
    return f"{time.astimezone():%Y-%m-%d %H:%M}" if time else line_of(value)
