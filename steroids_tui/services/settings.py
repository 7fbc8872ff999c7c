"""Changing settings. Every config file is saved through here, with or without a project."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from steroids_tui.config import named_items
from steroids_tui.config.draft import ConfigDraft
from steroids_tui.config.keys import Key, dotted, locate
from steroids_tui.config.layers import Config
from steroids_tui.config.rebasing import Choice
from steroids_tui.config.schema import KeyPath
from steroids_tui.config.sources import Layer, Scope
from steroids_tui.config.typed_text import parse_text
from steroids_tui.model.errors import BadArguments, NoProject, NotFound, NotPermitted, SteroidsError
from steroids_tui.model.runners import refuse_agent
from steroids_tui.model.text import clean_line
from steroids_tui.project import Project
from steroids_tui.project.assignment import inherited_assignment
from steroids_tui.project.trust import SAFEGUARD_SETTINGS
from steroids_tui.project.trusted_saving import save_trusted

_MASKERS = {"project": "the project's file", "env": "a STEROIDS_ variable", "flag": "--set"}


class Target(NamedTuple):
    """The file to change, and the configuration that is in effect around it."""

    scope: Scope
    config: Config
    project: Project | None = None
    read_only: bool = False
    dry_run: bool = False


class SettingEdit(NamedTuple):
    scope: Scope
    path: Path
    diff: str
    is_changed: bool
    # With the edit in it.
    config: Config
    # What counts afterwards, masked, and the layer that it comes from.
    value: Any
    origin: str
    warnings: list[str]


def save_settings(
    project: Project | None,
    draft: ConfigDraft,
    choices: Mapping[str, Choice] | None = None,
    *,
    typed: Key | None = None,
) -> list[str]:
    """Saves a draft, and trusts what a person's edits wrote. Returns warnings.

    `typed` is a key whose whole value the person gave. Raises what `ConfigDraft.save` does.
    """
    _require_permitted(project, draft.scope)
    warnings: list[str] = []
    around = partial(_copied, project, draft.scope, warnings)
    if project and project.is_person:
        warnings += save_trusted(draft, project.root, choices, typed, around)
    else:
        draft.save(choices, around)
    return warnings


def set_value(target: Target, key: str, text: str, *, force: bool = False) -> SettingEdit:
    """Writes a value as it was typed. `force` lets a global hook's secrets be copied into the project."""
    schema = target.config.schema
    value = parse_text(schema, key, text)
    if value is None:
        raise BadArguments(f"{clean_line(key)} is given no value.", "`config unset` removes one.")
    draft = _draft(target)
    warnings = _put(draft, target.config.beneath(draft.scope), locate(schema, key)[0], value, force)
    _require_valid(draft)
    _require_usable_keys(target.config, draft)
    return _finish(target, draft, key, warnings, typed=key)


def unset_value(target: Target, key: str) -> SettingEdit:
    """Removes a value, even one that is no setting, so that the layer below applies."""
    draft = _draft(target)
    draft.unset(key)
    _require_valid(draft)
    return _finish(target, draft, key, [])


def masking_warning(config: Config, key: str, scope: Scope) -> str:
    """What to say if a higher layer hides an edit of the key. Otherwise empty."""
    masker = config.masked_by(key, scope)
    return f"The edit has no effect here: {_MASKERS[masker]} overrides {key}." if masker else ""


def ignoring_warning(project: Project | None, key: Key) -> str:
    """What to say if the project's own tool reads the setting only from the global file. Otherwise empty."""
    if project is None or project.uses_our_runner or not project.has_setting(key):
        return ""
    path, setting = locate(project.config.schema, key)
    warning = f"steroids-cli ignores {clean_line(dotted(path))} in the project's file. Set it with --global."
    return warning if setting.cli_ignores_in_project else ""


def _require_permitted(project: Project | None, scope: Scope) -> None:
    if project:
        project.require_writable()
    # Global settings need no trust, so this would be a way round it.
    if scope == "global" and (project.assignment if project else inherited_assignment()):
        raise NotPermitted("An agent cannot change the person's global settings.")


def require_editable(target: Target) -> None:
    """Refuses a file that may not be changed from here."""
    if target.read_only:
        raise NotPermitted("Settings cannot be changed with --read-only.")
    if target.scope == "project" and not target.project:
        raise NoProject("There is no project here to configure.", "Add --global, or run `steroids-tui init`.")
    _require_permitted(target.project, target.scope)


def _draft(target: Target) -> ConfigDraft:
    require_editable(target)
    return ConfigDraft(target.scope, target.project.root if target.project else None)


def _finish(
    target: Target, draft: ConfigDraft, key: str, warnings: list[str], typed: str | None = None
) -> SettingEdit:
    diff, is_changed = draft.diff(), draft.is_changed
    if target.project and target.project.assignment:
        saved = ConfigDraft(draft.scope, target.project.root)
        if changed := [one for one in SAFEGUARD_SETTINGS if saved.get(one) != draft.get(one)]:
            refuse_agent(target.project.assignment, f"change {changed[0]}")
    if not target.dry_run:
        warnings += save_settings(target.project, draft, typed=typed)
    config = target.config.with_layer(draft.layer)
    try:
        counted = config
        if ignored := ignoring_warning(target.project, key):
            counted = config.with_layer(Layer(config.schema, "project"))
            warnings += [ignored] if typed and draft.scope == "project" else []
        if masked := masking_warning(counted, key, draft.scope):
            warnings.append(masked)
        value, origin = counted.shown(key), counted.origin(key)
    except BadArguments:  # The key that was removed is no setting.
        value, origin = None, "default"
    return SettingEdit(draft.scope, draft.path, diff, is_changed, config, value, origin, warnings)


def _put(draft: ConfigDraft, beneath: Config, path: KeyPath, value: Any, force: bool) -> list[str]:
    item, rest = path[:2], path[2:]
    if not (rest and isinstance(item[-1], str) and locate(beneath.schema, item[:-1])[1].merge_by):
        draft.set(path, value)
        return []
    name, warnings = clean_line(dotted(item)), []
    if named_items.needs_copy(draft, beneath, item, str(rest[0]), value):
        if named_items.holds_secrets(beneath, item) and not force:
            raise NotPermitted(
                f"Changing {name} here would copy its secrets from the global file into the project's.",
                "Change it with --global, or add --force.",
            )
        warnings.append(f"{name} is copied from the global file, and no longer follows it.")
    elif beneath.written(item) is None and draft.get(item) is None:
        raise NotFound(f"There is no {name}.", f"Give it whole: config set {name} '{{field: value, ...}}'.")
    named_items.set_field(draft, beneath, item, rest, value)
    return warnings


def _require_valid(draft: ConfigDraft) -> None:
    if draft.errors:
        raise BadArguments(" ".join(error.statement for error in draft.errors), "Nothing was saved.")


def _require_usable_keys(config: Config, draft: ConfigDraft) -> None:
    """Refuses a key that cannot work. A clash is let through: swapping two keys begins with one."""
    if "tui.keys" not in draft.changed_keys:
        return
    if draft.scope == "project":
        raise BadArguments("tui.keys is ignored in a project, because keys are personal.", "Add --global.")
    before = config.keymap
    after = config.with_layer(draft.layer).keymap
    for problem in after.problems:
        if problem not in before.problems and problem.kind != "clash":
            raise BadArguments(problem.statement, f"{problem.advice} Nothing was saved.".lstrip())


@contextmanager
def _copied(project: Project | None, scope: Scope, warnings: list[str]) -> Iterator[None]:
    """Keeps the project's copy of its state up to date. A failure must not stop the edit that may mend it."""
    with ExitStack() as stack:
        if project and scope == "project" and project.uses_our_runner:
            with suppress(SteroidsError):
                stack.enter_context(project.last_saved().following_writes(warnings))
        yield
