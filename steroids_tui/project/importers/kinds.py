"""The kinds of plan: where each is kept, how it is recognised, and reading one."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from steroids_tui.model.errors import BadArguments, SteroidsError
from steroids_tui.project.checklist.parsing import parse_checklist
from steroids_tui.project.importers import (
    backlog,
    beads,
    headings,
    kiro,
    openspec,
    ralph,
    spec_kit,
    task_master,
)
from steroids_tui.project.importers.boxes import NUMBERED
from steroids_tui.project.importers.outline import PlannedTask
from steroids_tui.project.importers.records import parse_record
from steroids_tui.project.importers.source import Source

CHECKLIST = "checklist"
MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx", ".mdown")


class Kind(NamedTuple):
    title: str
    read: Callable[[Source], list[PlannedTask]]
    # Where its tool keeps it, from a repository's root.
    patterns: tuple[str, ...] = ()


KINDS = {
    "kiro": Kind("Kiro", kiro.read, (".kiro/specs/*/tasks.md",)),
    "spec-kit": Kind("spec-kit", spec_kit.read, ("specs/*/tasks.md", ".specify/specs/*/tasks.md")),
    "openspec": Kind("OpenSpec", openspec.read, ("openspec/changes/*/tasks.md",)),
    "task-master": Kind(
        "Task Master", task_master.read, (".taskmaster/tasks/tasks.json", "tasks/tasks.json")
    ),
    "beads": Kind("beads", beads.read, (".beads/issues.jsonl", ".beads/beads.jsonl")),
    "backlog": Kind("Backlog.md", backlog.read),
    "ralph": Kind("Ralph", ralph.read, ("prd.json", "scripts/ralph/prd.json", "tasks/prd.json")),
    "headings": Kind("Markdown spec", headings.read),
}

_DOCUMENT = re.compile(r"(?i)(?:todo|tasks|plan|roadmap|spec|specification|prd|requirements)\.md")
_SPEC = re.compile(r"(?i)(?<![a-z])(?:specs?|specification|prd|requirements)(?![a-z])")


def title_of(kind: str) -> str:
    return KINDS[kind].title if kind in KINDS else "Checklist"


def plans_in(source: Source) -> dict[Path, str]:
    """The kind of each plan that a tool keeps in a folder: a repository, or any folder on the way to one."""
    folder = source.path
    found: dict[Path, str] = {}
    for name, kind in KINDS.items():
        for parts in (Path(pattern).parts for pattern in kind.patterns):
            for cut in range(len(parts)):
                if not cut or folder.match("/".join(parts[:cut])):
                    for path in filter(source.existing, sorted(folder.glob("/".join(parts[cut:])))):
                        found.setdefault(path, name)
    # beads renamed its file, and may have left the old one.
    found = {
        path: name
        for path, name in found.items()
        if not (path.name == "beads.jsonl" and path.with_name("issues.jsonl") in found)
    }
    return found | dict.fromkeys(_backlogs(source), "backlog")


def documents_in(source: Source) -> list[Path]:
    """The Markdown files whose names suggest a plan."""
    paths = [*sorted(source.path.glob("*")), *sorted(source.path.glob("docs/*"))]
    return [path for path in paths if _DOCUMENT.fullmatch(path.name) and source.existing(path)]


def _backlogs(source: Source) -> Iterator[Path]:
    folder = source.path
    itself = folder.parent if folder.name in ("tasks", "completed") else folder
    configured = None
    with suppress(SteroidsError):  # Reading the plan tells what is wrong with that file.
        configured = backlog.configured_folder(source, folder)
    for one in filter(None, (configured, folder / "backlog", folder / ".backlog", itself)):
        names = (path for name in ("tasks", "completed") for path in one.glob(f"{name}/*[0-9]*.md"))
        is_named = one != itself or "backlog" in one.name or os.path.exists(one / "config.yml")
        if any(source.existing(path) and (is_named or " - " in path.name) for path in names):
            yield one
            return


def detect(source: Source) -> str:
    """The kind of a file, by its place and what it holds."""
    suffix = source.path.suffix.lower()
    if suffix in (".json", ".jsonl") or (suffix not in MARKDOWN_SUFFIXES and source.text.lstrip()[:1] == "{"):
        return _json_kind(source)
    return _markdown_kind(source)


def _json_kind(source: Source) -> str:
    if source.path.suffix.lower() == ".jsonl":
        return "beads"
    with suppress(ValueError, RecursionError):
        first = json.loads(source.text.lstrip().partition("\n")[0])
        if isinstance(first, dict) and ("_type" in first or {"id", "title"} <= first.keys()):
            return "beads"
    top = parse_record(Source(source.root, source.path, source.path), source.text)
    is_list = isinstance(top.get("tasks"), list)
    has_passes = is_list and any(isinstance(one, dict) and "passes" in one for one in top["tasks"])
    if "userStories" in top or "branchName" in top or has_passes or source.path.name == "prd.json":
        return "ralph"
    if task_master.tags_of(top):
        return "task-master"
    raise BadArguments(
        f"{source.name} is JSON, but not a plan of Task Master, beads or Ralph.",
        "It has no “tasks” and no “userStories”.",
    )


def _markdown_kind(source: Source) -> str:
    path, text = source.path, source.text
    if path.name == "tasks.md" and ".kiro" in path.parts[-4:]:
        return "kiro"
    if path.name == "tasks.md" and "openspec" in path.parts[-5:]:
        return "openspec"
    front = backlog.FRONT_MATTER.match(text)
    if front and all(re.search(f"(?m)^{key}:", front[1]) for key in ("id", "title", "status")):
        return "backlog"
    checklist = parse_checklist(text)
    titles = [item.title for item in checklist.items]
    if sum(bool(spec_kit.TASK_ID.match(title)) for title in titles) * 3 > len(titles):
        return "spec-kit"
    ids = [found["id"] for title in titles if (found := NUMBERED.match(title))]
    if len(ids) * 2 > len(titles):
        has_parents = {key.partition(".")[0] for key in ids if "." in key} & set(ids)
        if has_parents or kiro.CITATION.search(text):
            return "kiro"
        if all("." in key for key in ids):
            return "openspec"
    if titles and path.match("specs/*/tasks.md"):
        return "spec-kit"
    criteria, is_under_criteria = 0, False
    heading_lines = {heading.line for heading in checklist.headings}
    for number, line in enumerate(checklist.lines):
        if number in checklist.boxes:
            criteria += is_under_criteria
        elif headings.CRITERIA.match(line) or number in heading_lines:
            is_under_criteria = bool(headings.CRITERIA.match(line))
    is_spec = not titles or criteria * 2 > len(titles) or _SPEC.search(path.stem)
    return "headings" if is_spec and len(checklist.headings) > 1 else CHECKLIST


def looks_like(source: Source) -> str:
    """As `detect`, for a hint, which a fault in the file must not turn into an error."""
    try:
        return detect(source)
    except SteroidsError:
        return CHECKLIST
