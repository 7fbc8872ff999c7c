import pytest
from pytest_textual_snapshot import SVGImageExtension, normalize_svg

from tests.plan_files import EVERY_KIND, write_plan
from tests.ui.driver import opened


@pytest.mark.parametrize(
    ("keys", "size"),
    [
        ([], (80, 24)),
        (["enter", "j", "j", "space", "j", "j", "j"], (80, 24)),
        (["down", "enter", *"jjjjj"], (130, 34)),
    ],
    ids=["found", "preview", "wide"],
)
async def test_importing(keys, size, snapshot, files):
    write_plan(files.write().root, EVERY_KIND)
    async with opened(files, size=size) as ui:
        await ui.choose("plan")
        await ui.press(*keys)
        picture = ui.app.export_screenshot(simplify=True)
    assert normalize_svg(picture) == snapshot(extension_class=SVGImageExtension)
