"""One message at a time, just above the footer, about what the last key did."""

from textual.content import Content
from textual.timer import Timer
from textual.widgets import Static

from steroids_tui.model.text import clean_line

_SECONDS = {"success": 4, "": 4, "warning": 12, "error": 12}
_LONGEST = 600


class Notice(Static):
    """One message at a time, about what the last key did."""

    def __init__(self) -> None:
        super().__init__()
        self.text = ""
        self.display = False
        self._timer: Timer | None = None
        self._progress = ""

    def show(self, text: str, role: str, aside: str = "") -> None:
        if self._timer:
            self._timer.stop()
        self._put(text, role, aside)
        self._timer = self.set_timer(_SECONDS[role], self.hide)

    def show_progress(self, text: str) -> None:
        """Show this whenever there is no message, until it is replaced."""
        if text != self._progress:
            self._progress = text
            if not self._timer:
                self._put(text)

    def hide(self) -> None:
        if self._timer:
            self._timer.stop()
            self._timer = None
            self._put(self._progress)

    def _put(self, text: str, role: str = "", aside: str = "") -> None:
        self.text = clean_line(text[:_LONGEST])
        if text:
            self.update(Content.assemble(self.text, (aside and f"  {aside}", "$text-muted")))
            self.set_classes(f"-{role}" if role else "")
        self.display = bool(text)

    def on_click(self) -> None:
        self.hide()
