"""The report, and what a run tells its hooks."""

import json
import re
from datetime import timedelta

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from steroids_tui.model.markup import markdown_text, without_markdown
from steroids_tui.model.tasks import Stage
from steroids_tui.services.report import make_report
from tests.builders import NOW, ago, dispute, entry, lock, task
from tests.formats.conftest import specimen  # noqa: F401
from tests.project.hooks.helpers import shell
from tests.runner.conftest import APPROVE
from tests.runner.repository import WRITE, repo  # noqa: F401

# ruff: noqa: F811

PARSER = MarkdownIt("commonmark").enable(["strikethrough", "table"])
EVENTS = ("task.needs_person", "runner.finished", "runner.failed")
RECORDERS = [shell(event, event, 'cat >> "$RIG/heard"') for event in EVENTS]


def heard(rig):
    """The payloads since the last look."""
    path = rig.folder / "heard"
    payloads = [json.loads(line) for line in path.read_text().splitlines()]
    path.write_text("")
    return payloads


def needs(payloads):
    return [(one["task"]["id"], one["need"]["kind"]) for one in payloads if "need" in one]


def sections(markdown):
    """The lines under each heading."""
    parts = (part.strip().split("\n") for part in markdown.split("\n## ")[1:])
    return {heading: lines for heading, _, *lines in parts}


def report_of(files, hours=24, **options):
    project = files.open()
    return make_report(project, project.load(), NOW - timedelta(hours=hours), **options)


def done(key, hours, title=None, **fields):
    return task(key, title, "completed", audit=[entry("review", "completed", at=ago(hours=hours))], **fields)


def test_a_run_tells_of_each_need_once_and_ends_with_its_report(repo):
    repo.start("fine", "asks", "argues", "blocked", "crashes")
    (repo.root / "blocked.txt").write_text("The person's own.\n")
    asking = "echo 'QUESTION: Which *bank*?'"
    coder = f"case $STEROIDS_TASK_ID in asks) {asking};; crashes) exit 3;; *) {WRITE};; esac"
    reviewer = (
        f"case $STEROIDS_TASK_ID in argues) echo Odd spec.; echo 'VERDICT: dispute';; *) {APPROVE};; esac"
    )
    repo.agents(coder, reviewer, hooks=RECORDERS, checks=[])
    repo.cli("runners", "start")
    *told, end = heard(repo.rig)
    assert needs(told) == [
        ("asks", "question"),
        ("argues", "dispute"),
        ("blocked", "merge_blocked"),
        ("crashes", "dispute"),
    ]
    assert (told[0]["need"]["reason"], told[0]["dispute"]["type"]) == ("Which *bank*?", "question")

    report = sections(end["report"])
    assert report["Merged (1)"] == [f"- Task fine ({repo.git('rev-parse', '--short=7', 'main')} on main)"]
    waiting = report["Waiting for a person (4)"]
    assert waiting[0] == r"- Task asks: question. Which \*bank\*?"
    assert waiting[-1].startswith("- Task blocked: merge blocked.") and "blocked.txt" in waiting[-1]
    failures = repo.rig.calls().count("coder crashes")
    assert report["Failed (1)"] == [f"- Task crashes: {failures} calls of the coder failed"]
    assert report["Time and cost"][0].startswith(f"{len(repo.rig.calls())} calls of agents: ")
    assert sections(repo.cli.data("report")["markdown"]) == report

    # Neither another run nor the person's own try is news.
    repo.cli("runners", "start")
    assert repo.cli.failure("tasks", "merge", "blocked") == (1, "NOT_MERGED")
    (end,) = heard(repo.rig)
    assert "Merged (1)" not in sections(end["report"])


def test_a_review_is_news_once_only_a_person_can_give_it(rig, files, cli):
    files.write([task("a"), task("b"), task("c", status="review", reviewedBy="reviewer-model", lock=lock())])
    rig.agents(hooks=RECORDERS, runners={"approval": "both"})
    cli("runners", "start", "--once")
    assert needs(heard(rig)) == []
    assert "Waiting for the reviewer agent (1)" in sections(cli("report").out)
    cli("runners", "start", "--once")
    assert needs(heard(rig)) == [("a", "review")]

    rig.agents(hooks=RECORDERS, runners={"approval": "person"})
    cli("runners", "start")
    # Handed in under a runner's lock, it may yet fail the checks.
    cli("tasks", "note", "c", "Still locked", "--model", "other")
    cli("dispute", "create", "a", "--reason", "By the person")
    cli("dispute", "log", "b", "--notes", "Minor", "--model", "other")
    assert needs(heard(rig)) == [("b", "review")]


def test_a_run_that_a_broken_file_ends_still_fires_its_hook(rig, files, cli):
    files.write([task("a")])
    rig.agents("echo '{' > .steroids/tasks.json", hooks=RECORDERS)
    cli("runners", "start")
    (end,) = heard(rig)
    assert end["event"] == "runner.failed" and "There is no report." in end["report"]


def test_the_period_decides_what_is_completed_and_what_it_cost(rig, files):
    def call(hours, seconds, **usage):
        return {"role": "coder", "model": "m", "startedAt": ago(hours=hours), "seconds": seconds, **usage}

    calls = [call(30, 9999, costUsd=50), call(3, 3600, costUsd=1.5, inputTokens=1200), call(2, 300)]
    noted = done("noted", 40)
    noted["audit"].append(entry("completed", "completed", notes="A later note"))
    files.write(
        [
            done("shared-1", 2, calls=calls),
            done("old", 30),
            noted,
            task("keys", hold={"reason": "No keys"}),
            task("pay", dependsOn=["keys"]),
        ]
    )
    rig.commit_all()
    rig.git("commit", "--allow-empty", "--message", "Work\n\nTask: shared-1")
    commit = (files.root / ".git/logs/HEAD").read_text().splitlines()[-1].split()[1]
    assert sections(report_of(files)) == {
        "Held up": ["“Task keys” is on hold (No keys), and holds up 1 task."],
        "Completed (1)": [f"- Task shared-1 ({commit[:7]})"],
        "Time and cost": ["2 calls of agents: 1 h 5 min, 1,200 tokens, $1.50, with no price for 1 call."],
    }
    assert sections(report_of(files, 35))["Completed (2)"][0] == "- Task old"


def test_a_long_night_stays_short_and_a_broken_file_is_named(files):
    work = {"branch": "steroids/a", "target": "main", "state": "merged", "mergedAs": "a" * 40}
    merged = [done(f"m{n}", 1, "Long " * 99, work=work) for n in range(300)]
    files.write([*merged, *(task(f"r{n}", status="review") for n in range(300))])
    files.disputes_path.write_text("{")
    report = report_of(files)
    assert len(report) < 4000 and "may be incomplete. The disputes cannot be read." in report
    assert sections(report)["Merged (300)"][-1] == "- and 275 more"
    assert len(sections(report_of(files, whole=True))["Merged (300)"]) == 300


def test_every_format_has_a_report(specimen):
    project = specimen.open()
    snapshot = project.load()
    report = make_report(project, snapshot, NOW - timedelta(days=999), whole=True)
    stages = {task.stage for task in snapshot.tasks.values() if f"\n- {markdown_text(task.title)}" in report}
    assert {Stage.DONE, Stage.REVIEW} <= stages
    assert "\n## Completed" not in make_report(project, snapshot, NOW + timedelta(days=999))


@given(
    st.lists(st.sampled_from([*"\\`*_[]()<>!&#|~-+=:.;$1a \n\t", "&amp;", "<b>", "1. ", "    ", "@me"])).map(
        "".join
    )
)
def test_outside_text_stays_text(text):
    escaped, plain = markdown_text(f"{text}z"), " ".join(f"{text}z".split())
    tokens = PARSER.parse(f"- {escaped}")
    (inline,) = (token for token in tokens if token.type == "inline")
    assert len(tokens) == 7 and {child.type for child in inline.children} == {"text"}
    for shown in ("".join(child.content for child in inline.children), without_markdown(escaped)):
        assert shown.replace("\u2060", "") == plain
        assert not re.search(r"(?<![a-z0-9])@me|#1", shown)


def test_the_command_writes_a_file_only_where_it_may(cli, files):
    files.write([task("a", "Fixes #12 <img src=x>")], disputes=[dispute("d", "a")])
    path = files.root / "report.md"
    assert cli.data("report", "--output", path, "--dry-run")["dryRun"] and not path.exists()
    assert cli.data("report", "--output", "report.md")["markdown"] == path.read_text()
    assert "- Fixes #\u206012 \\<img src=x\\>: stale dispute" in path.read_text()
    assert cli.failure("report", "--output", path) == (2, "CONFIRMATION_REQUIRED")
    assert cli.failure("report", "--output", files.tasks_path, "--yes") == (2, "INVALID_ARGUMENTS")
    assert "is not a duration" in cli("report", "--since", "yesterday").err
