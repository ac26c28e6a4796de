"""Multi-label benchmarks by name, with the folds, metrics and baselines for a paper's table.

>>> import mldata
>>> mldata.load("yeast").Y.shape
(2417, 14)
"""

from typing import TYPE_CHECKING

from mldata._support.lazy import lazy_exports

__version__ = "0.2.0"

if TYPE_CHECKING:
    from mldata import learners as learners
    from mldata import metrics as metrics
    from mldata import model_selection as model_selection
    from mldata import preprocessing as preprocessing
    from mldata.analysis import audit as audit
    from mldata.analysis import describe as describe
    from mldata.dataset import Dataset as Dataset
    from mldata.errors import MLDataError as MLDataError
    from mldata.experiment import benchmark as benchmark
    from mldata.experiment import load_results as load_results
    from mldata.formats import read as read
    from mldata.formats import write as write
    from mldata.hub import fetch as fetch
    from mldata.hub import info as info
    from mldata.hub import list_datasets as list_datasets
    from mldata.hub import load as load
    from mldata.model_selection import load_folds as load_folds
    from mldata.model_selection import make_folds as make_folds

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        "analysis": ["audit", "describe"],
        "dataset": ["Dataset"],
        "errors": ["MLDataError"],
        "experiment": ["benchmark", "load_results"],
        "formats": ["read", "write"],
        "hub": ["fetch", "info", "list_datasets", "load"],
        "model_selection": ["load_folds", "make_folds"],
    },
    submodules=[
        "analysis",
        "errors",
        "experiment",
        "formats",
        "hub",
        "learners",
        "metrics",
        "model_selection",
        "preprocessing",
    ],
)
