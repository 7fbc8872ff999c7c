"""The dialogs that revert a merged task, and that list and clean the worktrees."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from textual.app import App

from steroids_tui.model.plans import Plan
from steroids_tui.model.progress import OnProgress
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import counted, quoted
from steroids_tui.services.work import Cleaned, WorktreeEntry, clean_worktrees, list_worktrees, preview_revert
from steroids_tui.ui.dialogs.confirm import Confirm
from steroids_tui.ui.dialogs.picker import Option, Picker
from steroids_tui.ui.dialogs.reader import Reader, hanging
from steroids_tui.ui.state.changes import ChangeController
from steroids_tui.ui.state.jobs import JobRunner, Write
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.widgets.drawing.lines import Line
from steroids_tui.ui.widgets.drawing.task_text import BRANCH


def ask_to_revert(
    app: App[Any],
    session: ProjectSession,
    controller: ChangeController,
    jobs: JobRunner,
    tasks: Sequence[Task],
    lead: str = "",
) -> None:
    """Offer to revert the task, or one of several. `lead` says why, where the person has not asked."""
    project = session.project

    def prepare(task: Task) -> None:
        jobs.run_with_progress(
            "Preparing the revert",
            lambda _: preview_revert(project, project.load(), task),
            partial(ask, task),
            writes=False,
        )

    def ask(task: Task, plan: Plan) -> None:
        question = f"{lead}\n\n{plan.steps[0].confirmation}".strip()
        app.push_screen(
            Confirm("Revert", question, warnings=plan.notices),
            lambda agreed: revert(task) if agreed else None,
        )

    def revert(task: Task) -> None:
        controller.record_write(Write(f"Reverting {quoted(task.title)}"))
        controller.merges.revert(task)

    if len(tasks) == 1:
        prepare(tasks[0])
    else:
        app.push_screen(
            Picker("Their code is merged. Revert one?", [Option(task, task.title) for task in tasks]),
            lambda chosen: prepare(chosen.value) if chosen else None,
        )


def show_worktrees(app: App[Any], session: ProjectSession, notifier: Notifier, jobs: JobRunner) -> None:
    project = session.project

    def find(_progress: OnProgress) -> list[WorktreeEntry]:
        return list_worktrees(project, project.load())

    def show(entries: list[WorktreeEntry]) -> None:
        if not entries:
            notifier.say("No worktrees. With runners.isolation set to worktree, each task gets one.")
            return
        unneeded = 0 if session.is_read_only else sum(not entry.is_needed for entry in entries)
        agree = f"Clean up {unneeded:,}" if unneeded else ""
        dialog = Reader(
            f"Worktrees ({len(entries):,})", hanging(lambda: _lines(entries)), agree=agree, must_be_seen=True
        )
        app.push_screen(dialog, lambda agreed: clean() if agreed and unneeded else None)

    def clean() -> None:
        jobs.run_with_progress(
            "Cleaning the worktrees", lambda _: clean_worktrees(project), tell, writes=True
        )

    def tell(cleaned: Cleaned) -> None:
        notifier.report(f"Removed {counted(len(cleaned.removed), 'worktree')}", cleaned.warnings)

    jobs.run_with_progress("Finding the worktrees", find, show, writes=False)


def _lines(entries: Sequence[WorktreeEntry]) -> Iterator[tuple[Line, Line]]:
    indent = [("  ", "")]
    for entry in entries:
        task = entry.task
        state = task.work.summary if task and task.work else entry.state
        fate = (f"  {state}", "secondary") if entry.is_needed else (f"  {state}; not needed", "warning")
        yield [(f"{BRANCH} ", "secondary")], [(task.title if task else "No task", "bold"), fate]
        yield indent, [(entry.branch, "")]
        yield indent, [(str(entry.path or "It has no folder just now."), "muted")]
    if not all(entry.is_needed for entry in entries):
        yield [], []
        yield [], [("Cleaning up removes those not needed. What is not merged stays in git.", "muted")]
