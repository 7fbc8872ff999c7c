import os

import pytest

from steroids_tui.model.specs import excerpt_of

SPEC = """\
---
title: not a heading
---
# Shop
## Log in & out
One
```sh
# Comment
```
### Deeper
Two
## The `cart` [page](http://x) *now*
## Notes
## Notes
## Notes 1
<a id="above"></a>
## Café crème
It’s 5 €
## Prices {#money}
CI/CD
-----
## 🎉
"""


@pytest.fixture
def document(files):
    def read(link, name="docs/spec.md", data=None):
        path = files.root / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(SPEC.encode() if data is None else data)
        return project.document(link)

    project = files.write().open()
    return read


@pytest.mark.parametrize(
    ("anchor", "first", "last"),
    [
        ("shop", 4, 22),
        ("log-in--out", 5, 11),
        ("Log in & Out", 5, 11),
        ("deeper", 10, 11),
        ("the-cart-page-now", 12, 12),
        ("notes", 13, 13),
        ("notes-1", 14, 14),
        ("notes-1-1", 15, 16),
        ("above", 17, 18),
        ("caf%C3%A9-cr%C3%A8me", 17, 18),
        ("cafe-creme", 17, 18),
        ("money", 19, 19),
        ("prices", 19, 19),
        ("cicd", 20, 21),
        ("CI/CD", 20, 21),
        ("L6", 6, 6),
        ("L5-L7", 5, 7),
        ("L7-5", 5, 7),
        ("L5C2-L6C1", 5, 6),
        ("L21-L99", 21, 22),
    ],
)
def test_anchors(document, anchor, first, last):
    assert document(f"docs/spec.md#{anchor}") == (
        "\n".join(SPEC.splitlines()[first - 1 : last]),
        first,
        True,
        "",
    )


@pytest.mark.parametrize(
    ("anchor", "words"),
    [
        ("deper", "nearest is #deeper"),
        ("comment", "no heading"),
        ("title-not-a-heading", "no heading"),
        ("???", "no heading"),
        ("L99", "line 22"),
    ],
)
def test_a_missing_anchor_shows_the_whole_file_and_says_so(anchor, words):
    excerpt = excerpt_of(SPEC, anchor, is_markdown=True)
    assert excerpt.text == SPEC
    assert words in excerpt.problem


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_a_spec_saved_on_windows(document, codec):
    data = SPEC.replace("🎉", "End").replace("\n", "\r\n").encode(codec)
    assert document("docs/spec.md#café-crème", data=data) == ("## Café crème\nIt’s 5 €", 17, True, "")


@pytest.mark.parametrize(
    ("link", "name"),
    [
        (" ./docs/../docs/a.md ", "docs/a.md"),
        ("docs\\a.md", "docs/a.md"),
        ("My%20Spec.md", "My Spec.md"),
        ("100%25.md", "100%25.md"),
        ("C#.md", "C#.md"),
        ("C#/a.md", "C#/a.md"),
    ],
)
def test_spellings_of_a_path(document, link, name):
    assert document(link, name) == (SPEC, 1, True, "")


@pytest.mark.parametrize(
    ("link", "words"),
    [
        ("gone.md#x", "gone.md does not exist"),
        ("docs", "is a folder"),
        ("#shop", "names no file"),
        ("https://shop.example/a", "web address"),
        ("a" * 5000, "does not exist"),
    ],
    ids=lambda value: value[:20],
)
def test_a_link_to_nothing(document, link, words):
    assert words in document(link).problem


def test_files_that_are_not_markdown(document, files):
    assert document("a.py#L2", "a.py", b"one\ntwo\n") == ("two", 2, False, "")
    assert "binary" in document("a.png", "a.png", b"\x89PNG\r\n\x1a\n\0\0\0\r").problem
    assert "binary" in document("program", "program", b"\x7fELF" + bytes(99)).problem
    assert "8 MiB" in document("big.md", "big.md", b"x" * (9 << 20)).problem
    os.mkfifo(files.root / "pipe.md")
    assert "not a regular file" in document("pipe.md").problem


def test_a_stray_byte_does_not_hide_a_spec(document):
    assert document("a.md", "a.md", "café\0".encode() + b"\xff").text == "café\0\ufffd"


def test_an_edited_spec_is_read_again(document):
    assert [document("a.md", "a.md", data).text for data in (b"old", b"newer")] == ["old", "newer"]


MARKED = """\
## कम
## काम
## Tools
## ⚙️ Tools
## bán
## bàn
## 5 m²
<div align="center">
  <!-- <h2>Hidden</h2> -->
  <H2 class="x" data-id="no" id=cost>
    <b>Prices</b> &amp; tax
  </H2>
  <h3>Tools</h3>
</div>

Write `<h2>Code</h2>` for one.

<a name="old"></a><h2>Inline</h2>

<h2>Last</h2>
"""


@pytest.mark.parametrize(
    ("anchor", "first", "last"),
    [
        ("कम", 1, 1),
        ("काम", 2, 2),
        ("tools", 3, 3),
        ("\ufe0f-tools", 4, 4),
        ("-tools", 4, 4),
        ("BÀN", 6, 6),
        ("ba\u0300n", 6, 6),
        ("5-m", 7, 9),
        ("5-m²", 7, 9),
        ("prices--tax", 10, 17),
        ("cost", 10, 17),
        ("tools-1", 13, 17),
        ("inline", 18, 19),
        ("old", 18, 19),
        ("last", 20, 20),
    ],
)
def test_anchors_keep_their_marks_and_find_html_headings(anchor, first, last):
    expected = "\n".join(MARKED.splitlines()[first - 1 : last])
    assert excerpt_of(MARKED, anchor, is_markdown=True) == (expected, first, True, "")


@pytest.mark.parametrize(
    ("anchor", "words"),
    [("ban", "#bán or #bàn"), *((anchor, "no heading") for anchor in ("bạn", "कीम", "hidden", "code", "no"))],
)
def test_an_anchor_is_not_taken_for_a_heading_that_only_resembles_it(anchor, words):
    assert words in excerpt_of(MARKED, anchor, is_markdown=True).problem
