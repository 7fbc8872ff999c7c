"""A project that is being opened in a thread, and that may no longer be wanted when it has been."""

import threading
from collections.abc import Callable
from datetime import datetime

from steroids_tui.project import Project
from steroids_tui.project.last_look import read_last_look
from steroids_tui.ui.store import Store


class Arrival:
    """Opens a project in a thread, and closes it again if it is no longer wanted by then."""

    def __init__(self, open_project: Callable[[], Project]) -> None:
        self.last_look: datetime | None = None
        self._open_project = open_project
        self._store: Store | None = None
        self._is_given_up = False
        self._lock = threading.Lock()

    def load(self) -> Store:
        project = self._open_project()
        self.last_look = read_last_look(project.root)
        with self._lock:
            store = self._store = Store(project)
        if self._is_given_up:
            self.give_up()
        store.wait_for_first_report(None)
        return store

    def keep(self) -> None:
        self._store = None

    def give_up(self) -> None:
        with self._lock:
            self._is_given_up, store, self._store = True, self._store, None
        if store:
            store.release_in_background()
