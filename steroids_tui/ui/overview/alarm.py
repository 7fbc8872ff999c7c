"""Watches the health score while the app is open, for the sake of `health.critical` hooks."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import TYPE_CHECKING

from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.progress import OnProgress, no_progress
from steroids_tui.project.hooks.events import HEALTH_CRITICAL
from steroids_tui.ui.desk import Desk
from steroids_tui.ui.disk_worker import Errand
from steroids_tui.ui.widgets.latest import Latest

if TYPE_CHECKING:
    from steroids_tui.model.health import Health


def scoring(desk: Desk) -> "Callable[[], Health]":
    """A job for a thread, which scores the project as it is on screen now."""
    from steroids_tui.model.health import health_of  # Not needed for the first frame.

    project = desk.project
    threshold = project.config.get("health.threshold")
    return partial(
        health_of, desk.snapshot, desk.runners.sightings, desk.now, project.dispute_timeout, threshold
    )


class HealthAlarm:
    """The screen may be behind the files or ahead of them, so its score only tells when to look at them."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._scores = Latest(desk.notice)
        self._last_seen: Hashable = None
        self._last_warnings: tuple[str, ...] = ()

    def check(self) -> None:
        project, store = self._desk.project, self._desk.store
        is_heard = not project.read_only and project.hooks.jobs({"event": HEALTH_CRITICAL})
        if is_heard and store.has_loaded and not (store.error or store.is_saving):
            self._scores.run(scoring(self._desk), self._take)

    def _take(self, health: "Health") -> None:
        desk = self._desk
        seen = (health.score, desk.project.hooks, desk.runners.problem, bool(desk.snapshot.disputes_error))
        if seen != self._last_seen:
            self._last_seen = seen
            # As work that writes, it is waited for on quitting: a recorded crossing always reaches its hooks.
            desk.store.run(Errand(self._sound, self._tell, no_progress, writes=True))

    def _sound(self, progress: OnProgress) -> tuple[str, ...]:
        from steroids_tui.services.health import examine, sound_alarm

        project = self._desk.project
        skipped = project.hooks.skipped(HEALTH_CRITICAL)  # The banner tells of these.
        warnings = sound_alarm(project, examine(project, project.load)).warnings
        return tuple(warning for warning in warnings if warning not in skipped)

    def _tell(self, warnings: tuple[str, ...] | SteroidsError) -> None:
        if isinstance(warnings, SteroidsError):
            self._last_seen = None  # The files broke meanwhile. Look again once they are mended.
        elif warnings != self._last_warnings:
            self._last_warnings = warnings
            for warning in warnings:
                self._desk.alert("Health", warning)
