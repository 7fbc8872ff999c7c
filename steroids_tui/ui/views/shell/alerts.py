"""What watches the project whichever view is shown: what calls the person, and the health alarm."""

from collections.abc import Awaitable, Hashable, Mapping
from typing import TYPE_CHECKING, Any

from textual.app import App
from textual.widget import Widget

from steroids_tui.model.attention import Need, need_label, needs_of
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.progress import OnProgress
from steroids_tui.model.runners import PauseKind
from steroids_tui.model.text import quoted
from steroids_tui.project.hooks.events import HEALTH_CRITICAL
from steroids_tui.ui.compat.app import terminal_of
from steroids_tui.ui.state.jobs import JobRunner, LatestJob
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession

if TYPE_CHECKING:
    from steroids_tui.model.health import Health

# A task's id and what it needs; or a dispute's id, or why a run stands still.
Matter = tuple[str, Need]

_SAME_AS = {Need.RUNNER_STALE: Need.RUNNER_GONE, Need.EXPIRED_LOCK: Need.RUNNER_GONE}


class Bell:
    """With `tui.notify`, tells of each new need or stopped run, and counts the needs in the title."""

    def __init__(self, app: App[Any], session: ProjectSession) -> None:
        self._app = app
        self._session = session
        # With the status that its task had. None until there has been a first look, which never rings.
        self._known: dict[Matter, str] | None = None

    def check(self) -> None:
        session, store = self._session, self._session.store
        if not (store.has_loaded and session.project.config.get("tui.notify")):
            self._known = None
            self._show_title("")
            return
        name = session.project.root.name
        needs = needs_of(
            session.snapshot, session.now, session.project.dispute_timeout, session.runners.statuses
        )
        count = len(needs) + sum(alert.has_ended for alert in session.runners.alerts)
        self._show_title(f"{f'({count:,}) ' if count else ''}{name} - steroids-tui")
        matters = self._matters(needs)
        known = matters if self._known is None or store.moved_by_us else self._known
        if new := [one for one in matters if one not in known]:
            self._app.bell()
            if terminal := terminal_of(self._app):
                more = f", and {len(new) - 1:,} more" if new[1:] else ""
                terminal.notify_desktop(f"steroids-tui, {name}: {self._in_words(new[0], needs)}{more}")
        self._known = self._remembered() | matters

    def _show_title(self, title: str) -> None:
        if terminal := terminal_of(self._app):
            terminal.show_title(title)

    def _in_words(self, matter: Matter, needs: Mapping[str, Need]) -> str:
        (key, need), snapshot = matter, self._session.snapshot
        if task := snapshot.tasks.get(snapshot.disputes[key].task_id if need is Need.DISPUTE else key):
            return f"{quoted(task.title)}, {need_label(needs[task.id], task, snapshot)}"
        return next((one.label for one in self._session.runners.alerts if one.reason == key), "a dispute")

    def _matters(self, needs: Mapping[str, Need]) -> dict[Matter, str]:
        snapshot = self._session.snapshot
        matters = {(one.id, Need.DISPUTE): "" for one in snapshot.disputes.values() if one.is_open}
        for task_id, need in needs.items():
            if not need.is_dispute:
                matters[task_id, _SAME_AS.get(need, need)] = snapshot.tasks[task_id].status
        for alert in self._session.runners.alerts:
            # A short wait for the next try is no news, and nor is the person's own pause.
            pause = alert.runners[0].pause
            if alert.has_ended or (pause and pause.kind in (PauseKind.LIMIT, PauseKind.BUDGET)):
                matters[alert.reason, Need.STUCK] = ""
        return matters

    def _remembered(self) -> dict[Matter, str]:
        """The needs to go on knowing.

        A need that a passing lock or an unreadable file hides is not new when it shows again.
        """
        known, tasks = self._known or {}, self._session.snapshot.tasks
        if self._session.store.is_saving:  # The change may yet be taken back.
            return known
        return {
            matter: status
            for matter, status in known.items()
            if (task := tasks.get(matter[0])) is None or task.status == status
        }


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
