"""Looking up a name that a person typed, and listing names for a person."""

from collections.abc import Iterable, Sequence

from mldata.errors import UnknownNameError

_MOST_LISTED = 25


def normalise(name: str) -> str:
    """Names ignore letter case, and ``_`` against ``-``."""
    return name.strip().casefold().replace("_", "-")


def choose(name: object, choices: Iterable[str], kind: str, hint: str = "") -> str:
    """Return the choice that ``name`` spells, or raise an error that suggests the nearest ones."""
    spellings = {normalise(choice): choice for choice in choices}
    typed = normalise(str(name))
    if isinstance(name, str) and typed in spellings:
        return spellings[typed]

    from difflib import get_close_matches

    near = get_close_matches(typed, spellings) or [key for key in spellings if typed and typed in key][:3]
    sentences = [f"Unknown {kind} {name!r}."]
    if near:
        sentences.append(f"Did you mean {' or '.join(repr(spellings[key]) for key in near)}?")
    if 0 < len(spellings) <= _MOST_LISTED:
        sentences.append(f"Choose from: {', '.join(spellings.values())}.")
    raise UnknownNameError(" ".join([*sentences, hint]).strip())


def some_of(names: Sequence[str], most: int = 6, width: int | None = 30) -> str:
    """The first few names for a message, each cut to ``width``, with "..." if there are more."""
    return ", ".join([*(name[:width] for name in names[:most]), *["..."] * (len(names) > most)])
