"""The actions on a task, or on the marked ones, wherever a task is in view."""

from typing import Any

from textual.app import App

from steroids_tui.config import action_table as act
from steroids_tui.model.changes import (
    Approve,
    Assign,
    Change,
    DeleteTask,
    DiscardWork,
    EditTask,
    MoveTask,
    OpenDispute,
    PushTask,
    RebaseTask,
    Reject,
    ResetRejections,
    RestartTask,
    RetryMerge,
    RevertWork,
    SetBlockedReason,
    SetStatus,
    Skip,
    StopTask,
)
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.runners import abandoned_tasks, only_the_dead_hold
from steroids_tui.model.tasks import NO_SECTION, Stage
from steroids_tui.model.text import clean_line, counted, quoted
from steroids_tui.ui.dialogs.editor import edit_file
from steroids_tui.ui.dialogs.fields import Values
from steroids_tui.ui.dialogs.picker import Menu, Option, Picker
from steroids_tui.ui.input.dispatch import Commands, handles
from steroids_tui.ui.input.keys import key_of
from steroids_tui.ui.state.changes import ChangeController
from steroids_tui.ui.state.intents import Intent
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.state.store import Cause
from steroids_tui.ui.views.base import DisputeWanted
from steroids_tui.ui.views.prompts import ask, ask_to_release
from steroids_tui.ui.views.tasks import forms
from steroids_tui.ui.views.tasks.agent_commands import AgentCommands
from steroids_tui.ui.views.tasks.planning_fields import planning_changes
from steroids_tui.ui.views.tasks.targets import TargetedCommands, TaskHost
from steroids_tui.ui.widgets.drawing.task_text import GLYPHS


def task_commands(
    app: App[Any], session: ProjectSession, notifier: Notifier, controller: ChangeController, host: TaskHost
) -> list[Commands]:
    return [
        TaskCommands(app, session, notifier, controller, host),
        OptionalCommands(app, session, notifier, controller, host),
        AgentCommands(app, session, notifier, controller, host),
    ]


class TaskCommands(TargetedCommands):
    """The actions on a task that every format has."""

    @handles(act.APPROVE)
    def do_approve(self) -> None:
        task = self._host.current_task
        if task and task.awaits_merge and not self._host.marked_tasks:
            self.do_merge()
        else:
            self._at_once(Approve, "Approve", "Approved")

    @handles(act.MERGE)
    def do_merge(self) -> None:
        tasks = self._targets()
        if len(tasks) == 1 and self._session.is_merging(tasks[0]):
            self._notifier.say(f"{quoted(tasks[0].title)} is being merged already.")
        elif tasks:
            snapshot, statuses = self._session.snapshot, self._session.runners.statuses
            self._controller.attempt(
                [RetryMerge(task.id, task.revision) for task in tasks],
                self._intent("Merge", "Queued"),
                force=only_the_dead_hold(tasks, snapshot, statuses, self._session.now),
            )

    @handles(act.DISCARD)
    def do_discard(self) -> None:
        self._at_once(DiscardWork, "Discard the work on", "Discarded the work on")

    @handles(act.REVERT)
    def do_revert(self) -> None:
        if not (task := self._single()):
            return
        if objection := self._controller.objection([RevertWork(task.id, task.revision)]):
            self._notifier.complain(objection)
        else:
            self._controller.offer_revert([task], "")

    @handles(act.REJECT)
    def do_reject(self) -> None:
        caution, own_verb = self._host.hesitation(), self._session.project.verbs.get(Reject)
        if tasks := self._targets():
            verb = own_verb or ("Reopen" if all(task.stage is Stage.DONE for task in tasks) else "Reject")
            ask(
                self._app,
                self._controller,
                ("reject", tasks[0].id),
                forms.one_text(verb, self._subject(tasks), "What must the coder change?"),
                lambda values: [Reject(task.id, task.revision, values["notes"]) for task in tasks],
                self._intent(own_verb or "Reject", "Rejected", caution=caution),
            )

    @handles(act.STATUS)
    def do_status(self) -> None:
        caution = self._host.hesitation()

        def chosen(option: Option[str] | None) -> None:
            if option:
                changes = [SetStatus(task.id, task.revision, option.value) for task in tasks]
                self._controller.attempt(changes, self._intent("Set", "Set", f" to {option.value}", caution))

        workflow = self._session.project.workflow
        options: list[Option[str]] = []
        for status in workflow.settable:
            taken = {"j", "k", *(option.key for option in options)}
            key = next((letter for letter in status if letter not in taken), "")
            stage = workflow.stage_of(status)
            options.append(Option(status, f"{GLYPHS[stage]} {status}", key, stage))
        if tasks := self._targets():
            self._app.push_screen(Menu(f"Status of {self._subject(tasks)}", options, tasks[0].status), chosen)

    @handles(act.MOVE)
    def do_move(self) -> None:
        caution = self._host.hesitation()

        def chosen(option: Option[str | None] | None) -> None:
            if option:
                changes = [MoveTask(task.id, task.revision, option.value) for task in tasks]
                self._controller.attempt(
                    changes, self._intent("Move", "Moved", f" to {quoted(option.label)}", caution)
                )

        options: list[Option[str | None]] = [
            Option(key, one.name) for key, one in self._session.snapshot.sections.items()
        ]
        options.append(Option(None, NO_SECTION, role="muted"))
        if tasks := self._targets():
            self._app.push_screen(
                Picker(f"Move {self._subject(tasks)} to", options, tasks[0].section_id), chosen
            )

    @handles(act.DELETE)
    def do_delete(self) -> None:
        self._at_once(DeleteTask, "Delete", "Deleted")

    @handles(act.EDIT)
    def do_edit(self) -> None:
        caution = self._host.hesitation()
        task = self._single()
        if task is None:
            return
        form = forms.task_edit(self._session, task)

        def build(values: Values) -> list[Change]:
            changed = form.changed(values)
            planning = planning_changes(task, changed)
            texts = {name: text for name, text in changed.items() if name in task.editable_values}
            return [*planning, EditTask(task.id, task.revision, texts)] if texts or not planning else planning

        ask(
            self._app,
            self._controller,
            ("edit", task.id),
            form,
            build,
            Intent(caution=caution, is_whole=True),
        )

    @handles(act.DISPUTE)
    def do_dispute(self) -> None:
        caution = self._host.hesitation()
        task = self._single()
        if task is None:
            return
        if held_by := self._session.snapshot.holding_dispute(task.id):
            self._host.post_message(DisputeWanted(held_by.id))
            return

        def build(values: Values) -> list[OpenDispute]:
            return [
                OpenDispute(
                    task.id,
                    task.revision,
                    values["reason"],
                    values["type"],
                    values["coder"],
                    values["reviewer"],
                )
            ]

        then = None if self._host.marked_tasks else self._host.acted
        ask(
            self._app,
            self._controller,
            ("dispute", task.id),
            forms.dispute(task),
            build,
            Intent(then=then, caution=caution),
        )

    @handles(act.OPEN_SPEC)
    def do_open_spec(self) -> None:
        task = self._single()
        if task and not task.source_file:
            advice = f" Press {key_of(act.EDIT)} to link one." if self._session.project.can(EditTask) else ""
            self._notifier.say(f"No spec is linked.{advice}")
        elif task:
            project = self._session.project
            try:
                edit_file(
                    self._app,
                    project.document_path(task.source_file),
                    project.document(task.source_file).first_line,
                )
            except SteroidsError as error:
                self._notifier.complain(error)
            self._session.store.publish(Cause.DOCUMENT)

    def _is_abandoned(self) -> bool:
        task = self._host.current_task
        return task is not None and task.id in abandoned_tasks(
            self._session.snapshot, self._session.runners.statuses
        )

    @handles(act.RELEASE_LOCK, offered=_is_abandoned)
    def do_release_lock(self) -> None:
        task = self._host.current_task
        section = self._session.snapshot.section_of(task) if task else None
        ask_to_release(
            self._app,
            self._notifier,
            self._controller,
            [one for one in (task, section) if one and one.lock][:1],
        )

    @handles(act.COPY_ID)
    def do_copy_id(self) -> None:
        if tasks := self._targets():
            self._app.copy_to_clipboard("\n".join(clean_line(task.id) for task in tasks))
            self._notifier.say(
                f"Copied {tasks[0].id if len(tasks) == 1 else counted(len(tasks), 'id')}", "success"
            )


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

    @handles(act.PUSH)
    def do_push(self) -> None:
        caution = self._host.hesitation()
        if tasks := self._targets():
            ask(
                self._app,
                self._controller,
                ("push", tasks[0].id),
                forms.one_text("Push", self._subject(tasks), "The commit's message, or none for its title"),
                lambda values: [PushTask(task.id, task.revision, values["notes"]) for task in tasks],
                self._intent("Push", "Pushed", caution=caution),
            )

    @handles(act.REBASE)
    def do_rebase(self) -> None:
        self._at_once(RebaseTask, "Rebase", "Rebased")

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

    @handles(act.ASSIGN)
    def do_assign(self) -> None:
        caution = self._host.hesitation()
        if tasks := self._targets():
            known = {task.assignee for task in self._session.snapshot.tasks.values()}
            known |= {seen.runner.name for seen in self._session.runners.statuses}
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
