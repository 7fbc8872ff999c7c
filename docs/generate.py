"""Rewrites the generated tables of the manual: `make docs`."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from docs.settings_table import settings_rows
from steroids_tui.cli.arguments import COMMON_FLAGS
from steroids_tui.cli.commands import GROUP_NAMES, load_group
from steroids_tui.config.action_table import DEFAULT_GROUPS

DOCS = Path(__file__).parent


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    # A bar ends a cell even between backticks.
    lines = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in (headings, *rows))
    head, *body = (f"| {line} |" for line in lines)
    return "\n".join([head, "|---" * len(headings) + "|", *body])


def _keys() -> str:
    tables = []
    for group, actions in DEFAULT_GROUPS.items():
        rows = (
            (" ".join(f"`{key}`" for key in one.keys) or "palette", one.description, f"`{one.name}`")
            for one in actions
        )
        tables.append(f"### {group}\n\n{_table(('Keys', 'Action', 'Name'), rows)}")
    return "\n\n".join(tables)


def _commands() -> str:
    rows = []
    for group in GROUP_NAMES:
        for command in load_group(group).commands:
            needed = [one for one in command.arguments if one.required or not one.is_flag]
            usage = " ".join(filter(None, [group, command.name, *(one.usage for one in needed)]))
            flags = " ".join(f"`{one.name}`" for one in command.arguments if one not in needed)
            # A summary of several lines, as completion's is, gives only its first sentence.
            summary = re.sub(r"(?<=\.) .*\n[\s\S]*", "", command.summary)
            rows.append((f"`{usage}`", summary, flags))
    return _table(("Command", "What it does", "Flags"), rows)


def generated_pages() -> dict[Path, str]:
    """Each page with a generated part, as it should read."""
    settings = ("Setting", "Takes", "Default", "What it does")
    tables = {
        "settings": _table((*settings, "Applies to"), settings_rows()),
        "others' settings": _table((*settings, "Read by"), settings_rows(of_others=True)),
        "keys": _keys(),
        "commands": _commands(),
        "flags": _table(("Flag", "Effect"), ((f"`{flag.usage}`", flag.help) for flag in COMMON_FLAGS)),
    }
    marked = re.compile(r"(<!-- generated: (.*?) -->\n).*?(?=<!-- /generated -->)", re.DOTALL)
    return {
        DOCS / name: marked.sub(lambda found: f"{found[1]}{tables[found[2]]}\n", (DOCS / name).read_text())
        for name in ("configuration.md", "steroids-cli-settings.md", "keys.md", "commands.md")
    }


def main() -> None:
    for path, text in generated_pages().items():
        path.write_text(text)


if __name__ == "__main__":
    main()
