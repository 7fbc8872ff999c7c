"""Releasing a lock by hand."""

from collections.abc import Sequence

from steroids_tui.model.tasks import Section, Task
from steroids_tui.services.locks import locks_on
from steroids_tui.ui.desk import Desk
from steroids_tui.ui.dialogs.picker import Option, Picker


def ask_to_release(desk: Desk, locked: Sequence[Task | Section]) -> None:
    def release(thing: Task | Section) -> None:
        desk.attempt([held.release for held in locks_on([thing])])

    if not locked:
        desk.say("There is no lock here.")
    elif len(locked) == 1:
        release(locked[0])
    else:
        options = [
            Option(one, one.title if isinstance(one, Task) else f"The section {one.name}") for one in locked
        ]
        desk.app.push_screen(
            Picker("Release the lock on", options), lambda chosen: release(chosen.value) if chosen else None
        )
