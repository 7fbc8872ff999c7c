"""Opens the Config view on given files."""

from contextlib import asynccontextmanager
from pathlib import Path

from tests.builders import task
from tests.ui.driver import Driver, opened


class ConfigForm(Driver):
    def __init__(self, driver, files):
        super().__init__(driver.pilot)
        self.path = files.folder / "config.yaml"
        self.global_path = Path.home() / ".steroids/config.yaml"

    async def go_to(self, key):
        await self.press("/", "ctrl+u", *key, "enter")

    async def save(self):
        await self.press("ctrl+s")
        assert "Save these changes?" in self.text, self.notice
        await self.press("enter")
        assert self.notice.startswith("Saved")

    def line_with(self, label):
        return next(line for line in self.lines if f" {label} " in line)

    def line_below(self, label):
        return self.lines[self.lines.index(self.line_with(label)) + 1]


@asynccontextmanager
async def config_form(files, project_text=None, global_text=None, *, size=(80, 24), **options):
    files.write([task("a")])
    if project_text is not None:
        (files.folder / "config.yaml").write_text(project_text)
    if global_text is not None:
        (Path.home() / ".steroids").mkdir(exist_ok=True)
        (Path.home() / ".steroids/config.yaml").write_text(global_text)
    async with opened(files, size=size, first_view="config", **options) as driver:
        if "Trust this project?" in driver.text:
            await driver.press("enter")
        yield ConfigForm(driver, files)
