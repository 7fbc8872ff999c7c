import os

import pytest

from steroids_tui.model.text import tidy_line, without_colours
from steroids_tui.system.logs import KEPT_LINES, LONGEST_LINE, LogTail


@pytest.fixture
def path(tmp_path):
    return tmp_path / "runner.log"


@pytest.fixture
def tail(path):
    tail = LogTail(path)
    yield tail
    tail.close()


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def lines(tail):
    return [without_colours(line) for line in tail.read().lines]


def test_a_missing_file_is_waited_for_and_a_line_may_arrive_in_pieces(path, tail):
    assert "does not exist" in tail.read().problem
    assert tail.read() is None
    append(path, b"one\r\ncaf\xc3")
    assert lines(tail) == ["one", "caf\ufffd"]
    append(path, b"\xa9\nbad \xff\n")
    assert lines(tail) == ["one", "café", "bad \ufffd"]
    assert tail.read() is None


def test_rotation_loses_nothing_of_either_file(path, tail):
    append(path, b"one\n")
    tail.read()
    append(path, b"two\n")
    path.rename(path.with_suffix(".1"))
    end = tail.read()
    assert (end.lines, bool(end.problem)) == (["one", "two"], True)
    append(path, b"three\n")
    assert lines(tail) == ["one", "two", "── the log was rotated ──", "three"]


@pytest.mark.parametrize("after", ["x", "longer than what was there before"])
def test_truncation_is_noticed_even_once_the_file_has_grown_again(path, tail, after):
    append(path, b"the old text\n")
    tail.read()
    path.write_text(f"{after}\n")
    assert lines(tail) == ["the old text", "── the log was truncated ──", after]


def test_a_gigabyte_opens_at_its_end(path, tail):
    path.touch()
    os.truncate(path, 1 << 30)
    append(path, b"\nthe last line\n")
    first, last = lines(tail)
    assert "earlier bytes are only in the file" in first
    assert last == "the last line"


def test_a_flood_and_a_megabyte_line_stay_within_bounds(path, tail):
    for start in range(0, 40_000, 20_000):
        append(path, b"".join(b"line %d\n" % number for number in range(start, start + 20_000)))
        end = tail.read()
    assert (len(end.lines), end.total, end.lines[-1]) == (KEPT_LINES, 40_000, "line 39999")

    for piece in (b"x" * 500_000, b"x" * 500_000, b"\nafter\n"):
        append(path, piece)
        end = tail.read()
    assert without_colours(end.lines[-2]) == "x" * LONGEST_LINE + "… (the line goes on)"
    assert end.lines[-1] == "after"


def test_a_named_pipe_is_not_opened(path, tail):
    os.mkfifo(path)
    assert "not a regular file" in tail.read().problem


def test_a_colour_goes_on_until_it_is_reset(path, tail):
    append(path, b"\x1b[31mone\ntwo\x1b[0m\nthree\n")
    assert tail.read().lines == ["\x1b[31mone", "\x1b[31mtwo\x1b[0m", "three"]


@pytest.mark.parametrize(
    ("raw", "tidy"),
    [
        ("\x1b[1;32mok\x1b[0m", "\x1b[1;32mok\x1b[0m"),
        ("a\x1b]0;title\x07b\x1b]8;;http://x\x1b\\c", "abc"),
        ("\x1b[2J\x1b[H\x1b[?25l\x1b(Bclear\x07\x08", "clear"),
        ("\x1bPsixel\x1b\\a\x1bc\x1b", "a"),
        ("10%\r50%\r100%\r", "100%"),
        ("\x9b31m\u202ea\tb", "\ufffd31m\ufffda  b"),
    ],
)
def test_colours_stay_and_every_other_escape_goes(raw, tidy):
    assert tidy_line(raw) == tidy
