"""Settings whose effect no other test shows."""

import os
from datetime import timedelta

from steroids_tui.services.purge import PurgeScope, preview_purge
from tests.builders import ago, dispute, task


def going(files, scope, *settings):
    return preview_purge(files.open(settings=settings), scope)


def test_orphaned_ids_are_spared_for_as_long_as_the_setting_says(files):
    files.write([task("a")], disputes=[dispute("d", "gone", createdAt=ago(days=3))])
    scope = PurgeScope(tasks=False, ids=True)
    assert going(files, scope).orphans == []
    assert [one.id for one in going(files, scope, "retention.orphanedIds=2d").orphans] == ["d"]


def test_logs_are_spared_for_as_long_as_the_setting_says(files, home):
    log = home / ".steroids/runners/logs/ended.log"
    log.parent.mkdir(parents=True)
    log.touch()
    written = (files.write([task("a")]).open().clock() - timedelta(days=3)).timestamp()
    os.utime(log, (written, written))
    scope = PurgeScope(tasks=False, logs=True)
    assert going(files, scope).logs == []
    assert going(files, scope, "runners.logRetention=2d").logs == [log]
