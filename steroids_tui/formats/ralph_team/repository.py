"""Where a ticket's issue, pull request and branch are."""

import re
from functools import lru_cache
from pathlib import Path

from steroids_tui.formats.ralph_team.locations import role_spellings
from steroids_tui.formats.ralph_team.tickets import Ticket
from steroids_tui.formats.ralph_team.values import Fields, fields_of, line_of
from steroids_tui.model.diffs import WorkPlace
from steroids_tui.system.git import GitError, NoRepository, git_answer, git_output
from steroids_tui.system.reading import Stamp, stamp_of

_REMOTE = re.compile(r"(?:([a-z+]+)://)?(?:.*@)?([\w.-]+)(?(1)(:\d+)?/|:/?)([\w.~-]+/[^?#\s]+)(?:[?#].*)?")
_OWNER_AND_NAME = re.compile(r"[\w.-]+/[\w.-]+")
_LONGEST_ADDRESS = 2000


def web_address(remote: str) -> str:
    """The page of a git remote, without user or password. Empty for a local one."""
    parts = _REMOTE.fullmatch(remote.strip()) if len(remote) < _LONGEST_ADDRESS else None
    if not parts or parts[1] == "file":
        return ""
    scheme, host, port, path = parts.groups()
    start = f"{scheme}://{host}{port or ''}" if scheme in ("http", "https") else f"https://{host}"
    return f"{start}/{path.rstrip('/').removesuffix('.git')}"


def repository_address(root: Path, config: Fields, role: str) -> str:
    """The web address of the role's repository: from the config, else from the git remote.

    Empty if neither says.
    """
    repos = fields_of(config.get("repos"))
    names = [line_of(repos[name]) for name in role_spellings(role) if repos.get(name)]
    if not names and len(shared := set(map(line_of, repos.values()))) == 1:
        names = list(shared)
    board = "/".join(web_address(line_of(config.get("project_url"))).split("/")[:3]) or "https://github.com"
    remotes = [f"{board}/{name}" if _OWNER_AND_NAME.fullmatch(name) else name for name in names]
    addresses = filter(None, map(web_address, (*remotes, line_of(config.get("repo_url")))))
    try:
        return next(addresses, "") or _origin(root, stamp_of(root / ".git" / "config"))
    except GitError:
        return ""  # A ticket is worth showing without its links.


def work_place(root: Path, ticket: Ticket) -> WorkPlace:
    """The ticket's recorded branch, or else one named by the team's convention; here or on the remote."""
    conventional = f"agent/*/issue-{ticket.number}" if ticket.number.isdigit() else ""
    branch = _branch(root, ticket.branch) or _branch(root, conventional) or ticket.branch
    return WorkPlace(
        branch=branch, base=_branch(root, line_of(ticket.brief.get("base_branch"))), is_only_place=True
    )


def _branch(root: Path, pattern: str) -> str:
    if not pattern:
        return ""
    patterns = (f"refs/heads/{pattern}", f"refs/remotes/*/{pattern}")
    try:
        return git_output(root, "for-each-ref", "--count=1", "--format=%(refname:short)", *patterns).strip()
    except NoRepository:
        return ""


@lru_cache(maxsize=8)
def _origin(root: Path, config_stamp: Stamp) -> str:
    return web_address(git_answer(root, "config", "--get", "remote.origin.url") or "")
