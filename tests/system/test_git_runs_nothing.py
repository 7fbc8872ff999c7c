"""Each program is first shown to run under plain git, so that its silence afterwards means something."""

import os
import pty
import subprocess

import pytest

from steroids_tui.model.diffs import WorkPlace
from steroids_tui.project.task_work import task_work, working_tree
from tests.repository import Repository, script

NOT_UTF8 = os.fsdecode(b"\xff")
CASES = {
    "external diff": ("diff.external", "", ["diff"]),
    "diff driver": ("diff.odd.command", "diff=odd", ["diff"]),
    "textconv": ("diff.odd.textconv", "diff=odd", ["show", "HEAD^"]),
    "clean filter": ("filter.odd.clean", "filter=odd", ["diff"]),
    "process filter": ("filter.odd.process", "filter=odd", ["diff"]),
    "filter with = in its name": ("filter.a=b.c.clean", "filter=a=b.c", ["diff"]),
    "filter whose name is not UTF-8": (f"filter.{NOT_UTF8}.clean", f"filter={NOT_UTF8}", ["diff"]),
    "fsmonitor": ("core.fsmonitor", "", ["status"]),
    "pager": ("core.pager", "", ["--paginate", "log"]),
    "gpg": ("gpg.program", "", ["log", "signed"]),
    "merge driver": ("merge.odd.driver", "merge=odd", ["show", "-m", "--first-parent"]),
}


def merged_and_signed(repository):
    lines = "\n" * 9
    repository.commit("Start", {"code.py": f"a{lines}z\n"})
    repository.git("checkout", "-q", "-b", "side")
    repository.commit("Side, task-1", {"code.py": f"b{lines}z\n"})
    repository.git("checkout", "-q", "main")
    repository.commit("Main, task-1", {"code.py": f"a{lines}y\n"})
    repository.git("merge", "-q", "side", "-m", "Merge")
    header, message = repository.git("cat-file", "commit", "side").split("\n\n")
    signature = "gpgsig -----BEGIN PGP SIGNATURE-----\n \n AA\n -----END PGP SIGNATURE-----"
    repository.write({".git/signed": f"{header}\n{signature}\n\n{message}\n", "code.py": "uncommitted\n"})
    repository.git("branch", "signed", repository.git("hash-object", "-w", "-t", "commit", ".git/signed"))


def git_on_a_terminal(root, arguments):
    """Git starts a pager only there."""
    ours, theirs = pty.openpty()
    try:
        subprocess.run(["git", *arguments], cwd=root, stdout=theirs, stderr=subprocess.DEVNULL, timeout=20)
    finally:
        os.close(ours)
        os.close(theirs)


@pytest.mark.parametrize(("key", "attribute", "plain"), CASES.values(), ids=CASES)
def test_a_program_in_the_repositorys_configuration_is_never_run(files, tmp_path, key, attribute, plain):
    repository, marker = Repository(files.root), tmp_path / "ran"
    merged_and_signed(repository)
    repository.git("config", key, script(tmp_path / "program", f"touch '{marker}'"))
    repository.git("config", "log.showSignature", "true")
    if key.startswith("merge."):
        repository.git("config", "log.diffMerges", "remerge")
    repository.write({".git/info/attributes": os.fsencode(f"*.py {attribute}\n")})
    if key == "core.pager":
        git_on_a_terminal(files.root, plain)
    else:
        repository.git(*plain, check=False)
    assert marker.exists()
    marker.unlink()

    places = (WorkPlace(("HEAD",)), WorkPlace(branch="main", base="side"), WorkPlace(worktree=files.root))
    works = [working_tree(files.root), *(task_work(files.root, "task-1", place) for place in places)]

    assert not marker.exists()
    assert all(work.patches and all(patch.files for patch in work.patches) for work in works)
