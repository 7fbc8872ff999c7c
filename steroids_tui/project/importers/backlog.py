"""Backlog.md: a folder with a Markdown file for each task, under `tasks/` and `completed/`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import inf
from pathlib import Path
from typing import NamedTuple

from steroids_tui.config.yaml.nodes import Node
from steroids_tui.config.yaml.reading import Unparsable, parse_yaml
from steroids_tui.model.errors import BrokenFile
from steroids_tui.model.text import caseless
from steroids_tui.project.importers.outline import Parent, PlannedTask, labelled, paragraphs
from steroids_tui.project.importers.source import Source

FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)---[ \t]*(?:\n|\Z)", re.DOTALL)
ROOT_CONFIG = "backlog.config.yml"

# Older versions wrote people as a bare @name, which is not YAML. Nothing here needs them.
_PEOPLE = re.compile(r"(?m)^(?:assignee|reporter):.*(?:\n[ \t-].*)*")
_MARKER = re.compile(r"<!-- *[A-Z_:]+:(?:BEGIN|END) *-->\n?")
_NUMBER = re.compile(r"\d+(?:\.\d+)*$")


class _Fields(NamedTuple):
    """A YAML mapping, with every value as the text that it is spelt with."""

    node: Node

    def texts(self, key: str) -> list[str]:
        if key not in self.node.members:
            return []
        value = self.node.members[key][1].resolved
        texts = (one.resolved.text.strip() for one in (value.children if value.kind == "list" else [value]))
        return [text for text in texts if text not in ("", "~", "null")]

    def text(self, key: str) -> str:
        return " ".join(" ".join(self.texts(key)).split())


class _File(NamedTuple):
    path: Path
    fields: _Fields
    body: str

    @property
    def id(self) -> str:
        return self.fields.text("id") or self.path.name.partition(" - ")[0]


def configured_folder(source: Source, root: Path) -> Path | None:
    """The folder that a root `backlog.config.yml` names."""
    config = source.existing(root / ROOT_CONFIG)
    name = _fields(config, source.read(config)).text("backlog_directory") if config else ""
    return root / name if name and ".." not in name and not name.startswith(("/", "~")) else None


def read(source: Source) -> list[PlannedTask]:
    folder = source.path
    if folder.is_dir():
        paths = [path for name in ("tasks", "completed") for path in sorted((folder / name).glob("*.md"))]
    else:
        paths, folder = [folder], folder.parent
    files = sorted(_files(source, paths), key=_order)
    config = source.existing(folder / "config.yml", source.root / ROOT_CONFIG)
    statuses = _fields(config, source.read(config)).texts("statuses") if config else []
    meanings = {caseless(statuses[0]): "open", caseless(statuses[-1]): "done"} if statuses else {}
    milestones = {
        file.id: file.fields.text("title") for file in _files(source, sorted(folder.glob("milestones/*.md")))
    }
    # Prefix, case and padding vary between an id and its mentions.
    by_number = {_number(file.id): file for file in reversed(files)}
    by_id = {caseless(file.id): file for file in reversed(files)}

    def named(key: str) -> _File | None:
        return by_id.get(caseless(key)) or by_number.get(_number(key))

    def dependencies(file: _File) -> tuple[str, ...]:
        return tuple(other.id if (other := named(key)) else key for key in file.fields.texts("dependencies"))

    parents: dict[Path, _File] = {}
    children: dict[str, list[_File]] = defaultdict(list)
    for file in files:
        key = file.fields.text("parent_task_id") or _number(file.id).rpartition(".")[0]
        if key and (above := named(key)) and above is not file:
            parents[file.path] = above
            children[above.id].append(file)
    tasks = []
    for file in files:
        fields, place, needed = file.fields, source.place(None, file.path), dependencies(file)
        word = "done" if file.path.parent.name == "completed" else fields.text("status")
        stage, hold = source.status(meanings.get(caseless(word), word), place, has_blockers=bool(needed))
        head = file if children[file.id] else parents.get(file.path)
        milestone = fields.text("milestone") or (head.fields.text("milestone") if head else "")
        section = milestones.get(milestone, milestone)
        tasks.append(
            PlannedTask(
                file.id,
                _title(file),
                place,
                paragraphs(_MARKER.sub("", file.body), labelled("Labels", ", ".join(fields.texts("labels")))),
                section or (_title(head) if head else ""),
                stage,
                hold,
                source.priority(fields.text("priority"), place),
                needed,
                # What is left of a parent is done after its children, unless they build on it.
                ()
                if any(file.id in dependencies(one) for one in children[file.id])
                else tuple(one.id for one in children[file.id]),
                source.link(file.path),
                Parent(head.id, _title(head), section=section) if head else None,
            )
        )
    return tasks


def _files(source: Source, paths: Sequence[Path]) -> Iterator[_File]:
    for path in paths:
        text = source.read(path)
        if front := FRONT_MATTER.match(text):
            head = _PEOPLE.sub(lambda found: "\n" * found[0].count("\n"), front[1])
            yield _File(
                path, _fields(path, "\n" * text.count("\n", 0, front.start(1)) + head), text[front.end() :]
            )
        elif text.startswith("---"):
            raise BrokenFile(path, "the front matter that opens here never closes", 1)
        elif path.name.lower() != "readme.md":
            source.warn(source.link(path), "skipped, since it does not begin with front matter.")


def _fields(path: Path, text: str) -> _Fields:
    try:
        return _Fields(parse_yaml(text))
    except Unparsable as error:
        raise BrokenFile(path, error.cause, error.line) from error


def _title(file: _File) -> str:
    if not (title := file.fields.text("title")):
        raise BrokenFile(file.path, "its front matter has no title", 1)
    return title


def _number(key: str) -> str:
    found = _NUMBER.search(key)
    return ".".join(part.lstrip("0") or "0" for part in found[0].split(".")) if found else key


def _order(file: _File) -> tuple[float, list[tuple[int, str]]]:
    ordinal = file.fields.text("ordinal")
    place = float(ordinal) if ordinal.replace(".", "", 1).isdecimal() else inf
    return place, [(len(part), part) for part in _number(file.id).split(".")]
