"""Reading the specs and other documents that a project points to."""

import os
import re
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

from steroids_tui.model.errors import BrokenFile, NotFound, OutsideProject, SteroidsError
from steroids_tui.model.specs import Excerpt, anchors_of, excerpt_of, split_source
from steroids_tui.model.text import fold, matcher
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.reading import Stamp, read_text, stamp_of

_LARGEST_DOCUMENT = 8 << 20
_MARKDOWN_SUFFIXES = ("", ".md", ".markdown", ".mdx", ".mdown", ".txt")


def is_web_address(link: str) -> bool:
    return re.match(r"[a-z][a-z0-9+.-]*://", link.strip()) is not None


def readings_of(link: str) -> tuple[tuple[str, str], ...]:
    """The paths and anchors that a link may mean, the likeliest first."""
    name, anchor = split_source(link)
    # The whole link may be a file's name, as C#/notes.md is, or be written for Windows or for a browser.
    return (name, anchor), (link.strip(), ""), (unquote(name).replace("\\", "/"), anchor)


def locate_document(boundary: Boundary, source_file: str) -> tuple[Path, str]:
    """The file and the anchor that a link such as `docs/SPEC.md#login` names."""
    if is_web_address(source_file):
        raise NotFound("This is a web address; only files in the project are opened.")
    name = split_source(source_file)[0]
    for spelling, fragment in readings_of(source_file):
        path = boundary.resolve(spelling)
        if os.path.exists(path) and not os.path.isdir(path):
            return path, fragment
    if not name:
        raise NotFound("The link names no file.")
    raise NotFound(f"{name} is a folder." if os.path.isdir(path) else f"{name} does not exist.")


def read_excerpt(boundary: Boundary, source_file: str) -> Excerpt:
    """Reads what a link names. Never raises: what is wrong is told in the excerpt's `problem`."""
    try:
        path, anchor = locate_document(boundary, source_file)
        return _excerpt(path, anchor, stamp_of(path))
    except BrokenFile as error:
        return Excerpt(problem=f"It cannot be shown: {error.cause}.")
    except (NotFound, OutsideProject) as error:
        return Excerpt(problem=error.message)


def link_completions(boundary: Boundary, typed: str) -> list[str]:
    """What a half-typed link may become: the entries of its folder, or the anchors of its file."""
    name, _, anchor = typed.partition("#")
    folder, slash, start = typed.rpartition("/")
    try:
        if (path := boundary.resolve(name)).is_file():
            excerpt = _excerpt(path, "", stamp_of(path))
            anchors = anchors_of(excerpt.text) if excerpt.is_markdown else []
            links = [f"{name}#{one}" for one in _fitting(anchors, anchor)]
        else:
            with os.scandir(boundary.resolve(folder + slash)) as entries:
                names = sorted(one.name + "/" * one.is_dir() for one in entries if one.name.isprintable())
            shown = [one for one in names if start.startswith(".") or not one.startswith(".")]
            links = [folder + slash + one for one in _fitting(shown, start)]
    except (OSError, SteroidsError):
        return []
    return [link for link in links if link != typed]


def _fitting(names: list[str], typed: str) -> list[str]:
    """Those that hold the text, with those that start with it first."""
    return sorted(filter(matcher(typed), names), key=lambda name: not fold(name).startswith(fold(typed)))


@lru_cache(maxsize=32)
def _excerpt(path: Path, anchor: str, stamp: Stamp) -> Excerpt:
    file = read_text(path, limit=_LARGEST_DOCUMENT, lossy=True)
    if file is None:
        raise NotFound(f"{path.name} does not exist.")
    is_markdown = path.suffix.lower() in _MARKDOWN_SUFFIXES
    # A stray NUL, as pasted output leaves, is no reason to hide a spec.
    if "\0" in file.text and (not is_markdown or file.text.count("\0") > len(file.text) // 1000 + 1):
        return Excerpt(problem="It is a binary file.")
    return excerpt_of(file.text, anchor, is_markdown=is_markdown)
