"""What a format records beyond the fields that all have."""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple


class Detail(NamedTuple):
    """A labelled fact, such as a branch or a cost. Its value may have several lines."""

    label: str
    value: str
    is_alarming: bool = False
    # False for one that a field of the task shows anyway, and that stays for the programs that read it.
    is_shown: bool = True


class Document(NamedTuple):
    """A text that can be read in the app, such as a plan or a decision record."""

    title: str
    # Called off the event loop. Raises SteroidsError.
    read: Callable[[], str]
    # A name that Pygments knows. Markdown is rendered.
    language: str = "markdown"
    # Whether it is shown with its task, where a spec would be.
    is_inline: bool = False


class CallCost(NamedTuple):
    """What one call of an agent consumed."""

    task_id: str
    model: str
    time: datetime | None
    tokens: int = 0
    # In `currency`. None where the call has no price.
    cost: float | None = None
    currency: str = "USD"
    # How long it took, where another tool records that. Our runner's calls are on their task.
    seconds: float = 0
