"""Asking what to start: one runner at once, or several, or one for a section or a task."""

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from itertools import chain, islice
from typing import Any, ClassVar, NamedTuple

from textual.app import App
from textual.binding import Binding, BindingType
from textual.widget import Widget

from steroids_tui.model.tasks import Task
from steroids_tui.model.text import counted, matcher, quoted
from steroids_tui.services.backlog import RunOptions, open_tasks
from steroids_tui.ui.dialogs.base import CANCEL, Dialog, FittingPane
from steroids_tui.ui.dialogs.confirm import Confirm
from steroids_tui.ui.dialogs.picker import Menu, Option, Picker, SearchingPicker
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.widgets.drawing.lines import Line
from steroids_tui.ui.widgets.hints import Hint
from steroids_tui.ui.widgets.text_pane import paragraphs

_MOST_OPTIONS = 200
# How far the menu offers to raise runners.maxConcurrent.
_MOST_OFFERED = 8


class _Count(NamedTuple):
    runners: int
    # What runners.maxConcurrent must become, if they do not fit under it.
    new_limit: int | None


class _Start(StrEnum):
    ONE = "one"
    SEVERAL = "several"
    SECTION = "section"
    TASK = "task"


class StartDialog(Dialog[_Start]):
    """Says what a runner will do, with the warnings. Enter starts one."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,y", "choose('one')"),
        Binding("c", "choose('several')"),
        Binding("s", "choose('section')"),
        Binding("t", "choose('task')"),
        Binding("n", "cancel"),
    ]

    def __init__(self, lines: Sequence[Line]) -> None:
        others = [Hint("c", "Several"), Hint("s", "For a section"), Hint("t", "For a task")]
        super().__init__("Start", [Hint("enter", "Start", pinned=True), *others, CANCEL])
        self._lines = lines

    def body(self) -> Iterable[Widget]:
        yield FittingPane(paragraphs(lambda: self._lines))

    def action_choose(self, kind: str) -> None:
        self.answer(_Start(kind))


def ask_to_start(
    app: App[Any],
    session: ProjectSession,
    usual: RunOptions,
    warnings: Sequence[str],
    start: Callable[[RunOptions, int, int | None], None],
) -> None:
    """Ask, and call `start` with the options, the number of runners, and any new limit on that number.

    `usual` is what the settings say.
    """
    section = session.snapshot.sections.get(usual.section_id or "")
    tasks = f"the tasks of {quoted(section.name)}" if section else "tasks"
    question = f"Start a runner? It hands {tasks} to your agents until none are left, also after you quit."
    lines: list[Line] = [[(question, "")], *chain(*([[], [(one, "warning")]] for one in warnings))]

    def start_for(chosen: Option[RunOptions] | None) -> None:
        if chosen:
            start(chosen.value, 1, None)

    def answered(kind: _Start | None) -> None:
        match kind:
            case _Start.ONE:
                start(usual, 1, None)
            case _Start.SEVERAL:
                app.push_screen(_count_menu(session), lambda one: start(usual, *one.value) if one else None)
            case _Start.SECTION:
                app.push_screen(_section_picker(session), start_for)
            case _Start.TASK:
                app.push_screen(_task_picker(session), start_for)

    if session.project.runner_control():
        question = f"Have {session.project.format_title} start its runners? They go on after you quit."
        dialog = Confirm("Start", question, warnings=warnings)
        app.push_screen(dialog, lambda agreed: start(usual, 1, None) if agreed else None)
    else:
        app.push_screen(StartDialog(lines), answered)


def _count_menu(session: ProjectSession) -> Menu[_Count]:
    limit = session.project.config.get("runners.maxConcurrent")
    working = sum(
        here and state.has_process and runner.takes_slot for runner, state, here in session.runners.statuses
    )
    free = min(max(limit - working, 1), _MOST_OPTIONS)
    has_worktrees = session.project.config.get("runners.isolation") == "worktree"
    options = []
    for count in range(1, max(free, _MOST_OFFERED - working if has_worktrees else 0) + 1):
        new_limit = working + count if has_worktrees and working + count > limit else None
        label = counted(count, "runner") + (f", and raise the limit to {new_limit}" if new_limit else "")
        options.append(Option(_Count(count, new_limit), label, str(count) if count < 10 else ""))
    intro = f"The limit, runners.maxConcurrent, is {limit}" + (
        f", with {working} started." if working else "."
    )
    if not has_worktrees and len(options) == 1:
        intro += " Several runners need a worktree per task, which Setup offers."
    return Menu("Start how many?", options, options[free - 1].value, intro=intro)


def _section_picker(session: ProjectSession) -> Picker[RunOptions]:
    snapshot, options = session.snapshot, [Option(RunOptions(), "Every section")]
    for key, section in snapshot.sections.items():
        done, total = snapshot.section_progress[key]
        if done < total:
            options.append(Option(RunOptions(key), section.name, f"{total - done:,} open"))
    return Picker("Start a runner for the section", options)


def _task_picker(session: ProjectSession) -> Picker[RunOptions]:
    snapshot = session.snapshot
    waiting: Sequence[Task] = (
        [] if snapshot.disputes_error else open_tasks(session.project, snapshot, RunOptions())
    )

    def search(text: str) -> list[Option[RunOptions]]:
        words, now = [matcher(word) for word in text.split()], session.now
        found = (task for task in waiting if all(holds(task.title) for holds in words))
        free = (task for task in found if not snapshot.live_lock(task, now))
        return [Option(RunOptions(task_id=task.id), task.title) for task in islice(free, _MOST_OPTIONS)]

    return SearchingPicker("Start a runner for the task", search)
