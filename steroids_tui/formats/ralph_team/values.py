"""Reading the values that agents write, whatever their type, as text that is fit to show."""

import json
import re
from collections.abc import Mapping
from typing import Any

from steroids_tui.model.text import clean

Fields = Mapping[str, Any]

# The second form is a password with a slash in it, which a port and a path must not be taken for.
_USER_INFO = re.compile(r'(:(?:\\?/){2})(?:(?:[^/\s"]*|[^/\s":]*:(?!\d+[/?#\\])[^\s"@]{0,256})@)+')
_TOKEN = re.compile(r'([?&][a-z_-]{0,20}(?:token|key|secret|password)=)[^&\s"]+', re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"0*(\d+?)(?:\.0+)?")


def without_credentials(text: str) -> str:
    """Removes passwords from addresses. The user goes too, since a token often stands in its place."""
    if "://" not in text and ":\\/" not in text:
        return text
    return _TOKEN.sub(r"\1********", _USER_INFO.sub(r"\1", text))


def text_of(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "\n".join(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return without_credentials(text.strip())


def line_of(value: object) -> str:
    """A value as one line that is safe to show.

    Cleaning can join the halves of an address, so credentials are looked for after it too.
    """
    return without_credentials(" ".join(clean(text_of(value)).split()))


def number_of(value: object) -> str:
    """A ticket's or a pull request's number.

    41, "41" and "#41" are one ticket or pull request. A word stays as it is.
    """
    if type(value) is int or (isinstance(value, str) and value.isdigit() and value[0] in "123456789"):
        return str(value)
    word = line_of(value).lstrip("# ") if value is not False else ""
    whole = _WHOLE_NUMBER.fullmatch(word) if len(word) < 20 else None
    return whole[1] if whole else word


def numbers_of(value: object) -> list[str]:
    items = value if isinstance(value, list) else re.split(r"[\s,;]+", text_of(value))
    return list(dict.fromkeys(filter(None, map(number_of, items))))


def fields_of(value: object) -> Fields:
    return value if isinstance(value, dict) else {}


def label_of(key: str) -> str:
    return line_of(key.replace("_", " ")).capitalize()
