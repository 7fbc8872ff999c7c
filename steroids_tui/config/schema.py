"""Which settings exist. The head of `config-schema.yaml` explains each mark."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args

import yaml

from steroids_tui.config.yaml.reading import LOADER
from steroids_tui.model.errors import BadConfig

SettingType = Literal["group", "string", "boolean", "integer", "number", "duration", "array", "map", "json"]
# A step is a setting's or a field's name, a map's entry, an item's position, or a named item's name.
Step = str | int
KeyPath = tuple[Step, ...]

_FILE_NAME = "config-schema.yaml"
_MARKS = {
    "_type": "type",
    "_category": "title",
    "_description": "description",
    "_default": "default",
    "_defaultWhen": "default_when",
    "_options": "options",
    "_min": "minimum",
    "_max": "maximum",
    "_pattern": "pattern",
    "_expects": "expects",
    "_bareUnit": "bare_unit",
    "_required": "required",
    "_when": "when",
    "_shorthand": "shorthand",
    "_commandLine": "is_command_line",
    "_mergeBy": "merge_by",
    "_enabledBy": "enabled_by",
    "_otherKeys": "other_keys",
    "_secret": "secret",
    "_formats": "formats",
    "_onlyReadBy": "only_read_by",
    "_cliIgnoresInProject": "cli_ignores_in_project",
}
_INHERITED = ("secret", "formats", "only_read_by", "cli_ignores_in_project")


@dataclass(frozen=True, eq=False)
class Setting:
    """A setting, a field of a list's items, or a group of either. The schema is the outermost group."""

    key: str
    type: SettingType = "group"
    title: str = ""
    description: str = ""
    default: Any = None
    default_when: Mapping[str, Any] = field(default_factory=dict)
    options: tuple[Any, ...] = ()
    minimum: Any = None
    maximum: Any = None
    pattern: str | None = None
    expects: str = ""
    bare_unit: str = ""
    required: bool = False
    when: str = ""
    shorthand: tuple[str, ...] = ()
    is_command_line: bool = False
    merge_by: str = ""
    enabled_by: str = ""
    other_keys: tuple[str, ...] = ()
    secret: bool = False
    formats: tuple[str, ...] = ()
    only_read_by: str = ""
    cli_ignores_in_project: bool = False
    children: Mapping[str, "Setting"] = field(default_factory=dict, repr=False)
    # What an array or a map holds: text, or a group of fields.
    item: "Setting | None" = field(default=None, repr=False)

    @property
    def name(self) -> str:
        return self.key.rpartition(".")[2]

    def settings(self) -> Iterator["Setting"]:
        """All that hold a value in this group and the groups within it, in the schema's order."""
        for child in self.children.values():
            yield from child.settings() if child.type == "group" else (child,)

    def child(self, step: Step) -> "Setting":
        """What describes the value one step further in. A key that the schema lacks may hold anything."""
        return self.item or self.children.get(str(step)) or _ANYTHING

    def applies_to(self, format_name: str) -> bool:
        if self.type == "group":
            return any(setting.applies_to(format_name) for setting in self.settings())
        return not self.formats or format_name in self.formats

    def counts_beside(self, siblings: Mapping[str, Any]) -> bool:
        """Whether this field is shown, and used, in an item that has these values."""
        return not self.when or _holds(self.when, siblings)

    def default_beside(self, siblings: Mapping[str, Any]) -> Any:
        matches = (value for condition, value in self.default_when.items() if _holds(condition, siblings))
        return next(matches, self.default)


_ANYTHING = Setting("", "json")


@cache
def load_schema() -> Setting:
    # A wheel has it beside this module; a checkout has it at the top.
    packaged = Path(__file__).with_name(_FILE_NAME)
    path = packaged if packaged.exists() else Path(__file__).parents[2] / _FILE_NAME
    return parse_schema(path.read_text(encoding="utf-8"))


def parse_schema(text: str) -> Setting:
    document = yaml.load(text, Loader=LOADER)
    document.pop("_version", None)
    return _build("", document, {})


def _build(key: str, source: Mapping[str, Any], inherited: Mapping[str, Any]) -> Setting:
    marks = {**inherited, **_marks_of(key, source)}
    passed_on = {name: marks[name] for name in _INHERITED if name in marks}
    if not isinstance(marks.get("title"), str):
        marks["title"] = key.rpartition(".")[2]
    if marks.get("type") in ("array", "map"):
        marks.setdefault("default", [] if marks["type"] == "array" else {})
        marks["item"] = _build(key, source.get("_itemSchema", {"_type": "string"}), passed_on)
    children = {
        name: _build(f"{key}.{name}" if key else name, child, passed_on)
        for name, child in source.items()
        if not name.startswith("_")
    }
    return Setting(key, children=children, **marks)


def _marks_of(key: str, source: Mapping[str, Any]) -> dict[str, Any]:
    marks = {}
    for name, value in source.items():
        if name in _MARKS:
            marks[_MARKS[name]] = tuple(value) if isinstance(value, list) and name != "_default" else value
        elif name.startswith("_") and name != "_itemSchema":
            raise BadConfig(f"The schema gives {key} the unknown mark {name}.")
    if marks.get("type", "group") not in get_args(SettingType):
        raise BadConfig(f"The schema gives {key} the unknown type {marks['type']}.")
    return marks


def _holds(condition: str, siblings: Mapping[str, Any]) -> bool:
    name, _, value = condition.partition("==")
    return str(siblings.get(name.strip())).lower() == value.strip().lower()
