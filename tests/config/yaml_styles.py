"""Writes generated data as YAML in many styles, and remembers which lines each value took."""

import json
import re
from dataclasses import dataclass, field

from hypothesis import strategies as st

AWKWARD = [
    *(
        "",
        " ",
        "yes",
        "No",
        "on",
        "null",
        "~",
        "true",
        "010",
        "1e3",
        "0o10",
        "1:30",
        "2024-13-45",
        "1_000",
        ".",
    ),
    *(
        "a: b",
        "a #b",
        "a#b",
        "#a",
        "- a",
        "-",
        "--flag",
        "---",
        "[a",
        "a, b",
        "{{task.title}}",
        "${HOME}",
        "*a",
    ),
    *(
        "&a",
        "!a",
        "|",
        "%a",
        "it's",
        'say "hi"',
        "back\\slash",
        "end:",
        "two\nlines",
        "line\n",
        "\ttab",
        "<<",
        "=",
    ),
    *("é 漢 🙂", "https://example.test/a?b=c", "\x1b[31m", "\u2028", "\x85", "two words", "word"),
]
NAMES = ["alpha", "beta", "gamma", "delta", "two words", "on", "a.b", "é"]

scalars = st.one_of(
    st.sampled_from(AWKWARD),
    st.text(max_size=4),
    st.integers(-5, 500),
    st.booleans(),
    st.none(),
    st.just(1.5),
)


def containers(inner):
    items = inner.filter(lambda item: not isinstance(item, list))
    return st.lists(items, max_size=3) | st.dictionaries(st.sampled_from(NAMES), inner, max_size=3)


values = st.recursive(scalars, containers, max_leaves=4)
documents = st.dictionaries(
    st.sampled_from(NAMES), st.recursive(scalars, containers, max_leaves=7), max_size=4
)


@dataclass
class Writer:
    random: object
    lines: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    # For each path, the first and the last line of its value; inside brackets, those of the brackets.
    spans: dict = field(default_factory=dict)
    anchors: list = field(default_factory=list)

    def document(self, data):
        self.step, self.dash = self.random.choice([2, 3, 4]), self.random.choice([0, 2, 4])
        self.remarks(0)
        if self.chance(0.2):
            self.lines.append("---")
        if data and self.chance(0.1):
            self.lines.append("")
            self.flow(data, (), 0)
        else:
            self.block(data, (), 0)
        self.remarks(0)
        self.newline = self.random.choice(["\n", "\n", "\r\n"])
        return self.newline.join(self.lines) + self.newline * (bool(self.lines) and self.chance(0.8))

    def chance(self, odds):
        return self.random.random() < odds

    def comment(self):
        self.comments.append(f"# note {len(self.comments)}: it's, [kept]")
        return self.comments[-1]

    def remarks(self, column):
        if self.chance(0.15):
            self.lines.append("")
        if self.chance(0.25):
            self.lines.append(" " * self.random.choice([0, column]) + self.comment())

    def trailing(self):
        if self.chance(0.25):
            self.lines[-1] += self.random.choice([" ", "   ", "\t"]) + self.comment()

    def block(self, data, path, column, *, continues_line=False):
        for index, (step, value) in enumerate(data.items() if isinstance(data, dict) else enumerate(data)):
            head = "-" if isinstance(data, list) else f"{self.scalar(step)}:"
            if continues_line and index == 0:
                self.lines[-1] += f" {head}"
            else:
                self.remarks(column)
                self.lines.append(" " * column + head)
            first = len(self.lines) - 1
            self.value(value, (*path, step), column)
            self.spans[(*path, step)] = (first, len(self.lines) - 1)

    def value(self, data, path, column):
        twins = [name for name, anchored in self.anchors if repr(anchored) == repr(data)]
        if twins and self.chance(0.7):
            self.lines[-1] += f" *{twins[0]}"
            return self.trailing()
        anchor = f"a{len(self.lines)}x{len(path)}" if self.chance(0.15) else ""
        self.lines[-1] += f" &{anchor}" if anchor else ""
        self.content(data, path, column, is_anchored=bool(anchor))
        return self.anchors.append((anchor, data)) if anchor else None

    def content(self, data, path, column, *, is_anchored):
        is_item = isinstance(path[-1], int)
        if isinstance(data, dict | list) and data and self.chance(0.7):
            if is_item and not is_anchored and self.chance(0.8):
                return self.block(data, path, column + 2, continues_line=True)
            self.trailing()
            return self.block(data, path, column + (self.dash if isinstance(data, list) else self.step))
        if isinstance(data, str) and re.fullmatch(r"[a-z][a-z :#\n]*", data) and self.chance(0.4):
            self.lines[-1] += (
                " |" if data.endswith("\n") else self.random.choice([" |-", " >-"][: 2 - ("\n" in data)])
            )
            self.trailing()
            return self.lines.extend(" " * (column + 6) + line for line in data.splitlines())
        if data is not None or self.chance(0.6):
            if self.chance(0.1):
                self.trailing()
                self.lines.append(" " * (column + 1))
            self.lines[-1] += self.random.choice([" ", " ", "   "])
            self.flow(data, path, column)
        return self.trailing()

    def flow(self, data, path, column):
        if not isinstance(data, dict | list):
            self.lines[-1] += self.scalar(data)
            return
        first, is_tall = len(self.lines) - 1, bool(data) and self.chance(0.35)
        padding, brackets = self.random.choice(["", " "]), "{}" if isinstance(data, dict) else "[]"
        entries = list(data.items() if isinstance(data, dict) else enumerate(data))
        self.lines[-1] += brackets[0] + padding * (not is_tall)
        for index, (step, value) in enumerate(entries):
            if is_tall:
                self.trailing()
                self.lines.append(" " * (column + 2))
            self.lines[-1] += f"{self.scalar(step)}: " if isinstance(data, dict) else ""
            self.flow(value, (*path, step), column + 2)
            if index < len(entries) - 1 or self.chance(0.2):
                self.lines[-1] += "," if is_tall else ", "
        if is_tall and self.chance(0.8):
            self.trailing()
            self.lines.append(" " * (column + 1))
        self.lines[-1] += padding + brackets[1]
        for step, _ in entries:
            self.spans[(*path, step)] = (first, len(self.lines) - 1)

    def scalar(self, data):
        if data is None:
            return self.random.choice(["null", "~"])
        if not isinstance(data, str):
            return json.dumps(data)
        if data in ("alpha", "beta", "gamma", "delta", "word", "two words", "é", "a#b") and self.chance(0.8):
            return data
        if data.isprintable() and self.chance(0.5):
            return "'" + data.replace("'", "''") + "'"
        return (
            '"' + "".join(c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08x}" for c in data) + '"'
        )
