"""Disputes, with the two positions side by side and the task's history."""

from collections.abc import Hashable, Iterator
from datetime import datetime

from textual import on
from textual.app import ComposeResult
from textual.containers import Container
from textual.message import Message
from textual.strip import Strip

from steroids_tui.config import action_table as act
from steroids_tui.model.changes import Change, OpenDispute, SetPosition
from steroids_tui.model.comments import without_code
from steroids_tui.model.disputes import MINOR, SYSTEM, Decision, Dispute, Side
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import quoted
from steroids_tui.model.times import format_age, format_ago
from steroids_tui.services.disputes import resolution
from steroids_tui.ui.dialogs.fields import Field, Form, Values
from steroids_tui.ui.dialogs.reader import hanging
from steroids_tui.ui.input.dispatch import handles
from steroids_tui.ui.input.keys import key_of
from steroids_tui.ui.state.changes import ChangeController
from steroids_tui.ui.state.intents import Intent
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.views.base import DisputeWanted, ProjectView, ReviewWanted
from steroids_tui.ui.views.prompts import ask, ask_for_answer, show_transcript
from steroids_tui.ui.views.tasks.detail import audit_page
from steroids_tui.ui.widgets.drawing.lines import BLANK, Line, column, fit, joined, wrap
from steroids_tui.ui.widgets.drawing.themes import ThemeStyles
from steroids_tui.ui.widgets.line_list import CursorMoved, LineList, RowOpened
from steroids_tui.ui.widgets.text_pane import Page, TextPane, remark

_TALLEST_LIST = 10
_KIND_WIDTH = 8


class DisputeList(LineList[Dispute]):
    """The disputes: questions, stale ones, open ones, then resolved ones."""

    def __init__(self, session: ProjectSession) -> None:
        super().__init__("Disputes", id="disputes")
        self._session = session
        self.kind_width = _KIND_WIDTH

    def key_of(self, row: Dispute) -> Hashable:
        return row.id

    def in_order(self) -> list[Dispute]:
        def rank(dispute: Dispute) -> tuple[bool, bool, bool, float]:
            time = dispute.created_at if dispute.is_open else dispute.resolved_at
            return (
                not dispute.is_open,
                dispute.is_open and not dispute.is_question,
                dispute.is_open and dispute.type == MINOR,
                _seconds(time, dispute.is_open),
            )

        return sorted(self._session.snapshot.disputes.values(), key=rank)

    def draw_row(self, row: Dispute, index: int, width: int) -> Line:
        task, now = self._session.snapshot.tasks.get(row.task_id), self._session.now
        if row.is_open:
            role = "error" if row.moves_task else "warning"
            glyph, state = (
                "?" if row.is_question else "▲",
                "stale" if row.is_stale(now, self._session.project.dispute_timeout) else "open",
            )
        else:
            glyph, state, role = "✓", "answered" if row.is_question else "resolved", "success"
        title = (task.title if task else "A deleted task", "" if row.is_open else "muted")
        age = format_age(row.created_at if row.is_open else row.resolved_at, now)
        right = [
            (f"  {column(row.cause or row.type, self.kind_width)}", "muted"),
            (f" {column(state, 8)}", role),
            (f" {age:>4}", "muted"),
        ]
        return fit([(f" {glyph} ", role), title, (f"  {row.reason}", "muted")], right, width)


def _seconds(time: datetime | None, oldest_first: bool) -> float:
    return 0.0 if time is None else time.timestamp() * (1 if oldest_first else -1)


class DisputesView(ProjectView):
    """The list of disputes, and the current one's positions and history."""

    def __init__(self, session: ProjectSession, notifier: Notifier, controller: ChangeController) -> None:
        super().__init__(session)
        self._notifier = notifier
        self._controller = controller
        self.dispute_list = DisputeList(session)
        self.positions = {side: TextPane(side.capitalize(), id=side.value) for side in Side}
        self.case = TextPane("History", id="case")
        self.columns = [[self.dispute_list], *([pane] for pane in self.positions.values()), [self.case]]
        # The open dispute whose review was opened last, and its place in the list then.
        self._in_review: tuple[str, int] | None = None

    def compose(self) -> ComposeResult:
        yield self.dispute_list
        yield Container(*self.positions.values(), id="positions")
        yield self.case

    def enter(self, wish: Message | None) -> None:
        super().enter(wish)
        if isinstance(wish, DisputeWanted):
            self.dispute_list.move_to_key(wish.dispute_id)
            self.focus_pane(self.dispute_list)
            if self._in_review and self._in_review[0] == wish.dispute_id and not self._is_open():
                self._move_to_open(self._in_review[1])
        self._in_review = None

    def _is_open(self) -> bool:
        return bool(self.dispute_list.current and self.dispute_list.current.is_open)

    def refresh_view(self) -> None:
        disputes = self.dispute_list.in_order()
        self.dispute_list.empty_text = (
            "No disputes. When a coder and a reviewer cannot agree, both positions appear here for you to "
            f"settle. Press {key_of(act.DISPUTE)} on a task to open one."
            if self.session.project.can(OpenDispute)
            else f"A {self.session.project.format_title} project has no disputes."
        )
        self.dispute_list.kind_width = max([_KIND_WIDTH, *(len(one.cause) for one in disputes)])
        self.dispute_list.set_rows(disputes)
        self.dispute_list.styles.height = min(max(len(disputes), 3), _TALLEST_LIST) + 2
        open_count = sum(dispute.is_open for dispute in disputes)
        self.dispute_list.set_subtitle(
            f"{open_count:,} open, {len(disputes) - open_count:,} resolved" if disputes else ""
        )
        self._show_current()

    def _is_zoomed(self) -> bool:
        return self.has_class("-zoomed")

    @handles(act.BACK, offered=_is_zoomed)
    def do_back(self) -> None:
        if not self.step_back():
            self.return_to_tasks()

    def _has_task(self) -> bool:
        return self._disputed_task() is not None

    @on(RowOpened)
    @handles(act.REVIEW, offered=_has_task)
    def do_review(self) -> None:
        if (dispute := self.dispute_list.current) and (task := self._disputed_task()):
            self._in_review = (dispute.id, self.dispute_list.cursor) if dispute.is_open else None
            self.post_message(ReviewWanted(task.id, [task.id], DisputeWanted(dispute.id)))

    def _has_calls(self) -> bool:
        task = self._disputed_task()
        return bool(task and task.calls)

    @handles(act.TRANSCRIPT, offered=_has_calls)
    def do_transcript(self) -> None:
        show_transcript(self.app, self.session, self._notifier, self._disputed_task())

    def _awaits_answer(self) -> bool:
        dispute = self.dispute_list.current
        return dispute is not None and dispute.is_open and dispute.is_question

    @handles(act.ANSWER, offered=_awaits_answer)
    def do_answer(self) -> None:
        self._resolve(Decision.CUSTOM)

    def answer_or_leave(self) -> None:
        """Open the answer box for somebody who has come only for that, so that closing it goes back."""
        if question := self._open_dispute():
            task, intent = self._disputed_task(), self._to_next_open()
            ask_for_answer(self.app, self._controller, question, task, intent, self.return_to_tasks)

    def _can_retry(self) -> bool:
        dispute = self.dispute_list.current
        is_a_runners = dispute is not None and dispute.is_open and dispute.type == SYSTEM
        return is_a_runners and self._has_task() and self.session.project.why_no_runner() is None

    @handles(act.RETRY, offered=_can_retry)
    def do_retry(self) -> None:
        if not (dispute := self._open_dispute()):
            return
        if self._can_retry():
            retry = resolution(dispute, self._disputed_task(), Decision.RETRY, "")
            self._controller.attempt([retry], self._to_next_open())
        elif refusal := self.session.project.why_no_runner():
            self._notifier.complain(refusal)
        else:
            self._notifier.say("Only what a runner has given up on can be tried again.")

    def _has_sides(self) -> bool:
        dispute = self.dispute_list.current
        return dispute is not None and dispute.is_open and not dispute.is_question

    @handles(act.SIDE_WITH_CODER, offered=_has_sides)
    def do_side_with_coder(self) -> None:
        self._resolve(Decision.CODER)

    @handles(act.SIDE_WITH_REVIEWER, offered=_has_sides)
    def do_side_with_reviewer(self) -> None:
        self._resolve(Decision.REVIEWER)

    @handles(act.DECIDE, offered=_has_sides)
    def do_decide(self) -> None:
        self._resolve(Decision.CUSTOM)

    @handles(act.POSITIONS, offered=_has_sides)
    def do_positions(self) -> None:
        dispute = self._open_dispute()
        if dispute is None:
            return
        # The side that has not spoken comes first, since that is nearly always the one to fill in.
        sides = sorted(Side, key=lambda side: bool(dispute.position(side)))
        fields = [
            Field(side.value, side.capitalize(), dispute.position(side), multiline=True) for side in sides
        ]
        form = Form(f"Positions on {self._subject()}", "Save", fields)

        def build(values: Values) -> list[Change]:
            changes: list[Change] = []
            seen = dispute
            for name, position in (form.changed(values) or {Side.CODER: dispute.coder_position}).items():
                changes.append(SetPosition(dispute.id, seen.revision, Side(name), position))
                seen = seen._replace(**{f"{name}_position": position.strip()})  # type: ignore[arg-type]
            return changes

        ask(self.app, self._controller, ("positions", dispute.id), form, build)

    @on(CursorMoved)
    def _show_current(self) -> None:
        dispute, task = self.dispute_list.current, self._disputed_task()
        for pane, (title, page) in zip(self.positions.values(), self._two_panes(dispute, task), strict=True):
            pane.set_title(title)
            pane.show(page, dispute and dispute.id)
        self.case.set_title(f"History · {task.title}" if task else "History")
        self.case.show(
            self._case_page(dispute, task) if dispute else remark("The task's history appears here."),
            dispute and dispute.id,
        )

    def _open_dispute(self) -> Dispute | None:
        """The dispute under the cursor. If it is not an open one, the person is told so instead."""
        dispute = self.dispute_list.current
        if dispute and dispute.is_open:
            return dispute
        self._notifier.say("This dispute is resolved already." if dispute else "There is no dispute here.")
        return None

    def _disputed_task(self) -> Task | None:
        dispute = self.dispute_list.current
        return self.session.snapshot.tasks.get(dispute.task_id) if dispute else None

    def _subject(self) -> str:
        task = self._disputed_task()
        return quoted(task.title, 40) if task else "a deleted task"

    def _resolve(self, decision: Decision) -> None:
        dispute, task, workflow = (
            self._open_dispute(),
            self._disputed_task(),
            self.session.project.workflow,
        )
        if dispute is None:
            return
        if dispute.is_question:  # Whichever key was pressed: there is nobody to side with.
            ask_for_answer(self.app, self._controller, dispute, task, self._to_next_open())
            return
        status = workflow.done if decision is Decision.CODER else workflow.working
        effect = f"The task goes to {status}." if dispute.moves_task and task else "No task moves."
        if dispute.moves_task and task and task.has_unmerged_work and decision is Decision.CODER:
            effect = f"The task is merged, and then goes to {status}."
        custom = decision is Decision.CUSTOM
        form = Form(
            f"{'Decide' if custom else f'For the {decision}:'} {self._subject()}",
            "Resolve",
            [
                Field(
                    "notes",
                    "",
                    placeholder="Your decision, for the coder to follow" if custom else "Notes, if any",
                    multiline=True,
                )
            ],
            intro=effect,
        )

        def build(values: Values) -> list[Change]:
            return [resolution(dispute, task, decision, values["notes"])]

        ask(self.app, self._controller, ("resolve", dispute.id), form, build, self._to_next_open())

    def _to_next_open(self) -> Intent:
        place = self.dispute_list.cursor
        return Intent(then=lambda _plan: self._move_to_open(place))

    def _move_to_open(self, place: int) -> None:
        if open_count := sum(one.is_open for one in self.dispute_list.rows):
            self.dispute_list.move_to(min(place, open_count - 1))

    def _two_panes(self, dispute: Dispute | None, task: Task | None) -> list[tuple[str, Page]]:
        """The title and the page of each. Only a disagreement has two positions."""
        if dispute is None or _has_positions(dispute):
            return [(side.capitalize(), _position_page(dispute, side)) for side in Side]
        reason, decided = (
            _text_page(dispute.reason),
            _text_page(dispute.resolution_notes or _outcome(dispute)),
        )
        if dispute.is_question:
            advice = remark(f"Press {key_of(act.ANSWER)} to answer. The coder then goes on where it stopped.")
            return [("Question", reason), ("Answer", advice if dispute.is_open else decided)]
        ways = [
            ([(f"{key_of(action):<8}", "primary")], [(words, "")]) for action, words in self._ways_on(task)
        ]
        second = ("What you can do", hanging(lambda: ways)) if dispute.is_open else ("Decision", decided)
        return [("What happened", reason), second]

    def _ways_on(self, task: Task | None) -> Iterator[tuple[act.Action, str]]:
        if task and self._can_retry():
            is_in_review = task.status == self.session.project.workflow.review
            yield act.RETRY, "Go on to the review" if is_in_review else "Let the coder go on"
        yield act.DECIDE, "Tell the coder what to do"
        yield act.SIDE_WITH_CODER, "Accept the work as it is"
        if self._has_calls():
            yield act.TRANSCRIPT, "Read what the agents did"

    def _case_page(self, dispute: Dispute, task: Task | None) -> Page:
        now, offer = self.session.now, ""
        if task and self._can_retry() and _has_positions(dispute):
            what = (
                "its review tried again"
                if task.status == self.session.project.workflow.review
                else "the coder go on"
            )
            offer = f"Press {key_of(act.RETRY)} to have {what}."
        history = audit_page(self.session, task) if task else remark("The task has been deleted.")

        def page(styles: ThemeStyles, width: int) -> list[Strip]:
            opened = f"opened {_by(dispute.created_by, dispute.created_at, now)}"
            kind = "A question" if dispute.is_question else "Handed to you"
            reason = dispute.reason if _has_positions(dispute) else kind
            lines = wrap(joined([(reason, "bold"), (opened, "muted")]), styles, width)
            if offer:
                lines += wrap([(offer, "warning")], styles, width)
            if not dispute.is_open:
                who = _by(dispute.resolved_by, dispute.resolved_at, now)
                lines += wrap([(f"{_outcome(dispute)} {who}.", "success")], styles, width)
                if dispute.resolution_notes and _has_positions(dispute):
                    lines += _text_page(dispute.resolution_notes)(styles, width)
            return [*lines, BLANK, *history(styles, width)]

        return page


def _has_positions(dispute: Dispute) -> bool:
    """False for a question, and where a runner has given up without any agent having taken a side."""
    return not dispute.is_question and (dispute.type != SYSTEM or any(map(dispute.position, Side)))


def _outcome(dispute: Dispute) -> str:
    if dispute.is_question:
        return "Answered"
    is_custom = dispute.resolution == Decision.CUSTOM
    return "Resolved with a custom decision" if is_custom else f"Resolved for the {dispute.resolution}"


def _by(signature: str, time: datetime | None, now: datetime) -> str:
    return f"by {signature.removeprefix('human:') or 'somebody'} {format_ago(time, now)}"


def _text_page(text: str) -> Page:
    return lambda styles, width: wrap([(without_code(text), "")], styles, width)


def _position_page(dispute: Dispute | None, side: Side) -> Page:
    if dispute is None:
        return remark(f"The {side}'s position appears here.")
    if position := dispute.position(side):
        return _text_page(position)
    advice = f" Press {key_of(act.POSITIONS)} to add it." if dispute.is_open else ""
    return remark(f"No position is recorded.{advice}")
