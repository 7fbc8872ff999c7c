"""How a higher layer's values lie over a lower one's."""

from typing import Any

from steroids_tui.config.keys import name_of
from steroids_tui.config.schema import Setting


def merge_values(setting: Setting, lower: Any, higher: Any) -> Any:
    """Groups and maps merge, named items add up, and all else is replaced."""
    if higher is None or lower is None:
        return lower if higher is None else higher
    if setting.type in ("group", "map"):
        return {
            name: merge_values(setting.child(name), lower.get(name), higher.get(name))
            for name in {**lower, **higher}
        }
    if setting.merge_by:
        return list({name_of(setting, item): item for item in (*lower, *higher)}.values())
    return higher


def with_item_defaults(setting: Setting, value: Any) -> Any:
    """The value with each item of its lists given every field that counts for that item."""
    if setting.type == "group":
        return {name: with_item_defaults(setting.child(name), entry) for name, entry in value.items()}
    if setting.type != "array" or setting.child(0).type != "group":
        return value
    return [
        {
            name: item.get(name, field.default_beside(item))
            for name, field in setting.child(0).children.items()
            if field.counts_beside(item)
        }
        for item in value
    ]
