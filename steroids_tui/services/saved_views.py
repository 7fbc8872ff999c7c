"""Saving a filter under a name, and changing or deleting such a view."""

from collections.abc import Container
from typing import NamedTuple

from steroids_tui.config.sources import Scope
from steroids_tui.model.errors import BadArguments, Conflict
from steroids_tui.model.text import quoted
from steroids_tui.project import Project


class NamedFilter(NamedTuple):
    name: str
    filter_text: str


def setting_of(name: str) -> tuple[str, ...]:
    return ("tui", "views", name)


def require_savable(project: Project, new: NamedFilter, taken: Container[str]) -> None:
    """Refuses a view that lacks a name or a filter, or whose name is among `taken`."""
    project.require_writable()
    if not new.name:
        raise BadArguments("A view needs a name.")
    if new.name.startswith("_"):
        raise BadArguments("A view's name cannot start with an underscore.")
    if new.name in taken:
        raise BadArguments(f"There is a view {quoted(new.name)} already.")
    if not new.filter_text:
        raise BadArguments("A view needs a filter, such as status:review.")


def replace_view(
    project: Project, scope: Scope, old: NamedFilter | None, new: NamedFilter | None
) -> list[str]:
    """Adds, changes or deletes a view, if the file still has `old` as it was seen. Returns warnings."""
    # The YAML editor is slow to import, and the first frame needs this module.
    from steroids_tui.config.draft import ConfigDraft
    from steroids_tui.services.settings import save_settings

    draft = ConfigDraft(scope, project.root)
    seen = ({new.name: None} if new else {}) | ({old.name: old.filter_text} if old else {})
    for name, text in seen.items():
        if draft.layer.get(setting_of(name)) != text:
            raise Conflict(f"The view {quoted(name)} has changed in the {scope} file meanwhile.")
    if new:
        draft.set(setting_of(new.name), new.filter_text)
    if old and not (new and new.name == old.name):
        draft.unset(setting_of(old.name))
    return save_settings(project, draft)
