"""Finding a task's work in git: its whole change, what is new since its last review, or its commits."""

import os
from collections.abc import Sequence
from pathlib import Path

from steroids_tui.model.diffs import (
    UNCOMMITTED,
    Commit,
    DiffScope,
    FileDiff,
    Patch,
    Work,
    WorkPlace,
    WorkQuery,
    id_search_text,
    is_everyday_id,
    names_task,
    short_commit,
)
from steroids_tui.model.text import counted
from steroids_tui.model.times import LONG_AGO
from steroids_tui.project.git_diffs import Diffs, steps_of
from steroids_tui.system.git import GitError, NoRepository, find_commit, git_answer, is_repository
from steroids_tui.system.reading import stamp_of

_MOST_COMMITS = 30
_EVERY_REF = ("--exclude=refs/stash", "--exclude=refs/steroids/*", "--all")
_NO_GIT = Work(
    (),
    "There is no diff: this is not a git repository, or git 2.31 or later is missing.",
    False,
    is_unknown=True,
)
_DEEPEN = "`git fetch --unshallow` brings the rest."
_SUPERSEDED = "superseded by"
_WHOLE = "so this is the whole change."


def task_work(
    root: Path, task_id: str, place: WorkPlace, query: WorkQuery | None = None, own_files: Sequence[str] = ()
) -> Work:
    """The task's worktree or branch if it has one, else the commits that name it.

    If git fails, the remark says so.
    """
    query = query or WorkQuery()
    try:
        diffs = Diffs(root, query.context, own_files)
        work = _Finder(diffs, task_id, place, query).work()
        diffs.mark_generated([*work.net, *(file for patch in work.shown_patches for file in patch.files)])
    except GitError as error:
        return unknown_work(error)
    return work


def working_tree(root: Path, context: int = 3) -> Work:
    """The uncommitted changes. If git fails, the remark says so."""
    try:
        diffs = Diffs(root, context)
        files = diffs.uncommitted()
    except NoRepository:
        return _NO_GIT
    except GitError as error:
        return Work((), f"git cannot compare the working tree. {error.message}", is_unknown=True)
    if not files:
        return Work((), "The working tree has no uncommitted changes.", folder=diffs.top)
    remark = "This is the working tree. These changes may belong to any task, or to none."
    return Work((Patch("Uncommitted changes", files),), remark, folder=diffs.top)


def work_stamp(root: Path, folder: Path | None) -> object:
    """Moves with every ref, and with every edit in the checkout that has some work."""
    try:
        diffs = Diffs(root).of_worktree(folder) if folder else Diffs(root)
        edits = [(path, stamp_of(diffs.top / path)) for path in diffs.dirty_paths()] if folder else []
        return diffs.ask("rev-parse", "--revs-only", "--all", "HEAD"), edits
    except GitError as error:
        return error.message


def unknown_work(error: GitError) -> Work:
    """What to show in place of a task's work when git has failed."""
    if isinstance(error, NoRepository):
        return _NO_GIT
    remark = f"git cannot read the history, so this task's work is not known. {error.message}"
    return Work((), remark, is_unknown=True)


class _Finder:
    """Answers one query about one task. Raises GitError."""

    def __init__(self, diffs: Diffs, task_id: str, place: WorkPlace, query: WorkQuery) -> None:
        self._diffs, self._task_id, self._place, self._query = diffs, task_id, place, query
        self._remarks: list[str] = []

    def work(self) -> Work:
        work = self._find()
        return work._replace(remark=" ".join(self._remarks))

    def _find(self) -> Work:
        place = self._place
        # In a folder that is a worktree no longer, git would answer for the project around it.
        worktree = place.worktree if place.worktree and os.path.exists(place.worktree / ".git") else None
        # A branch that was made elsewhere may only have been fetched.
        tip = self._commit(place.branch) or self._commit(
            place.branch and f"refs/remotes/origin/{place.branch}"
        )
        if (worktree or tip) and (work := self._of_branch(worktree, tip)):
            return work
        # Where a format records a branch, a message with the same small number is about something else.
        has_place = place.branch or place.worktree
        by_message = not (place.is_only_place or (has_place and is_everyday_id(self._task_id)))
        if not by_message and not place.commits:
            return self._why_none(worktree, tip)
        commits = self._marked(self._naming(*_EVERY_REF)) if by_message else []
        known = {commit.id for commit in commits}
        if recorded := [
            one for one in dict.fromkeys(map(self._commit, place.commits)) if one and one not in known
        ]:
            commits += self._diffs.log("--no-walk=unsorted", *recorded)
            commits.sort(key=lambda commit: commit.committed or LONG_AGO)
        if not commits:
            self._remarks.append(
                "No commit names this task's id in its message."
                if by_message
                else f"Its commit {short_commit(place.commits[0])} is not in this repository."
            )
            self._remarks += [f"This is a shallow clone: {_DEEPEN}"] if self._diffs.is_shallow else []
        work = self._of_commits(commits)._replace(folder=self._diffs.top)
        return self._with_uncommitted(work) if by_message and self._query.with_uncommitted else work

    def _of_branch(self, worktree: Path | None, tip: str) -> Work | None:
        """What a worktree or a branch has changed since it left its base. None if nothing."""
        place, diffs = self._place, self._diffs
        base = self._commit(place.base)
        bases = [one for one in (base, self._commit(place.start)) if one] or [self._commit("HEAD")]
        # A worktree whose link to the repository is broken leaves the branch to go by.
        head = worktree and _head_of(worktree)
        for one in filter(None, bases):
            if worktree and head and (start := self._merge_base(one, head)):
                own = diffs.of_worktree(worktree)
                if files := own.uncommitted(start):
                    dirty = set(own.dirty_paths())
                    for file in files:
                        file.remarks += (
                            [UNCOMMITTED] if file.path in dirty and "untracked" not in file.remarks else []
                        )
                    work = self._of_range(whole := Patch("The task's worktree", files), start, head, one)
                    if dirty and work.patches != (whole,):
                        work = work._replace(uncommitted=Patch("Not committed", own.uncommitted()))
                    return work._replace(folder=worktree)
            if tip and (start := self._merge_base(one, tip)) and (files := diffs.between(start, tip)):
                return self._of_range(Patch(f"Branch {place.branch}", files, commit=tip), start, tip, one)
        target = base or self._commit("HEAD")
        merge = tip and target and self._merge_of(tip, target)
        return self._of_commits(diffs.log("--no-walk", merge))._replace(folder=diffs.top) if merge else None

    def _of_range(self, whole: Patch, start: str, end: str, base: str) -> Work:
        diffs, patches = self._diffs, (whole,)
        every = diffs.log("--date-order", f"{start}..{end}")
        commits = [commit for commit in every if len(commit.parents) < 2]
        behind = 0 if start == base else int(diffs.ask("rev-list", "--count", f"{end}..{base}", "--"))
        work = Work(patches, "", True, whole.files, tuple(commits), end, self._place.base or "HEAD", behind)
        if self._query.scope is DiffScope.COMMITS and commits:
            if merges := len(every) - len(commits):
                self._remarks.append(
                    f"Not shown: {counted(merges, 'merge')}. The whole change has their effect."
                )
            return work._replace(patches=self._one_by_one(commits))
        if self._query.scope is DiffScope.SINCE_REVIEW and (seen := self._reviewed(every)):
            earlier = self._merge_base(base, seen) or start
            if earlier in (start, seen):
                return work._replace(patches=self._since(seen, end, diffs.between(seen, end)))
            files = diffs.between_rounds([(earlier, seen)], [(start, end)])
            return work._replace(patches=self._since(seen, end, files))
        return work

    def _of_commits(self, found: Sequence[Commit]) -> Work:
        diffs, scope = self._diffs, self._query.scope
        head = next((one.id for one in reversed(found) if not _is_superseded(one)), "")
        if cut_off := [commit for commit in found if diffs.is_cut_off(commit)]:
            self._remarks.append(
                f"This shallow clone's history ends at {_names(cut_off)}, "
                f"so what that commit changed is not known. {_DEEPEN}"
            )
        found = [commit for commit in found if commit not in cut_off]
        commits = [commit for commit in found if not _is_superseded(commit)]
        if scope is not DiffScope.COMMITS:
            self._remarks += (
                f"{short_commit(one.id)} is {one.remark}{', and left out' if _is_superseded(one) else ''}."
                for one in found
                if one.remark
            )
        work = Work(commits=tuple(commits), head=head, is_unknown=bool(cut_off and not commits))
        if not commits:
            return work
        try:
            whole = self._together(commits)
        except GitError:
            patches = self._one_by_one(found)
            return work._replace(patches=patches, net=[file for patch in patches for file in patch.files])
        work = work._replace(patches=(whole,), net=whole.files)
        if scope is DiffScope.COMMITS:
            return work._replace(patches=self._one_by_one(found))
        if scope is DiffScope.SINCE_REVIEW and (seen := self._reviewed(commits)):
            return work._replace(patches=self._since(seen, head, self._after(seen, commits)))
        return work

    def _together(self, commits: Sequence[Commit]) -> Patch:
        if len(commits) == 1:
            return self._diffs.of_commit(commits[0])._replace(remark="")
        return Patch(counted(len(commits), "commit"), self._diffs.of_commits(commits), commit=commits[-1].id)

    def _after(self, seen: str, commits: Sequence[Commit]) -> list[FileDiff]:
        """What the commits change beyond the work at `seen`, which may have been rewritten since."""
        if seen in (ids := [commit.id for commit in commits]):
            later = commits[ids.index(seen) + 1 :]
            return self._together(later).files if later else []
        if self._place.is_only_place:
            earlier = [(self._merge_base(seen, commits[0].id), seen)]
        else:
            earlier = steps_of(self._naming(seen))
        return self._diffs.between_rounds(earlier, steps_of(commits))

    def _since(self, seen: str, head: str, files: list[FileDiff]) -> tuple[Patch, ...]:
        if not files:
            self._remarks.append(f"No commit has changed anything since {short_commit(seen)} was reviewed.")
        return (Patch(f"Since {short_commit(seen)}", files, commit=head),) if files else ()

    def _reviewed(self, commits: Sequence[Commit]) -> str:
        """The commit that was last reviewed. If that is not known, a remark says why."""
        review = self._query.last_review
        if review is None:
            self._remarks.append(f"It has not been sent back before, {_WHOLE}")
        elif review.commit and (seen := self._commit(review.commit)):
            return seen
        elif review.commit:
            self._remarks.append(
                f"git no longer has {short_commit(review.commit)}, which was reviewed, {_WHOLE}"
            )
        elif older := [
            one for one in commits if review.time and one.committed and one.committed <= review.time
        ]:
            return older[-1].id
        else:
            self._remarks.append(f"None of its commits is older than the last review, {_WHOLE}")
        return ""

    def _one_by_one(self, commits: Sequence[Commit]) -> tuple[Patch, ...]:
        patches, failure = [], None
        for commit in commits[-_MOST_COMMITS:]:
            try:
                patches.append(self._diffs.of_commit(commit))
            except GitError as error:
                failure = failure or error
        if failure and not patches:
            raise failure
        if missing := len(commits) - len(patches):
            self._remarks.append(f"Not shown: {counted(missing, 'more commit')}.")
        self._remarks += [failure.message] if failure else []
        return tuple(patches)

    def _with_uncommitted(self, work: Work) -> Work:
        """The work, with the working tree's edits to the same files. Other edits are only counted."""
        dirty = self._diffs.dirty_paths()
        paths = {file.path for file in work.net}

        def is_own(path: str) -> bool:
            return path in paths or any(str(folder) in paths for folder in Path(path).parents)

        own = (
            [file for file in self._diffs.uncommitted() if is_own(file.path)]
            if any(map(is_own, dirty))
            else []
        )
        patch = Patch("Not committed", own, remark="edits to the same files, which may be anybody's")
        others = sum(not is_own(path) for path in dirty)
        return work._replace(uncommitted=patch if own else None, other_uncommitted=others)

    def _naming(self, *revisions: str) -> list[Commit]:
        search = ("--fixed-strings", "--regexp-ignore-case", f"--grep={id_search_text(self._task_id)}")
        commits = self._diffs.log("--date-order", "--no-merges", *search, *revisions)
        return [commit for commit in commits if names_task(commit.message, self._task_id)]

    def _marked(self, commits: list[Commit]) -> list[Commit]:
        """The commits, with a remark on each that is superseded or that the checked-out branch lacks."""
        if not commits:
            return []
        ids = [commit.id for commit in commits]
        elsewhere = set(self._diffs.ask("rev-list", "--ignore-missing", *ids, "--not", "HEAD", "--").split())
        if not elsewhere:
            return commits
        not_local = set(self._diffs.ask("rev-list", *ids, "--not", "--branches", "--").split())
        ranked = sorted(commits, key=lambda one: (one.id not in elsewhere, one.id not in not_local))

        def remark(commit: Commit) -> str:
            for other in reversed(ranked[ranked.index(commit) + 1 :]):
                # Amending, rebasing and picking all keep the author's date, and mostly the subject.
                is_twin = other.authored == commit.authored or other.subject == commit.subject
                if is_twin and self._merge_base(commit.id, other.id) not in (commit.id, other.id):
                    return f"{_SUPERSEDED} {short_commit(other.id)}"
            return "not on the checked-out branch"

        return [one._replace(remark=remark(one)) if one.id in elsewhere else one for one in commits]

    def _merge_of(self, tip: str, base: str) -> str:
        """The merge that took a branch in, which shows its work once it differs from its base no longer."""
        merges = self._diffs.ask(
            "rev-list", "--merges", "--parents", "--ancestry-path", f"{tip}..{base}", "--"
        )
        for commit, _, *merged in map(str.split, reversed(merges.splitlines())):
            if tip in merged:
                return commit
        return ""

    def _why_none(self, worktree: Path | None, tip: str) -> Work:
        place, is_unknown = self._place, True
        base = self._commit(place.base) or self._commit("HEAD")
        if worktree and not _head_of(worktree):
            why = f"git cannot read the task's worktree, {worktree}."
        elif tip and base and not self._merge_base(base, tip):
            advice = f" This is a shallow clone: {_DEEPEN}" if self._diffs.is_shallow else ""
            why = f"Where the branch {place.branch} began is not known, and so neither is its work.{advice}"
        elif worktree or tip:
            why, is_unknown = (
                f"The task's {'worktree' if worktree else 'branch'} has no changes of its own.",
                False,
            )
        elif place.branch:
            why = f"The task's branch, {place.branch}, is not in this repository."
        else:
            why, is_unknown = "The task has no worktree and no branch.", False
        self._remarks.append(why)
        return Work(head=tip, folder=worktree, is_unknown=is_unknown)

    def _commit(self, name: str) -> str:
        return (name and find_commit(self._diffs.top, name)) or ""

    def _merge_base(self, one: str, other: str) -> str:
        return git_answer(self._diffs.top, "merge-base", one, other) or ""


def _head_of(worktree: Path) -> str | None:
    return find_commit(worktree, "HEAD") if is_repository(worktree) else None


def _is_superseded(commit: Commit) -> bool:
    return commit.remark.startswith(_SUPERSEDED)


def _names(commits: Sequence[Commit]) -> str:
    return ", ".join(short_commit(commit.id) for commit in commits)
