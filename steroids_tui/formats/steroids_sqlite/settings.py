"""The settings as steroids-cli takes them, and what must be trusted before it is run."""

import math
from collections.abc import Hashable
from pathlib import Path
from typing import NamedTuple

import yaml

from steroids_tui.config.layers import config_stamp, load_config
from steroids_tui.config.masking import masked
from steroids_tui.config.schema import load_schema
from steroids_tui.config.sources import Layer, read_config_file
from steroids_tui.model.text import spelled_out
from steroids_tui.system.grants import Claim

# They make steroids-cli run and reach nothing of the repository's choosing.
_HARMLESS = "tui output ai locking disputes tasks backup retention health quality sections followUpTasks"


class Settings(NamedTuple):
    is_parallel: bool = True
    # Those of the coder and the reviewers.
    providers: frozenset[str] = frozenset()
    branch: str = "main"


class SettingsReader:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._stamp: Hashable = None
        # As they were last read, for what may touch no file.
        self.latest = Settings()

    def read(self) -> Settings:
        if (stamp := config_stamp(self._root)) != self._stamp:
            config = load_config(self._root)
            personal = config.with_layer(Layer(config.schema, "project"))
            agents = [personal.get("ai.coder"), personal.get("ai.reviewer"), *personal.get("ai.reviewers")]
            self.latest = Settings(
                config.get("runners.parallel.enabled"),
                frozenset(agent["provider"] or "claude" for agent in agents),
                config.get("git.branch") or "main",
            )
            self._stamp = stamp
        return self.latest


def steroids_claim(root: Path, program: str) -> Claim:
    """Raises SteroidsError while the project's settings cannot be read, since what would run is unknown."""
    schema = load_schema()
    written = read_config_file(schema, "project", root)[1].written
    in_force = {key: value for key, value in written.items() if key not in _HARMLESS.split()}
    heading = f"Run {program} in this project, to start and stop runners whose agents ask for no permission"
    shown = yaml.safe_dump(masked(schema, in_force), sort_keys=False, allow_unicode=True, width=math.inf)
    lines = [heading, *(f"  {line}" for line in shown.splitlines() if in_force)]
    return Claim.of("steroids-cli", in_force, map(spelled_out, lines))
