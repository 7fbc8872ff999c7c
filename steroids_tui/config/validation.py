"""Turning the text of a single value into its setting's type, and saying what that type allows."""

import re
from functools import cache
from typing import TYPE_CHECKING, Any

from steroids_tui.config.schema import Setting
from steroids_tui.model.errors import BadArguments
from steroids_tui.model.times import parse_duration

if TYPE_CHECKING:
    from pydantic_core import CoreSchema, SchemaValidator

_NOUNS = {
    "string": "text",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "duration": "a duration",
    "array": "a list",
    "map": "a map of names to values",
    "group": "a group of keys",
    "json": "text or JSON",
}


def allowed(setting: Setting) -> str:
    """What the setting takes, in words that follow "must be"."""
    if setting.options:
        return f"one of {', '.join(map(str, setting.options))}"
    noun, least, most = setting.expects or _NOUNS[setting.type], setting.minimum, setting.maximum
    if least is not None:
        return f"{noun} from {least}" if most is None else f"{noun} from {least} to {most}"
    return noun if most is None else f"{noun} up to {most}"


def validate(setting: Setting, text: str) -> Any:
    """The value that the text stands for. ValueError if the setting does not allow it."""
    if setting.type != "string":
        text = text.strip()
    if setting.bare_unit and re.fullmatch(r"[0-9.]+", text):
        text += setting.bare_unit
    options = {str(option).lower(): str(option) for option in setting.options}
    value = _validator(setting).validate_python(options.get(text.strip().lower(), text))
    if setting.type == "duration":
        return text
    return int(value) if isinstance(value, float) and value.is_integer() else value


@cache
def _validator(setting: Setting) -> "SchemaValidator":
    # Pydantic's core does the validating. Its model layer would triple the cost of starting, and add nothing.
    from pydantic_core import SchemaValidator, core_schema

    schema = _core_schema(setting)
    if setting.options and setting.type != "duration":
        schema = core_schema.chain_schema([schema, core_schema.literal_schema(list(setting.options))])
    return SchemaValidator(schema)


def _core_schema(setting: Setting) -> "CoreSchema":
    from pydantic_core import core_schema

    bounds = {"ge": setting.minimum, "le": setting.maximum}
    match setting.type:
        case "boolean":
            return core_schema.bool_schema()
        case "integer":
            return core_schema.int_schema(**bounds)
        case "number":
            return core_schema.float_schema(allow_inf_nan=False, **bounds)
        case "duration":
            within = core_schema.timedelta_schema(
                **{side: end and _duration(end) for side, end in bounds.items()}
            )
            return core_schema.no_info_before_validator_function(_duration, within)
        case _:
            return core_schema.str_schema(pattern=setting.pattern)


def _duration(text: str) -> Any:
    try:
        return parse_duration(text)
    except BadArguments as error:
        raise ValueError(error.message) from error
