"""Any Markdown spec: each heading that names a feature is a task, linked to its anchor."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from steroids_tui.model.errors import BrokenFile
from steroids_tui.model.specs import MOST_HEADINGS, Heading, headings_of
from steroids_tui.model.tasks import Stage
from steroids_tui.model.text import caseless, listed, quoted
from steroids_tui.project.checklist.parsing import parse_checklist
from steroids_tui.project.importers.outline import Parent, PlannedTask
from steroids_tui.project.importers.source import Source

CRITERIA = re.compile(r"(?im)^[\s#*_>-]*(?:acceptance|(?:success )?criteria|done when|definition of done)\b")

_NUMBERING = re.compile(r"\A\W*(?:\d+(?:\.\d+)*[.):]?\s+)?")
_LABEL = re.compile(
    r"(?i)(?:feature|(?:user )?story|requirement|task)\s*#?\d[\d.]*|(?:US|FR|F|REQ)-?\d[\d.]*"
)
_FEATURE = re.compile(rf"(?i){_LABEL.pattern}|(?:feature|(?:user )?story|requirement):")
_COLLECTION = re.compile(
    r"(?i)(?:phase|milestone|epic|part)\b|(?:[\w-]+ )?(?:features|stories|requirements)$"
)
_BACKGROUND = re.compile(
    r"(?i)(?:(?:project|product|executive|technical) )?(?:overview|introduction|summary|background|context"
    r"|purpose|motivation|problem(?: statement)?|(?:non[- ]?)?goals|(?:out of )?scope|glossary|terminology"
    r"|(?:table of )?contents|(?:open )?questions|assumptions|risks|constraints|considerations|references"
    r"|notes|appendix.*|change ?log|revision history|success metrics|tech stack|future work|licen[cs]e"
    r"|definitions|clarifications|edge cases)"
    r"(?: \(.*\))?:?$"
)
_FIELD = r"(?im)^[ \t*_-]*{}[*_]*:[*_ ]*(.+)"
_PRIORITY, _DEPENDS = re.compile(_FIELD.format("priority")), re.compile(_FIELD.format("depends on"))
_REFERENCE = re.compile(r"\[[^\]]*\]\([^)#]*#([^)]+)\)|([^,;\s][^,;]*)")
_BOX = re.compile(r"(?m)^\s*[-*+]\s*\[[ xX]\]")


@dataclass(eq=False)
class _Part:
    """A heading with all that stands under it."""

    heading: Heading
    # Its text as far as the next heading of any level.
    text: str
    end: int
    children: list["_Part"] = field(default_factory=list)

    @property
    def title(self) -> str:
        return " ".join(self.heading.title.split())

    @property
    def name(self) -> str:
        return _NUMBERING.sub("", self.title)

    @property
    def is_background(self) -> bool:
        return not self.title or bool(_BACKGROUND.match(self.name) or CRITERIA.match(self.name))

    @property
    def is_marked(self) -> bool:
        """Whether it is plainly a feature: it is called one, or has criteria."""
        has_criteria = CRITERIA.search(self.text) or any(CRITERIA.match(one.name) for one in self.children)
        return not self.is_background and bool(
            _FEATURE.match(self.name) or has_criteria or _BOX.search(self.text)
        )

    @property
    def holds_marked(self) -> bool:
        return any(one.is_marked or one.holds_marked for one in self.children if not one.is_background)


def read(source: Source) -> list[PlannedTask]:
    lines, headings = source.text.split("\n"), headings_of(source.text)
    if len(headings) == MOST_HEADINGS:
        raise BrokenFile(
            source.path, f"a link reaches no further than {MOST_HEADINGS:,} headings", headings[-1].line
        )
    top = _tree(headings, lines)
    # A heading that is alone at the top is the document's title.
    if len(top) == 1 and any(not one.is_background for one in top[0].children):
        top = top[0].children
    uses = Counter(caseless(heading.title) for heading in headings)
    skipped: list[_Part] = []
    features = list(_features(top, None, uses, skipped))
    # Where the spec calls some headings features or stories, others count only if they stand among those.
    if homes := {parent for part, parent in features if _FEATURE.match(part.name)}:
        skipped += [part for part, parent in features if parent not in homes]
        features = [(part, parent) for part, parent in features if parent in homes]
    if skipped:
        names = listed([quoted(part.title) for part in skipped], 10)
        source.warn(source.name, f"these headings are not taken for features: {names}.")
    ids = {name: part.heading.slug for part, _ in reversed(features) for name in _names(part)}
    boxes = {item.line: item.stage for item in parse_checklist(source.text).items}
    tasks = []
    for part, parent in features:
        heading, place = part.heading, source.place(part.heading.line + 1)
        text = (
            re.sub(r"\A[=-]+\n", "", "\n".join(lines[heading.line + 1 : part.end]))
            .strip()
            .removesuffix("\n---")
        )
        stages = {boxes[line] for line in range(heading.line, part.end) if line in boxes}
        priority, needed = _PRIORITY.search(text), _DEPENDS.search(text)
        tasks.append(
            PlannedTask(
                heading.slug or part.title,
                part.title,
                place,
                text,
                parent.title if parent else "",
                Stage.DONE if stages == {Stage.DONE} else Stage.TODO,
                priority=source.priority(re.split(r"\W", priority[1])[0], place) if priority else None,
                depends_on=tuple(_references(needed[1], ids)) if needed else None,
                spec=source.link(source.path, heading.slug),
                parent=Parent(parent.heading.slug, parent.title) if parent else None,
            )
        )
    return tasks


def _tree(headings: Sequence[Heading], lines: Sequence[str]) -> list[_Part]:
    top: list[_Part] = []
    above: list[_Part] = []
    for heading, end in zip(headings, [*(one.line for one in headings[1:]), len(lines)], strict=False):
        while above and above[-1].heading.level >= heading.level:
            above.pop().end = heading.line
        part = _Part(heading, "\n".join(lines[heading.line + 1 : end]).strip(), len(lines))
        (above[-1].children if above else top).append(part)
        above.append(part)
    return top


def _features(
    parts: Sequence[_Part], parent: _Part | None, uses: Counter[str], skipped: list[_Part]
) -> Iterator[tuple[_Part, _Part | None]]:
    """The features among these parts, each with the heading that it stands under."""
    collections = {part for part in parts if _is_collection(part, uses)}
    # Beside a heading that plainly holds the features, a plain one tells of something else.
    are_elsewhere = (
        parent is None
        and any(part.holds_marked or _COLLECTION.match(part.name) for part in collections)
        and not any(part.is_marked for part in parts if part not in collections)
    )
    for part in parts:
        if part in collections and not (
            are_elsewhere and not (part.holds_marked or _COLLECTION.match(part.name))
        ):
            yield from _features(part.children, part, uses, skipped)
        elif part.is_background or are_elsewhere:
            skipped.append(part)
        else:
            yield part, parent


def _is_collection(part: _Part, uses: Counter[str]) -> bool:
    if part.is_background:
        return any(_FEATURE.match(one.name) for one in part.children)
    # A heading that comes again and again, such as Behaviour, is a part of each feature.
    inner = [one for one in part.children if not one.is_background and uses[caseless(one.heading.title)] == 1]
    if not inner or _FEATURE.match(part.name):
        return False
    if _COLLECTION.match(part.name) or any(one.is_marked or one.holds_marked for one in inner):
        return True
    return not (part.is_marked or part.text)


def _names(part: _Part) -> Iterator[str]:
    """What another feature may call it."""
    yield from (part.heading.slug, *part.heading.explicit_anchors, caseless(part.title), caseless(part.name))
    if label := _LABEL.match(part.name):
        yield from (caseless(label[0].rstrip(".")), caseless(part.name[label.end() :].lstrip(" :-–—")))


def _references(text: str, ids: dict[str, str]) -> Iterator[str]:
    for anchor, words in _REFERENCE.findall(text):
        name = anchor or words.strip(" .*_`#")
        if caseless(name) in ids:
            yield ids[caseless(name)]
        elif caseless(name) not in ("", "none", "nothing", "n/a", "-", "—"):
            yield from (ids.get(caseless(one), one) for one in name.removeprefix("and ").split(" and "))
