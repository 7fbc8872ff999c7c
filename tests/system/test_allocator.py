import platform
import subprocess
import sys

import pytest

RELOADS = """
import psutil
from steroids_tui.system import allocator

resident = lambda: psutil.Process().memory_info().rss >> 20
text = "x" * (16 << 20)  # The first load, from which glibc learns to keep blocks of this size.
del text
allocator.return_large_blocks()
before = resident()
for letter in "abc":
    text = letter * (16 << 20)
    del text
print(resident() - before)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc keeps such blocks")
def test_the_text_of_a_large_file_is_not_kept_once_it_is_freed():
    assert int(subprocess.check_output([sys.executable, "-c", RELOADS], text=True)) < 8
