"""Naming a decoded dataset by everything that its values depend on."""

import hashlib
import json
from functools import cache
from pathlib import Path

from mldata import __version__
from mldata.hub.cache import Cache
from mldata.hub.registry import lineage
from mldata.hub.spec import Spec
from mldata.hub.spec_file import RAW_FORMATS

# Raise this when a reader or the cache's file layout changes between releases.
DECODING_VERSION = 2
NOMINAL_CODINGS = ("onehot", "codes")
_PACKAGE = Path(__file__).parent.parent
_RECIPE_CODE = (
    "preprocessing/*.py",
    "formats/reuters.py",
    "hub/raw_sources.py",
    "hub/recipes.py",
    "hub/texts.py",
)


@cache
def _recipe_code() -> str:
    """A hash of the code of recipes. Their fingerprints do not cover values, so would not show a change."""
    paths = sorted(path for pattern in _RECIPE_CODE for path in _PACKAGE.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


def _decisive_parts(spec: Spec) -> list[object]:
    card, derivation = spec.card, spec.derivation
    return [
        [card.rows, card.features, card.labels, card.sparse, card.fingerprint, card.splits],
        [spec.ranges, spec.parents],
        [[s.format, s.options, [[file.role, file.digest] for file in s.entries]] for s in spec.sources],
        derivation and [derivation.recipe, derivation.options],
        *([_recipe_code()] if derivation or any(s.format in RAW_FORMATS for s in spec.sources) else []),
    ]


def decoded_path(cache: Cache, spec: Spec, nominal: str = "onehot") -> Path:
    parts = [__version__, DECODING_VERSION, nominal, *map(_decisive_parts, lineage(spec))]
    return cache.decoded(spec.name, hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:16])
