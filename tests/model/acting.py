"""Making changes to a project on disk, as a front end does."""

import pytest


def seen(files, task_id):
    """The first two arguments of a change to a task."""
    return task_id, files.open().load().tasks[task_id].revision


def seen_dispute(files, dispute_id):
    return dispute_id, files.open().load().disputes[dispute_id].revision


def do(files, *changes, **options):
    return files.open().apply(lambda _: changes, **options)


def undo(files, plan):
    return do(files, *(step.undo for step in reversed(plan.steps) if step.undo))


def refused(files, kind, *changes, **options):
    """The error's words, once it is certain that no byte has changed."""
    before = files.every_byte()
    with pytest.raises(kind) as caught:
        do(files, *changes, **options)
    assert files.every_byte() == before
    return caught.value.explanation


def put(files, content, path=None):
    files.folder.mkdir(exist_ok=True)
    (path or files.tasks_path).write_bytes(content if isinstance(content, bytes) else content.encode())
