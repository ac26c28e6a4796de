"""Reading ARFF. Weka's reader is the specification; docs/own-files.md lists where this one differs."""

import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np

from mldata._support.matrices import Array, Matrix
from mldata.dataset import Dataset
from mldata.formats import mulan_xml, stamp
from mldata.formats.arff.header import Header, parse_header
from mldata.formats.arff.rows import Rows, parse_rows
from mldata.formats.arff.values import ValueReader
from mldata.formats.assemble import stacked_matrices, to_dataset
from mldata.formats.chunks import Fault, parse_chunks
from mldata.formats.columns import Columns, Frame, Kind
from mldata.formats.files import read_utf8, without_compression
from mldata.formats.limits import check_dimensions
from mldata.formats.options import Labels, ReadOptions

_CHUNKS_PER_BLOCK = 128
_ID_ATTRIBUTE = re.compile(r"_*id", re.I)


def read_arff(paths: list[Path], options: ReadOptions) -> Dataset:
    return to_dataset([read_frame(path, options) for path in paths], options)


def read_frame(path: Path, options: ReadOptions) -> Frame:
    text = read_utf8(path, options.encoding)
    written = stamp.read(text, path)
    try:
        header = parse_header(text, path)
    except Fault as fault:
        raise fault.located(text, path) from None
    check_dimensions(path, columns=len(header.names))
    reader = ValueReader(header)
    blocks, weights = _gathered(parse_chunks(text, header.end, path, partial(parse_rows, reader=reader)))
    frame = Frame(_columns(header, reader), blocks, path, weights=weights)
    if options.labels is None:
        frame.labels = _declared_labels(header, written.get("labels"), path)
    return frame


def _gathered(parts: Iterable[Rows]) -> tuple[list[Matrix], Array | None]:
    """The blocks and the weights. Blocks are merged, as only a large one frees its memory for certain."""
    merged: list[Matrix] = []
    recent: list[Matrix] = []
    weights, is_weighted = [], False
    for part in parts:
        recent.append(part.values)
        if len(recent) == _CHUNKS_PER_BLOCK:
            merged, recent = [*merged, stacked_matrices(recent)], []
        is_weighted |= part.weights is not None
        weights.append(np.broadcast_to(1.0, part.values.shape[0]) if part.weights is None else part.weights)
    return merged + recent, np.concatenate(weights) if is_weighted else None


def _columns(header: Header, reader: ValueReader) -> Columns:
    types = [(each.kind, each.levels) for each in header.types]
    type_indices = header.type_indices.copy()
    for column, strings in reader.strings.items():
        kind: Kind = "id" if _ID_ATTRIBUTE.fullmatch(header.names[column]) else "string"
        type_indices[column] = len(types)
        types.append((kind, tuple(strings)))
    return Columns(header.names, types, type_indices)


def _declared_labels(header: Header, written_count: int | None, path: Path) -> Labels | None:
    """A Mulan XML beside the file, else MEKA's count. An older XML must not override a file of ours."""
    meka_count = _meka_count(header.relation)
    if written_count and meka_count:
        return meka_count
    xml = mulan_xml.find_beside(path, header.names)
    if written_count and (
        xml is None
        or (
            xml.stem != without_compression(path).stem
            and mulan_xml.read_labels(xml).keys() != set(header.names[-written_count:])
        )
    ):
        return -written_count
    return xml or meka_count


def _meka_count(relation: str) -> int | None:
    for flag in "Cc":
        if option := re.search(rf"(?<![^\s:])-{flag}\s+([+-]?\d{{1,18}})(?![\w.])", relation, re.A):
            return int(option[1])
    return None
