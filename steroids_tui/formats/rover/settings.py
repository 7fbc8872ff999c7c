"""Rover's settings, for reading and for trust, with their secrets hidden."""

import json
import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from steroids_tui.config.masking import MASK, without_passwords
from steroids_tui.formats.rover import locations
from steroids_tui.formats.rover.json_files import Fields, fields_of, read_object, text_of
from steroids_tui.model.details import Document
from steroids_tui.model.errors import NotFound
from steroids_tui.model.text import spelled_out
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.grants import Claim
from steroids_tui.system.worktrees import main_checkout

# They make Rover run nothing of the repository's choosing, and it rewrites them when it migrates the file.
_HARMLESS = ("version", "languages", "packageManagers", "taskManagers", "attribution")
_NAMED_VALUES = ("envs", "env", "headers")
_SECRET_WORD = r"(?:token|secret|passw(?:or)?d|credentials?|key|auth(?:orization)?)"
_SECRET_NAME = re.compile(rf"{_SECRET_WORD}s?$|^userId$", re.IGNORECASE)
_SECRET_FLAG = re.compile(rf"-[\w-]*{_SECRET_WORD}", re.IGNORECASE)
# A hidden value has no character that a shell would act on, so no command can hide behind the mask.
_SECRET_IN_TEXT = re.compile(
    rf"""(\b(?:Bearer|Basic)\ |{_SECRET_WORD}(?:=|:\ ?)["']?(?!\ ?(?:Bearer|Basic)\ )
    |--[\w-]{{0,40}}{_SECRET_WORD}\ ["']?|[?&][\w-]{{1,40}}=
    |(?<!\S)(?:-e|--env)[\ =]\w{{1,80}}=)[\w.~+/=%:-]+""",
    re.IGNORECASE | re.VERBOSE,
)
_NAME_AND_VALUE = re.compile(r"([\w-]+(?:=|: ?)).+", re.DOTALL)


def settings_documents(boundary: Boundary) -> Iterator[Document]:
    for name in (locations.PROJECT_SETTINGS, locations.USER_SETTINGS):
        if os.path.lexists(boundary.root / name):
            yield Document(f"Settings · {name}", partial(_project_text, boundary, name), "json")
    if os.path.lexists(locations.global_settings()):
        yield Document("Settings · ~/.rover/config/rover.json", partial(_global_text, boundary.root), "json")


def rover_claim(boundary: Boundary, program: str) -> Claim:
    """What must be trusted before `rover` is run.

    Raises SteroidsError while the settings cannot be read, since what Rover would run is then unknown.
    """
    paths = [boundary.resolve(locations.PROJECT_SETTINGS)]
    if (checkout := main_checkout(boundary.root)) != boundary.root:
        paths.append(checkout / locations.PROJECT_SETTINGS)
    settings = [_in_force(path) for path in paths]
    lines = (line for one in settings for line in _lines("", hidden(one)))
    heading = f"Run {program} in this project, to start and change tasks, merge and push them, and show logs"
    return Claim.of("rover", settings, map(spelled_out, dict.fromkeys([heading, *lines])))


def hidden(value: object, name: str = "") -> object:
    if value and not isinstance(value, bool) and _SECRET_NAME.search(name):
        return MASK
    if name in _NAMED_VALUES:
        return _names_only(value)
    if isinstance(value, dict):
        return {key: hidden(inner, key) for key, inner in value.items()}
    if isinstance(value, list):
        return [_hidden_item(item, before) for before, item in zip([None, *value], value, strict=False)]
    return _SECRET_IN_TEXT.sub(rf"\1{MASK}", without_passwords(value)) if isinstance(value, str) else value


def _hidden_item(item: object, before: object) -> object:
    """A list's item, with any secret hidden. In a list of arguments, a flag's value is the next item."""
    if isinstance(item, str) and isinstance(before, str) and re.fullmatch(r"[\w.~+/=%:-]+", item):
        if _SECRET_FLAG.fullmatch(before):
            return MASK
        if before in ("-e", "--env"):
            return _names_only(item)
    return hidden(item)


def _names_only(value: object) -> object:
    if isinstance(value, dict):
        return dict.fromkeys(value, MASK)
    if isinstance(value, list):
        return [_names_only(item) if isinstance(item, str) else MASK for item in value]
    if isinstance(value, str) and (pair := _NAME_AND_VALUE.fullmatch(value)):
        return pair[1] + MASK
    # A bare name hands on the person's own variable, which is worth seeing.
    return value if isinstance(value, str) and re.fullmatch(r"[A-Z_][A-Z0-9_]*", value) else MASK


def _in_force(path: Path) -> object:
    fields = read_object(path) or {}
    return _without_blanks({key: value for key, value in fields.items() if key not in _HARMLESS})


def _without_blanks(value: object) -> object:
    """The value less its empty parts. A migration adds empty lists, which change nothing."""
    if not isinstance(value, dict):
        return value
    inner = ((key, _without_blanks(one)) for key, one in value.items())
    return {key: one for key, one in inner if one not in (None, "", [], {})}


def _lines(name: str, value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _lines(f"{name}.{key}" if name else key, inner)
    else:
        for item in value if isinstance(value, list) else [value]:
            yield f"rover.json, {name}: {text_of(item)}"


def _project_text(boundary: Boundary, name: str) -> str:
    return _shown(_required(boundary.resolve(name)))


def _global_text(root: Path) -> str:
    """Rover's global settings, without the person's other projects."""
    fields, store = _required(locations.global_settings()), locations.central_store(root)
    if isinstance(projects := fields.get("projects"), list):
        fields["projects"] = [one for one in projects if store and fields_of(one).get("id") == store.name]
    return _shown(fields)


def _required(path: Path) -> Fields:
    fields = read_object(path)
    if fields is None:
        raise NotFound(f"{path.name} is no longer there.")
    return fields


def _shown(fields: Fields) -> str:
    return json.dumps(hidden(fields), indent=2, ensure_ascii=False)
