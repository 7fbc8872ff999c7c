"""`conflicts`: merge the state files when git cannot."""

from collections.abc import Iterator
from pathlib import Path

from steroids_tui.cli.arguments import Argument, positive_number
from steroids_tui.cli.commands import Command, Group
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.results import Json, Result
from steroids_tui.cli.tables import heading, paragraph
from steroids_tui.cli.terminal import Screen
from steroids_tui.model.clashes import Clash
from steroids_tui.model.text import quoted
from steroids_tui.services import conflicts


def _json(clash: Clash) -> Json:
    return clash._asdict()


def _list(call: Invocation) -> Result:
    clashes = conflicts.list_clashes(call.project)

    def lines(screen: Screen) -> Iterator[str]:
        for number, clash in enumerate(clashes, 1):
            yield heading(screen, f"Clash {number}: {clash.summary}")
            for place, version in enumerate(clash.versions, 1):
                yield from paragraph(screen, f"Version {place}: {clash.text(version)}")

    advice = "`steroids-tui conflicts choose CLASH VERSION` settles one."
    return Result(lambda: {"clashes": list(map(_json, clashes))}, lines, advice if clashes else "No clashes.")


def _choose(call: Invocation) -> Result:
    given, project = call.arguments, call.project
    clash, version = conflicts.find_choice(conflicts.list_clashes(project), given.clash, given.choice)
    call.warn(*conflicts.choose(project, clash, version, dry_run=given.dry_run))
    summary = f"Chose {quoted(clash.text(version))} for {clash.kind} {quoted(clash.name)}"
    return call.outcome([summary], {"clash": _json(clash), "version": version}, changed=True)


def _resolve(call: Invocation) -> Result:
    given = call.arguments
    files, remarks, clashes = conflicts.resolve(call.project, dry_run=given.dry_run, force=given.force)
    call.warn(*remarks, *conflicts.clash_remarks(clashes))
    summary = f"Merged and staged {', '.join(files)}; go on as `git status` says"
    return call.outcome(
        [summary if files else "Git has no conflict in the state files"],
        {"files": files},
        changed=bool(files),
    )


def _install(call: Invocation) -> Result:
    changed = conflicts.install_driver(call.project, dry_run=call.arguments.dry_run)
    summary = (
        "Git now merges the task files by id in this clone" if changed else "The driver is installed already"
    )
    return call.outcome([summary], {}, changed=changed)


def _driver(call: Invocation) -> Result:
    given = call.arguments
    remarks = conflicts.run_driver(given.name, Path(given.base), Path(given.ours), Path(given.theirs))
    return Result(lambda: {"remarks": remarks}, remark="\n".join(remarks))


GROUP = Group(
    "Merge the state files by id and by field when git cannot.",
    (
        Command("list", "List what a merge has left to choose. The default.", "conflicts list", _list),
        Command(
            "choose",
            "Settle a clash for one of its versions.",
            "conflicts choose 1 2",
            _choose,
            (
                Argument("clash", "its number in the list", convert=positive_number),
                Argument("choice", "the version's number", "VERSION", convert=positive_number),
            ),
        ),
        Command(
            "resolve", "Merge the conflicted state files from git's index.", "conflicts resolve", _resolve
        ),
        Command(
            "install", "Have git use this program to merge the state files.", "conflicts install", _install
        ),
        Command(
            "driver",
            "What git calls: merge three versions of a state file into the second.",
            "conflicts driver base ours theirs .steroids/tasks.json",
            _driver,
            (
                Argument("base", "the common ancestor"),
                Argument("ours", "our version, which is overwritten"),
                Argument("theirs", "their version"),
                Argument("name", "the file's path in the repository"),
            ),
            reads_settings=False,
        ),
    ),
)
