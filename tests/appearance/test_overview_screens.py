"""How the overview looks."""

import pytest
from pytest_textual_snapshot import SVGImageExtension, normalize_svg

from tests.appearance.scenes import photograph
from tests.appearance.test_screens import LARGE, SMALL

SCENES = {
    "small": ("5", SMALL),
    "second_page_light": ("5 tab tab tab tab", SMALL, "light"),
    "large": ("5", LARGE),
}


@pytest.mark.parametrize("name", SCENES)
async def test_overview(name, snapshot, tmp_path):
    picture = await photograph(tmp_path / "shop", *SCENES[name])
    assert normalize_svg(picture) == snapshot(extension_class=SVGImageExtension)
