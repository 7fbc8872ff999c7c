"""Ticking off what the models have approved. It changes no task, so it works in every project."""

from collections.abc import Callable, Sequence

from steroids_tui.config import action_table as act
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import counted, quoted
from steroids_tui.ui.input.dispatch import Commands, handles
from steroids_tui.ui.state.jobs import JobRunner, Write
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.views.tasks.targets import TaskHost


class TickCommands(Commands):
    """In reach while the models' approvals are in view. `listed` gives all of those, and `ticked` is told."""

    def __init__(
        self,
        session: ProjectSession,
        notifier: Notifier,
        jobs: JobRunner,
        host: TaskHost,
        listed: Callable[[], Sequence[Task]],
        ticked: Callable[[], None],
    ) -> None:
        self._session, self._notifier, self._jobs = session, notifier, jobs
        self._host, self._listed, self._ticked = host, listed, ticked

    def _has_task(self) -> bool:
        return self._host.current_task is not None

    @handles(act.TICK_OFF, offered=_has_task)
    async def do_tick_off(self) -> None:
        task = self._host.current_task
        if not self._host.marked_tasks and (hesitation := self._host.hesitation()):
            self._notifier.say(f"{hesitation} Nothing was done: look again, then repeat the key.", "warning")
        else:
            await self._tick(self._host.marked_tasks or ([task] if task else []))

    @handles(act.TICK_OFF_ALL, offered=_has_task)
    async def do_tick_off_all(self) -> None:
        await self._tick(self._listed())

    async def _tick(self, tasks: Sequence[Task]) -> None:
        session = self._session
        if not (tasks := [task for task in tasks if session.seen_approvals.lists(task)]):
            self._notifier.say("There is no model's approval here to tick off.")
            return
        try:
            # As a write that cannot be undone, so that the undo key does not take back something older.
            await self._jobs.run(session.tick_off(tasks), writes=Write("Ticking off"))
        except SteroidsError as error:
            self._notifier.alert("It will be listed again after a restart", error.explanation)
        self._notifier.report(
            f"Ticked off {counted(len(tasks), 'task') if tasks[1:] else quoted(tasks[0].title)}"
        )
        self._ticked()
