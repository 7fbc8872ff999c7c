"""The person of a night, who edits the checkout, triages, kills runners and starts new ones."""

import random
import re
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

import psutil

from benchmarks.night.plan import FAILING, Kind
from benchmarks.night.shop import DIARY, Record, Shop

_EDITED = ("edited.txt", "staged.txt", "untracked.txt", "ignored.txt")
_MERGES_TO_A_COMMIT = 6
_MERGES_TO_A_CHANGE = 5
_PACE = 0.2
# A night in which no agent is called for this long has hung.
_PATIENCE = 180


class Person:
    """Uses the commands and reads the files, as anybody could. The attributes are for the judge."""

    def __init__(self, shop: Shop, *, seed: int, kills: int) -> None:
        # What was last written in each of the person's files.
        self.typed: dict[str, str] = {}
        # For each change that a command has accepted: its task, and words that the state must have for it.
        self.accepted: list[tuple[str, str]] = []
        self.done: Counter[str] = Counter()
        # What went wrong before their eyes.
        self.complaints: list[str] = []
        self._shop, self._chance = shop, random.Random(seed)
        # Each kill comes once this many tasks have had a call.
        self._kills = sorted(self._chance.randrange(1, len(shop.tasks) * 4 // 5 + 2) for _ in range(kills))
        self._seen: set[str] = set()
        self._should_start = True
        clashing = (Kind.CLASHES, Kind.CLASHES_FOR_A_WHILE)
        for name in (*_EDITED, *(f"drafts/{one.id}" for one in shop.tasks.values() if one.kind in clashing)):
            self._type(name)
        shop.git("add", "staged.txt")
        self.staged = self.typed["staged.txt"]

    def stay_up(self) -> None:
        """Returns once no runner works, and none has anything to do."""
        calls, deadline = -1, 0.0
        try:
            while True:
                was_idle, tasks = not self._at_work(), self._shop.stored_tasks()
                self._edit(tasks)
                self._kill(tasks)
                self._attend_to_runners()
                self._triage(tasks)
                self._attend_to_agents()
                if self.complaints:
                    return
                if not self._start_runners(is_idle=was_idle) and was_idle and not self.complaints:
                    break
                if calls != (calls := sum(len(one.get("calls", ())) for one in tasks.values())):
                    deadline = time.monotonic() + _PATIENCE
                if time.monotonic() > deadline:
                    self.complaints.append(f"No agent has been called for {_PATIENCE} s.")
                time.sleep(self._chance.uniform(0, _PACE * 2))
        finally:
            if self._at_work():
                self._shop.command("runners", "stop", "--all")
        if self.done["kills"] or self.done["restores"]:
            self._shop.command("worktrees", "clean")

    def _type(self, name: str) -> None:
        line = f"The person's line at {len(self.typed.get(name, ''))}\n"
        with (self._shop.root / name).open("a") as file:
            file.write(line)
        self.typed[name] = self.typed.get(name, "") + line

    def _edit(self, tasks: dict[str, Record]) -> None:
        for name in _EDITED:
            self._type(name)
        merged = sum(one["status"] == "completed" for one in tasks.values())
        if merged >= (self.done["commits"] + 1) * _MERGES_TO_A_COMMIT:
            self._type(DIARY)
            # git refuses while a merge has the index, and the person then tries again.
            self.done["commits"] += not self._shop.run("git", "commit", "-m", "Diary", DIARY).returncode
        if merged >= (self.done["remarks"] + 1) * _MERGES_TO_A_CHANGE:
            key, words = self._chance.choice(list(tasks)), f"Remark {self.done['remarks']}."
            if self._chance.random() < 0.5:
                self._change("remarks", key, words, "tasks", "note", key, words)
            else:
                self._change("remarks", key, '"high"', "tasks", "update", key, "--priority", "high")

    def _change(self, what: str, task_id: str, words: str, *command: str) -> None:
        """A command may be refused, as when a runner is first. The person then tries again later."""
        if self._shop.command(*command)["success"]:
            self.accepted.append((task_id, words))
            self.done[what] += 1
            self._should_start = True

    def _triage(self, tasks: dict[str, Record]) -> None:
        for dispute in self._shop.stored_disputes():
            key = dispute["taskId"]
            if dispute["status"] != "open":
                continue
            kind, resolve = self._shop.tasks[key].kind, ("dispute", "resolve", dispute["id"])
            if kind is Kind.ASKS:
                self._change("answers", key, "Blue", *resolve, "--notes", "Blue")
            elif kind is Kind.OVERSPENDS:
                self._change("grants", key, "Go on", *resolve, "--decision", "retry", "--notes", "Go on")
            elif kind is Kind.DISPUTED:
                self._change("decisions", key, "Fine", *resolve, "--decision", "coder", "--notes", "Fine")
            elif kind is Kind.IS_DISCARDED:
                self._change("discards", key, "was discarded", "tasks", "discard", key)
                self._change("decisions", key, "Anew", *resolve, "--decision", "retry", "--notes", "Anew")
        for key, task in tasks.items():
            is_blocked = task.get("work", {}).get("state") == "blocked"
            if is_blocked and self._shop.tasks[key].kind is Kind.CLASHES_FOR_A_WHILE:
                if self.typed.pop(f"drafts/{key}", None):
                    (self._shop.root / "drafts" / key).unlink()
                self._change("merges", key, '"merged"', "tasks", "merge", key)

    def _attend_to_agents(self) -> None:
        """Some agents wait in the middle of a call, so that what the person does comes during it."""
        for waiting in sorted((self._shop.folder / "waiting").iterdir()):
            waiting.unlink()
            key, words = waiting.name, "Use the ledger"
            kind, sign = self._shop.tasks[key].kind, self._shop.folder / "signs" / key
            if kind is Kind.HANGS:
                self._change("interruptions", key, words, "tasks", "note", key, words, "--interrupt")
            elif kind is Kind.GETS_A_NOTE:
                self._change("notes", key, words, "tasks", "note", key, words)
                sign.touch()
            elif self._is_being_called(key):
                sign.touch()
                self._restore_after_a_reset()

    def _is_being_called(self, task_id: str) -> bool:
        return any(one.get("currentTask") == task_id for one, _ in self._at_work())

    def _restore_after_a_reset(self) -> None:
        """Follows the advice of the runners, which must all stop."""
        self._wait_until(lambda: not self._at_work(), "The runners have gone on after a reset.")
        errors = [one.get("error", "") for one in self._shop.stored_runners()]
        if not (names := re.findall(r"backup restore ([^`]+)`", " ".join(errors))):
            self.complaints.append(f"No runner has named a backup after the reset: {errors}")
        elif not (answer := self._shop.command("backup", "restore", names[-1]))["success"]:
            self.complaints.append(f"The backup was not restored: {answer}")
        (self._shop.folder / "signs/reset").unlink(missing_ok=True)
        self.done["restores"] += 1

    def _wait_until(self, is_so: Callable[[], bool], complaint: str) -> None:
        deadline = time.monotonic() + _PATIENCE
        while not is_so():
            if time.monotonic() > deadline:
                return self.complaints.append(complaint)
            time.sleep(_PACE / 4)
        return None

    def _at_work(self) -> list[tuple[Record, psutil.Process]]:
        """The night's own runners that have a process."""
        found = []
        for record in self._shop.stored_runners():
            with suppress(psutil.Error):
                process = psutil.Process(record["pid"])
                if "completedAt" not in record and process.environ().get("NIGHT") == str(self._shop.folder):
                    found.append((record, process))
        return found

    def _kill(self, tasks: dict[str, Record]) -> None:
        """Prefers a runner that merges, where a kill can do the most harm."""
        if not self._kills or sum("calls" in one for one in tasks.values()) < self._kills[0]:
            return
        if not (runners := self._at_work()):
            return
        weights = [5 if one.get("phase") == "merging" else 1 for one, _ in runners]
        [(record, process)] = self._chance.choices(runners, weights)
        with suppress(psutil.NoSuchProcess):
            process.kill()
            self._kills.pop(0)
            self.done.update(["kills", f"kills in {record.get('phase', 'idleness')}"])
            self._wait_until(lambda: process not in [one for _, one in self._at_work()], "It has survived.")
            self._shop.command("runners", "stop", record["id"])
            self._should_start = True

    def _attend_to_runners(self) -> None:
        for record in self._shop.stored_runners():
            if record.get("pause", {}).get("kind") == "budget" and not self.done["raised budgets"]:
                self._shop.command("config", "set", "runners.budget.day", "100000", "--global")
                self.done["raised budgets"] += 1
            if not (error := record.get("error")) or record["id"] in self._seen:
                continue
            self._seen.add(record["id"])
            self._should_start = True
            if "authentication_failed" in error:
                self.done["logins"] += 1
            elif found := re.search(r"Every call .* On .\S+ (t\d+)", error):
                # Where the runner cannot tell hopeless tasks from a broken agent, the person can.
                if self._shop.tasks[key := found[1]].kind in FAILING:
                    self._change("disputes", key, "Bad", "dispute", "create", key, "--reason", "Bad")
            elif not (self.done["restores"] and "backup restore" in error):
                self.complaints.append(f"A runner has failed: {error}")

    def _start_runners(self, *, is_idle: bool) -> bool:
        """Fills the free slots after anything has happened. Returns whether there may be work."""
        if not (self._should_start or is_idle):
            return False
        has_news, self._should_start = self._should_start, False
        if not (free := self._shop.runners - len(self._at_work())):
            return has_news
        answer = self._shop.command("runners", "start", "--detach", "--count", str(free))
        if not answer["success"] and answer["error"]["code"] not in ("NO_WORK", "NO_SLOT", "LOCKED"):
            self.complaints.append(f"No runner has started: {answer['error']}")
        return bool(answer["success"]) or has_news
