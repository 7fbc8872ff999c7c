"""Changes that need something typed first. What is typed outlives a refusal."""

from collections.abc import Callable, Hashable, Sequence

from steroids_tui.model.changes import Change
from steroids_tui.model.errors import BadArguments
from steroids_tui.ui.desk import Desk, Intent, reason
from steroids_tui.ui.dialogs.form import Form, FormDialog, Values


def ask(
    desk: Desk,
    key: Hashable,
    form: Form,
    build: Callable[[Values], Sequence[Change]],
    intent: Intent | None = None,
) -> None:
    """`key` names the question, so that the same question later finds what was typed for it."""
    # Nobody should type notes for a change that was never going to be accepted.
    early = desk.objection(build({field.name: field.editable_value for field in form.fields}))
    if early and not isinstance(early, BadArguments):
        desk.complain(early)
        return

    def objection(values: Values) -> str:
        error = desk.objection(build(values))
        if error is None or isinstance(error, BadArguments):
            return reason(error) if error else ""
        desk.kept_forms[key] = form.changed(values)
        return f"{reason(error)} If you close this, what you typed is kept."

    def answered(values: Values | None) -> None:
        if values is not None:
            typed = desk.kept_forms[key] = form.changed(values)
            desk.attempt(build(values), (intent or Intent())._replace(typed=typed, form_key=key))

    desk.app.push_screen(FormDialog(form, desk.kept_forms.get(key, {}), objection), answered)
