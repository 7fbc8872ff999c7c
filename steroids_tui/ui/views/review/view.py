"""One task at a time: why it was rejected before, what the spec asks, and what was done."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from textual import on
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from steroids_tui.config import action_table as act
from steroids_tui.model.diffs import Work
from steroids_tui.model.plans import Plan
from steroids_tui.model.tasks import Stage, Task, Verdict
from steroids_tui.model.text import quoted
from steroids_tui.model.undone import standing
from steroids_tui.ui.dialogs.reader import Reader
from steroids_tui.ui.input.dispatch import handles
from steroids_tui.ui.input.keys import key_of
from steroids_tui.ui.state.changes import ChangeController
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.state.store import Cause
from steroids_tui.ui.views.base import ProjectView, ReviewWanted, TaskWanted
from steroids_tui.ui.views.review.diff import DiffLines, DiffPane, FileList
from steroids_tui.ui.views.tasks.commands import task_commands
from steroids_tui.ui.views.tasks.detail import detail_page, heading
from steroids_tui.ui.widgets.drawing.lines import BLANK, caption
from steroids_tui.ui.widgets.drawing.task_text import excerpt_lines, history_lines
from steroids_tui.ui.widgets.drawing.themes import ThemeStyles
from steroids_tui.ui.widgets.line_list import CursorMoved
from steroids_tui.ui.widgets.text_pane import TextPane, remark

_GUIDELINES = "AGENTS.md"
_SPEC_LINES = 3000


class ReviewView(ProjectView):
    """A task beside its spec and its diff."""

    CAUSES = ProjectView.CAUSES | Cause.RUNNER_STATE | Cause.DOCUMENT

    def __init__(self, session: ProjectSession, notifier: Notifier, controller: ChangeController) -> None:
        super().__init__(session)
        self._notifier = notifier
        self.brief, self.files = TextPane(id="brief"), FileList()
        self.diff = DiffPane(self.files)
        self.columns = [[self.brief], [self.diff, self.files]]
        self.commands = task_commands(self.app, session, notifier, controller, self)
        self.current_task: Task | None = None
        self.marked_tasks: Sequence[Task] = ()
        self._queue: Sequence[str] = ()
        self._way_back: Message | None = None
        # The stage that the task had when it was opened: the next one to open is another like it.
        self._stage = Stage.REVIEW
        # The tasks decided here, each with the stage that it left.
        self._decided: dict[str, Stage] = {}
        self._moved_unseen = False
        self._shows_working_tree = False

    def compose(self) -> ComposeResult:
        yield self.brief
        yield Vertical(self.files, self.diff, id="work")

    @property
    def home(self) -> Widget:
        return self.diff

    def selection(self) -> tuple[Task | None, Sequence[Task]]:
        return self.current_task, self.marked_tasks

    def hidden_marks(self) -> int:
        return 0

    def hesitation(self) -> str:
        moved, self._moved_unseen = self._moved_unseen, False
        return "This task changed while you were reading." if moved else ""

    def acted(self, plan: Plan) -> None:
        task = self.current_task
        if task is not None and task.id in plan.snapshot.tasks and task.stage is self._stage:
            return
        if task is not None:
            self._decided[task.id] = self._stage
        wanted = self._stage if self._stage is Stage.DONE else Stage.REVIEW
        following = (one for one in self._others(1) if one.stage is wanted)
        if next_task := next(
            (one for one in following if not plan.snapshot.live_lock(one, self.session.now)), None
        ):
            self._open(next_task)
        else:
            self._notifier.say(f"{self._notifier.notice.text} No more to review in this list.", "success")
            self.do_back(at_once=True)

    def enter(self, wish: Message | None) -> None:
        if isinstance(wish, ReviewWanted) and (task := self.session.snapshot.tasks.get(wish.task_id)):
            self._queue, self._decided = wish.queue, {}
            self._way_back = wish.way_back
            self._open(task)
            self.focus_pane(self.diff)
        else:
            super().enter(wish)

    def refresh_view(self) -> None:
        seen = self.current_task
        if seen is None:
            return
        if returned := self._take_returned():
            self._open(returned)
            return
        task = self.session.snapshot.tasks.get(seen.id)
        if task is None:
            if not self.session.store.moved_by_us:
                self._moved_unseen = True
                self.brief.show(remark(f"{quoted(seen.title)} has been deleted."))
            return
        self.current_task = task
        if task.revision != seen.revision and not self.session.store.moved_by_us:
            self._moved_unseen = True
            self._notifier.say(
                f"{quoted(task.title)} has just changed. This is how it stands now.", "warning"
            )
            self._show_diff(task)
        self._show_brief(task)

    def reread(self) -> None:
        self.brief.redraw()

    @handles(act.BACK)
    def do_back(self, *, at_once: bool = False) -> None:
        if self.has_class("-zoomed") and not at_once:
            self.step_back()
        else:
            task_id = self.current_task.id if self.current_task else ""
            way_back, self._way_back = self._way_back, None
            self.post_message(way_back or TaskWanted(task_id, at_any_cost=False))

    @handles(act.NEXT_TASK)
    def do_next_task(self) -> None:
        self._step(1)

    @handles(act.PREVIOUS_TASK)
    def do_previous_task(self) -> None:
        self._step(-1)

    def _has_several_files(self) -> bool:
        return len(self.files.rows) > 2

    @handles(act.NEXT_FILE, offered=_has_several_files)
    def do_next_file(self) -> None:
        self.diff.step_file(1)

    @handles(act.PREVIOUS_FILE)
    def do_previous_file(self) -> None:
        self.diff.step_file(-1)

    def _shows_no_commits(self) -> bool:
        return self._shows_working_tree or not self.files.rows

    @handles(act.WORKING_TREE, offered=_shows_no_commits)
    def do_working_tree(self) -> None:
        self._shows_working_tree = not self._shows_working_tree
        if self.current_task:
            self._show_diff(self.current_task)

    @handles(act.GUIDELINES)
    def do_guidelines(self) -> None:
        project = self.session.project

        def page(styles: ThemeStyles, width: int) -> list[Strip]:
            return excerpt_lines(
                _GUIDELINES, project.document(_GUIDELINES), styles, width, most_lines=_SPEC_LINES
            )

        self.app.push_screen(Reader(_GUIDELINES, page))

    @on(CursorMoved, "#files")
    def _file_chosen(self) -> None:
        self.diff.show_landmark()

    def _take_returned(self) -> Task | None:
        """A task that an undo has just put back: the next key is meant for it. Not one that an agent has."""
        tasks = self.session.snapshot.tasks
        back = [
            tasks[key] for key, stage in self._decided.items() if key in tasks and tasks[key].stage is stage
        ]
        for task in back:
            del self._decided[task.id]
        return back[-1] if back and self.session.store.moved_by_us else None

    def _others(self, step: int) -> Iterator[Task]:
        """The rest of the queue from here, once round."""
        queue, tasks = self._queue, self.session.snapshot.tasks
        here = queue.index(self.current_task.id) if self.current_task else 0
        ids = (queue[(here + step * offset) % len(queue)] for offset in range(1, len(queue)))
        return (tasks[task_id] for task_id in ids if task_id in tasks)

    def _step(self, step: int) -> None:
        alike = (task for task in self._others(step) if task.stage is self._stage)
        if task := next(alike, None) or next(self._others(step), None):
            self._open(task)
        else:
            self._notifier.say("There is no other task in this list.")

    def _open(self, task: Task) -> None:
        self.current_task, self._stage = task, task.stage
        self._moved_unseen = self._shows_working_tree = False
        self._show_brief(task)
        self._show_diff(task)

    def _show_brief(self, task: Task) -> None:
        project, now, tasks = self.session.project, self.session.now, self.session.snapshot.tasks

        def notes(styles: ThemeStyles, width: int) -> list[Strip]:
            said = [entry for entry in standing(project.history(task)) if entry.notes or entry.verdict]
            rejected = any(entry.verdict is Verdict.REJECTED for entry in said)
            title = heading("Earlier rejections and notes" if rejected else "Notes", styles, width)
            return [BLANK, title, *history_lines(said, project.workflow, now, styles, width)] if said else []

        waiting = sum(task_id in tasks and tasks[task_id].stage is Stage.REVIEW for task_id in self._queue)
        self.brief.set_title(task.title)
        folded = f"{key_of(act.PANE_LEFT)} Notes and spec" if self.is_narrow else ""
        self.brief.set_subtitle(caption(folded, f"{waiting:,} in review" if waiting else ""))
        self.brief.show(detail_page(self.session, task, between=notes, spec_lines=_SPEC_LINES), task.id)

    def _show_diff(self, task: Task) -> None:
        project, now, of_tree = self.session.project, self.session.now, self._shows_working_tree
        # Asked of git once, however often the pane is resized.
        find_work = cache(project.working_tree if of_tree else partial(project.work, task))

        def page(styles: ThemeStyles, width: int) -> DiffLines:
            work: Work = find_work()
            offer = not of_tree and not work.patches and work.has_working_tree
            advice = f"Press {key_of(act.WORKING_TREE)} to see the working tree's uncommitted changes."
            return DiffLines(work, advice if offer else "", now, styles, width)

        self.diff.set_title("Diff · working tree, not this task's commits" if of_tree else "Diff")
        # The last task's diff must not stand beside this task's spec, even for a moment.
        self.diff.take_lines(remark("Asking git…")(self.diff.theme_styles, 20), None)
        self.diff.abandon_drawing()
        self.diff.show(page, object())
