"""Says so, for as long as it lasts, when the screen cannot show the files as they are."""

import os

from textual.content import Content
from textual.widgets import Static

from steroids_tui.config import action_table as act
from steroids_tui.model.text import clean_line, counted
from steroids_tui.model.times import format_ago
from steroids_tui.ui.actions import key_of
from steroids_tui.ui.session import ProjectSession
from steroids_tui.ui.store import Cause, Store


def problems_of(session: ProjectSession) -> list[str]:
    """The project's problems, the worst first, with paths given from its root."""
    store, snapshot = session.store, session.snapshot
    messages = [
        *([store.error.explanation] if store.error else []),
        *([f"Read-only: {snapshot.read_only_reason}"] if snapshot.read_only_reason else []),
        *([_waiting_for_trust(store)] if store.untrusted else []),
        *(problem.message for problem in snapshot.problems),
        *(problem.message for problem in store.project.config.problems),
        *([session.runners.problem] if session.runners.problem else []),
    ]
    return [message.replace(f"{store.project.root}{os.sep}", "") for message in messages]


def _waiting_for_trust(store: Store) -> str:
    count = counted(len(store.untrusted), "setting")
    return f"Skipped until you trust this project: {count}. Press {key_of(act.TRUST)} to see."


class Banner(Static):
    """Says so, for as long as it lasts, when the screen cannot show the files as they are."""

    def __init__(self, session: ProjectSession) -> None:
        super().__init__()
        self._session = session
        self.text = ""
        self.display = False

    def on_mount(self) -> None:
        causes = Cause.SNAPSHOT | Cause.CONFIG | Cause.CLOCK | Cause.RUNNERS
        self._session.store.subscribe(self, causes, self._show)
        self._show()

    def _show(self) -> None:
        store, problems = self._session.store, problems_of(self._session)
        text = clean_line(problems[0][:400]) if problems else ""
        if store.error and store.has_loaded:
            text += " This is the last good view."
        if store.error and store.good_backup:
            age = format_ago(store.good_backup.time, store.project.clock())
            text += f" Press {key_of(act.BACKUPS)} for the latest good backup, from {age}."
        if len(problems) > 1:
            text += f" ({len(problems) - 1:,} more: press {key_of(act.PROBLEMS)})"
        if text != self.text:
            self.text = text
            self.update(Content(text))
            self.set_class(store.error is not None, "-broken")
            self.display = bool(text)
