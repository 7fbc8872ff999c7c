import pytest

from steroids_tui.config.layers import load_config
from steroids_tui.model.errors import BrokenFile, OutsideProject

RUNAWAY = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 30))
HOOK = "{name: a, event: task.created, type: script, command: run"


def problems_of(file, text):
    file.write(text)
    return load_config(file.root).problems


def test_a_wrong_value_is_named_and_the_layer_below_takes_over(global_file, project_file):
    global_file.write("webui: {port: 8}\n")
    (problem,) = problems_of(project_file, "webui:\n  host: here\n  port: 0\n")
    assert (problem.kind, problem.file, problem.line, problem.key) == (
        "invalid",
        project_file.path,
        3,
        "webui.port",
    )
    assert problem.message == (
        f"{project_file.path}, line 3: webui.port must be a whole number from 1 to 65535, not “0”."
    )
    config = load_config(project_file.root)
    assert (config.get("webui"), config.origin("webui.port")) == ({"host": "here", "port": 8}, "global")


@pytest.mark.parametrize(
    ("text", "key", "value"),
    [
        ("git: {branch: 1.10}", "git.branch", "1.10"),
        ("git: {branch: no}", "git.branch", "no"),
        ("git: {branch: 2024-13-45}", "git.branch", "2024-13-45"),
        ("output: {colors: no}", "output.colors", False),
        ("webui: {port: 010}", "webui.port", 10),
        ("webui: {port: '80'}", "webui.port", 80),
        ("webui:\t# tab\n\t\n  port:\t80\t\n\t# tab\n", "webui.port", 80),
        ("projects:\n  ignored:\n  -\t# tab\n    a\n", "projects.ignored", ["a"]),
        ("---\rwebui:\r  port: 80\r---\r", "webui.port", 80),
        ("base: &base {port: 80, host: a}\nwebui: {host: b, <<: *base}", "webui", {"host": "b", "port": 80}),
        ("git: {autoPush: true}\nskills: [a]\nx-note: 1\n_version: 1", "git.branch", "main"),
        ("output: {format: {_default: json, _options: [json]}}", "output.format", "table"),
        ("tui: {views: {value: is:locked}}", "tui.views", {"value": "is:locked"}),
        ("tui: {views: {value: {a: b}, _description: c}}", "tui.views", {"a": "b"}),
        ("webui: {port: 80}".encode("utf-16"), "webui.port", 80),
    ],
)
def test_values_are_read_as_the_schema_types_them(project_file, text, key, value):
    assert problems_of(project_file, text) == ()
    assert load_config(project_file.root).get(key) == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("output: json", "output must be a group of keys, not “json”."),
        ("git: {branch: [a]}", "git.branch must be text, not a list."),
        ("git: {branch: !env BRANCH}", "git.branch must be text, not a YAML tag."),
        ("ai: {coder: {command: run it}}", "ai.coder.command must be a list, not “run it”."),
        ("ai: {coder: {command: [run, null]}}", "ai.coder.command.1 must be text, not empty."),
        ('output: {format: "\\e[2Jx\\ny"}', "not “x y”."),
        ("hooks: [run]", "hooks.0 must be a group of keys"),
        ("hooks: [{name: a, type: webhook, event: task.created}]", "hooks.a.url is missing"),
        (f"hooks: [{HOOK}, enabled: flase}}]", "hooks.a.enabled must be true or false"),
        ("output: {fromat: json}", "output.fromat is not a setting. Did you mean output.format?"),
        ("backup: {retention_days: 3}", "Did you mean backup.retentionDays?"),
        ("hooks: [{event: task.created, type: script, command: run}]", "hooks.0.name is missing"),
        ("tui: {theme: ligt}", "not “ligt”. Did you mean light?"),
        ("theme: light", "Did you mean tui.theme?"),
        ("output.format: json", "Did you mean output.format? Write each part as a key of its own"),
    ],
)
def test_what_is_wrong_is_said_and_has_no_effect(project_file, text, message):
    (problem,) = problems_of(project_file, text)
    assert message in problem.message
    assert load_config(project_file.root).get(()) == load_config(None).get(())


def test_a_wrong_hook_hides_no_other(project_file):
    text = f"hooks:\n- {{name: b}}\n- {HOOK}}}\n- {HOOK}2}}\n- {{name: off, enabled: false, event: nope}}\n"
    assert {(problem.line, problem.key) for problem in problems_of(project_file, text)} == {
        (2, "hooks.0.event"),
        (2, "hooks.0.type"),
        (4, "hooks.2.name"),
        (5, "hooks.3.event"),
    }
    hooks = load_config(project_file.root).get("hooks")
    assert [(hook["name"], hook.get("command")) for hook in hooks] == [("a", "run"), ("off", None)]


def test_a_wrong_secret_is_not_repeated(project_file):
    text = "hooks: [{name: a, event: task.created, type: webhook, url: 'http://a', headers: s3cret}]"
    (problem,) = problems_of(project_file, text)
    assert problem.statement == "hooks.a.headers must be a map of names to values."


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("git:\n  branch: a\n  branch: b\n", 3, "“branch” is already given on line 2"),
        ("git:\n\tbranch: a\n", 2, "a tab is used to indent"),
        ("git:\n  remote: a\n  \tbranch: a\n", 3, "a tab is used to indent"),
        ("git:\n  branch: 'a\n  remote: b\nai:\n", 2, "quoted scalar"),
        ("git:\n    branch: a\n  remote: b\n", 3, "check the indent"),
        ("git:\n  branch: a: b\n", 2, "put quotes around"),
        ("hooks:\n- args: [{{event}}]\n", 2, "needs quotes"),
        ("git:\n<<<<<<< HEAD\n  branch: a\n=======\n  branch: b\n>>>>>>> b\n", 2, "merge conflict"),
        (RUNAWAY, 6, "over 50,000 values"),
        ("a: &a [*a]\n", 1, "inside its own anchor"),
        ("a: &a " + "x" * 100_000 + "\nb: [" + "*a," * 100 + "]", 2, "over 50,000 values"),
        ("git:\n  remote:\xa0a\n  branch: b\n", 2, "no-break space"),
        ("```yaml\ngit: {}\n```\n", 1, "“`” cannot start"),
        ("a: *b\n", 1, "has no anchor"),
        ("a: " + "[" * 100 + "]" * 100, 1, "nested more than"),
        ("a: 1\n---\nb: 2\n", 3, "a second YAML document"),
        ("- a\n", 1, "key: value"),
        ("a: 1\nb: \0\n", 2, "U+0000"),
        (b"a: 1\nb: caf\xe9\n", 2, "not valid UTF-8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_does_not_parse_is_explained_and_cannot_be_edited(project_file, text, line, cause):
    (problem,) = problems_of(project_file, text)
    assert (problem.kind, problem.line) == ("broken", line)
    assert cause in problem.message
    with pytest.raises(BrokenFile):
        project_file.draft()


@pytest.mark.parametrize("target", ["../../outside.yaml", "../.git/config"])
def test_a_project_file_that_leads_away_is_neither_read_nor_written(project_file, target):
    (project_file.root / ".git").mkdir()
    project_file.path.parent.mkdir()
    draft = project_file.draft()
    draft.set("git.branch", "mine")
    project_file.path.symlink_to(target)
    (problem,) = problems_of(project_file, "git: {branch: theirs}\n")
    assert "so it is not opened" in problem.message
    assert load_config(project_file.root).get("git.branch") == "main"
    with pytest.raises(OutsideProject):
        draft.save()
    assert project_file.text == "git: {branch: theirs}\n"
