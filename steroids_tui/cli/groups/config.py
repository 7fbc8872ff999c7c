"""`config`: read and change settings. Outside a project these work on the global file."""

import json
import os
from collections.abc import Iterator
from typing import Any

from steroids_tui.cli.arguments import Argument
from steroids_tui.cli.commands import Command, Group
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.results import Result
from steroids_tui.cli.tables import Cell, Column, table
from steroids_tui.cli.terminal import Screen, Style
from steroids_tui.config.keys import dotted, locate, name_of
from steroids_tui.config.layers import Config
from steroids_tui.config.schema import KeyPath, Setting
from steroids_tui.config.sources import Scope, config_path
from steroids_tui.config.typed_text import format_text
from steroids_tui.model.errors import BadConfig, NotFound
from steroids_tui.model.text import clean, clean_line, quoted
from steroids_tui.services import settings


def _set(call: Invocation) -> Result:
    given = call.arguments
    return _report_edit(
        call, settings.set_value(_target(call), given.key, given.value, force=given.force), "Set"
    )


def _unset(call: Invocation) -> Result:
    return _report_edit(call, settings.unset_value(_target(call), call.arguments.key), "Removed")


def _target(call: Invocation) -> settings.Target:
    given = call.arguments
    scope: Scope = "global" if getattr(given, "global") else "project"
    return settings.Target(scope, call.config, call.project_if_any, given.read_only, given.dry_run)


def _report_edit(call: Invocation, edit: settings.SettingEdit, verb: str) -> Result:
    given = call.arguments
    call.warn(*edit.warnings)
    if not given.dry_run:
        call.config = edit.config
    data = {"key": given.key, "scope": edit.scope, "path": str(edit.path), "diff": edit.diff}
    summary = (
        f"{verb} {clean_line(given.key)} in {edit.path}" if edit.is_changed else f"{edit.path} is so already"
    )
    return call.outcome(
        [summary],
        data | {"value": edit.value, "origin": edit.origin},
        changed=edit.is_changed,
        lines=lambda screen: _painted(screen, edit.diff) if given.dry_run else (),
    )


def _painted(screen: Screen, diff: str) -> list[str]:
    styles = {"+": Style.GREEN, "-": Style.RED, "@": Style.CYAN}
    return [screen.paint(line, styles.get(line[:1], Style.PLAIN)) for line in diff.splitlines()]


KEY = Argument("key", "a setting, such as backup.retentionDays or hooks.announce.timeout")
GLOBAL = Argument("--global", "use ~/.steroids/config.yaml and not the project's file")

EDIT_COMMANDS = (
    Command(
        "set",
        "Write a value. The rest of the file stays as it is.",
        "config set backup.retentionDays 14 --global",
        _set,
        (KEY, Argument("value", "text, a list as a,b,c, or JSON"), GLOBAL),
    ),
    Command(
        "unset",
        "Remove a value, so that the layer below applies.",
        "config unset backup.retentionDays",
        _unset,
        (KEY, GLOBAL),
    ),
)


_SCOPES: tuple[Scope, ...] = ("global", "project")


def _show(call: Invocation) -> Result:
    config, with_origins = call.config, call.arguments.origins
    path, setting = locate(config.schema, call.arguments.key or ())
    places = list(_leaves(config, path, setting))
    own = (one for one in places if config.origin(one) == "project")
    call.warn(*filter(None, (settings.ignoring_warning(call.project_if_any, one) for one in own)))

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
            screen, (Column("KEY"), Column("ORIGIN"), Column("VALUE", shrinks=True)), map(row, places)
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


GROUP = Group(
    "Read and change settings.",
    (
        Command(
            "show",
            "List the settings in effect, with secrets masked.",
            "config show backup --origins",
            _show,
            (KEY._replace(optional=True), Argument("--origins", "say which layer each value comes from")),
        ),
        Command("get", "Print one value, with secrets masked.", "config get output.format", _get, (KEY,)),
        *EDIT_COMMANDS,
        Command("validate", "Check every layer. Exits 3 on a problem.", "config validate", _validate),
        Command("path", "Print where the file is, or would be.", "config path --global", _path, (GLOBAL,)),
        Command("browse", "Open the app on the settings form.", "config browse", None, view="config"),
    ),
)
