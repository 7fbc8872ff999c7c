"""What a form asks. Its dialog and controls are imported only when one is opened."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from steroids_tui.model.text import clean, clean_line
from steroids_tui.ui.dialogs.picker import SearchingPicker

NO_YES = {"no": "No", "yes": "Yes"}


class Picks(NamedTuple):
    """The things that a field can list."""

    label: Callable[[str], str]
    # Makes the dialog that picks one to add or to remove, given those that are listed.
    picker: Callable[[Sequence[str]], SearchingPicker[str]]


@dataclass(frozen=True)
class Field:
    """One thing that a form asks for."""

    name: str
    label: str
    value: str = ""
    placeholder: str = ""
    multiline: bool = False
    # Labels by value, for a field that is a choice.
    options: Mapping[str, str] = field(default_factory=dict)
    # Whether the value is a suggestion, which typing replaces.
    is_suggested: bool = False
    # Gives what the typed text may become. It runs in a thread.
    complete: Callable[[str], Sequence[str]] | None = None
    # For a field that is a list of things to pick. Its value is their keys, as a JSON list.
    picks: Picks | None = None

    @property
    def editable_value(self) -> str:
        """The value as a control can safely hold it."""
        if self.options:
            return self.value
        return clean_keeping_tabs(self.value) if self.multiline else clean_line(self.value)


def clean_keeping_tabs(text: str) -> str:
    return "\t".join(map(clean, text.split("\t")))


Values = Mapping[str, str]
# What was typed and has not been saved, by a key that names the question.
KeptForms = dict[Hashable, dict[str, str]]


@dataclass(frozen=True)
class Form:
    """A heading, a verb and the fields to fill in."""

    heading: str
    verb: str
    fields: Sequence[Field]
    intro: str = ""
    # What the form answers. It is shown whole, and scrolls if it must.
    quote: str = ""

    def changed(self, values: Values) -> dict[str, str]:
        """The values that the person altered, so that one they left alone is never written back."""
        return {one.name: values[one.name] for one in self.fields if values[one.name] != one.editable_value}
