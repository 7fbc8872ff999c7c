"""From unsaved edits to the files: the diff, conflicts, and the question on leaving."""

import json
from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from typing import Any

from textual.app import App
from textual.strip import Strip

from steroids_tui.config.draft import ConfigDraft, EditConflict
from steroids_tui.config.rebasing import Choice, Clash
from steroids_tui.config.sources import Scope
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.text import counted
from steroids_tui.project import Project
from steroids_tui.services.settings import save_settings
from steroids_tui.ui.dialogs.picker import Menu, Option
from steroids_tui.ui.dialogs.reader import Reader
from steroids_tui.ui.state.jobs import JobRunner, in_thread
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.views.config.commands import ConfigForm
from steroids_tui.ui.views.config.drafts import FILE_NAMES
from steroids_tui.ui.widgets.drawing.lines import BLANK, wrap
from steroids_tui.ui.widgets.drawing.settings_diff import diff_strips
from steroids_tui.ui.widgets.drawing.themes import ThemeStyles

Then = Callable[[], object]
# Whose value stays, by file and key.
Choices = dict[Scope, dict[str, Choice]]


class SaveFlow:
    """Takes unsaved edits through their diff and conflicts to the files."""

    def __init__(
        self, view: ConfigForm, app: App[Any], project: Project | None, notifier: Notifier, jobs: JobRunner
    ) -> None:
        self._view = view
        self._app = app
        self._project = project
        self._notifier = notifier
        self._jobs = jobs

    def ask_before_leaving(self, leave: Then) -> None:
        def chosen(option: Option[str] | None) -> None:
            if option and option.value == "save":
                self.begin(leave)
            elif option and option.value == "discard":
                self._view.drafts.start_over({})
                self._view.read_files()
                leave()

        count = self._view.drafts.unsaved_count
        options = [
            Option("save", "Save", "s"),
            Option("discard", "Discard the edits", "d"),
            Option("stay", "Keep editing", "e"),
        ]
        intro = f"You have changed {counted(count, 'setting')} and not saved."
        self._app.push_screen(Menu("Unsaved edits", options, intro=intro), chosen)

    def begin(self, then: Then = lambda: None) -> None:
        view = self._view
        for draft in view.drafts.unsaved:
            if errors := draft.errors:
                view.show_error_row(draft.scope, errors[0].path)
                self._notifier.say(f"Not saved: {errors[0].statement}", "error")
                return
        if view.drafts.unsaved:
            view.call_later(self._show_diff, {}, then)
        else:
            self._notifier.say("There is nothing to save.")

    async def _show_diff(self, choices: Choices, then: Then) -> None:
        """Show what saving would change in the files as they are now, so conflicts are settled first."""
        view = self._view
        for draft in map(copy, view.drafts.unsaved):
            try:
                await in_thread(partial(draft.refresh, choices.get(draft.scope)))
            except EditConflict as conflict:
                self._ask_about(draft.scope, conflict.clashes[0], choices, then)
                return
            except SteroidsError as error:
                self._notifier.say(
                    f"{error.message} Your edits are kept; mend the file, then save again.", "error"
                )
                return
            view.drafts.files = {**view.drafts.files, draft.scope: draft}
        view.rebuild()
        if drafts := view.drafts.unsaved:
            dialog = Reader("Save these changes?", partial(_diff_page, drafts), agree="Save")
            self._app.push_screen(dialog, partial(self._answered, then))
        else:
            self._notifier.say("The files say this already.")
            then()

    def _answered(self, then: Then, agreed: bool | None) -> None:
        if agreed:
            self._write(then)

    def _ask_about(self, scope: Scope, clash: Clash, choices: Choices, then: Then) -> None:
        def chosen(option: Option[Choice] | None) -> None:
            if option:
                made = {**choices.get(scope, {}), clash.key: option.value}
                self._view.call_later(self._show_diff, {**choices, scope: made}, then)

        options: list[Option[Choice]] = [
            Option("mine", f"Mine: {_worded(clash.mine)}", "m"),
            Option("theirs", f"Theirs: {_worded(clash.theirs)}", "t"),
        ]
        intro = f"Somebody else has changed {clash.key} in the {scope} file meanwhile. Which value stays?"
        self._app.push_screen(Menu("Changed on disk", options, intro=intro), chosen)

    def _write(self, then: Then) -> None:
        view, held = self._view, self._view.drafts.files
        drafts = list(map(copy, view.drafts.unsaved))

        def save(_: object) -> list[str] | None:
            try:
                return [warning for draft in drafts for warning in save_settings(self._project, draft)]
            except EditConflict:
                return None

        def ended(warnings: list[str] | None) -> None:
            if warnings is None:
                view.call_later(self._show_diff, {}, then)
                return
            # If the person went on editing during a slow save, reading the files carries those edits over.
            if all(view.drafts.files.get(draft.scope) is held[draft.scope] for draft in drafts):
                view.drafts.start_over({**view.drafts.files, **{draft.scope: draft for draft in drafts}})
            view.rebuild()
            view.read_files()
            self._notifier.report(
                f"Saved the {' and the '.join(draft.scope for draft in drafts)} file", warnings
            )
            if not view.drafts.unsaved:
                then()

        self._jobs.run_with_progress("Saving the settings", save, ended, writes=True)


def _worded(value: object) -> str:
    if value is None:
        return "not set"
    return value if isinstance(value, str) else json.dumps(value, default=str)


def _diff_page(drafts: Sequence[ConfigDraft], styles: ThemeStyles, width: int) -> list[Strip]:
    lines: list[Strip] = []
    for draft in drafts:
        lines += [BLANK, *wrap([(FILE_NAMES[draft.scope], "secondary bold")], styles, width)]
        lines += diff_strips(draft.diff(), styles, width)
    return lines[1:]
