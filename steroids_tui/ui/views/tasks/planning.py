"""The actions on the order of work: priority, dependencies and holds, and going from one task to another."""

from functools import partial

from steroids_tui.config import action_table as act
from steroids_tui.model.changes import SetDependencies, SetPriority
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.fields import Hold, Priority
from steroids_tui.model.text import quoted
from steroids_tui.services.backlog import next_task
from steroids_tui.services.tasks import hold_change
from steroids_tui.ui.dialogs.fields import Field, Form
from steroids_tui.ui.dialogs.picker import Menu, Option, Picker
from steroids_tui.ui.input.dispatch import handles
from steroids_tui.ui.state.jobs import in_thread, result_or_error
from steroids_tui.ui.views.base import TaskWanted
from steroids_tui.ui.views.prompts import ask
from steroids_tui.ui.views.tasks.planning_fields import dependency_picker
from steroids_tui.ui.views.tasks.targets import TargetedCommands
from steroids_tui.ui.widgets.drawing.planning_text import linked_tasks


class PlanningCommands(TargetedCommands):
    @handles(act.PRIORITY)
    def do_priority(self) -> None:
        caution = self._host.hesitation()

        def chosen(option: Option[Priority] | None) -> None:
            if option:
                changes = [SetPriority(task.id, task.priority, option.value) for task in tasks]
                intent = self._intent("Give", "Gave", f" {option.value} priority", caution)
                self._controller.attempt(changes, intent)

        if tasks := self._targets():
            options = [Option(one, one.capitalize(), one[0]) for one in Priority]
            self._app.push_screen(
                Menu(f"Priority of {self._subject(tasks)}", options, tasks[0].priority), chosen
            )

    @handles(act.DEPEND)
    def do_depend(self) -> None:
        caution = self._host.hesitation()
        if not (tasks := self._targets()):
            return
        shared = set(tasks[0].depends_on).intersection(*(task.depends_on for task in tasks))

        def chosen(option: Option[str] | None) -> None:
            if option is None:
                return
            changes = []
            for task in tasks:
                others = tuple(key for key in task.depends_on if key != option.value)
                wanted = others if option.value in shared else (*others, option.value)
                changes.append(SetDependencies(task.id, task.depends_on, wanted))
            words = "no longer depend on" if option.value in shared else "depend on"
            intent = self._intent("Make", "Made", f" {words} {quoted(option.label)}", caution)
            self._controller.attempt(changes, intent)

        listed = [key for key in tasks[0].depends_on if key in shared]
        heading, barred = f"Dependencies of {self._subject(tasks)}", {task.id for task in tasks}
        self._app.push_screen(dependency_picker(heading, self._session.snapshot, listed, barred), chosen)

    @handles(act.HOLD)
    def do_hold(self) -> None:
        caution = self._host.hesitation()
        if not (tasks := self._targets()):
            return
        if all(task.hold for task in tasks):
            intent = self._intent("Take", "Took", " off hold", caution)
            self._controller.attempt([hold_change(task, None) for task in tasks], intent)
            return
        reason = Field("reason", "Reason", placeholder="Why must it wait? You may leave this empty.")
        ask(
            self._app,
            self._controller,
            ("hold", tasks[0].id),
            Form(f"Put {self._subject(tasks)} on hold", "Hold", [reason]),
            lambda values: [hold_change(task, Hold(values["reason"])) for task in tasks],
            self._intent("Put", "Put", " on hold", caution),
        )

    def _has_dependencies(self) -> bool:
        task = self._host.current_task
        return bool(task and task.depends_on)

    @handles(act.GO_TO_LINKED, offered=_has_dependencies)
    def do_go_to_linked(self) -> None:
        def go(option: Option[str] | None) -> None:
            if option:
                self._host.post_message(TaskWanted(option.value))

        if (task := self._single()) is None:
            return
        options = [
            Option(other.id, other.title, label.lower())
            for label, others in linked_tasks(task, self._session.snapshot).items()
            for other in others
        ]
        if not options:
            self._notifier.say("It depends on no task, and no task waits for it.")
        elif len(options) == 1:
            go(options[0])
        else:
            self._app.push_screen(Picker(f"Go from {quoted(task.title, 40)} to", options), go)

    @handles(act.GO_TO_NEXT)
    async def do_go_to_next(self) -> None:
        session = self._session
        found = await in_thread(result_or_error(partial(next_task, session.project, session.snapshot)))
        if isinstance(found, SteroidsError):
            self._notifier.complain(found)
        elif found.task:
            self._host.post_message(TaskWanted(found.task.id))
            self._notifier.say(f"A runner takes {quoted(found.task.title)} next.")
        else:
            self._notifier.say(found.reason)
