"""Reviewing a task: its diff with the evidence around it, and verdicts that name the commit seen."""

from functools import partial
from typing import NamedTuple

from steroids_tui.model.changes import AddNote, Approve, Change, Reject
from steroids_tui.model.comments import Draft, Feedback, read_feedback
from steroids_tui.model.diffs import DiffScope, Work, WorkQuery
from steroids_tui.model.errors import BadArguments, SteroidsError
from steroids_tui.model.evidence import Account, Concern, account_of, concerns_of
from steroids_tui.model.lookup import find_task
from steroids_tui.model.tasks import ActorKind, Stage, Task
from steroids_tui.model.text import counted, file_list, quoted
from steroids_tui.model.undone import standing, void_places
from steroids_tui.project import Project
from steroids_tui.services.changes import Operation
from steroids_tui.services.own_edits import with_own_edits
from steroids_tui.services.tasks import TaskResult, change_task

_SHORTEST_COMMIT = 7


class NoDiff(SteroidsError):
    """git cannot tell what a task has changed."""

    code = "NO_DIFF"


class Review(NamedTuple):
    """All that is shown to judge a task by."""

    work: Work
    account: Account
    concerns: list[Concern]
    # Whether what is not committed is the person's, in the task's own worktree.
    has_own_edits: bool = False

    @property
    def judged(self) -> object:
        """What a verdict is about. It stays the same from one scope to the next."""
        work = self.work
        own = work.uncommitted.files if work.uncommitted and self.has_own_edits else []
        return work.head, work.commits, [(file.path, file.version) for file in (*work.net, *own)]


def load_review(project: Project, task: Task, scope: DiffScope = DiffScope.NET, context: int = 3) -> Review:
    """If git fails, the work's remark says so."""
    account = account_of(standing(project.history(task)), project.workflow)
    work = project.work(task, WorkQuery(scope, account.last_review, context, task.stage is not Stage.DONE))
    commands = [check["run"] for check in project.config.get("runners.checks") or []]
    if is_handed_in := task.has_unmerged_work and task.stage is Stage.REVIEW and bool(work.head):
        work = with_own_edits(project, task, work, context)
    return Review(
        work, account, concerns_of(work.net, commands), is_handed_in and work.uncommitted is not None
    )


def known_review(project: Project, task: Task, scope: DiffScope) -> Review:
    """As `load_review`, but raises NoDiff where an empty diff would be taken for no change."""
    review = load_review(project, task, scope)
    if review.work.is_unknown:
        raise NoDiff(review.work.remark)
    return review


def uncommitted_warnings(work: Work) -> list[str]:
    own = (
        [f"Not committed: {file_list([file.path for file in work.uncommitted.files])}."]
        if work.uncommitted
        else []
    )
    others = counted(work.other_uncommitted, "other file" if work.net else "file")
    return [
        *own,
        *([f"Uncommitted changes in {others} are not in this diff."] if work.other_uncommitted else []),
    ]


def feedback_kind(project: Project, task: Task) -> type[Reject] | type[AddNote]:
    """What carries a review to the coder: a rejection or, where there can be none, a note."""
    can_reject = project.can(Reject) and task.stage not in (Stage.TODO, Stage.DOING)
    return AddNote if project.can(AddNote) and not can_reject else Reject


def feedback_change(project: Project, task: Task, feedback: Feedback) -> Change:
    if feedback_kind(project, task) is AddNote:
        return AddNote(task.id, feedback.text)
    return Reject(task.id, task.revision, feedback.text, feedback.commit)


def with_undone_review(project: Project, task: Task, draft: Draft) -> Draft:
    """The draft, with the words of a review that the person has just sent and then undone."""
    history = project.history(task)
    void = void_places(history)
    if draft.restored_at == len(history) or not {len(history) - 1, len(history) - 2} <= void:
        return draft
    entry = history[-2]
    feedback = read_feedback(entry.notes)
    if entry.actor.kind is not ActorKind.HUMAN or not feedback.comments:
        return draft
    note = feedback.note if entry.status == project.workflow.working and entry.verdict else ""
    return draft.after(Draft(), Draft(draft.note or note, feedback.comments, restored_at=len(history)))


def reject(operation: Operation, name: str, notes: str) -> TaskResult:
    """Sends a task back, and records its newest commit for the next round to be compared with."""
    project = operation.project
    operation.on_snapshot(snapshot := project.load())
    task = find_task(snapshot, name)
    return change_task(operation, task.id, partial(Reject, notes=notes, commit=project.work(task).head))


def approve_commit(operation: Operation, name: str, commit: str, notes: str) -> TaskResult:
    """Approves a task, unless it has a commit that is newer than the one named."""
    project, commit = operation.project, commit.strip().lower()
    if len(commit) < _SHORTEST_COMMIT:
        raise BadArguments(
            f"{quoted(commit)} is not a commit's id.", f"Give {_SHORTEST_COMMIT} characters or more."
        )
    operation.on_snapshot(snapshot := project.load())
    task = find_task(snapshot, name)
    head = project.work(task).head
    if not head.startswith(commit):
        project.require_newest(task, commit)
    return change_task(operation, task.id, partial(Approve, notes=notes, commit=head))
