"""Granting and revoking trust in what a project would run or reach."""

from collections.abc import Callable, Iterable

from steroids_tui.model.errors import BrokenFile, NotPermitted, OutsideProject
from steroids_tui.model.snapshot import Snapshot
from steroids_tui.project import Project
from steroids_tui.system.grants import Claim, add_grants, grants_stamp, remove_grants


def waiting_claims(project: Project, load: Callable[[], Snapshot]) -> list[Claim]:
    """All that waits for trust. The tasks may lie behind the very link that waits, so they are optional."""
    try:
        snapshot = load()
    except (BrokenFile, OutsideProject):
        snapshot = None
    return project.trust.waiting(snapshot)


def is_recorded(project: Project) -> bool:
    """Whether trust was ever granted here, even in nothing. `runners wakeup --all` goes by that."""
    return grants_stamp(project.root) is not None


def grant(project: Project, shown: Iterable[Claim]) -> None:
    """Trusts just these. One whose setting has changed since it was shown goes on waiting."""
    project.require_writable()
    if not project.is_person:
        raise NotPermitted("Only a person can trust a project.", "Ask them to run `steroids-tui trust`.")
    add_grants(project.root, shown, even_if_none=True)


def revoke(project: Project) -> None:
    project.require_writable()
    remove_grants(project.root)
