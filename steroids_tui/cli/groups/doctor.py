"""`doctor`: what would stop a run, and how to mend it."""

from collections.abc import Iterable, Iterator

from steroids_tui.cli.commands import Command, Group
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.results import Json, Result
from steroids_tui.cli.tables import paragraph
from steroids_tui.cli.terminal import Screen, Style
from steroids_tui.model.text import clean_line
from steroids_tui.runner.doctor import Diagnosis, Finding, Level, diagnose

_WOULD_STOP = 7
_STYLES = {Level.PROBLEM: Style.RED, Level.WARNING: Style.YELLOW}
_INDENT = " " * 9


def diagnosis_json(diagnosis: Diagnosis) -> Json:
    findings = [one._asdict() for one in diagnosis.findings]
    return {"ready": not diagnosis.problems, "findings": findings, "passed": diagnosis.passed}


def finding_lines(screen: Screen, findings: Iterable[Finding]) -> Iterator[str]:
    for finding in findings:
        lines = paragraph(screen, clean_line(finding.message), _INDENT)
        yield screen.paint(finding.level, _STYLES[finding.level]) + next(lines)[len(finding.level) :]
        yield from lines
        yield from (screen.paint(one, Style.CYAN) for one in paragraph(screen, finding.fix, _INDENT))


def _lines(screen: Screen, diagnosis: Diagnosis) -> Iterator[str]:
    yield from finding_lines(screen, diagnosis.findings)
    if diagnosis.passed:
        lines = paragraph(screen, ", ".join(diagnosis.passed), _INDENT)
        yield screen.paint("ok", Style.GREEN) + next(lines)[2:]
        yield from lines


def _doctor(call: Invocation) -> Result:
    call.warns_of_config = False
    diagnosis = diagnose(call.project)
    return Result(
        lambda: diagnosis_json(diagnosis),
        lambda screen: _lines(screen, diagnosis),
        diagnosis.summary,
        _WOULD_STOP if diagnosis.problems else 0,
    )


_SUMMARY = "Say what would stop a night's run, and how to mend it. Exits 7 if something would."

GROUP = Group(_SUMMARY, (Command("", _SUMMARY, "doctor --json", _doctor),))
