import pytest

from steroids_tui.config.draft import ConfigDraft


class ConfigFile:
    """Read and written as bytes, so that no line end is translated."""

    def __init__(self, root, scope):
        self.root, self.scope, self.path = root, scope, root / ".steroids" / "config.yaml"

    def write(self, text):
        self.path.parent.mkdir(exist_ok=True)
        self.path.write_bytes(text if isinstance(text, bytes) else text.encode())

    @property
    def text(self):
        return self.path.read_bytes().decode()

    def draft(self, text=None):
        if text is not None:
            self.write(text)
        return ConfigDraft(self.scope, self.root)


@pytest.fixture
def project_file(tmp_path):
    (tmp_path / "project").mkdir()
    return ConfigFile(tmp_path / "project", "project")


@pytest.fixture
def global_file(home):
    return ConfigFile(home, "global")
