"""The journal and the decision records, which agents write as they please."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from steroids_tui.formats.ralph_team.documents import decisions_page, parse_decisions
from steroids_tui.formats.ralph_team.journal import note_text, parse_journal
from steroids_tui.formats.ralph_team.values import line_of, number_of, without_credentials
from steroids_tui.model.tasks import Actor, ActorKind, Verdict
from steroids_tui.model.text import clean
from tests.builders import NOW, TESTER

TIME = "2026-03-10T12:00:00Z"
BREAKS = ("\n", "\n", "\n", "\r\n", "\r", "\x0b", "\x0c", "\x1c", "\x85", "\u2028")


def soup(*pieces):
    odd = (" ", "\t", "\0", "\x1b[0m", "\xa0", "\u202e", "İ", "٣", "²", "é", "-", ".", "0")
    return st.lists(st.sampled_from((*pieces, *BREAKS, *odd)), max_size=25).map("".join) | st.text()


JOURNALS = soup(
    *("--- ", " ---", "=== ", " ===", "\n--- Sprint Complete ---\n", "\n--- Human Note | Issue #7 ---\n"),
    *("QA Agent", " Iteration ", " | Issue #", ": Ticket #", " | PR #", "7", "#", "  > ", "Note:", " at "),
    *("\nTimestamp: ", TIME, "9" * 30, "\nTicket: #", "\nAuthor: ", "\nState file: ", "https://", "a:b@"),
    *("\nPR #7 (", "): APPROVED at ", f"\nPR #7 (x): CLOSED at {TIME}\n", "\nGuardrail: ticket #7 "),
)
DECISIONS = soup(
    *("\n## ", "\n### ", "ADR-", "002", "b", ": ", "\n**Status**: ", "\n**Date:** ", "**", "Accepted"),
    *("\n---", "\n```", "\n~~~", "- ", " "),
)


@pytest.mark.parametrize(
    ("header", "author", "tickets", "pull_request"),
    [
        ("--- Backend Engineer: Ticket #5 Tests ---", "backend-engineer", ("5",), ""),
        ("--- QA Agent Iteration 2 | Issue #5 ---", "qa", ("5",), ""),
        ("--- Frontend Agent | Issue #clean-up ---  ", "frontend", ("clean-up",), ""),
        ("--- Backend Agent Iteration | Issues #5, #6 and #7 ---", "backend", ("5", "6", "7"), ""),
        ("--- Design Enforcer Iteration 1 | PR #5 ---", "design-enforcer", (), "5"),
        ("--- Architect Iteration 5 ---", "architect", (), ""),
        ("--- Guardrail Violation ---\nTicket: #5", "ralph", ("5",), ""),
        ("=== SPRINT TRANSITION ===", "ralph", (), ""),
    ],
)
def test_a_header_says_who_wrote_about_what(header, author, tickets, pull_request):
    (entry,) = parse_journal(f"# Log\n\n{header}\n## Changes\n\n- one\nTimestamp: {TIME}\n")
    assert (entry.shown.actor.name, entry.tickets, entry.pull_request) == (author, tickets, pull_request)
    assert entry.shown.time == NOW
    assert entry.shown.notes.endswith("## Changes\n\n- one")


def test_an_event_stands_apart_from_the_entry_around_it():
    event = f"PR #9 (Map (take two): pins): CHANGES REQUESTED at {TIME}"
    entry, review = parse_journal(
        f"--- Architect Iteration 1 ---\r\nA\r\n{event}\r\nPR #9 is late\r\n--- - ---"
    )
    assert entry.shown.notes == "A\nPR #9 is late\n--- - ---"
    assert (review.pull_request_title, review.shown.verdict) == ("Map (take two): pins", Verdict.REJECTED)


def test_text_before_any_header_and_a_time_that_is_none_are_kept():
    loose, entry = parse_journal("# Log\nStarted by hand\n--- Sprint Blocked ---\nTimestamp: $(date)")
    assert (loose.shown.notes, entry.shown.notes) == ("Started by hand", "Timestamp: $(date)")


@given(earlier=JOURNALS, note=JOURNALS, name=JOURNALS, key=JOURNALS)
@example(earlier="", note="", name="", key="https://\x0ba:b@")
def test_a_note_is_one_entry_whatever_is_typed_and_whatever_precedes_it(earlier, note, name, key):
    note, number = clean(note).strip() or "x", number_of(key)
    text = note_text(Actor(ActorKind.HUMAN, name), NOW, note, number)
    *others, entry = parse_journal(earlier + text)
    assert others == parse_journal(earlier)
    assert [entry] == parse_journal(text)
    assert (entry.shown.time, entry.shown.actor) == (NOW, Actor(ActorKind.HUMAN, line_of(name)))
    assert (entry.tickets, entry.state_file) == ((number,) if number else (), "")
    assert entry.shown.notes.split() == without_credentials(note).split()
    # Nor for a reader that trims lines, or breaks them at more than a newline.
    assert (
        sum(line.strip().startswith(("---", "===", "PR #", "Guardrail:")) for line in text.splitlines()) == 1
    )


def test_a_note_reads_back_with_its_blank_lines_and_indents():
    note = "Timestamp: 1999-01-01\n\n  - keep this\nNote:"
    (entry,) = parse_journal(note_text(TESTER, NOW, note))
    assert (entry.shown.notes, entry.shown.time) == (note, NOW)


def test_decision_records_in_both_forms():
    preamble, records = parse_decisions(
        "# Log\n\n---\n## ADR-002b: Two docks\n**Date:** 2026-01-02\n**Status:** Accepted\n"
        "```\n## a comment\n**Status**: no\n```\n\n---\n"
        "## No number\r\n**Status**: SUPERSEDED by ADR-009\r\n```\n## ADR-002b: Again\n"
    )
    assert preamble == "# Log"
    assert [record[:4] for record in records] == [
        ("ADR-002b", "Two docks", "accepted", "2026-01-02"),
        ("", "No number", "superseded by ADR-009", ""),
        ("ADR-002b", "Again", "", ""),
    ]
    assert records[0].body.startswith("**Date:** 2026-01-02\n\n**Status:** Accepted")


def test_colour_codes_and_odd_spaces_hide_no_entry_and_no_record():
    assert parse_journal("\x1b[32m--- Sprint Complete ---\x1b[0m\n")[0].shown.heading == "Sprint Complete"
    _, records = parse_decisions("\x1b[1m## ADR-001: One\x1b[0m\n##\xa0ADR-002: Two\n##\tADR-003: Three")
    assert [record.heading for record in records] == ["ADR-001: One", "ADR-002: Two", "ADR-003: Three"]


@given(DECISIONS)
def test_no_word_of_the_decisions_is_lost_and_a_new_record_is_always_found(text):
    def letters(text):
        return "".join(filter(str.isalnum, text)).lower()

    preamble, records = parse_decisions(text)
    assert letters(preamble + "".join(one.heading + one.body for one in records)) == letters(clean(text))
    assert all(one.body in decisions_page(text) for one in records)
    *others, last = parse_decisions(f"{text}\n## ADR-900: New\n**Status**: proposed\n")[1]
    assert (others, last[:3]) == (records, ("ADR-900", "New", "proposed"))


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("https://ghp_abc@example.com/a/b", "https://example.com/a/b"),
        ("see https://me:p@ss@example.com/a now", "see https://example.com/a now"),
        ("https://me@work:pa/ss@example.com/a", "https://example.com/a"),
        ("https://me:pa/ss@example.com/a", "https://example.com/a"),
        (r'"https:\/\/me:pass@example.com"', r'"https:\/\/example.com"'),
        ("https://example.com/a?private_token=abc&b=1", "https://example.com/a?private_token=********&b=1"),
        ("http://localhost:3000/@scope/name", "http://localhost:3000/@scope/name"),
    ],
)
def test_credentials_are_taken_out_of_addresses(written, shown):
    assert without_credentials(written) == shown
