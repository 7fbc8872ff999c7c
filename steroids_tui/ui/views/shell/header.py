"""The top of the main screen: the project, its views and its progress, and a banner for its problems."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from textual import events
from textual.content import Content
from textual.message import Message
from textual.strip import Strip
from textual.widgets import Static

from steroids_tui.config import action_table as act
from steroids_tui.model.clashes import CLASH_FLAW
from steroids_tui.model.errors import CONFLICT_MARKERS
from steroids_tui.model.runners import RunnerState
from steroids_tui.model.text import clean_line, counted
from steroids_tui.ui.input.keys import key_of
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.state.store import Cause, Store
from steroids_tui.ui.views.base import ViewName
from steroids_tui.ui.widgets.drawing.lines import Line, Span, column, fit, paint, width_of
from steroids_tui.ui.widgets.pane import DrawnWidget

_SHORTEST_NAME = 10


class Tab(NamedTuple):
    """A view's place in the header."""

    name: ViewName
    key: str
    label: str
    badge: int
    is_current: bool

    def spans(self, *, brief: bool) -> list[Span]:
        """The tab as drawn. If `brief`, it has its label only while it is the current one."""
        if brief and not self.is_current:
            return [(f"  {self.key}", "error bold" if self.badge else "muted")]
        return [
            (f"  {self.key} ", "muted"),
            (self.label, "primary bold underline" if self.is_current else ""),
            (f" ▲{self.badge}" if self.badge else "", "error bold"),
        ]


class Header(DrawnWidget):
    """The top line: which project, which view, and how far along it is."""

    class TabChosen(Message):
        def __init__(self, name: ViewName) -> None:
            super().__init__()
            self.name: ViewName = name

    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[str, Sequence[str], Sequence[Tab], Line] = ("", ("",), (), ())

    def show(self, project: str, formats: Sequence[str], tabs: Sequence[Tab], status: Line) -> None:
        """Show these. `formats` are those that the folder holds, the open one first."""
        if self._shown != (shown := (project, formats, tabs, status)):
            self._shown = shown
            self.refresh()

    def render_line(self, y: int) -> Strip:
        identity, tabs = self._arranged()
        left = [*identity, *(span for tab in tabs for span in tab)]
        return self.with_background(
            paint(fit(left, self._shown[3], self.size.width), self.theme_styles), self.size.width
        )

    def on_click(self, event: events.Click) -> None:
        identity, drawn = self._arranged()
        start = width_of(identity)
        for tab, spans in zip(self._shown[2], drawn, strict=True):
            end = start + width_of(spans)
            if start <= event.x < end:
                self.post_message(self.TabChosen(tab.name))
            start = end

    def _arranged(self) -> tuple[Line, list[Line]]:
        """The project's name and the tabs, fitted to the width.

        The format gives way first, unless the folder has several; then the labels, from the right.
        """
        project, (open_format, *others), tabs, status = self._shown
        name = (f" {project}", "bold")
        also = f" (also {', '.join(others)})" if others else ""
        full = [name, (f" · {open_format}{also}  ", "muted")]
        least = width_of(full) if others else min(width_of([name]), _SHORTEST_NAME)
        for labelled in range(len(tabs), -1, -1):
            drawn: list[Line] = [tab.spans(brief=index >= labelled) for index, tab in enumerate(tabs)]
            room = self.size.width - width_of(status) - sum(map(width_of, drawn)) - 1
            if room >= least:
                break
        if width_of(full) <= room:
            return full, drawn
        return [(column(name[0], max(min(width_of([name]), room), _SHORTEST_NAME // 2)), "bold")], drawn


def status_of(session: ProjectSession, *, brief: bool) -> list[Span]:
    done, total = session.snapshot.progress
    word = "" if brief and session.runners.statuses else "done "
    return [
        (" read-only " if session.is_read_only else "", "warning bold"),
        *_runner_counts(session, brief=brief),
        (f" {done:,}/{total:,} {word}" if session.store.has_loaded else "", "muted"),
    ]


def _runner_counts(session: ProjectSession, *, brief: bool) -> list[Span]:
    # A process that only merges counts if it is lost. Its work and its failure are told otherwise.
    here = [
        seen
        for seen in session.runners.statuses
        if seen.is_here and (seen.runner.takes_slot or seen.state.is_lost)
    ]
    states = [seen.state for seen in here]
    # An idle agent with no heartbeat is only a name in a file.
    working = sum(
        state is RunnerState.RUNNING or (state is RunnerState.IDLE and one.has_heartbeat)
        for one, state, _ in here
    )
    # They come newest first, those at work before the rest. An older failure has been dealt with.
    alerts = session.runners.alerts
    has_failed = states[:1] == [RunnerState.FAILED] and not here[0].runner.is_dismissed
    has_failed |= any(alert.is_failure for alert in alerts)
    pause = next((one.pause for one, state, _ in here if state is RunnerState.PAUSED), None)
    paused = pause.label(session.now) if pause else "paused" if session.runners.is_paused else ""
    lost = [(states.count(state), state) for state in RunnerState if state.is_lost and state in states]
    words = str(working) if brief else counted(working, "runner")
    return [
        (f" ● {words} " if working else "", "success"),
        *((f" ▲ {count} {state} ", "error") for count, state in lost),
        (f" ‖ {paused} " if paused else "", "warning"),
        (" ▲ runner failed " if has_failed else "", "error"),
    ]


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
        # The key takes the place of the command that the message goes on to name.
        cause = next((one for one in (CONFLICT_MARKERS, CLASH_FLAW) if one in text), "")
        if cause:
            text = (
                f"{text.partition(cause)[0]}{cause}. Press {key_of(act.RESOLVE_CONFLICTS)} to resolve this."
            )
        if store.error and store.has_loaded:
            text += " This is the last good view."
        if store.error and store.good_backup and not cause:
            age = store.good_backup.age(store.project.clock())
            text += f" Press {key_of(act.BACKUPS)} for the latest good backup, from {age}."
        if len(problems) > 1:
            text += f" ({len(problems) - 1:,} more: press {key_of(act.PROBLEMS)})"
        if text != self.text:
            self.text = text
            self.update(Content(text))
            self.set_class(store.error is not None, "-broken")
            self.display = bool(text)
