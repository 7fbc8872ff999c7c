"""Rewrites the generated tables of the manual: `make docs`."""

import re
from pathlib import Path

from docs.settings_table import settings_table
from steroids_tui.config.action_table import DEFAULT_GROUPS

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
    tables = {
        "configuration.md": settings_table(),
        "steroids-cli-settings.md": settings_table(of_others=True),
        "keys.md": keys_table(),
    }
    marked = re.compile(r"(?<= -->\n).*?(?=<!-- /generated -->)", re.DOTALL)
    return {
        DOCS / name: marked.sub(lambda _, table=table: f"{table}\n", (DOCS / name).read_text())
        for name, table in tables.items()
    }


def main() -> None:
    for path, text in generated_pages().items():
        path.write_text(text)


if __name__ == "__main__":
    main()
