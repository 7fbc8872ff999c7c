"""Files as other programs save them read as the clean file does, or say what is wrong."""

import json

import pytest

from steroids_tui.formats.rover.event_log import log_text
from steroids_tui.model.details import Detail
from steroids_tui.model.errors import BrokenFile
from steroids_tui.system import logs, reading
from steroids_tui.system.logs import LogTail
from steroids_tui.system.reading import Encoding, read_text
from tests.builders import NOW
from tests.formats import rover_project

TEXT = "a é\r\n比 🙂\r\n" * 5
ENCODINGS = [
    *(Encoding(codec) for codec in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")),
    *(
        Encoding(codec, "\ufeff".encode(codec))
        for codec in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
    ),
]
in_every_encoding = pytest.mark.parametrize(
    "encoding", ENCODINGS, ids=lambda one: one.codec + ("-marked" if one.mark else "")
)


@in_every_encoding
def test_a_piece_may_end_anywhere_in_a_character_or_a_line_end(tmp_path, monkeypatch, encoding):
    path = tmp_path / "text"
    path.write_bytes(encoding.encode(TEXT))
    # The second attempt would hide a fault of the first.
    monkeypatch.delattr(reading, "_decoded_despite_errors")
    for size in range(4, 48):
        monkeypatch.setattr(reading, "_LEAST_PIECE", size)
        file = read_text(path)
        assert (file.text, file.encoding) == (TEXT, encoding)


@in_every_encoding
def test_a_character_cut_off_in_a_later_piece_is_placed(tmp_path, monkeypatch, encoding):
    path = tmp_path / "text"
    path.write_bytes(encoding.encode(f"{TEXT}🙂")[:-1])
    monkeypatch.setattr(reading, "_LEAST_PIECE", 7)
    with pytest.raises(BrokenFile, match=f"line 11: byte 0x.. is not valid {encoding.codec.upper()}"):
        read_text(path)
    assert read_text(path, lossy=True).text == f"{TEXT}\ufffd"


@in_every_encoding
def test_a_log_is_followed_in_its_own_encoding(tmp_path, encoding):
    path, data = tmp_path / "log", encoding.encode(TEXT)
    tail = LogTail(path)
    latest = None
    for end in range(4, len(data) + 1):
        with path.open("ab") as file:
            file.write(data[file.tell() : end])
        latest = tail.read() or latest
    assert latest.lines == TEXT.splitlines()
    path.write_text("plain again\n")
    assert tail.read().lines[-1] == "plain again"
    tail.close()


@in_every_encoding
def test_the_end_of_a_long_log_is_read_in_step(tmp_path, monkeypatch, encoding):
    path = tmp_path / "log"
    path.write_bytes(encoding.encode(TEXT))
    for window in range(56, 60):
        monkeypatch.setattr(logs, "_WINDOW", window)
        tail = LogTail(path)
        remark, *lines = tail.read().lines
        tail.close()
        assert "earlier bytes" in remark
        assert lines[-2:] == ["a é", "比 🙂"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_no_line_of_an_event_log_goes_missing(tmp_path, line_end):
    path = tmp_path / "rover.jsonl"
    lines = [
        json.dumps({"message": "Begun"}),
        " ",
        '{"message": "Damaged",}',
        json.dumps({"message": "Done"}),
    ]
    path.write_bytes(line_end.join(lines).encode())
    assert log_text(path).split("\n") == ["Begun", '{"message": "Damaged",}', "Done"]


def test_a_currency_in_another_spelling_is_the_same_currency(files):
    rover_project.build(files.root, NOW)
    path = rover_project.task_folder(files.root, 3) / "iterations/2/iteration.json"
    path.write_text(path.read_text().replace('"USD"', '" usd"'))
    project = files.open()
    snapshot = project.load()
    assert '" usd"' in path.read_text()
    assert Detail("Cost", "$0.50 · 18,000 tokens") in project.details(snapshot.tasks["3"], snapshot)


def test_zeros_at_the_start_of_a_log_are_not_taken_for_an_encoding(tmp_path):
    path = tmp_path / "log"
    path.write_bytes(bytes(7) + "\nété\n".encode())
    tail = LogTail(path)
    assert tail.read().lines[-1] == "été"
    tail.close()
