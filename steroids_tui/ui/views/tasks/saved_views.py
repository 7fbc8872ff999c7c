"""Saving a filter as a view, and changing or deleting one."""

from collections.abc import Callable, Hashable
from typing import Any

from textual.app import App

from steroids_tui.config import action_table as act
from steroids_tui.config.sources import Scope
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.text import quoted
from steroids_tui.services.saved_views import NamedFilter, replace_view, require_savable, setting_of
from steroids_tui.ui.dialogs.confirm import Confirm
from steroids_tui.ui.dialogs.fields import Field, Form, Values
from steroids_tui.ui.input.dispatch import Commands, handles
from steroids_tui.ui.state.changes import ChangeController
from steroids_tui.ui.state.intents import Consent, reason
from steroids_tui.ui.state.jobs import JobRunner
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.views.tasks.list_commands import ListHost
from steroids_tui.ui.views.tasks.lists import SavedView, ViewKey, filter_fault

_FILES: dict[Scope, str] = {"project": ".steroids/config.yaml", "global": "~/.steroids/config.yaml"}
_PLACES = {"project": f"This project: {_FILES['project']}", "global": f"All projects: {_FILES['global']}"}


class ViewCommands(Commands):
    """Saves a filter as a view, and changes or deletes the one under the cursor."""

    def __init__(
        self,
        view: ListHost,
        app: App[Any],
        session: ProjectSession,
        notifier: Notifier,
        controller: ChangeController,
        jobs: JobRunner,
    ) -> None:
        self._view = view
        self._app = app
        self._session = session
        self._notifier = notifier
        self._controller = controller
        self._jobs = jobs

    def save_filter(self) -> None:
        opened = self._under_cursor()
        parts = [opened.filter_text if opened and not opened.fault else "", self._view.filter_box.filter_text]
        fields = [Field("name", "Name"), Field("filter", "Filter", " ".join(parts).strip())]
        # Where another tool keeps the project, a file of ours among its own would be a surprise.
        if self._session.project.uses_our_runner:
            form = Form("Save as a view", "Save", [*fields, Field("file", "For", "project", options=_PLACES)])
        else:
            form = Form("Save as a view", "Save", fields, f"It is kept in {_FILES['global']}.")
        self._ask(form, None, "global")

    @handles(act.RENAME_VIEW)
    def do_rename_view(self) -> None:
        if (old := self._under_cursor()) and (scope := self._scope_of(old)):
            fields = [Field("name", "Name", old.name), Field("filter", "Filter", old.filter_text)]
            form = Form(f"Edit {quoted(old.name)}", "Save", fields, f"It is kept in {_FILES[scope]}.")
            self._ask(form, old, scope)

    @handles(act.DELETE_VIEW)
    def do_delete_view(self) -> None:
        if (old := self._under_cursor()) and (scope := self._scope_of(old)):

            def answered(consent: Consent | None) -> None:
                if consent:
                    self._write(scope, old, None, f"Deleted the view {quoted(old.name)} from {_FILES[scope]}")

            question = f"Delete the view {quoted(old.name)} from {_FILES[scope]}? No task is deleted."
            self._app.push_screen(Confirm("Delete", question), answered)

    def _under_cursor(self) -> SavedView | None:
        row = self._view.sections.current
        return row.view if row else None

    def _scope_of(self, view: SavedView) -> Scope | None:
        origin = self._session.project.config.origin(setting_of(view.name))
        scope = next((scope for scope in _FILES if scope == origin), None)
        if scope is None:
            source = "--set" if origin == "flag" else "the environment"
            self._notifier.say(
                f"The view {quoted(view.name)} comes from {source}, not from a file.", "warning"
            )
        return scope

    def _ask(self, form: Form, old: SavedView | None, scope: Scope) -> None:
        form_key: Hashable = ("view", old)

        def answered(values: Values | None) -> None:
            if values is None:
                return
            new = SavedView(values["name"].strip(), values["filter"].strip())
            chosen: Scope = "project" if values.get("file") == "project" else scope

            def show() -> None:
                self._controller.kept_forms.pop(form_key, None)
                if old is None:
                    self._view.clear_filter()
                self._view.open_list(ViewKey(new.name))

            self._write(chosen, old, new, f"Saved the view {quoted(new.name)} in {_FILES[chosen]}", show)

        from steroids_tui.ui.dialogs.form import FormDialog

        self._app.push_screen(
            FormDialog(
                form, self._controller.kept_forms, form_key, lambda values: self._objection(values, old)
            ),
            answered,
        )

    def _objection(self, values: Values, old: SavedView | None) -> str:
        name, text = values["name"].strip(), values["filter"].strip()
        try:
            taken = self._view.lists.views.keys() - {old and old.name}
            require_savable(self._session.project, NamedFilter(name, text), taken)
        except SteroidsError as error:
            return reason(error)
        return filter_fault(text, self._session)

    def _write(
        self,
        scope: Scope,
        old: SavedView | None,
        new: SavedView | None,
        done: str,
        then: Callable[[], None] = lambda: None,
    ) -> None:
        def save(_: object) -> list[str]:
            before, after = (NamedFilter(one.name, one.filter_text) if one else None for one in (old, new))
            return replace_view(self._session.project, scope, before, after)

        def saved(warnings: list[str]) -> None:
            then()
            if old and not new and old.name in self._view.lists.views:
                warnings = [*warnings, "The global file has one of that name too."]
            self._notifier.report(done, warnings)

        self._jobs.run_with_progress(
            "Saving the view" if new else "Deleting the view", save, saved, writes=True
        )
