"""The actions on a task that only some formats have."""

from steroids_tui.config import action_table as act
from steroids_tui.model.changes import (
    AddNote,
    Assign,
    ResetRejections,
    RestartTask,
    SetBlockedReason,
    Skip,
    StopTask,
)
from steroids_tui.model.text import quoted
from steroids_tui.ui.asking import ask
from steroids_tui.ui.dialogs.picker import Option, Picker
from steroids_tui.ui.dispatch import handles
from steroids_tui.ui.intents import Intent
from steroids_tui.ui.tasks import forms
from steroids_tui.ui.tasks.targets import TargetedCommands


class OptionalCommands(TargetedCommands):
    """The actions on a task that only some formats have."""

    @handles(act.RESET_REJECTIONS)
    def do_reset_rejections(self) -> None:
        self._at_once(ResetRejections, "Reset the rejections of", "Reset the rejections of")

    @handles(act.RESTART_TASK)
    def do_restart_task(self) -> None:
        self._at_once(RestartTask, "Restart", "Restarted")

    @handles(act.STOP_TASK)
    def do_stop_task(self) -> None:
        self._at_once(StopTask, "Stop", "Stopped")

    @handles(act.SKIP)
    def do_skip(self) -> None:
        caution = self._host.hesitation()
        if tasks := self._targets():
            ask(
                self._app,
                self._controller,
                ("skip", tasks[0].id),
                forms.skip(self._subject(tasks)),
                lambda values: [
                    Skip(task.id, task.revision, values["notes"], values["extent"] == "partly")
                    for task in tasks
                ],
                self._intent("Skip", "Skipped", caution=caution),
            )

    @handles(act.NOTE)
    def do_note(self) -> None:
        caution, task = self._host.hesitation(), self._host.current_task
        form = forms.one_text(
            "Note", f"on {quoted(task.title, 40)}" if task else "", "What should the agents know?"
        )
        task_id = task.id if task else None
        ask(
            self._app,
            self._controller,
            ("note", task_id),
            form,
            lambda values: [AddNote(task_id, values["notes"])],
            Intent(caution=caution),
        )

    @handles(act.ASSIGN)
    def do_assign(self) -> None:
        caution = self._host.hesitation()
        if tasks := self._targets():
            known = {task.assignee for task in self._session.snapshot.tasks.values()}
            known |= {seen.runner.name for seen in self._session.runners.sightings}
            options = [
                *(Option(name, name) for name in sorted(known - {""})),
                Option("", "Nobody", role="muted"),
            ]

            def chosen(option: Option[str] | None) -> None:
                if option:
                    changes = [Assign(task.id, task.revision, option.value) for task in tasks]
                    self._controller.attempt(
                        changes, self._intent("Assign", "Assigned", f" to {option.label}", caution)
                    )

            self._app.push_screen(
                Picker(f"Assign {self._subject(tasks)} to", options, tasks[0].assignee), chosen
            )

    @handles(act.BLOCKED_REASON)
    def do_blocked_reason(self) -> None:
        caution = self._host.hesitation()
        if task := self._single():
            ask(
                self._app,
                self._controller,
                ("blocked", task.id),
                forms.blocked_reason(task),
                lambda values: [SetBlockedReason(task.id, task.revision, values["reason"])],
                Intent(caution=caution),
            )
