"""Changes that need something typed first. What is typed outlives a refusal."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from steroids_tui.model.changes import Change
from steroids_tui.model.errors import BadArguments
from steroids_tui.ui.desk import Desk, Intent, reason
from steroids_tui.ui.dialogs.form import Form, FormDialog, Values

# A text box lays out all of its text on every key, which takes seconds for a megabyte.
_LONGEST_EDITABLE = 50_000


def ask(
    desk: Desk,
    key: Hashable,
    form: Form,
    build: Callable[[Values], Sequence[Change]],
    intent: Intent | None = None,
) -> None:
    """`key` names the question, so that the same question later finds what was typed for it."""
    whole = {field.name: field.editable_value for field in form.fields}
    too_long = {name: value for name, value in whole.items() if len(value) > _LONGEST_EDITABLE}
    advice = "Too long to edit here. It stays unless you type another."
    fields = [
        replace(one, value="", placeholder=advice) if one.name in too_long else one for one in form.fields
    ]
    shown = replace(form, fields=fields)

    def changes(values: Values) -> Sequence[Change]:
        return build({name: value or too_long.get(name, "") for name, value in values.items()})

    # Nobody should type notes for a change that was never going to be accepted.
    early = desk.objection(build(whole))
    if early and not isinstance(early, BadArguments):
        desk.complain(early)
        return

    def objection(values: Values) -> str:
        error = desk.objection(changes(values))
        if error is None or isinstance(error, BadArguments):
            return reason(error) if error else ""
        desk.kept_forms[key] = shown.changed(values)
        return f"{reason(error)} If you close this, what you typed is kept."

    def answered(values: Values | None) -> None:
        if values is not None:
            typed = desk.kept_forms[key] = shown.changed(values)
            desk.attempt(changes(values), (intent or Intent())._replace(typed=typed, form_key=key))

    desk.app.push_screen(FormDialog(shown, desk.kept_forms.get(key, {}), objection), answered)
