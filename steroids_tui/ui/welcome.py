"""What opens where there is no project."""

from enum import Enum, auto
from pathlib import Path
from typing import ClassVar

from steroids_tui.config.layers import Config
from steroids_tui.ui.base_app import BaseApp
from steroids_tui.ui.dialogs.picker import Menu, Option


class Start(Enum):
    CREATE = auto()
    DEMO = auto()
    QUIT = auto()


class WelcomeApp(BaseApp[Start]):
    CSS_PATH: ClassVar = ["shell/shell.tcss", "dialogs/dialogs.tcss"]

    def __init__(self, config: Config, folder: Path, why_not_here: str) -> None:
        super().__init__(config)
        self._intro = f"There is no project in {folder} or above it. {why_not_here}".strip()
        self._options = [
            *([] if why_not_here else [Option(Start.CREATE, "Create a project here", "n")]),
            Option(Start.DEMO, "Open the demo, a throw-away project", "d"),
            Option(Start.QUIT, "Quit", "q"),
        ]

    def on_mount(self) -> None:
        menu = Menu("steroids-tui", self._options, intro=self._intro)
        self.push_screen(menu, lambda chosen: self.exit(chosen.value if chosen else Start.QUIT))
