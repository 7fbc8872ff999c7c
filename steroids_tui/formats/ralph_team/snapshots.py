"""Puts the state files, the journal and the briefs together as one snapshot."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from steroids_tui.formats.ralph_team.journal import Entry
from steroids_tui.formats.ralph_team.locations import MAIN_STATE
from steroids_tui.formats.ralph_team.team import RunState
from steroids_tui.formats.ralph_team.tickets import Run, Ticket, section_of, task_of, ticket_of
from steroids_tui.formats.ralph_team.values import Fields, fields_of, label_of, line_of, number_of, text_of
from steroids_tui.model.details import Detail
from steroids_tui.model.snapshot import Problem, Snapshot
from steroids_tui.model.tasks import AuditEntry, Section, Task
from steroids_tui.model.text import shortened

_LONGEST_HEADLINE = 36
_NO_BRIEF: Fields = {}

# A ticket's state file and its slot there.
_Place = tuple[str, str]


def build_snapshot(
    runs: Sequence[RunState],
    entries: Sequence[Entry],
    briefs: Mapping[str, Fields],
    problems: list[Problem],
    earlier: Snapshot,
) -> Snapshot:
    histories, journal = _histories(entries, runs)
    tasks: dict[str, Task] = {}
    sections: dict[str, Section] = {}
    for run, state, _ in runs:
        problems = [*problems, *state.problems]
        firsts: dict[str | None, Task] = {}
        for slot, (number, _, text, fields, defect) in state.records.items():
            history = tuple(histories.get((run.file, slot), ()))
            ticket = Ticket(run, slot, number, text, fields, history, briefs.get(number, _NO_BRIEF), defect)
            if (task_id := run.id_of(slot)) in tasks and state.file:
                problems.append(Problem(state.file.path, None, f"another file has a ticket named {task_id}"))
                continue
            known = earlier.tasks.get(task_id)
            task = tasks[task_id] = known if known and known.stored == ticket else task_of(ticket)
            firsts.setdefault(task.section_id, task)
        sections |= _sections(run, state.sprint, list(firsts.values()))
    return Snapshot(
        tasks=tasks,
        sections=sections,
        problems=tuple(problems),
        journal=earlier.journal if journal == earlier.journal else journal,
        headline=_headline(runs[0].state.sprint) if runs else "",
    )


def _histories(
    entries: Sequence[Entry], runs: Sequence[RunState]
) -> tuple[Mapping[_Place, list[Entry]], tuple[AuditEntry, ...]]:
    """Each ticket's entries, and those that are about no known ticket. All runs share the one journal."""
    by_number: dict[str, list[_Place]] = defaultdict(list)
    by_pull_request: dict[str, list[_Place]] = defaultdict(list)
    for run, state, _ in runs:
        for slot, record in state.records.items():
            by_number[record.number].append((run.file, slot))
            if pull_request := record.fields.get("pr_number"):
                by_pull_request[number_of(pull_request)].append((run.file, slot))
    histories: dict[_Place, list[Entry]] = defaultdict(list)
    others: list[AuditEntry] = []
    for entry in entries:
        places = [place for number in entry.tickets for place in by_number.get(number, ())]
        if entry.state_file is not None:
            places = [place for place in places if line_of(place[0]) == (entry.state_file or MAIN_STATE)]
        elif entry.pull_request and not entry.tickets:
            places = by_pull_request.get(entry.pull_request, [])
        for place in places:
            histories[place].append(entry)
        if not places:
            others.append(_naming_its_ticket(entry))
    return histories, tuple(others)


def _naming_its_ticket(entry: Entry) -> AuditEntry:
    if entry.state_file is None or not entry.tickets:
        return entry.shown
    return entry.shown._replace(heading=f"Note on #{entry.tickets[0]}")


def _sections(run: Run, sprint: Fields, firsts: Sequence[Task]) -> dict[str, Section]:
    """The waves in their order, then the roles. `firsts` has one task of each section."""
    planned = {line_of(name): fields_of(wave) for name, wave in fields_of(sprint.get("waves")).items()}
    names = {*planned, *(line_of(ticket_of(task).fields.get("wave")) for task in firsts)}
    sections = {}
    for name in sorted(names, key=lambda name: (len(name) if name.isdigit() else float("inf"), name)):
        if name and (section := section_of(run, name, "")):
            # The count is left out: it is often wrong, and the real one is shown.
            facts = {key: text_of(value) for key, value in planned.get(name, {}).items()}
            details = (Detail(label_of(key), text) for key, text in facts.items() if key != "ticket_count")
            sections[section.id] = section._replace(details=tuple(one for one in details if one.value))
    for task in firsts:
        if task.section_id not in sections and (section := section_of(run, None, task.assignee)):
            sections[section.id] = section
    return sections


def _headline(sprint: Fields) -> str:
    """The sprint's name or focus, for the header.

    Its status and counters are left out, since they are often wrong.
    """
    name, focus, wave, iteration = (line_of(sprint.get(key)) for key in ("id", "focus", "wave", "iteration"))
    if name:
        words = name if "sprint" in name.lower() else f"Sprint {name}"
    elif focus or wave:
        words = f"Sprint: {focus or f'wave {wave}'}"
    else:
        words = f"Sprint iteration {iteration}" if iteration not in ("", "0") else ""
    return shortened(words, _LONGEST_HEADLINE)
