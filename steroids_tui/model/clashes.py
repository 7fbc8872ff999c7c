"""Two versions of one thing, which a git merge has kept for a person to choose between."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from steroids_tui.model.text import quoted

CLASH_FLAW = "a git merge has left two versions to choose from"
# The values of a clash's fields, less those that are absent. None is the record's deletion.
Version = Mapping[str, object] | None


class Clash(NamedTuple):
    # "task", "section" or "dispute", with that record's id and its name.
    kind: str
    id: str
    name: str
    # The members that differ. None do where one side has deleted the record.
    fields: Sequence[str]
    versions: Sequence[Version]

    @property
    def summary(self) -> str:
        subject = f"{self.kind.capitalize()} {quoted(self.name)}"
        if not self.fields:
            return f"{subject} was deleted on one side, and changed or used on the other"
        return f"{subject} has two versions of its {self.fields[0]}"

    def text(self, version: Version) -> str:
        """A version as a person reads it. It may have several lines, and is not cleaned."""
        if version is None or not self.fields:
            return "Delete it" if version is None else "Keep it"
        texts = {
            key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for key, value in version.items()
        }
        if len(self.fields) == 1:
            return texts.get(self.fields[0], "(none)")
        return "\n".join(f"{key}: {text}" for key, text in texts.items())
