from collections.abc import Callable
from typing import NamedTuple


class Job(NamedTuple):
    """``ours`` and ``peer`` are called with the attributes of a `Sample` that ``takes`` names.

    A job with a ``share`` gets that share of the usual rows.
    """

    takes: str
    ours: Callable
    peer_name: str | None = None
    peer: Callable | None = None
    share: float = 1
