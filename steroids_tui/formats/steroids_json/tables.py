"""One list of records in a file, with the view of each."""

from collections.abc import Callable, Iterable
from typing import Any, Generic, NamedTuple, TypeVar

from steroids_tui.formats.json_text.document import Document
from steroids_tui.formats.json_text.splitting import DECODER, ListReader
from steroids_tui.formats.steroids_json.views import Malformed, Record
from steroids_tui.model.disputes import Dispute
from steroids_tui.model.snapshot import Problem
from steroids_tui.model.tasks import Section, Task
from steroids_tui.model.text import quoted

View = TypeVar("View", Task, Section, Dispute)


class _Flawed(NamedTuple, Generic[View]):
    view: View | None
    causes: list[str]


class Table(Generic[View]):
    """Remembers views by their record's text, so that a reload costs only what changed."""

    def __init__(self, key: str, read: Callable[[Record, str, list[str]], View]) -> None:
        self.key = key
        self.views: dict[str, View] = {}
        self.problems: list[Problem] = []
        self._noun = key.removesuffix("s")
        self._read: Callable[[Record, str, list[str]], View] = read
        self._items: list[str] = []
        self._sound: dict[str, View] = {}
        self._flawed: dict[str, _Flawed[View]] = {}
        # Records that have no view, with their places. They are written back untouched.
        self._unread: list[tuple[int, str]] = []

    def reader(self) -> ListReader:
        return ListReader(self._items, self._learn)

    def refresh(self, document: Document) -> None:
        self._items = items = document.records(self.key).items
        views: dict[str, View] = {}
        sound = self._sound
        complaints: list[tuple[int, str]] = []
        self._unread = []
        for index, item in enumerate(items):
            view = sound.get(item)
            if view is None or view.id in views:
                self._add_with_care(index, item, views, complaints)
            else:
                views[view.id] = view
        self.views = views
        self.problems = self._locate(document, complaints)
        if len(sound) + len(self._flawed) > len(items) * 1.1 + 100:
            self._sound = {item: sound[item] for item in items if item in sound}
            self._flawed = {item: self._flawed[item] for item in items if item in self._flawed}

    def with_unread(self, items: Iterable[str]) -> list[str]:
        """The items, with the unreadable records put back where they stood."""
        merged = list(items)
        for index, item in self._unread:
            merged.insert(index, item)
        return merged

    def _learn(self, item: str, value: Any) -> None:
        causes: list[str] = []
        try:
            if type(value) is not dict:
                raise Malformed("it is not an object")
            view = self._read(value, item, causes)
        except Malformed as error:
            self._flawed[item] = _Flawed(None, [str(error)])
        else:
            if causes:
                self._flawed[item] = _Flawed(view, causes)
            else:
                self._sound[item] = view

    def _add_with_care(
        self, index: int, item: str, views: dict[str, View], complaints: list[tuple[int, str]]
    ) -> None:
        if item not in self._sound and item not in self._flawed:
            self._learn(item, DECODER.decode(item))
        view, causes = self._flawed.get(item) or _Flawed(self._sound[item], [])
        if view is not None and view.id in views:
            causes = [*causes, f"its id {quoted(view.id)} is taken by an earlier {self._noun}"]
            view = self._twin(view, views)
        if view is None:
            self._unread.append((index, item))
        else:
            views[view.id] = view
        if causes:
            state = "is kept but not shown" if view is None else "is flawed"
            complaints.append(
                (index, f"{self._noun} {index + 1} {state}: {'; '.join(dict.fromkeys(causes))}")
            )

    @staticmethod
    def _twin(view: View, views: dict[str, View]) -> View | None:
        """Two tasks with one id are both shown. Neither can be changed: the id could mean either."""
        first = views[view.id]
        if not isinstance(view, Task) or not isinstance(first, Task):
            return None
        defect = f"another task has the same id, {quoted(view.id)}"
        views[view.id] = first._replace(defect=defect)
        return view._replace(id=f"{view.id}~{len(views) + 1}", defect=defect)

    def _locate(self, document: Document, complaints: list[tuple[int, str]]) -> list[Problem]:
        problems = []
        if document.count(self.key) > 1:
            cause = f'"{self.key}" stands here more than once, and only this last list is shown'
            problems.append(Problem(document.path, document.line_of(self.key), cause))
        if complaints:
            first, offsets = document.line_of(self.key), document.records(self.key).line_offsets()
            problems += [Problem(document.path, first + offsets[index], cause) for index, cause in complaints]
        return problems
