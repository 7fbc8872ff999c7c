"""A task's own branch, how far it is from being merged, and what the checks said of it."""

import re
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

BRANCH_PREFIX = "steroids/"
# How the history entry of an approval begins that does not complete its task yet.
APPROVED_NOT_MERGED = "Approved, not merged."
APPROVED_BY_MODEL = "Approved by the model; a person must approve it too."


class WorkState(StrEnum):
    OPEN = "open"
    # Approved, and not merged yet.
    APPROVED = "approved"
    # Approved, but a person must clear the way.
    BLOCKED = "blocked"
    MERGED = "merged"
    DISCARDED = "discarded"
    REVERTED = "reverted"


class TaskWork(NamedTuple):
    branch: str
    # The branch that it is merged into, and the commit there that it builds on.
    target: str = ""
    base: str = ""
    # The commit that was last handed in: all that an approval covers. Empty takes the branch as it stands.
    head: str = ""
    state: WorkState = WorkState.OPEN
    # Why it is blocked.
    reason: str = ""
    merged_as: str = ""
    # As an actor's signature.
    approved_by: str = ""
    # How often a merge has sent it back to the coder.
    failed_merges: int = 0

    @property
    def is_unmerged(self) -> bool:
        return self.state is WorkState.OPEN or self.is_approved

    @property
    def is_approved(self) -> bool:
        """Whether it is approved and not merged."""
        return self.state in (WorkState.APPROVED, WorkState.BLOCKED)

    @property
    def summary(self) -> str:
        """Its state in a few words."""
        if self.state is WorkState.MERGED:
            return f"merged as {self.merged_as[:7]}"
        words = {
            WorkState.OPEN: "on its branch",
            WorkState.APPROVED: "approved, not merged",
            WorkState.BLOCKED: "merge blocked",
        }
        return words.get(self.state, self.state.value)

    def reopened(self) -> "TaskWork":
        return self._replace(state=WorkState.OPEN, reason="", approved_by="")

    def json_fields(self) -> dict[str, object]:
        """As files, commands and hooks spell it."""
        return {
            "branch": self.branch,
            "target": self.target or None,
            "base": self.base or None,
            "head": self.head or None,
            "state": self.state.value,
            "reason": self.reason or None,
            "mergedAs": self.merged_as or None,
            "approvedBy": self.approved_by or None,
            "failedMerges": self.failed_merges,
        }


class CheckResult(NamedTuple):
    name: str
    passed: bool
    seconds: float = 0.0


def checks_summary(checks: Sequence[CheckResult]) -> str:
    """Such as "tests passed (3 s), lint failed (0.4 s)"."""
    return ", ".join(
        f"{one.name} {'passed' if one.passed else 'failed'} ({one.seconds:g} s)" for one in checks
    )


def discarded_ref(branch: str) -> str:
    """Where git keeps a task's branch once it has been removed unmerged."""
    return f"refs/steroids/discarded/{branch.removeprefix(BRANCH_PREFIX)}"


def worktree_name(branch: str) -> str | None:
    """The name of a branch's folder. None for a branch that this program would not make."""
    name = branch.removeprefix(BRANCH_PREFIX)
    return name if name != branch and re.fullmatch("[a-z0-9][a-z0-9-]*", name) else None


def files_in_the_way(work: TaskWork) -> str:
    """The person's uncommitted files that block a merge, as its reason lists them."""
    return work.reason.partition(" are in the way: ")[2].removesuffix(". Commit or move them.")
