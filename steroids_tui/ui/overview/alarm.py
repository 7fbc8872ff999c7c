"""Watches the health score while the app is open, for the sake of `health.critical` hooks."""

from collections.abc import Awaitable, Hashable
from typing import TYPE_CHECKING

from textual.widget import Widget

from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.progress import OnProgress
from steroids_tui.project.hooks.events import HEALTH_CRITICAL
from steroids_tui.ui.jobs import JobRunner, LatestJob
from steroids_tui.ui.notifier import Notifier
from steroids_tui.ui.session import ProjectSession

if TYPE_CHECKING:
    from steroids_tui.model.health import Health


class HealthAlarm:
    """Watches the health score, for the sake of `health.critical` hooks.

    The screen may be behind the files or ahead of them, so its score only tells when to look at them.
    """

    def __init__(self, owner: Widget, session: ProjectSession, notifier: Notifier, jobs: JobRunner) -> None:
        self._session = session
        self._notifier = notifier
        self._jobs = jobs
        self._owner = owner
        self._scores = LatestJob(owner)
        self._last_seen: Hashable = None
        self._last_warnings: tuple[str, ...] = ()

    def check(self) -> None:
        project, store = self._session.project, self._session.store
        is_heard = not project.read_only and project.hooks.jobs({"event": HEALTH_CRITICAL})
        if is_heard and store.has_loaded and not (store.error or store.is_saving):
            self._scores.run(self._session.health_job(), self._take)

    def _take(self, health: "Health") -> None:
        seen = (
            health.score,
            self._session.project.hooks,
            self._session.runners.problem,
            bool(self._session.snapshot.disputes_error),
        )
        if seen != self._last_seen:
            self._last_seen = seen
            # As work that writes, it is waited for on quitting: a recorded crossing always reaches its hooks.
            sounding = self._jobs.run(self._sound, writes=True, after_exit=self._tell)
            self._owner.run_worker(self._await_warnings(sounding))

    async def _await_warnings(self, sounding: Awaitable[tuple[str, ...]]) -> None:
        try:
            self._tell(await sounding)
        except SteroidsError as error:
            self._tell(error)

    def _sound(self, progress: OnProgress) -> tuple[str, ...]:
        from steroids_tui.services.health import examine, sound_alarm

        project = self._session.project
        skipped = project.hooks.skipped(HEALTH_CRITICAL)  # The banner tells of these.
        warnings = sound_alarm(project, examine(project, project.load)).warnings
        return tuple(warning for warning in warnings if warning not in skipped)

    def _tell(self, warnings: tuple[str, ...] | SteroidsError) -> None:
        if isinstance(warnings, SteroidsError):
            self._last_seen = None  # The files broke meanwhile. Look again once they are mended.
        elif warnings != self._last_warnings:
            self._last_warnings = warnings
            for warning in warnings:
                self._notifier.alert("Health", warning)
