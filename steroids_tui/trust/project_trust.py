"""One project's trust, for one state of its configuration."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from steroids_tui.config.layers import Config
from steroids_tui.config.sources import Origin
from steroids_tui.files.confinement import Boundary
from steroids_tui.files.grants import Claim, read_grants
from steroids_tui.model.errors import OutsideProject
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.trust import claims


class Trust:
    """Never changes: the project makes a new one when the configuration or the grants move."""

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
            *claims.spec_claims(self._root, links),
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
        return claims.hook_claim(self._config.layer(origin).get(("hooks", name)), origin)

    def setting_path(self, key: str) -> Path | None:
        """Where a setting that names a path leads; None if it is unset. Raises OutsideProject."""
        path = self._config.get(key)
        if not path:
            return None
        boundary = claims.path_boundary(self._root, key)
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
            yield from (claim for _, claim in claims.agent_claims(config.layer("project")))
            yield from self._agent_claims_in_effect("global")
        for key in claims.PATH_SETTINGS:
            if claim := claims.path_claim(self._root, key, config.layer(config.origin(key))):
                yield claim

    def _agent_claims_in_effect(self, origin: Origin) -> Iterator[Claim]:
        found = claims.agent_claims(self._config.layer(origin))
        return (claim for key, claim in found if self._config.origin(key) == origin)

    def _link_claims(self) -> Iterable[Claim]:
        return filter(None, map(Boundary(self._root).claim, self._state_files))
