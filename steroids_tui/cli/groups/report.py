"""`report`: Markdown for a stand-up or a pull request."""

from steroids_tui.cli.arguments import Argument
from steroids_tui.cli.commands import Command, Group
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.results import Result
from steroids_tui.model.times import format_time
from steroids_tui.services.report import USUAL_PERIOD, make_report, period_start, report_path, save_report


def _report(call: Invocation) -> Result:
    given, project = call.arguments, call.project
    since = period_start(project, USUAL_PERIOD if given.since is None else given.since)
    markdown = make_report(project, call.load(), since, whole=given.verbose)
    data = {"markdown": markdown, "since": format_time(since)}
    if given.output is None:
        return Result(lambda: data, lambda screen: markdown.splitlines())
    path = report_path(project, call.typed_path(given.output))
    if not given.dry_run:
        call.confirm_replacing(path)
        save_report(project, path, markdown)
    return call.outcome([f"Wrote {path}"], {**data, "path": str(path)}, changed=True)


_SUMMARY = "Say in Markdown what waits, what was merged, what failed and what it cost."
_FLAGS = (
    Argument("--since", f"how far back to look, such as 12h or 3d (default: {USUAL_PERIOD})", "D"),
    Argument("--output", "write it to this file", "FILE"),
)

GROUP = Group(_SUMMARY, (Command("", _SUMMARY, "report --since 12h", _report, _FLAGS),))
