"""Which settings, links and specs need trust, and how each is put to the person."""

import json
import os
import shlex
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from steroids_tui.config.masking import without_passwords
from steroids_tui.config.sources import Layer, Origin
from steroids_tui.files.confinement import Boundary
from steroids_tui.files.grants import Claim
from steroids_tui.model.specs import split_source
from steroids_tui.model.text import quoted, spelled_out

PATH_SETTINGS = ("backup.path", "tasks.file")
SPEC_USE = "spec"

Values = Mapping[str, Any]


def hook_claim(hook: Values, origin: Origin) -> Claim | None:
    """`hook` is as its layer gives it. Switching a hook off and on again does not bring the question back."""
    if not _needs_trust(origin, hook.get("command", "")):
        return None
    fields = {name: value for name, value in hook.items() if name != "enabled"}
    return Claim.of(f"{origin} hook {hook['name']}", fields, map(spelled_out, _hook_lines(hook, origin)))


def agent_claims(layer: Layer) -> Iterator[tuple[str, Claim]]:
    """Each with its setting's key."""
    for setting in layer.schema.child("ai").settings():
        value = None if setting.only_read_by else layer.get(setting.key)
        if value and _needs_trust(layer.origin, value[0] if isinstance(value, list) else ""):
            shown = shlex.join(value) if isinstance(value, list) else value
            line = spelled_out(f"Runners start agents with {setting.key}: {shown}")
            yield setting.key, Claim.of(setting.key, value, [line])


def path_claim(root: Path, key: str, layer: Layer) -> Claim | None:
    """A place outside that the person's own layers spell out is their choice, not the repository's."""
    boundary, path = path_boundary(root, key), layer.get(key)
    if not path or (layer.origin != "project" and boundary.leaves_as_written(path)):
        return None
    return boundary.claim(path)


def path_boundary(root: Path, key: str) -> Boundary:
    return Boundary(root, f"setting {key}")


def spec_claims(root: Path, links: Iterable[str]) -> Iterator[Claim]:
    boundary = Boundary(root, SPEC_USE)
    names = {split_source(link)[0] for link in set(links) if link and "://" not in link}
    spellings = names | {unquote(name).replace("\\", "/") for name in names}
    return filter(None, map(boundary.claim, sorted(spellings)))


def _needs_trust(origin: Origin, program: str) -> bool:
    """A program that the person's own file names by a relative path is still the repository's."""
    program = os.path.expanduser(program)
    return origin == "project" or (origin == "global" and "/" in program and not program.startswith("/"))


def _hook_lines(hook: Values, origin: Origin) -> Iterator[str]:
    subject = f"On {hook.get('event')}, the {origin} hook {quoted(hook['name'])}"
    if hook.get("type") != "webhook":
        yield f"{subject} runs: {shlex.join([hook.get('command', ''), *hook.get('args', ())])}"
        if hook.get("cwd"):
            yield f"  in {hook['cwd']}"
        return
    yield f"{subject} sends: {hook.get('method', 'POST')} {without_passwords(hook.get('url', ''))}"
    for name, value in hook.get("headers", {}).items():
        # The value is a secret, but the variables that it would send away are just what must be seen.
        variables = [part.partition("}")[0] for part in value.split("${")[1:]]
        yield f"  header {name}" + "".join(f", with ${{{variable}}}" for variable in variables)
    if "body" in hook:
        yield f"  body {json.dumps(hook['body'], ensure_ascii=False, default=str)}"
