"""The tools. Each parses, calls a service and shapes the result; its docstring is what the agent reads."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from steroids_tui.model.disputes import QUESTION
from steroids_tui.model.fields import Priority
from steroids_tui.model.lookup import find_task
from steroids_tui.model.plans import Plan
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.model.tasks import Task
from steroids_tui.model.undone import standing
from steroids_tui.services import disputes, tasks
from steroids_tui.services.claims import OutsideCoder

Json = dict[str, Any]
PriorityName = Literal["urgent", "high", "normal", "low"]

_LATEST_ENTRIES = 20


class Tools:
    """`model` is the name under which changes are recorded."""

    def __init__(self, coder: OutsideCoder, model: str) -> None:
        self._coder, self._project = coder, coder.project
        self.model = model

    def list_tasks(
        self,
        status: str | None = None,
        section: str | None = None,
        search: str | None = None,
        limit: Annotated[int, Field(ge=0)] = 50,
        offset: Annotated[int, Field(ge=0)] = 0,
    ) -> Json:
        """List tasks. status is pending by default; give several with commas, or all."""
        snapshot = self._project.load()
        found = tasks.list_tasks(self._project, snapshot, tasks.TaskQuery(status, section, search))
        page = [_brief(task, snapshot) for task in found[offset:][:limit]]
        return {"tasks": page, "total": len(found), **_filled({"warnings": _flaws(snapshot)})}

    def next_task(self, section: str | None = None) -> Json:
        """See which task claim_task would give you, or why there is none."""
        snapshot = self._project.load()
        task, reason = self._coder.next(snapshot, section)
        return {"task": task and _brief(task, snapshot), **_filled({"reason": reason})}

    def show_task(self, task: str) -> Json:
        """Read a task with its spec, its latest history, its disputes and the answers to its questions."""
        snapshot = self._project.load()
        return {"task": self._whole(find_task(snapshot, task), snapshot)}

    def claim_task(self, task: str | None = None, section: str | None = None) -> Json:
        """Take the next task, or the named one, and start it. No other agent gets it."""
        plan, (claimed, reason) = self._coder.claim(self.model, task, section)
        whole = claimed and self._whole(claimed, plan.snapshot)
        return {"task": whole, **_filled({"reason": reason, "warnings": plan.all_warnings})}

    def add_task(
        self,
        title: str,
        description: str = "",
        section: str | None = None,
        source_file: str = "",
        priority: PriorityName | None = None,
        depends_on: list[str] | None = None,
    ) -> Json:
        """Add a pending task. source_file is the path of its spec, from the project's root."""
        values = {"title": title, "description": description, "source_file": source_file}
        operation, planning = self._coder.operation(self.model), _planning(priority, depends_on)
        return self._changed(*tasks.add_task(operation, values, section=section, planning=planning))

    def update_task(
        self,
        task: str,
        status: str | None = None,
        notes: str = "",
        title: str | None = None,
        description: str | None = None,
        priority: PriorityName | None = None,
        depends_on: list[str] | None = None,
    ) -> Json:
        """Change a task. Status review hands it in, with notes on what you did; pending gives it back."""
        texts = {"title": title, "description": description}
        values = {name: text for name, text in texts.items() if text is not None}
        planning = _planning(priority, depends_on)
        return self._changed(*self._coder.update(self.model, task, values, status, notes, planning))

    def add_note(self, task: str, text: str) -> Json:
        """Leave a note on a task, for its agents and for people."""
        return self._changed(*tasks.add_note(self._coder.operation(self.model), task, text))

    def ask_question(self, task: str, question: str) -> Json:
        """Ask a person what you cannot decide. The task waits for the answer, so take another."""
        return self._dispute(task, question, QUESTION, "")

    def open_dispute(self, task: str, reason: str, position: str = "") -> Json:
        """Disagree with a rejection or a spec. The task waits for a person's decision."""
        return self._dispute(task, reason, "coder", position)

    def _dispute(self, name: str, reason: str, kind: str, position: str) -> Json:
        plan, dispute = disputes.open_dispute(self._coder.operation(self.model), name, reason, kind, position)
        return self._changed(plan, plan.snapshot.tasks[dispute.task_id])

    def _changed(self, plan: Plan, task: Task) -> Json:
        warnings = [*plan.all_warnings, *self._coder.tend_claims(self.model, renew=False)]
        done = " ".join(f"{step.summary}." for step in plan.steps)
        return _filled({"done": done, "task": _brief(task, plan.snapshot), "warnings": warnings})

    def _whole(self, task: Task, snapshot: Snapshot) -> Json:
        project = self._project
        spec = project.document(task.source_file) if task.source_file else None
        history = standing(project.history(task))
        entries = (
            {"status": one.status, "by": one.actor.signature, "verdict": one.verdict, "notes": one.notes}
            for one in history[-_LATEST_ENTRIES:]
        )
        facts = {
            "description": task.description,
            "sourceFile": task.source_file,
            "spec": spec and spec.text,
            "specProblem": spec and spec.problem,
            "history": list(map(_filled, entries)),
            "earlierEntries": max(len(history) - _LATEST_ENTRIES, 0),
            "disputes": [_filled(one.json_fields()) for one in snapshot.disputes_of(task.id)],
            "warnings": [error.message for error in [snapshot.disputes_error] if error],
        }
        return _brief(task, snapshot) | _filled(facts)


READERS = (Tools.list_tasks, Tools.next_task, Tools.show_task)
WRITERS = (
    Tools.claim_task,
    Tools.add_task,
    Tools.update_task,
    Tools.add_note,
    Tools.ask_question,
    Tools.open_dispute,
)


def _brief(task: Task, snapshot: Snapshot) -> Json:
    section = snapshot.section_of(task)
    return _filled(
        {
            "id": task.id,
            "title": task.title,
            "status": task.status,
            "disputed": task.disputed,
            "section": section and section.name,
            "priority": task.priority is not Priority.NORMAL and task.priority,
            "notReady": snapshot.schedule.why_not_ready(task),
        }
    )


def _filled(fields: Mapping[str, object]) -> Json:
    """Without the empty members, which would only cost the agent tokens."""
    return {name: value for name, value in fields.items() if value}


def _planning(priority: str | None, depends_on: list[str] | None) -> tasks.Planning:
    return tasks.Planning(Priority(priority) if priority else None, depends_on or ())


def _flaws(snapshot: Snapshot) -> list[str]:
    return [problem.message for problem in snapshot.problems[:5]]
