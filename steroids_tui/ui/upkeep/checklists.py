"""Importing and exporting a Markdown checklist."""

import os
from pathlib import Path

from steroids_tui.ui.desk import Desk
from steroids_tui.ui.dialogs.confirm import Confirm
from steroids_tui.ui.dialogs.fields import NO_YES, Field
from steroids_tui.ui.dialogs.form import Form, FormDialog, Values
from steroids_tui.ui.errands import run_errand
from steroids_tui.upkeep.checklists import Imported, export_checklist, import_checklist

_FILE = Field("file", "File", "TODO.md", "From the project's folder")


def ask_to_import(desk: Desk) -> None:
    def imported(result: Imported) -> None:
        desk.report(result.summary, [*result.warnings, *result.plan.warnings, *result.plan.skipped_hooks])

    def answered(values: Values | None) -> None:
        if values:
            path, link = Path(values["file"].strip()), values["link"] == "yes"
            run_errand(
                desk,
                "Importing",
                lambda progress: import_checklist(desk.project, path, link=link, progress=progress),
                imported,
                writes=True,
            )

    form = Form(
        "Import a checklist",
        "Import",
        [_FILE, Field("link", "Keep in step", "no", options=NO_YES)],
        "Lines such as “- [ ] Title” become tasks, and headings become sections. Nothing is added twice.",
    )
    desk.app.push_screen(FormDialog(form, {}, _no_file), answered)


def ask_to_export(desk: Desk) -> None:
    def export(name: str) -> None:
        run_errand(
            desk,
            "Exporting",
            lambda _: export_checklist(desk.project, Path(name)),
            lambda _: desk.report(f"Exported the tasks to {name}"),
            writes=True,
        )

    def answered(values: Values | None) -> None:
        name = values["file"].strip() if values else ""
        if name and os.path.lexists(desk.project.root / os.path.expanduser(name)):
            question = f"{name} exists. Replace all of it with the project's tasks?"
            desk.app.push_screen(
                Confirm("Replace", question), lambda agreed: export(name) if agreed else None
            )
        elif name:
            export(name)

    desk.app.push_screen(FormDialog(Form("Export a checklist", "Export", [_FILE]), {}, _no_file), answered)


def _no_file(values: Values) -> str:
    return "" if values["file"].strip() else "Name a file."
