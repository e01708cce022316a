"""Work is spread over the cores that a process may use, and not over all of the machine's."""

import subprocess
import sys

ON_ONE_CORE = """
import os
from harness.cores import cores
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
os.cpu_count = lambda: 64
print(cores())
"""


def test_a_process_that_is_kept_to_one_core_counts_one():
    assert subprocess.check_output([sys.executable, "-c", ON_ONE_CORE], text=True) == "1\n"
