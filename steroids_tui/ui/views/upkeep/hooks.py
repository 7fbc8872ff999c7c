"""Firing hooks in the background, and the actions that show, try and log them."""

import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from textual.app import App

from steroids_tui.config import action_table as act
from steroids_tui.config.schema import KeyPath, load_schema
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.text import counted, quoted
from steroids_tui.model.times import Clock, format_local, parse_time
from steroids_tui.project.hooks.jobs import HookResult, Job
from steroids_tui.ui.dialogs.picker import Option, Picker
from steroids_tui.ui.dialogs.reader import Reader, hanging
from steroids_tui.ui.input.dispatch import Commands, handles
from steroids_tui.ui.input.keys import key_of
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession
from steroids_tui.ui.widgets.drawing.lines import Line
from steroids_tui.ui.widgets.text_pane import paragraphs

if TYPE_CHECKING:
    from steroids_tui.project.hooks.dispatcher import Dispatcher


_LOGGED_CALLS = 200


class HookCommands(Commands):
    """Fires, lists and logs hooks. Delivery is imported on first use: most projects have none."""

    def __init__(self, app: App[Any], session: ProjectSession, notifier: Notifier) -> None:
        self._app = app
        self._session = session
        self._notifier = notifier
        self._dispatcher: Dispatcher | None = None
        self._starting = threading.Lock()
        # Hooks that the person ran by hand. Only for these is success worth a message.
        self._awaited: set[str] = set()
        session.project.dispatch_hooks = self._dispatch

    def close(self) -> str:
        """What to say, after the screen has gone, about hooks that have yet to end."""
        left = self._dispatcher.close() if self._dispatcher else 0
        remark = f"Still running: {counted(left, 'hook')}. `steroids-tui hooks logs` will have the outcome."
        return remark if left else ""

    @handles(act.HOOKS)
    def do_hooks(self) -> None:
        self._app.push_screen(Reader("Hooks, with a sample event", paragraphs(self._previews)))

    @handles(act.RUN_HOOKS)
    def do_run_hooks(self) -> None:
        from steroids_tui.project.hooks.events import sample_payload
        from steroids_tui.services.hooks import prepare_run

        hooks = self._session.project.hooks
        events = dict.fromkeys(entry.hook["event"] for entry in hooks.entries if entry.hook["enabled"])

        def chosen(option: Option[str] | None) -> None:
            if option is None:
                return
            project = self._session.project
            jobs, warnings = prepare_run(
                project, sample_payload(option.value, project.root, self._session.now)
            )

            def run(agreed: bool | None) -> None:
                if agreed:
                    self._awaited.update(job.hook["name"] for job in jobs)
                    self._dispatch(jobs)
                    self._notifier.say(f"Started {counted(len(jobs), 'hook')}.")

            if jobs:
                page = paragraphs(lambda: self._previews(option.value))
                self._app.push_screen(Reader(f"Run the hooks for {option.value}?", page, agree="Run"), run)
            else:
                self._notifier.say(" ".join(warnings), "warning")

        try:
            self._session.project.require_writable()
        except SteroidsError as error:
            self._notifier.complain(error)
            return
        if events:
            self._app.push_screen(
                Picker("Run the hooks for", [Option(event, event) for event in events]), chosen
            )
        else:
            self._notifier.say(f"No hook is on. Add one in Config, view {key_of(act.VIEW_CONFIG)}.")

    @handles(act.HOOK_LOG)
    def do_hook_log(self) -> None:
        from steroids_tui.project.hooks.jobs import read_log

        root, now = self._session.project.root, self._session.now

        def lines() -> Iterator[tuple[Line, Line]]:
            try:
                results = read_log(root)[:_LOGGED_CALLS]
            except SteroidsError as error:
                yield [], [(error.message, "error")]
                return
            for result in results:
                time = f"{format_local(parse_time(result.time), now)}  "
                mark = ("✓ ", "success") if result.ok else ("▲ ", "error")
                yield [(time, "muted"), mark], [(result._replace(output="").message, "")]
                indent = [(" " * (len(time) + len(mark[0])), "")]
                yield from ((indent, [(line, "muted")]) for line in result.output.splitlines())
            if not results:
                yield [], [("No hook has run yet. Each call is listed here, the newest first.", "muted")]

        self._app.push_screen(Reader("Hook log", hanging(lines)))

    def _previews(self, event: str | None = None) -> Iterator[Line]:
        from steroids_tui.project.hooks.calls import preview_lines
        from steroids_tui.project.hooks.events import sample_payload

        project = self._session.project
        entries = [entry for entry in project.hooks.entries if event in (None, entry.hook["event"])]
        for index, (hook, origin, is_trusted) in enumerate(entries):
            state = "off" if not hook["enabled"] else "" if is_trusted else "not trusted, so skipped"
            if index:
                yield []
            yield [
                (hook["name"], "bold"),
                (f"  {hook['event'] or ''} · {origin}  ", "muted"),
                (state, "warning"),
            ]
            if hook["enabled"]:
                payload = sample_payload(hook["event"], project.root, project.clock())
                yield from ([(line, "")] for line in preview_lines(hook, payload))
        if not entries:
            yield [(f"No hooks yet. Add one in Config, view {key_of(act.VIEW_CONFIG)}.", "muted")]

    def _dispatch(self, jobs: Iterable[Job]) -> None:
        """Start the hooks in the background. Called from the disk thread too."""
        from steroids_tui.project.hooks.dispatcher import Dispatcher

        with self._starting:
            self._dispatcher = self._dispatcher or Dispatcher(self._ended)
        self._dispatcher.submit(jobs)

    def _ended(self, result: HookResult) -> None:
        self._session.store.from_thread(lambda: self._tell(result))

    def _tell(self, result: HookResult) -> None:
        if not result.ok:
            self._notifier.alert("A hook failed", f"{result.message} Nothing is undone for it.")
        elif result.hook in self._awaited and self._notifier.is_on_screen:
            self._notifier.say(result.message, "success")
        self._awaited.discard(result.hook)


class FormItem(Protocol):
    """A setting, or an item of a list, in the config form."""

    @property
    def path(self) -> KeyPath: ...

    @property
    def label(self) -> str: ...

    @property
    def value(self) -> Any: ...


class HookPreview(Commands):
    """For the config form: what the hook under the cursor would do as it now stands, saved or not."""

    def __init__(
        self,
        app: App[Any],
        root: Path,
        clock: Clock,
        notifier: Notifier,
        current_item: Callable[[], FormItem | None],
    ) -> None:
        self._app = app
        self._root = root
        self._clock = clock
        self._notifier = notifier
        self._current_item = current_item

    def _is_on_hook(self) -> bool:
        item = self._current_item()
        return item is not None and item.path[0] == "hooks" and isinstance(item.value, dict)

    @handles(act.PREVIEW_HOOK, offered=_is_on_hook)
    def do_preview_hook(self) -> None:
        from steroids_tui.project.hooks.calls import preview_hook

        item = self._current_item()
        if item is None or not self._is_on_hook():
            self._notifier.say("Put the cursor on a hook to preview it.")
            return

        try:
            lines = preview_hook(load_schema(), item.value, self._root, self._clock())
        except SteroidsError as error:
            self._notifier.complain(error)
            return
        page = paragraphs(
            lambda: [*([(line, "")] for line in lines), [], [("Nothing was run or sent.", "muted")]]
        )
        self._app.push_screen(Reader(f"{quoted(item.label)}, with a sample event", page))
