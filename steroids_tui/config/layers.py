"""The effective configuration: defaults, global file, project file, variables and flags, in that order."""

import os
from collections.abc import Hashable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from steroids_tui.config.keys import Key, locate, name_of, value_at
from steroids_tui.config.masking import masked
from steroids_tui.config.problems import Problem
from steroids_tui.config.schema import KeyPath, Setting, load_schema
from steroids_tui.config.sources import (
    Layer,
    Origin,
    Scope,
    config_path,
    default_layer,
    env_layer,
    file_layer,
    flag_layer,
    merge_values,
    with_item_defaults,
)
from steroids_tui.model.times import parse_duration
from steroids_tui.system.reading import stamp_of

if TYPE_CHECKING:
    from steroids_tui.config.keymap import Keymap


@dataclass(frozen=True)
class Config:
    schema: Setting
    # One for each origin, lowest first.
    layers: tuple[Layer, ...]

    def get(self, key: Key) -> Any:
        """The effective value of a setting, a group, an entry or an item; None if it is unset.

        Items come with their fields' defaults. Those that are switched off are among them.
        """
        return deepcopy(value_at(self.schema, self._values, locate(self.schema, key)[0]))

    def written(self, key: Key) -> Any:
        """As `get`, but items have only the fields that their file gives them."""
        return deepcopy(value_at(self.schema, self._merged, locate(self.schema, key)[0]))

    def shown(self, key: Key = ()) -> Any:
        """As `get`, with secrets masked. With no key, everything."""
        return masked(locate(self.schema, key)[1], self.get(key))

    def duration(self, key: Key) -> timedelta | None:
        text = self.get(key)
        return None if text is None else parse_duration(text)

    def origin(self, key: Key) -> Origin:
        """The highest layer that gives the value. For a hook: `origin(("hooks", name))`."""
        path = self._replaced_whole(key)
        givers = (layer for layer in reversed(self.layers) if layer.get(path) is not None)
        return next((layer.origin for layer in givers), "default")

    def masked_by(self, key: Key, scope: Scope) -> Origin | None:
        """The higher layer, if any, that would hide this key's value in the scope's file."""
        setting = locate(self.schema, self._replaced_whole(key))[1]
        if setting.merge_by or setting.type == "map":
            return None
        origin = self.origin(key)
        return origin if self._rank(origin) > self._rank(scope) else None

    def doubt(self, key: str) -> Problem | None:
        """Why the value may not be what the person meant. Nothing should be deleted by such a value."""
        layers = self.layers[self._rank(self.origin(key)) :]
        return next((one for layer in layers for one in layer.problems if one.may_concern(key)), None)

    def beneath(self, scope: Scope) -> "Config":
        """What that file inherits."""
        return Config(self.schema, self.layers[: self._rank(scope)])

    def layer(self, origin: Origin) -> Layer:
        return next(layer for layer in self.layers if layer.origin == origin)

    def with_layer(self, layer: Layer) -> "Config":
        """With that layer in place of the one of its origin: a draft's, to preview it, or a last good one."""
        return Config(self.schema, tuple(layer if old.origin == layer.origin else old for old in self.layers))

    @property
    def problems(self) -> tuple[Problem, ...]:
        of_keys = self.keymap.problems if self.get("tui.keys") else ()
        return (*(problem for layer in self.layers for problem in layer.problems), *of_keys)

    @cached_property
    def keymap(self) -> "Keymap":
        # Imported here: a command needs the table of actions only if some key is remapped.
        from steroids_tui.config.keymap import read_keymap

        return read_keymap(self.layers)

    @cached_property
    def _merged(self) -> Any:
        values = None
        for layer in self.layers:
            values = merge_values(self.schema, values, layer.values)
        return values

    @cached_property
    def _values(self) -> Any:
        return with_item_defaults(self.schema, self._merged)

    def _rank(self, origin: Origin) -> int:
        return [layer.origin for layer in self.layers].index(origin)

    def _replaced_whole(self, key: Key) -> KeyPath:
        """The list or the named item that holds the key, since those come from one layer; else the key."""
        path, setting = locate(self.schema, key)[0], self.schema
        for length, step in enumerate(path):
            if setting.merge_by:
                item = value_at(self.schema, self._values, path[: length + 1])
                return (*path[:length], name_of(setting, item) or step)
            if setting.type == "array":
                return path[:length]
            setting = setting.child(step)
        return path


def load_config(
    project_root: Path | None, *, flags: Sequence[str] = (), environ: Mapping[str, str] | None = None
) -> Config:
    """Reads all five layers.

    A bad file or variable is passed over and listed in `problems`. A bad flag raises BadArguments.
    """
    schema = load_schema()
    # A project in the home folder has the global file for its own, and must not read it twice.
    has_own_file = project_root and config_path("project", project_root) != config_path("global", None)
    layers = (
        default_layer(schema),
        file_layer(schema, "global", None),
        file_layer(schema, "project", project_root) if has_own_file else Layer(schema, "project"),
        env_layer(schema, os.environ if environ is None else environ),
        flag_layer(schema, flags),
    )
    return Config(schema, layers)


def config_stamp(project_root: Path | None) -> Hashable:
    """A value that moves when either file does. Take it before loading, so that no change falls between."""
    project_stamp = stamp_of(config_path("project", project_root)) if project_root else None
    return stamp_of(config_path("global", None)), project_stamp
