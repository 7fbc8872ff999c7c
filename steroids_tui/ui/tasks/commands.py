"""The actions on a task, or on the marked ones, wherever a task is in view."""

from steroids_tui.model.changes import (
    Approve,
    DeleteTask,
    EditTask,
    MoveTask,
    OpenDispute,
    Reject,
    SetStatus,
)
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.tasks import NO_SECTION, Stage
from steroids_tui.model.text import clean_line, counted, quoted
from steroids_tui.ui.actions import key_of
from steroids_tui.ui.asking import ask
from steroids_tui.ui.desk import Desk
from steroids_tui.ui.dialogs.fields import Values
from steroids_tui.ui.dialogs.picker import Menu, Option, Picker
from steroids_tui.ui.drawing.task_text import GLYPHS
from steroids_tui.ui.editor import edit_file
from steroids_tui.ui.intents import Intent
from steroids_tui.ui.runners.locks import ask_to_release
from steroids_tui.ui.shell.view import DisputeWanted
from steroids_tui.ui.tasks import forms
from steroids_tui.ui.tasks.optional_commands import OptionalCommands
from steroids_tui.ui.tasks.targets import TargetedCommands, TaskHost


def task_commands(desk: Desk, host: TaskHost) -> list[object]:
    return [TaskCommands(desk, host), OptionalCommands(desk, host)]


class TaskCommands(TargetedCommands):
    def do_approve(self) -> None:
        self._at_once(Approve, "Approve", "Approved")

    def do_reject(self) -> None:
        caution, own_verb = self._host.hesitation(), self._desk.project.verbs.get(Reject)
        if tasks := self._targets():
            verb = own_verb or ("Reopen" if all(task.stage is Stage.DONE for task in tasks) else "Reject")
            ask(
                self._desk,
                ("reject", tasks[0].id),
                forms.one_text(verb, self._subject(tasks), "What must the coder change?"),
                lambda values: [Reject(task.id, task.revision, values["notes"]) for task in tasks],
                self._intent(own_verb or "Reject", "Rejected", caution=caution),
            )

    def do_status(self) -> None:
        caution = self._host.hesitation()

        def chosen(option: Option[str] | None) -> None:
            if option:
                changes = [SetStatus(task.id, task.revision, option.value) for task in tasks]
                self._desk.attempt(changes, self._intent("Set", "Set", f" to {option.value}", caution))

        workflow = self._desk.project.workflow
        options: list[Option[str]] = []
        for status in workflow.settable:
            taken = {"j", "k", *(option.key for option in options)}
            key = next((letter for letter in status if letter not in taken), "")
            stage = workflow.stage_of(status)
            options.append(Option(status, f"{GLYPHS[stage]} {status}", key, stage))
        if tasks := self._targets():
            self._desk.app.push_screen(
                Menu(f"Status of {self._subject(tasks)}", options, tasks[0].status), chosen
            )

    def do_move(self) -> None:
        caution = self._host.hesitation()

        def chosen(option: Option[str | None] | None) -> None:
            if option:
                changes = [MoveTask(task.id, task.revision, option.value) for task in tasks]
                self._desk.attempt(
                    changes, self._intent("Move", "Moved", f" to {quoted(option.label)}", caution)
                )

        options: list[Option[str | None]] = [
            Option(key, one.name) for key, one in self._desk.snapshot.sections.items()
        ]
        options.append(Option(None, NO_SECTION, role="muted"))
        if tasks := self._targets():
            self._desk.app.push_screen(
                Picker(f"Move {self._subject(tasks)} to", options, tasks[0].section_id), chosen
            )

    def do_delete(self) -> None:
        self._at_once(DeleteTask, "Delete", "Deleted")

    def do_edit(self) -> None:
        caution = self._host.hesitation()
        task = self._single()
        if task is None:
            return
        form = forms.task_edit(task)

        def build(values: Values) -> list[EditTask]:
            return [EditTask(task.id, task.revision, form.changed(values))]

        ask(self._desk, ("edit", task.id), form, build, Intent(caution=caution))

    def do_dispute(self) -> None:
        caution = self._host.hesitation()
        task = self._single()
        if task is None:
            return
        if held_by := self._desk.snapshot.holding_dispute(task.id):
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
        ask(self._desk, ("dispute", task.id), forms.dispute(task), build, Intent(then=then, caution=caution))

    def do_open_spec(self) -> None:
        task = self._single()
        if task and not task.source_file:
            advice = f" Press {key_of('edit')} to link one." if self._desk.project.can(EditTask) else ""
            self._desk.say(f"No spec is linked.{advice}")
        elif task:
            project = self._desk.project
            try:
                edit_file(
                    self._desk.app,
                    project.document_path(task.source_file),
                    project.document(task.source_file).first_line,
                )
            except SteroidsError as error:
                self._desk.complain(error)
            self._desk.store.announce()

    def do_release_lock(self) -> None:
        task = self._host.current_task
        section = self._desk.snapshot.section_of(task) if task else None
        ask_to_release(self._desk, [one for one in (task, section) if one and one.lock][:1])

    def do_copy_id(self) -> None:
        if tasks := self._targets():
            self._desk.app.copy_to_clipboard("\n".join(clean_line(task.id) for task in tasks))
            self._desk.say(
                f"Copied {tasks[0].id if len(tasks) == 1 else counted(len(tasks), 'id')}", "success"
            )
