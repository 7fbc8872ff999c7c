"""Showing what a project would run or reach, and asking."""

from collections.abc import Iterator, Sequence

from steroids_tui.services.trust import grant, revoke
from steroids_tui.system.grants import Claim
from steroids_tui.ui.actions import key_of
from steroids_tui.ui.desk import Desk
from steroids_tui.ui.dialogs.reader import Reader
from steroids_tui.ui.drawing.lines import Line
from steroids_tui.ui.errands import run_errand
from steroids_tui.ui.widgets.text_pane import paragraphs


class TrustCommands:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    async def ask_on_opening(self) -> None:
        """Only now. Later on a dialog could swallow an enter that was meant for something else."""
        desk = self._desk
        if desk.store.untrusted and not desk.project.read_only and len(desk.app.screen_stack) == 1:
            self._ask(desk.store.untrusted)

    def do_trust(self) -> None:
        project, snapshot = self._desk.project, self._desk.snapshot
        run_errand(
            self._desk, "Checking trust", lambda _: project.trust.waiting(snapshot), self._ask, writes=False
        )

    def do_revoke_trust(self) -> None:
        desk = self._desk
        said = f"Trust is withdrawn. {key_of('trust')} shows what waits for it."
        run_errand(
            desk,
            "Revoking",
            lambda _: revoke(desk.project),
            lambda _: desk.say(said, "success"),
            writes=True,
        )

    def _ask(self, claims: Sequence[Claim]) -> None:
        desk = self._desk

        def lines() -> Iterator[Line]:
            yield [("This project asks for the following. Until you agree, each is skipped.", "")]
            for claim in claims:
                yield []
                yield from ([(line, "warning")] for line in claim.lines)
            yield []
            yield [("You are asked again whenever one of these changes.", "muted")]

        def answered(agreed: bool | None) -> None:
            if agreed:
                run_errand(
                    desk,
                    "Trusting",
                    lambda _: grant(desk.project, claims),
                    lambda _: desk.say("Trusted.", "success"),
                    writes=True,
                )

        if claims:
            desk.app.push_screen(
                Reader("Trust this project?", paragraphs(lines), agree="Trust", must_be_seen=True), answered
            )
        else:
            desk.say("Nothing in this project waits for trust.")
