"""Rewrites the README's screenshot and the generated tables of the manual: `make docs`."""

import asyncio
import os
import re
import tempfile
import time
from pathlib import Path

from docs.settings_table import settings_table
from steroids_tui.config.action_table import DEFAULT_GROUPS
from tests.appearance.scenes import photograph

DOCS = Path(__file__).parent


def keys_table() -> str:
    lines = []
    for group, actions in DEFAULT_GROUPS.items():
        lines += [f"### {group}", "", "| Keys | Action | Name |", "|---|---|---|"]
        for action in actions:
            keys = " ".join(f"`{key}`" for key in action.keys) or "palette"
            lines.append(f"| {keys} | {action.description} | `{action.name}` |")
        lines.append("")
    return "\n".join(lines).rstrip()


def generated_pages() -> dict[Path, str]:
    """Each page with a generated part, as it should read."""
    tables = {"configuration.md": settings_table(), "keys.md": keys_table()}
    marked = re.compile(r"(?<= -->\n).*?(?=<!-- /generated -->)", re.DOTALL)
    return {
        DOCS / name: marked.sub(lambda _, table=table: f"{table}\n", (DOCS / name).read_text())
        for name, table in tables.items()
    }


def main() -> None:
    for path, text in generated_pages().items():
        path.write_text(text)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.pop("NO_COLOR", None)
        os.environ.update(HOME=scratch, TZ="UTC")
        time.tzset()
        (DOCS / "screenshot.svg").write_text(asyncio.run(photograph(Path(scratch, "shop"), "", (150, 38))))


if __name__ == "__main__":
    main()
