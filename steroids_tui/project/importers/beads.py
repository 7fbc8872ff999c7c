"""beads: `.beads/issues.jsonl`, or what `bd export` prints."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from steroids_tui.model.dependencies import walk
from steroids_tui.model.tasks import Stage
from steroids_tui.project.importers.outline import Parent, PlannedTask, labelled, paragraphs
from steroids_tui.project.importers.records import Record, parse_record
from steroids_tui.project.importers.source import HOLD_PREFIX, Source

_NOT_WORK = ("message", "molecule", "gate")


def read(source: Source) -> list[PlannedTask]:
    lines = enumerate(source.text.split("\n"), 1)
    records = [parse_record(source, line, number) for number, line in lines if line.strip()]
    if skipped := Counter(filter(None, map(_why_not_work, records))):
        counts = ", ".join(f"{count:,} {why}" for why, count in skipped.items())
        source.warn(source.name, f"skipped the lines that are no work to do: {counts}.")
    issues = [record for record in records if not _why_not_work(record)]
    tree = _Tree(source, issues)
    return [_task(source, issue, tree) for issue in issues if not tree.is_section(issue)]


def _why_not_work(record: Record) -> str:
    if record.text("status") == "tombstone":
        return "deleted"
    if flag := next((key for key in ("ephemeral", "is_template") if record.get(key) is True), None):
        return flag.removeprefix("is_")
    if (kind := record.text("_type")) not in ("", "issue"):
        return kind
    return kind if (kind := record.text("issue_type")) in _NOT_WORK else ""


def _id(issue: Record) -> str:
    return issue.text("id") or issue.title()


def _links(issue: Record, *kinds: str) -> list[str]:
    links = issue.records("dependencies")
    return [one.text("depends_on_id") for one in links if (one.text("type") or "blocks") in kinds]


class _Tree:
    """The issues as parents and children."""

    def __init__(self, source: Source, issues: Sequence[Record]) -> None:
        self._issues = {_id(issue): issue for issue in reversed(issues)}
        self._parents: dict[str, list[str]] = defaultdict(list)
        self._children: dict[str, list[str]] = defaultdict(list)
        for issue in issues:
            key = _id(issue)
            implied = [stem] if "." in key and (stem := key.rpartition(".")[0]) in self._issues else []
            for parent in _links(issue, "parent-child") or implied:
                if parent in self._issues and key not in walk([parent], self._parents.__getitem__, {}):
                    self._parents[key].append(parent)
                    self._children[parent].append(key)
                else:
                    source.warn(
                        issue.place, f"the parent of {key}, {parent}, is missing or is its own child."
                    )

    def is_section(self, issue: Record) -> bool:
        """An epic with no children is work that nobody has split yet, and stays a task."""
        key = _id(issue)
        return issue.text("issue_type") == "epic" and bool(self._children[key]) and self._issues[key] is issue

    def ancestors(self, key: str) -> list[Record]:
        """The nearest first."""
        return [self._issues[one] for one in walk(self._parents[key], self._parents.__getitem__, {})]

    def below(self, key: str) -> list[str]:
        """The tasks under an issue."""
        keys = walk(self._children[key], self._children.__getitem__, {})
        return [one for one in keys if not self.is_section(self._issues[one])]

    def tasks_for(self, key: str) -> list[str]:
        """What waiting for an issue comes to. For an open epic that is its tasks."""
        if key not in self._issues or not self.is_section(self._issues[key]):
            return [key]
        return [] if self._issues[key].text("status") == "closed" else self.below(key)


def _blockers(issue: Record, tree: _Tree) -> Iterator[str]:
    key = _id(issue)
    family = [issue, *tree.ancestors(key)]
    above = {_id(one) for one in family[1:]}
    for holder in family:
        # A parent that waits for its own children does not make them wait for each other.
        links = [one for one in _links(holder, "blocks", "waits-for") if one not in above]
        own = set(tree.below(_id(holder))) if links and holder is not issue else set()
        yield from (task for one in links for task in tree.tasks_for(one) if task not in own)


def _task(source: Source, issue: Record, tree: _Tree) -> PlannedTask:
    title, key = issue.title(), _id(issue)
    ancestors, needed = tree.ancestors(key), tuple(_blockers(issue, tree))
    epic = next(filter(tree.is_section, ancestors), None)
    stage, hold = source.status(issue.text("status"), issue.place, has_blockers=bool(needed))
    if stage is Stage.TODO and not hold:
        if failures := _links(issue, "conditional-blocks"):
            hold = f"{HOLD_PREFIX} needed only if {', '.join(failures)} fails."
        elif any(one.text("status") == "deferred" for one in ancestors):
            hold = f"{HOLD_PREFIX} part of deferred work."
    spec = issue.text("spec_id")
    is_in_project = spec.isprintable() and ".." not in spec and not spec.startswith("/")
    return PlannedTask(
        key,
        title,
        issue.place,
        _text(issue),
        epic.title() if epic else "",
        stage,
        hold,
        source.priority(issue.text("priority"), issue.place),
        needed,
        # What is left of a parent is done after its children.
        tuple(tree.below(key)),
        source.link(source.existing(source.root / spec)) if is_in_project else "",
        Parent(_id(epic), epic.title(), _text(epic)) if epic else None,
    )


def _text(issue: Record) -> str:
    return paragraphs(
        issue.text("description"),
        labelled("Design", issue.text("design")),
        labelled("Acceptance criteria", issue.text("acceptance_criteria")),
        labelled("Notes", issue.text("notes")),
        labelled("Labels", ", ".join(issue.texts("labels"))),
    )
