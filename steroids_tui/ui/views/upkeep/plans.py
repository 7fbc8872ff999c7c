"""Importing a plan: choosing one of those that were found, or naming one, then its preview and the write."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from steroids_tui.config import action_table as act
from steroids_tui.model.progress import OnProgress
from steroids_tui.model.text import counted
from steroids_tui.project.importers.kinds import CHECKLIST, KINDS, title_of
from steroids_tui.services.plans import (
    AUTO,
    FoundPlan,
    Imported,
    by_folder,
    can_be_undone,
    compare_plan,
    find_plans,
    import_plan,
    read_plan,
)
from steroids_tui.ui.dialogs.fields import Field, Form, Values
from steroids_tui.ui.dialogs.form import FormDialog
from steroids_tui.ui.dialogs.picker import Option, Picker
from steroids_tui.ui.input.keys import key_of
from steroids_tui.ui.views.upkeep.checklists import ChecklistFlow, no_file
from steroids_tui.ui.views.upkeep.flow import Context, Flow
from steroids_tui.ui.views.upkeep.plan_preview import PlanPreview, Regroup, Selection

_KEY = "import plan"


class ImportFlow(Flow):
    def __init__(self, context: Context, next_step: str) -> None:
        """`next_step` is told once the tasks are in."""
        super().__init__(context)
        self._next_step = next_step

    def begin(self) -> None:
        self._find(lambda found: self._choose(found) if found else self._ask_for_path())

    def offer(self) -> None:
        """As `begin`, unasked: with no plan nothing opens, and a lone TODO.md can be kept in step."""

        def found_some(found: Sequence[FoundPlan]) -> None:
            if len(found) == 1 and found[0].is_usual_checklist:
                heading = f"Import the {counted(found[0].tasks, 'task')} of {found[0].name}?"
                ChecklistFlow(self._context).ask_to_import(heading, found[0].name, self._next_step)
            elif found:
                self._choose(found)

        self._find(found_some)

    def _find(self, then: Callable[[Sequence[FoundPlan]], None]) -> None:
        search = partial(find_plans, self._project.root)
        self._jobs.run_with_progress("Looking for plans", search, then, writes=False)

    def _choose(self, found: Sequence[FoundPlan]) -> None:
        def chosen(option: Option[FoundPlan | None] | None) -> None:
            if option and option.value:
                self._preview(Path(option.value.name), option.value.kind)
            elif option:
                self._ask_for_path()

        folders = [one for one in by_folder(found) if one.plans > 1]
        options: list[Option[FoundPlan | None]] = [
            Option(one, one.name.removesuffix("/tasks.md"), one.facts, _role(one), title_of(one.kind))
            for one in (*found, *folders)
        ]
        self._app.push_screen(
            Picker("Import a plan", [*options, Option(None, "Another file…")], found[0]), chosen
        )

    def _ask_for_path(self) -> None:
        def answered(values: Values | None) -> None:
            if values:
                self._preview(Path(values["file"].strip()), values["kind"])

        kinds = {AUTO: "Detect it", **{kind: title_of(kind) for kind in (*KINDS, CHECKLIST)}}
        form = Form(
            "Import a plan",
            "Preview",
            [
                Field("file", "Path", "", "A file or a folder, such as docs/SPEC.md"),
                Field("kind", "Kind", AUTO, options=kinds),
            ],
            "Name a Markdown spec or checklist, or a plan of Kiro, spec-kit, OpenSpec, Task Master, beads, "
            "Backlog.md or Ralph. You see its tasks before anything is imported.",
        )
        self._app.push_screen(FormDialog(form, self._kept, _KEY, no_file), answered)

    def _preview(self, path: Path, kind: str, *, group: bool = False) -> None:
        def read(progress: OnProgress) -> Selection:
            outline = read_plan(self._project, path, kind, group=group, progress=progress)
            return Selection(outline, compare_plan(self._project, outline))

        def show(selection: Selection) -> None:
            def answered(answer: Selection | Regroup | None) -> None:
                if isinstance(answer, Regroup):
                    self._preview(path, kind, group=not group)
                elif answer:
                    self._import(answer)

            self._app.push_screen(PlanPreview(selection, is_grouped=group), answered)

        self._jobs.run_with_progress("Reading the plan", read, show, writes=False)

    def _import(self, selection: Selection) -> None:
        outline = selection.outline
        is_undoable = can_be_undone(self._project, outline)

        def imported(result: Imported) -> None:
            plan, seen = result.plan, set(selection.warnings)
            self._kept.pop(_KEY, None)
            if is_undoable:
                self._controller.undo_stack.record(plan, result.summary)
            self._notifier.report(
                f"{result.summary}. Next: {self._next_step}" if self._next_step else result.summary,
                [*(one for one in result.warnings if one not in seen), *plan.all_warnings],
                f"{key_of(act.UNDO)} undoes" if is_undoable and any(step.undo for step in plan.steps) else "",
            )

        self._jobs.run_with_progress(
            "Importing",
            lambda progress: import_plan(
                self._project, outline, left_out=selection.left_out, progress=progress
            ),
            imported,
            writes=True,
            changes_tasks=True,
            is_undoable=is_undoable,
        )


def _role(found: FoundPlan) -> str:
    return "error" if found.problem else "" if found.open_tasks else "muted"
