"""What a project may run or reach: which settings, links and specs need trust, and which have it."""

import glob
import json
import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from steroids_tui.config.layers import Config
from steroids_tui.config.masking import without_passwords
from steroids_tui.config.sources import Layer, Origin
from steroids_tui.model.changes import AddTask, EditTask
from steroids_tui.model.errors import BrokenFile, OutsideProject
from steroids_tui.model.plans import Plan, TaskEdit
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.specs import split_source
from steroids_tui.model.text import quoted, spelled_out
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.grants import Claim, add_grants_or_warn, read_grants
from steroids_tui.system.reading import LARGEST_RECORD, read_text, stamp_of
from steroids_tui.system.worktrees import folders_up_to_top

PATH_SETTINGS = ("backup.path", "tasks.file")
COMMAND_SETTINGS = ("runners.setup", "runners.checks")
# Neither a mistake nor an agent may turn one of these off.
SAFEGUARD_SETTINGS = (
    *COMMAND_SETTINGS,
    "runners.isolation",
    "runners.target",
    "runners.approval",
    "runners.budget",
)
SPEC_USE = "spec"
_ALLOWED_COMMANDS = "ai.coder.allow"
# The files of a repository through which each provider's program would run code, or gain rights.
_AGENT_FILES = {
    "claude": (".claude/settings.json", ".mcp.json"),
    "codex": (".codex/config.toml", ".codex/hooks.json", ".codex/rules/*"),
    "gemini": (
        ".gemini/settings.json",
        ".gemini/.env",
        ".gemini/sandbox*",
        ".gemini/policies/*",
        ".gemini/agents/*",
        ".env",
    ),
    "opencode": (
        "opencode.json*",
        ".opencode/opencode.json*",
        *(f".opencode/{kind}*/*" for kind in ("plugin", "tool", "agent", "mode")),
    ),
}
_COMMAND_IN_FILE = re.compile(r'\bcommand"?\s*[:=]\s*("(?:[^"\\]|\\.)*"|\[[^\]]*\])')

Values = Mapping[str, Any]


def hook_claim(hook: Values, origin: Origin) -> Claim | None:
    """What a hook, as its layer gives it, needs trust for. Switching it off and on asks nothing anew."""
    if not _needs_trust(origin, hook.get("command", "")):
        return None
    fields = {name: value for name, value in hook.items() if name != "enabled"}
    return Claim.of(f"{origin} hook {hook['name']}", fields, map(spelled_out, _hook_lines(hook, origin)))


def agent_claims(layer: Layer) -> Iterator[tuple[str, Claim]]:
    """What a layer's agents, set-up and checks need trust for, each with its key."""
    for setting in layer.schema.child("ai").settings():
        value = None if setting.only_read_by else layer.get(setting.key)
        if setting.key == _ALLOWED_COMMANDS:
            if value and layer.origin == "project":
                lines = [spelled_out(f"The coder may run: {command}") for command in value]
                yield setting.key, Claim.of(setting.key, value, lines)
        elif value and _needs_trust(layer.origin, value[0] if isinstance(value, list) else ""):
            shown = shlex.join(value) if isinstance(value, list) else value
            line = spelled_out(f"Runners start agents with {setting.key}: {shown}")
            yield setting.key, Claim.of(setting.key, value, [line])
    if layer.origin == "project":
        setup, checks = map(layer.get, COMMAND_SETTINGS)
        commands = (
            (setup, [f"Each new worktree is set up with: {setup}"]),
            (checks, [f"The check {quoted(one['name'])} runs: {one['run']}" for one in checks or ()]),
        )
        for key, (value, lines) in zip(COMMAND_SETTINGS, commands, strict=True):
            if value:
                yield key, Claim.of(key, value, map(spelled_out, lines))


def agent_file_claims(provider: str, folder: Path) -> Iterator[Claim]:
    """What a provider's program would load from the repository, if it were started in the folder."""
    if provider not in _AGENT_FILES:
        return
    for depth, place in enumerate(folders_up_to_top(folder)):
        # What is in the home folder is the person's own.
        for pattern in _AGENT_FILES[provider] if place != Path.home() else ():
            for name in sorted(glob.glob(pattern, root_dir=place)):  # noqa: PTH207
                if os.path.isfile(place / name):
                    yield _agent_file_claim(provider, place / name, "../" * depth + name)


def _agent_file_claim(provider: str, path: Path, name: str) -> Claim:
    try:
        file = read_text(path, limit=LARGEST_RECORD, lossy=True)
        text = file.text if file else ""
    except BrokenFile:
        text = str(stamp_of(path))
    lines = [
        f"{provider} loads the repository's {name}, which can run commands",
        *(f"  such as {' '.join(command.split())[:200]}" for command in _COMMAND_IN_FILE.findall(text)),
    ]
    return Claim.of(spelled_out(f"{provider} file {name}"), text, map(spelled_out, lines))


def path_claim(root: Path, key: str, layer: Layer) -> Claim | None:
    """What a path setting needs trust for.

    A place outside that the person's own layers spell out is their choice, not the repository's.
    """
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
    """Whether a program is the repository's.

    A program that the person's own file names by a relative path is still the repository's.
    """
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


class Trust:
    """One project's trust. It never changes: a new one is made when the settings or the grants move."""

    def __init__(
        self,
        root: Path,
        config: Config,
        state_files: Sequence[str],
        format_claims: Callable[[], Sequence[Claim]] = tuple,
        *,
        runs_agents: bool = True,
    ) -> None:
        self._root = root
        self._config = config
        self._state_files = state_files
        self._format_claims = format_claims
        self._runs_agents = runs_agents

    def claims(self, snapshot: Snapshot | None = None) -> list[Claim]:
        """All that needs trust, granted or not. Specs are among them only if a snapshot is given."""
        links = (task.source_file for task in snapshot.tasks.values()) if snapshot else ()
        return [
            *self._setting_claims(),
            *self._format_claims(),
            *self._link_claims(),
            *spec_claims(self._root, links),
        ]

    def waiting(self, snapshot: Snapshot | None = None) -> list[Claim]:
        return [claim for claim in self.claims(snapshot) if not self.allows(claim)]

    def waiting_agent_claims(self) -> list[Claim]:
        in_effect = (*self._agent_claims_in_effect("global"), *self._agent_claims_in_effect("project"))
        return [claim for claim in in_effect if not self.allows(claim)]

    def allows(self, claim: Claim | None) -> bool:
        return claim is None or claim.is_among(self._grants)

    def hook_claim(self, name: str) -> Claim | None:
        origin = self._config.origin(("hooks", name))
        return hook_claim(self._config.layer(origin).get(("hooks", name)), origin)

    def setting_path(self, key: str) -> Path | None:
        """Where a setting that names a path leads; None if it is unset. Raises OutsideProject."""
        path = self._config.get(key)
        if not path:
            return None
        boundary = path_boundary(self._root, key)
        if self._config.origin(key) != "project" and boundary.leaves_as_written(path) and "\0" not in path:
            return Path(os.path.realpath(self._root / os.path.expanduser(path)))
        real = boundary.resolve(path)
        if os.path.isfile(real) and any(
            str(real) == os.path.realpath(self._root / one) for one in self._state_files
        ):
            raise OutsideProject(f"{path} is one of the project's own files, so it is not used as {key}.")
        return real

    @cached_property
    def _grants(self) -> dict[str, object]:
        return read_grants(self._root)

    def _setting_claims(self) -> Iterator[Claim]:
        config = self._config
        yield from filter(
            None, (self.hook_claim(one["name"]) for one in config.get("hooks") if one["enabled"])
        )
        if self._runs_agents:
            yield from (claim for _, claim in agent_claims(config.layer("project")))
            yield from self._agent_claims_in_effect("global")
            agents = (config.get("ai.coder"), config.get("ai.reviewer"))
            for provider in sorted({one["provider"] or "" for one in agents if not one["command"]}):
                yield from agent_file_claims(provider, self._root)
        for key in PATH_SETTINGS:
            if claim := path_claim(self._root, key, config.layer(config.origin(key))):
                yield claim

    def _agent_claims_in_effect(self, origin: Origin) -> Iterator[Claim]:
        found = agent_claims(self._config.layer(origin))
        return (claim for key, claim in found if self._config.origin(key) == origin)

    def _link_claims(self) -> Iterable[Claim]:
        return filter(None, map(Boundary(self._root).claim, self._state_files))


def trust_typed_specs(root: Path, plan: Plan) -> list[str]:
    """Trusts the specs outside the project that a person typed in a saved plan. Returns warnings."""
    boundary = Boundary(root, SPEC_USE)
    links = [
        edit.after.source_file
        for step in plan.steps
        if isinstance(step.change, AddTask)
        or (isinstance(step.change, EditTask) and not step.change.verbatim)
        for edit in step.edits
        if isinstance(edit, TaskEdit) and edit.after and edit.after.source_file
        if not edit.before or edit.before.source_file != edit.after.source_file
    ]
    typed = [link for link in links if boundary.leaves_as_written(split_source(link)[0])]
    return add_grants_or_warn(root, spec_claims(root, typed))
