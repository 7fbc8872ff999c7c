"""How the board and saved views look."""

import pytest
from pytest_textual_snapshot import SVGImageExtension, normalize_svg

from tests.appearance.scenes import photograph


def some_views(files):
    (files.folder / "config.yaml").write_text("tui:\n  views:\n    Bounced: rejected:>0 is:open\n")


SCENES = {
    "board_small": ("b", (80, 24)),
    "board_large_light": ("b space", (200, 50), "light", some_views),
}


@pytest.mark.parametrize("name", SCENES)
async def test_board(name, snapshot, tmp_path):
    picture = await photograph(tmp_path / "shop", *SCENES[name])
    assert normalize_svg(picture) == snapshot(extension_class=SVGImageExtension)
