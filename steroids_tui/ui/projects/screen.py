"""The screen that lists the projects: over an open one, or by itself."""

from collections.abc import Callable, Sequence

from textual import on
from textual.app import ComposeResult
from textual.events import DescendantFocus
from textual.screen import Screen

from steroids_tui.config import action_table as act
from steroids_tui.config.action_table import Action
from steroids_tui.model.text import counted
from steroids_tui.model.times import Clock
from steroids_tui.services.discovery import Discovery, Entry
from steroids_tui.ui.actions import key_of, keys_of
from steroids_tui.ui.dialogs.base import Prose
from steroids_tui.ui.dialogs.reader import Reader
from steroids_tui.ui.dispatch import handles
from steroids_tui.ui.drawing.lines import Line
from steroids_tui.ui.projects.project_list import Offer, ProjectList, Row, about, matches
from steroids_tui.ui.shell.notice import Notice
from steroids_tui.ui.widgets.filter_box import FilterBox
from steroids_tui.ui.widgets.hints import Hint, Hints
from steroids_tui.ui.widgets.line_list import CursorMoved, RowOpened
from steroids_tui.ui.widgets.text_pane import TextPane, paragraphs

_REDRAW_SECONDS = 0.1
_HOW_TO_LIST: list[Line] = [
    [],
    [("Projects that you have opened are listed here. To add a folder of them:", "muted")],
    [("steroids-tui config set --global projects.basePath ~/code", "muted")],
]
_ABOUT_OFFERS = {
    Offer.CREATE: "Makes .steroids/tasks.json here, and offers to import a TODO.md.",
    Offer.DEMO: "A sample project with scripted agents at work. It calls no AI and leaves nothing behind.",
    Offer.LEAVE_DEMO: "The demo and all that you did in it are thrown away.",
}


class _About(TextPane, can_focus=False):
    pass


class ProjectsScreen(Screen[None], inherit_bindings=False):
    """Lists the projects, with the facts about the one under the cursor."""

    AUTO_FOCUS = "#projects"

    def __init__(
        self,
        survey: Discovery,
        offers: Sequence[Offer],
        intro: str,
        clock: Clock,
        choose: Callable[[Row], None],
    ) -> None:
        super().__init__()
        self.notice, self.projects = Notice(), ProjectList(survey)
        self.survey = survey
        self._offers, self._clock, self._choose = offers, clock, choose
        self._intro, self._warnings = Prose(intro, classes="intro"), Prose(classes="warnings")
        self._filter = FilterBox("Words from a project's name, path or format", self.projects, str)
        self._about, self._footer = _About(id="about"), Hints(id="footer")
        self._shown: object = None

    def compose(self) -> ComposeResult:
        yield from (self._intro, self._warnings, self.projects, self._filter, self._about)
        yield from (self._footer, self.notice)

    def on_mount(self) -> None:
        self.projects.empty_text = f"No project matches. Press {key_of(act.BACK)} to see them all."
        self._show_survey()
        # The open project is one key away as it is.
        places = map(self.projects.key_of, self.projects.rows)
        self.projects.move_to(next((i for i, one in enumerate(places) if one != self.survey.here), 0))
        self.set_focus(self.projects)
        self.set_interval(_REDRAW_SECONDS, self._show_survey)

    def on_unmount(self) -> None:
        self.survey.stop()

    @on(RowOpened)
    @handles(act.OPEN_PROJECT)
    def do_open_project(self) -> None:
        if self.projects.current:
            self._choose(self.projects.current)

    @handles(act.CREATE_PROJECT)
    def do_create_project(self) -> None:
        self._take(Offer.CREATE)

    @handles(act.OPEN_DEMO)
    def do_open_demo(self) -> None:
        self._take(Offer.DEMO)

    def _take(self, offer: Offer) -> None:
        if offer in self._offers:
            self._choose(offer)

    @handles(act.FILTER)
    def do_filter(self) -> None:
        self._filter.open()

    @handles(act.BACK)
    def do_back(self) -> None:
        if self._filter.value:
            self._filter.reset()
        else:
            self.do_projects()

    @handles(act.PROJECTS)
    def do_projects(self) -> None:
        if self.survey.here and self.is_active:
            self.dismiss()

    @handles(act.HELP)
    def do_help(self) -> None:
        rows = [
            (key_of(act.OPEN_PROJECT), act.OPEN_PROJECT.description),
            *((offer.key, offer.label) for offer in self._offers if offer.key),
            *((key_of(one), one.description) for one in (act.DOWN, act.UP, act.FILTER)),
            (key_of(act.BACK), "Clear the filter; then go back to the open project"),
            (key_of(act.QUIT), "Quit"),
        ]
        lines: list[Line] = [[(f"{key:<8}", "primary"), (words, "")] for key, words in rows]
        lines += [
            [],
            [("▸ open now  ", "primary"), ("● runners at work  ", "success"), ("▲ runners lost", "error")],
        ]
        self.app.push_screen(Reader("Keys", paragraphs(lambda: [*lines, *_HOW_TO_LIST])))

    @handles(act.QUIT)
    def do_quit(self) -> None:
        self.app.exit()

    @on(FilterBox.Filtered)
    def _filtered(self) -> None:
        self._show_survey()
        if self._filter.filter_text:
            self.projects.move_to(0)

    def _show_survey(self) -> None:
        survey, text = self.survey, self._filter.filter_text
        is_finished, entries = survey.finished.is_set(), survey.entries
        if self._shown == (shown := (entries, is_finished, survey.warnings, text)):
            return
        self._shown = shown
        listed = [entry for entry in entries if matches(entry, text)]
        self.projects.show(listed, [] if text else [*self._offers])
        count = f"{len(listed):,} of {len(entries):,}" if text else counted(len(entries), "project")
        self.projects.set_subtitle((count if entries else "none yet") if is_finished else "looking…")
        self._warnings.say("\n".join(survey.warnings))
        self._show_current()

    @on(CursorMoved)
    @on(DescendantFocus)
    def _show_current(self) -> None:
        row = self.projects.current
        lines: list[Line] = []
        if isinstance(row, Entry):
            lines = about(row, self._clock)
        elif row:
            lines = [[(_ABOUT_OFFERS[row], "")]]
        if len(self.survey.entries) <= bool(self.survey.here) and Offer.LEAVE_DEMO not in self._offers:
            lines += _HOW_TO_LIST
        self._about.set_title(row.place.name if isinstance(row, Entry) else "About")
        self._about.show(paragraphs(lambda: lines), row and self.projects.key_of(row))
        self._footer.show(self._hints())

    def _hints(self) -> list[Hint]:
        def of(*actions: Action) -> list[Hint]:
            return [Hint(key, one.hint or one.description) for one in actions for key in keys_of(one)[:1]]

        if self.focused is self._filter:
            return of(act.APPLY_FILTER, act.BACK)
        can_go_back = self.survey.here or self._filter.value
        return of(act.OPEN_PROJECT, act.FILTER, *([act.BACK] if can_go_back else []), act.QUIT, act.HELP)
