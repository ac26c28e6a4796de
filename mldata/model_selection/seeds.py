"""Random numbers from integer arithmetic alone, so that no release of numpy can change a seed's folds."""

import hashlib
import os
from typing import TypeAlias

import numpy as np

from mldata._support.checks import check_count
from mldata._support.matrices import Array

Seed: TypeAlias = "int | np.random.RandomState | np.random.Generator | None"


def resolve_seed(random_state: Seed) -> int:
    """The seed itself, one drawn from a numpy generator, or a fresh one for None."""
    if random_state is None or hasattr(random_state, "bytes"):
        return int.from_bytes(getattr(random_state, "bytes", os.urandom)(4), "little")
    return check_count("random_state (--seed)", random_state, least=0)


def scramble(values: Array) -> Array:
    """SplitMix64's output function, in place: a bijection of uint64 in which every bit affects all."""
    values ^= values >> np.uint64(30)
    values *= np.uint64(0xBF58476D1CE4E5B9)
    values ^= values >> np.uint64(27)
    values *= np.uint64(0x94D049BB133111EB)
    values ^= values >> np.uint64(31)
    return values


def splitmix(state: int, count: int) -> Array:
    """The first ``count`` outputs of SplitMix64. All differ, so every sorting algorithm orders them alike."""
    return scramble(
        np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(state)
    )


def random_keys(seed: int, repeat: int, count: int) -> Array:
    """Distinct random uint64 values. Each seed and repeat has its own stream."""
    digest = hashlib.sha256(f"{seed:x}/{repeat:x}".encode()).digest()
    return splitmix(int.from_bytes(digest[:8], "little"), count)


def loop_state(keys: Array) -> int:
    """A starting state for the generator inside the loops, between 1 and 2**31 - 2."""
    return int(keys[0]) % (2**31 - 2) + 1
