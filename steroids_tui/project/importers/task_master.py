"""Task Master: `.taskmaster/tasks/tasks.json`."""

from steroids_tui.model.tasks import Stage, normal_status
from steroids_tui.project.importers.outline import PlannedTask, labelled, paragraphs, step
from steroids_tui.project.importers.records import Record, parse_record
from steroids_tui.project.importers.source import Source

_DEFAULT_TAG = "master"


def tags_of(top: Record) -> dict[str, Record]:
    """Each tag's object. An old file has its tasks at the top."""
    tags = {name: one for name, one in top.items() if isinstance(one, Record) and "tasks" in one}
    if "tasks" in top and "tasks" not in tags:
        return {"" if _DEFAULT_TAG in tags else _DEFAULT_TAG: top, **tags}
    return tags


def read(source: Source) -> list[PlannedTask]:
    top = parse_record(source, source.text)
    if not (tags := tags_of(top)):
        raise top.broken("it has no “tasks”, at the top or under a tag")
    documents = source.path.parent.parent / "docs"
    prd = source.link(source.existing(documents / "prd.md", documents / "prd.txt"))
    return [
        _task(source, record, tag)._replace(spec=prd if tag == _DEFAULT_TAG else "")
        for tag, holder in tags.items()
        for record in holder.records("tasks")
    ]


def _task(source: Source, record: Record, tag: str) -> PlannedTask:
    title, subtasks = record.title(), record.records("subtasks")
    key = record.text("id") or title
    # A subtask is part of its task here. So 12.3 stands for task 12, and a bare 3 in a subtask is a sibling.
    foreign = (name for one in subtasks for name in one.texts("dependencies") if "." in name)
    needed = [
        name.partition(".")[0]
        for name in (*record.texts("dependencies"), *foreign)
        if not name.startswith(f"{key}.")
    ]
    stage, hold = source.status(record.text("status"), record.place, has_blockers=bool(needed))
    # Ids are unique only within a tag.
    prefix = "" if tag == _DEFAULT_TAG else f"{tag}:"
    return PlannedTask(
        prefix + key,
        title,
        record.place,
        paragraphs(_text(record), labelled("Subtasks", "\n".join(map(_subtask, subtasks)))),
        tag,
        stage,
        hold,
        source.priority(record.text("priority"), record.place),
        tuple(prefix + name for name in needed),
    )


def _text(record: Record) -> str:
    return paragraphs(
        record.text("description"),
        labelled("Details", record.text("details")),
        labelled("Acceptance criteria", record.text("acceptanceCriteria")),
        labelled("Test strategy", record.text("testStrategy")),
    )


def _subtask(record: Record) -> str:
    status, needed = record.text("status"), ", ".join(record.texts("dependencies"))
    is_done = normal_status(status) in ("done", "completed")
    remarks = ["" if is_done or status == "pending" else status, needed and f"after {needed}"]
    title = ". ".join(filter(None, (record.text("id"), " ".join(record.text("title").split()))))
    return step(title, _text(record), Stage.DONE if is_done else Stage.TODO, remarks)
