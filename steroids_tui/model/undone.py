"""Reading a history as if what was undone had never happened.

A history only grows: an undo is one more entry, known by its notes.
"""

import re
from collections.abc import Sequence

from steroids_tui.model.tasks import AuditEntry
from steroids_tui.model.work import APPROVED_NOT_MERGED

UNDO = "Undo:"
UNDONE_REJECTION = f"{UNDO} rejected."
UNDONE_RESOLUTION = f"{UNDO} the dispute is open again."
RESOLUTION = "Dispute resolved"
# The whole note must match, since a person's own may start with the same word.
_UNDONE_MOVE = re.compile(rf"{UNDO} (?:rejected|approved|skipped|disputed|set to \S+)\.")
_UNDONE_MINOR_RESOLUTION = f"{UNDONE_RESOLUTION} It was resolved by "


def standing(history: Sequence[AuditEntry]) -> Sequence[AuditEntry]:
    """The history without the entries that were undone, and without the undos."""
    void = void_places(history)
    return [entry for place, entry in enumerate(history) if place not in void] if void else history


def void_places(history: Sequence[AuditEntry]) -> set[int]:
    """Where the undos and the entries that they took back are."""
    void: set[int] = set()
    for place, entry in enumerate(history):
        if not entry.notes.startswith(UNDO) or entry.verdict:
            continue
        if entry.notes.startswith(_UNDONE_MINOR_RESOLUTION):
            void.add(place)  # The resolution itself left no entry.
        elif (target := _taken_back(history, place, void)) is not None:
            void |= {target, place}
    return void


def _taken_back(history: Sequence[AuditEntry], place: int, void: set[int]) -> int | None:
    """The latest move or resolution that still stands, if the entry at `place` reverses it."""
    undo = history[place]
    of_resolution = undo.notes == UNDONE_RESOLUTION
    if not (of_resolution or _UNDONE_MOVE.fullmatch(undo.notes)):
        return None
    for earlier in reversed(range(place)):
        entry = history[earlier]
        # A resolution, or an approval that waits for its merge, may leave the status as it was.
        is_move = entry.status != entry.previous_status or entry.notes.startswith(
            (APPROVED_NOT_MERGED, RESOLUTION) if of_resolution else APPROVED_NOT_MERGED
        )
        if is_move and earlier not in void:
            is_reversed = (entry.previous_status, entry.status) == (undo.status, undo.previous_status)
            return earlier if is_reversed else None
    return None
