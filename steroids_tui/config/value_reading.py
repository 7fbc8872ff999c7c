"""Reading nodes as the settings that they stand for, and noting what is wrong with them."""

import re
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from steroids_tui.config.keys import name_of, suggest
from steroids_tui.config.problems import Problem
from steroids_tui.config.schema import KeyPath, Setting
from steroids_tui.config.yaml.nodes import Node, data_of, from_data
from steroids_tui.model.errors import BadArguments
from steroids_tui.model.text import quoted
from steroids_tui.model.times import parse_duration

if TYPE_CHECKING:
    from pydantic_core import CoreSchema, SchemaValidator


_NOUNS = {
    "string": "text",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "duration": "a duration",
    "array": "a list",
    "map": "a map of names to values",
    "group": "a group of keys",
    "json": "text or JSON",
}


def allowed(setting: Setting) -> str:
    """What the setting takes, in words that follow "must be"."""
    if setting.options:
        return f"one of {', '.join(map(str, setting.options))}"
    noun, least, most = setting.expects or _NOUNS[setting.type], setting.minimum, setting.maximum
    if least is not None:
        return f"{noun} from {least}" if most is None else f"{noun} from {least} to {most}"
    return noun if most is None else f"{noun} up to {most}"


def validate(setting: Setting, text: str) -> Any:
    """The value that the text stands for. ValueError if the setting does not allow it."""
    if setting.type != "string":
        text = text.strip()
    if setting.bare_unit and re.fullmatch(r"[0-9.]+", text):
        text += setting.bare_unit
    options = {str(option).lower(): str(option) for option in setting.options}
    value = _validator(setting).validate_python(options.get(text.strip().lower(), text))
    if setting.type == "duration":
        return text
    return int(value) if isinstance(value, float) and value.is_integer() else value


@cache
def _validator(setting: Setting) -> "SchemaValidator":
    # Not pydantic's own TypeAdapter, which would add about 100 ms to every start that reads a setting.
    from pydantic_core import SchemaValidator, core_schema

    schema = _core_schema(setting)
    if setting.options and setting.type != "duration":
        schema = core_schema.chain_schema([schema, core_schema.literal_schema(list(setting.options))])
    return SchemaValidator(schema)


def _core_schema(setting: Setting) -> "CoreSchema":
    from pydantic_core import core_schema

    bounds = {"ge": setting.minimum, "le": setting.maximum}
    match setting.type:
        case "boolean":
            return core_schema.bool_schema()
        case "integer":
            return core_schema.int_schema(**bounds)
        case "number":
            return core_schema.float_schema(allow_inf_nan=False, **bounds)
        case "duration":
            within = core_schema.timedelta_schema(
                **{side: end and _duration(end) for side, end in bounds.items()}
            )
            return core_schema.no_info_before_validator_function(_duration, within)
        case _:
            return core_schema.str_schema(pattern=setting.pattern)


def _duration(text: str) -> Any:
    try:
        return parse_duration(text)
    except BadArguments as error:
        raise ValueError(error.message) from error


WRAPPED_KEY = "value"

_SHAPES = {"group": "map", "map": "map", "array": "list"}
# Each takes a search of the schema, and a file with more mistakes than this is some other file.
_MOST_SUGGESTIONS = 50
_LONGEST_NAME = 80
_DURATION_ADVICE = "Give a number and s, m, h, d, w or mo, such as 30m."


class Reading(NamedTuple):
    """A value as read.

    `written` is all that is there, right or wrong, so that it can be mended. `valid` is what counts.
    """

    written: Any = None
    valid: Any = None


def is_wrapper(setting: Setting, node: Node) -> bool:
    """Whether this is the older spelling, `{value: json, _description: ...}`."""
    names = node.resolved.members.keys()
    described = any(name.startswith("_") for name in names)
    inner = node.get(WRAPPED_KEY)
    if not names or any(name != WRAPPED_KEY and not name.startswith("_") for name in names):
        return False
    if setting.type == "map":
        return inner is not None and inner.resolved.kind == "map"
    if setting.type == "json":
        return inner is not None and described
    return setting.type != "group"


@dataclass
class ValueReader:
    schema: Setting
    problems: list[Problem] = field(default_factory=list)
    secrets: list[Node] = field(default_factory=list)

    def read(self, setting: Setting, node: Node | None, path: KeyPath) -> Reading:
        if node and is_wrapper(setting, node):
            node = node.get(WRAPPED_KEY)
        if node is None or node.resolved.is_null:
            return Reading()
        line, node = node.line, node.resolved
        if setting.secret and node.kind == "scalar":
            self.secrets.append(node)
        if node.has_foreign_tag:
            return self._refuse(setting, node, path, line, "Quote a value that starts with !.")
        if setting.type == "json":
            return Reading(from_data(data_of(node)), from_data(data_of(node)))
        if node.kind != _SHAPES.get(setting.type, "scalar"):
            return Reading() if node.is_blank else self._refuse(setting, node, path, line)
        if setting.type == "array":
            return self._read_list(setting, node, path)
        if node.kind == "map":
            return self._read_members(setting, node, path)
        # As in steroids-cli, empty text does not override. Among arguments or entries it is a value.
        if not node.text and not self._is_held(path):
            return Reading("")
        try:
            value = validate(setting, node.text)
        except ValueError:
            return self._refuse(setting, node, path, line, self._advice(setting, node.text))
        return Reading(value, value)

    def _advice(self, setting: Setting, text: str) -> str:
        from difflib import get_close_matches

        if setting.type == "duration":
            return _DURATION_ADVICE
        options = list(map(str, setting.options)) if len(self.problems) < _MOST_SUGGESTIONS else []
        close = get_close_matches(text[:_LONGEST_NAME].lower(), options, n=1, cutoff=0.8)
        return f"Did you mean {close[0]}?" if close else ""

    def _is_held(self, path: KeyPath) -> bool:
        holder = self.schema
        for step in path[:-1]:
            holder = holder.child(step)
        return holder.item is not None

    def _refuse(self, setting: Setting, node: Node, path: KeyPath, line: int, advice: str = "") -> Reading:
        found = f"a {node.kind}" if node.kind != "scalar" else quoted(node.text)
        written = node.text if node.kind == "scalar" else from_data(data_of(node))
        if node.has_foreign_tag:
            found, written = "a YAML tag", f"{node.tag} {node.text}".rstrip()
        cause = f"must be {allowed(setting)}" + ("" if setting.secret else f", not {found}")
        self.problems.append(Problem("invalid", cause, path, line, advice))
        return Reading(written)

    def _read_members(self, setting: Setting, node: Node, path: KeyPath) -> Reading:
        written, valid = {}, {}
        for name, (key, value) in node.members.items():
            if name.startswith("_"):
                continue
            if setting.item or name in setting.children:
                reading = self.read(setting.child(name), value, (*path, name))
            else:
                reading = self._read_unknown(setting, key, value, (*path, name))
            if reading.written is not None:
                written[name] = reading.written
            if reading.valid is not None:
                valid[name] = reading.valid
        if setting.type == "group" and not written and not self._is_held(path):
            return Reading()
        return Reading(written, valid)

    def _read_unknown(self, group: Setting, key: Node, value: Node, path: KeyPath) -> Reading:
        name = key.resolved.text
        is_expected = name in group.other_keys or name.startswith("x-")
        can_suggest = not is_expected and len(self.problems) < _MOST_SUGGESTIONS
        advice = suggest(self.schema, group, name) if can_suggest else ""
        if "." in name and advice:
            advice += " Write each part as a key of its own, indented under the one before."
        holds_anchors = any(node.anchor for node in value.walk())
        if not is_expected and (advice or not holds_anchors):
            self.problems.append(Problem("unknown", "is not a setting", path, key.line, advice))
        return Reading(from_data(data_of(value)))

    def _read_list(self, setting: Setting, node: Node, path: KeyPath) -> Reading:
        written: list[Any] = []
        valid: list[Any] = []
        names, is_sound = set(), True
        for index, child in enumerate(node.children):
            reading = self.read_item(setting, child, (*path, index))
            name = name_of(setting, reading.valid)
            if name and name in names:
                cause = f"must differ from the others, but {quoted(name)} is used above"
                self.problems.append(Problem("invalid", cause, (*path, index, setting.merge_by), child.line))
            elif reading.valid is None:
                is_sound = False
            else:
                valid.append(reading.valid)
                names.add(name)
            written.append(reading.written)
        # Named items stand alone. Any other list would mean something else with an item missing.
        return Reading(written, valid if is_sound or setting.merge_by else None)

    def read_item(self, setting: Setting, node: Node, path: KeyPath) -> Reading:
        item, earlier = setting.child(0), len(self.problems)
        written, valid = self.read(item, node, path)
        if written is None:
            self.problems.append(Problem("invalid", f"must be {allowed(item)}, not empty", path, node.line))
        if item.type != "group" or valid is None:
            return Reading(written, valid)
        fields = {name: field for name, field in item.children.items() if field.counts_beside(valid)}
        hidden = {(*path, name) for name in item.children if name not in fields}
        found = [
            problem for problem in self.problems[earlier:] if problem.path[: len(path) + 1] not in hidden
        ]
        # An item that is switched off needs only a name, and stays off whatever else is wrong with it.
        is_off = valid.get(setting.enabled_by) is False
        for name, described in fields.items():
            is_needed = name == setting.merge_by or (described.required and not is_off)
            if is_needed and written.get(name) in (None, ""):
                cause = f"is missing; it must be {allowed(described)}"
                found.append(Problem("invalid", cause, (*path, name), node.line))
        if (own_name := name_of(setting, valid)) and not own_name.isdecimal():
            named = (*path[:-1], own_name[:_LONGEST_NAME])
            found = [replace(one, named_path=(*named, *one.path[len(path) :])) for one in found]
        self.problems[earlier:] = found
        if any(problem.kind == "invalid" for problem in found) and not (is_off and name_of(setting, valid)):
            return Reading(written)
        return Reading(written, {name: value for name, value in valid.items() if name in fields})
