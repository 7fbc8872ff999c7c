"""The setup form with its diff, and the doctor's findings."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from textual.app import App
from textual.strip import Strip

from steroids_tui.config import action_table as act
from steroids_tui.model.runners import Role
from steroids_tui.runner.doctor import Diagnosis, Level, diagnose
from steroids_tui.services.conflicts import OFFER
from steroids_tui.services.setup import (
    APPROVALS,
    ISOLATIONS,
    OWN_COMMAND,
    RIGHTS_WARNING,
    Answers,
    Preview,
    Setup,
)
from steroids_tui.ui.dialogs.confirm import Confirm
from steroids_tui.ui.dialogs.fields import Field, Form, Values
from steroids_tui.ui.dialogs.form import FormDialog
from steroids_tui.ui.dialogs.reader import Reader, hanging
from steroids_tui.ui.input.keys import key_of
from steroids_tui.ui.views.upkeep.conflicts import ConflictFlow
from steroids_tui.ui.views.upkeep.flow import Context, Flow
from steroids_tui.ui.widgets.drawing.lines import BLANK, Line, wrap
from steroids_tui.ui.widgets.drawing.settings_diff import diff_strips
from steroids_tui.ui.widgets.drawing.themes import ThemeStyles

_KEY = "setup"
_ROLES = {Level.PROBLEM: "error", Level.WARNING: "warning"}


class SetupFlow(Flow):
    """Takes the person from the form through the diff to the next step."""

    def __init__(self, context: Context, offer_plans: Callable[[str], None]) -> None:
        super().__init__(context)
        self._offer_plans = offer_plans

    def begin(self) -> None:
        self._jobs.run_with_progress("Setup", lambda _: Setup(self._project), self._ask, writes=False)

    def _ask(self, setup: Setup) -> None:
        form = _form(setup)

        def answered(values: Values | None) -> None:
            if values:
                # A control shows a line without its line breaks, so one that was left alone is not read back.
                answers = Answers(**{one.name: one.value for one in form.fields} | form.changed(values))
                self._jobs.run_with_progress(
                    "Setup", lambda _: setup.preview(answers), partial(self._show_diff, setup), writes=False
                )

        self._app.push_screen(SetupDialog(form, self._kept, _KEY, lambda values: ""), answered)

    def _show_diff(self, setup: Setup, preview: Preview) -> None:
        if preview.changes_anything:
            dialog = Reader("Save this setup?", partial(_diff_page, preview), agree="Save", must_be_seen=True)
            self._app.push_screen(dialog, lambda yes: self._save(setup, preview) if yes else self._ask(setup))
        else:
            self._save(setup, preview)

    def _save(self, setup: Setup, preview: Preview) -> None:
        project = self._project

        def save(_: object) -> tuple[list[str], Diagnosis]:
            return setup.save(preview, lambda: project), diagnose(project)

        def saved(outcome: tuple[list[str], Diagnosis]) -> None:
            warnings, diagnosis = outcome
            others = [one for one in diagnosis.findings if one.check != "conflicts"]
            if len(others) < len(diagnosis.findings):

                def answered(yes: object) -> None:
                    go_on = partial(saved, (warnings, diagnosis._replace(findings=others)))
                    if yes:
                        ConflictFlow(self._context).install(go_on)
                    else:
                        go_on()

                self._app.push_screen(Confirm("Install", OFFER), answered)
                return
            self._kept.pop(_KEY, None)
            start = f"{key_of(act.FOCUS_RUNNERS)}, then {key_of(act.START_RUNNER)}, starts a runner"
            if any(one.check != "tasks" for one in diagnosis.problems):
                self._notifier.report("Set up. Next: mend what the doctor found", warnings)
                show_diagnosis(self._app, diagnosis)
                return
            add = f"{key_of(act.NEW)} adds a task; " if diagnosis.problems else ""
            self._notifier.report(f"Set up. Next: {add}{start}", warnings)
            if not self._session.snapshot.tasks:
                self._offer_plans(start)

        self._jobs.run_with_progress("Saving the setup", save, saved, writes=True)


class SetupDialog(FormDialog):
    """Its fields stand closer together on a short screen."""


def _form(setup: Setup) -> Form:
    proposed = setup.completed(Answers())

    def agent(role: Role) -> Field:
        options = {one: "my command" if one == OWN_COMMAND else one for one in setup.agent_choices(role)}
        return Field(role, role.capitalize(), getattr(proposed, role) or next(iter(options)), options=options)

    fields = [
        agent(Role.CODER),
        Field("approval", "Who approves", proposed.approval or "", options=APPROVALS),
        agent(Role.REVIEWER),
        Field("isolation", "Agents work in", proposed.isolation or "", options=ISOLATIONS),
        Field("check", "Check", proposed.check or "", "A command that must pass, such as make test"),
        Field(
            "setup",
            "Worktree set-up",
            proposed.setup or "",
            "A command for each new worktree, such as npm ci",
        ),
    ]
    return Form("Setup", "Show the diff", fields, " ".join([*setup.findings(), RIGHTS_WARNING]))


def _diff_page(preview: Preview, styles: ThemeStyles, width: int) -> list[Strip]:
    def prose(lines: Iterable[str], role: str) -> list[Strip]:
        return [strip for line in lines for strip in wrap([(line, role)], styles, width)]

    # What is trusted comes first, since a long diff would push it off a small screen.
    trusted = [*prose(["Saving trusts this:"], "secondary bold"), *prose(preview.trusted_lines, ""), BLANK]
    diff = [*prose([".steroids/config.yaml"], "secondary bold"), *diff_strips(preview.diff, styles, width)]
    return [
        *prose(preview.warnings, "warning"),
        *(trusted if preview.claims else ()),
        *(diff if preview.diff else ()),
    ]


def show_diagnosis(app: App[Any], diagnosis: Diagnosis) -> None:
    def items() -> Iterator[tuple[Line, Line]]:
        yield [], [(diagnosis.summary, "error bold" if diagnosis.problems else "success bold")]
        for finding in diagnosis.findings:
            yield [], []
            yield [(f"{finding.level:9}", _ROLES[finding.level])], [(finding.message, "")]
            yield [(" " * 9, "")], [(finding.fix, "muted")]
        if diagnosis.passed:
            yield [], []
            yield [(f"{'ok':9}", "success")], [(", ".join(diagnosis.passed), "muted")]

    app.push_screen(Reader("Doctor", hanging(items)))
