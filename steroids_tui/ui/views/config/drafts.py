"""The two config files with their unsaved edits, and what the configuration would be with those."""

from collections.abc import Callable
from copy import copy
from pathlib import Path

from steroids_tui.config.draft import ConfigDraft
from steroids_tui.config.layers import Config
from steroids_tui.config.sources import Scope
from steroids_tui.model.errors import SteroidsError

FILE_NAMES: dict[Scope, str] = {
    "project": "Project · .steroids/config.yaml",
    "global": "Global · ~/.steroids/config.yaml",
}

# A draft, or why its file cannot be edited.
Files = dict[Scope, ConfigDraft | SteroidsError]


def read_files(config: Config, root: Path | None, held: Files) -> Files:
    """The files as they now are, with the edits in `held` carried over. `held` is not touched.

    With no `root` there is only the global one.
    """
    files: Files = {}
    scopes: list[Scope] = [*FILE_NAMES] if root else ["global"]
    for scope in scopes:
        earlier = held.get(scope)
        try:
            if isinstance(earlier, ConfigDraft) and earlier.is_changed:
                files[scope] = draft = copy(earlier)
                draft.refresh()
            else:
                files[scope] = ConfigDraft(scope, root, config.schema)
        except SteroidsError as error:
            # Edits are never dropped here. Saving meets the same conflict or fault, and can ask about it.
            files.setdefault(scope, error)
    return files


class Drafts:
    """Both files' drafts, and the steps that led to them.

    A draft is replaced and never changed in place, which is what makes undo, and threads, simple.
    """

    def __init__(self, config: Config, scope: Scope) -> None:
        self.config = config
        self.scope = scope
        self.files: Files = {}
        self._earlier: list[tuple[Scope, Files]] = []
        self._later: list[tuple[Scope, Files]] = []

    @property
    def draft(self) -> ConfigDraft | None:
        found = self.files.get(self.scope)
        return found if isinstance(found, ConfigDraft) else None

    @property
    def fault(self) -> SteroidsError | None:
        found = self.files.get(self.scope)
        return found if isinstance(found, SteroidsError) else None

    @property
    def unsaved(self) -> list[ConfigDraft]:
        return [draft for draft in self.files.values() if isinstance(draft, ConfigDraft) and draft.is_changed]

    @property
    def unsaved_count(self) -> int:
        """The number of unsaved edits. Removing a key that is no setting counts too."""
        return sum(len(draft.changed_keys) or 1 for draft in self.unsaved)

    def preview(self) -> Config:
        """The effective configuration, were everything saved."""
        config = self.config
        for draft in self.files.values():
            config = config.with_layer(draft.layer) if isinstance(draft, ConfigDraft) else config
        return config

    def beneath(self) -> Config:
        """What the file in hand inherits."""
        return self.preview().beneath(self.scope)

    def edit(self, change: Callable[[ConfigDraft], None]) -> None:
        """Change the draft in hand: wholly or, if the change raises, not at all."""
        if self.draft is None:
            raise self.fault or SteroidsError("The file has not been read yet.")
        draft = copy(self.draft)
        change(draft)
        self._earlier.append((self.scope, self.files))
        self._later.clear()
        self.files = {**self.files, self.scope: draft}

    def can_step(self, *, back: bool) -> bool:
        return bool(self._earlier if back else self._later)

    def step(self, *, back: bool) -> None:
        source, target = (self._earlier, self._later) if back else (self._later, self._earlier)
        scope, files = source.pop()
        target.append((scope, self.files))
        self.scope, self.files = scope, files

    def start_over(self, files: Files) -> None:
        self.files = files
        self._earlier.clear()
        self._later.clear()
