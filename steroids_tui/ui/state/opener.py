"""What the command line said, which holds for every project that the app opens."""

import threading
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

from steroids_tui.config.layers import Config, load_config
from steroids_tui.formats.detection import formats_in, project_folder, why_no_new_project
from steroids_tui.model.tasks import Actor
from steroids_tui.model.times import Clock, utc_now
from steroids_tui.project import Project
from steroids_tui.project.last_look import save_last_look

_DEMO_LAST_LOOK = timedelta(hours=14)


@dataclass
class ProjectOpener:
    """Opens projects with the options of the command line."""

    # Where the app was started, and where it offers to create a project.
    start: Path
    actor: Actor | None = None
    read_only: bool = False
    settings: Sequence[str] = ()
    no_hooks: bool = False
    clock: Clock = utc_now
    is_in_demo: bool = field(default=False, init=False)
    _demo: ExitStack = field(default_factory=ExitStack, init=False)
    # The app may end while another thread is still building the demo.
    _demo_lock: threading.Lock = field(default_factory=threading.Lock, init=False)

    def open(self, folder: Path, format_name: str | None = None) -> Project:
        return Project.open(
            folder,
            format_name=format_name,
            actor=self.actor,
            read_only=self.read_only,
            settings=self.settings,
            no_hooks=self.no_hooks,
            clock=self.clock,
        )

    def global_config(self) -> Config:
        return load_config(None, flags=self.settings)

    def folder_of_project_at_start(self) -> Path | None:
        folder = project_folder(self.start) if self.start.is_dir() else None
        return folder if folder and formats_in(folder) else None

    def why_not_create(self) -> str:
        if self.read_only:
            return "None can be made with --read-only."
        refusal = why_no_new_project(self.start)
        return refusal.message if refusal else ""

    def enter_demo(self) -> Path:
        """Build the demo, and return its folder.

        Until `leave_demo`, HOME is the demo's, and so no real project may be open.
        """
        from steroids_tui.demo.sandbox import demo_project

        with self._demo_lock:
            root = self._demo.enter_context(demo_project(live=True))
            self.is_in_demo = True
            save_last_look(root, utc_now() - _DEMO_LAST_LOOK)
            return root

    def leave_demo(self) -> None:
        with self._demo_lock:
            self._demo.close()
            self.is_in_demo = False
