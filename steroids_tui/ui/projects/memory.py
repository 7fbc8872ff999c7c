"""Giving back the memory of a project that has been left."""

import gc
from typing import Any

from textual.app import App
from textual.screen import Screen
from textual.widget import Widget

from steroids_tui.model import attention, sightings

# By then nothing that was under way needs it.
TIDY_AFTER = 1.0


def free_memory(app: App[Any], removed: list[Widget]) -> None:
    """Textual keeps removed widgets in its caches, and the first screen for good. So they are emptied."""
    textuals_own = {*vars(Widget()), *vars(Screen()), *dir(Screen)}
    while removed:
        widget = removed.pop()
        for name in vars(widget).keys() - textuals_own:
            if not name.startswith("_reactive_"):
                delattr(widget, name)
    # Only publishing makes a signal forget the subscribers that have gone.
    app.theme_changed_signal.publish(app.current_theme)
    sightings.locked_by.cache_clear()
    attention._queue_places.cache_clear()
    # What was there when the project had loaded is frozen, and so would never be collected.
    was_frozen = gc.get_freeze_count()
    gc.unfreeze()
    gc.collect()
    if was_frozen:
        gc.freeze()
