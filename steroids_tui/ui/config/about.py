"""What there is to know about the row under the cursor."""

from collections.abc import Iterator

from steroids_tui.config.keys import dotted
from steroids_tui.config.layers import Config
from steroids_tui.config.sources import Scope
from steroids_tui.config.validation import allowed
from steroids_tui.ui.actions import key_of
from steroids_tui.ui.config.lists import masking_layer, value_text
from steroids_tui.ui.config.rows import Kind, Row
from steroids_tui.ui.drawing.lines import Line, joined

_LAYERS = {
    "default": "the default",
    "global": "the global file",
    "project": "the project's file",
    "env": "an environment variable",
    "flag": "a --set flag",
}


def about_title(row: Row) -> str:
    item = row.item or row
    if item.kind is Kind.ITEM and item.holder:
        return dotted([*item.holder.path, item.label.removesuffix("."), *row.path[len(item.path) :]])
    return dotted(row.path)


def about_lines(row: Row, preview: Config, scope: Scope, format_name: str) -> Iterator[Line]:
    subject = row.holder or row
    setting, item = subject.setting, row.item or row
    yield [(setting.description, "")]
    if row.kind is Kind.ITEM:
        yield [(f"From {_LAYERS[row.origin]}.", "muted")]
    else:
        # A field belongs to its item, which comes whole from one layer.
        now, origin = (
            (subject.value, subject.origin)
            if row.item
            else (preview.get(subject.path), preview.origin(subject.path))
        )
        value, default = value_text(setting, now), value_text(setting, subject.default)
        facts = [
            (f"In effect: {value}, from {_LAYERS[origin]}" if value else "Not set", "secondary"),
            (f"Default: {default}" if default else "No default", "muted"),
        ]
        yield joined(facts) if setting.child(0).type != "group" else []
    if masker := masking_layer(preview, scope, row):
        yield [(f"▲ An edit here has no effect while {_LAYERS[masker]} sets this.", "warning")]
    if item.is_inherited_item and item.holder and item.holder.setting.enabled_by:
        keys = f"{key_of('toggle')} switches it off or on here; editing a field overrides it."
        yield [(f"Inherited. On its first row, {keys}", "muted")]
    if setting.only_read_by:
        yield [(f"Only {setting.only_read_by} reads this.", "warning")]
    elif not setting.applies_to(format_name):
        yield [("It has no effect in a project of this format.", "warning")]
    if setting.cli_ignores_in_project and scope == "project":
        yield [("steroids-cli ignores this in the project's file, and reads the global one.", "muted")]
    if row.kind is Kind.VALUE and (setting.options or setting.type not in ("string", "boolean")):
        yield [(f"Takes {allowed(setting)}.", "muted")]
