"""The report: reading it, copying it, and saving it."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget

from steroids_tui.model.errors import SteroidsError
from steroids_tui.model.times import parse_duration
from steroids_tui.services.report import USUAL_PERIOD, make_report, period_start, save_report
from steroids_tui.ui.dialogs.base import Dialog, FittingPane
from steroids_tui.ui.dialogs.fields import Field, Form, Values
from steroids_tui.ui.dialogs.form import FormDialog
from steroids_tui.ui.views.upkeep.checklists import file_field, no_file
from steroids_tui.ui.views.upkeep.flow import Context, Flow
from steroids_tui.ui.widgets.drawing.markdown import render_markdown
from steroids_tui.ui.widgets.hints import Hint


class ReportDialog(Dialog[str]):
    """Shows a report, and answers what to do next."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,y", "choose('copy')"),
        Binding("s", "choose('save')"),
        Binding("p", "choose('period')"),
        Binding("a", "choose('whole')"),
        Binding("q", "cancel"),
    ]

    def __init__(self, markdown: str, *, whole: bool) -> None:
        hints = [Hint("enter", "Copy"), Hint("s", "Save"), Hint("p", "Period")]
        hints += [Hint("a", "Short lists" if whole else "Whole lists"), Hint("escape", "Close", pinned=True)]
        super().__init__("Report", hints)
        self._pane = FittingPane(partial(render_markdown, markdown))

    def body(self) -> Iterable[Widget]:
        yield self._pane

    def action_choose(self, step: str) -> None:
        self.answer(step)


class ReportFlow(Flow):
    """Makes a report, shows it, and does with it what the person asks."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._period, self._whole, self._markdown = USUAL_PERIOD, False, ""

    def begin(self) -> None:
        project, since, whole = self._project, period_start(self._project, self._period), self._whole
        self._jobs.run_with_progress(
            "Report",
            lambda _: make_report(project, project.load(), since, whole=whole),
            self._show,
            writes=False,
        )

    def _show(self, markdown: str) -> None:
        self._markdown = markdown
        self._app.push_screen(ReportDialog(markdown, whole=self._whole), self._take_step)

    def _take_step(self, step: str | None) -> None:
        if step == "copy":
            self._app.copy_to_clipboard(self._markdown)
            self._notifier.report("Copied the report as Markdown")
        elif step == "save":
            form = Form("Save the report", "Save", [file_field("REPORT.md")])
            self._app.push_screen(FormDialog(form, self._kept, "report file", no_file), self._take_file)
        elif step == "period":
            field = Field("period", "The last", self._period, "Such as 12h or 3d", is_suggested=True)
            form = Form("The report's period", "Show", [field])
            self._app.push_screen(FormDialog(form, {}, "period", _no_period), self._take_period)
        elif step == "whole":
            self._whole = not self._whole
            self.begin()

    def _take_period(self, values: Values | None) -> None:
        self._period = values["period"] if values else self._period
        self.begin()

    def _take_file(self, values: Values | None) -> None:
        if values:
            ask_again = partial(self._take_step, "save")
            self._write_unless_refused(values["file"].strip(), "the report", self._save, ask_again)
        else:
            self._show(self._markdown)

    def _save(self, name: str) -> None:
        def saved(_: Path) -> None:
            self._kept.pop("report file", None)
            self._notifier.report(f"Saved the report as {name}")

        self._jobs.run_with_progress(
            "Saving", lambda _: save_report(self._project, Path(name), self._markdown), saved, writes=True
        )


def _no_period(values: Values) -> str:
    try:
        parse_duration(values["period"])
    except SteroidsError as error:
        return error.explanation
    return ""
