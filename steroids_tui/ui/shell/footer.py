"""The keys that are worth showing, for whatever has the focus."""

from collections.abc import Sequence
from typing import Any

from textual.screen import Screen

from steroids_tui.config import action_table as act
from steroids_tui.config.action_table import Action
from steroids_tui.model.tasks import Task
from steroids_tui.ui.actions import ACTIONS
from steroids_tui.ui.dispatch import available_actions
from steroids_tui.ui.session import ProjectSession
from steroids_tui.ui.widgets.hints import Hint

_PINNED = (act.BACK.name, act.HELP.name)


def hints_for(
    screen: Screen[Any], session: ProjectSession, task: Task | None, marked: Sequence[Task]
) -> list[Hint]:
    offered = {
        found.action.name
        for found in available_actions(screen)
        if found.action.hint
        and _suits(found.action, task, marked)
        and found.is_offered
        and not (found.action.change and session.forbids(found.action.change, task))
    }
    verbs = session.project.verbs
    return [
        Hint(
            action.keys[0],
            verbs.get(action.change, action.hint) if action.change else action.hint,
            name in _PINNED,
        )
        for name, action in ACTIONS.items()
        if name in offered and action.keys
    ]


def _suits(action: Action, task: Task | None, marked: Sequence[Task]) -> bool:
    if not action.stages:
        return True
    return action.takes_marks if marked else task is not None and task.stage in action.stages
