"""Choosing a theme: it is tried on as the cursor moves, and the choice goes into the global file."""

from collections.abc import Awaitable
from functools import partial
from typing import Any

from textual.app import App

from steroids_tui.config.draft import ConfigDraft
from steroids_tui.config.keys import locate
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.progress import OnProgress
from steroids_tui.services.settings import save_settings
from steroids_tui.ui.dialogs.picker import Option, PreviewingPicker
from steroids_tui.ui.state.jobs import JobRunner, Write
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession

_SETTING = "tui.theme"
_OVERRIDERS = {"project": "this project's config", "env": "STEROIDS_TUI_THEME", "flag": "--set"}


def choose_theme(app: App[Any], session: ProjectSession, notifier: Notifier, jobs: JobRunner) -> None:
    before = app.theme
    if app.no_color:
        notifier.say("There are no themes while colour is off, as with NO_COLOR.")
        return

    def wear(name: str) -> None:
        app.theme = name

    def answered(chosen: Option[str] | None) -> None:
        wear(chosen.value if chosen else before)
        if chosen:
            saving = jobs.run(
                partial(_save, session, chosen.value), writes=Write("Choosing a theme"), after_exit=tell_late
            )
            app.run_worker(tell(saving))

    async def tell(saving: Awaitable[list[str]]) -> None:
        try:
            warnings = await saving
        except SteroidsError as error:
            notifier.say(f"The theme lasts until you quit. {error.message}", "warning")
            return
        overrider = session.project.config.masked_by(_SETTING, "global")
        caveat = [f"Here, {_OVERRIDERS[overrider]} overrides it at the next start."] if overrider else []
        notifier.report("Saved the theme in your global config", [*warnings, *caveat])

    def tell_late(result: list[str] | SteroidsError) -> None:
        if isinstance(result, SteroidsError):
            notifier.alert("The theme was not saved", result.message)

    names = locate(session.project.config.schema, _SETTING)[1].options
    options = [Option(name, name) for name in names if name in app.available_themes]
    app.push_screen(PreviewingPicker("Theme", options, before, wear), answered)


def _save(session: ProjectSession, name: str, _: OnProgress) -> list[str]:
    draft = ConfigDraft("global", None)
    draft.set(_SETTING, name)
    return save_settings(session.project, draft)
