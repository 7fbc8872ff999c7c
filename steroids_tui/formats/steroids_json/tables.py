"""One list of records in a file, with the view of each."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping
from itertools import count
from operator import itemgetter
from typing import Any, Generic, NamedTuple, TypeVar

from steroids_tui.formats.json_text.document import Document
from steroids_tui.formats.json_text.splitting import DECODER, ListReader
from steroids_tui.formats.steroids_json.views import Malformed, Record
from steroids_tui.model.disputes import Dispute
from steroids_tui.model.snapshot import Problem
from steroids_tui.model.tasks import Section, Task
from steroids_tui.model.text import quoted
from steroids_tui.system.reading import DEEPEST_JSON, nests_too_deeply
from steroids_tui.system.repeated_keys import Repeats, find_repeats

View = TypeVar("View", Task, Section, Dispute)

# Records that are no longer in the file are forgotten once there are this many.
_MOST_OUTDATED = 150


class _Flawed(NamedTuple, Generic[View]):
    view: View | None
    causes: list[str]
    # How many lines into the record to point.
    line_offset: int = 0


class _Complaint(NamedTuple):
    place: int
    line_offset: int
    cause: str


class _Unread(NamedTuple):
    """A record that has no view. It is written back untouched."""

    item: str
    # How many records with a view stand before it.
    place: int
    # The earlier record that has its id, if that is what hides it.
    twin_id: str | None


class Table(Generic[View]):
    """Remembers views by their record's text, so that a reload costs only what changed."""

    def __init__(self, key: str, read: Callable[[Record, str, list[str]], View]) -> None:
        self.key = key
        self.views: dict[str, View] = {}
        self.problems: list[Problem] = []
        # Gets each view as it is made, while the file is still being read.
        self.on_view: Callable[[View], object] | None = None
        self._noun = key.removesuffix("s")
        self._read: Callable[[Record, str, list[str]], View] = read
        self._items: list[str] = []
        self._sound: dict[str, View] = {}
        self._flawed: dict[str, _Flawed[View]] = {}
        self._unread: list[_Unread] = []
        self._twin_numbers: dict[str, Iterator[int]] = defaultdict(lambda: count(2))

    def reader(self) -> ListReader:
        return ListReader(self._items, self._learn)

    def refresh(self, document: Document) -> None:
        self._items = items = document.records(self.key).items
        views: dict[str, View] = {}
        sound = self._sound
        complaints: list[_Complaint] = []
        self._unread = []
        self._twin_numbers.clear()
        for index, item in enumerate(items):
            view = sound.get(item)
            if view is None or view.id in views:
                self._add_with_care(index, item, views, complaints)
            else:
                views[view.id] = view
        self.views = views
        self.problems = self._locate(document, complaints)
        if len(sound) + len(self._flawed) > len(items) + _MOST_OUTDATED:
            self._sound = {item: sound[item] for item in items if item in sound}
            self._flawed = {item: self._flawed[item] for item in items if item in self._flawed}

    def with_repeats(self) -> list[str]:
        """The records that have a repeated key, shown or not."""
        flawed = (item for item in self._items if item in self._flawed) if self.problems else ()
        return [item for item in flawed if find_repeats(item)]

    def with_unread(self, items: Mapping[str, str], moved: Container[str]) -> list[str]:
        """The items, with each unreadable record back behind the nearest one that has stayed in place."""
        merged = list(items.values())
        if not self._unread:
            return merged
        ends = {key: end for end, key in enumerate(items, 1)}
        places = [0]
        for key in self.views:
            places.append(ends[key] if key in ends and key not in moved else places[-1])
        # Ahead of its twin, a duplicate would be shown in the twin's place.
        spots = [(max(places[one.place], ends.get(one.twin_id or "", 0)), one.item) for one in self._unread]
        for spot, item in sorted(spots, key=itemgetter(0))[::-1]:
            merged.insert(spot, item)
        return merged

    def problems_of(self, document: Document, causes: Mapping[str, str]) -> list[Problem]:
        """Places what is wrong between records, given by their ids, on their lines."""
        places = {item: place for place, item in enumerate(self._items)} if causes else {}
        found = (_Complaint(places[str(self.views[key].stored)], 0, cause) for key, cause in causes.items())
        return self._on_lines(document, sorted(found))

    def _learn(self, item: str, value: Any, is_plain: bool = True) -> None:
        causes: list[str] = []
        repeats = None
        try:
            if type(value) is not dict:
                raise Malformed("it is not an object")
            if not is_plain and nests_too_deeply(value):
                raise Malformed(f"its values are nested more than {DEEPEST_JSON} deep")
            if not is_plain and (repeats := find_repeats(item)):
                causes.append(self._repeats_cause(repeats))
            view = self._read(value, item, causes)
        except Malformed as error:
            self._flawed[item] = _Flawed(None, [*causes, str(error)], repeats.line_offset if repeats else 0)
        else:
            if repeats:
                self._flawed[item] = _Flawed(view._replace(defect=repeats.cause), causes, repeats.line_offset)
            elif causes:
                self._flawed[item] = _Flawed(view, causes)
            else:
                self._sound[item] = view
            if self.on_view:
                self.on_view(view)

    def _repeats_cause(self, repeats: Repeats) -> str:
        guess = f", so a merge may have run two {self.key} together" if "id" in repeats.keys else ""
        return repeats.cause + guess

    def _add_with_care(
        self, index: int, item: str, views: dict[str, View], complaints: list[_Complaint]
    ) -> None:
        if item not in self._sound and item not in self._flawed:
            self._learn(item, DECODER.decode(item), is_plain=False)
        view: View | None
        causes: list[str]
        view, causes, line_offset = self._flawed.get(item) or _Flawed(self._sound[item], [])
        own_id = view.id if view else None
        if view is not None and view.id in views:
            causes = [*causes, f"its id {quoted(view.id)} is taken by an earlier {self._noun}"]
            view = self._twin(view, views)
        if view is None:
            self._unread.append(_Unread(item, len(views), own_id))
        else:
            views[view.id] = view
        if causes:
            state = "is kept but not shown" if view is None else "is flawed"
            complaints.append(
                _Complaint(
                    index,
                    line_offset,
                    f"{self._noun} {index + 1} {state}: {'; '.join(dict.fromkeys(causes))}",
                )
            )

    def _twin(self, view: View, views: dict[str, View]) -> View | None:
        """The view to show for a record whose id is taken.

        Two tasks with one id are both shown. Neither can be changed: the id could mean either.
        """
        first = views[view.id]
        if not isinstance(view, Task) or not isinstance(first, Task):
            return None
        defect = f"another task has the same id, {quoted(view.id)}"
        views[view.id] = first._replace(defect=defect)
        names = (f"{view.id}~{number}" for number in self._twin_numbers[view.id])
        return view._replace(id=next(name for name in names if name not in views), defect=defect)

    def _locate(self, document: Document, complaints: list[_Complaint]) -> list[Problem]:
        problems = []
        if document.count(self.key) > 1:
            cause = f'"{self.key}" stands here more than once, and only this last list is shown'
            problems.append(Problem(document.path, document.line_of(self.key), cause))
        return problems + self._on_lines(document, complaints)

    def _on_lines(self, document: Document, complaints: list[_Complaint]) -> list[Problem]:
        if not complaints:
            return []
        first, offsets = document.line_of(self.key), document.records(self.key).line_offsets()
        return [
            Problem(document.path, first + offsets[one.place] + one.line_offset, one.cause)
            for one in complaints
        ]
