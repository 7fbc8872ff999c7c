"""What the person writes in a review: comments on lines, and the note that sends them."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple

from textual.app import App

from steroids_tui.model.changes import Change
from steroids_tui.model.comments import Comment, Draft, Feedback, read_feedback
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.text import counted
from steroids_tui.ui.dialogs.editor import edit_text
from steroids_tui.ui.state.changes import ChangeController
from steroids_tui.ui.state.intents import Intent
from steroids_tui.ui.views.review.drafts import Drafts


class Prompt(NamedTuple):
    """What the box is open for."""

    heading: str
    verb: str
    placeholder: str
    text: str
    # Is given the text whenever it changes.
    keep: Callable[[str], None]
    # Opens $EDITOR on what was kept, and gives the prompt as it is afterwards.
    edited: "Callable[[], Prompt]"
    closed: Callable[[], None]
    # While there is one, the box stays open.
    objection: Callable[[], SteroidsError | None] = lambda: None
    send: Callable[[], None] = lambda: None


class Sending(NamedTuple):
    """How a draft is to be sent."""

    verb: str
    subject: str
    placeholder: str
    # The commit on screen.
    commit: str
    build: Callable[[Feedback], Sequence[Change]]
    intent: Intent


class Writer:
    """Opens the box on a task's draft. `shown` is called when the diff is to show the draft again."""

    def __init__(
        self,
        app: App[Any],
        controller: ChangeController,
        drafts: Drafts,
        open_box: Callable[[Prompt], Awaitable[None]],
        shown: Callable[[], None],
    ) -> None:
        self._app, self._controller, self._drafts = app, controller, drafts
        self._open_box, self._shown = open_box, shown

    async def comment(self, task_id: str, comment: Comment) -> None:
        def keep(text: str) -> None:
            self._drafts.change(task_id, lambda draft: draft.with_comment(comment._replace(text=text)))

        def edited() -> Prompt:
            own = next(
                (one for one in self._drafts[task_id].comments if one.place == comment.place), comment.place
            )
            written = read_feedback(edit_text(self._app, f"{Feedback('', (own,), own.commit).text}\n\n"))
            return prompt._replace(
                text="\n\n".join(filter(None, [written.note, *(one.text for one in written.comments)]))
            )

        heading = f"Comment on {comment.where}"
        prompt = Prompt(heading, "Done", "What must change here?", comment.text, keep, edited, self._shown)
        await self._open_box(prompt)

    async def note(self, task_id: str) -> None:
        """For what is about no file. It goes out with the comments."""
        await self._open_box(self._note_prompt(task_id, "Note, to go with a rejection", "Done", "", ""))

    async def send(self, task_id: str, sending: Sending) -> None:
        def changes() -> Sequence[Change]:
            draft = self._drafts[task_id]
            return sending.build(Feedback(draft.note, draft.comments, sending.commit))

        def send() -> None:
            sent = self._drafts[task_id]
            intent = sending.intent._replace(
                on_saved=lambda: self.forget(task_id, Draft(sent.note, sent.comments))
            )
            self._controller.attempt(changes(), intent)

        def prompt() -> Prompt:
            count = len(self._drafts[task_id].comments)
            heading = f"{sending.subject} with {counted(count, 'comment')}" if count else sending.subject
            placeholder = "Anything to add to the comments?" if count else sending.placeholder
            plain = self._note_prompt(task_id, heading, sending.verb, placeholder, sending.commit, prompt)
            return plain._replace(objection=lambda: self._controller.objection(changes()), send=send)

        await self._open_box(prompt())

    def forget(self, task_id: str, sent: Draft) -> None:
        """Take out of a draft what has been sent. What was written since stays."""

        def without(draft: Draft) -> Draft:
            return draft.after(sent._replace(note=sent.note if draft.note == sent.note else ""), Draft())

        self._drafts.change(task_id, without)
        self._shown()

    def _note_prompt(
        self,
        task_id: str,
        heading: str,
        verb: str,
        placeholder: str,
        commit: str,
        again: Callable[[], Prompt] | None = None,
    ) -> Prompt:
        def keep(text: str) -> None:
            self._drafts.change(task_id, lambda draft: draft._replace(note=text))

        def edited() -> Prompt:
            draft = self._drafts[task_id]
            comments = Feedback("", draft.comments, commit).text
            written = read_feedback(
                edit_text(self._app, f"{draft.note}\n\n{comments}\n" if comments else draft.note)
            )
            kept = tuple(one for one in written.comments if one.text)
            self._drafts.change(task_id, lambda draft: draft._replace(note=written.note, comments=kept))
            self._shown()
            return again() if again else prompt._replace(text=written.note)

        prompt = Prompt(heading, verb, placeholder, self._drafts[task_id].note, keep, edited, self._shown)
        return prompt
