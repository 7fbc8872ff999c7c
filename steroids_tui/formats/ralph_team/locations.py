"""Where a Ralph team keeps its state. Every start imports this, so it imports little."""

import os
from pathlib import Path

NAME = "ralph-team"
TITLE = "Ralph team"

TEAM_FOLDER = ".ralph-team"
# The rest are named from that folder.
MAIN_STATE = "team-state.json"
CONFIG = "config.json"
JOURNAL = "progress.txt"
DECISIONS = "architecture-decisions.md"
DESIGN_SYSTEM = "design-system.json"
API_CONTRACT = "api-contract.yaml"
ROLE_NOTES = "agents"
BRIEFS = "current-tasks"
LOGS = "logs"
SECRETS = "secrets.env"


def is_project(folder: Path) -> bool:
    return os.path.isdir(folder / TEAM_FOLDER)


def has_state(folder: Path) -> bool:
    return any(is_state_file(path.name) for path in (folder / TEAM_FOLDER).glob("*.json"))


def is_state_file(name: str) -> bool:
    return name == MAIN_STATE or (name.startswith("team-state-") and name.endswith(".json"))


def scope_of(state_file: str) -> str:
    """The run's name within a state file's name. Empty for the main one."""
    return state_file.removeprefix("team-state").removesuffix(".json").removeprefix("-")


def role_spellings(role: str) -> tuple[str, ...]:
    """The names that a role's files may have, the likeliest first."""
    return tuple(dict.fromkeys((role, role.partition("-")[0])))
