"""What a form asks. Its dialog and controls are imported only when one is opened."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from steroids_tui.model.text import clean, clean_line

NO_YES = {"no": "No", "yes": "Yes"}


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

    def changed(self, values: Values) -> dict[str, str]:
        """The values that the person altered, so that one they left alone is never written back."""
        return {one.name: values[one.name] for one in self.fields if values[one.name] != one.editable_value}
