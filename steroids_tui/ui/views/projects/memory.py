"""Giving back the memory of a project that has been left.

Without this, every switch of project keeps much of the last one. The `switches` benchmark shows it.
"""

import gc
import sys
from typing import Any

from textual.app import App
from textual.widget import Widget

from steroids_tui.system import allocator
from steroids_tui.ui.compat.app import empty_removed_widgets

# By then nothing that was under way needs it.
TIDY_AFTER = 1.0


def free_memory(app: App[Any], removed: list[Widget]) -> None:
    """Free what the removed widgets and our caches hold, and hand it back to the system."""
    empty_removed_widgets(app, removed)
    _clear_caches()
    # What was there when the project had loaded is frozen, and so would never be collected.
    was_frozen = gc.get_freeze_count()
    gc.unfreeze()
    gc.collect()
    if was_frozen:
        gc.freeze()
    allocator.trim()


def _clear_caches() -> None:
    """Clear our bounded caches: several keep the last snapshot that they were asked about."""
    modules = [module for name, module in sys.modules.copy().items() if name.startswith("steroids_tui.")]
    for value in (value for module in modules for value in vars(module).copy().values()):
        if hasattr(type(value), "cache_clear") and value.cache_info().maxsize:
            value.cache_clear()
