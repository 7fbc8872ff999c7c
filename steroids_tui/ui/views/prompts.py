"""Changes that need something typed or chosen first. What is typed outlives a refusal, and escape."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any

from textual.app import App

from steroids_tui.model.changes import Change
from steroids_tui.model.disputes import Decision, Dispute
from steroids_tui.model.errors import BadArguments
from steroids_tui.model.tasks import Section, Task
from steroids_tui.model.text import quoted
from steroids_tui.services.disputes import resolution
from steroids_tui.services.locks import locks_on
from steroids_tui.ui.dialogs.fields import Field, Form, Values
from steroids_tui.ui.dialogs.picker import Option, Picker
from steroids_tui.ui.state.changes import ChangeController
from steroids_tui.ui.state.intents import Intent, reason
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession

# A text box lays out all of its text on every key, which takes seconds for a megabyte.
_LONGEST_EDITABLE = 50_000


def ask(
    app: App[Any],
    controller: ChangeController,
    key: Hashable,
    form: Form,
    build: Callable[[Values], Sequence[Change]],
    intent: Intent | None = None,
    on_cancel: Callable[[], None] | None = None,
) -> None:
    """Open a form, and attempt the changes that `build` makes of its values.

    `key` names the question, so that the same question later finds what was typed for it.
    """
    from steroids_tui.ui.dialogs.form import FormDialog

    whole = {field.name: field.editable_value for field in form.fields}
    too_long = {
        one.name: value
        for one in form.fields
        if len(value := whole[one.name]) > _LONGEST_EDITABLE and not one.picks
    }
    advice = "Too long to edit here. It stays unless you type another."
    fields = [
        replace(one, value="", placeholder=advice) if one.name in too_long else one for one in form.fields
    ]
    shown = replace(form, fields=fields)

    def changes(values: Values) -> Sequence[Change]:
        return build({name: value or too_long.get(name, "") for name, value in values.items()})

    def objection(values: Values) -> str:
        error = controller.objection(changes(values), is_whole=bool(intent and intent.is_whole))
        if error is None or isinstance(error, BadArguments):
            return reason(error) if error else ""
        return f"{reason(error)} If you close this, what you typed is kept."

    def answered(values: Values | None) -> None:
        if values is not None:
            typed = shown.changed(values)
            controller.attempt(changes(values), (intent or Intent())._replace(typed=typed, form_key=key))
        elif on_cancel:
            on_cancel()

    # A change that was never going to be accepted says so before anything is typed. Its form still opens,
    # because the notes of somebody who is not looking would otherwise run as commands.
    early = controller.objection(build(whole))
    warning = reason(early) if early and not isinstance(early, BadArguments) else ""
    dialog = FormDialog(shown, controller.kept_forms, key, objection, warning)
    app.push_screen(dialog, answered)


def ask_to_release(
    app: App[Any], notifier: Notifier, controller: ChangeController, locked: Sequence[Task | Section]
) -> None:
    def release(thing: Task | Section) -> None:
        controller.attempt([held.release for held in locks_on([thing])])

    if not locked:
        notifier.say("There is no lock here.")
    elif len(locked) == 1:
        release(locked[0])
    else:
        options = [
            Option(one, one.title if isinstance(one, Task) else f"The section {one.name}") for one in locked
        ]
        app.push_screen(
            Picker("Release the lock on", options), lambda chosen: release(chosen.value) if chosen else None
        )


def ask_for_answer(
    app: App[Any],
    controller: ChangeController,
    question: Dispute,
    task: Task | None,
    intent: Intent | None = None,
    on_cancel: Callable[[], None] | None = None,
) -> None:
    form = Form(
        f"Question on {quoted(task.title, 50) if task else 'a deleted task'}",
        "Answer",
        [Field("notes", "", placeholder="Your answer, for the coder's next call", multiline=True)],
        quote=question.reason,
    )

    def build(values: Values) -> list[Change]:
        return [resolution(question, task, Decision.CUSTOM, values["notes"])]

    ask(app, controller, ("resolve", question.id), form, build, intent, on_cancel)


def show_transcript(app: App[Any], session: ProjectSession, notifier: Notifier, task: Task | None) -> None:
    from steroids_tui.ui.dialogs.transcript import TranscriptDialog

    if task and task.calls:
        app.push_screen(TranscriptDialog(session, task))
    else:
        notifier.say("No call of an agent is on record here.")
