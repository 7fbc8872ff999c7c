"""Files far beyond real use get a message that names the cause, or are passed over. None hangs or crashes."""

import json
import os
from itertools import product

import pytest

from steroids_tui.model import specs
from steroids_tui.model.changes import AddTask
from steroids_tui.model.errors import BrokenFile
from steroids_tui.project.checklist.parsing import LARGEST_CHECKLIST, LONGEST_CHECKLIST_LINE
from steroids_tui.project.runner_registry import read_runners, runners_folder
from steroids_tui.services.backups import create_backup
from steroids_tui.services.plans import read_items
from steroids_tui.system import reading
from steroids_tui.system.grants import grants_path, read_grants, trusted_folders
from steroids_tui.system.reading import DEEPEST_JSON, LARGEST_FILE, LARGEST_RECORD
from tests.builders import task
from tests.model.acting import do


@pytest.fixture(autouse=True)
def nobody_is_still_writing(monkeypatch):
    monkeypatch.setattr(reading, "_WRITER_PAUSE", 0)


def put(path, content):
    """A number is the size of a file that takes no space, and None is a named pipe."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    if content is None:
        os.mkfifo(path)
    elif isinstance(content, int):
        path.touch()
        os.truncate(path, content)
    else:
        path.write_text(content)
    return path


def nested(depth):
    return json.loads("[" * depth + "0" + "]" * depth)


BAD_RECORDS = {
    "[" * 100_000: "nested too deeply",
    json.dumps({"x": nested(DEEPEST_JSON)}): "nested more than 200 deep",
    '{"version": ' + "9" * 5000 + "}": "too many digits",
    LARGEST_RECORD + 1: "limit of 16 MiB",
    None: "not a regular file",
}


def test_the_record_of_runners():
    for content, cause in BAD_RECORDS.items():
        put(runners_folder() / "state.json", content)
        with pytest.raises(BrokenFile, match=cause):
            read_runners()


def test_a_record_of_trust_that_is_past_a_limit_allows_nothing(files):
    for content in BAD_RECORDS:
        put(grants_path(files.root), content)
        assert (read_grants(files.root), trusted_folders()) == ({}, [])


def test_a_task_that_nests_too_deeply_is_kept_and_hides_no_other(files):
    deep = task("deep", extra=nested(DEEPEST_JSON))
    files.write([deep, task("wide", extra=[[]] * 500), task("just", extra=nested(DEEPEST_JSON - 1))])
    state = do(files, AddTask("New", task_id="new")).snapshot
    assert (list(state.tasks), files.task("deep")) == (["wide", "just", "new"], deep)
    assert ["nested more than 200 deep" in problem.cause for problem in state.problems] == [True]


def test_namesakes_are_numbered_afresh_at_each_read(files):
    project = files.write([task("a"), task("a~3"), task("a"), task("a")]).open()
    assert list(project.load().tasks) == list(project.load().tasks) == ["a", "a~3", "a~2", "a~4"]


def test_a_backup_reads_no_file_past_the_limit(files):
    put(files.write().folder / "ids.json", LARGEST_FILE + 1)
    with pytest.raises(BrokenFile, match=r"ids\.json: it is larger than the limit"):
        create_backup(files.open())
    assert [path.name for path in (files.folder / "backup").iterdir()] == [".gitignore"]


def test_a_checklist(tmp_path):
    path, longest = tmp_path / "TODO.md", "a" * LONGEST_CHECKLIST_LINE
    assert len(read_items(put(path, f"- [ ] One\r{longest}\r- [ ] Two"))) == 2
    refused = {
        f"- [ ] One\n{longest}a": "line 2: the line is longer",
        LARGEST_CHECKLIST + 1: "limit of 64 MiB",
    }
    for content, cause in refused.items():
        with pytest.raises(BrokenFile, match=cause):
            read_items(put(path, content))


def test_a_huge_heading_counts_by_its_start():
    for start, filling in product(["# ", "<a "], ["[", "{#"]):
        text = f"{start}{filling * 50_000}\n\n# Login\nText"
        assert specs.excerpt_of(text, "login", is_markdown=True).text == "# Login\nText"
    assert not specs.excerpt_of(f"# {'a' * 600}", "a" * 500, is_markdown=True).problem


@pytest.mark.parametrize(("limit", "above"), [("MOST_HEADINGS", "# A\n"), ("_MOST_SEARCHED_LINES", "\n")])
def test_a_heading_past_the_limits_is_not_called_missing(monkeypatch, limit, above):
    monkeypatch.setattr(specs, limit, 5)
    assert not specs.excerpt_of(above * 4 + "# Last", "last", is_markdown=True).problem
    assert "not within the first" in specs.excerpt_of(above * 5 + "# Last", "last", is_markdown=True).problem
