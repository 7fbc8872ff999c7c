"""`config`: read and change settings. Outside a project these work on the global file."""

import json
import os
from collections.abc import Callable, Iterator
from typing import Any

from steroids_tui.cli.commands import Argument, Command, Group, Result
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.screen import Screen, Style
from steroids_tui.cli.tables import Cell, Column, table
from steroids_tui.config import named_items
from steroids_tui.config.draft import Draft
from steroids_tui.config.keys import dotted, locate, name_of
from steroids_tui.config.layers import Config
from steroids_tui.config.schema import KeyPath, Setting
from steroids_tui.config.sources import Scope, config_path
from steroids_tui.config.typed_text import format_text, parse_text
from steroids_tui.model.errors import BadArguments, BadConfig, NoProject, NotFound, NotPermitted
from steroids_tui.model.text import clean, clean_line, quoted

_SCOPES: tuple[Scope, ...] = ("global", "project")
_MASKERS = {"project": "the project's file", "env": "a STEROIDS_ variable", "flag": "--set"}


def _show(call: Invocation) -> Result:
    config, with_origins = call.config, call.arguments.origins
    path, setting = locate(config.schema, call.arguments.key or ())
    places = list(_leaves(config, path, setting))

    def row(place: KeyPath) -> tuple[Cell, ...]:
        origin = config.origin(place)
        style = Style.DIM if origin == "default" else Style.PLAIN
        text = _text(locate(config.schema, place)[1], config.shown(place))
        return Cell(dotted(place), style), Cell(origin if with_origins else "", style), Cell(text, style)

    return Result(
        lambda: {
            "config": config.shown(path),
            "origins": {dotted(one): config.origin(one) for one in places},
        },
        lambda screen: table(
            screen, (Column("KEY"), Column("ORIGIN"), Column("VALUE", True)), map(row, places)
        ),
    )


def _leaves(config: Config, path: KeyPath, setting: Setting) -> Iterator[KeyPath]:
    """The places that each have one origin."""
    value = config.get(path)
    if isinstance(value, dict) and value and setting.type != "json":
        steps: list[Any] = list(value)
    else:
        steps = [name_of(setting, item) for item in value or ()] if setting.merge_by else []
    if not steps:
        yield path
    for step in steps:
        yield from _leaves(config, (*path, step), setting.child(step))


def _text(setting: Setting, value: Any) -> str:
    return "" if value == {} else format_text(setting, value)


def _get(call: Invocation) -> Result:
    config = call.config
    path, setting = locate(config.schema, call.arguments.key)
    value = config.shown(path)
    for length in range(1, len(path)):
        if locate(config.schema, path[:length])[1].type == "array" and config.get(path[: length + 1]) is None:
            raise NotFound(f"{dotted(path[:length])} has no item {quoted(str(path[length]))}.")
    text = (
        json.dumps(value, indent=2, ensure_ascii=False) if isinstance(value, dict) else _text(setting, value)
    )
    return Result(
        lambda: {"key": dotted(path), "value": value, "origin": config.origin(path)},
        lambda screen: [clean(text)],
    )


def _set(call: Invocation) -> Result:
    key = call.arguments.key
    value = parse_text(call.config.schema, key, call.arguments.value)
    if value is None:
        raise BadArguments(f"{clean_line(key)} is given no value.", "`config unset` removes one.")
    return _edit(call, lambda draft: _put(call, draft, locate(call.config.schema, key)[0], value), "Set")


def _put(call: Invocation, draft: Draft, path: KeyPath, value: Any) -> None:
    item, rest, beneath = path[:2], path[2:], call.config.beneath(draft.scope)
    if not (rest and isinstance(item[-1], str) and locate(beneath.schema, item[:-1])[1].merge_by):
        draft.set(path, value)
        return
    name = clean_line(dotted(item))
    if named_items.needs_copy(draft, beneath, item, str(rest[0]), value):
        if named_items.holds_secrets(beneath, item) and not call.arguments.force:
            raise NotPermitted(
                f"Changing {name} here would copy its secrets from the global file into the project's.",
                "Change it with --global, or add --force.",
            )
        call.warn(f"{name} is copied from the global file, and no longer follows it.")
    elif beneath.written(item) is None and draft.get(item) is None:
        raise NotFound(f"There is no {name}.", f"Give it whole: config set {name} '{{field: value, ...}}'.")
    named_items.set_field(draft, beneath, item, rest, value)


def _unset(call: Invocation) -> Result:
    return _edit(call, lambda draft: draft.unset(call.arguments.key), "Removed")


def _edit(call: Invocation, edit: Callable[[Draft], None], verb: str) -> Result:
    given, project = call.arguments, call.project_if_any
    scope: Scope = "global" if getattr(given, "global") else "project"
    if given.read_only:
        raise NotPermitted("Settings cannot be changed with --read-only.")
    if scope == "project" and not project:
        raise NoProject("There is no project here to configure.", "Add --global, or run `steroids-tui init`.")
    draft = Draft(scope, project.root if project else None)
    edit(draft)
    if draft.errors:
        raise BadArguments(" ".join(error.statement for error in draft.errors), "Nothing was saved.")
    if verb == "Set":
        _require_usable_keys(call, draft)
    diff, changed = draft.diff(), draft.is_changed
    if project and not given.dry_run:
        call.warn(*project.save_config(draft, typed=given.key if verb == "Set" else None))
    elif not given.dry_run:
        draft.save()
    config = call.config.with_layer(draft.layer)
    if not given.dry_run:
        call.config = config
    data = {"key": given.key, "scope": scope, "path": str(draft.path), "diff": diff}
    name = clean_line(given.key)
    summary = f"{verb} {name} in {draft.path}" if changed else f"{draft.path} is so already"
    result = call.outcome([summary], data | _effect(call, config, scope), changed=changed)
    return result._replace(lines=lambda screen: _painted(screen, diff) if given.dry_run else ())


def _require_usable_keys(call: Invocation, draft: Draft) -> None:
    """A clash is let through with a warning, because swapping two keys begins with one."""
    if "tui.keys" not in draft.changed_keys:
        return
    if draft.scope == "project":
        raise BadArguments("tui.keys is ignored in a project, because keys are personal.", "Add --global.")
    before = call.config.keymap
    after = call.config.with_layer(draft.layer).keymap
    for problem in after.problems:
        if problem not in before.problems and problem.kind != "clash":
            raise BadArguments(problem.statement, f"{problem.advice} Nothing was saved.".lstrip())


def _effect(call: Invocation, config: Config, scope: Scope) -> dict[str, Any]:
    """What counts now, with a warning if that is not the edit."""
    key = call.arguments.key
    try:
        masker = config.masked_by(key, scope)
    except BadArguments:  # `unset` also removes a key that is no setting.
        return {"value": None, "origin": "default"}
    if masker:
        call.warn(f"The edit has no effect here: {_MASKERS[masker]} overrides {key}.")
    return {"value": config.shown(key), "origin": config.origin(key)}


def _painted(screen: Screen, diff: str) -> list[str]:
    styles = {"+": Style.GREEN, "-": Style.RED, "@": Style.CYAN}
    return [screen.paint(line, styles.get(line[:1], Style.PLAIN)) for line in diff.splitlines()]


def _validate(call: Invocation) -> Result:
    call.warns_of_config = False
    if problems := call.config.problems:
        raise BadConfig("\n".join(problem.message for problem in problems))
    return Result(lambda: {"valid": True}, remark="The configuration is valid.")


def _path(call: Invocation) -> Result:
    root = call.project_if_any.root if call.project_if_any else None
    paths = {scope: config_path(scope, root) for scope in _SCOPES if root or scope == "global"}
    path = paths["global" if getattr(call.arguments, "global") or not root else "project"]
    every: dict[str, object] = {scope: str(paths[scope]) if scope in paths else None for scope in _SCOPES}
    return Result(
        lambda: {"path": str(path), "exists": os.path.exists(path), **every},
        lambda screen: [clean_line(str(path))],
    )


_KEY = Argument("key", "a setting, such as backup.retentionDays or hooks.announce.timeout")
_GLOBAL = Argument("--global", "use ~/.steroids/config.yaml and not the project's file")

GROUP = Group(
    "Read and change settings.",
    (
        Command(
            "show",
            "List the settings in effect, with secrets masked.",
            "config show backup --origins",
            _show,
            (_KEY._replace(optional=True), Argument("--origins", "say which layer each value comes from")),
        ),
        Command("get", "Print one value, with secrets masked.", "config get output.format", _get, (_KEY,)),
        Command(
            "set",
            "Write a value. The rest of the file stays as it is.",
            "config set backup.retentionDays 14 --global",
            _set,
            (_KEY, Argument("value", "text, a list as a,b,c, or JSON"), _GLOBAL),
        ),
        Command(
            "unset",
            "Remove a value, so that the layer below applies.",
            "config unset backup.retentionDays",
            _unset,
            (_KEY, _GLOBAL),
        ),
        Command("validate", "Check every layer. Exits 3 on a problem.", "config validate", _validate),
        Command("path", "Print where the file is, or would be.", "config path --global", _path, (_GLOBAL,)),
        Command("browse", "Open the app on the settings form.", "config browse", None, view="config"),
    ),
)
