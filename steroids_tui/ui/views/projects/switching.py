"""From the list of projects into one of them. The open one is let go only once the next has loaded."""

import asyncio
import threading
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from textual.app import App
from textual.screen import Screen

from steroids_tui.config import action_table as act
from steroids_tui.config.layers import Config
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.undo import UndoStack
from steroids_tui.project import Project
from steroids_tui.project.last_look import read_last_look
from steroids_tui.services.discovery import Discovery
from steroids_tui.services.inbox import Entry, InboxRow, Summary, summary_of
from steroids_tui.services.init import hiding_warning, init_project
from steroids_tui.services.places import Place, require_present
from steroids_tui.system.crashes import report_crash
from steroids_tui.ui.dialogs.fields import KeptForms
from steroids_tui.ui.dialogs.progress import ProgressDialog
from steroids_tui.ui.input.keys import key_of
from steroids_tui.ui.input.typeahead import Typeahead
from steroids_tui.ui.state import jobs
from steroids_tui.ui.state.jobs import in_thread
from steroids_tui.ui.state.opener import ProjectOpener
from steroids_tui.ui.state.store import Store
from steroids_tui.ui.views.projects.inbox import InboxRound, ItemWatch, Outcome
from steroids_tui.ui.views.projects.screen import InboxPosition, Offer, ProjectsScreen, Row
from steroids_tui.ui.views.shell.workspace import Workspace

# A few projects are counted within this, and then come on screen in their order.
COUNTING_PATIENCE = 0.08


class ProjectLoader:
    """Opens a project in a thread, and closes it again if it is no longer wanted by then."""

    def __init__(self, open_project: Callable[[], Project]) -> None:
        self.last_look: datetime | None = None
        self._open_project = open_project
        self._store: Store | None = None
        self._is_given_up = False
        self._lock = threading.Lock()

    def load(self) -> Store:
        project = self._open_project()
        self.last_look = read_last_look(project.root)
        with self._lock:
            store = self._store = Store(project)
        if self._is_given_up:
            self.give_up()
        store.wait_for_first_report(None)
        return store

    def keep(self) -> None:
        self._store = None

    def give_up(self) -> None:
        with self._lock:
            self._is_given_up, store, self._store = True, self._store, None
        if store:
            store.release_in_background()


class ProjectHost(Protocol):
    """The app, as what holds the open project."""

    opener: ProjectOpener
    typeahead: Typeahead
    workspace: Workspace | None

    async def enter(self, store: Store, last_look: datetime | None) -> Workspace: ...

    async def replace_screens(self, screen: Screen[None]) -> None: ...

    def follow_settings(self, config: Config) -> None: ...


class ProjectSwitcher:
    """Shows the list of projects, and opens the one that is chosen."""

    def __init__(self, app: App[Any], host: ProjectHost) -> None:
        self._app, self._host, self._opener = app, host, host.opener
        # How many saves had failed when the person last saw the open project.
        self._known_failures = 0
        self._refused: Place | None = None
        self._just_created: Path | None = None
        self._sets_up = False
        self._kept_forms: dict[Place, KeptForms] = {}
        # The inbox leads out of a project unasked, so what was done there can still be undone on returning.
        self._kept_undo: dict[Place, UndoStack] = {}
        self._round: InboxRound | None = None
        self._watch: ItemWatch | None = None

    def global_settings(self) -> Screen[None]:
        """The first screen of `config browse`, where there is no project."""
        from steroids_tui.ui.views.projects.global_settings import GlobalSettingsScreen

        host = self._host
        return GlobalSettingsScreen(
            self._opener,
            host.typeahead,
            host.follow_settings,
            lambda: host.typeahead.put(self._show_list_alone, first=True),
        )

    def first_list(self) -> ProjectsScreen:
        """The list for the first frame, made before there are any keys to keep waiting."""
        screen = self._make_list()
        _wait_for_rows(screen.discovery)
        return screen

    def _make_list(
        self, also: Path | None = None, inbox: InboxPosition | None = None, known: Iterable[Entry] = ()
    ) -> ProjectsScreen:
        """Make the list's screen.

        `also` is the project that the app was started in, if it has not been opened.
        """
        opener, workspace = self._opener, self._host.workspace
        offers, intro, here = [], "", None
        counters: dict[Place, Callable[[], Summary]] = {}
        if workspace:
            here = _place_of(workspace.session.project)
            self._known_failures = workspace.controller.failed_saves
            if not workspace.session.store.error:
                counters[here] = lambda: summary_of(
                    workspace.session.project, workspace.session.store.snapshot
                )
        elif also is None:
            why_not = opener.why_not_create()
            offers = [Offer.DEMO] if why_not else [Offer.SET_UP, Offer.CREATE, Offer.DEMO]
            intro = f"There is no project in {Place(opener.start).short_path} or above it. {why_not}"
        self._refused = None
        config = workspace.session.project.config if workspace else opener.global_config()
        discovery = Discovery(
            config, here, settings=opener.settings, clock=opener.clock, counters=counters, known=known
        )
        discovery.start(only_here=opener.is_in_demo, also=also)
        offers = [Offer.LEAVE_DEMO] if opener.is_in_demo else offers
        return ProjectsScreen(discovery, offers, intro.strip(), opener.clock, self._choose, inbox)

    async def show_list(self, *, as_inbox: bool = False) -> None:
        await self._push(self._make_list(inbox=InboxPosition() if as_inbox else None))

    async def _push(self, screen: ProjectsScreen) -> None:
        self._round = None
        if self._host.workspace:
            self._host.workspace.main.way_back = None
        await in_thread(partial(_wait_for_rows, screen.discovery))
        await self._app.push_screen(screen)

    def _choose(self, row: Row | InboxRow) -> None:
        if isinstance(screen := self._app.screen, ProjectsScreen):
            self._host.typeahead.put(partial(self._take, screen, row), first=True)

    async def _take(self, screen: ProjectsScreen, row: Row | InboxRow) -> None:
        if not screen.is_active:  # Chosen twice, by clicks.
            return
        self._round = None
        try:
            if isinstance(row, InboxRow):
                rows, entries = screen.inbox.rows, screen.discovery.entries
                self._round = InboxRound(
                    rows, screen.inbox.index_of(row.key) or 0, screen.filter_text, entries
                )
                if self._watch:
                    self._watch.dealt_with.clear()
                await self._open_item(screen, self._round)
            elif row is Offer.LEAVE_DEMO:
                await self._leave_demo()
            elif row is Offer.DEMO:
                await self._open_demo(screen)
            elif row is Offer.SET_UP or row is Offer.CREATE:
                await self._create(screen, sets_up=row is Offer.SET_UP)
            elif row.place == screen.discovery.here:
                screen.do_projects()
            else:
                await self._open(screen, row.place.name, partial(self._open_place, row.place))
        except SteroidsError as error:
            screen.notice.show(error.explanation, "error")

    async def _open_item(self, screen: ProjectsScreen | None, going: InboxRound) -> None:
        """Go to the round's present item, from the inbox or, with no screen, from the item before."""
        place, workspace = going.row.place, self._host.workspace
        if not (workspace and place == _place_of(workspace.session.project)):
            await self._open(screen, place.name, partial(self._open_place, place))
            return
        if screen:
            await screen.dismiss()
        await self._show_item(workspace, going)

    async def _show_item(self, workspace: Workspace, going: InboxRound) -> None:
        if self._watch is None:
            self._watch = ItemWatch(workspace, self._item_done)
        if item := going.look_again(self._watch.current):
            self._known_failures = workspace.controller.failed_saves
            workspace.notifier.notice.show(*going.take_notice())
            await self._watch.show(item)
        else:
            self._host.typeahead.put(partial(self._go_on, going), first=True)

    def _item_done(self, outcome: Outcome) -> None:
        async def follow() -> None:
            going, workspace = self._round, self._host.workspace
            if not (going and workspace):
                return
            if not workspace.main.is_active:  # The change has raised a question, which comes first.
                workspace.main.way_back = partial(self._item_done, Outcome.LEFT)
            elif outcome is Outcome.UNDONE:
                going.note_undone(workspace.notifier.notice.text)
                await self._show_item(workspace, going)
            elif outcome is Outcome.DEALT_WITH:
                notice = workspace.main.notice
                going.note_done(notice.text, is_warning=notice.has_class("-warning"))
                await self._go_on(going)
            else:
                await self._return_to_inbox(going)

        self._host.typeahead.put(follow, first=True)

    async def _go_on(self, going: InboxRound) -> None:
        await (self._open_item(None, going) if going.step() else self._return_to_inbox(going))

    async def _return_to_inbox(self, going: InboxRound, complaint: str = "") -> None:
        position = InboxPosition(going.key, going.filter_text)
        screen = self._make_list(inbox=position, known=going.entries)
        await self._push(screen)
        if workspace := self._host.workspace:
            await workspace.main.show_view("tasks")  # Closing the inbox must not land on a settled item.
        if text := f"{going.news} {complaint}".strip():
            screen.notice.show(text, "error" if complaint else "warning" if going.is_warning else "")

    async def _create(self, screen: ProjectsScreen, *, sets_up: bool) -> None:
        start = self._opener.start
        if (hiding := await in_thread(partial(hiding_warning, start))) and self._refused != Place(start):
            self._refused = Place(start)
            raise SteroidsError(hiding, "Choose it again to create one.")
        await in_thread(partial(init_project, start, read_only=self._opener.read_only))
        self._just_created, self._sets_up = start, sets_up
        await self._open(screen, start.name, partial(self._opener.open, start))

    def _open_place(self, place: Place) -> Project:
        require_present(place)
        return self._opener.open(place.root, place.format_name)

    async def _open(
        self, screen: ProjectsScreen | None, name: str, open_project: Callable[[], Project]
    ) -> None:
        """Load a project and go into it.

        Keys typed meanwhile are for the new project, unless it takes so long that a dialog is shown.
        """
        loader = ProjectLoader(open_project)
        loading = asyncio.ensure_future(self._load(loader))
        dialog = ProgressDialog(f"Opening {name}", "Cancel")

        async def conclude(*, was_slow: bool) -> None:
            try:
                if was_slow and not dialog.is_active:
                    return
                if was_slow:
                    await dialog.dismiss()
                await self._arrive(screen, loader, loading.result())
            except SteroidsError as error:
                complaint = f"{name} was not opened. {error.explanation}"
                if screen:
                    screen.notice.show(complaint, "error")
                elif self._round:
                    await self._return_to_inbox(self._round, complaint)
            finally:
                loader.give_up()

        def closed(_: None) -> None:
            loading.cancel()

        async def conclude_later() -> None:
            await asyncio.wait([loading])
            self._host.typeahead.put(partial(conclude, was_slow=True), first=True)

        await asyncio.wait([loading], timeout=jobs.PATIENCE)
        if loading.done():
            await conclude(was_slow=False)
        else:
            await self._app.push_screen(dialog, closed)
            self._app.run_worker(conclude_later())

    async def _load(self, loader: ProjectLoader) -> Store:
        workspace = self._host.workspace
        if workspace:
            await workspace.session.store.idle()
        try:
            store = await in_thread(loader.load)
            store.take_reports()
        except SteroidsError:
            raise
        except Exception as error:  # A fault in reading one project must not end the work in another.
            raise SteroidsError(*report_crash(error, "opening a project")) from error
        return store

    async def _arrive(self, screen: ProjectsScreen | None, loader: ProjectLoader, store: Store) -> None:
        workspace = self._host.workspace
        if workspace:
            await workspace.session.store.idle()
        if workspace and workspace.controller.failed_saves > self._known_failures:
            if screen:
                screen.do_projects()
            workspace.notifier.say(
                f"A change was not saved, so you are still here. {key_of(act.PROJECTS)} goes on.", "error"
            )
            return
        place = _place_of(store.project)
        if store.error and place != self._refused:
            self._refused = place
            raise SteroidsError(store.error.message, "Press enter again to open it as it is.")
        remark = await self._leave()
        loader.keep()
        await self._enter(store, loader.last_look, remark)

    async def _open_demo(self, screen: ProjectsScreen) -> None:
        screen.notice.show("Building the demo…", "")
        screen.discovery.stop()
        loader = ProjectLoader(lambda: self._opener.open(self._opener.enter_demo()))
        try:
            store = await in_thread(loader.load)
        except SteroidsError:
            await in_thread(self._opener.leave_demo)
            raise
        await self._enter(store, loader.last_look, "")

    async def _leave_demo(self) -> None:
        if workspace := self._host.workspace:
            await workspace.session.store.idle()
        await self._leave()
        self._host.workspace = None
        await in_thread(self._opener.leave_demo)
        self._host.follow_settings(self._opener.global_config())
        await self._show_list_alone()

    async def _show_list_alone(self) -> None:
        at_start = await in_thread(self._opener.folder_of_project_at_start)
        screen = self._make_list(also=at_start)
        await in_thread(partial(_wait_for_rows, screen.discovery))
        await self._host.replace_screens(screen)

    async def _leave(self) -> str:
        """Close the open project. Returns what there is to say about hooks that go on."""
        if not (workspace := self._host.workspace):
            return ""
        self._kept_forms[_place_of(workspace.session.project)] = workspace.controller.kept_forms
        if self._round:
            self._kept_undo[_place_of(workspace.session.project)] = workspace.controller.undo_stack
        self._watch = None
        workspace.session.stop()
        remark = await in_thread(workspace.hooks.close)
        workspace.session.store.take_reports()
        await in_thread(workspace.session.note_last_look)
        workspace.session.store.release_in_background()
        return f"{workspace.session.project.root.name}: {remark}" if remark else ""

    async def _enter(self, store: Store, last_look: datetime | None, remark: str) -> None:
        workspace = await self._host.enter(store, last_look)
        workspace.controller.kept_forms.update(self._kept_forms.pop(_place_of(store.project), {}))
        if undo_stack := self._kept_undo.pop(_place_of(store.project), None):
            workspace.controller.undo_stack = undo_stack
        if self._round:
            self._round.news = f"{self._round.news} {remark}".strip()
            self._round.is_warning |= bool(remark)
            await self._show_item(workspace, self._round)
        elif remark:
            workspace.notifier.say(remark, "warning")
        if store.project.root == self._just_created:
            self._just_created = None
            if self._sets_up:
                workspace.upkeep.do_setup()
            else:
                workspace.upkeep.offer_plans()


def _wait_for_rows(discovery: Discovery) -> None:
    discovery.listed.wait(jobs.PATIENCE)
    discovery.finished.wait(COUNTING_PATIENCE)


def _place_of(project: Project) -> Place:
    return Place(project.root, project.format_name)
