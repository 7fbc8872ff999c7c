"""Writes the demo project."""

import json
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from steroids_tui.demo.commits import make_commits, uncommitted_files
from steroids_tui.demo.records import make_records
from steroids_tui.demo.repository import write_repository
from steroids_tui.demo.story import read_story
from steroids_tui.formats.steroids_json.dispute_log import write_dispute_log
from steroids_tui.formats.steroids_json.locations import DISPUTES_FILE, TASKS_FILE
from steroids_tui.formats.steroids_json.storage import SteroidsJson
from steroids_tui.system.confinement import Boundary


def build_demo(root: Path, now: datetime) -> None:
    """The same `now` gives the same files, ids and commit hashes."""
    story = read_story(now)
    commits = make_commits(story)
    tree = {path: data for commit in commits for path, data in commit.files.items()}
    _write(root, tree)
    write_repository(root, commits)
    _write(root, uncommitted_files(tree))
    tasks, disputes = make_records(story)
    _write(root, {TASKS_FILE: _encoded(tasks), DISPUTES_FILE: _encoded(disputes)})
    boundary = Boundary(root)
    write_dispute_log(boundary, SteroidsJson(boundary).load())


def _write(root: Path, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)


def _encoded(document: object) -> bytes:
    return (json.dumps(document, indent=2, ensure_ascii=False) + "\n").encode()
