"""What stands above a task's notes and spec: its checks, its size and cost, and what the agents said."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from textual.strip import Strip

from steroids_tui.config import action_table as act
from steroids_tui.model.calls import format_money, total_cost
from steroids_tui.model.comments import find_lines
from steroids_tui.model.diffs import Work, short_commit
from steroids_tui.model.disputes import Dispute, Side
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.evidence import Account, account_of
from steroids_tui.model.markup import as_paragraph
from steroids_tui.model.tasks import ActorKind, AuditEntry, Stage, Task, Verdict
from steroids_tui.model.text import counted, plain_text, quoted
from steroids_tui.model.times import format_ago
from steroids_tui.model.undone import standing
from steroids_tui.project.checks import check_output
from steroids_tui.services.review import Review
from steroids_tui.ui.input.keys import key_of
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.views.review.drawing import line_counts
from steroids_tui.ui.views.tasks.detail import detail_page, heading
from steroids_tui.ui.widgets.drawing.lines import BLANK, Line, Span, joined, wrap
from steroids_tui.ui.widgets.drawing.task_text import history_lines
from steroids_tui.ui.widgets.drawing.themes import ThemeStyles
from steroids_tui.ui.widgets.text_pane import Page

SPEC_LINES = 3000
_MOST_FLAGS = 6
# Longer words are cut here, and stand whole among the notes.
_LONGEST_WORDS = 400
_OUTPUT_LINES = 1000

Fact = tuple[str, Line]


def brief_page(session: ProjectSession, task: Task, review: Review | None, dispute: Dispute | None) -> Page:
    """The evidence, the task, its notes and its spec. `review` is None until git has answered."""
    project, now = session.project, session.now

    def page(styles: ThemeStyles, width: int) -> list[Strip]:
        history = standing(project.history(task))
        account = account_of(history, project.workflow)
        facts = [
            *_checks(
                task, review, are_set=bool(project.uses_our_runner and project.config.get("runners.checks"))
            ),
            *_change(task, review),
            *(_flags(review) if review else ()),
            *(_positions(dispute) if dispute else ()),
            *(_comments(review) if review else ()),
            *_words(account, now),
        ]
        whole = [
            one
            for one in (_closing(account), None if account.is_verdict_old else account.verdict)
            if one and len(one.notes) <= _LONGEST_WORDS
        ]
        said = [one for one in history if (one.notes or one.verdict) and not _is_among(one, whole)]

        def notes(styles: ThemeStyles, width: int) -> list[Strip]:
            rejected = any(entry.verdict is Verdict.REJECTED for entry in said)
            title = heading("Earlier rejections and notes" if rejected else "Notes", styles, width)
            return [BLANK, title, *history_lines(said, project.workflow, now, styles, width)] if said else []

        top = [
            strip for label, line in facts for strip in wrap(line, styles, width, [(f"{label:<10}", "muted")])
        ]
        rest = detail_page(session, task, between=notes, spec_lines=SPEC_LINES, says_why=not dispute)
        return [*top, *([BLANK] if len(top) > 1 else []), *rest(styles, width)]

    return page


def output_page(root: Path, task: Task) -> Page:
    """The end of each check's output, those that failed first."""

    def page(styles: ThemeStyles, width: int) -> list[Strip]:
        lines: list[Strip] = []
        for check in sorted(task.checks, key=lambda one: one.passed):
            title = f"{check.name} {'passed' if check.passed else 'failed'} in {_seconds(check.seconds)}"
            lines += [*([BLANK] if lines else []), heading(title, styles, width)]
            try:
                output = check_output(root, task.id, check.name)
            except SteroidsError as error:
                lines += wrap([(error.message, "error")], styles, width)
                continue
            if output is None:
                lines += wrap([("Its output is not kept on this machine.", "muted")], styles, width)
                continue
            command, *printed = output.rstrip().split("\n")
            left_out = len(printed) - _OUTPUT_LINES
            lines += wrap([(command, "bold")], styles, width)
            lines += (
                wrap([(f"… {counted(left_out, 'earlier line')}", "muted")], styles, width)
                if left_out > 0
                else []
            )
            for line in printed[-_OUTPUT_LINES:]:
                lines += wrap([(plain_text(line), "")], styles, width)
        return lines

    return page


def news_of(before: Review, now: Review) -> str:
    """What has become of the work since it was shown."""
    known = {commit.id for commit in before.work.commits}
    if not (new := [commit for commit in now.work.commits if commit.id not in known]):
        return "Its code changed while you were reading."
    newest = f"{short_commit(new[-1].id)} {quoted(new[-1].subject)}"
    what = f"{counted(len(new), 'new commit')}, up to {newest}" if new[1:] else f"A new commit, {newest}"
    return f"{what}, came in while you were reading."


def _checks(task: Task, review: Review | None, *, are_set: bool) -> Iterator[Fact]:
    results: list[Span] = []
    for one in task.checks:
        mark, role = ("✓", "success") if one.passed else ("✗", "error bold")
        results += [(f"{mark} {one.name}", role), (f" {_seconds(one.seconds)}  ", "muted")]
    if results:
        yield "Checks", [*results, (key_of(act.CHECK_OUTPUT), "primary"), (" Output", "muted")]
        if review and _is_newer_than_checks(task, review):
            yield "", [(f"They ran before {short_commit(review.work.head)}, the newest commit.", "warning")]
    elif are_set and not _is_reopened(task):
        later = " They run before it is merged." if task.has_unmerged_work else ""
        yield "Checks", [(f"Not run on this work.{later}", "warning")]


def _is_reopened(task: Task) -> bool:
    """Whether its work was merged, and the results of the checks have gone with its completion."""
    return (
        bool(task.work and task.work.merged_as and not task.work.is_unmerged) and task.stage is not Stage.DONE
    )


def _is_newer_than_checks(task: Task, review: Review) -> bool:
    work, hand_in = review.work, review.account.hand_in
    if task.work:
        return task.work.is_unmerged and work.head not in ("", task.work.head) and bool(task.work.head)
    newest = work.commits[-1].committed if work.commits else None
    return bool(newest and hand_in and hand_in.time and newest > hand_in.time)


def _seconds(seconds: float) -> str:
    if seconds >= 100:
        return f"{seconds // 60:.0f} min {seconds % 60 // 1:.0f} s"
    return f"{seconds:g} s" if seconds else "<0.1 s"


def _change(task: Task, review: Review | None) -> Iterator[Fact]:
    work, cost = review.work if review else Work(), total_cost(task.calls)
    size: list[Span] = []
    if work.net:
        counts = line_counts(sum(file.added for file in work.net), sum(file.removed for file in work.net))
        size = [(counted(len(work.net), "file"), ""), *counts]
    behind = f"{work.behind:,} behind {work.target}" if work.behind else ""
    rest = joined([(counted(len(work.commits), "commit") if work.commits else "", ""), (behind, "warning")])
    if size or rest:
        yield "Change", [*size, (" · " if size and rest else "", "faint"), *rest]
    if cost is not None:
        unpriced = sum(call.usage.cost_usd is None for call in task.calls)
        calls = f" in {counted(len(task.calls), 'call')}{f', {unpriced:,} with no price' if unpriced else ''}"
        yield "Cost", [(format_money(cost), ""), (calls, "muted")]


def _flags(review: Review) -> Iterator[Fact]:
    work = review.work
    flags = [(one.what, one.path) for one in review.concerns]
    flags[:0] = [("not committed", file.path) for file in work.uncommitted.files] if work.uncommitted else []
    lines: list[Line] = [[(f"▲ {what}  ", "warning"), (path, "")] for what, path in flags[:_MOST_FLAGS]]
    if len(flags) > _MOST_FLAGS:
        lines.append([(f"and {len(flags) - _MOST_FLAGS:,} more, which the diff marks", "muted")])
    if work.other_uncommitted:
        others = counted(work.other_uncommitted, "other file" if work.net else "file")
        key = (f"  {key_of(act.WORKING_TREE)}", "primary")
        lines.append([("▲ not committed  ", "warning"), (others, ""), key, (" Show", "muted")])
    for index, line in enumerate(lines):
        yield "" if index else "Look at", line


def _comments(review: Review) -> Iterator[Fact]:
    if comments := [comment for comment, _ in review.account.comments]:
        files = {file.path: file for file in review.work.net}
        same = sum(one.path in files and bool(find_lines(one, files[one.path])) for one in comments)
        yield (
            "Comments",
            [
                (f"{len(comments):,} sent", ""),
                (f", {same:,} on code that has not changed" if same else "", "warning"),
                (f"  {key_of(act.NEXT_COMMENT)}", "primary"),
                (" Next", "muted"),
            ],
        )


def _positions(dispute: Dispute) -> Iterator[Fact]:
    yield "Dispute", [(dispute.reason, "error")]
    for side in Side:
        if (position := dispute.position(side)) and position != dispute.reason:
            yield "", [(f"The {side}: ", "muted"), (position, "")]
    yield "", [(key_of(act.OPEN_ROW), "primary"), (" comments on a line of the diff.", "muted")]


def _words(account: Account, now: datetime) -> Iterator[Fact]:
    if closing := _closing(account):
        yield "Coder", [(_cut(closing.notes), "")]
    if (entry := account.verdict) and entry.verdict:
        what, who = entry.verdict.capitalize(), f" ({origin_of(entry, now)})"
        if account.is_verdict_old:
            yield "Reviewer", [(f"{what} an earlier version{who}", "muted")]
        else:
            role = "success" if entry.verdict is Verdict.APPROVED else "error"
            yield (
                "Reviewer",
                [(what, role), (who + ": " * bool(entry.notes), "muted"), (_cut(entry.notes), "")],
            )


def origin_of(entry: AuditEntry, now: datetime) -> str:
    return f"{entry.actor.name}, {format_ago(entry.time, now)}" if entry.time else entry.actor.name


def _closing(account: Account) -> AuditEntry | None:
    entry = account.hand_in
    return entry if entry and entry.notes and entry.actor.kind is not ActorKind.HUMAN else None


def _cut(text: str) -> str:
    """As one paragraph, since agents' headings and lists would push the rest off a small screen."""
    words = as_paragraph(text[:_LONGEST_WORDS])
    return words if len(text) <= _LONGEST_WORDS else f"{words}… (the rest is below)"


def _is_among(entry: AuditEntry, shown: list[AuditEntry]) -> bool:
    return any(
        (one.time, one.actor) == (entry.time, entry.actor)
        and entry.notes.endswith(one.notes)
        and entry.status == one.status
        for one in shown
    )
