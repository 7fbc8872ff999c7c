"""A project's hooks: which of them a plan sets off, and setting them off."""

import json
import os
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from steroids_tui.config.layers import Config
from steroids_tui.config.sources import Origin
from steroids_tui.model.plans import Plan
from steroids_tui.model.tasks import Section, Workflow
from steroids_tui.model.text import counted, quoted
from steroids_tui.project.hooks.events import (
    PROJECT_COMPLETED,
    SECTION_COMPLETED,
    AwaitsPerson,
    Event,
    events_of,
    payload_of,
)
from steroids_tui.project.hooks.jobs import CHAIN_VARIABLE, Ending, Hook, HookResult, Job, Payload
from steroids_tui.project.trust import Trust
from steroids_tui.system.grants import HOW_TO_TRUST

NO_HOOKS_VARIABLE = "STEROIDS_NO_HOOKS"
_LONGEST_CHAIN = 4
_LISTED = 3


class Entry(NamedTuple):
    hook: Hook
    origin: Origin
    is_trusted: bool


class Hooks:
    """The hooks in effect. It never changes and reads no file once made, so any thread may use it."""

    def __init__(
        self,
        root: Path,
        config: Config,
        trust: Trust,
        *,
        switched_off: bool,
        replayed: frozenset[str] = frozenset(),
    ) -> None:
        self._replayed = replayed
        self._root = root
        self._chain = _inherited_chain()
        self.switched_off = switched_off or _says_yes(os.environ.get(NO_HOOKS_VARIABLE, ""))
        self.entries = [
            Entry(hook, config.origin(("hooks", hook["name"])), trust.allows(trust.hook_claim(hook["name"])))
            for hook in config.get("hooks")
        ]
        own = config.layer("project")
        # A file that has never parsed may be the one that switches a hook off.
        self._is_in_doubt = not own.values and any(problem.kind == "broken" for problem in own.problems)
        self._ready: dict[str, list[Hook]] = {}
        self._skipped: dict[str, list[str]] = {}
        for hook, _, is_trusted in self.entries:
            if self.switched_off or not hook["enabled"]:
                continue
            if objection := self._objection(hook, is_trusted):
                warning = f"The hook {quoted(hook['name'])} is skipped: {objection}"
                self._skipped.setdefault(hook["event"], []).append(warning)
            else:
                self._ready.setdefault(hook["event"], []).append(hook)

    def foresee(self, plan: Plan, workflow: Workflow, awaits_person: AwaitsPerson | None) -> Plan:
        """The plan with the hooks that it would fire, and with a question if one is for a completion."""
        plan, events = self._annotated(plan, workflow, awaits_person)
        completions = [event for event in events if event.name in (SECTION_COMPLETED, PROJECT_COMPLETED)]
        if not completions:
            return plan
        warnings = [self._consequence(event) for event in completions]
        question = f"Proceed, and fire {_listed(self._names(completions))}?"
        last = plan.steps[-1]
        last = last._replace(
            warnings=(*last.warnings, *warnings), confirmation=f"{last.confirmation} {question}".lstrip()
        )
        return replace(plan, steps=(*plan.steps[:-1], last), hook_question=question)

    def fire(
        self,
        plan: Plan,
        workflow: Workflow,
        awaits_person: AwaitsPerson | None,
        now: datetime,
        dispatch: Callable[[Iterable[Job]], None] | None,
    ) -> Plan:
        """Fires a saved plan's hooks. Without `dispatch` this waits, and failures join its notices."""
        plan, events = self._annotated(plan, workflow, awaits_person)
        if not events:
            return plan
        jobs = (job for one in events for job in self.jobs(payload_of(one, plan.snapshot, self._root, now)))
        if dispatch:
            dispatch(jobs)
            return plan
        return plan.with_notices(result.message for result in run_now(jobs) if not result.ok)

    def jobs(self, payload: Payload) -> list[Job]:
        hooks = self._ready.get(payload["event"], ())
        return [Job(hook, payload, [*self._chain, self._link(hook)]) for hook in hooks]

    def skipped(self, event: str) -> Sequence[str]:
        """A warning for each hook of the event that may not run."""
        return self._skipped.get(event, ())

    def _annotated(
        self, plan: Plan, workflow: Workflow, awaits_person: AwaitsPerson | None
    ) -> tuple[Plan, list[Event]]:
        """The plan with its hooks named, and the events for which one may run."""
        if not (self._ready or self._skipped):
            return plan, []
        wanted = (self._ready.keys() | self._skipped.keys()) - self._replayed
        events = events_of(plan, workflow, wanted, awaits_person)
        skipped = [line for name in dict.fromkeys(one.name for one in events) for line in self.skipped(name)]
        events = [event for event in events if event.name in self._ready]
        return replace(plan, hooks=self._names(events), skipped_hooks=tuple(skipped)), events

    def _objection(self, hook: Hook, is_trusted: bool) -> str:
        if self._is_in_doubt:
            return "the project's config.yaml, which may switch it off, cannot be read."
        if not is_trusted:
            return f"it is not trusted. {HOW_TO_TRUST}"
        if self._link(hook) in self._chain:
            return "it made this change itself, and would go round for ever."
        if len(self._chain) >= _LONGEST_CHAIN:
            return f"{_LONGEST_CHAIN} hooks have set each other off already."
        return ""

    def _link(self, hook: Hook) -> str:
        return f"{self._root}:{hook['name']}"

    def _names(self, events: Iterable[Event]) -> tuple[str, ...]:
        names = dict.fromkeys(event.name for event in events)
        return tuple(hook["name"] for name in names for hook in self._ready[name])

    def _consequence(self, event: Event) -> str:
        what = quoted(event.subject.name) if isinstance(event.subject, Section) else "the project"
        return f"This completes {what}, which fires {_listed(self._names([event]))}."


def run_now(jobs: Iterable[Job]) -> list[HookResult]:
    """Runs the jobs in order. An async hook is only started, and has a result only if that fails."""
    # Imported here: they bring subprocess, which a change that fires nothing does not need.
    from steroids_tui.project.hooks.delivery import deliver, record
    from steroids_tui.project.hooks.dispatcher import Dispatcher

    batch = list(jobs)
    results: list[HookResult] = []
    if background := [job for job in batch if job.hook.get("async")]:
        dispatcher = Dispatcher(results.append)
        dispatcher.submit(background)
        dispatcher.close()
    ended = [result for result in results if not result.ok]
    waiting = deque(job for job in batch if not job.hook.get("async"))
    try:
        while waiting:
            ended.append(deliver(waiting[0]))
            waiting.popleft()
    except KeyboardInterrupt:
        # The change is saved by now, and must not look as if it were the thing that was interrupted.
        ended += [record(job, Ending(False, "was cancelled by Ctrl+C")) for job in waiting]
    return ended


def _listed(names: Sequence[str]) -> str:
    if len(names) > _LISTED:
        return counted(len(names), "hook")
    noun = "hooks" if len(names) > 1 else "hook"
    return f"the {noun} {', '.join(map(quoted, names))}"


def _says_yes(text: str) -> bool:
    return text.strip().lower() not in ("", "0", "false", "no", "off")


def _inherited_chain() -> list[str]:
    try:
        return [str(link) for link in json.loads(os.environ.get(CHAIN_VARIABLE, "[]"))]
    except (ValueError, TypeError):
        return []
