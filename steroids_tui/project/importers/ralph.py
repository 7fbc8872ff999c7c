"""Ralph: `prd.json`."""

from math import inf

from steroids_tui.project.importers.outline import PlannedTask, labelled, paragraphs
from steroids_tui.project.importers.records import Record, parse_record
from steroids_tui.project.importers.source import Source


def read(source: Source) -> list[PlannedTask]:
    top = parse_record(source, source.text)
    if not (key := next((key for key in ("userStories", "tasks", "stories") if key in top), None)):
        raise top.broken("it has no “userStories”")
    stories, feature = top.records(key), top.text("branchName").removeprefix("ralph/")
    # Where Ralph's own instructions put the document that the stories are made from.
    prd = source.existing(source.root / "tasks" / f"prd-{feature.replace('/', '-').replace(chr(0), '')}.md")
    has_dependencies = any("dependsOn" in story for story in stories)
    tasks = []
    for story in sorted(stories, key=_rank):
        title, needed = story.title(), story.texts("dependsOn")
        passes = story.text("passes").lower()
        status = {"true": "done", "false": "", "": ""}.get(passes, passes) or story.text("status")
        stage, hold = source.status(status, story.place, has_blockers=bool(needed))
        description = paragraphs(
            story.text("description"),
            labelled("Acceptance criteria", story.text("acceptanceCriteria", "acceptance_criteria")),
            labelled("Notes", paragraphs(story.text("notes"), story.text("completionNotes"))),
            labelled("Labels", ", ".join(story.texts("labels"))),
        )
        tasks.append(
            PlannedTask(
                story.text("id") or title,
                title,
                story.place,
                description,
                feature or top.text("project", "name"),
                stage,
                hold,
                None if _rank(story) < inf else source.priority(story.text("priority"), story.place),
                needed if has_dependencies else None,
                spec=source.link(prd),
            )
        )
    return tasks


def _rank(story: Record) -> float:
    """Ralph's `priority` is a place in the order of work, not a level."""
    text = story.text("priority")
    return float(text) if text.removeprefix("-").replace(".", "", 1).isdecimal() else inf
