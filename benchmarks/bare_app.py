"""The baseline: the least that a Textual app can do to show a line and answer a key."""

from textual.app import App, ComposeResult
from textual.widgets import Static


class Bare(App[None]):
    presses = 0

    def compose(self) -> ComposeResult:
        yield Static("ready")

    def key_j(self) -> None:
        self.presses += 1
        self.query_one(Static).update(f"pressed {self.presses} times", layout=False)


if __name__ == "__main__":
    Bare().run()
