"""The manual's walk through a first night, run as it is written."""

import re
import shlex
import shutil

from tests.conftest import ROOT
from tests.runner.repository import Repo
from tests.runner.stand_ins import edit, say, spend, stand_ins  # noqa: F401

TITLES = ["Feature 1: Sign up", "Feature 2: Log in", "Feature 3: Refunds"]


def test_the_commands_of_the_first_night_do_what_the_page_says(rig, files, cli, stand_ins):  # noqa: F811
    page = (ROOT / "docs/first-night.md").read_text()
    shutil.rmtree(files.folder, ignore_errors=True)
    (files.root / "SPEC.md").write_text(re.search(r"```markdown\n(.*?)```", page, re.DOTALL)[1])
    (files.root / "Makefile").write_text("test:\n\ttest -e SPEC.md\n")
    rig.commit_all()
    repo, work = Repo(rig, files, cli), [edit("{task}.txt", "Done\n"), spend(0.25), say("Done.")]
    stand_ins.script(coder=[work, work, [say("QUESTION: Where does the money go?")], work])

    printed = {}
    for line in "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).splitlines():
        program, *words = shlex.split(line)
        if program == "git":
            printed["git"] = repo.git(*words)
        else:
            ended = cli(*words)
            assert (program, ended.code) == ("steroids-tui", 0), (line, ended)
            printed[" ".join(words[:2])] = ended.out

    assert "Where does the money go?" in printed["report"] and "+Done" in printed["tasks diff"]
    assert [line.split(maxsplit=1)[1] for line in printed["git"].splitlines()] == [*TITLES[1::-1], "Start"]
    assert repo.subjects("HEAD") == [*TITLES, f'Revert "{TITLES[1]}"']
    assert files.column("status") == ["completed", "pending", "completed"]
    assert files.column("checks")[0][0]["passed"] and files.column("dependsOn")[1] == files.column("id")[:1]
    assert "To the card that paid" in stand_ins.calls()[-2]["prompt"]
