from pytest_textual_snapshot import SVGImageExtension, normalize_svg

from tests.appearance.scenes import photograph


async def test_the_report(snapshot, tmp_path):
    picture = await photograph(tmp_path / "shop", "ctrl+p r e p o r t enter", (80, 24), awaited="Waiting for")
    assert normalize_svg(picture) == snapshot(extension_class=SVGImageExtension)
