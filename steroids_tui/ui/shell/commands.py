"""The actions that work in every view."""

from collections.abc import Callable
from functools import partial

from steroids_tui.config import action_table as act
from steroids_tui.config.action_table import MOVEMENT
from steroids_tui.ui.actions import ACTIONS, GROUPS, key_label
from steroids_tui.ui.desk import Desk
from steroids_tui.ui.dialogs.picker import Option, Picker
from steroids_tui.ui.dialogs.reader import Reader, hanging
from steroids_tui.ui.dispatch import Available, Commands, available_actions, handles
from steroids_tui.ui.shell.banner import problems_of
from steroids_tui.ui.shell.help import help_page, is_lacking

_LISTED_PROBLEMS = 500


class GlobalCommands(Commands):
    def __init__(self, desk: Desk, perform: Callable[[Available], None]) -> None:
        self._desk = desk
        self._app = desk.app
        self._perform = perform

    @handles(act.MARK_SEEN)
    def do_mark_seen(self) -> None:
        self._desk.last_look = self._desk.now
        self._desk.store.announce()
        self._desk.say("Everything so far counts as seen.", "success")

    @handles(act.HELP)
    def do_help(self) -> None:
        in_reach = {one.action.name for one in available_actions(self._app.screen, even_while_typing=True)}
        self._app.push_screen(Reader("Keys", partial(help_page, self._desk, in_reach)))

    @handles(act.PROBLEMS)
    def do_problems(self) -> None:
        problems = problems_of(self._desk)
        if not problems:
            self._desk.say("The project's files have no problems.")
            return
        lines = [([("▲ ", "warning")], [(problem, "")]) for problem in problems[:_LISTED_PROBLEMS]]
        self._app.push_screen(Reader(f"Problems ({len(problems):,})", hanging(lambda: lines)))

    @handles(act.PALETTE)
    def do_palette(self) -> None:
        left_out = {act.PALETTE.name, *(action.name for action in GROUPS[MOVEMENT])}
        if not self._desk.is_read_only:  # There, choosing an action tells how to get it back.
            left_out |= {name for name, action in ACTIONS.items() if is_lacking(self._desk, action)}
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

        choose_theme(self._desk)
