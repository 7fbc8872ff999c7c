"""One call of an agent, with all that is kept of it: its record on the task, its transcript and the log."""

import time
from collections.abc import Callable
from pathlib import Path

from steroids_tui.model.calls import Call, CallOutcome, spending
from steroids_tui.model.changes import Change, RecordCall
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.text import quoted
from steroids_tui.model.times import format_duration
from steroids_tui.model.transcript import Event, EventKind, latest_action
from steroids_tui.project import Project
from steroids_tui.project.assignment import assignment_variables
from steroids_tui.project.checks import Stopped
from steroids_tui.project.transcripts import record_event, transcript_path
from steroids_tui.runner.agents.calling import AgentReply, call_agent
from steroids_tui.runner.agents.programs import Agent
from steroids_tui.runner.budgets import Budgets
from steroids_tui.runner.heartbeat import Heartbeat
from steroids_tui.runner.log import RunLog
from steroids_tui.runner.reset_guard import ResetGuard


class RecordedCall:
    """`project` acts for the agent. The call is recorded when it begins, so that a kill leaves its trace."""

    def __init__(
        self, project: Project, guard: ResetGuard, agent: Agent, heartbeat: Heartbeat, log: RunLog
    ) -> None:
        assert project.assignment
        self.agent = agent
        self._project, self._assignment = project, project.assignment
        self._guard, self._heartbeat, self._log = guard, heartbeat, log
        self._call = Call(self._assignment.role, agent.model, None)
        self._number = 0

    @property
    def has_begun(self) -> bool:
        return self._number > 0

    def run(self, prompt: str, folder: Path, must_end: Callable[[], bool]) -> AgentReply:
        """Calls the agent. `finish` must follow. Raises Stopped if the task is gone, or a budget is spent."""
        dollars_left = self._begin()
        role, title = self._assignment.role, quoted(self._guard.task.title, 200)
        self._log.say(f"Calling the {role} ({self.agent.model}) on {title}.")
        started = time.monotonic()
        with self._heartbeat.calling(role, has_stream=self.agent.has_stream):
            reply = call_agent(
                self.agent,
                prompt,
                folder=folder,
                variables=assignment_variables(self._assignment),
                timeout=self._project.duration("runners.agentTimeout").total_seconds(),
                dollars_left=dollars_left,
                on_event=self._take_event,
                on_output=self._take_output,
                must_end=must_end,
            )
        seconds = round(time.monotonic() - started, 1)
        self._call = self._call._replace(
            model=reply.model or self.agent.model, seconds=seconds, usage=reply.usage
        )
        self._heartbeat.add_spending(self._call)
        if spent := spending([self._call]):
            self._log.say(f"The call took {format_duration(seconds)} and {spent}.")
        return reply

    def finish(self, outcome: CallOutcome, failure: str = "") -> None:
        """Records how the call has ended. It may be judged again, once its work has been looked at."""
        if outcome == self._call.outcome:
            return
        self._call = self._call._replace(outcome=outcome)
        if failure:
            record_event(self._transcript, Event(EventKind.ERROR, f"The {self._call.role} {failure}."))

        def choose(snapshot: Snapshot) -> list[Change]:
            # State that has gone back is left as it is, for the person to restore.
            if (
                self._guard.what_went_backwards(self._project, snapshot)
                or self._project.last_saved().lost_files()
            ):
                return []
            return [RecordCall(self._guard.task.id, self._call, self._number)]

        self._project.apply(choose, partly=True)

    def _begin(self) -> float | None:
        """Records the call, and returns what it may spend. Others may have spent much during the set-up."""
        task_id, left = self._guard.task.id, None
        self._call = self._call._replace(started_at=self._project.clock())

        def choose(snapshot: Snapshot) -> list[Change]:
            nonlocal left
            budgets = Budgets(self._project, snapshot)
            if not self._guard.is_held(snapshot) or budgets.day_pause():
                raise Stopped("The call is no longer wanted.")
            left = budgets.dollars_left(snapshot.tasks[task_id])
            return [RecordCall(task_id, self._call)]

        self._number = len(self._project.apply(choose).snapshot.tasks[task_id].calls)
        self._transcript = transcript_path(self._project.root, task_id, self._number, self._call)
        record_event(self._transcript, None)
        return left

    def _take_event(self, event: Event) -> None:
        record_event(self._transcript, event)
        if self.agent.has_stream:
            self._log.show(event)
        self._heartbeat.note_action(latest_action(event))

    def _take_output(self, data: bytes) -> None:
        (self._log.write_stream if self.agent.has_stream else self._log.write)(data)
        self._heartbeat.note_output()
