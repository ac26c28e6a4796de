"""Reading and validating a dataset's TOML record."""

import re
import tomllib
from functools import lru_cache
from pathlib import Path

from mldata._support.atomic import user_path
from mldata._support.names import normalise
from mldata.card import Card
from mldata.errors import FormatError, LimitError
from mldata.formats.options import SOURCE_OPTIONS
from mldata.hub.settings import is_web_address
from mldata.hub.spec import FORMAT_VERSION, Derivation, PinnedFile, Source, Spec
from mldata.hub.toml_fields import Fields

MAX_SPEC_BYTES = 2**20
NAME = re.compile(r"[a-z0-9][a-z0-9-]{0,79}")
NAME_RULE = "must be up to 80 letters (a to z), digits and hyphens."
NO_TERMS = "The publisher states none."

_ROLE_SETS = (
    ["all"],
    ["all", "labels"],
    ["test", "train"],
    ["labels", "test", "train"],
    ["test features", "test labels", "train features", "train labels"],
)
# Formats of raw material, with the roles of their files and their own keys.
RAW_FORMATS = {
    "pictures": (["labels", "pictures"], ("labels", "encoding", "grid", "space", "scale")),
    "reuters": (["classes", "documents"], ()),
}
_ROLES_WITH_MANIFEST = ("documents", "pictures")


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(MAX_SPEC_BYTES + 1)
    if len(content) > MAX_SPEC_BYTES:
        raise LimitError(f"{path} is over 1 MiB, the limit for a file of the registry. Move it elsewhere.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise FormatError("expected UTF-8 text. Save the file as UTF-8.", path, line) from None


def read_spec(path: Path) -> Spec:
    return parse_spec(read_text(path), path)


@lru_cache(maxsize=512)
def parse_spec(text: str, path: Path) -> Spec:
    try:
        top = Fields(tomllib.loads(text), path, text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise FormatError(f"this is not valid TOML: {error}.", path) from None
    if (version := top.take("format_version", int)) != FORMAT_VERSION:
        top.fail("format_version", f"is {version}, and this mldata reads {FORMAT_VERSION}. Upgrade mldata.")
    top.allow(
        *("format_version", "name", "aliases", "domain", "description", "caveats", "terms", "citation"),
        *("bibtex", "values", "splits", "hierarchy", "sources", "derive"),
    )
    sources = tuple(map(_source, top.tables("sources")))
    derivation = _derivation(top.table("derive")) if "derive" in top.values else None
    if bool(sources) == bool(derivation):
        top.fail("sources", "or derive must be given, and not both.")
    sizes, ranges = _splits(top.table("splits"), top.table("values").take("rows", int))
    urls = tuple(url for source in sources for file in source.entries for url in file.urls)
    hierarchy = top.table("hierarchy")
    parents = {label: hierarchy.take(label, str) for label in hierarchy.values}
    return Spec(path, _card(top, sizes, urls), ranges, parents, sources, derivation)


def _card(top: Fields, splits: dict[str, int], urls: tuple[str, ...]) -> Card:
    name = normalise(top.take("name", str))
    if not NAME.fullmatch(name):
        top.fail("name", NAME_RULE)
    if name != normalise(top.path.stem):
        top.fail("name", f"is {name!r}, so the file must be called {name}.toml. Change one of them.")
    aliases = tuple(map(normalise, top.strings("aliases")))
    if not all(map(NAME.fullmatch, aliases)):
        top.fail("aliases", NAME_RULE)
    values = top.table("values")
    values.allow("rows", "features", "labels", "attributes", "cardinality", "sparse", "fingerprint")
    fingerprint = values.take("fingerprint", str, None)
    if fingerprint is not None and not re.fullmatch(r"v1:[0-9a-f]{32}", fingerprint):
        values.fail("fingerprint", "is not one that mldata wrote. Delete it and run `mldata registry check`.")
    return Card(
        name=name,
        aliases=aliases,
        domain=top.take("domain", str, ""),
        description=top.take("description", str, ""),
        rows=values.take("rows", int),
        features=values.take("features", int),
        labels=values.take("labels", int),
        attributes=values.take("attributes", int, None),
        cardinality=float(values.take("cardinality", float)),
        sparse=values.take("sparse", bool, None),
        splits=splits,
        fingerprint=fingerprint,
        caveats=top.strings("caveats"),
        terms=top.take("terms", str, "") or NO_TERMS,
        citation=top.take("citation", str, ""),
        bibtex=top.take("bibtex", str, "").strip(),
        urls=urls,
    )


def _splits(table: Fields, rows: int) -> tuple[dict[str, int], dict[str, tuple[int, int]]]:
    sizes: dict[str, int] = {}
    ranges: dict[str, tuple[int, int]] = {}
    for name, value in table.values.items():
        if not isinstance(value, list):
            sizes[name] = table.take(name, int)
            continue
        if [type(bound) for bound in value] != [int, int] or not 0 <= value[0] < value[1] <= rows:
            table.fail(name, f"must be [start, stop], with 0 <= start < stop <= {rows}.")
        for other, (start, stop) in ranges.items():
            if value[0] < stop and start < value[1]:
                table.fail(name, f"shares rows with the split {other}. A range leaves out its stop.")
        sizes[name], ranges[name] = value[1] - value[0], (value[0], value[1])
    return sizes, ranges


def _source(table: Fields) -> Source:
    raw = RAW_FORMATS.get(table.take("format", str))
    table.allow("format", *(raw[1] if raw else SOURCE_OPTIONS), "files")
    role_sets = [raw[0]] if raw else _ROLE_SETS
    files = tuple(map(_file, table.tables("files")))
    if sorted(file.role for file in files) not in role_sets:
        choices = "; ".join(" + ".join(roles) for roles in role_sets)
        table.fail("files", f"must have one of these sets of roles: {choices}.")
    options = {key: value for key, value in table.values.items() if key not in ("format", "files")}
    table.take("scale", bool, None)
    if str(options.get("labels")).lower().endswith(".xml"):
        table.fail(
            "labels", 'names an XML file, which must be pinned: list it in files, with role = "labels".'
        )
    for key, kind in SOURCE_OPTIONS.items():
        if kind is not list:
            table.take(key, kind, None)
        elif type(options.get(key, 0)) not in (int, str):
            table.strings(key)
    return Source(table.take("format", str), files, options)


def _file(table: Fields) -> PinnedFile:
    listed = table.take("role", str) in _ROLES_WITH_MANIFEST
    table.allow("role", "urls", "path", "sha256", "git_blob", "manifest" if listed else "size")
    manifest = table.path.parent / table.take("manifest", str) if listed else None
    if ("sha256" in table.values) == ("git_blob" in table.values):
        table.fail("sha256", "or git_blob must be given, and not both.")
    key, digits = ("sha256", 64) if "sha256" in table.values else ("git_blob", 40)
    digest = table.take(key, str).lower()
    if not re.fullmatch(f"[0-9a-f]{{{digits}}}", digest):
        table.fail(key, f"must be {digits} hexadecimal digits.")
    urls = table.strings("urls")
    if not all(map(is_web_address, urls)):
        table.fail("urls", "must start with http:// or https://. Give a file on this computer as path.")
    local = table.take("path", str, None)
    path = None if local is None else table.path.parent / user_path(local)
    return PinnedFile(table.take("role", str), digest, table.take("size", int, None), urls, path, manifest)


def _derivation(table: Fields) -> Derivation:
    options = {key: value for key, value in table.values.items() if key not in ("recipe", "from")}
    return Derivation(table.take("recipe", str), normalise(table.take("from", str)), options)
