"""`tui.notify`: rings the terminal when something new needs a person."""

from typing import Any

from textual.app import App

from steroids_tui.model.attention import Need, needs_of
from steroids_tui.ui.session import ProjectSession

# A task's id and what it needs; or a dispute's id.
Matter = tuple[str, Need]

_DISPUTES = (Need.STALE_DISPUTE, Need.DISPUTE, Need.MINOR_DISPUTE)
_SAME_AS = {Need.RUNNER_STALE: Need.RUNNER_GONE, Need.EXPIRED_LOCK: Need.RUNNER_GONE}


class Bell:
    """Rings the terminal when something new needs a person, if `tui.notify` is on."""

    def __init__(self, app: App[Any], session: ProjectSession) -> None:
        self._app = app
        self._session = session
        # With the status that its task had. None until there has been a first look, which never rings.
        self._known: dict[Matter, str] | None = None

    def check(self) -> None:
        store = self._session.store
        if not (store.has_loaded and self._session.project.config.get("tui.notify")):
            self._known = None
            return
        matters = self._matters()
        if self._known is not None and not store.moved_by_us and not matters.keys() <= self._known.keys():
            self._app.bell()
        self._known = self._remembered() | matters

    def _matters(self) -> dict[Matter, str]:
        snapshot = self._session.snapshot
        needs = needs_of(
            snapshot,
            self._session.now,
            self._session.project.dispute_timeout,
            self._session.runners.sightings,
        )
        matters = {(one.id, Need.DISPUTE): "" for one in snapshot.disputes.values() if one.is_open}
        for task_id, need in needs.items():
            if need not in _DISPUTES:
                matters[task_id, _SAME_AS.get(need, need)] = snapshot.tasks[task_id].status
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
