"""Releasing a lock by hand."""

from collections.abc import Sequence
from typing import Any

from textual.app import App

from steroids_tui.model.changes import ReleaseLock, ReleaseSectionLock
from steroids_tui.model.tasks import Section, Task
from steroids_tui.ui.changes import ChangeController
from steroids_tui.ui.dialogs.picker import Option, Picker
from steroids_tui.ui.notifier import Notifier


def ask_to_release(
    app: App[Any], notifier: Notifier, controller: ChangeController, locked: Sequence[Task | Section]
) -> None:
    def release(thing: Task | Section) -> None:
        if thing.lock:
            kind = ReleaseLock if isinstance(thing, Task) else ReleaseSectionLock
            controller.attempt([kind(thing.id, thing.lock.runner_id)])

    if not locked:
        notifier.say("There is no lock here.")
    elif len(locked) == 1:
        release(locked[0])
    else:
        options = [
            Option(one, one.title if isinstance(one, Task) else f"The section {one.name}") for one in locked
        ]
        app.push_screen(
            Picker("Release the lock on", options), lambda chosen: release(chosen.value) if chosen else None
        )
