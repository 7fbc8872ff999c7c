import json

import pytest

from steroids_tui.project.toolchain import find_toolchain

NODE = json.dumps({"scripts": {"test": "vitest"}, "devDependencies": {"vitest": "1"}})
PYTHON = {"pyproject.toml": '[project.optional-dependencies]\ntest = ["pytest"]\n', "tests/test_a.py": ""}


def write(root, contents):
    for name, text in contents.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.mark.parametrize(
    ("contents", "check", "setup"),
    [
        ({}, "", ""),
        ({"package.json": NODE, "package-lock.json": ""}, "npm test", "npm ci"),
        ({"package.json": f"\ufeff{NODE}"}, "npm test", "npm install"),
        ({"package.json": NODE, "bun.lock": ""}, "bun run test", "bun install --frozen-lockfile"),
        ({"package.json": NODE, "yarn.lock": "", ".yarnrc.yml": ""}, "yarn test", "yarn install --immutable"),
        ({"package.json": '{"scripts": {"test": "react-scripts test"}}'}, "CI=true npm test", ""),
        (
            {"package.json": '{"scripts": {"test": "echo no test specified", "build": "tsc"}}'},
            "npm run build",
            "",
        ),
        ({"package.json": '{"packageManager": "x; rm -r .", "scripts": {"test": "t"}}'}, "npm test", ""),
        ({"package.json": '{"scripts": []}', "go.mod": ""}, "go test ./...", ""),
        ({"package.json": NODE, "Makefile": "lint test: deps\n"}, "make test", "npm install"),
        ({"Makefile": "test := 1\n.PHONY: test\nunit-test:\n", "Cargo.toml": ""}, "cargo test", ""),
        ({**PYTHON, "Makefile": "check:\r\n"}, "make check", ""),
        ({**PYTHON, "uv.lock": ""}, "uv run pytest", "uv sync --all-extras"),
        (
            PYTHON,
            ".venv/bin/python -m pytest",
            "python3 -m venv .venv && .venv/bin/pip install -e '.[test]' pytest",
        ),
        ({"pyproject.toml": PYTHON["pyproject.toml"]}, "", ""),
    ],
)
def test_the_proposal_follows_the_files(tmp_path, contents, check, setup):
    write(tmp_path, contents)
    found = find_toolchain(tmp_path, in_worktrees=True)
    assert (found.check, found.setup, found.warnings) == (check, setup, ())


def test_a_shared_folder_needs_no_set_up_and_a_workspace_lends_its_lock_file(tmp_path):
    write(tmp_path, {**PYTHON, ".git/HEAD": "", "pnpm-lock.yaml": "", "web/package.json": NODE})
    assert find_toolchain(tmp_path, in_worktrees=False)[:2] == ("python3 -m pytest", "")
    assert find_toolchain(tmp_path / "web", in_worktrees=True).check == "pnpm test"


def test_a_file_that_cannot_be_read_is_named_and_the_others_still_count(tmp_path):
    write(tmp_path, {"shop/package.json": '{\n"a": 1,\n}', "shop/go.mod": "", "Makefile": "test:\n"})
    (tmp_path / "shop/Makefile").symlink_to(tmp_path / "Makefile")
    found = find_toolchain(tmp_path / "shop", in_worktrees=True)
    assert found.check == "go test ./..."
    assert "Makefile leads outside the project" in found.warnings[0]
    assert "package.json" in found.warnings[1] and "line" in found.warnings[1]
