"""The five places that settings come from, each read into a layer, and how one lies over another."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from steroids_tui.config.keys import Key, dotted, locate, name_of, squashed, value_at
from steroids_tui.config.problems import Problem
from steroids_tui.config.schema import KeyPath, Setting
from steroids_tui.config.typed_text import WrongValue, parse_text
from steroids_tui.config.value_reading import ValueReader
from steroids_tui.config.yaml.nodes import Node
from steroids_tui.config.yaml.reading import Unparsable, parse_yaml
from steroids_tui.model.errors import BadArguments, BrokenFile, NoProject, OutsideProject
from steroids_tui.model.text import quoted
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.home import STATE_FOLDER, global_folder
from steroids_tui.system.reading import TextFile, read_settled, read_text


def merge_values(setting: Setting, lower: Any, higher: Any) -> Any:
    """Lays one layer's values over another's: groups and maps merge, named items add up, the rest replace."""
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


Origin = Literal["default", "global", "project", "env", "flag"]
Scope = Literal["global", "project"]

_FILE_NAME = "config.yaml"
_LARGEST_FILE = 1 << 20
_VARIABLE_PREFIX = "STEROIDS_"


@dataclass(frozen=True)
class Layer:
    schema: Setting = field(repr=False)
    origin: Origin
    # The valid values, nested as in the file. Not to be changed.
    values: Mapping[str, Any] = field(default_factory=dict, repr=False)
    problems: tuple[Problem, ...] = ()
    file: Path | None = None

    def get(self, key: Key) -> Any:
        """This layer's own valid value, or None."""
        return deepcopy(value_at(self.schema, self.values, locate(self.schema, key)[0]))


@dataclass(frozen=True)
class ParsedFile:
    text: str
    layer: Layer
    # Everything in the file, with wrong values and unknown keys.
    written: dict[str, Any]
    secrets: Sequence[Node]


def config_path(scope: Scope, project_root: Path | None) -> Path:
    """Where the scope's file is, or would be."""
    if scope == "global":
        return global_folder() / _FILE_NAME
    if project_root is None:
        raise NoProject("There is no project here to configure.", "Use the global file, or open a project.")
    return project_root / STATE_FOLDER / _FILE_NAME


def read_config_file(schema: Setting, scope: Scope, root: Path | None) -> tuple[TextFile | None, ParsedFile]:
    """Reads and parses a scope's file.

    Raises BrokenFile or OutsideProject. A missing file reads as an empty one.
    """
    path = config_path(scope, root)
    if scope == "project" and root:
        Boundary(root).resolve(path.relative_to(root))

    def read() -> tuple[TextFile | None, ParsedFile]:
        file = read_text(path, limit=_LARGEST_FILE)
        return file, parse_config(schema, scope, path, file.text if file else "")

    return read_settled(path, read)


def parse_config(schema: Setting, scope: Scope, path: Path, text: str) -> ParsedFile:
    try:
        root = parse_yaml(text)
    except Unparsable as error:
        raise BrokenFile(path, error.cause, error.line) from error
    if root.kind != "map" and not root.is_null:
        raise BrokenFile(path, "it must hold “key: value” lines, with a space after each colon", root.line)
    reader = ValueReader(schema)
    written, valid = reader.read(schema, root, ())
    problems = tuple(replace(problem, file=path) for problem in reader.problems)
    return ParsedFile(text, Layer(schema, scope, valid or {}, problems, path), written or {}, reader.secrets)


def file_layer(schema: Setting, scope: Scope, project_root: Path | None) -> Layer:
    try:
        return read_config_file(schema, scope, project_root)[1].layer
    except BrokenFile as error:
        cause, line = error.cause, error.line
    except OutsideProject as error:
        cause, line = error.message.removesuffix("."), None
    advice = "None of its settings are used until it is mended."
    problem = Problem("broken", cause, (), line, advice, config_path(scope, project_root))
    return Layer(schema, scope, problems=(problem,))


def default_layer(schema: Setting) -> Layer:
    return Layer(schema, "default", _defaults(schema))


def env_layer(schema: Setting, environ: Mapping[str, str]) -> Layer:
    """Reads the `STEROIDS_` variables.

    Variables that name no setting are passed over in silence: agents' environments are full of them.
    """
    names = sorted(name for name in environ if name.startswith(_VARIABLE_PREFIX) and environ[name])
    keys = {squashed(setting.key): setting.key for setting in schema.settings()} if names else {}
    values: dict[str, Any] = {}
    problems = []
    for name in names:
        if key := keys.get(squashed(name.removeprefix(_VARIABLE_PREFIX))):
            try:
                values = _with_value(schema, values, tuple(key.split(".")), environ[name])
            except WrongValue as error:
                problems.append(replace(error.problem, variable=name))
    return Layer(schema, "env", values, tuple(problems))


def flag_layer(schema: Setting, flags: Sequence[str]) -> Layer:
    values: dict[str, Any] = {}
    for flag in flags:
        key, equals, text = flag.partition("=")
        if not equals:
            raise BadArguments(f"--set needs KEY=VALUE, not {quoted(flag)}.", "Try --set output.format=json.")
        path, setting = locate(schema, key.strip())
        for length in range(1, len(path)):
            if locate(schema, path[:length])[1].type == "array":
                raise BadArguments(f"--set cannot change part of {dotted(path[:length])}.", "Give it whole.")
        if not text and setting.type != "array":
            raise BadArguments(f"--set gives {dotted(path)} no value.")
        values = _with_value(schema, values, path, text)
    return Layer(schema, "flag", values)


def _with_value(schema: Setting, values: dict[str, Any], path: KeyPath, text: str) -> dict[str, Any]:
    value = parse_text(schema, path, text)
    for step in reversed(path):
        value = {step: value}
    return dict(merge_values(schema, values, value))


def _defaults(setting: Setting) -> Any:
    if setting.type == "group":
        return {name: _defaults(child) for name, child in setting.children.items()}
    return setting.default
