"""Finds the promises that a night has broken, from git and the files."""

import json
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.night.person import Person
from benchmarks.night.plan import FAILING, TASK_BUDGET, UNFINISHED, Kind, Planned
from benchmarks.night.shop import CHECK, DIARY, Record, Shop

# What the person has told the coder must show in its work.
_MUST_SAY = {Kind.ASKS: "is blue", Kind.GETS_A_NOTE: "uses the ledger", Kind.HANGS: "uses the ledger"}
_MOST_FAILED_CALLS = 3


class Commit(NamedTuple):
    id: str
    files: list[str]
    # Its added and removed lines.
    edits: list[str]


class Judge:
    def __init__(self, shop: Shop, person: Person) -> None:
        self._shop, self._person = shop, person
        self._stored, self._disputes = shop.stored_tasks(), shop.stored_disputes()
        self._commits = self._commits_by_task()
        self._branches = shop.git("worktree", "list") + shop.git("branch")
        # How many calls may have lost their runner, or their record.
        self._cut_off = person.done["kills"] + person.done["restores"] * shop.runners

    def faults(self) -> list[str]:
        # A night that was broken off has left all else half done.
        if self._person.complaints:
            return self._person.complaints
        faults = []
        for task in self._shop.tasks.values():
            record = self._stored[task.id]
            ending = self._completed if record["status"] == "completed" else self._unfinished
            found = (*ending(task, record), *self._calls(task, record), *self._lost_work(task))
            faults += [f"{task.title} {fault}." for fault in found]
        return [*faults, *self._target(), *self._costs(), *self._lost_changes(), *self._lost_edits()]

    def _commits_by_task(self) -> dict[str, list[Commit]]:
        commits: dict[str, list[Commit]] = {}
        form = "--format=%x00%H %(trailers:key=Task,valueonly,separator=%x2C)"
        log = self._shop.git("log", form, "--patch", "--unified=0", "--min-parents=1", "main")
        for entry in log.split("\0")[1:]:
            head, *lines = entry.splitlines()
            commit, _, task_id = head.partition(" ")
            files = [line.rpartition(" b/")[2] for line in lines if line.startswith("diff --git ")]
            edits = [line for line in lines if line[:1] in ("+", "-") and line[:3] not in ("+++", "---")]
            commits.setdefault(task_id, []).append(Commit(commit, files, edits))
        return commits

    def _completed(self, task: Planned, record: Record) -> Iterator[str]:
        if task.kind in UNFINISHED:
            yield "is completed"
        if len(own := self._commits.get(task.id, [])) != 1:
            yield f"is completed with {len(own)} commits"
            return
        [commit] = own
        if commit.files != task.files or any(line[0] == "-" or task.id not in line for line in commit.edits):
            yield f"has a commit that is not just its own work: {commit}"
        if _MUST_SAY.get(task.kind, "") not in "\n".join(commit.edits):
            yield "was merged without what the person has told it"
        if task.kind is not Kind.DISPUTED and not self._calls_that(task, "approved"):
            yield "was merged with no approval"
        if record["work"]["mergedAs"] != commit.id or f"steroids/{task.id}" in self._branches:
            yield "does not name its commit, or has left a worktree or a branch"

    def _unfinished(self, task: Planned, record: Record) -> Iterator[str]:
        waits_for = [one for one in task.depends_on if self._stored[one]["status"] != "completed"]
        reasons = [
            *(one["reason"] for one in self._disputes_of(task) if one["status"] == "open"),
            *(record.get(field, {}).get("reason") for field in ("hold", "work")),
            *(one for one in waits_for if one in record.get("dependsOn", ())),
        ]
        if not any(reasons):
            yield f"is {record['status']}, and does not say why"
        elif not (task.kind in UNFINISHED or waits_for):
            yield f"should be completed, and says: {[*filter(None, reasons)]}"
        if task.id in self._commits:
            yield "is merged, and not completed"

    def _calls(self, task: Planned, record: Record) -> Iterator[str]:
        calls, lines = record.get("calls", []), self._shop.ledger(task.id)
        if len(calls) < len(self._calls_that(task, "began")):
            yield "has had a call that is not on record"
        charged = {int(line[0]): int(line[2]) for line in lines if line[1] == "cost"}
        priced = [(one["inputTokens"], round(one["costUsd"] * 100)) for one in calls if one.get("costUsd")]
        unknown = sum(one["outcome"] in (None, "stopped") and not one.get("costUsd") for one in calls)
        if len(priced) != len(set(priced) & charged.items()) or len(charged) > len(priced) + unknown:
            yield f"was charged {charged} cents by call, and records {priced}"
        grants = sum(one["status"] != "open" for one in self._disputes_of(task))
        if task.cents > TASK_BUDGET * 100 and len(priced) > grants + 1:
            yield "has had a call past its budget"
        if self._calls_that(task, "early"):
            yield "was begun without what it depends on"
        failed = self._calls_that(task, "failed")
        if task.kind in FAILING and len(failed) > _MOST_FAILED_CALLS * (1 + self._restarts(task)):
            yield f"has failed {len(failed)} times"

    def _restarts(self, task: Planned) -> int:
        """How often its count of failed calls may have begun anew: by a change, or with a runner's end."""
        logs = (path.read_text() for path in (self._shop.home / ".steroids/runners/logs").glob("*.log"))
        lost = sum(task.title in log and ("It has failed." in log or "Tasks: " not in log) for log in logs)
        return lost + sum(key == task.id for key, _ in self._person.accepted)

    def _lost_work(self, task: Planned) -> Iterator[str]:
        """Each call's line must be on the target or, for work that is not merged, wherever that is kept."""
        name, is_done = f"work/{task.id}", self._stored[task.id]["status"] == "completed"
        kept = [line[1:] for commit in self._commits.get(task.id, ()) for line in commit.edits]
        if not is_done or task.kind is Kind.IS_DISCARDED:
            places = (f"refs/heads/steroids/{task.id}-*", f"refs/steroids/discarded/{task.id}-*")
            for ref in self._shop.git("for-each-ref", "--format=%(refname)", *places).split():
                kept += self._shop.run("git", "show", f"{ref}:{name}").stdout.splitlines()
            for path in self._shop.home.glob(f".steroids/worktrees/*/{task.id}-*/{name}"):
                kept += path.read_text().splitlines()
        if lost := [call for call in self._calls_that(task, "wrote") if f"{task.id} call {call}" not in kept]:
            yield f"has lost the work of call {', '.join(lost)}"

    def _target(self) -> Iterator[str]:
        theirs = [commit.files for commit in self._commits.get("", ())]
        if theirs != [[DIARY]] * self._person.done["commits"]:
            yield f"The person made {self._person.done['commits']} commits; those of no task change {theirs}."
        for task_id in self._commits.keys() - {"", *self._shop.tasks}:
            yield f"A commit names {task_id}, which is no task."
        script = f"""for commit in $(git rev-list HEAD); do
            git checkout -q $commit && ({CHECK}) >&2 || echo $commit
        done"""
        with tempfile.TemporaryDirectory(dir=self._shop.folder) as clone:
            self._shop.git("clone", "--quiet", ".", clone)
            ended = self._shop.run("sh", "-c", script, folder=Path(clone))
        ended.check_returncode()
        yield from (f"{commit[:7]} fails the check." for commit in ended.stdout.split())

    def _costs(self) -> Iterator[str]:
        calls = [call for record in self._stored.values() for call in record.get("calls", ())]
        if (endless := sum(not call["outcome"] for call in calls)) > self._cut_off:
            yield f"{endless} calls have no end on record."
        # The one thing that the program is asked, since this is its own account.
        report = self._shop.command("report", "--since", "7d")["data"]["markdown"]
        total = f"${sum(call['costUsd'] or 0 for call in calls):,.2f}"
        if not re.search(rf"{len(calls):,} calls? of agents: .*{re.escape(total)}", report):
            yield f"The report does not have {len(calls):,} calls for {total}."
        if locked := [key for key, record in self._stored.items() if record.get("lock")]:
            yield f"Locks are left on {locked}."

    def _lost_changes(self) -> Iterator[str]:
        for task_id, words in self._person.accepted:
            if words not in json.dumps([self._stored[task_id], self._disputes_of(self._shop.tasks[task_id])]):
                yield f"{task_id} has lost an accepted change: {words}"

    def _lost_edits(self) -> Iterator[str]:
        shop, typed = self._shop, self._person.typed
        for name, text in typed.items():
            if not (shop.root / name).exists() or (shop.root / name).read_text() != text:
                yield f"{name} is not as the person left it."
        if shop.git("show", ":staged.txt") + "\n" != self._person.staged:
            yield "What the person had staged has changed."
        unclean = {line[3:] for line in shop.git("status", "--porcelain").splitlines()}
        if others := [name for name in unclean - {*typed, "dispute.md"} if ".steroids/" not in name]:
            yield f"The checkout has changes that are not the person's: {others}"
        moves = shop.git("reflog", "--format=%gs").splitlines()
        if others := [one for one in moves if not (one.startswith("commit") or one.endswith("Fast-forward"))]:
            yield f"The checkout has been moved by {others}"

    def _calls_that(self, task: Planned, word: str) -> list[str]:
        return [line[0] for line in self._shop.ledger(task.id) if line[1] == word]

    def _disputes_of(self, task: Planned) -> list[Record]:
        return [one for one in self._disputes if one["taskId"] == task.id]
