"""Choosing a theme: it is tried on as the cursor moves, and the choice goes into the global file."""

from functools import partial

from steroids_tui.config.draft import ConfigDraft
from steroids_tui.config.keys import locate
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.progress import OnProgress, no_progress
from steroids_tui.services.settings import save_settings
from steroids_tui.ui.desk import Desk
from steroids_tui.ui.dialogs.picker import Option, PreviewingPicker
from steroids_tui.ui.disk_worker import Errand

_SETTING = "tui.theme"
_OVERRIDERS = {"project": "this project's config", "env": "STEROIDS_TUI_THEME", "flag": "--set"}


def choose_theme(desk: Desk) -> None:
    app, before = desk.app, desk.app.theme
    if app.no_color:
        desk.say("There are no themes while colour is off, as with NO_COLOR.")
        return

    def wear(name: str) -> None:
        app.theme = name

    def answered(chosen: Option[str] | None) -> None:
        wear(chosen.value if chosen else before)
        if chosen:
            desk.store.run(
                Errand(partial(_save, desk, chosen.value), partial(_tell, desk), no_progress, writes=True)
            )

    names = locate(desk.project.config.schema, _SETTING)[1].options
    options = [Option(name, name) for name in names if name in app.available_themes]
    app.push_screen(PreviewingPicker("Theme", options, before, wear), answered)


def _save(desk: Desk, name: str, _: OnProgress) -> list[str]:
    draft = ConfigDraft("global", None)
    draft.set(_SETTING, name)
    return save_settings(desk.project, draft)


def _tell(desk: Desk, result: list[str] | SteroidsError) -> None:
    if not desk.is_on_screen:
        if isinstance(result, SteroidsError):
            desk.alert("The theme was not saved", result.message)
    elif isinstance(result, SteroidsError):
        desk.say(f"The theme lasts until you quit. {result.message}", "warning")
    else:
        overrider = desk.project.config.masked_by(_SETTING, "global")
        caveat = [f"Here, {_OVERRIDERS[overrider]} overrides it at the next start."] if overrider else []
        desk.report("Saved the theme in your global config", [*result, *caveat])
