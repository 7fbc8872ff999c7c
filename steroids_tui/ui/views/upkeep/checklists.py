"""Importing and exporting a Markdown checklist."""

from pathlib import Path

from steroids_tui.services.plans import Imported, export_checklist, import_checklist
from steroids_tui.ui.dialogs.fields import NO_YES, Field, Form, Values
from steroids_tui.ui.dialogs.form import FormDialog
from steroids_tui.ui.views.upkeep.flow import Flow

_USUAL_NAME = "TODO.md"


class ChecklistFlow(Flow):
    def ask_to_import(
        self, heading: str = "Import a checklist", name: str = _USUAL_NAME, next_step: str = ""
    ) -> None:
        def imported(result: Imported) -> None:
            self._kept.pop("import", None)
            summary = f"{result.summary}. Next: {next_step}" if next_step else result.summary
            self._notifier.report(summary, [*result.warnings, *result.plan.all_warnings])

        def answered(values: Values | None) -> None:
            if values:
                path, link = Path(values["file"].strip()), values["link"] == "yes"
                self._jobs.run_with_progress(
                    "Importing",
                    lambda progress: import_checklist(self._project, path, link=link, progress=progress),
                    imported,
                    writes=True,
                    changes_tasks=True,
                )

        form = Form(
            heading,
            "Import",
            [file_field(name), Field("link", "Keep in step", "no", options=NO_YES)],
            "Lines such as “- [ ] Title” become tasks, and headings become sections. Nothing is added twice. "
            "A file that is kept in step is rewritten as its tasks change.",
        )
        self._app.push_screen(FormDialog(form, self._kept, "import", no_file), answered)

    def ask_to_export(self) -> None:
        def export(name: str) -> None:
            def exported(_: Path) -> None:
                self._kept.pop("export", None)
                self._notifier.report(f"Exported the tasks to {name}")

            self._jobs.run_with_progress(
                "Exporting",
                lambda _: export_checklist(self._project, Path(name), with_details=True),
                exported,
                writes=True,
            )

        def answered(values: Values | None) -> None:
            if values:
                self._write_unless_refused(values["file"].strip(), "the project's tasks", export)

        self._app.push_screen(
            FormDialog(
                Form("Export a checklist", "Export", [file_field(_USUAL_NAME)]), self._kept, "export", no_file
            ),
            answered,
        )


def file_field(name: str) -> Field:
    return Field("file", "File", name, "From the project's folder", is_suggested=True)


def no_file(values: Values) -> str:
    return "" if values["file"].strip() else "Name a file."
