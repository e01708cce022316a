"""Counting the processors that work is spread over."""

import os


def cores() -> int:
    """Return how many this process may use, which in a container or a cluster's job can be few of the machine's."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
