"""The environment variables, read at each use so that a running program can change them."""

import os
from pathlib import Path

from mldata._support.atomic import user_path
from mldata.errors import InputError


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def is_web_address(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def home() -> Path:
    if chosen := _variable("MLDATA_HOME"):
        return user_path(chosen).absolute()
    from platformdirs import user_cache_path

    return user_cache_path("mldata", appauthor=False)


def mirror() -> str | Path | None:
    """The mirror's URL, or its folder."""
    chosen = _variable("MLDATA_MIRROR")
    if is_web_address(chosen):
        return chosen.rstrip("/")
    return user_path(chosen) if chosen else None


def offline() -> bool:
    return _variable("MLDATA_OFFLINE").lower() not in ("", "0", "false", "no", "off")


def own_registry(*, must_exist: bool = True) -> Path | None:
    if not (chosen := _variable("MLDATA_REGISTRY")):
        return None
    folder = user_path(chosen).absolute()
    if must_exist and not folder.is_dir():
        raise InputError(
            f"MLDATA_REGISTRY is {chosen}, which is not a folder. Create it, or unset the variable."
        )
    return folder
