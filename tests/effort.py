"""How much the seeded and exhaustive tests try. HYPOTHESIS_PROFILE chooses, for those without Hypothesis too.

`quick` is the sample in `make test`, `full` is `make thorough`, and `long` takes minutes for each test.
"""

import os

PROFILE = os.environ.get("HYPOTHESIS_PROFILE", "quick")


def by_effort(quick, full, long=None):
    """A test that uses it is marked `sampled`, so that `make thorough` finds it."""
    return {"quick": quick, "full": full, "long": full if long is None else long}[PROFILE]
