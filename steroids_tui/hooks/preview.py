"""What a hook would run or send, for a form in which it may still be half filled in."""

import json
from datetime import datetime
from pathlib import Path

from steroids_tui.config.merging import with_item_defaults
from steroids_tui.config.schema import Setting
from steroids_tui.config.typed_text import parse_text
from steroids_tui.hooks.calls import preview_lines
from steroids_tui.hooks.jobs import Hook
from steroids_tui.hooks.payloads import sample_payload


def preview_hook(schema: Setting, values: Hook, root: Path, now: datetime) -> list[str]:
    """Runs and reads nothing. Raises WrongValue, which names the field, if the values are no hook yet."""
    described = schema.child("hooks")
    given = {name: value for name, value in values.items() if name in described.child(0).children}
    text = json.dumps([given | {"enabled": True}], ensure_ascii=False, default=str)
    (hook,) = with_item_defaults(described, parse_text(schema, "hooks", text))
    return preview_lines(hook, sample_payload(hook["event"], root, now))
