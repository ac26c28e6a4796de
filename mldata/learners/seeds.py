"""A learner's random numbers, and the seeds of its parts."""

from typing import Any

import numpy as np

from mldata._support.checks import check_count


def random_generator(random_state: Any) -> np.random.Generator:
    """A generator from a seed, None, a Generator or a RandomState. The global one is never used."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    elif not (random_state is None or isinstance(random_state, np.random.Generator)):
        check_count("random_state", random_state, least=0)
    return np.random.default_rng(random_state)


def draw_seeds(random_state: Any, count: int) -> list[int]:
    return [int(seed) for seed in random_generator(random_state).integers(2**31, size=count)]
