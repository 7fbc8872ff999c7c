"""The keys that act on what is under the diff's cursor, and those that decide."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

from steroids_tui.config import action_table as act
from steroids_tui.model.changes import AddNote, Approve, Reject
from steroids_tui.model.comments import Comment, Feedback
from steroids_tui.model.diffs import short_commit
from steroids_tui.model.disputes import Decision, Dispute
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.plans import Plan
from steroids_tui.model.tasks import Stage, Task
from steroids_tui.model.text import counted, quoted
from steroids_tui.services.disputes import resolution
from steroids_tui.services.own_edits import commit_own_edits
from steroids_tui.services.review import feedback_change, feedback_kind
from steroids_tui.ui.input.dispatch import Commands, handles
from steroids_tui.ui.input.keys import key_of
from steroids_tui.ui.state.changes import ChangeController
from steroids_tui.ui.state.intents import Intent
from steroids_tui.ui.state.jobs import JobRunner, Write
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.views.review.diff import DiffPane
from steroids_tui.ui.views.review.drafts import Drafts
from steroids_tui.ui.views.review.layout import Kind, Remark
from steroids_tui.ui.views.review.loader import ReviewLoader
from steroids_tui.ui.views.review.writing import Sending, Writer

# How long a key that needs git's answer holds up the keys after it.
GIT_PATIENCE = 10.0
_MORE_CONTEXT = 8
_MOST_CONTEXT = 1_000_000


class ReviewHost(Protocol):
    """The review screen, as its commands know it."""

    session: ProjectSession
    notifier: Notifier
    controller: ChangeController
    jobs: JobRunner
    diff: DiffPane
    loader: ReviewLoader
    drafts: Drafts
    writer: Writer
    current_task: Task | None

    @property
    def dispute(self) -> Dispute | None:
        """The open dispute from which the review was opened."""

    def hesitation(self) -> str: ...

    def acted(self, plan: Plan) -> None: ...

    def resolved(self, plan: Plan) -> None: ...

    def show_draft(self) -> None: ...

    def show_position(self) -> None: ...


class ReviewCommands(Commands):
    def __init__(self, host: ReviewHost) -> None:
        self._host = host

    @property
    def _task(self) -> Task:
        assert self._host.current_task
        return self._host.current_task

    @property
    def _commit(self) -> str:
        loaded = self._host.loader.loaded
        return loaded.review.work.head if loaded else ""

    async def _commit_own_edits(self, seen: str) -> Task | None:
        """The task with the person's edits committed. None if that fails, which they are told."""
        host, task = self._host, self._task
        work = partial(commit_own_edits, host.session.project, task, seen)
        try:
            edited = await host.jobs.run(lambda _: work(), writes=Write("Committing your edits"))
        except SteroidsError as error:
            host.notifier.say(f"Your edits stay in the worktree. {error.explanation}", "error")
            return None
        await host.loader.catch_up(GIT_PATIENCE)
        if edited.work and edited.work.head == self._commit != seen:
            host.hesitation()  # What has changed is their own doing.
            host.notifier.report(
                f"Committed your edits as {short_commit(self._commit)}",
                aside="The checks run before the merge",
            )
        return edited

    def has_files(self) -> bool:
        return bool(self._host.diff.sheet.sections)


class CommentCommands(ReviewCommands):
    def __init__(self, host: ReviewHost) -> None:
        super().__init__(host)
        # The text of each removed comment, by its task and its place.
        self.removed: dict[tuple[str, Comment], str] = {}

    @handles(act.COMMENT, offered=ReviewCommands.has_files)
    async def do_comment(self) -> None:
        await self.write(on_file=False)

    @handles(act.COMMENT_ON_FILE)
    async def do_comment_on_file(self) -> None:
        await self.write(on_file=True)

    async def write(self, *, on_file: bool) -> None:
        """A box always opens: otherwise what is typed next would run as commands."""
        host, diff, task_id = self._host, self._host.diff, self._task.id
        await host.loader.settled(GIT_PATIENCE)
        row, selection = diff.current, diff.selection
        if row and row.remark and diff.range_start is None and not on_file:
            # On a comment of the last round, this answers it: the same lines, as they are now.
            again = row.remark.origin and diff.lines_of(row.remark)
            comment = again.comment if again else row.remark.comment.place
        elif selection and selection.lines and not on_file:
            comment = selection.comment
        elif section := diff.section:
            comment = Comment(section.file.path)
        else:
            return await host.writer.note(task_id)
        # A comment on the same lines is edited, though they may have had other numbers when it was made.
        for own in host.drafts[task_id].comments:
            if own.place == comment or ((now := diff.lines_of(Remark(own))) and now.comment == comment):
                return await host.writer.comment(task_id, own)
        return await host.writer.comment(
            task_id, comment._replace(text=self.removed.pop((task_id, comment), ""))
        )


class OwnCommentCommands(ReviewCommands):
    """In reach while the cursor is on a comment that is not sent."""

    def __init__(self, host: ReviewHost, comments: CommentCommands) -> None:
        super().__init__(host)
        self._removed = comments.removed

    @handles(act.REMOVE_COMMENT)
    def do_remove_comment(self) -> None:
        host, row = self._host, self._host.diff.current
        assert row and row.remark
        comment, now = row.remark.comment, host.diff.lines_of(row.remark)
        self._removed[self._task.id, now.comment if now else comment.place] = comment.text
        host.drafts.change(self._task.id, lambda draft: draft.with_comment(comment.place))
        host.show_draft()
        host.notifier.say(
            f"Removed the comment. {key_of(act.COMMENT)} on the same lines brings its text back."
        )


class RowCommands(ReviewCommands):
    """In reach in the diff and its list of files."""

    def __init__(self, host: ReviewHost, comments: CommentCommands) -> None:
        super().__init__(host)
        self._comments = comments

    @handles(act.SELECT_LINES, offered=ReviewCommands.has_files)
    def do_select_lines(self) -> None:
        diff = self._host.diff
        diff.range_start = diff.cursor if diff.range_start is None and diff.selection else None
        diff.refresh()
        self._host.show_position()

    @handles(act.VIEWED, offered=ReviewCommands.has_files)
    def do_viewed(self) -> None:
        host, diff = self._host, self._host.diff
        if (section := diff.section) is None:
            return
        host.drafts.change(
            self._task.id, lambda draft: draft._replace(viewed=draft.viewed ^ {section.version})
        )
        diff.fold(section, None)
        host.show_draft()
        if section.version in diff.viewed:
            sections = diff.sheet.sections
            onward = (*sections[section.index :], *sections[: section.index])
            diff.go_to(
                next((one for one in onward if one.version not in diff.viewed), section), lines_above=1
            )

    @handles(act.OPEN_ROW)
    async def do_open_row(self) -> None:
        diff, loader = self._host.diff, self._host.loader
        row = diff.current
        if not diff.has_focus:
            diff.screen.set_focus(diff)
        elif row and row.kind is Kind.FILE and row.section and diff.range_start is None:
            diff.fold(row.section, not diff.is_folded(row.section))
        elif row and row.kind is Kind.GAP and loader.wish and diff.range_start is None:
            loader.load(loader.wish._replace(context=min(loader.wish.context * _MORE_CONTEXT, _MOST_CONTEXT)))
        elif row and (row.section or row.remark):
            await self._comments.write(on_file=False)


class _Verdicts(ReviewCommands):
    async def _is_as_shown(self) -> bool:
        """Whether the work is what the person has had in front of them. If not, they are told."""
        host = self._host
        doubt = host.hesitation()
        if not doubt and not await host.loader.catch_up(GIT_PATIENCE):
            doubt = "git has not answered, so there may be work that is not shown."
        if doubt := doubt or host.hesitation():
            host.notifier.say(f"{doubt} Nothing was done: look again, then repeat the key.", "warning")
        return not doubt

    async def _with_own_edits(self, task: Task) -> Task | None:
        loaded = self._host.loader.loaded
        return await self._commit_own_edits(self._commit) if loaded and loaded.review.has_own_edits else task

    async def _send_back(self) -> None:
        host, seen, project = self._host, self._task, self._host.session.project
        await host.loader.settled(GIT_PATIENCE)
        caution = host.hesitation()
        # The box opens even if that fails: otherwise what is typed next would run as commands.
        task = await self._with_own_edits(seen) or seen
        verb = project.verbs.get(Reject) or ("Reopen" if task.stage is Stage.DONE else "Reject")
        subject, is_note = quoted(task.title, 40), feedback_kind(project, task) is AddNote
        sending = Sending(
            "Send" if is_note else verb,
            f"Note on {subject}" if is_note else f"{verb} {subject}",
            "What must the coder change?",
            self._commit,
            lambda feedback: [feedback_change(project, task, feedback)],
            Intent(then=host.acted, caution=caution),
        )
        await host.writer.send(task.id, sending)


class VerdictCommands(_Verdicts):
    """Approving and rejecting, each with the commit that is on screen."""

    def __init__(self, host: ReviewHost, merge_again: Callable[[], None]) -> None:
        super().__init__(host)
        self._merge_again = merge_again

    @handles(act.APPROVE)
    async def do_approve(self) -> None:
        host, seen = self._host, self._task
        if not (await self._is_as_shown() and (task := await self._with_own_edits(seen))):
            return
        if task.work and task.awaits_merge and self._commit in ("", task.work.head):
            self._merge_again()
            return
        sent = host.drafts[task.id]._replace(note="")
        caution = (
            f"You have not sent {counted(len(sent.comments), 'comment')}. "
            "An approval keeps comments in its note, and no coder acts on them."
        )
        commit = task.work.head if task.work and task is not seen else self._commit
        host.controller.attempt(
            [Approve(task.id, task.revision, Feedback("", sent.comments, commit).text, commit)],
            Intent(
                then=host.acted,
                caution=caution if sent.comments else "",
                on_saved=lambda: host.writer.forget(task.id, sent),
            ),
        )

    @handles(act.REJECT)
    async def do_reject(self) -> None:
        await self._send_back()


class NoteCommands(_Verdicts):
    """In reach where a format has notes, but no rejections."""

    @handles(act.SEND_COMMENTS)
    async def do_send_comments(self) -> None:
        await self._send_back()


class DisputeCommands(_Verdicts):
    """In reach in a review that was opened from an open dispute."""

    @handles(act.SIDE_WITH_CODER)
    async def do_side_with_coder(self) -> None:
        await self._resolve(Decision.CODER)

    @handles(act.SIDE_WITH_REVIEWER)
    async def do_side_with_reviewer(self) -> None:
        await self._resolve(Decision.REVIEWER)

    @handles(act.DECIDE)
    async def do_decide(self) -> None:
        await self._resolve(Decision.CUSTOM)

    async def _resolve(self, decision: Decision) -> None:
        host, task, dispute = self._host, self._task, self._host.dispute
        if dispute is None:
            return
        await host.loader.catch_up(GIT_PATIENCE)
        workflow, is_custom = host.session.project.workflow, decision is Decision.CUSTOM
        status = workflow.done if decision is Decision.CODER else workflow.working
        effect = f", to {status}" if dispute.moves_task else ""
        sending = Sending(
            "Resolve",
            f"Resolve {'with your own decision' if is_custom else f'for the {decision}'}{effect}",
            "Your decision, for the coder to follow" if is_custom else "Notes, if any",
            self._commit,
            lambda feedback: [resolution(dispute, task, decision, feedback.text)],
            Intent(then=host.resolved, caution=host.hesitation()),
        )
        await host.writer.send(task.id, sending)
