"""The rows of the manual's tables of settings, made from the schema."""

from collections.abc import Iterator

from steroids_tui.config.schema import Setting, load_schema
from steroids_tui.config.typed_text import format_text
from steroids_tui.config.value_reading import allowed


def settings_rows(*, of_others: bool = False) -> Iterator[tuple[str, ...]]:
    """The settings that this program reads, or those that only other programs do."""
    for setting in load_schema().settings():
        if bool(setting.only_read_by) == of_others:
            yield from _rows(setting.key, setting)


def _rows(key: str, setting: Setting) -> Iterator[tuple[str, ...]]:
    yield f"`{key}`", allowed(setting), _defaults(setting), _meaning(setting), _reach(setting)
    for name, field in setting.item.children.items() if setting.item else ():
        yield from _rows(f"{key}[].{name}", field)


def _defaults(setting: Setting) -> str:
    if setting.default in (None, [], {}):
        return ""
    others = (f"`{value}` if `{condition}`" for condition, value in setting.default_when.items())
    return "; ".join([f"`{format_text(setting, setting.default)}`", *others])


def _meaning(setting: Setting) -> str:
    notes = {
        f"Only if `{setting.when}`.": setting.when,
        "Required.": setting.required,
        "Secret.": setting.secret,
    }
    return " ".join([setting.description, *(note for note, holds in notes.items() if holds)])


def _reach(setting: Setting) -> str:
    reach = setting.only_read_by or ", ".join(setting.formats) or "all"
    return f"{reach} †" if setting.cli_ignores_in_project else reach
