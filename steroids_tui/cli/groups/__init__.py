"""The command groups. Each is the module of its name, which defines `GROUP` and is imported on use."""

from importlib import import_module

from steroids_tui.cli.commands import Group

GROUP_NAMES = (
    "init",
    "tasks",
    "sections",
    "dispute",
    "runners",
    "locks",
    "config",
    "trust",
    "hooks",
    "purge",
    "backup",
    "health",
    "projects",
    "completion",
)


def load_group(name: str) -> Group:
    group: Group = import_module(f"{__name__}.{name}").GROUP
    return group
