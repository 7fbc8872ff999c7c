"""What goes with a change on its way to the disk."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from steroids_tui.model.plans import Plan


class Bulk(NamedTuple):
    """The words for an action on the marked tasks: `Move`, `Moved`, ` to “Checkout”`."""

    verb: str
    past: str
    suffix: str = ""
    warning: str = ""


class Intent(NamedTuple):
    """What goes with a change on its way to the disk."""

    bulk: Bulk | None = None
    # Called once the change is on screen.
    then: Callable[[Plan], None] | None = None
    # What the person typed for it, and the key under which that is kept should the change fail.
    typed: dict[str, str] | None = None
    form_key: Hashable = None
    # Why the person may not have seen what they are changing. They are then asked first.
    caution: str = ""
