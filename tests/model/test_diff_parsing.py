import pytest

from steroids_tui.model.diffs import changed_words, names_task, parse_diff

UUID = "f47ac10b-58cc-4372-a567-0e02b2c3d479"


@pytest.mark.parametrize(
    ("task_id", "naming", "other"),
    [
        (UUID, [f"Done ({UUID})", "F47AC10B: done"], ["f47ac10b-0000-4372-a567-0e02b2c3d479", "af47ac10b"]),
        ("task-7", ["task-7: done", "Finish task-7."], ["task-70", "subtask-7", "task-7.1"]),
        ("1", ["Task: 1", "task #1", "[1] Done"], ["Fix 1 bug", "Task 12", "[1/3] Tidy", "Guard argv[1]"]),
        ("login", ["Task-Id: login", "[login] Done"], ["Fix the login page"]),
        ("a.b(", ["Do a.b( now"], ["Do axb( now"]),
    ],
)
def test_a_message_names_a_task_only_on_purpose(task_id, naming, other):
    assert [message for message in [*naming, *other] if names_task(message, task_id)] == naming


def test_lines_are_numbered_and_content_is_never_taken_for_a_header():
    (file,) = parse_diff(
        "diff --git a/x b/y.md b/x b/y.md\nold mode 100644\nnew mode 100755\n--- a/x b/y.md\n+++ b/x b/y.md\n"
        "@@ -10,2 +20,2 @@ def title\n\n--- rule\r\n\\ No newline at end of file\n+diff --git a/z b/z\n"
    )

    assert (file.path, file.remarks, file.added, file.removed) == ("x b/y.md", ["mode 755"], 1, 1)
    assert [line[:3] for line in file.lines] == [
        ("@", 20, "def title"),
        (" ", 20, ""),
        ("-", 11, "-- rule"),
        ("+", 21, "diff --git a/z b/z"),
    ]


def test_a_quoted_path_is_the_files_real_name():
    name = r'"{}/tab\there \"\303\251\".py"'
    (file,) = parse_diff(f"diff --git {name.format('a')} {name.format('b')}\nnew file mode 160000\n")

    assert (file.path, file.remarks) == ('tab\there "é".py', ["new", "submodule"])


def test_changed_words_are_found_only_in_lines_that_are_alike():
    old, new = "total = price * count", "total = net_price * count + tax"

    assert [
        [text[one.start : one.stop] for one in side]
        for text, side in zip((old, new), changed_words(old, new), strict=True)
    ] == [["price"], ["net_price", " + tax"]]
    assert changed_words(old, "return None if empty else items") == ([], [])
