"""Which programs the settings name as coder and reviewer."""

import os
import shutil
from collections.abc import Mapping
from typing import NamedTuple

from steroids_tui.model.errors import BadConfig, NotPermitted
from steroids_tui.model.runners import Role
from steroids_tui.model.text import quoted
from steroids_tui.project import Project
from steroids_tui.system.grants import HOW_TO_TRUST
from steroids_tui.system.programs import absolute_search_path

_EXAMPLE = """Run `steroids-tui setup`, or put this in ~/.steroids/config.yaml or the project's:

ai:
  coder:
    provider: claude  # or codex, or gemini
  reviewer:
    provider: claude
    # Or any program that reads its prompt from standard input:
    # command: [my-agent, --some-flag]"""


class _Provider(NamedTuple):
    call: tuple[str, ...]
    # The least that lets it edit the project's files with nobody there to ask. Its other checks stay on.
    for_coder: tuple[str, ...]
    last: tuple[str, ...] = ()


_PROVIDERS = {
    "claude": _Provider(("claude", "--print"), ("--permission-mode", "acceptEdits")),
    "codex": _Provider(("codex", "exec"), ("--sandbox", "workspace-write"), ("-",)),
    "gemini": _Provider(("gemini",), ("--approval-mode", "auto_edit")),
}


class Agent(NamedTuple):
    arguments: tuple[str, ...]
    # Its name in the history.
    model: str
    # Whether it is called by its provider's shorthand, which does not let it commit.
    is_provider: bool = False


def configured_agents(project: Project) -> Mapping[Role, Agent]:
    """The coder and, unless a person approves, the reviewer. Raises what to set, trust or install."""
    if waiting := project.trust.waiting_agent_claims():
        keys = ", ".join(claim.key for claim in waiting)
        raise NotPermitted(f"The agent settings of this project are not trusted: {keys}.", HOW_TO_TRUST)
    roles = [Role.CODER] if project.config.get("runners.approval") == "person" else list(Role)
    return {role: _agent(project, role) for role in roles}


def _agent(project: Project, role: Role) -> Agent:
    command, name, model = (
        project.config.get(f"ai.{role}.{key}") for key in ("command", "provider", "model")
    )
    if is_provider := not command:
        command = _shorthand(role, name, model)
    program, *arguments = command
    if any("\0" in word for word in (*command, model or "")):
        raise BadConfig(f"The settings of ai.{role} hold a NUL character, which no program can be given.")
    return Agent(
        (_located(project, role, program), *arguments), model or program.rpartition("/")[2], is_provider
    )


def _shorthand(role: Role, name: str | None, model: str | None) -> list[str]:
    if not name:
        raise BadConfig(f"No {role} is set: ai.{role} needs a provider or a command.", _EXAMPLE)
    if name not in _PROVIDERS:
        raise BadConfig(
            f"The provider {quoted(name)} needs ai.{role}.command to say how it is run.", _EXAMPLE
        )
    call, for_coder, last = _PROVIDERS[name]
    return [*call, *(for_coder if role is Role.CODER else ()), *(("--model", model) if model else ()), *last]


def _located(project: Project, role: Role, program: str) -> str:
    place = str(project.root / os.path.expanduser(program)) if "/" in program else program
    if found := shutil.which(place, path=absolute_search_path()):
        return found
    cause = "is not an executable file" if "/" in program else "is not on the PATH"
    advice = f"Give each argument as an item of its own in ai.{role}.command: no shell splits it."
    raise BadConfig(
        f"The {role}'s program {quoted(program, 200)} {cause}.",
        advice if " " in program else f"Install it, or change ai.{role}.",
    )
