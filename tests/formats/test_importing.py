from pathlib import Path

import pytest

from steroids_tui.model.changes import AddSection, AddTask, SetOrigin
from steroids_tui.model.errors import NotPermitted
from steroids_tui.services.plans import import_plan, read_plan
from tests.plan_files import TASK_MASTER, write_plan


def test_a_format_takes_what_it_can_of_a_plan_and_says_what_it_cannot(specimen):
    write_plan(specimen.root, TASK_MASTER)
    project = specimen.open()
    outline = read_plan(project, Path(".taskmaster"))
    if not (project.can(AddTask) and project.can(AddSection)):
        with pytest.raises(NotPermitted):
            import_plan(project, outline)
        return
    imported = import_plan(project, outline)
    titles = {task.title for task in project.load().tasks.values()}
    assert "Orders API" in titles and not import_plan(project, outline).tasks
    if not project.can(SetOrigin):
        assert "Fax orders" not in titles and "skipped: “Fax orders”" in imported.warnings[0]
