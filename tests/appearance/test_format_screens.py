"""How a project of each other tool looks."""

import pytest
from pytest_textual_snapshot import SVGImageExtension, normalize_svg

from tests.formats.conftest import Specimen
from tests.ui.driver import opened

# With a line of its runner's log, which is the last thing to be drawn.
SCENES = {
    "steroids-sqlite": "coder started",
    "rover": "Implementation begins",
    "ralph-team": "14 passed",
}


@pytest.mark.parametrize("name", SCENES)
async def test_format(name, snapshot, tmp_path):
    async with opened(Specimen(name, tmp_path / "shop"), size=(160, 44)) as ui:
        await ui.press("r")
        await ui.sees(SCENES[name])
        picture = ui.app.export_screenshot(simplify=True)
    assert normalize_svg(picture) == snapshot(extension_class=SVGImageExtension)
