"""Telling whether git has put an earlier version of a file in its place."""

from pathlib import Path

from steroids_tui.files.git import filters_off, git_output


class TrackedFile:
    """Made at the moment that "earlier" refers to."""

    def __init__(self, root: Path, name: str) -> None:
        self._root, self._name = root, name
        # Its staged version, then the commits. None of them if git does not track it.
        self._known = self._ids(f":./{name}", "HEAD", "--branches", "--remotes")

    def was_put_back(self) -> bool:
        """As by a reset, a stash or a checkout. Committing the file as it is by now does not count."""
        if not self._known:
            return False
        root, name, (staged, *commits) = self._root, self._name, self._known
        # This goes by the file's stamp, so the same bytes from another writer are a difference.
        if git_output(root, "diff-files", "--quiet", "--", name, settings=filters_off(root)) is None:
            return False
        if not (present := self._ids(f":./{name}")):
            return False
        search = ("log", "-1", "--format=%H", "--no-patch", f"--find-object={present[0]}")
        return present == [staged] or bool(git_output(root, *search, *set(commits), "--", name))

    def _ids(self, *names: str) -> list[str]:
        return (git_output(self._root, "rev-parse", *names) or "").split()
