"""Showing what a project would run or reach, and asking."""

from collections.abc import Iterator, Sequence
from typing import Any

from textual.app import App

from steroids_tui.config import action_table as act
from steroids_tui.services.trust import grant, revoke, waiting_claims
from steroids_tui.system.grants import Claim
from steroids_tui.ui.dialogs.reader import Reader
from steroids_tui.ui.input.dispatch import Commands, handles
from steroids_tui.ui.input.keys import key_of
from steroids_tui.ui.state.jobs import JobRunner
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.widgets.drawing.lines import Line
from steroids_tui.ui.widgets.text_pane import paragraphs


class TrustCommands(Commands):
    """Shows what a project would run or reach, and grants or revokes trust in it."""

    def __init__(self, app: App[Any], session: ProjectSession, notifier: Notifier, jobs: JobRunner) -> None:
        self._app = app
        self._session = session
        self._notifier = notifier
        self._jobs = jobs

    async def ask_on_opening(self) -> None:
        """Ask for trust as the project opens. Later, a dialog could swallow an enter."""
        if (
            self._session.store.untrusted
            and not self._session.project.read_only
            and len(self._app.screen_stack) == 1
        ):
            self._ask(self._session.store.untrusted)

    @handles(act.TRUST)
    def do_trust(self) -> None:
        project, snapshot = self._session.project, self._session.snapshot
        self._jobs.run_with_progress(
            "Checking trust", lambda _: waiting_claims(project, lambda: snapshot), self._ask, writes=False
        )

    @handles(act.REVOKE_TRUST)
    def do_revoke_trust(self) -> None:
        said = f"Trust is withdrawn. {key_of(act.TRUST)} shows what waits for it."
        self._jobs.run_with_progress(
            "Revoking",
            lambda _: revoke(self._session.project),
            lambda _: self._notifier.say(said, "success"),
            writes=True,
        )

    def _ask(self, claims: Sequence[Claim]) -> None:

        def lines() -> Iterator[Line]:
            yield [("This project asks for the following. Until you agree, each is skipped.", "")]
            for claim in claims:
                yield []
                yield from ([(line, "warning")] for line in claim.lines)
            yield []
            yield [("You are asked again whenever one of these changes.", "muted")]

        def answered(agreed: bool | None) -> None:
            if agreed:
                self._jobs.run_with_progress(
                    "Trusting",
                    lambda _: grant(self._session.project, claims),
                    lambda _: self._notifier.say("Trusted.", "success"),
                    writes=True,
                )

        if claims:
            self._app.push_screen(
                Reader("Trust this project?", paragraphs(lines), agree="Trust", must_be_seen=True), answered
            )
        else:
            self._notifier.say("Nothing in this project waits for trust.")
