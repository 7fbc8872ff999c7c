"""How one state of a project differs from another, in words."""

from collections.abc import Iterator

from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task
from steroids_tui.model.text import clean_line, counted, quoted


def differences(present: Snapshot, wanted: Snapshot) -> tuple[str, list[str]]:
    """What going from one to the other does: a summary, and a line for each task, section and dispute."""
    back = [task for key, task in wanted.tasks.items() if key not in present.tasks]
    lost = [task for key, task in present.tasks.items() if key not in wanted.tasks]
    pairs = [(task, wanted.tasks[key]) for key, task in present.tasks.items() if key in wanted.tasks]
    changed = [(now, then) for now, then in pairs if now.revision != then.revision]
    sections, disputes = list(_section_lines(present, wanted)), list(_dispute_lines(present, wanted))
    amounts = (
        ("brings back", len(back), "task"),
        ("removes", len(lost), "task"),
        ("changes", len(changed), "task"),
        ("changes", len(sections), "section"),
        ("changes", len(disputes), "dispute"),
    )
    summary = ", ".join(f"{verb} {counted(count, noun)}" for verb, count, noun in amounts if count)
    return summary, [
        *(f"- {quoted(task.title)} goes" for task in lost),
        *(f"~ {quoted(now.title)}: {_change(now, then)}" for now, then in changed),
        *(f"+ {quoted(task.title)} comes back" for task in back),
        *sections,
        *disputes,
    ]


def _change(now: Task, then: Task) -> str:
    if now.status != then.status:
        return clean_line(f"{now.status} → {then.status}")
    if now.title != then.title:
        return f"renamed to {quoted(then.title)}"
    return (
        "its history is set back"
        if now.version != then.version
        else "its section, spec or description is set back"
    )


def _section_lines(present: Snapshot, wanted: Snapshot) -> Iterator[str]:
    for key, section in {**wanted.sections, **present.sections}.items():
        if key not in wanted.sections:
            yield f"- section {quoted(section.name)} goes"
        elif key not in present.sections:
            yield f"+ section {quoted(section.name)} comes back"
        elif wanted.sections[key].name != section.name:
            yield f"~ section {quoted(section.name)}: renamed to {quoted(wanted.sections[key].name)}"


def _dispute_lines(present: Snapshot, wanted: Snapshot) -> Iterator[str]:
    for key, dispute in {**wanted.disputes, **present.disputes}.items():
        if key not in wanted.disputes:
            yield f"- dispute {quoted(dispute.reason)} goes"
        elif key not in present.disputes:
            yield f"+ dispute {quoted(dispute.reason)} comes back"
        elif wanted.disputes[key].revision != dispute.revision:
            yield f"~ dispute {quoted(dispute.reason)}: set back, and {wanted.disputes[key].status}"
