"""The actions that work in every view."""

from collections.abc import Callable
from functools import partial
from typing import Any

from textual.app import App

from steroids_tui.config import action_table as act
from steroids_tui.config.action_table import MOVEMENT
from steroids_tui.ui.actions import ACTIONS, GROUPS, key_label
from steroids_tui.ui.dialogs.picker import Option, Picker
from steroids_tui.ui.dialogs.reader import Reader, hanging
from steroids_tui.ui.dispatch import Available, Commands, available_actions, handles
from steroids_tui.ui.jobs import JobRunner
from steroids_tui.ui.notifier import Notifier
from steroids_tui.ui.session import ProjectSession
from steroids_tui.ui.shell.banner import problems_of
from steroids_tui.ui.shell.help import help_page, is_lacking

_LISTED_PROBLEMS = 500


class GlobalCommands(Commands):
    """Help, the palette, and the other actions that work in every view."""

    def __init__(
        self,
        app: App[Any],
        session: ProjectSession,
        notifier: Notifier,
        jobs: JobRunner,
        perform: Callable[[Available], None],
    ) -> None:
        self._app = app
        self._session = session
        self._notifier = notifier
        self._jobs = jobs

        self._perform = perform

    @handles(act.MARK_SEEN)
    def do_mark_seen(self) -> None:
        self._session.mark_seen()
        self._notifier.say("Everything so far counts as seen.", "success")

    @handles(act.HELP)
    def do_help(self) -> None:
        in_reach = {one.action.name for one in available_actions(self._app.screen, even_while_typing=True)}
        self._app.push_screen(Reader("Keys", partial(help_page, self._session, in_reach)))

    @handles(act.PROBLEMS)
    def do_problems(self) -> None:
        problems = problems_of(self._session)
        if not problems:
            self._notifier.say("The project's files have no problems.")
            return
        lines = [([("▲ ", "warning")], [(problem, "")]) for problem in problems[:_LISTED_PROBLEMS]]
        self._app.push_screen(Reader(f"Problems ({len(problems):,})", hanging(lambda: lines)))

    @handles(act.PALETTE)
    def do_palette(self) -> None:
        left_out = {act.PALETTE.name, *(action.name for action in GROUPS[MOVEMENT])}
        if not self._session.is_read_only:  # There, choosing an action tells how to get it back.
            left_out |= {name for name, action in ACTIONS.items() if is_lacking(self._session, action)}
        found = {one.action.name: one for one in available_actions(self._app.screen, even_while_typing=True)}
        options = [
            Option(
                found[name],
                action.description,
                "".join(map(key_label, action.keys[:1])),
                "",
                name.replace("_", " "),
            )
            for name, action in ACTIONS.items()
            if name in found and name not in left_out
        ]
        self._app.push_screen(
            Picker("Actions", options), lambda chosen: chosen and self._perform(chosen.value)
        )

    @handles(act.THEME)
    def do_theme(self) -> None:
        from steroids_tui.ui.shell.theme_choice import choose_theme

        choose_theme(self._app, self._session, self._notifier, self._jobs)
