"""Naming a place in the configuration: `output.format`, `tui.keys.approve`, `hooks.notify.timeout`."""

from collections.abc import Iterable
from typing import Any

from steroids_tui.config.schema import KeyPath, Setting, Step
from steroids_tui.model.errors import BadArguments
from steroids_tui.model.text import quoted

# Dotted text as people type it, or its steps, which need no care about names with dots in them.
Key = str | KeyPath


def locate(schema: Setting, key: Key) -> tuple[KeyPath, Setting]:
    """A key's steps and what describes its value. BadArguments, with a suggestion, if there is none."""
    rest: list[Step] = [*(key.split(".") if isinstance(key, str) else key)]
    path: KeyPath = ()
    setting = schema
    while rest:
        step = _take_typed_step(setting, rest) if isinstance(key, str) else rest.pop(0)
        if not _can_take(setting, step):
            guess = suggest(schema, setting, dotted([step, *rest]))
            raise BadArguments(f"{quoted(dotted([*path, step, *rest]))} is not a setting.", guess)
        path, setting = (*path, step), setting.child(step)
    return path, setting


def dotted(path: Iterable[Step]) -> str:
    return ".".join(map(str, path))


def value_at(schema: Setting, values: Any, path: KeyPath) -> Any:
    """The value at a path, or None where there is nothing."""
    setting = schema
    for step in path:
        if isinstance(values, list):
            index = index_of(setting, values, step)
            values = None if index is None else values[index]
        else:
            values = values.get(step) if isinstance(values, dict) else None
        setting = setting.child(step)
    return values


def index_of(setting: Setting, items: list[Any], step: Step) -> int | None:
    if isinstance(step, int):
        return step if step < len(items) else None
    return next((index for index, item in enumerate(items) if name_of(setting, item) == step), None)


def name_of(setting: Setting, item: Any) -> str | None:
    """What an item is called, in a list whose items merge by name."""
    name = item.get(setting.merge_by) if setting.merge_by and isinstance(item, dict) else None
    return name if isinstance(name, str) else None


def squashed(name: str) -> str:
    """A name reduced to what `retentionDays`, `retention-days` and `RETENTION_DAYS` share."""
    return "".join(filter(str.isalnum, name.lower()))


def suggest(schema: Setting, group: Setting, name: str) -> str:
    """What was probably meant by a key that `group` lacks: a misspelling, or a setting from elsewhere."""
    from difflib import get_close_matches

    inside = [*group.children.values(), *group.settings()]
    nearby = {squashed(setting.key.removeprefix(group.key)): setting.key for setting in inside}
    anywhere = [*schema.children.values(), *schema.settings()]
    misplaced = [setting.key for setting in anywhere if squashed(setting.name) == squashed(name)]
    close = [nearby[match] for match in get_close_matches(squashed(name), nearby, n=1, cutoff=0.72)]
    meant = misplaced[:3] if misplaced and squashed(name) not in nearby else close
    return f"Did you mean {' or '.join(meant)}?" if meant else ""


def _take_typed_step(setting: Setting, rest: list[Step]) -> Step:
    first = str(rest.pop(0))
    if setting.type == "array" and first.isdecimal() and len(first) < 10:
        return int(first)
    parts: list[Step] = [first]
    # The name of an entry or an item may hold dots, so it runs up to the name of a field.
    while setting.item and rest and rest[0] not in setting.item.children:
        if setting.item.children and len(rest) == 1 and _is_misspelt_field(setting.item, str(rest[0])):
            break
        parts.append(rest.pop(0))
    return dotted(parts)


def _is_misspelt_field(item: Setting, name: str) -> bool:
    return bool(suggest(item, item, name))


def _can_take(setting: Setting, step: Step) -> bool:
    if isinstance(step, int):
        return setting.type == "array" and step >= 0
    if setting.type == "map":
        # In a file, a key that starts with an underscore only describes its neighbours.
        return step[:1] not in ("", "_")
    return step in setting.children or bool(step and setting.merge_by)
