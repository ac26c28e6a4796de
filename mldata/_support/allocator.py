"""A hint to the allocator, before a loop whose every step makes and drops large arrays."""

import numpy as np


def keep_freed_memory() -> None:
    """Stop glibc from returning each step's memory to the system, only to fault it in again.

    It keeps twice the largest block that it has seen freed, up to 32 MiB. This block is never touched.
    """
    np.empty(31 * 2**20, dtype=np.uint8)
