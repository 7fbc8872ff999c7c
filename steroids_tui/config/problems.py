"""What can be wrong with a layer of configuration. None of it stops the program."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from steroids_tui.config.keys import dotted
from steroids_tui.config.schema import KeyPath
from steroids_tui.model.errors import place_in_file
from steroids_tui.model.text import clean_line


@dataclass(frozen=True)
class Problem:
    # broken: the whole file is passed over. invalid: one value is. unknown: a key that is no setting.
    # clash: two actions are on one key.
    kind: Literal["broken", "invalid", "unknown", "clash"]
    # Reads on from the key, and so fits beside a field: "must be true or false, not “maybe”".
    cause: str
    path: KeyPath = ()
    line: int | None = None
    advice: str = ""
    file: Path | None = None
    variable: str = ""
    # The path with an item's name in place of its position, which is how a person knows the item.
    named_path: KeyPath = ()

    @property
    def key(self) -> str:
        return clean_line(dotted(self.path))

    def may_concern(self, key: str) -> bool:
        """Whether it is about that setting, a group that holds it, or what may be a misspelling of either."""
        if self.kind == "broken" or f"{key}.".startswith(f"{self.key}."):
            return True
        top_group = key.partition(".")[0]
        return key in self.advice or f" {top_group}?" in self.advice

    @property
    def statement(self) -> str:
        """What is wrong, without where."""
        return f"{clean_line(dotted(self.named_path or self.path))} {self.cause}.".lstrip()

    @property
    def message(self) -> str:
        place = self.variable or place_in_file(self.file, self.line)
        return clean_line(f"{place}: {self.statement} {self.advice}".rstrip())
