"""What goes with a change: the person's intent, and the words that confirm, sum up or refuse it."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from steroids_tui.model.errors import BadArguments, Locked, SteroidsError
from steroids_tui.model.plans import Plan
from steroids_tui.model.text import counted

# A message may quote a status or a runner's id of any length, and a dialog must stay readable.
_LONGEST_MESSAGE = 600
_LONGEST_PARAGRAPH = 20_000


class Bulk(NamedTuple):
    """The words for an action on the marked tasks: `Move`, `Moved`, ` to “Checkout”`."""

    verb: str
    past: str
    suffix: str = ""
    warning: str = ""


class Intent(NamedTuple):
    """What goes with a change on its way to the disk."""

    bulk: Bulk | None = None
    # Called once the change is on screen.
    then: Callable[[Plan], None] | None = None
    # What the person typed for it, and the key under which that is kept should the change fail.
    typed: dict[str, str] | None = None
    form_key: Hashable = None
    # Why the person may not have seen what they are changing. They are then asked first.
    caution: str = ""
    # Whether the changes are one edit, so that the refusal of one is the refusal of all.
    is_whole: bool = False
    # Called once the change is saved, which may be after the screen has gone.
    on_saved: Callable[[], object] = lambda: None


class Confirmation(NamedTuple):
    """A question about a change, as the confirming dialog puts it."""

    verb: str
    question: str
    warnings: Sequence[str] = ()
    skipped: Sequence[str] = ()
    # Whether the person may also choose to override locks.
    locked_too: bool = False


class Consent(Enum):
    """How the person has agreed."""

    YES = auto()
    OVERRIDING_LOCKS = auto()


def shortened(text: str, limit: int = _LONGEST_PARAGRAPH) -> str:
    extra = len(text) - limit
    return f"{text[:limit]}… ({extra:,} more characters)" if extra > 0 else text


def reason(error: SteroidsError) -> str:
    """An error in words. A lock's suggestion names a flag of the command line, so it is left out."""
    return _brief(error.message if isinstance(error, Locked) else error.explanation)


def all_or_nothing(plan: Plan) -> Plan:
    """The plan, or only its first refusal. One that no override would lift comes before a lock."""
    refusals = sorted(plan.refusals, key=lambda refusal: isinstance(refusal.error, Locked))
    return replace(plan, steps=(), refusals=(refusals[0],)) if refusals else plan


def objection_to(plan: Plan) -> SteroidsError | None:
    """Why none of the plan applies. None if any does, or would with a lock overridden."""
    errors = [refusal.error for refusal in plan.refusals]
    if plan.steps or not errors or any(isinstance(error, Locked) for error in errors):
        return None
    # A change that lacks only its notes does apply, whichever other changes do not.
    first = next((error for error in errors if isinstance(error, BadArguments)), errors[0])
    if len(errors) == 1 or isinstance(first, BadArguments):
        return first
    return SteroidsError(f"That applies to none of the {len(errors):,} marked tasks. {first.message}")


def _brief(message: str) -> str:
    return shortened(message, _LONGEST_MESSAGE)


def confirmation_of(plan: Plan, intent: Intent, *, locked_too: bool, in_full: bool) -> Confirmation | None:
    """The question to ask before the plan is saved, if any.

    `in_full` gives each step's own question too, as it must where that shows a command.
    """
    warnings = list(map(_brief, plan.warnings))
    if in_full and (intent.bulk or intent.caution):
        warnings = [*(step.confirmation for step in plan.steps), *warnings]
    if bulk := intent.bulk:
        return Confirmation(
            bulk.verb,
            f"{bulk.verb} {_affected(plan)}{bulk.suffix}?",
            warnings=[*filter(None, [bulk.warning]), *warnings],
            skipped=[
                *(_brief(refusal.error.message) for refusal in plan.refusals),
                *(f"{step.summary}." for step in plan.steps if not step.edits),
            ],
            locked_too=locked_too,
        )
    if intent.caution:
        question = f"{intent.caution}\n\nIf you go on: {plan.steps[-1].summary}."
        return Confirmation("Go on", question, warnings=warnings)
    question = " ".join(step.confirmation for step in plan.steps).strip()
    return Confirmation(question.split()[0].strip(","), question, warnings=warnings) if question else None


def _affected(plan: Plan) -> str:
    return counted(sum(bool(step.edits) for step in plan.steps), "task")


def summary_of(plan: Plan, bulk: Bulk | None) -> str:
    return f"{bulk.past} {_affected(plan)}{bulk.suffix}" if bulk else plan.steps[-1].summary


def skipped_note(plan: Plan) -> list[str]:
    return (
        [f"Skipped {len(plan.refusals):,}: {_brief(plan.refusals[0].error.message)}"] if plan.refusals else []
    )
