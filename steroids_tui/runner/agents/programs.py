"""Which programs the settings name as coder and reviewer."""

import os
import re
import shutil
from collections.abc import Mapping
from typing import NamedTuple

from steroids_tui.model.errors import BadConfig, NotPermitted
from steroids_tui.model.runners import Role
from steroids_tui.model.text import quoted
from steroids_tui.project import Project
from steroids_tui.project.trust import agent_file_claims
from steroids_tui.services.setup import AGENT_PROGRAMS
from steroids_tui.system.grants import HOW_TO_TRUST, Claim
from steroids_tui.system.programs import absolute_search_path

_EXAMPLE = """Run `steroids-tui setup`, or put this in ~/.steroids/config.yaml or the project's:

ai:
  coder:
    provider: claude  # or codex, gemini or opencode
  reviewer:
    provider: claude
    # Or any program that reads its prompt from standard input:
    # command: [my-agent, --some-flag]"""


PLAIN_TEXT = "text"
_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\."""
# A simple command, and what it is piped into.
_PIPELINE = re.compile(
    rf"((?:{_QUOTED}|[<>]&|[^;&|\n])+)(?:\|(?!\|)&?(?:{_QUOTED}|[<>]&|[^;&|\n])*)*", re.DOTALL
)


class Agent(NamedTuple):
    # For a provider, its adapter adds to these for each call.
    arguments: tuple[str, ...]
    # Its name in the history.
    model: str
    # Whether it is called by its provider's shorthand, which does not let it commit.
    is_provider: bool = False
    # How its output is read: `PLAIN_TEXT`, or a provider's name.
    output: str = PLAIN_TEXT
    # The rest is for a provider.
    may_edit: bool = False
    # The commands that it may run, each with any further arguments.
    allowed: tuple[str, ...] = ()
    trusted_files: tuple[Claim, ...] = ()

    @property
    def program(self) -> str:
        """The name under which runners share a usage limit."""
        return self.arguments[0].rpartition("/")[2] if self.output == PLAIN_TEXT else self.output

    @property
    def has_stream(self) -> bool:
        return self.output != PLAIN_TEXT

    @property
    def reports_cost(self) -> bool:
        return self.output in ("claude", "opencode")

    @property
    def always_loads_files(self) -> bool:
        """Whether the program cannot be told to leave out the repository's settings for it."""
        return self.output != "claude"


def configured_agents(project: Project) -> Mapping[Role, Agent]:
    """The coder and, unless a person approves, the reviewer. Raises what to set, trust or install."""
    if waiting := project.trust.waiting_agent_claims():
        keys = ", ".join(claim.key for claim in waiting)
        raise NotPermitted(f"The agent settings of this project are not trusted: {keys}.", HOW_TO_TRUST)
    roles = [Role.CODER] if project.config.get("runners.approval") == "person" else list(Role)
    return {role: _agent(project, role) for role in roles}


def _agent(project: Project, role: Role) -> Agent:
    command, name, model, output = (
        project.config.get(f"ai.{role}.{key}") for key in ("command", "provider", "model", "output")
    )
    allowed = _allowed_commands(project) if role is Role.CODER and not command else ()
    program, *arguments = command or _shorthand(role, name, model)
    if any("\0" in word for word in (program, *arguments, *allowed, model or "")):
        raise BadConfig(f"The settings of ai.{role} hold a NUL character, which no program can be given.")
    agent = Agent((_located(project, role, program), *arguments), model or program.rpartition("/")[2])
    if command:
        return agent._replace(output=output or PLAIN_TEXT)
    files = list(agent_file_claims(name, project.root))
    trusted = tuple(filter(project.trust.allows, files))
    agent = Agent(agent.arguments, agent.model, True, name, role is Role.CODER, allowed, trusted)
    if agent.always_loads_files and (waiting := [claim.key for claim in files if claim not in trusted]):
        raise NotPermitted(
            f"The {role} would load settings of this repository that are not trusted: {', '.join(waiting)}.",
            HOW_TO_TRUST,
        )
    return agent


def _shorthand(role: Role, name: str | None, model: str | None) -> list[str]:
    if not name:
        raise BadConfig(f"No {role} is set: ai.{role} needs a provider or a command.", _EXAMPLE)
    if name not in AGENT_PROGRAMS:  # Each has a module of its name in this package.
        raise BadConfig(
            f"The provider {quoted(name)} needs ai.{role}.command to say how it is run.", _EXAMPLE
        )
    return [name, *(("--model", model) if model else ())]


def _allowed_commands(project: Project) -> tuple[str, ...]:
    """Each part of `a && b`, as the programs judge it. What follows a pipe is left out: it could be `sh`."""
    lines = project.config.get("ai.coder.allow")
    if project.config.origin("ai.coder.allow") == "default":
        lines = [check["run"] for check in project.config.get("runners.checks") or ()]
    parts = (part.strip() for line in lines for part in _PIPELINE.findall(line.replace("\\\n", "")))
    return tuple(dict.fromkeys(part for part in parts if part and not part.startswith("#")))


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
