"""The form, the tree of its categories, and what there is to know about the row under the cursor."""

import shlex
from collections.abc import Hashable, Iterator, Set
from typing import Any

from steroids_tui.config import action_table as act
from steroids_tui.config.keys import dotted
from steroids_tui.config.layers import Config
from steroids_tui.config.masking import masked
from steroids_tui.config.schema import KeyPath, Setting
from steroids_tui.config.sources import Origin, Scope
from steroids_tui.config.typed_text import format_text
from steroids_tui.config.value_reading import allowed
from steroids_tui.model.text import spelled_out
from steroids_tui.project import Project
from steroids_tui.ui.input.keys import key_of
from steroids_tui.ui.views.config.drafts import Drafts
from steroids_tui.ui.views.config.rows import FOLDING, Kind, Row, is_switched_on
from steroids_tui.ui.widgets.drawing.lines import Line, Span, column, fit, joined, width_of
from steroids_tui.ui.widgets.line_list import LineList

LABEL_WIDTH = 30
_ORIGIN_WIDTH = 10
_VALUE_WIDTH = 30
_DESCRIBED_FROM = 120

_LAYERS = {
    "default": "the default",
    "global": "the global file",
    "project": "the project's file",
    "env": "an environment variable",
    "flag": "a --set flag",
}


def value_text(setting: Setting, value: Any) -> str:
    """A value as the form shows it, with any secret masked."""
    return spelled_out(editable_text(setting, masked(setting, value))) if value not in ([], {}) else ""


def editable_text(setting: Setting, value: Any) -> str:
    if setting.is_command_line and isinstance(value, list):
        return shlex.join(map(str, value))
    return format_text(setting, value)


def what_it_takes(setting: Setting) -> str:
    return "one line, split as a shell would" if setting.is_command_line else allowed(setting)


def masking_layer(preview: Config, scope: Scope, row: Row) -> Origin | None:
    """The higher layer, if any, that hides what the file in hand says here."""
    whole = row.item or row
    if whole.kind is Kind.ITEM and whole.holder and whole.holder.setting.merge_by:
        return preview.masked_by((*whole.holder.path, whole.label), scope)
    return preview.masked_by(row.path, scope) if row.kind is not Kind.ADD else None


class CategoryTree(LineList[Row]):
    """The form's headings, for jumping to one."""

    def __init__(self) -> None:
        super().__init__("Categories", id="categories")
        self.empty_text = "No category has a match."

    def key_of(self, row: Row) -> Hashable:
        return row.key

    def draw_row(self, row: Row, index: int, width: int) -> Line:
        return fit([(" " + "  " * row.depth, ""), (row.label, "" if row.applies else "muted")], [], width)


class SettingList(LineList[Row]):
    """The form: a row for each setting, item and field."""

    def __init__(self, preview: Config, expanded: Set[KeyPath]) -> None:
        super().__init__("Settings", id="settings")
        self.preview = preview
        self.scope: Scope = "project"
        self.unsaved_keys: Set[str] = set()
        self.is_editing = False
        self._expanded = expanded

    @property
    def is_active(self) -> bool:
        return self.has_focus or self.is_editing

    def key_of(self, row: Row) -> Hashable:
        return row.key

    def is_selectable(self, row: Row) -> bool:
        return row.kind not in (Kind.HEADING, Kind.ERROR)

    def draw_row(self, row: Row, index: int, width: int) -> Line:
        indent = "  " * row.depth
        if row.kind is Kind.HEADING:
            title = [(f" {indent}{row.label} ", "primary bold" if row.applies else "muted bold")]
            return [*title, ("" if row.depth else "─" * (width - width_of(title)), "faint")]
        if row.kind is Kind.ERROR:
            return fit([(f" {indent}  ▲ {row.label}", "error")], [], width)
        if row.kind is Kind.ADD:
            return fit([(f" {indent}+ Add", "muted")], [], width)
        fold_mark = ("▾ " if row.path in self._expanded else "▸ ") if row.kind in FOLDING else ""
        if row.kind is Kind.FOLD:
            return fit([(f" {indent}{fold_mark}{row.label}", "muted")], [], width)
        is_unsaved = row.setting.key in self.unsaved_keys and row.holder is None
        label = column(f"{indent}{fold_mark}{row.label}", LABEL_WIDTH - 2)
        left = [("•" if is_unsaved else " ", "warning"), (f"{label} ", "" if row.applies else "muted")]
        control = _control(row)
        if width >= _DESCRIBED_FROM and row.holder is None:
            gap = " " * max(_VALUE_WIDTH - width_of(control), 2)
            control.append((gap + row.setting.description, "muted"))
        return fit([*left, *control], [self._origin(row)], width)

    def _origin(self, row: Row) -> Span:
        if masker := masking_layer(self.preview, self.scope, row):
            return (f" ▲ {masker} wins", "warning")
        is_part = row.kind is Kind.ENTRY and isinstance(row.path[-1], int)
        text = "" if is_part or (row.origin == "default" and row.value in (None, [], {})) else row.origin
        return (f"{text:>{_ORIGIN_WIDTH}}", "accent" if row.is_own else "muted")


def _control(row: Row) -> list[Span]:
    setting, inherited_role = row.setting, "" if row.applies else "muted"
    role = "bold" if row.is_own else inherited_role
    is_foreign = setting.only_read_by and not (row.holder or row.item)
    note = f"only for {setting.only_read_by}" if is_foreign else ""
    if row.kind is Kind.COLLECTION:
        return [("" if row.value else "empty  ", "muted italic"), (note, "muted")]
    if row.kind is Kind.ITEM:
        values = masked(setting, row.value) if isinstance(row.value, dict) else {}
        texts = [value for value in values.values() if isinstance(value, str) and value != row.label]
        off = [] if is_switched_on(row) else [("off  ", "warning")]
        return [*off, (" · ".join(texts[:3]), "muted")]
    if setting.type == "boolean" and isinstance(row.value, bool | None):
        return [("━● on", "success") if row.value else ("○━ off", "muted"), (f"  {note}", "muted")]
    text = value_text(setting, row.value)
    return [
        (text, role) if text else ("not set", "muted italic"),
        (" ▾" if setting.options else "", "muted"),
        (f"  {note}", "muted"),
    ]


def about_title(row: Row) -> str:
    item = row.item or row
    if row.kind is Kind.FOLD:
        return row.label
    if item.kind is Kind.ITEM and item.holder:
        return dotted([*item.holder.path, item.label.removesuffix("."), *row.path[len(item.path) :]])
    return dotted(row.path)


def about_lines(row: Row, drafts: Drafts, project: Project | None) -> Iterator[Line]:
    if row.kind is Kind.FOLD:
        yield [("Only steroids-cli reads these, so they are hidden unless they are set or searched for.", "")]
        yield [(f"{key_of(act.CHANGE)} shows or hides them.", "muted")]
        return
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
    elif project and not setting.applies_to(project.format_name):
        yield [("It has no effect in a project of this format.", "warning")]
    if setting.cli_ignores_in_project and scope == "project" and project and not project.uses_our_runner:
        yield [("steroids-cli ignores this in the project's file, and reads the global one.", "muted")]
    if row.kind is Kind.VALUE and (setting.options or setting.type not in ("string", "boolean")):
        yield [(f"Takes {what_it_takes(setting)}.", "muted")]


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
