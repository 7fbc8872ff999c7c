"""Two other task programs: how to install each, and how to give it tasks."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.installing import output_of, pip_install
from benchmarks.projects import title_mark

TITLE = "Rework"

_BACKLOG_CONFIG = """\
project_name: "project"
default_status: "To Do"
statuses: ["To Do", "In Progress", "Done"]
filesystem_only: true
remote_operations: false
check_active_branches: false
auto_commit: false
task_prefix: "task"
"""
_BACKLOG_TASK = """\
---
id: TASK-{number}
title: {title}
status: To Do
assignee: []
created_date: '2026-01-01 00:00'
labels: []
dependencies: []
ordinal: {number}000
---
"""
_DOOIT_WORKSPACE = "Milestone"
_DOOIT_SEED = f"""
import sys
from dooit.api import Todo, Workspace, manager

manager.connect(sys.argv[1])
workspace = Workspace(description="{_DOOIT_WORKSPACE}")
workspace.save()
with open(sys.argv[2]) as titles:
    manager.session.add_all(
        [Todo(description=title.strip(), order_index=index, parent_workspace=workspace)
         for index, title in enumerate(titles)]
    )
manager.commit()
"""


class Peer(NamedTuple):
    name: str
    version: str
    # Takes the folder to install into, and the version.
    install: Callable[[Path, str], object]
    # Takes that folder, the project's, and a number of tasks. Returns the command that shows them.
    prepare: Callable[[Path, Path, int], list[str | Path]]
    # If it lists no task unasked: the text to wait for, and the key to press then.
    opening: tuple[str, str] | None = None


def _title(number: int) -> str:
    return f"{TITLE} the basket {title_mark(number)}"


def _install_backlog(folder: Path, version: str) -> None:
    quietly = ("--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier")
    output_of("npm", "install", "--prefix", folder, *quietly, f"backlog.md@{version}")


def _prepare_backlog(folder: Path, root: Path, count: int) -> list[str | Path]:
    tasks = root / "backlog/tasks"
    tasks.mkdir(parents=True)
    tasks.with_name("config.yml").write_text(_BACKLOG_CONFIG)
    for number in range(1, count + 1):
        title = _title(number - 1)
        path = tasks / f"task-{number} - {title.replace(' ', '-')}.md"
        path.write_text(_BACKLOG_TASK.format(number=number, title=title))
    return [folder / "node_modules/.bin/backlog", "task", "list"]


def _install_dooit(folder: Path, version: str) -> None:
    pip_install(folder, f"dooit=={version}")


def _prepare_dooit(folder: Path, root: Path, count: int) -> list[str | Path]:
    database, titles = root / "dooit.db", root / "titles.txt"
    titles.write_text("".join(f"{_title(number)}\n" for number in range(count)))
    output_of(folder / "bin/python", "-c", _DOOIT_SEED, database, titles)
    return [folder / "bin/dooit", "--db", database]


PEERS = (
    Peer("backlog.md", "1.52.0", _install_backlog, _prepare_backlog),
    Peer("dooit", "3.3.4", _install_dooit, _prepare_dooit, opening=(_DOOIT_WORKSPACE, "j")),
)
