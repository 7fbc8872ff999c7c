"""A spec outside the project is trusted if the person typed its place themselves."""

from pathlib import Path

from steroids_tui.files.confinement import Boundary
from steroids_tui.files.grants import add_grants_or_warn
from steroids_tui.model.changes import AddTask, EditTask
from steroids_tui.model.plans import Plan, TaskEdit
from steroids_tui.model.specs import split_source
from steroids_tui.trust import claims


def trust_typed_specs(root: Path, plan: Plan) -> list[str]:
    """For a saved plan of a person's. Returns warnings."""
    boundary = Boundary(root, claims.SPEC_USE)
    links = [
        edit.after.source_file
        for step in plan.steps
        if isinstance(step.change, AddTask)
        or (isinstance(step.change, EditTask) and not step.change.verbatim)
        for edit in step.edits
        if isinstance(edit, TaskEdit) and edit.after and edit.after.source_file
        if not edit.before or edit.before.source_file != edit.after.source_file
    ]
    typed = [link for link in links if boundary.leaves_as_written(split_source(link)[0])]
    return add_grants_or_warn(root, claims.spec_claims(root, typed))
