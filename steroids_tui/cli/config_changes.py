"""The `config` commands that edit a file."""

from typing import Any

from steroids_tui.cli.commands import Argument, Command, Result
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.screen import Screen, Style
from steroids_tui.config import named_items
from steroids_tui.config.draft import ConfigDraft
from steroids_tui.config.keys import dotted, locate
from steroids_tui.config.layers import Config
from steroids_tui.config.schema import KeyPath
from steroids_tui.config.sources import Scope
from steroids_tui.config.typed_text import parse_text
from steroids_tui.model.errors import BadArguments, NoProject, NotFound, NotPermitted
from steroids_tui.model.text import clean_line

_MASKERS = {"project": "the project's file", "env": "a STEROIDS_ variable", "flag": "--set"}


def _set(call: Invocation) -> Result:
    key = call.arguments.key
    value = parse_text(call.config.schema, key, call.arguments.value)
    if value is None:
        raise BadArguments(f"{clean_line(key)} is given no value.", "`config unset` removes one.")
    draft = _draft(call)
    _put(call, draft, locate(call.config.schema, key)[0], value)
    _require_valid(draft)
    _require_usable_keys(call, draft)
    return _save(call, draft, "Set", typed=key)


def _put(call: Invocation, draft: ConfigDraft, path: KeyPath, value: Any) -> None:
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
    draft = _draft(call)
    draft.unset(call.arguments.key)
    _require_valid(draft)
    return _save(call, draft, "Removed")


def _draft(call: Invocation) -> ConfigDraft:
    given, project = call.arguments, call.project_if_any
    scope: Scope = "global" if getattr(given, "global") else "project"
    if given.read_only:
        raise NotPermitted("Settings cannot be changed with --read-only.")
    if scope == "project" and not project:
        raise NoProject("There is no project here to configure.", "Add --global, or run `steroids-tui init`.")
    return ConfigDraft(scope, project.root if project else None)


def _require_valid(draft: ConfigDraft) -> None:
    if draft.errors:
        raise BadArguments(" ".join(error.statement for error in draft.errors), "Nothing was saved.")


def _save(call: Invocation, draft: ConfigDraft, verb: str, typed: str | None = None) -> Result:
    """`typed` is the key whose value the person gave, and so trusts."""
    given, project, scope = call.arguments, call.project_if_any, draft.scope
    diff, changed = draft.diff(), draft.is_changed
    if project and not given.dry_run:
        call.warn(*project.save_config(draft, typed=typed))
    elif not given.dry_run:
        draft.save()
    config = call.config.with_layer(draft.layer)
    if not given.dry_run:
        call.config = config
    data = {"key": given.key, "scope": scope, "path": str(draft.path), "diff": diff}
    name = clean_line(given.key)
    summary = f"{verb} {name} in {draft.path}" if changed else f"{draft.path} is so already"
    return call.outcome(
        [summary],
        data | _effect(call, config, scope),
        changed=changed,
        lines=lambda screen: _painted(screen, diff) if given.dry_run else (),
    )


def _require_usable_keys(call: Invocation, draft: ConfigDraft) -> None:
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
