"""What there is to know about the row under the cursor."""

from collections.abc import Iterator
from typing import Any

from steroids_tui.config import action_table as act
from steroids_tui.config.keys import dotted
from steroids_tui.config.layers import Config
from steroids_tui.config.value_reading import allowed
from steroids_tui.project import Project
from steroids_tui.ui.actions import key_of
from steroids_tui.ui.config.drafts import Drafts
from steroids_tui.ui.config.lists import masking_layer, value_text
from steroids_tui.ui.config.rows import Kind, Row
from steroids_tui.ui.drawing.lines import Line, Span, joined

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


def about_lines(row: Row, drafts: Drafts, project: Project) -> Iterator[Line]:
    subject, preview, scope = row.holder or row, drafts.preview(), drafts.scope
    setting, item = subject.setting, row.item or row
    yield [(setting.description, "")]
    if row.kind is Kind.ITEM:
        yield [(f"From {_LAYERS[row.origin]}.", "muted")]
    elif setting.child(0).type != "group":
        yield joined(_values(subject, drafts.config, preview))
    if masker := masking_layer(preview, scope, row):
        yield [(f"▲ An edit here has no effect while {_LAYERS[masker]} sets this.", "warning")]
    if item.is_inherited_item and item.holder and item.holder.setting.enabled_by:
        keys = f"{key_of(act.TOGGLE)} switches it off or on here; editing a field overrides it."
        yield [(f"Inherited. On its first row, {keys}", "muted")]
    if setting.only_read_by:
        yield [(f"Only {setting.only_read_by} reads this.", "warning")]
    elif not setting.applies_to(project.format_name):
        yield [("It has no effect in a project of this format.", "warning")]
    if setting.cli_ignores_in_project and scope == "project" and not project.uses_our_runner:
        yield [("steroids-cli ignores this in the project's file, and reads the global one.", "muted")]
    if row.kind is Kind.VALUE and (setting.options or setting.type not in ("string", "boolean")):
        yield [(f"Takes {allowed(setting)}.", "muted")]


def _values(row: Row, saved: Config, preview: Config) -> Iterator[Span]:
    def worded(value: Any, origin: str) -> str:
        text = value_text(row.setting, value)
        return f"{text}, from {_LAYERS[origin]}" if text else "not set"

    if row.item:  # A field belongs to its item, which comes whole from one layer.
        origin = row.origin
        yield (f"Value: {worded(row.value, origin)}", "secondary")
    else:
        origin = saved.origin(row.path)
        now, later = (worded(config.get(row.path), config.origin(row.path)) for config in (saved, preview))
        yield (f"In effect: {now}", "secondary")
        yield (f"Once saved: {later}" if later != now else "", "warning")
    default = value_text(row.setting, row.default)
    yield (f"Default: {default}" if default and origin != "default" else "", "muted")
