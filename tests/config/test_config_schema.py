from pathlib import Path

import pytest

from docs.generate import DOCS, generated_pages
from steroids_tui.config import layers
from steroids_tui.config.draft import ConfigDraft
from steroids_tui.config.keys import locate
from steroids_tui.config.schema import load_schema, parse_schema
from steroids_tui.config.typed_text import WrongValue, format_text, parse_text
from steroids_tui.model.errors import BadArguments, BadConfig

SCHEMA = load_schema()
SCHEMA_TEXT = (Path(__file__).parents[2] / "config-schema.yaml").read_text()


def described(key):
    return locate(SCHEMA, key)[1]


def test_every_setting_and_field_is_described_and_allows_its_own_default():
    paths = [tuple(setting.key.split(".")) for setting in SCHEMA.settings()]
    paths += [(*path, 0, name) for path in paths for name in described(path).child(0).children]
    assert len(paths) > 100
    for path in paths:
        setting = described(path)
        assert setting.description.endswith("."), path
        assert set(setting.formats) <= {"steroids-json", "steroids-sqlite", "rover", "ralph-team"}
        assert parse_text(SCHEMA, path, format_text(setting, setting.default)) == setting.default, path


def test_marks_pass_from_a_group_to_its_settings():
    assert described("git.branch").only_read_by == "steroids-cli"
    assert described("ai.coder.model").cli_ignores_in_project
    assert not described("ai.coder.model").only_read_by
    assert described("hooks.0.headers.Authorization").secret
    groups = [group.key for group in SCHEMA.children.values() if group.applies_to("rover")]
    assert groups == ["tui", "output", "hooks", "projects", "health"]


def test_a_field_counts_only_while_its_condition_holds():
    assert described("hooks.0.url").counts_beside({"type": "webhook"})
    assert not described("hooks.0.url").counts_beside({"type": "script"})


def test_a_setting_added_to_the_schema_loads_validates_and_saves(project_file, monkeypatch):
    schema = parse_schema(
        SCHEMA_TEXT + "pets:\n  catCount: {_type: integer, _options: [1, 9], _default: 1}\n"
    )
    monkeypatch.setattr(layers, "load_schema", lambda: schema)
    assert layers.load_config(None).get("pets.catCount") == 1
    assert layers.load_config(None, environ={"STEROIDS_PETS_CAT_COUNT": "9"}).get("pets.catCount") == 9
    with pytest.raises(WrongValue, match="must be one of 1, 9"):
        parse_text(schema, "pets.catCount", "2")
    draft = ConfigDraft("project", project_file.root, schema)
    draft.set("pets.catCount", 9)
    draft.save()
    assert project_file.text == "pets:\n  catCount: 9\n"


@pytest.mark.parametrize("text", ["a: {_type: colour}", "a: {_type: string, _defualt: x}"])
def test_a_mistake_in_a_schema_is_named(text):
    with pytest.raises(BadConfig, match="gives a the unknown"):
        parse_schema(text)


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("output.format", "JSON", "json"),
        ("output.colors", "off", False),
        ("webui.port", " 8080 ", 8080),
        ("quality.tests.minCoverage", "80.5", 80.5),
        ("git.branch", "1.10", "1.10"),
        ("git.branch", "null", "null"),
        ("git.branch", "", None),
        ("runners.staleTimeout", "90 min", "90 min"),
        ("hooks.a.b.timeout", "45", "45s"),
        ("projects.ignored", "a, b c,", ["a", "b c"]),
        ("projects.ignored", "", []),
        ("ai.coder.command", '[run, "a,b", 1.10, ""]', ["run", "a,b", "1.10", ""]),
        ("hooks.0.args", "{{event}},-v", ["{{event}}", "-v"]),
        ("tui.keys", "approve=A, reject==", {"approve": "A", "reject": "="}),
        ("tui.views", '{"mine": "by:me status:review,pending"}', {"mine": "by:me status:review,pending"}),
        ("tui.views.v1.2", "is:locked", "is:locked"),
        ("ai.reviewers", "codex:a:b,gemini", [{"provider": "codex", "model": "a:b"}, {"provider": "gemini"}]),
        ("hooks.0.body", '{"n": 1, "text": "{{event}}"}', {"n": 1, "text": "{{event}}"}),
        ("hooks.0.body", "{{event}} happened", "{{event}} happened"),
    ],
)
def test_typed_text_becomes_a_value_and_back(key, text, value):
    assert parse_text(SCHEMA, key, text) == value
    assert parse_text(SCHEMA, key, format_text(described(key), value)) == value


@pytest.mark.parametrize(
    ("key", "text", "message"),
    [
        ("output.format", "xml", "output.format must be one of table, json, not “xml”."),
        ("output.colors", "maybe", "must be true or false"),
        ("webui.port", "65536", "must be a whole number from 1 to 65535"),
        ("backup.retentionDays", "1.5", "must be a whole number"),
        ("quality.tests.minCoverage", "nan", "must be a number from 0 to 100"),
        ("runners.staleTimeout", "5", "Give a number and s, m, h, d, w or mo"),
        ("runners.heartbeatInterval", "0s", "must be a duration from"),
        ("hooks.0.url", "file:///tmp/x", "must be an http or https address"),
        ("hooks", "[{name: a, type: script, event: task.created}]", "hooks.a.command is missing"),
        ("projects.ignored", "[a", "cannot be read"),
        ("tui.keys", "A", "name=value"),
        ("tui.views._mine", "is:locked", "is not a setting"),
        ("output", "json", "must be a group of keys"),
        ("output.fromat", "json", "Did you mean output.format?"),
        ("ouput.format", "json", "Did you mean output.format?"),
        ("retentionDays", "3", "Did you mean backup.retentionDays?"),
        ("hooks.notify.timeuot", "3", "Did you mean hooks.timeout?"),
        ("output.format.x", "3", "is not a setting"),
    ],
)
def test_wrong_typed_text_says_what_is_allowed(key, text, message):
    with pytest.raises(BadArguments) as caught:
        parse_text(SCHEMA, key, text)
    assert message in caught.value.explanation


def test_the_manual_has_a_row_for_every_setting():
    pages = generated_pages()
    ours, others = pages[DOCS / "configuration.md"], pages[DOCS / "steroids-cli-settings.md"]
    table = ours + others
    assert "`git.remote`" in others and "`git.remote`" not in ours and "| steroids-cli" not in ours
    assert [setting.key for setting in SCHEMA.settings() if f"| `{setting.key}` |" not in table] == []
    assert "| `webui.port` | a whole number from 1 to 65535 | `3000` |" in table
    assert "| `hooks[].url` |" in table
