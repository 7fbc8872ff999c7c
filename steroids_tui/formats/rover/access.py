"""Whether there is a `rover` to call, and whether the person has allowed it."""

import os
from collections.abc import Hashable
from pathlib import Path
from typing import NamedTuple

from steroids_tui.formats.rover import locations
from steroids_tui.model.errors import SteroidsError
from steroids_tui.system.confinement import Boundary
from steroids_tui.system.grants import Claim, grants_stamp, read_grants
from steroids_tui.system.reading import stamp_of
from steroids_tui.system.worktrees import main_checkout


class Access(NamedTuple):
    # Empty if there is none.
    program: str = ""
    # The PATH to give it.
    search_path: str = ""
    claim: Claim | None = None
    is_trusted: bool = False
    # Why there is no claim, though there is a program.
    obstacle: str = ""
    # The settings and the grants as they stood.
    stamp: Hashable = None


def access_stamp(root: Path) -> Hashable:
    return stamp_of(root / locations.PROJECT_SETTINGS), grants_stamp(root)


def find_access(boundary: Boundary) -> Access:
    from steroids_tui.system.programs import find_program  # It brings subprocess.

    root = boundary.root
    stamp = access_stamp(root)
    # The repository, and the worktrees that its agents write, must not supply the program or its tools.
    barred = [root, main_checkout(root), Path(os.path.realpath(Path.home() / ".rover/data"))]
    program, search_path = find_program("rover", barred)
    if not program:
        return Access(stamp=stamp)
    from steroids_tui.formats.rover.settings import rover_claim

    try:
        claim = rover_claim(boundary, program)
    except SteroidsError as error:
        return Access(program, obstacle=error.message, stamp=stamp)
    return Access(program, search_path, claim, claim.is_among(read_grants(root)), stamp=stamp)
