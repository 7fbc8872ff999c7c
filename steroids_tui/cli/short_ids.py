"""Id prefixes that are short enough to type and long enough to name one thing."""

from collections.abc import Iterable
from itertools import pairwise
from os.path import commonprefix

# Also the shortest prefix that `tasks add --section` takes for an id rather than for a new name.
SHORTEST_PREFIX = 8
# An id this short was made by hand, and reads better whole.
_LONGEST_WHOLE_ID = 16


def short_ids(ids: Iterable[str]) -> dict[str, str]:
    """Prefixes are looked up without regard to case, so they must differ in more than that."""
    lengths = dict.fromkeys(sorted(ids, key=str.lower), SHORTEST_PREFIX)
    for one, other in pairwise(list(lengths)):
        if one[:SHORTEST_PREFIX].lower() == other[:SHORTEST_PREFIX].lower():
            lengths[other] = len(commonprefix([one.lower(), other.lower()])) + 1  # noqa: RUF071
            lengths[one] = max(lengths[one], lengths[other])
    return {key: key if len(key) <= _LONGEST_WHOLE_ID else key[:length] for key, length in lengths.items()}
