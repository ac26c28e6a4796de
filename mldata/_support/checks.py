"""Checking a number or a flag that the caller gave, with one wording for every function."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from mldata.errors import InputError


def check_count(name: str, value: Any, *, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def check_number(
    name: str,
    value: Any,
    *,
    above: float | None = None,
    least: float | None = None,
    most: float | None = None,
) -> float:
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if (
        math.isfinite(number)
        and (above is None or number > above)
        and (least is None or number >= least)
        and (most is None or number <= most)
    ):
        return number
    bounds = {"above": above, "of at least": least, "of at most": most}
    wanted = " and".join(f" {words} {bound:g}" for words, bound in bounds.items() if bound is not None)
    raise InputError(f"{name} must be a number{wanted}, not {value!r}.")


def check_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def check_jobs(n_jobs: Any) -> int | None:
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs (--jobs) must be a number of cores, or -1 for all, not {n_jobs!r}.")
    return None if n_jobs is None else int(n_jobs)
