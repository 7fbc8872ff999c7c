"""A ticket's statuses, and how the two forms of the state file spell them."""

from steroids_tui.model.tasks import Stage, Workflow

TODO = "todo"
ASSIGNED = "assigned"
WORKING = "in_progress"
PR_OPEN = "pr_open"
BLOCKED = "blocked"
DONE = "done"

_STAGES = {
    TODO: Stage.TODO,
    ASSIGNED: Stage.TODO,
    WORKING: Stage.DOING,
    PR_OPEN: Stage.REVIEW,
    "changes_requested": Stage.DOING,
    BLOCKED: Stage.STUCK,
    DONE: Stage.DONE,
    "decomposed": Stage.DONE,
}
_SYNONYMS = {
    **dict.fromkeys(("ready", "pending", "not_started"), TODO),
    "working": WORKING,
    **dict.fromkeys(("in_review", "review"), PR_OPEN),
    **dict.fromkeys(("completed", "closed", "merged"), DONE),
}


class _TeamWorkflow(Workflow):
    def status_of(self, spelling: str) -> str:
        status = spelling if spelling in _STAGES else super().status_of(spelling)
        return _SYNONYMS.get(status, status)


WORKFLOW = _TeamWorkflow(_STAGES, tuple(_STAGES), initial=TODO, working=WORKING, review=PR_OPEN, done=DONE)


def live_spelling(status: str) -> str:
    """As the scripts write it. The documented form spells a status as we do."""
    return "ready" if status == TODO else status.replace("_", "-")
