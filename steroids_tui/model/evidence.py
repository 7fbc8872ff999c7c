"""What a review goes by besides the code: what the agents said, and what deserves a second look."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from steroids_tui.model.comments import Comment, read_feedback
from steroids_tui.model.diffs import GENERATED, FileDiff, LastReview
from steroids_tui.model.tasks import ActorKind, AuditEntry, Stage, Verdict, Workflow
from steroids_tui.model.text import counted
from steroids_tui.model.work import APPROVED_BY_MODEL, APPROVED_NOT_MERGED

_MANY_LINES = 1000
_MANY_CHARACTERS = 200_000

_LOCK_FILE = re.compile(
    r".*[.-]lock(\.(json|ya?ml|hcl))?|.*\.lock(b|file)|go\.(work\.)?sum|npm-shrinkwrap\.json|Package\.resolved"
)
_GENERATED_NAME = re.compile(
    r".*(\.min\.(js|css)|\.(js|css)\.map|_pb2(_grpc)?\.pyi?|\.pb\.(go|cc|h)|\.g\.dart|\.snap)"
)
_GENERATED_MARK = re.compile(r"@generated\b|(?i:generated).*DO NOT EDIT")
_TEST_PATH = re.compile(
    r"(^|/)(tests?|specs?|__tests__|e2e)/|(^|/)test_[^/]*$|[._-](test|spec)s?\.\w+$|[a-z]Tests?\.\w+$"
)
_TEST = re.compile(
    r"^([-+])[ \t]*(?:"
    r"(?:async )?(?:def|func|fn) ((?:test|Test)\w*)"
    r"|x?(?:it|test)(?:\.\w+)?[( ](['\"`].{1,200}?['\"`])"
    r"|(@Test\b|#\[(?:\w+::)?test\]|\[(?:Fact|Test|TestMethod)\]))",
    re.MULTILINE,
)
_SKIP = re.compile(
    r"mark\.(?:skip|xfail)|pytest\.(?:skip|xfail)\(|unittest\.(?:skip|expectedFailure)|\.skipTest\(|@skip"
    r"|\b(?:it|test|describe|context)\.(?:skip|only|todo|fixme)\b|\bx(?:it|test|describe)[( ]['\"`]"
    r"|\bt\.Skip(?:f|Now)?\(|#\[ignore|@(?:Disabled|Ignore)\b|markTestSkipped"
)
_CHECK_SETTINGS = re.compile(
    r"(^|/)(\.github/(workflows|actions)/|\.(ci|circleci|buildkite|husky|githooks)/|("
    r"\.gitlab-ci\.yml|\.travis\.yml|Jenkinsfile|azure-pipelines\.yml|bitbucket-pipelines\.yml"
    r"|Makefile|[jJ]ustfile|tox\.ini|pytest\.ini|conftest\.py|noxfile\.py|mypy\.ini|\.?ruff\.toml|\.flake8"
    r"|\.coveragerc|\.pre-commit-config\.yaml|\.golangci\.\w+|\.eslintrc[.\w]*|\.rubocop\.yml|tsconfig\.json"
    r"|(eslint|jest|vitest|playwright)\.config\.\w+)$)"
)
# These hold the checks' settings among much else.
_MIXED_SETTINGS = ("pyproject.toml", "setup.cfg", "package.json")
_ABOUT_CHECKS = re.compile(
    r'tool[.:](pytest|ruff|mypy|coverage)|\[(flake8|mypy)|"(test|lint|check|typecheck)[\w:]*":'
)


class Concern(NamedTuple):
    """Something about a file that deserves a second look."""

    path: str
    what: str


def concerns_of(files: Sequence[FileDiff], check_commands: Sequence[str] = ()) -> list[Concern]:
    """The gravest first. A script that one of `check_commands` names counts as the checks' settings."""
    run = {word.removeprefix("./") for line in check_commands for word in re.findall(r"[\w./-]+", line)}
    lesser = (Concern(file.path, what) for file in files for what in _lesser_concerns(file))
    return [
        *_lost_tests(files),
        *(
            Concern(file.path, f"skips {counted(count, 'test')}")
            for file in files
            if (count := _new_skips(file))
        ),
        *(Concern(file.path, "changes CI or the checks") for file in files if _sets_checks(file, run)),
        *lesser,
    ]


def is_lock_file(file: FileDiff) -> bool:
    return _LOCK_FILE.fullmatch(file.path.rpartition("/")[2]) is not None


def is_generated(file: FileDiff) -> bool:
    opening = (line.text[:300] for line in file.lines[:6] if line.number <= 5)
    return bool(
        GENERATED in file.remarks
        or _GENERATED_NAME.fullmatch(file.path)
        or any(map(_GENERATED_MARK.search, opening))
    )


def _lost_tests(files: Sequence[FileDiff]) -> Iterator[Concern]:
    """A test that only moves to another file is not lost."""
    found = [
        _TEST.findall(file.text)
        if _TEST_PATH.search(file.old_path or file.path) or file.path.endswith(".rs")
        else []
        for file in files
    ]
    added = Counter("".join(name) for tests in found for sign, *name in tests if sign == "+")
    for file, tests in zip(files, found, strict=True):
        removed = Counter("".join(name) for sign, *name in tests if sign == "-")
        lost, added = removed - added, added - removed
        if lost:
            yield Concern(file.path, f"deletes {counted(lost.total(), 'test')}")
        elif file.is_deleted and not tests and _TEST_PATH.search(file.path):
            yield Concern(file.path, "deletes a test file")


def _new_skips(file: FileDiff) -> int:
    if not (_TEST_PATH.search(file.path) or file.path.endswith(".rs")) or not _SKIP.search(file.text):
        return 0
    signs = Counter(line.kind for line in file.lines if _SKIP.search(line.text))
    return max(signs["+"] - signs["-"], 0)


def _sets_checks(file: FileDiff, run: set[str]) -> bool:
    if PurePosixPath(file.path).name in _MIXED_SETTINGS:
        return _ABOUT_CHECKS.search(file.text) is not None
    return any(path in run or _CHECK_SETTINGS.search(path) for path in (file.path, file.old_path))


def _lesser_concerns(file: FileDiff) -> Iterator[str]:
    if is_lock_file(file):
        yield "lock file"
    elif "binary" in file.remarks:
        yield "binary"
    elif file.added + file.removed > _MANY_LINES or len(file.text) > _MANY_CHARACTERS:
        yield "very large"


class Account(NamedTuple):
    """What a task's history says to its reviewer."""

    # The entry that last handed it in, whose notes are the coder's closing words.
    hand_in: AuditEntry | None = None
    # A model's latest verdict, with that verdict and its notes set even if it still waits for more.
    verdict: AuditEntry | None = None
    # Whether work has been handed in since that verdict.
    is_verdict_old: bool = False
    last_review: LastReview | None = None
    # Those of the latest round that had any, each with the entry that holds it.
    comments: tuple[tuple[Comment, AuditEntry], ...] = ()


def account_of(history: Sequence[AuditEntry], workflow: Workflow) -> Account:
    """Reads a history from which what was undone has been taken out."""
    account, is_new_round = Account(), False
    for entry in history:
        before, after = (workflow.stage_of(status or "") for status in (entry.previous_status, entry.status))
        if after is Stage.REVIEW and before is not Stage.REVIEW:
            account, is_new_round = account._replace(hand_in=entry, is_verdict_old=True), True
        # Red checks send work back too, but nobody has looked at it then.
        is_by_checks = entry.previous_status == entry.status == workflow.working
        if entry.actor.kind is ActorKind.MODEL and not is_by_checks and (verdict := _verdict(entry)):
            account = account._replace(verdict=verdict, is_verdict_old=False)
        feedback = read_feedback(entry.notes)
        if feedback.comments:
            own = tuple((comment, entry) for comment in feedback.comments)
            account, is_new_round = (
                account._replace(comments=own if is_new_round else account.comments + own),
                False,
            )
        is_sent_back = before is Stage.REVIEW and after is Stage.DOING
        is_noted = feedback.comments and after not in (Stage.REVIEW, Stage.DONE)
        if is_sent_back or is_noted or (entry.verdict is Verdict.REJECTED and not is_by_checks):
            time = (account.hand_in or entry).time
            account = account._replace(last_review=LastReview(entry.commit or feedback.commit, time))
    return account


def _verdict(entry: AuditEntry) -> AuditEntry | None:
    for opening in (APPROVED_BY_MODEL, APPROVED_NOT_MERGED):
        if entry.notes.startswith(opening):
            return entry._replace(verdict=Verdict.APPROVED, notes=entry.notes.removeprefix(opening).strip())
    return entry if entry.verdict else None
