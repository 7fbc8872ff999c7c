"""A container that only arranges its children."""

from textual.containers import Container


class Box(Container):
    """A container that only arranges its children.

    It can have no border, and in return costs next to nothing on each repaint.
    """

    BLANK = True
