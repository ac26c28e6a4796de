"""The options of `read`: those that every format shares, and the types of the others."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

Labels: TypeAlias = int | str | os.PathLike[str] | Sequence[str]

# What commands and specs must know without importing a reader. A list is of columns, in any form of `Labels`.
FORMAT_OPTIONS: dict[str, type] = (
    dict.fromkeys(("categories", "features", "texts"), list)
    | dict.fromkeys(("header", "match_case"), bool)
    | dict.fromkeys(("index_base", "label_base", "n_features", "n_labels"), int)
    | dict.fromkeys(("decimal", "delimiter", "sheet", "tag_separator", "variable"), str)
)
SOURCE_OPTIONS: dict[str, type] = {"labels": list, "ids": list, "encoding": str, **FORMAT_OPTIONS}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """See `mldata.read` for their meaning."""

    labels: Labels | None = None
    encoding: str | None = None
    sparse: bool | None = None
    nominal: str = "onehot"
    ids: str | Sequence[str] | None = None
