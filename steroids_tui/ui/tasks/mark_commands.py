"""The actions that mark tasks, in the list and on the board."""

from steroids_tui.config import action_table as act
from steroids_tui.ui.dispatch import Commands, handles
from steroids_tui.ui.tasks.list_commands import ListHost


class MarkCommands(Commands):
    """The actions that mark tasks, in the list and on the board."""

    def __init__(self, view: ListHost) -> None:
        self._view = view
        self._marks = view.look.marks

    @handles(act.MARK)
    def do_mark(self) -> None:
        if task := self._view.current_task:
            self._marks.toggle([task])
            self._view.home.step(1)
            self._view.show_marks()

    @handles(act.MARK_RANGE)
    def do_mark_range(self) -> None:
        if self._marks.anchor_id is not None:
            self._marks.anchor_id = None
        elif task := self._view.current_task:
            self._marks.start_range(task)
        self._view.show_marks()

    @handles(act.MARK_ALL)
    def do_mark_all(self) -> None:
        self._marks.toggle(self._view.shown_tasks)
        self._view.show_marks()

    def follow_cursor(self) -> None:
        """Stretch the range to the cursor. On the board it keeps to the column that it began in."""
        pane, anchor_id = self._view.home, self._marks.anchor_id
        if anchor_id is not None and (anchor := pane.index_of(anchor_id)) is not None:
            first, last = sorted((anchor, pane.cursor))
            self._marks.stretch_range(pane.rows[first : last + 1])
            pane.refresh()
