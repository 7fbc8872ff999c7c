"""One task at a time: the evidence, its earlier notes and its spec, beside what was done."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from textual import on
from textual.app import ComposeResult
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from steroids_tui.config import action_table as act
from steroids_tui.config.action_table import Action
from steroids_tui.model.changes import Reject
from steroids_tui.model.diffs import DiffScope, short_commit
from steroids_tui.model.disputes import Dispute
from steroids_tui.model.plans import Plan
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.text import counted, quoted
from steroids_tui.services.review import Review, with_undone_review
from steroids_tui.ui.dialogs.reader import Reader
from steroids_tui.ui.input.dispatch import Commands, handles
from steroids_tui.ui.input.keys import key_of
from steroids_tui.ui.state import jobs
from steroids_tui.ui.state.changes import ChangeController
from steroids_tui.ui.state.jobs import JobRunner
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.state.store import Cause
from steroids_tui.ui.views.base import DisputeWanted, ProjectView, ReviewWanted, TaskWanted
from steroids_tui.ui.views.review.commands import (
    CommentCommands,
    DisputeCommands,
    NoteCommands,
    OwnCommentCommands,
    RowCommands,
    VerdictCommands,
)
from steroids_tui.ui.views.review.diff import DiffPane, FileList
from steroids_tui.ui.views.review.drafts import Drafts
from steroids_tui.ui.views.review.evidence import SPEC_LINES, brief_page, news_of, origin_of, output_page
from steroids_tui.ui.views.review.hands_on import FileCommands, ShellCommands
from steroids_tui.ui.views.review.layout import Remark
from steroids_tui.ui.views.review.loader import Loaded, ReviewLoader
from steroids_tui.ui.views.review.moving import MoveCommands, SearchCommands
from steroids_tui.ui.views.review.writing import Prompt, Writer
from steroids_tui.ui.views.tasks.commands import TaskCommands, task_commands
from steroids_tui.ui.views.tasks.ticking import TickCommands
from steroids_tui.ui.widgets.drawing.lines import caption
from steroids_tui.ui.widgets.drawing.task_text import excerpt_lines
from steroids_tui.ui.widgets.drawing.themes import ThemeStyles
from steroids_tui.ui.widgets.filter_box import FilterBox
from steroids_tui.ui.widgets.line_list import CursorMoved, RowOpened
from steroids_tui.ui.widgets.pane import Box, ContentArrived
from steroids_tui.ui.widgets.text_pane import TextPane, remark

if TYPE_CHECKING:
    from steroids_tui.ui.views.review.box import NoteBox

_GUIDELINES = "AGENTS.md"
_TASK_CHANGED = "This task changed while you were reading."
_POLL_SECONDS = 0.25
_DISPUTE_HINTS = (act.SIDE_WITH_CODER, act.SIDE_WITH_REVIEWER, act.DECIDE, act.COMMENT, act.BACK, act.HELP)


class ReviewView(ProjectView):
    """A task beside its spec and its diff."""

    CAUSES = ProjectView.CAUSES | Cause.RUNNER_STATE | Cause.DOCUMENT

    def __init__(
        self, session: ProjectSession, notifier: Notifier, controller: ChangeController, runner: JobRunner
    ) -> None:
        super().__init__(session)
        self.notifier, self.controller, self.jobs = notifier, controller, runner
        self.brief, self.diff = TextPane(id="brief"), DiffPane(session.project.clock)
        self.files = FileList(self.diff)
        self.columns = [[self.brief], [self.diff, self.files]]
        self.loader = ReviewLoader(session.project, self.diff, self._arrived)
        self.drafts = Drafts(session.project, runner, notifier)
        self.writer = Writer(self.app, controller, self.drafts, self._open_box, self._box_closed)
        self.current_task: Task | None = None
        self.marked_tasks: Sequence[Task] = ()
        self._box: NoteBox | None = None
        self._queue: Sequence[str] = ()
        self._way_back: Message | None = None
        # The stage that the task had when it was opened: the next one to open is another like it.
        self._stage = Stage.REVIEW
        # Whether it was a model's approval that is not ticked off.
        self._was_unseen = False
        # The tasks decided here, each with the stage that it left.
        self._decided: dict[str, Stage] = {}
        # What has changed that the person may not have noticed.
        self._unseen = ""
        self._search, self._comments = SearchCommands(self.diff, notifier), CommentCommands(self)
        self._on_row = RowCommands(self, self._comments)
        self._on_comment, self._on_file = OwnCommentCommands(self, self._comments), FileCommands(self)
        self._on_dispute = DisputeCommands(self)
        self._on_approval = TickCommands(session, notifier, runner, self, self._queued_tasks, self._ticked)
        self._always: list[Commands] = [
            *([] if session.project.can(Reject) else [NoteCommands(self)]),
            VerdictCommands(self, TaskCommands(self.app, session, notifier, controller, self).do_merge),
            self._comments,
            MoveCommands(self.diff, notifier),
            ShellCommands(self),
            *task_commands(self.app, session, notifier, controller, self),
        ]

    def compose(self) -> ComposeResult:
        yield self.brief
        yield Box(self.files, self.diff, self._search.box, id="work")

    def on_mount(self) -> None:
        self.set_interval(_POLL_SECONDS, lambda: self.loader.poll() if self.display else None)

    @property
    def dispute(self) -> Dispute | None:
        way_back = self._way_back
        dispute = isinstance(way_back, DisputeWanted) and self.session.snapshot.disputes.get(
            way_back.dispute_id
        )
        return dispute if dispute and dispute.is_open and not dispute.is_question else None

    @property
    def _review(self) -> Review | None:
        return self.loader.loaded.review if self.loader.loaded else None

    @property
    def home(self) -> Widget:
        return self.diff

    def selection(self) -> tuple[Task | None, Sequence[Task]]:
        return self.current_task, self.marked_tasks

    def unhinted(self) -> Sequence[Action]:
        if self.dispute:
            return [one for one in act.DEFAULT_ACTIONS.values() if one not in _DISPUTE_HINTS]
        return (act.STATUS, act.NOTE) if self.files.rows and self.session.project.can(Reject) else ()

    def hidden_marks(self) -> int:
        return 0

    def hesitation(self) -> str:
        unseen, self._unseen = self._unseen, ""
        return unseen

    def resolved(self, plan: Plan) -> None:
        self.do_back(at_once=True)

    def acted(self, plan: Plan) -> None:
        task = self.current_task
        # An approved task stays in review until it is merged, but needs the person no longer.
        is_queued = task is not None and task.id in (one.id for one in plan.queued_tasks())
        if (
            task is not None
            and task.id in plan.snapshot.tasks
            and task.stage is self._stage
            and not is_queued
        ):
            return
        if task is not None:
            self._decided[task.id] = self._stage
        wanted = self._stage if self._stage is Stage.DONE else Stage.REVIEW
        following = (one for one in self._others(1) if one.stage is wanted and not one.awaits_merge)
        if self._was_unseen:
            following = (one for one in following if self.session.seen_approvals.lists(one))
        self._go_on(one for one in following if not plan.snapshot.live_lock(one, self.session.now))

    def _queued_tasks(self) -> list[Task]:
        return [*([self.current_task] if self.current_task else []), *self._others(1)]

    def _ticked(self) -> None:
        self._go_on(filter(self.session.seen_approvals.lists, self._others(1)))

    def _go_on(self, following: Iterator[Task]) -> None:
        if next_task := next(following, None):
            self._open(next_task)
        else:
            if not self._way_back:
                self.notifier.say(f"{self.notifier.notice.text} No more to review in this list.", "success")
            self.do_back(at_once=True)

    def enter(self, wish: Message | None) -> None:
        if isinstance(wish, ReviewWanted) and (task := self.session.snapshot.tasks.get(wish.task_id)):
            self._queue, self._decided = wish.queue, {}
            self._way_back = wish.way_back
            self._open(task)
            self.focus_pane(self.diff)
        else:
            super().enter(wish)

    async def ready(self) -> None:
        await self.loader.settled(jobs.PATIENCE)

    def refresh_view(self) -> None:
        seen, is_ours = self.current_task, self.session.store.moved_by_us
        if seen is None:
            return
        if returned := self._take_returned():
            self._open(returned)
            return
        task = self.session.snapshot.tasks.get(seen.id)
        if task is None:
            if not is_ours:
                self._unseen = _TASK_CHANGED
                self.brief.show(remark(f"{quoted(seen.title)} has been deleted."))
            return
        self.current_task = task
        if task.revision != seen.revision and not is_ours:
            self._unseen = _TASK_CHANGED
            self.notifier.say(f"{quoted(task.title)} has just changed. This is how it stands now.", "warning")
        if task is not seen and self.loader.wish:
            self.loader.load(self.loader.wish._replace(task=task))
            self._take_back_undone(task)
        self._show_brief()
        self.show_draft()

    def reread(self) -> None:
        self.brief.redraw()

    @handles(act.BACK)
    def do_back(self, *, at_once: bool = False) -> None:
        if self.diff.range_start is not None and not at_once:
            self._on_row.do_select_lines()
        elif self._search.box.value and not at_once:
            self._search.box.reset()
        elif self.has_class("-zoomed") and not at_once:
            self.step_back()
        else:
            task_id = self.current_task.id if self.current_task else ""
            way_back, self._way_back = self._way_back, None
            self.post_message(way_back or TaskWanted(task_id, at_any_cost=False))

    @handles(act.NEXT_TASK)
    async def do_next_task(self) -> None:
        await self._step(1)

    @handles(act.PREVIOUS_TASK)
    async def do_previous_task(self) -> None:
        await self._step(-1)

    def _scopes(self) -> list[DiffScope]:
        review = self._review
        has_rounds = review and review.account.last_review and review.work.commits
        return [one for one in DiffScope if has_rounds or one is not DiffScope.SINCE_REVIEW]

    def _has_other_scopes(self) -> bool:
        review = self._review
        return bool(review and (len(review.work.commits) > 1 or len(self._scopes()) > 2))

    @handles(act.DIFF_SCOPE, offered=_has_other_scopes)
    async def do_diff_scope(self) -> None:
        if wish := self.loader.wish:
            scopes = self._scopes()
            place = scopes.index(wish.scope) if wish.scope in scopes else 0
            scope = scopes[(place + (not wish.of_working_tree)) % len(scopes)]
            self.loader.load(wish._replace(scope=scope, of_working_tree=False))
            await self.ready()

    def _shows_no_commits(self) -> bool:
        return bool(self.loader.wish and self.loader.wish.of_working_tree) or not self.files.rows

    @handles(act.WORKING_TREE, offered=_shows_no_commits)
    async def do_working_tree(self) -> None:
        if wish := self.loader.wish:
            self.loader.load(wish._replace(of_working_tree=not wish.of_working_tree))
            await self.ready()

    def _can_search(self) -> bool:
        return bool(self.files.rows)

    @handles(act.SEARCH_DIFF, offered=_can_search)
    def do_search_diff(self) -> None:
        self.focus_pane(self.diff)
        self._search.open()

    @handles(act.CHECK_OUTPUT)
    def do_check_output(self) -> None:
        if (task := self.current_task) and task.checks:
            self.app.push_screen(Reader("Checks", output_page(self.session.project.root, task)))
        else:
            self.notifier.say("No check has run on this work.")

    @handles(act.GUIDELINES)
    def do_guidelines(self) -> None:
        project = self.session.project

        def page(styles: ThemeStyles, width: int) -> list[Strip]:
            return excerpt_lines(
                _GUIDELINES, project.document(_GUIDELINES), styles, width, most_lines=SPEC_LINES
            )

        self.app.push_screen(Reader(_GUIDELINES, page))

    @on(CursorMoved, "#files")
    def _file_chosen(self) -> None:
        if section := self.files.section:
            self.diff.go_to(section)

    @on(RowOpened)
    async def _row_opened(self) -> None:
        await self._on_row.do_open_row()

    @on(FilterBox.Filtered)
    def _search_changed(self) -> None:
        self._search.follow_box()
        self.show_position()

    @on(DiffPane.Rebuilt)
    def _rebuilt(self) -> None:
        self.files.follow_sheet()
        self.show_position()
        self.post_message(ContentArrived())  # What the footer offers rests on the pane's width too.

    async def _open_box(self, prompt: Prompt) -> None:
        if self._box is None:
            from steroids_tui.ui.views.review.box import NoteBox  # Slow to import, and reading needs none.

            self._box = NoteBox(self.diff, self.notifier)
            await self.query_one("#work").mount(self._box)
        self.focus_pane(self.diff)
        self.add_class("-writing")
        self._box.open(prompt)

    def _box_closed(self) -> None:
        if self.notifier.is_on_screen:
            if not (self._box and self._box.display):
                self.remove_class("-writing")
                self.diff.range_start = None
                self.diff.refresh()
            self.show_draft()

    def _take_returned(self) -> Task | None:
        """A task that an undo has just put back: the next key is meant for it. Not one that an agent has."""
        tasks = self.session.snapshot.tasks
        back = [
            tasks[key]
            for key, stage in self._decided.items()
            if key in tasks and tasks[key].stage is stage and not tasks[key].awaits_merge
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

    async def _step(self, step: int) -> None:
        alike = (task for task in self._others(step) if task.stage is self._stage)
        if task := next(alike, None) or next(self._others(step), None):
            self._open(task)
            await self.ready()
        else:
            self.notifier.say("There is no other task in this list.")

    def _open(self, task: Task) -> None:
        self.current_task, self._stage, self._unseen = task, task.stage, ""
        self._was_unseen = self.session.seen_approvals.lists(task)
        self.drafts.read(task.id)
        self._take_back_undone(task)
        self._search.box.reset()
        # The last task's diff must not stand beside this task's spec, even for a moment.
        self.diff.clear("Asking git…")
        self.diff.set_title("Diff")
        self.loader.open(task)
        self._show_brief()
        self.show_position()

    def _take_back_undone(self, task: Task) -> None:
        self.drafts.change(task.id, lambda draft: with_undone_review(self.session.project, task, draft))

    def _arrived(self, before: Loaded | None, loaded: Loaded) -> None:
        work, wish = loaded.sheet.work, loaded.wish
        offer = not wish.of_working_tree and not work.net and work.has_working_tree and not work.target
        advice = f"Press {key_of(act.WORKING_TREE)} to see the working tree's uncommitted changes."
        self.diff.show(loaded.sheet, (f"{work.remark} {advice if offer else ''}".strip(), "warning"))
        scope = "working tree, not this task's commits" if wish.of_working_tree else wish.scope
        self.diff.set_title(
            caption("Diff", scope if work.net or wish.of_working_tree else "", short_commit(work.head))
        )
        if before and before.review.judged != loaded.review.judged:
            news = news_of(before.review, loaded.review)
            self._unseen = self._unseen or news
            self.notifier.say(f"{news} The diff has it now.", "warning")
        self.show_draft()
        self._show_brief()

    def _show_brief(self) -> None:
        task, tasks = self.current_task, self.session.snapshot.tasks
        if task is None or task.id not in tasks:
            return
        waiting = sum(task_id in tasks and tasks[task_id].stage is Stage.REVIEW for task_id in self._queue)
        self.brief.set_title(task.title)
        folded = f"{key_of(act.PANE_LEFT)} Notes and spec" if self.is_narrow else ""
        self.brief.set_subtitle(caption(folded, f"{waiting:,} in review" if waiting else ""))
        self.brief.show(brief_page(self.session, task, self._review, self.dispute), task.id)

    def show_draft(self) -> None:
        # A comment appears when its box is closed, so that the code stands still while it is typed.
        if self.current_task and (review := self._review) and not self.has_class("-writing"):
            draft, now = self.drafts[self.current_task.id], self.session.now
            sent = (
                Remark(comment, origin_of(entry, now) or "Sent") for comment, entry in review.account.comments
            )
            self.diff.annotate([*sent, *map(Remark, draft.comments)], draft.viewed)
        self.show_position()

    @on(CursorMoved, "#diff")
    def show_position(self) -> None:
        """Follow the diff's cursor: with the file list, the border, the layout and the keys in reach."""
        diff, row, section = self.diff, self.diff.current, self.diff.section
        draft = self.drafts[self.current_task.id if self.current_task else ""]
        self.files.follow_cursor()
        self.set_class(diff.cursor > 0 and 2 * len(diff.rows) > self.size.height - 4, "-reading")
        count, is_selecting = len(diff.sheet.sections), diff.range_start is not None
        viewed = sum(one.version in draft.viewed for one in diff.sheet.sections) if draft.viewed else 0
        diff.set_subtitle(
            caption(
                "choosing lines" if is_selecting else "",
                f"{counted(len(draft.comments), 'comment')} to send" if draft.comments else "",
                f"{viewed:,} viewed" if viewed else "",
                f"{section.file.path.rpartition('/')[2]}, {section.index + 1:,} of {count:,}"
                if section
                else "",
            )
        )
        self.commands = [
            *([self._search] if diff.sought else []),
            *([self._comments] if is_selecting else []),
            *([self._on_dispute] if self.dispute else []),
            *(
                [self._on_approval]
                if self.current_task and self.session.seen_approvals.lists(self.current_task)
                else []
            ),
            *self._always,
        ]
        self.files.commands = [self._on_row, *([self._on_file] if section else [])]
        is_on_own = row and row.remark and not row.remark.origin
        diff.commands = [*([self._on_comment] if is_on_own else []), *self.files.commands]
