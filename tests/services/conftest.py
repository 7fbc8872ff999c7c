import errno
import json
import os

import pytest

from tests.builders import ago, dispute, entry, lock, section, task
from tests.cli.conftest import cli  # noqa: F401
from tests.project.hooks.helpers import configure


def finished(task_id, title, section_id=None, *, days=40, **fields):
    trail = [
        entry("in_progress", "review", at=ago(days=days + 1)),
        entry("review", "completed", by="human:lead", at=ago(days=days), approved=True),
    ]
    return task(task_id, title, "completed", section_id, **{"audit": trail} | fields)


def state(files):
    """Every byte but the backups'."""
    return {
        path: data
        for path, data in files.every_byte().items()
        if "backup" not in path.relative_to(files.root).parts
    }


@pytest.fixture
def aged(files):
    files.write(
        [
            finished("old", "Old", "api", extra={"kept": 1.50}),
            finished("new", "New", "api", days=1),
            finished("argued", "Argued"),
            finished("loose", "Loose", audit=[entry("pending", "completed", by="solo", at=ago(days=50))]),
            task("open", "Open", section="vanished"),
        ],
        [section("api", "API")],
        [dispute("minor", "argued", type="minor"), dispute("orphan", "gone", createdAt=ago(days=90))],
    )
    ids = {"version": 1, "tasks": {"open": {}, "gone": {"createdAt": ago(days=90)}}, "sections": {"api": {}}}
    (files.folder / "ids.json").write_text(json.dumps(ids))
    (files.root / "TODO.md").write_bytes(b"Notes\r\n- [ ] Open\r\n## API\r\n- [x] Old\r\n- [x] New\r\n")
    configure(files.root, tasks={"file": "TODO.md"})
    return files


@pytest.fixture
def held(aged):
    aged.update("new", lock=lock())
    return aged


class Disk:
    """Fails one call among those that put bytes on disk or move them into place."""

    def __init__(self, monkeypatch):
        self._left, self._error = -1, None
        for name in ("fsync", "replace", "rename"):
            monkeypatch.setattr(os, name, self._guarded(getattr(os, name)))

    def fail_at(self, step, *, interrupt):
        self._left = step
        self._error = KeyboardInterrupt() if interrupt else OSError(errno.ENOSPC, "No space left on device")

    def mend(self):
        """Whether the failure came about."""
        has_failed, self._left = self._left < 0, -1
        return has_failed

    def _guarded(self, real):
        def call(*arguments, **options):
            self._left -= 1
            if self._left == -1:
                raise self._error
            return None if real.__name__ == "fsync" else real(*arguments, **options)

        return call


@pytest.fixture
def disk(monkeypatch):
    return Disk(monkeypatch)
