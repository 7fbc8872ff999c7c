"""Importing and exporting a Markdown checklist."""

import os
from pathlib import Path
from typing import Any

from textual.app import App

from steroids_tui.services.plans import Imported, export_checklist, import_checklist
from steroids_tui.ui.dialogs.confirm import Confirm
from steroids_tui.ui.dialogs.fields import NO_YES, Field, Form, KeptForms, Values
from steroids_tui.ui.dialogs.form import FormDialog
from steroids_tui.ui.state.jobs import JobRunner
from steroids_tui.ui.state.notifier import Notifier
from steroids_tui.ui.state.session import ProjectSession

_USUAL_NAME = "TODO.md"


def ask_to_import(
    app: App[Any],
    session: ProjectSession,
    notifier: Notifier,
    jobs: JobRunner,
    kept: KeptForms,
    heading: str = "Import a checklist",
    name: str = _USUAL_NAME,
    next_step: str = "",
) -> None:
    def imported(result: Imported) -> None:
        kept.pop("import", None)
        summary = f"{result.summary}. Next: {next_step}" if next_step else result.summary
        notifier.report(summary, [*result.warnings, *result.plan.all_warnings])

    def answered(values: Values | None) -> None:
        if values:
            path, link = Path(values["file"].strip()), values["link"] == "yes"
            jobs.run_with_progress(
                "Importing",
                lambda progress: import_checklist(session.project, path, link=link, progress=progress),
                imported,
                writes=True,
                changes_tasks=True,
            )

    form = Form(
        heading,
        "Import",
        [_file_field(name), Field("link", "Keep in step", "no", options=NO_YES)],
        "Lines such as “- [ ] Title” become tasks, and headings become sections. Nothing is added twice. "
        "A file that is kept in step is rewritten as its tasks change.",
    )
    app.push_screen(FormDialog(form, kept, "import", no_file), answered)


def ask_to_export(
    app: App[Any], session: ProjectSession, notifier: Notifier, jobs: JobRunner, kept: KeptForms
) -> None:
    def export(name: str) -> None:
        def exported(_: Path) -> None:
            kept.pop("export", None)
            notifier.report(f"Exported the tasks to {name}")

        jobs.run_with_progress(
            "Exporting",
            lambda _: export_checklist(session.project, Path(name), with_details=True),
            exported,
            writes=True,
        )

    def answered(values: Values | None) -> None:
        name = values["file"].strip() if values else ""
        if name and os.path.lexists(session.project.root / os.path.expanduser(name)):
            question = f"{name} exists. Replace all of it with the project's tasks?"
            app.push_screen(Confirm("Replace", question), lambda agreed: export(name) if agreed else None)
        elif name:
            export(name)

    app.push_screen(
        FormDialog(Form("Export a checklist", "Export", [_file_field(_USUAL_NAME)]), kept, "export", no_file),
        answered,
    )


def _file_field(name: str) -> Field:
    return Field("file", "File", name, "From the project's folder", is_suggested=True)


def no_file(values: Values) -> str:
    return "" if values["file"].strip() else "Name a file."
