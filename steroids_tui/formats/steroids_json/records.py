"""Turns the model's edits into a record's new text. Only the members that changed are touched."""

import json
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime

from steroids_tui.formats.json_text.nodes import JsonList, JsonObject, Layout
from steroids_tui.formats.json_text.splitting import ListReader, split_object
from steroids_tui.model.calls import Call
from steroids_tui.model.fields import EDITABLE_FIELDS, PLANNING_FIELDS, Priority
from steroids_tui.model.plans import DisputeEdit, SectionEdit, TaskEdit
from steroids_tui.model.tasks import ActorKind, AuditEntry, Lock, Section, Task, Verdict
from steroids_tui.model.times import format_time
from steroids_tui.model.work import TaskWork

# A value of None or "" leaves these members out; any other member is then null.
_OPTIONAL = [
    *(field.key for field in EDITABLE_FIELDS + PLANNING_FIELDS if not field.is_required),
    "checks",
    "reviewedBy",
]

Fields = dict[str, object]
# Gives an id as its own record spells it, since a hand-made one may be a number.
IdSpeller = Callable[[str | None], object]


def spelled_ids(views: Mapping[str, Task] | Mapping[str, Section]) -> IdSpeller:
    def spell(key: str | None) -> object:
        stored = views[key].stored if key is not None and key in views else None
        spelled = json.loads(stored)["id"] if isinstance(stored, str) else key
        return spelled if str(spelled) == key else key

    return spell


def task_text(
    text: str | None, edit: TaskEdit, layout: Layout, section_id: IdSpeller, task_id: IdSpeller
) -> str:
    """`text` is the record so far, or None for a new task."""
    before, task, entry = edit
    assert task is not None

    def fields_of(task: Task) -> Fields:
        return _task_fields(task, section_id) | _planning_fields(task, task_id)

    if text is None:
        fields = {key: value for key, value in fields_of(task).items() if value != ""}
        return layout.spell({"id": task.id, **fields, "createdAt": _time(task.created_at), "audit": []})
    record = _changed(text, before and fields_of(before), fields_of(task), layout)
    if before:
        _put_lock(record, before.lock, task.lock, layout)
        _put_work(record, before.work, task.work, layout)
        _put_calls(record, before.calls, task.calls, layout)
    if entry:
        _append_to_audit(record, entry, layout)
    return record.text()


def section_text(text: str | None, edit: SectionEdit, layout: Layout) -> str:
    before, section = edit
    assert section is not None
    if text is None:
        return layout.spell({"id": section.id, "name": section.name, "createdAt": _time(section.created_at)})
    record = _changed(text, before and {"name": before.name}, {"name": section.name}, layout)
    if before:
        _put_lock(record, before.lock, section.lock, layout)
    return record.text()


def dispute_text(text: str | None, edit: DisputeEdit, layout: Layout, task_id: IdSpeller) -> str:
    before, dispute = edit
    if text is None:
        return layout.spell({"id": dispute.id, "taskId": task_id(dispute.task_id), **dispute.json_fields()})
    return _changed(text, before and before.json_fields(), dispute.json_fields(), layout).text()


def _changed(text: str, before: Fields | None, after: Fields, layout: Layout) -> JsonObject:
    """With no `before` the record is being restored, and is whole as it stands."""
    record = split_object(text, 0, {"audit": ListReader(), "calls": ListReader()})[0]
    for key, value in after.items():
        if before is None or value == before[key]:
            continue
        if key in _OPTIONAL and not value:
            record.remove(key)
        else:
            record.set_value(key, value, layout)
    return record


def _put_lock(record: JsonObject, before: Lock | None, lock: Lock | None, layout: Layout) -> None:
    if lock == before:
        return
    if lock is None:
        record.remove("lock")
    else:
        times = {"acquiredAt": _time(lock.acquired_at), "expiresAt": _time(lock.expires_at)}
        record.set_value("lock", {"runnerId": lock.runner_id, **times}, layout)


def _put_work(record: JsonObject, before: TaskWork | None, work: TaskWork | None, layout: Layout) -> None:
    if work is None or work == before:
        return
    text = record.get("work")
    if before and isinstance(text, str):  # Members that another program has added stay.
        inner = record.value_layout("work", layout)
        record.set("work", _changed(text, before.json_fields(), work.json_fields(), inner).text(), layout)
    else:
        record.set_value("work", work.json_fields(), layout)


def _put_calls(record: JsonObject, before: Sequence[Call], calls: Sequence[Call], layout: Layout) -> None:
    stored = record.get("calls")
    stored = JsonList() if stored in (None, "null") else stored
    if calls is before or not isinstance(stored, JsonList):
        return
    list_layout = record.value_layout("calls", layout)
    items, earlier = list(stored.items), list(before)
    for index, call in enumerate(calls):
        if earlier[index : index + 1] != [call]:
            items[index : index + 1] = [stored.item_layout(list_layout).spell(call.json_fields())]
    record.set("calls", stored.with_items(items, list_layout), layout)


def _append_to_audit(record: JsonObject, entry: AuditEntry, layout: Layout) -> None:
    audit = record.get("audit")
    audit = audit if isinstance(audit, JsonList) else JsonList()
    list_layout = record.value_layout("audit", layout)
    item = audit.item_layout(list_layout).spell(_entry_fields(entry))
    record.set("audit", audit.with_items([*audit.items, item], list_layout), layout)


def _task_fields(task: Task, section_id: IdSpeller) -> Fields:
    # The title is named first only for its place in a new record.
    fields: Fields = {"title": task.title, "status": task.status, "sectionId": section_id(task.section_id)}
    review = {"checks": [one._asdict() for one in task.checks] or "", "reviewedBy": task.reviewed_by}
    return {**fields, **task.json_fields(EDITABLE_FIELDS), **review}


def _planning_fields(task: Task, task_id: IdSpeller) -> Fields:
    return {
        "priority": "" if task.priority is Priority.NORMAL else task.priority.value,
        "dependsOn": list(map(task_id, task.depends_on)) or "",
        "hold": task.hold._asdict() if task.hold else "",
        "origin": task.origin._asdict() if task.origin else "",
    }


def _entry_fields(entry: AuditEntry) -> Fields:
    time = _time(entry.time)
    kind, name = entry.actor
    fields: Fields = {
        "status": entry.status,
        "previousStatus": entry.previous_status,
        "timestamp": time,
        "actor": {"type": kind.value, "user" if kind is ActorKind.HUMAN else "model": name},
        **({"commit": entry.commit} if entry.commit else {}),
    }
    notes = {"notes": entry.notes} if entry.notes else {}
    if entry.verdict is None:
        return {**fields, **notes}
    approved = entry.verdict is Verdict.APPROVED
    return {**fields, "approval": {"approved": approved, "approvedBy": name, "approvedAt": time, **notes}}


def _time(time: datetime | None) -> str | None:
    return format_time(time) if time else None
