"""The runs that have failed or stand still, above the tasks of Needs me."""

from collections.abc import Sequence

from textual.strip import Strip

from steroids_tui.config import action_table as act
from steroids_tui.model.runners import PauseKind, RunAlert, RunnerState
from steroids_tui.model.text import shortened
from steroids_tui.ui.input.keys import key_of
from steroids_tui.ui.widgets.drawing.lines import BLANK, wrap
from steroids_tui.ui.widgets.pane import Pane

_CAUSE_LINES = 3


class RunAlerts(Pane, can_focus=False):
    """Each alert with its cause and the keys that deal with it. Those work in every view."""

    INDENT = 1

    def __init__(self) -> None:
        super().__init__("The run needs you", id="alerts")
        self._alerts: Sequence[RunAlert] = ()
        self._lines: list[Strip] = []
        self.display = False

    @property
    def line_count(self) -> int:
        return len(self._lines)

    def show(self, alerts: Sequence[RunAlert]) -> None:
        if alerts or self._alerts:
            self._alerts, self.display = alerts, bool(alerts)
            self.on_resize()

    def draw_line(self, index: int, width: int) -> Strip:
        return self._lines[index] if index < len(self._lines) else BLANK

    def on_resize(self) -> None:
        styles, width, self._lines = self.theme_styles, self.line_width - 1, []
        for alert in self._alerts if width > 0 else ():
            glyph, role = ("▲ ", "error") if alert.has_ended else ("‖ ", "warning")
            cause = [
                (f"{alert.label[:1].upper()}{alert.label[1:]}. ", f"{role} bold"),
                (_cause(alert, width), ""),
            ]
            self._lines += wrap(cause, styles, width, [(glyph, role)])
            self._lines += wrap([(_advice(alert), "muted")], styles, width, [("  ", "")])
        self.styles.height = len(self._lines) + 2
        self.refresh()

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.on_resize())


def _cause(alert: RunAlert, width: int) -> str:
    """Cut short, so that the keys stay in view. The runner's log has it whole."""
    pause = alert.runners[0].pause
    if pause and pause.kind == PauseKind.PERSON and not alert.has_ended:
        return "You have paused the runners."
    return shortened(" ".join(alert.reason.split()), _CAUSE_LINES * width - len(alert.label))


def _advice(alert: RunAlert) -> str:
    pause, monitor = alert.runners[0].pause, key_of(act.FOCUS_RUNNERS)
    if alert.has_ended or pause is None:
        restart = f"{monitor} shows its log, and {key_of(act.START_RUNNER)} there starts another."
        # A provider's refusal stands until a call goes well.
        is_refusal = alert.runners[0].reported is RunnerState.BLOCKED
        return restart if is_refusal else f"{restart} {key_of(act.DISMISS_FAILURE)} dismisses it."
    advice: dict[str, str] = {
        PauseKind.PERSON: f"{key_of(act.PAUSE_RUNNERS)} resumes them.",
        PauseKind.LIMIT: f"It goes on by itself. {key_of(act.PAUSE_RUNNERS)} tries again sooner.",
        PauseKind.BUDGET: f"To go on now, press {key_of(act.VIEW_CONFIG)} and raise runners.budget.",
    }
    return advice.get(pause.kind, f"It tries again by itself. {monitor} shows its log.")
