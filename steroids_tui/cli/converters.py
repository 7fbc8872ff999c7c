"""What an argument's `convert` may be. Each refuses a text in words that follow the flag's name."""

from argparse import ArgumentTypeError

from steroids_tui.model.text import quoted


def not_empty(text: str) -> str:
    """An unset shell variable must not turn into some other project or actor."""
    if not text.strip():
        raise ArgumentTypeError("cannot be empty")
    return text


def whole_number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise ArgumentTypeError(f"{quoted(text)} is not a whole number from 0")
    return int(text)


def positive_number(text: str) -> int:
    if not (text.isdecimal() and len(text) < 10 and int(text)):
        raise ArgumentTypeError("needs a whole number from 1")
    return int(text)
