"""Runs of edits to real settings, in the older spellings too, read back as what was set."""

from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from steroids_tui.config import setting_edits
from steroids_tui.config.keys import value_at
from steroids_tui.config.schema import load_schema
from steroids_tui.config.sources import parse_config
from tests.config.yaml_styles import AWKWARD

SCHEMA = load_schema()
FILES = [
    "",
    """\
# keep 1
x-shared: &shared {provider: codex, model: a}
ai:
    coder: *shared  # keep 2
    reviewer:
        <<: *shared
        command: [
            a,  # keep 3
            b
        ]
hooks:
-   name: a  # keep 4
    args:
    - one
    body: |+
        text

# keep 5
-   {name: b, headers: {Key: x}}
""",
    """\
ai:
  coder:
    _description: The coder
    model: {value: a}  # keep 1
    command:
      _description: What runs
      value:
        - a
hooks:  # keep 2
  _description: What happens
  # keep 3
  - name:
      value: a
    args: {value: [one], _default: []}
    headers:
      _description: Sent along
      Key: {value: x}
tui:
  keys: {}  # keep 4""",
]

text = st.sampled_from(AWKWARD)
word = text.filter(bool)
texts = st.lists(text, max_size=4)
entries = st.dictionaries(st.sampled_from(["Key", "a.b", "no"]), text, min_size=1)
hook = st.fixed_dictionaries(
    {"name": st.sampled_from("abc")}, optional={"args": texts, "headers": entries, "body": word | texts}
)
VALUES = {
    ("ai", "coder", "model"): word,
    ("ai", "coder", "command"): texts,
    ("ai", "reviewer", "provider"): st.just("gemini"),
    ("ai", "reviewer", "command"): texts,
    ("tui", "keys"): entries,
    ("hooks",): st.lists(hook, min_size=1, max_size=3, unique_by=lambda item: item["name"]),
}
edits = st.one_of(*(st.tuples(st.just(path), st.none() | values) for path, values in VALUES.items()))


def settings_in(text):
    written = parse_config(SCHEMA, "project", Path("config.yaml"), text).written
    return {path: value_at(SCHEMA, written, path) for path in VALUES}


@given(st.sampled_from(FILES), st.sampled_from(["\n", "\r\n"]), st.lists(edits, min_size=1, max_size=4))
def test_each_edit_changes_its_setting_and_no_other(original, newline, edits):
    text = original.replace("\n", newline)
    expected = settings_in(text)
    for path, value in edits:
        text = setting_edits.put(SCHEMA, text, path, value)
        expected[path] = value
        assert settings_in(text) == expected
    assert text.count("# keep") == original.count("# keep")
    assert ("&shared {provider: codex, model: a}" in text) == ("&shared" in original)
