"""`setup`: from a fresh repository to a first run."""

import sys
import textwrap
from collections.abc import Iterator, Sequence

from steroids_tui.cli.arguments import Argument
from steroids_tui.cli.commands import Command, Group
from steroids_tui.cli.groups.doctor import diagnosis_json, finding_lines
from steroids_tui.cli.groups.plans import NO_OFFER, offer_plans
from steroids_tui.cli.invocation import Invocation
from steroids_tui.cli.results import Result
from steroids_tui.cli.tables import paragraph
from steroids_tui.cli.terminal import (
    ConfirmationRequired,
    Screen,
    Style,
    agrees,
    ask,
    can_ask,
    confirm,
    screen_of,
    write_err,
)
from steroids_tui.model.errors import BadArguments
from steroids_tui.model.runners import Role
from steroids_tui.model.tasks import ActorKind
from steroids_tui.model.text import clean_line
from steroids_tui.runner.doctor import Diagnosis, diagnose
from steroids_tui.services import conflicts
from steroids_tui.services.init import preview_init
from steroids_tui.services.setup import (
    AGENT_PROGRAMS,
    APPROVALS,
    ISOLATIONS,
    RIGHTS_WARNING,
    Answers,
    Preview,
    Setup,
)

_QUESTIONS = {
    "coder": "Which agent writes the code?",
    "approval": "Who approves its work?",
    "reviewer": "Which agent reviews?",
    "isolation": "Where do agents work?",
    "check": "Which command must pass (or none)?",
    "setup": "Which command prepares a new worktree (or none)?",
}
_NONE = "none"
_DIFF_STYLES = {"+": Style.GREEN, "-": Style.RED, "@": Style.DIM}
_START = "Run `steroids-tui runners start --detach`, and watch with `steroids-tui`."


def _setup(call: Invocation) -> Result:
    given = call.arguments
    if not (project := call.project_if_any):
        preview_init(call.start, format_name=given.format, read_only=given.read_only)
    is_person = not call.actor or call.actor.kind is ActorKind.HUMAN
    setup = Setup(project or call.start, is_person=is_person, settings=given.set or ())
    answers = Answers(*(getattr(given, name) for name in Answers._fields))
    for name in Answers._fields:
        if getattr(answers, name) and not setup.completed(answers).is_needed(name):
            other = "--approval person" if name == "reviewer" else "--isolation shared"
            raise BadArguments(f"--{name} has no use with {other}.")
    asks = not (given.yes or given.dry_run)
    if asks and not can_ask():
        raise ConfirmationRequired(
            "There is no terminal to ask on.", "--dry-run shows what is proposed, and --yes writes it."
        )
    preview = setup.preview(_asked(setup, answers) if asks else answers)
    if asks and preview.changes_anything:
        screen = screen_of(sys.stderr, colour=not given.no_color, fit=True)
        _say(["", *_preview_lines(screen, preview), *map(clean_line, preview.warnings), ""])
        confirm("Save this?")
    else:
        call.warn(*preview.warnings)
    diagnosis = None
    if not given.dry_run:
        call.warn(*setup.save(preview, call.open_project))
        if asks and conflicts.would_help(saved := call.open_project()) and agrees(conflicts.OFFER):
            conflicts.install_driver(saved)
    is_empty = setup.creates_project or (project is not None and not project.load().tasks)
    offered, remarks = offer_plans(call, setup.root) if is_empty else (NO_OFFER, [])
    if not given.dry_run:
        diagnosis = diagnose(call.open_project())
    next_step = _next_step(diagnosis)
    data = {
        "project": {"name": setup.root.name, "path": str(setup.root), "created": setup.creates_project},
        "agents": setup.agents,
        "answers": {
            name: value if value and preview.answers.is_needed(name) else None
            for name, value in preview.answers._asdict().items()
        },
        "path": str(preview.draft.path),
        "diff": preview.diff,
        "trusted": preview.trusted_lines,
        **offered,
        "doctor": diagnosis and diagnosis_json(diagnosis),
        "next": next_step,
    }

    def lines(screen: Screen) -> Iterator[str]:
        if not asks:
            yield from paragraph(screen, " ".join(setup.findings()), "")
            yield from _preview_lines(screen, preview)
        yield from finding_lines(screen, diagnosis.findings if diagnosis else ())

    summary = f"Set up {setup.root}" if preview.changes_anything else "All that is set already"
    result = call.outcome([summary, *remarks], data, changed=preview.changes_anything, lines=lines)
    return result._replace(remark=f"{result.remark}\nNext: {next_step}")


def _asked(setup: Setup, answers: Answers) -> Answers:
    """Asks for what no flag has given, each proposal following from the answers before it."""
    _say([*textwrap.wrap(clean_line(" ".join(setup.findings())), 78), "Enter takes what is in brackets.", ""])
    for name, question in _QUESTIONS.items():
        proposed = setup.completed(answers)
        if getattr(answers, name) is not None or not proposed.is_needed(name):
            continue
        choices = {"approval": [*APPROVALS], "isolation": [*ISOLATIONS]}.get(name, [])
        if name in list(Role):
            choices = setup.agent_choices(Role(name))
        answer = ask(question, getattr(proposed, name) or next(iter(choices), _NONE), choices)
        answers = answers._replace(**{name: "" if answer.lower() == _NONE else answer})
    return answers


def _say(lines: Sequence[str]) -> None:
    write_err("".join(f"{line}\n" for line in lines))


def _preview_lines(screen: Screen, preview: Preview) -> Iterator[str]:
    for line in preview.diff.splitlines()[1:]:
        yield screen.paint(line, _DIFF_STYLES.get(line[0], Style.PLAIN))
    if preview.trusted_lines:
        yield from ("", "Trusted with it:", *(f"  {line}" for line in preview.trusted_lines))
    if preview.answers.check:
        yield screen.paint(RIGHTS_WARNING, Style.YELLOW)


def _next_step(diagnosis: Diagnosis | None) -> str:
    if diagnosis is None:
        return "Run it again without --dry-run."
    if not (problems := diagnosis.problems):
        return _START
    if problems[0].check == "tasks":
        return f"{problems[0].fix.removesuffix('.')}, and then `steroids-tui runners start --detach`."
    return f"{problems[0].message} {problems[0].fix} Then run `steroids-tui doctor`."


_SUMMARY = "Choose the agents, a check and worktrees, starting a project here if there is none."
_ARGUMENTS = (
    Argument("--coder", "the agent that writes the code", choices=AGENT_PROGRAMS, convert=str.lower),
    Argument("--reviewer", "the agent that reviews", choices=AGENT_PROGRAMS, convert=str.lower),
    Argument("--approval", "who approves", choices=tuple(APPROVALS), convert=str.lower),
    Argument("--isolation", "where agents work", choices=tuple(ISOLATIONS), convert=str.lower),
    Argument("--check", "a shell line that must pass; '' for none", "LINE"),
    Argument("--setup", "a shell line that prepares a new worktree; '' for none", "LINE"),
)

GROUP = Group(_SUMMARY, (Command("", _SUMMARY, "setup --check 'make test' --yes", _setup, _ARGUMENTS),))
