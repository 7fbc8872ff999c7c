"""What the adapters share for reading a stream of JSON lines."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar

from pydantic import (
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
)

from steroids_tui.model.text import clean_line, shortened
from steroids_tui.model.transcript import Event, EventKind
from steroids_tui.runner.agents.reading import Reader

_LONGEST_TOOL_LINE = 300
# The argument that says most about a call of a tool, as the programs name it.
_MAIN_ARGUMENTS = (
    "command",
    "pattern",
    "file_path",
    "filePath",
    "path",
    "dir_path",
    "url",
    "query",
    "description",
)


class Shape(BaseModel):
    """Part of an event. A field that is missing, or has changed its type, has its default."""

    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)

    @field_validator("*", mode="wrap")
    @classmethod
    def _or_default(cls, value: Any, handler: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
        try:
            return handler(value)
        except ValidationError:
            return cls.model_fields[str(info.field_name)].get_default(call_default_factory=True)


class StreamReader(Reader):
    """Reads a JSON object from each line. A subclass has a method `_on_TYPE` for each type that it knows."""

    shape: ClassVar[type[Shape]]

    def read(self, line: str) -> Iterable[Event]:
        record = _record(line)
        if not isinstance(kind := record.get("type"), str):
            return super().read(line) if line.strip() else ()
        if not (handler := getattr(self, f"_on_{kind.replace('.', '_')}", None)):
            return ()
        self.has_events = True
        return list(handler(self.shape.model_validate(record)) or ())


def _record(line: str) -> Mapping[str, object]:
    try:
        # A terminal's escape, or a byte order mark, may come first.
        record = json.loads(line[line.index("{") :] if line.startswith(("\x1b", "\ufeff")) else line)
        if "\\ud" in line.lower():
            # JavaScript cuts text in the middle of a pair of surrogates, and half of one cannot be stored.
            record = json.loads(json.dumps(record, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}


def tool_event(name: str, arguments: Mapping[str, object], tool_id: str) -> Event:
    main = next((arguments[key] for key in _MAIN_ARGUMENTS if arguments.get(key)), arguments)
    shown = main if isinstance(main, str) else json.dumps(main, ensure_ascii=False) if main else ""
    line = clean_line(" ".join(f"{name or 'tool'}: {shown}".split())).removesuffix(":")
    return Event(EventKind.TOOL, shortened(line, _LONGEST_TOOL_LINE), tool_id)


def said(text: str) -> Iterator[Event]:
    if text.strip():
        yield Event(EventKind.SAID, text.strip("\n"))


def text_of(content: object) -> str:
    """The text of a tool's result, which may be a list of blocks."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        return text_of(content.get("text") or content.get("content"))
    return content if isinstance(content, str) else ""


def total(counts: Iterable[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return sum(known) if known else None


def without_cache(count: int | None, *cached: int | None) -> int | None:
    return None if count is None else max(count - (total(cached) or 0), 0)
