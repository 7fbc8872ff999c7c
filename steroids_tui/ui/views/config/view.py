"""Categories, the form, and the facts about the setting under the cursor."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

from textual import on
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widget import Widget

from steroids_tui.config import action_table as act
from steroids_tui.config.schema import KeyPath
from steroids_tui.config.sources import Scope, config_path
from steroids_tui.model.errors import NotPermitted, SteroidsError
from steroids_tui.model.times import Clock
from steroids_tui.services.settings import Target, require_editable
from steroids_tui.ui.dialogs.editor import edit_file
from steroids_tui.ui.input.dispatch import handles
from steroids_tui.ui.input.keys import key_of
from steroids_tui.ui.state.jobs import JobRunner, LatestJob
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.state.store import Cause, Store
from steroids_tui.ui.views.base import View
from steroids_tui.ui.views.config.commands import RowCommands
from steroids_tui.ui.views.config.drafts import FILE_NAMES, Drafts, Files, read_files
from steroids_tui.ui.views.config.inline_editor import InlineEditor
from steroids_tui.ui.views.config.panes import (
    LABEL_WIDTH,
    CategoryTree,
    SettingList,
    about_lines,
    about_title,
)
from steroids_tui.ui.views.config.rows import Kind, Row, RowBuilder, with_errors
from steroids_tui.ui.views.config.saving import SaveFlow
from steroids_tui.ui.views.upkeep.hooks import HookPreview
from steroids_tui.ui.widgets.drawing.lines import caption
from steroids_tui.ui.widgets.filter_box import FilterBox
from steroids_tui.ui.widgets.line_list import CursorMoved, RowOpened
from steroids_tui.ui.widgets.pane import ContentArrived
from steroids_tui.ui.widgets.text_pane import TextPane, paragraphs, remark


class ConfigView(View):
    """The form of settings, with its categories and the facts about the current one."""

    def __init__(
        self,
        target: Callable[[], Target],
        clock: Clock,
        notifier: Notifier,
        jobs: JobRunner,
        store: Store | None = None,
    ) -> None:
        """`target` gives the configuration as it now is, and the file to begin with."""
        super().__init__()
        first = target()
        self._target, self._store, self._project = target, store, first.project
        self._root = first.project.root if first.project else None
        self._notifier = notifier
        self.drafts = Drafts(first.config, first.scope)
        # The items whose fields are shown.
        self.expanded: set[KeyPath] = set()
        self.categories, self.settings = CategoryTree(), SettingList(first.config, self.expanded)
        self.about, self.editor = TextPane(id="about"), InlineEditor()
        self.search = FilterBox("Words from a setting's name or description", self.settings, str)
        self.search.border_title = "Search"
        self.columns = [[self.categories], [self.settings, self.about]]
        self.changed_only = False
        self._commands = RowCommands(self, self.app, notifier)
        self.settings.commands = [
            self._commands,
            HookPreview(self.app, self._root or Path("project"), clock, notifier, self._current_item),
        ]
        self._saving = SaveFlow(self, self.app, self._project, notifier, jobs)
        self._reading = LatestJob(self)

    @classmethod
    def of_project(cls, session: ProjectSession, notifier: Notifier, jobs: JobRunner) -> Self:
        project = session.project
        return cls(
            lambda: Target("project", project.config, project), project.clock, notifier, jobs, session.store
        )

    def on_mount(self) -> None:
        if self._store:
            self._store.subscribe(self, Cause.CONFIG, self.refresh_if_shown)

    def compose(self) -> ComposeResult:
        yield self.categories
        yield Vertical(self.settings, self.editor, self.search, self.about, id="form")

    @property
    def home(self) -> Widget:
        return self.settings

    async def ready(self) -> None:
        await self._reading.finished()

    def obstacle(self) -> SteroidsError | None:
        """Why the file in hand cannot be edited."""
        try:
            require_editable(self._target()._replace(scope=self.drafts.scope))
        except NotPermitted as refusal:
            return refusal
        fault = self.drafts.fault
        return fault and SteroidsError(
            fault.message, f"Press {key_of(act.EDIT_FILE)} to mend it in your editor."
        )

    def holds_back(self, leave: Callable[[], object]) -> bool:
        self.editor.commit()
        if self.drafts.unsaved:
            self._saving.ask_before_leaving(leave)
        return bool(self.drafts.unsaved)

    def refresh_view(self) -> None:
        if self.drafts.config is not self._target().config or not self.drafts.files:
            self.read_files()

    def read_files(self) -> None:
        config, held = self._target().config, self.drafts.files

        def take(files: Files) -> None:
            if self.drafts.files is not held:  # Edited meanwhile: those edits must be carried over too.
                self.read_files()
            elif not self.editor.question:
                self.drafts.config, self.drafts.files = config, files
                self.rebuild()

        self._reading.run(partial(read_files, config, self._root, held), take)

    def rebuild(self, cursor: KeyPath | None = None) -> None:
        drafts, settings = self.drafts, self.settings
        builder = RowBuilder(drafts, self._project.format_name if self._project else None, self.expanded)
        problems = drafts.draft.layer.problems if drafts.draft else ()
        errors = {problem.path: problem.cause for problem in problems if problem.kind == "invalid"}
        preview = drafts.preview()
        # Whether keys clash shows only with all the layers together.
        errors |= {problem.path: problem.cause for problem in preview.keymap.problems}
        rows = with_errors(builder.rows(self.search.filter_text, changed_only=self.changed_only), errors)
        edited, keys = settings.current, [row.key for row in rows]
        if self.editor.complaint and edited and edited.key in keys:
            rows.insert(
                keys.index(edited.key) + 1, replace(edited, kind=Kind.ERROR, label=self.editor.complaint)
            )
        settings.preview, settings.scope = preview, drafts.scope
        settings.unsaved_keys = set(
            drafts.draft.changed_keys if drafts.draft and drafts.draft.is_changed else ()
        )
        lack = "matches" if self.search.value else "has been changed"
        settings.empty_text = f"No setting {lack}. Press {key_of(act.BACK)} to see them all."
        settings.set_rows(rows)
        if cursor is not None:
            settings.move_to(
                next(
                    (i for i, row in enumerate(rows) if row.path == cursor and settings.is_selectable(row)),
                    settings.cursor,
                )
            )
        self.categories.set_rows([row for row in rows if row.kind is Kind.HEADING])
        self._show_titles()
        self._show_current()
        self.post_message(ContentArrived())

    def show_error_row(self, scope: Scope, path: KeyPath) -> None:
        self.drafts.scope = scope
        self.expanded.update(path[:length] for length in range(len(path)))
        self.rebuild()
        if all(row.path != path for row in self.settings.rows):
            self.search.reset()
        self.rebuild(cursor=path)

    def _has_unsaved(self) -> bool:
        return bool(self.drafts.unsaved)

    @handles(act.SAVE, offered=_has_unsaved)
    def do_save(self) -> None:
        if self.editor.commit():
            self._saving.begin()

    def _has_project(self) -> bool:
        return self._project is not None

    @handles(act.SWITCH_FILE, offered=_has_project)
    def do_switch_file(self) -> None:
        if not self._has_project():
            self._notifier.say("There is no project here, and so only the global file.")
            return
        self.drafts.scope = "global" if self.drafts.scope == "project" else "project"
        self.expanded.clear()
        self.rebuild()

    @handles(act.CHANGED_ONLY)
    def do_changed_only(self) -> None:
        self.changed_only = not self.changed_only
        self.rebuild()

    @handles(act.FILTER)
    def do_filter(self) -> None:
        self.focus_pane(self.settings)
        self.search.open()

    def _is_broken(self) -> bool:
        return self.drafts.fault is not None

    @handles(act.EDIT_FILE, offered=_is_broken)
    def do_edit_file(self) -> None:
        path = config_path(self.drafts.scope, self._root)
        fault, row = self.drafts.fault, self.settings.current
        problems = self.drafts.draft.layer.problems if self.drafts.draft else ()
        here = (problem.line for problem in problems if row and problem.path[: len(row.path)] == row.path)
        try:
            if isinstance(fault, NotPermitted):
                raise fault
            edit_file(
                self.app,
                path,
                getattr(fault, "line", None)
                or next(here, None)
                or next((one.line for one in problems), None),
            )
        except SteroidsError as error:
            self._notifier.complain(error)
        self.read_files()

    def _can_undo(self) -> bool:
        return self.drafts.can_step(back=True)

    @handles(act.UNDO, offered=_can_undo)
    def do_undo(self) -> None:
        self._step(back=True)

    def _can_redo(self) -> bool:
        return self.drafts.can_step(back=False)

    @handles(act.REDO, offered=_can_redo)
    def do_redo(self) -> None:
        self._step(back=False)

    def _is_filtered(self) -> bool:
        return bool(self.search.value or self.changed_only)

    @handles(act.BACK, offered=_is_filtered)
    def do_back(self) -> None:
        if self.step_back():
            return
        if self.search.value or self.changed_only:
            self.search.reset()
            self.changed_only = False
            self.rebuild()
        else:
            self.return_to_tasks()

    @on(FilterBox.Filtered)
    def _searched(self) -> None:
        self.rebuild()
        if words := self.search.filter_text.lower().split():
            named = (
                i
                for i, row in enumerate(self.settings.rows)
                if row.kind is not Kind.HEADING and all(word in row.setting.key.lower() for word in words)
            )
            self.settings.move_to(next(named, 0))

    @on(InlineEditor.Updated)
    def _editor_updated(self) -> None:
        settings = self.settings
        settings.is_editing = self.editor.question is not None
        settings.set_class(settings.is_editing, "-editing")
        self.rebuild()
        self._place_editor()
        if not settings.is_editing:
            if self.screen.focused in (self.editor, None) or not self.screen.focused.display:
                self.focus_pane(settings)
            self.refresh_view()

    def on_resize(self) -> None:
        self.call_after_refresh(self._place_editor)

    def _current_item(self) -> Row | None:
        row = self.settings.current
        return row and (row.item or row)

    def _place_editor(self) -> None:
        settings = self.settings
        self.editor.styles.offset = (LABEL_WIDTH + 1, settings.cursor - settings.top + 1)
        self.editor.styles.width = max(settings.line_width - LABEL_WIDTH, 4)

    @on(RowOpened, "#settings")
    def _row_opened(self) -> None:
        self._commands.do_change()

    @on(CursorMoved, "#categories")
    def _category_chosen(self) -> None:
        heading = self.categories.current
        if heading and (index := self.settings.index_of(heading.key)) is not None:
            self.settings.move_to(index)
            self.settings.scroll_top_to(index)

    @on(CursorMoved, "#settings")
    def _show_current(self) -> None:
        row, settings = self.settings.current, self.settings
        if self.screen.focused is not self.categories:
            starts = [index for index, one in enumerate(settings.rows) if one.kind is Kind.HEADING]
            self.categories.place_cursor(max(bisect_right(starts, settings.cursor) - 1, 0))
        self.about.set_title(about_title(row) if row else "About")
        if row is None:
            self.about.show(remark("What the setting under the cursor does, and where its value comes from."))
            return
        lines = list(about_lines(row, self.drafts, self._project))
        if self.drafts.fault and (obstacle := self.obstacle()):
            lines.insert(0, [(obstacle.explanation, "error")])
        self.about.show(paragraphs(lambda: filter(None, lines)), row.key)

    def _show_titles(self) -> None:
        unsaved = self.drafts.unsaved_count
        parts = (
            f"{key_of(act.PANE_LEFT)} Categories" if self.is_narrow else "",
            "changed only" if self.changed_only else "",
            f"{unsaved:,} unsaved" if unsaved else "",
        )
        self.settings.set_title(FILE_NAMES[self.drafts.scope])
        self.settings.set_subtitle(caption(*parts))

    def _step(self, *, back: bool) -> None:
        if self.drafts.can_step(back=back):
            self.drafts.step(back=back)
            self.rebuild()
            self.read_files()
        else:
            self._notifier.say(f"There is no unsaved edit to {'undo' if back else 'redo'}.")
