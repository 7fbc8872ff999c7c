"""One config file with edits that are not saved yet. This is all that a form or a command needs to write."""

import difflib
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from pathlib import Path
from typing import Any

from steroids_tui.config import setting_edits
from steroids_tui.config.keys import Key, dotted, index_of, locate, name_of, value_at
from steroids_tui.config.masking import masked_text
from steroids_tui.config.problems import Problem
from steroids_tui.config.rebasing import Choice, Clash, Rebase
from steroids_tui.config.schema import KeyPath, Setting, load_schema
from steroids_tui.config.setting_edits import same
from steroids_tui.config.sources import Layer, ParsedFile, Scope, config_path, parse_config, read_config_file
from steroids_tui.config.yaml.editing import Refused
from steroids_tui.model.errors import BadArguments, BadConfig, Conflict, NotFound, place_in_file
from steroids_tui.model.text import clean_line
from steroids_tui.system.locking import write_under_lock
from steroids_tui.system.reading import Encoding
from steroids_tui.system.writing import replace_file, write_error


class EditRefused(BadConfig):
    """The edit cannot be made without harm to the rest of the file. An editor can, at `line`."""

    def __init__(self, path: Path, what: str, refusal: Refused) -> None:
        place = place_in_file(path, refusal.line)
        message = f"{place}: cannot change {clean_line(what)}, because {refusal.cause}."
        super().__init__(message, "Make this change in an editor; the file has not been changed.")
        self.path = path
        self.line = refusal.line


class EditConflict(Conflict):
    def __init__(self, path: Path, clashes: list[Clash]) -> None:
        keys = clean_line(", ".join(clash.key for clash in clashes))
        super().__init__(f"Somebody else has changed {keys} in {path}.", "Nothing was saved.")
        self.clashes = tuple(clashes)


# Entered for each attempt at a write, with the lock held.
AroundWrite = Callable[[], AbstractContextManager[object]]


class ConfigDraft:
    """Holds edits to one config file until they are saved.

    Opening raises BrokenFile for a file that does not parse, and OutsideProject for one that leads away.
    An edit that raises leaves the draft as it was. One that leaves a value wrong is taken, so that an item
    can be filled in field by field; it is listed in `errors`, and stops `save`.
    """

    def __init__(self, scope: Scope, project_root: Path | None, schema: Setting | None = None) -> None:
        self.scope = scope
        self.path = config_path(scope, project_root)
        self._root = project_root
        self._schema = schema or load_schema()
        self._saved = self._edited = read_config_file(self._schema, scope, project_root)[1]
        self._last_set: tuple[KeyPath, str] | None = None

    @property
    def layer(self) -> Layer:
        """The file as it would be once saved, for `Config.with_layer`."""
        return self._edited.layer

    @property
    def is_changed(self) -> bool:
        return self._edited.text != self._saved.text

    @property
    def changed_keys(self) -> list[str]:
        """The settings that saving would change, among them any that follow an edited value by an alias."""
        paths = (tuple(setting.key.split(".")) for setting in self._schema.settings())
        return [
            dotted(path)
            for path in paths
            if not same(self._at(self._saved, path), self._at(self._edited, path))
        ]

    @property
    def errors(self) -> list[Problem]:
        """The wrong values that these edits brought in. Those that were there before stop no save."""
        had = Counter(_identity(self._saved, problem) for problem in self._saved.layer.problems)
        errors = []
        for problem in self.layer.problems:
            identity = _identity(self._edited, problem)
            had[identity] -= 1
            if problem.kind == "invalid" and had[identity] < 0:
                errors.append(problem)
        return errors

    def get(self, key: Key) -> Any:
        """What this file says, even where it is wrong; None if it says nothing."""
        return deepcopy(self._at(self._edited, locate(self._schema, key)[0]))

    def set(self, key: Key, value: Any) -> None:
        """Set a setting, an entry, an item or a field. A name that the list lacks starts a new item."""
        wanted = locate(self._schema, key)[0]
        path = self._find(wanted)
        if value is None:
            self.unset(key)
        elif len(path) < len(wanted):
            self.insert(path, self._new_item(wanted, len(path), value))
        else:
            # Typing sets one key again and again. Half-typed values must leave no quotes behind.
            start = self._last_set[1] if self._last_set and self._last_set[0] == path else self._edited.text
            self._apply(key, lambda: setting_edits.put(self._schema, start, path, value))
            self._last_set = (path, start)

    def unset(self, key: Key) -> None:
        """Remove a setting, an entry, an item, a field, or a key that is no setting."""
        unknown = (problem.path for problem in self.layer.problems if problem.kind == "unknown")
        path = next((path for path in unknown if key in (path, dotted(path))), None)
        if path is None:
            wanted = locate(self._schema, key)[0]
            path = self._find(wanted)
            if len(path) < len(wanted):
                return
        self._apply(key, lambda: setting_edits.drop(self._schema, self._edited.text, path))

    def insert(self, key: Key, item: Any, index: int | None = None) -> None:
        """Add an item to this file's list, at the end unless `index` says where."""
        path, count = self._list_at(key)
        at = count if index is None else _checked(path, index, count + 1)
        self._apply(key, lambda: setting_edits.insert(self._schema, self._edited.text, path, at, item))

    def move(self, key: Key, source: int, target: int) -> None:
        path, count = self._list_at(key)
        places = _checked(path, source, count), _checked(path, target, count)
        self._apply(key, lambda: setting_edits.move(self._schema, self._edited.text, path, *places))

    def diff(self) -> str:
        """What saving would change, as a unified diff that is safe to show and has its secrets masked."""
        shown: dict[str, str] = {}
        for version in (self._saved, self._edited):
            hidden_text = masked_text(version.text, version.secrets)
            pairs = zip(version.text.splitlines(), hidden_text.splitlines(), strict=True)
            shown |= {line: hidden for line, hidden in pairs if hidden != line}
        old, new, name = self._saved.text.splitlines(), self._edited.text.splitlines(), str(self.path)
        lines = difflib.unified_diff(old, new, name, name, lineterm="")
        return "\n".join(clean_line(line[0] + shown.get(line[1:], line[1:])) for line in lines)

    def refresh(self, choices: Mapping[str, Choice] | None = None) -> None:
        """Take in what has changed on disk, and keep the edits.

        Raises EditConflict where both changed the same key; call again with a choice for each clash's key.
        """
        on_disk = read_config_file(self._schema, self.scope, self._root)[1]
        self._saved, self._edited, self._last_set = on_disk, self._rebased(on_disk, choices), None

    def save(self, choices: Mapping[str, Choice] | None = None, around: AroundWrite = nullcontext) -> None:
        """Refresh and write, under the folder's lock. Raises BadConfig while there are `errors`."""
        self._raise_errors()
        if not self.is_changed:
            return
        # Before a folder is made, since that might be behind a link that leads out of the project.
        self.refresh(choices)
        try:
            self.path.parent.mkdir(exist_ok=True)
        except OSError as error:
            raise write_error(self.path, error) from error

        def write() -> None:
            with around():
                self._write()

        write_under_lock(self.path.parent, write)

    def _write(self) -> None:
        file, on_disk = read_config_file(self._schema, self.scope, self._root)
        self._saved, self._edited, self._last_set = on_disk, self._rebased(on_disk, None), None
        self._raise_errors()
        if self.is_changed:
            encoding = file.encoding if file else Encoding()
            replace_file(self.path, encoding.encode(self._edited.text), expected=file.stamp if file else None)
            self._saved = self._edited

    def _raise_errors(self) -> None:
        if errors := self.errors:
            raise BadConfig(" ".join(error.statement for error in errors), "Nothing was saved.")

    def _rebased(self, on_disk: ParsedFile, choices: Mapping[str, Choice] | None) -> ParsedFile:
        if on_disk.text == self._saved.text:
            return self._edited
        rebase = Rebase(choices or {})
        values = rebase.combine(self._schema, (), self._saved.written, self._edited.written, on_disk.written)
        if rebase.clashes:
            raise EditConflict(self.path, rebase.clashes)
        return self._parse(
            "the file", lambda: setting_edits.put(self._schema, on_disk.text, (), values or {})
        )

    def _apply(self, key: Key, edit: Callable[[], str]) -> None:
        edited = self._parse(key if isinstance(key, str) else dotted(key), edit)
        self._edited = self._saved if same(edited.written, self._saved.written) else edited
        self._last_set = None

    def _parse(self, what: str, edit: Callable[[], str]) -> ParsedFile:
        try:
            return parse_config(self._schema, self.scope, self.path, edit())
        except Refused as refusal:
            raise EditRefused(self.path, what, refusal) from refusal

    def _at(self, version: ParsedFile, path: KeyPath) -> Any:
        return value_at(self._schema, version.written, path)

    def _find(self, wanted: KeyPath) -> KeyPath:
        """The path with each item's position in this file. It stops short at a name that the file lacks."""
        path: KeyPath = ()
        setting = self._schema
        for step in wanted:
            if setting.type == "array":
                items = self._at(self._edited, path)
                items = items if isinstance(items, list) else []
                index = (
                    _checked(path, step, len(items))
                    if isinstance(step, int)
                    else index_of(setting, items, step)
                )
                if index is None:
                    break
                step = index
            path, setting = (*path, step), setting.child(step)
        return path

    def _new_item(self, wanted: KeyPath, length: int, value: Any) -> dict[str, Any]:
        for step in reversed(wanted[length + 1 :]):
            value = {step: value}
        if not isinstance(value, dict):
            raise BadArguments(f"{clean_line(dotted(wanted))} must be a group of keys.")
        return {locate(self._schema, wanted[:length])[1].merge_by: wanted[length], **value}

    def _list_at(self, key: Key) -> tuple[KeyPath, int]:
        wanted, setting = locate(self._schema, key)
        path = self._find(wanted)
        if setting.type != "array":
            raise BadArguments(f"{dotted(wanted)} is not a list.")
        if len(path) < len(wanted):
            raise NotFound(f"This file has no {clean_line(dotted(wanted[: len(path) + 1]))}.")
        items = self._at(self._edited, path)
        return path, len(items) if isinstance(items, list) else 0


def _checked(path: KeyPath, index: int, count: int) -> int:
    if not 0 <= index < count:
        raise NotFound(f"{dotted(path)} has no item {index} in this file.", "Items count from 0.")
    return index


def _identity(file: ParsedFile, problem: Problem) -> tuple[tuple[str | None, ...], str]:
    """What stays the same about a problem when its item moves: names count, and positions do not."""
    schema, steps = file.layer.schema, []
    setting = schema
    for length, step in enumerate(problem.path, 1):
        item = value_at(schema, file.written, problem.path[:length])
        steps.append(step if isinstance(step, str) else name_of(setting, item))
        setting = setting.child(step)
    return tuple(steps), problem.cause
