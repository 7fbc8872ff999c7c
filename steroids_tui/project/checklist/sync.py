"""Keeping the linked checklist in step with the tasks."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.plans import TaskChangePair
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Workflow
from steroids_tui.project.checklist.editing import Editor, mark_of, render_checklist
from steroids_tui.project.checklist.parsing import (
    Item,
    Key,
    key_of,
    parse_checklist,
    read_checklist_text,
    section_key,
)
from steroids_tui.project.checklist.sections import key_of_task, section_name_of, with_sections
from steroids_tui.project.trust import Trust
from steroids_tui.system.locking import retrying
from steroids_tui.system.writing import replace_file


def follow(
    trust: Trust, workflow: Workflow, old: Snapshot, new: Snapshot, changes: Sequence[TaskChangePair]
) -> list[str]:
    """Updates the file, under the lock. The tasks are saved and are the truth, so a failure only warns."""

    def rewrite(path: Path) -> None:
        file = read_checklist_text(path)
        if file is None:
            replace_file(path, render_checklist(new, workflow).encode(), expected=None)
        elif (text := followed(file.text, workflow, old, new, changes)) != file.text:
            replace_file(path, file.encoding.encode(text), expected=file.stamp)

    try:
        if path := trust.setting_path("tasks.file"):
            retrying(path, lambda: rewrite(path))
    except SteroidsError as error:
        cause = error.explanation.replace(" Nothing was changed.", "")
        return [f"The change is saved, but the checklist does not show it. {cause}"]
    return []


def followed(
    text: str, workflow: Workflow, old: Snapshot, new: Snapshot, changes: Sequence[TaskChangePair]
) -> str:
    """The text with the changes made. A task whose line somebody has taken out stays out."""
    editor = Editor(with_sections(parse_checklist(text), old, is_linked=True))
    lines, spare = _paired(editor.items, old)
    editor.rename_sections(
        {
            section.name: new.sections[key].name
            for key, section in old.sections.items()
            if key in new.sections and new.sections[key].name != section.name
        }
    )
    for before, after in changes:
        item = lines.get(before.id) if before else None
        if after is None:
            if item:
                editor.remove(item)
            continue
        mark, section = mark_of(after, workflow), section_name_of(after, new)
        if before is None:
            # The line may be there already, as it is when the linked file itself is imported.
            if not (waiting := spare.get(key_of(section, after.title))):
                editor.add(section, mark, after.title, after.description)
            elif (item := waiting.pop()).stage is not workflow.stage_of(after.status):
                editor.rewrite(item, mark, None)
        elif item:
            title = after.title if after.title != before.title else None
            editor.rewrite(item, mark if after.status != before.status else None, title)
            if after.description != before.description:
                editor.describe(item, before.description, after.description)
            if before.section_id != after.section_id and item.key[0] != section_key(section):
                editor.move(item, section)
    return editor.text()


def _paired(items: list[Item], snapshot: Snapshot) -> tuple[dict[str, Item], dict[Key, list[Item]]]:
    """Each task's line, and the lines that are no task's, last first. Namesakes pair up in order."""
    spare: dict[Key, list[Item]] = defaultdict(list)
    for item in reversed(items):
        spare[item.key].append(item)
    lines, lost = {}, {}
    for task in snapshot.tasks.values():
        key = key_of_task(task, snapshot)
        if spare.get(key):
            lines[task.id] = spare[key].pop()
        else:
            lost[task.id] = key[1]
    # Somebody may have reworded a heading or moved a line. The title will do, where it leaves no doubt.
    strays: dict[str, list[Item]] = defaultdict(list)
    for (_, title), left in spare.items():
        strays[title] += left
    seekers = Counter(lost.values())
    for task_id, title in lost.items():
        if seekers[title] == len(strays[title]) == 1:
            lines[task_id] = spare[strays[title][0].key].pop()
    return lines, spare
