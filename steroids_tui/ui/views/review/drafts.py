"""The person's unsent reviews, which are saved as they are typed."""

import asyncio
from collections.abc import Callable
from functools import partial

from steroids_tui.model.comments import Draft, Feedback
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.text import clean
from steroids_tui.project import Project
from steroids_tui.project.drafts import change_draft, read_draft
from steroids_tui.ui.state.jobs import JobRunner, result_or_error
from steroids_tui.ui.state.notifier import Notifier


class Drafts:
    """Each task's draft. One that cannot be saved lasts as long as the app, and is printed after it."""

    def __init__(self, project: Project, jobs: JobRunner, notifier: Notifier) -> None:
        self._root, self._jobs, self._notifier = project.root, jobs, notifier
        self._drafts: dict[str, Draft] = {}
        # As each was when it was last read or written.
        self._saved: dict[str, Draft] = {}
        self._waiting: set[str] = set()
        # By task, what is to be printed at the end.
        self._unsaved: dict[str, str] = {}

    def __getitem__(self, task_id: str) -> Draft:
        return self._drafts.get(task_id, Draft())

    def read(self, task_id: str) -> None:
        """Take in what an earlier run or another window has saved."""
        # With a save to come, the file may hold an edit that has been taken back since.
        if task_id not in self._waiting and self[task_id] == self._saved.get(task_id, Draft()):
            try:
                self._drafts[task_id] = self._saved[task_id] = read_draft(self._root, task_id)
            except SteroidsError as error:
                self._notifier.alert("Your draft cannot be read", error.explanation)

    def change(self, task_id: str, edit: Callable[[Draft], Draft]) -> None:
        if (draft := edit(self[task_id])) == self[task_id]:
            return
        self._drafts[task_id] = draft
        if not self._notifier.is_on_screen:
            self._report(task_id, self._save(task_id))
        elif task_id not in self._waiting:
            # One job saves all that has been typed by the time that its turn comes.
            self._waiting.add(task_id)
            report = partial(self._report, task_id)
            saving = self._jobs.run(lambda _: self._save(task_id), writes=True, after_exit=report)
            saving.add_done_callback(partial(self._saved_or_not, task_id))

    def _save(self, task_id: str) -> SteroidsError | None:
        self._waiting.discard(task_id)
        draft = self[task_id]
        try:
            change_draft(self._root, task_id, self._saved.get(task_id, Draft()), draft)
        except SteroidsError as error:
            return error
        self._saved[task_id] = draft
        return None

    def _saved_or_not(self, task_id: str, saving: asyncio.Future[SteroidsError | None]) -> None:
        self._report(task_id, result_or_error(saving.result)())

    def _report(self, task_id: str, error: SteroidsError | None) -> None:
        last_words, draft = self._notifier.last_words, self[task_id]
        if earlier := self._unsaved.pop(task_id, ""):
            last_words.remove(earlier)
        if error is None:
            return
        if not earlier and self._notifier.is_on_screen:
            self._notifier.alert("Your draft is not saved", f"{error.message} It lasts until you quit.")
        text = Feedback(draft.note, draft.comments).text
        self._unsaved[task_id] = clean(f"A draft is not saved. {error.message}\n{text}")
        last_words.append(self._unsaved[task_id])
