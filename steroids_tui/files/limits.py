"""How much the readers take. `docs/storage.md` has the table of all limits."""

LARGEST_FILE = 1 << 30
# What this program keeps for itself: runners, trust, a backup's manifest, the log of hooks.
LARGEST_RECORD = 16 << 20
LARGEST_CHECKLIST = 64 << 20
LONGEST_CHECKLIST_LINE = 1_000_000
# Python's own limit depends on who is calling, so a value that one thread has read could crash another.
DEEPEST_JSON = 100


def nests_too_deeply(value: object) -> bool:
    level = [value]
    for _ in range(DEEPEST_JSON):
        groups = (
            one.values() if isinstance(one, dict) else one for one in level if isinstance(one, dict | list)
        )
        level = [part for group in groups for part in group if isinstance(part, dict | list)]
        if not level:
            return False
    return True
