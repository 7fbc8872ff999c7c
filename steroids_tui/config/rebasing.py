"""Carrying a person's edits over to a file that somebody else has changed meanwhile."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from steroids_tui.config.keys import dotted, name_of
from steroids_tui.config.masking import masked
from steroids_tui.config.schema import KeyPath, Setting
from steroids_tui.config.setting_edits import same

Choice = Literal["mine", "theirs"]


@dataclass(frozen=True)
class Clash:
    """A key that both have changed, to different values. None is removed; secrets are masked."""

    key: str
    mine: Any
    theirs: Any


@dataclass
class Rebase:
    choices: Mapping[str, Choice]
    clashes: list[Clash] = field(default_factory=list)

    def combine(self, setting: Setting, path: KeyPath, base: Any, mine: Any, theirs: Any) -> Any:
        if same(mine, base) or same(mine, theirs):
            return theirs
        if same(theirs, base):
            return mine
        versions = (base, mine, theirs)
        if setting.type in ("group", "map") and all(isinstance(one, dict | None) for one in versions):
            return self._combine_entries(setting, path, *(one or {} for one in versions)) or None
        if setting.merge_by and all(_has_distinct_names(setting, one) for one in versions):
            return self._combine_items(setting, path, *(_by_name(setting, one) for one in versions))
        return self._choose(setting, path, mine, theirs)

    def _combine_entries(self, setting: Setting, path: KeyPath, *versions: dict[str, Any]) -> dict[str, Any]:
        combined = {}
        for name in {**versions[2], **versions[1]}:
            base, mine, theirs = (version.get(name) for version in versions)
            # Half of an edited item is no use if the other person has removed it, or made one of their own.
            is_disputed = not any((same(base, mine), same(base, theirs), same(mine, theirs)))
            if setting.merge_by and is_disputed and None in (base, mine, theirs):
                value = self._choose(setting.child(name), (*path, name), mine, theirs)
            else:
                value = self.combine(setting.child(name), (*path, name), base, mine, theirs)
            if value is not None:
                combined[name] = value
        return combined

    def _combine_items(self, setting: Setting, path: KeyPath, *versions: dict[str, Any]) -> list[Any]:
        base, mine, theirs = versions
        items = self._combine_entries(setting, path, *versions)
        is_reordered = [name for name in mine if name in base] != [name for name in base if name in mine]
        order = {**mine, **theirs} if is_reordered else {**theirs, **mine}
        return [items[name] for name in order if name in items]

    def _choose(self, setting: Setting, path: KeyPath, mine: Any, theirs: Any) -> Any:
        choice = self.choices.get(dotted(path))
        if choice is None:
            self.clashes.append(Clash(dotted(path), masked(setting, mine), masked(setting, theirs)))
        return mine if choice == "mine" else theirs


def _by_name(setting: Setting, items: Any) -> dict[str, Any]:
    return {name: item for item in items or () if (name := name_of(setting, item))}


def _has_distinct_names(setting: Setting, items: Any) -> bool:
    return isinstance(items, list | None) and len(_by_name(setting, items)) == len(items or ())
