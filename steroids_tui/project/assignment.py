"""How a runner tells an agent, and so the agent's own commands, whom it works for."""

import os

from steroids_tui.model.runners import Assignment, Role

_RUNNER, _ROLE, _MODEL, _TASK = (f"STEROIDS_{name}" for name in ("RUNNER_ID", "ROLE", "MODEL", "TASK_ID"))


def assignment_variables(assignment: Assignment) -> dict[str, str]:
    runner_id, role, model, task_id = assignment
    return {_RUNNER: runner_id, _ROLE: role, _MODEL: model, _TASK: task_id}


def inherited_assignment() -> Assignment | None:
    if not (runner_id := os.environ.get(_RUNNER)):
        return None
    # Anything unclear gets the role that may do least.
    role = Role.REVIEWER if os.environ.get(_ROLE) == Role.REVIEWER else Role.CODER
    return Assignment(runner_id, role, os.environ.get(_MODEL) or role.value, os.environ.get(_TASK, ""))
