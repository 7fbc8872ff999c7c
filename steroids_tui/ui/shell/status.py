"""The right end of the header: the runners, and how much is done."""

from steroids_tui.model.runners import RunnerState
from steroids_tui.model.text import counted
from steroids_tui.ui.drawing.lines import Span
from steroids_tui.ui.session import ProjectSession


def status_of(session: ProjectSession, *, brief: bool) -> list[Span]:
    done, total = session.snapshot.progress
    word = "" if brief and session.runners.sightings else "done "
    return [
        (" read-only " if session.is_read_only else "", "warning bold"),
        *_runner_counts(session, brief=brief),
        (f" {done:,}/{total:,} {word}" if session.store.has_loaded else "", "muted"),
    ]


def _runner_counts(session: ProjectSession, *, brief: bool) -> list[Span]:
    here = [seen for seen in session.runners.sightings if seen.is_here]
    states = [seen.state for seen in here]
    # An idle agent with no heartbeat is only a name in a file.
    working = sum(
        state is RunnerState.RUNNING or (state.is_working and one.has_heartbeat) for one, state, _ in here
    )
    # They come newest first, those at work before the rest. An older failure has been dealt with.
    has_failed = states[:1] == [RunnerState.FAILED]
    lost = [(states.count(state), state) for state in RunnerState if state.is_lost and state in states]
    words = str(working) if brief else counted(working, "runner")
    return [
        (f" ● {words} " if working else "", "success"),
        *((f" ▲ {count} {state} ", "error") for count, state in lost),
        (" ▲ runner failed " if has_failed else "", "error"),
    ]
