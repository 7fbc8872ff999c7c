"""Firing hooks in the background, and the actions that show, try and log them."""

import threading
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from steroids_tui.config import action_table as act
from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.text import counted, quoted
from steroids_tui.model.times import format_local, parse_time
from steroids_tui.project.hooks.jobs import HookResult, Job
from steroids_tui.ui.actions import key_of
from steroids_tui.ui.desk import Desk
from steroids_tui.ui.dialogs.picker import Option, Picker
from steroids_tui.ui.dialogs.reader import Reader, hanging
from steroids_tui.ui.dispatch import Commands, handles
from steroids_tui.ui.drawing.lines import Line
from steroids_tui.ui.widgets.text_pane import paragraphs

if TYPE_CHECKING:
    from steroids_tui.project.hooks.dispatcher import Dispatcher
    from steroids_tui.ui.config.lists import SettingList

_LOGGED_CALLS = 200


class HookCommands(Commands):
    """Delivery is imported on first use: most projects have no hooks."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._dispatcher: Dispatcher | None = None
        self._starting = threading.Lock()
        # Hooks that the person ran by hand. Only for these is success worth a message.
        self._awaited: set[str] = set()
        desk.project.dispatch_hooks = self._dispatch

    def close(self) -> str:
        """What to say, after the screen has gone, about hooks that have yet to end."""
        left = self._dispatcher.close() if self._dispatcher else 0
        remark = f"Still running: {counted(left, 'hook')}. `steroids-tui hooks logs` will have the outcome."
        return remark if left else ""

    @handles(act.HOOKS)
    def do_hooks(self) -> None:
        self._desk.app.push_screen(Reader("Hooks, with a sample event", paragraphs(self._previews)))

    @handles(act.RUN_HOOKS)
    def do_run_hooks(self) -> None:
        from steroids_tui.project.hooks.events import sample_payload

        desk, hooks = self._desk, self._desk.project.hooks
        events = dict.fromkeys(entry.hook["event"] for entry in hooks.entries if entry.hook["enabled"])

        def chosen(option: Option[str] | None) -> None:
            if option is None:
                return
            jobs = hooks.jobs(sample_payload(option.value, desk.project.root, desk.now))

            def run(agreed: bool | None) -> None:
                if agreed:
                    self._awaited.update(job.hook["name"] for job in jobs)
                    self._dispatch(jobs)
                    desk.say(f"Started {counted(len(jobs), 'hook')}.")

            if jobs:
                page = paragraphs(lambda: self._previews(option.value))
                desk.app.push_screen(Reader(f"Run the hooks for {option.value}?", page, agree="Run"), run)
            else:
                desk.say(" ".join(hooks.skipped(option.value)) or "Hooks are switched off.", "warning")

        try:
            desk.project.require_writable()
        except SteroidsError as error:
            desk.complain(error)
            return
        if events:
            desk.app.push_screen(
                Picker("Run the hooks for", [Option(event, event) for event in events]), chosen
            )
        else:
            desk.say(f"No hook is on. Add one in Config, view {key_of(act.VIEW_CONFIG)}.")

    @handles(act.HOOK_LOG)
    def do_hook_log(self) -> None:
        from steroids_tui.project.hooks.jobs import read_log

        root, now = self._desk.project.root, self._desk.now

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

        self._desk.app.push_screen(Reader("Hook log", hanging(lines)))

    def _previews(self, event: str | None = None) -> Iterator[Line]:
        from steroids_tui.project.hooks.calls import preview_lines
        from steroids_tui.project.hooks.events import sample_payload

        project = self._desk.project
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
        """Called from the disk thread too."""
        from steroids_tui.project.hooks.dispatcher import Dispatcher

        with self._starting:
            self._dispatcher = self._dispatcher or Dispatcher(self._ended)
        self._dispatcher.submit(jobs)

    def _ended(self, result: HookResult) -> None:
        self._desk.store.from_thread(lambda: self._tell(result))

    def _tell(self, result: HookResult) -> None:
        if not result.ok:
            self._desk.alert("A hook failed", f"{result.message} Nothing is undone for it.")
        elif result.hook in self._awaited and self._desk.is_on_screen:
            self._desk.say(result.message, "success")
        self._awaited.discard(result.hook)


class HookPreview(Commands):
    """For the config form: what the hook under the cursor would do as it now stands, saved or not."""

    def __init__(self, desk: Desk, settings: "SettingList") -> None:
        self._desk = desk
        self._settings = settings

    def _is_on_hook(self) -> bool:
        row = self._settings.current
        return row is not None and row.path[0] == "hooks" and isinstance((row.item or row).value, dict)

    @handles(act.PREVIEW_HOOK, offered=_is_on_hook)
    def do_preview_hook(self) -> None:
        from steroids_tui.project.hooks.calls import preview_hook

        desk, row = self._desk, self._settings.current
        if row is None or not self._is_on_hook():
            desk.say("Put the cursor on a hook to preview it.")
            return
        item = row.item or row
        try:
            lines = preview_hook(desk.project.config.schema, item.value, desk.project.root, desk.now)
        except SteroidsError as error:
            desk.complain(error)
            return
        page = paragraphs(
            lambda: [*([(line, "")] for line in lines), [], [("Nothing was run or sent.", "muted")]]
        )
        desk.app.push_screen(Reader(f"{quoted(item.label)}, with a sample event", page))
