import time
import unicodedata
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steroids_tui.model.errors import BadArguments
from steroids_tui.model.markup import as_paragraph
from steroids_tui.model.text import clean, clean_line, counted, fold, quoted
from steroids_tui.model.times import (
    format_age,
    format_ago,
    format_local,
    format_time,
    parse_duration,
    parse_time,
)
from tests.builders import NOW


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-10T12:00:00Z",
        "2026-03-10T12:00:00.000000000Z",
        "2026-03-10t12:00:00z",
        " 2026-03-10 12:00 ",
        "2026-03-10T13:00:00+01:00",
        "2026-03-10 07:00:00 -0500",
        "2026-03-10 12:00:00 UTC",
        "2026/03/10 12:00",
        "20260310T120000Z",
        "20260310120000",
        202603101200,
        1773144000,
        1773144000.0,
        1773144000000,
        "1773144000",
        "Tue, 10 Mar 2026 12:00:00 GMT",
        "March 10, 2026 12:00 PM",
        "Tue Mar 10 12:00:00 UTC 2026",
        "Tue Mar 10 2026 13:00:00 GMT+0100 (Central European Standard Time)",
    ],
)
def test_spellings_of_one_moment(spelling):
    assert parse_time(spelling) == NOW


def test_an_epoch_time_that_begins_like_a_date():
    assert parse_time("1773101012345").timestamp() == 1773101012.345


@pytest.mark.parametrize(
    "unclear",
    [
        "01/02/2026",
        "26-03-10",
        "March 10",
        "12:00",
        "2026",
        "2026-13-45",
        "2026-03-10 12:00 IST",
        "soon",
        "",
        "2026-03-10T12:00+25:00",
        "0001-01-01T00:00:00Z",
        "9999-12-31T23:59:59Z",
        0,
        46091,
        -1,
        1e400,
        True,
        None,
        [],
    ],
)
def test_what_takes_a_guess_is_no_time(unclear):
    assert parse_time(unclear) is None


@given(
    st.lists(
        st.sampled_from(["2026", "03", "31", "99", "0", "Mar", "GMT", "pm", "e9", *"-/:.,+TZ \0\ud800٣"])
    ).map("".join)
)
def test_any_time_that_is_read_can_be_shown_and_written(text):
    if (read := parse_time(text)) is not None:
        assert abs(parse_time(format_time(read)) - read) < timedelta(milliseconds=1)
        assert format_local(read, NOW)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("5s", 5), ("30m", 1800), ("3 MIN", 180), ("1.5h", 5400), ("1w", 604_800), ("1mo", 2_592_000)],
)
def test_durations(text, seconds):
    assert parse_duration(text).total_seconds() == seconds


@pytest.mark.parametrize("text", ["", "5", "d", "-1d", "1y", "1h30m", "999999999mo"])
def test_what_is_no_duration(text):
    with pytest.raises(BadArguments):
        parse_duration(text)


@pytest.mark.parametrize(
    ("seconds", "age"),
    [(-99, "now"), (59, "now"), (60, "1m"), (86_399, "23h"), (86_400 * 364, "12mo"), (86_400 * 800, "2y")],
)
def test_ages(seconds, age):
    assert format_age(NOW - timedelta(seconds=seconds), NOW) == age


def test_times_are_shown_in_the_local_zone(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "EAST-11")
        time.tzset()
        shown = [format_local(NOW + timedelta(days=days), NOW) for days in (0, 0.05, -365)]
        zoneless = parse_time("2026-03-10 12:00")
    time.tzset()
    assert (shown, zoneless) == (["23:00", "Mar 11 00:12", "2025-03-10 23:00"], NOW)
    assert (format_ago(None, NOW), format_ago(NOW, NOW)) == ("at an unknown time", "just now")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\x1b[31mred\x1b[0m", "red"),
        ("\x1b]0;title\x07", "\ufffd]0;title\ufffd"),
        ("a\r\nb\rc\td", "a\nb\nc   d"),
        ("\u202eevil\x9b\ud800", "\ufffdevil\ufffd\ufffd"),
        ("[/] 👩\u200d🎨 日本", "[/] 👩\u200d🎨 日本"),
    ],
)
def test_the_sanitiser(text, expected):
    assert clean(text) == expected


@given(st.text(st.sampled_from("\x1b[m0\r\n\t\x85\u2028\udc80") | st.characters()))
def test_nothing_that_a_terminal_obeys_gets_through(text):
    def controls(cleaned):
        return {one for one in cleaned if unicodedata.category(one) in ("Cc", "Cs", "Zl", "Zp")}

    assert controls(clean(text)) <= {"\n"}
    assert not controls(clean_line(text))
    assert clean(clean(text)) == clean(text)


def test_wording():
    assert fold("STRAẞE İı Ørsted №") == "strasse ii orsted no"
    assert quoted("one\ntwo three", limit=8) == "“one two…”"
    assert (counted(1, "task"), counted(1200, "task")) == ("1 task", "1,200 tasks")


@pytest.mark.parametrize(
    ("markdown", "paragraph"),
    [
        (
            "## Review\n\nIt is **small**:\n\n- one\n  more\n* two.\n- three\n",
            "Review: It is small: one more; two. three",
        ),
        ("f(**a, **b), 2 ** 3 ** 4 and a**b**c\n-1 # too", "f(**a, **b), 2 ** 3 ** 4 and a**b**c -1 # too"),
    ],
)
def test_an_agents_markdown_reads_as_one_paragraph(markdown, paragraph):
    assert as_paragraph(markdown) == paragraph
