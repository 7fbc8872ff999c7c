from hypothesis import given
from hypothesis import strategies as st

from steroids_tui.model.comments import Comment, Draft, Feedback, comment_on, find_lines, read_feedback
from steroids_tui.model.diffs import parse_diff

HEAD = "a" * 40


def file_with(*lines, start=1):
    return parse_diff("\n".join(["diff --git a/a.py b/a.py", f"@@ -{start} +{start} @@", *lines]))[0]


def test_a_note_gives_each_comment_its_path_lines_and_code():
    file = file_with(" def f():", "-\treturn 1", "+\treturn 2", "+", start=7)
    comments = (
        comment_on(file, file.lines[2:], HEAD)._replace(text="Why two?\n\n> A quotation\n\n[1] a.py:1"),
        comment_on(file, file.lines[2:3], "b" * 40)._replace(text="Keep this."),
        Comment("my file: 3.py", text="Split it."),
    )

    text = Feedback("Nearly.", comments, HEAD).text

    assert text == (
        "Nearly.\n\nComments on the code at commit aaaaaaa:\n\n"
        "[1] a.py:8 (removed line) in commit bbbbbbb\n> -\treturn 1\n\nKeep this.\n\n"
        "[2] a.py:8-9\n> -\treturn 1\n> +\treturn 2\n> +\n\nWhy two?\n\n> A quotation\n\n[1] a.py:1\n\n"
        "[3] my file: 3.py (the whole file)\n\nSplit it."
    )
    assert read_feedback(text.replace("\n", "\r\n")) == ("Nearly.", tuple(sorted(comments)), "aaaaaaa")


WORDS = st.lists(
    st.sampled_from(["x", "> q", "\n", "\n\n", " ", "é", "[1]", "a.py:3", "\t"]), max_size=8
).map("".join)


@given(WORDS, st.lists(st.tuples(WORDS, WORDS), max_size=3))
def test_every_comment_is_read_back_and_finds_its_line(note, written):
    file = file_with(*(f"+{code}".replace("\n", " ") for code, _ in written))
    comments = [
        comment_on(file, [line], HEAD)._replace(text=f"{text}.".strip())
        for line, (_, text) in zip(file.lines[1:], written, strict=True)
    ]

    read = read_feedback(Feedback(note, tuple(comments), HEAD).text)

    assert (read.note, list(read.comments)) == (note.strip(), comments)
    assert [find_lines(one, file) for one in read.comments] == [
        range(one.first, one.first + 1) for one in comments
    ]


def test_a_comment_follows_its_code_to_the_nearest_place():
    comment = Comment("a.py", 21, 22, ("+if x:", "+    go()"))
    block = ["+if x:", "-old", "+        go()"]

    assert find_lines(comment, file_with(*block, *[" "] * 22, *block)) == range(26, 29)
    assert find_lines(comment, rewritten := file_with(" if x:", "-    go()", "+    stop()")) is None
    assert find_lines(comment, rewritten, among_removed=True) == range(1, 3)


def test_two_windows_keep_each_others_changes_to_a_draft():
    shared, mine, theirs = (Comment(name, text=name) for name in ("shared", "mine", "theirs"))
    on_disk = Draft("Their note", (shared, theirs), frozenset({("b", "1")}))

    draft = on_disk.after(Draft("", (shared,)), Draft("", (mine,), frozenset({("a", "1")})))

    assert draft == Draft("Their note", (theirs, mine), frozenset({("a", "1"), ("b", "1")}))


def test_comments_are_found_behind_a_sentence_that_a_format_has_put_in_front():
    feedback = Feedback("", (Comment("a.py", text="Split it."),))
    for lead in ("Dispute resolved in favor of reviewer.", "Exceeded 15 rejections. Last note:"):
        assert read_feedback(f"{lead} {feedback.text}") == feedback._replace(note=lead)
