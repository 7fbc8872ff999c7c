"""Resolving a git conflict in the state files, and choosing between the versions that it leaves."""

from collections.abc import Callable, Sequence
from functools import partial

from steroids_tui.model.clashes import Clash, Version
from steroids_tui.model.text import clean, clean_line
from steroids_tui.services import conflicts
from steroids_tui.ui.dialogs.picker import Menu, Option
from steroids_tui.ui.views.upkeep.flow import Flow

_TITLE = "Git conflicts"
_LONGEST_VERSION = 400


class ConflictFlow(Flow):
    """Merges what git has left conflicted, and then asks about each clash in turn."""

    def install(self, then: Callable[[], None] = lambda: None) -> None:
        def tell(changed: bool) -> None:
            self._notifier.report(
                "Git merges the task files by id in this clone" + ("" if changed else " already"), []
            )
            then()

        self._jobs.run_with_progress(
            _TITLE, lambda _: conflicts.install_driver(self._project), tell, writes=True
        )

    def begin(self) -> None:
        def resolve(_: object) -> tuple[conflicts.Resolved, list[Clash]]:
            return conflicts.resolve(self._project), conflicts.list_clashes(self._project)

        def resolved(outcome: tuple[conflicts.Resolved, list[Clash]]) -> None:
            (files, remarks, _), clashes = outcome
            if files:
                self._notifier.report("Merged and staged both sides; go on as `git status` says", remarks)
            elif not clashes:
                self._notifier.report("The state files have no git conflict", [])
            self._ask(clashes)

        self._jobs.run_with_progress(_TITLE, resolve, resolved, writes=True, changes_tasks=True)

    def _ask(self, clashes: Sequence[Clash]) -> None:
        if not clashes:
            return
        clash = clashes[0]
        texts = [clash.text(version)[:_LONGEST_VERSION] for version in clash.versions]
        options = [
            Option(version, clean_line(text), str(number))
            for number, (version, text) in enumerate(zip(clash.versions, texts, strict=True), 1)
        ]
        # A row holds one short line, and two long texts may differ anywhere.
        whole = [f"{number}: {clean(text)}" for number, text in enumerate(texts, 1)]
        is_long = any(len(text) > 50 or "\n" in text for text in texts)
        intro = "\n\n".join([f"{clash.summary}.", *(whole if is_long else [])])
        heading = f"Choose a version ({len(clashes):,} left)"
        self._app.push_screen(Menu(heading, options, intro=intro), partial(self._choose, clash))

    def _choose(self, clash: Clash, option: Option[Version] | None) -> None:
        if option is None:
            return
        version = option.value

        def choose(_: object) -> tuple[list[str], list[Clash]]:
            return conflicts.choose(self._project, clash, version), conflicts.list_clashes(self._project)

        def chosen(outcome: tuple[list[str], list[Clash]]) -> None:
            self._notifier.report("Chose a version; a backup has the other", outcome[0])
            self._ask(outcome[1])

        self._jobs.run_with_progress(_TITLE, choose, chosen, writes=True, changes_tasks=True)
