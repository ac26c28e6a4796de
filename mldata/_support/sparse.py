"""``scipy.sparse``, imported on first use. That takes longer than most jobs on dense data do."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scipy.sparse import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        globals()[name] = getattr(import_module("scipy.sparse"), name)
        return globals()[name]
