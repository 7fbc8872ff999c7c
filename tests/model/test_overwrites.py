"""A change of ours that another program writes over, while it changes something else of the task."""

import pytest

from steroids_tui.model.changes import Change
from steroids_tui.model.fields import TASK_FIELDS
from steroids_tui.model.overwrites import OwnChanges
from steroids_tui.model.plans import Plan, Step, TaskEdit
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Stage, Task
from tests.builders import NOW


@pytest.mark.parametrize("field", TASK_FIELDS, ids=lambda field: field.name)
def test_the_loss_of_any_field_is_noticed(field):
    before = Task("a", "Pay", "pending", Stage.TODO)
    ours = before._replace(**{field.name: "Ours"})
    step = Step(Change(), "Edited", (TaskEdit(before, ours),), None, (), "")
    own = OwnChanges(lambda task: [])
    own.record(Plan((step,), (), Snapshot({"a": ours})), "edit", NOW)
    theirs = before._replace(status="review", stage=Stage.REVIEW, version=1)
    assert own.take_lost(Snapshot({"a": theirs}), NOW) == ["edit"]
