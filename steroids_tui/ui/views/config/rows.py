"""The form's rows, worked out from the schema and the drafts, and what editing one does to a draft."""

from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

from steroids_tui.config import named_items
from steroids_tui.config.draft import ConfigDraft
from steroids_tui.config.keys import name_of
from steroids_tui.config.schema import KeyPath, Setting
from steroids_tui.config.sources import Origin
from steroids_tui.model.errors import BadArguments
from steroids_tui.model.text import fold, quoted
from steroids_tui.ui.views.config.drafts import Drafts


class Kind(Enum):
    HEADING = auto()
    # A setting, or a field of an item, that has one value.
    VALUE = auto()
    # A list or a map. Its items or entries follow, and then a row that adds one.
    COLLECTION = auto()
    ENTRY = auto()
    ITEM = auto()
    ADD = auto()
    # What is wrong with the row above.
    ERROR = auto()
    # Shows or hides the settings that only steroids-cli reads.
    FOLD = auto()


FOLDING = (Kind.ITEM, Kind.FOLD)
# Among the expanded paths while those settings are shown. No setting has it.
FOLD_PATH: KeyPath = ("",)


@dataclass(frozen=True)
class Row:
    """One line of the form."""

    kind: Kind
    # An item of this file goes by its position; an inherited item that has a name, by that.
    path: KeyPath
    setting: Setting
    depth: int
    label: str
    # As the file in hand has it, or else as it inherits it.
    value: Any = None
    default: Any = None
    origin: Origin = "default"
    is_own: bool = False
    applies: bool = True
    # The list or map that holds an entry or an item, or that a row adds to.
    holder: "Row | None" = None
    # The item that this row is part of.
    item: "Row | None" = None

    @property
    def key(self) -> tuple[Kind, KeyPath, bool]:
        return (self.kind, self.path, self.applies)

    @property
    def is_inherited_item(self) -> bool:
        return self.kind is Kind.ITEM and not self.is_own


class RowBuilder:
    """Works the form's rows out from the schema and the drafts."""

    def __init__(self, drafts: Drafts, format_name: str | None, expanded: Set[KeyPath]) -> None:
        self._scope, self._draft, self._beneath = drafts.scope, drafts.draft, drafts.beneath()
        self._format_name = format_name
        self._expanded = expanded
        self._words: list[str] = []
        self._changed_only = False

    def rows(self, search: str = "", *, changed_only: bool = False) -> list[Row]:
        """What applies to the open project, and then, under a heading of its own, all the rest."""
        self._words, self._changed_only = fold(search).split(), changed_only
        schema = self._beneath.schema
        others = list(self._group_rows(schema, (), 1, applies=False))
        if not (self._words or changed_only) and any(map(self._is_foldable, schema.settings())):
            others.insert(0, Row(Kind.FOLD, FOLD_PATH, schema, 1, "steroids-cli's settings", applies=False))
        divider = [Row(Kind.HEADING, (), schema, 0, "Other formats", applies=False)] if others else []
        return [*self._group_rows(schema, (), 0, applies=True), *divider, *others]

    def _applies(self, setting: Setting) -> bool:
        return setting.applies_to(self._format_name) if self._format_name else not setting.only_read_by

    def _is_foldable(self, setting: Setting) -> bool:
        return bool(setting.only_read_by) and not self._applies(setting)

    def _group_rows(self, group: Setting, path: KeyPath, depth: int, *, applies: bool) -> Iterator[Row]:
        # A group's own settings stay above its subgroups, or they would seem to belong to the last one.
        for child in sorted(group.children.values(), key=lambda child: bool(path) and child.type == "group"):
            inner, rows = (*path, child.name), []
            if child.type == "group":
                rows = list(self._group_rows(child, inner, depth + 1, applies=applies))
            elif self._applies(child) == applies:
                rows = list(self._setting_rows(child, inner, depth + (not path)))
            if rows and (child.type == "group" or not path):
                yield Row(
                    Kind.HEADING,
                    inner,
                    child,
                    depth,
                    child.title[:1].upper() + child.title[1:],
                    applies=applies,
                )
            yield from rows

    def _setting_rows(self, setting: Setting, path: KeyPath, depth: int) -> Iterator[Row]:
        own, inherited = self._draft.get(path) if self._draft else None, self._beneath.written(path)
        origin = self._beneath.origin(path) if own is None else self._scope
        is_folded = self._is_foldable(setting) and not (self._words or FOLD_PATH in self._expanded)
        if self._is_wanted(setting) and not ((self._changed_only or is_folded) and origin == "default"):
            value = inherited if own is None else own
            applies = self._applies(setting)
            row = Row(
                Kind.VALUE,
                path,
                setting,
                depth,
                setting.name,
                value,
                setting.default,
                origin,
                own is not None,
                applies,
            )
            yield from self._value_rows(row, inherited)

    def _is_wanted(self, setting: Setting) -> bool:
        parts = (setting, *setting.child(0).children.values())
        text = fold(" ".join(f"{part.key} {part.description}" for part in parts))
        return all(word in text for word in self._words)

    def _value_rows(self, row: Row, inherited: Any) -> Iterator[Row]:
        setting = row.setting
        if setting.type not in ("array", "map") or setting.is_command_line:
            yield row
            return
        shape = dict if setting.type == "map" else list
        holder = replace(
            row, kind=Kind.COLLECTION, value=row.value if isinstance(row.value, shape) else shape()
        )
        yield holder
        members = list(self._members(holder, inherited or shape()))
        for member in members:
            yield member
            if member.kind is Kind.ITEM and member.path in self._expanded:
                yield from self._field_rows(member)
        if members:
            yield self._member(holder, Kind.ADD, "", "", None, row.path)

    def _members(self, holder: Row, inherited: Any) -> Iterator[Row]:
        setting = holder.setting
        kind = Kind.ITEM if setting.child(0).type == "group" else Kind.ENTRY
        adds_up = setting.type == "map" or bool(setting.merge_by)
        own = holder.value if holder.is_own or not adds_up else type(holder.value)()
        if setting.type == "map":
            for name, value in {**inherited, **own}.items():
                entry = self._member(holder, kind, name, name, value)
                yield entry if name in own else self._as_inherited(entry)
            return
        own_names = {name_of(setting, item) for item in own}
        for item in inherited if adds_up else ():
            if (name := name_of(setting, item)) and name not in own_names:
                yield self._as_inherited(self._member(holder, kind, name, name, item))
        for index, item in enumerate(own):
            yield self._member(holder, kind, index, name_of(setting, item) or f"{index + 1}.", item)

    def _field_rows(self, item: Row) -> Iterator[Row]:
        values = item.value if isinstance(item.value, dict) else {}
        for name, field in item.setting.children.items():
            if field.counts_beside(values):
                default, is_set = field.default_beside(values), values.get(name) is not None
                row = Row(
                    Kind.VALUE,
                    (*item.path, name),
                    field,
                    item.depth + 1,
                    name,
                    values[name] if is_set else default,
                    default,
                    item.origin if is_set else "default",
                    item.is_own and is_set,
                    item.applies,
                    item=item,
                )
                # The whole item is this file's or inherited, so its maps have nothing beneath them.
                yield from self._value_rows(row, None if item.is_own else row.value)

    def _as_inherited(self, row: Row) -> Row:
        return replace(row, is_own=False, origin=self._beneath.origin(row.path))

    @staticmethod
    def _member(holder: Row, kind: Kind, step: str | int, label: str, value: Any, path: KeyPath = ()) -> Row:
        return replace(
            holder,
            kind=kind,
            path=path or (*holder.path, step),
            setting=holder.setting.child(step),
            depth=holder.depth + 1,
            label=label,
            value=value,
            default=None,
            holder=holder,
        )


def with_errors(rows: list[Row], errors: Mapping[KeyPath, str]) -> list[Row]:
    """The rows, with a row added for each error.

    Each error goes under its own row or, if that is folded away, under the nearest one that holds it.
    """
    shown = {row.path for row in rows if row.kind not in (Kind.HEADING, Kind.ADD)}
    placed: dict[KeyPath, str] = {}
    for path, cause in errors.items():
        length = next((length for length in range(len(path), 0, -1) if path[:length] in shown), 0)
        placed.setdefault(path[:length], " ".join([*map(str, path[length:]), cause]))
    result = []
    for row in rows:
        result.append(row)
        if row.path in placed and row.kind not in (Kind.HEADING, Kind.ADD):
            result.append(replace(row, kind=Kind.ERROR, label=placed[row.path]))
    return result


def first_field(item: Setting) -> Setting:
    """The field that is asked for when an item is added."""
    return next(iter(item.children.values()))


def is_switched_on(item: Row) -> bool:
    switch = item.holder.setting.enabled_by if item.holder else ""
    return not (isinstance(item.value, dict) and item.value.get(switch) is False)


def take_over_item(draft: ConfigDraft, item: Row) -> KeyPath:
    """Copy an inherited item into this file, where it can be edited. Returns its path there."""
    holder = _holder(item)
    if not holder.setting.merge_by:
        draft.set(holder.path, holder.value)
        return item.path
    draft.insert(holder.path, item.value)
    return (*holder.path, len(draft.get(holder.path)) - 1)


def set_value(draft: ConfigDraft, row: Row, value: Any) -> None:
    if row.kind is Kind.ENTRY and isinstance(index := row.path[-1], int):
        items = _holder(row).value
        draft.set(row.path[:-1], [*items[:index], value, *items[index + 1 :]])
    else:
        draft.set(row.path, value)


def add_member(draft: ConfigDraft, holder: Row, value: Any, name: str = "") -> KeyPath:
    """Add to a list or a map.

    `value` is a text, or an item's first field. `name` is for an entry of a map. Returns the new path.
    """
    setting, own = holder.setting, draft.get(holder.path)
    if setting.type == "map":
        draft.set((*holder.path, name), value)
        return (*holder.path, name)
    member = {first_field(setting.child(0)).name: value} if setting.child(0).type == "group" else value
    # A list replaces the one beneath it, so what is inherited is written too. Named items add up instead.
    inherited = [] if setting.merge_by else holder.value
    items = own if isinstance(own, list) else inherited
    if setting.merge_by and name_of(setting, member) in [name_of(setting, one) for one in items]:
        raise BadArguments(f"This file has {quoted(value)} already.")
    draft.set(holder.path, [*items, member])
    return (*holder.path, len(items))


def remove_row(draft: ConfigDraft, row: Row) -> None:
    """Remove the row from this file.

    A setting or a field goes back to what it inherits; an entry or an item leaves its list.
    """
    if isinstance(index := row.path[-1], int) and not _holder(row).is_own:
        items = _holder(row).value
        draft.set(row.path[:-1], [*items[:index], *items[index + 1 :]])
    elif row.is_own and row.holder and row.holder.setting.merge_by:
        named_items.remove(draft, row.path)
    elif row.is_own:
        draft.unset(row.path)
    else:
        source = "the default" if row.origin == "default" else f"from the {row.origin} file"
        raise BadArguments(f"This file does not set {quoted(row.label)}; it is {source}.")


def move_item(draft: ConfigDraft, row: Row, step: int) -> KeyPath:
    """Move an item within its list, and return its new path."""
    index = row.path[-1]
    if not isinstance(index, int):
        raise BadArguments("Only the items of a list in this file can be reordered.")
    holder = _holder(row)
    if not 0 <= index + step < len(holder.value):
        return row.path
    if not holder.is_own:
        draft.set(holder.path, holder.value)
    draft.move(holder.path, index, index + step)
    return (*holder.path, index + step)


def _holder(row: Row) -> Row:
    assert row.holder is not None
    return row.holder
