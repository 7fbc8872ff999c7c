"""Asking what to start: one runner at once, or several, or one for a section or a task."""

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from itertools import chain, islice
from typing import Any, ClassVar

from textual.app import App
from textual.binding import Binding, BindingType
from textual.widget import Widget

from steroids_tui.model.tasks import Task
from steroids_tui.model.text import counted, matcher, quoted
from steroids_tui.runner.backlog import RunOptions, open_tasks
from steroids_tui.ui.dialogs.base import CANCEL, Dialog, FittingPane
from steroids_tui.ui.dialogs.confirm import Confirm
from steroids_tui.ui.dialogs.picker import Menu, Option, Picker, SearchingPicker
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.widgets.drawing.lines import Line
from steroids_tui.ui.widgets.hints import Hint
from steroids_tui.ui.widgets.text_pane import paragraphs

_MOST_OPTIONS = 200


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
    start: Callable[[RunOptions, int], None],
) -> None:
    """Ask, and call `start` with the options and the number of runners. `usual` is what the settings say."""
    section = session.snapshot.sections.get(usual.section_id or "")
    tasks = f"the tasks of {quoted(section.name)}" if section else "tasks"
    question = f"Start a runner? It hands {tasks} to your agents until none are left, also after you quit."
    lines: list[Line] = [[(question, "")], *chain(*([[], [(one, "warning")]] for one in warnings))]

    def start_for(chosen: Option[RunOptions] | None) -> None:
        if chosen:
            start(chosen.value, 1)

    def answered(kind: _Start | None) -> None:
        match kind:
            case _Start.ONE:
                start(usual, 1)
            case _Start.SEVERAL:
                app.push_screen(_count_menu(session), lambda one: start(usual, one.value) if one else None)
            case _Start.SECTION:
                app.push_screen(_section_picker(session), start_for)
            case _Start.TASK:
                app.push_screen(_task_picker(session), start_for)

    if session.project.runner_control():
        question = f"Have {session.project.format_title} start its runners? They go on after you quit."
        dialog = Confirm("Start", question, warnings=warnings)
        app.push_screen(dialog, lambda agreed: start(usual, 1) if agreed else None)
    else:
        app.push_screen(StartDialog(lines), answered)


def _count_menu(session: ProjectSession) -> Menu[int]:
    limit = session.project.config.get("runners.maxConcurrent")
    working = sum(
        here and state.has_process and runner.takes_slot for runner, state, here in session.runners.statuses
    )
    free = min(max(limit - working, 1), _MOST_OPTIONS)
    options = [Option(n, counted(n, "runner"), str(n) if n < 10 else "") for n in range(1, free + 1)]
    intro = f"runners.maxConcurrent is {limit}" + (f", with {working} at work." if working else ".")
    return Menu("Start how many?", options, free, intro=intro)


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
