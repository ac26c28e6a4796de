"""From a file's columns to a Dataset. Every format's defaults are applied here, so that they agree."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, chain, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from mldata._support import fingerprints, sparse
from mldata._support.matrices import Array, Matrix, check_dense_size, dense_block, to_csr
from mldata.dataset import Dataset
from mldata.errors import FormatError, InputError
from mldata.formats.columns import Columns, Frame, join_frames
from mldata.formats.label_choice import choose_labels, match_columns
from mldata.formats.label_values import decode_labels, label_table, meaning
from mldata.formats.options import ReadOptions
from mldata.formats.recoding import Recoding

MIN_ROWS_OF_IDENTIFIER = 50
# mldr computes these from the labels, so as features they would give the answer away.
_FROM_LABELS = frozenset({".labelcount", ".SCUMBLE"})


def to_dataset(frames: Sequence[Frame], options: ReadOptions, apart: Frame | None = None) -> Dataset:
    """Choose and decode the labels and code the features of one frame, or of a train and a test frame.

    ``apart`` holds the label columns, if the reader has already taken them out. X is sparse if any block is,
    unless ``options.sparse`` says otherwise. The frames give up their blocks, so that each is freed once it
    is coded.
    """
    splits = _splits([frame.rows for frame in frames])
    frame = join_frames(frames)
    columns = Columns.of(frame.columns)
    names = columns.names
    if apart is None:
        labels, hierarchy = choose_labels(
            names, frame.labels if options.labels is None else options.labels, frame.path
        )
        label_names = [names[index] for index in labels]
        label_blocks = _label_blocks(frame, columns, labels, as_sparse=bool(options.sparse))
    else:
        label_columns = Columns.of(apart.columns)
        labels, hierarchy, label_names = [], None, label_columns.names
        every = list(range(len(label_names)))
        label_blocks = _label_blocks(apart, label_columns, every, as_sparse=bool(options.sparse))
    for name, count in Counter(label_names).most_common(1):
        if count > 1:
            raise FormatError(f"two label columns are named {name!r}. Rename one.", frame.path)

    named_ids = [] if options.ids is None else match_columns(names, options.ids, frame.path)
    if both := set(named_ids).intersection(labels):
        raise InputError(f"{names[min(both)]!r} is named both in ids= and as a label.")
    features, texts, found_ids = _roles(frame, columns, [*labels, *named_ids])
    ids = _joined_texts(frame, named_ids or found_ids[:1], "/")
    joined_texts = _joined_texts(frame, texts, "\n")

    is_sparse = options.sparse
    if is_sparse is None:
        is_sparse = not all(isinstance(block, np.ndarray) for block in frame.blocks)

    recoding, feature_names = _feature_recoding(columns, features, onehot=True)
    default_X = None
    if options.nominal == "codes" and recoding.width != len(features):
        default_X = _coded(list(frame.blocks), recoding, True)
        recoding, feature_names = _feature_recoding(columns, features, onehot=False)
    # X comes first, because that frees the blocks.
    dataset = Dataset._from_decoded(
        _coded(frame.blocks, recoding, is_sparse),
        decode_labels(stacked_matrices(label_blocks), label_names, frame.path),
        feature_names,
        label_names,
        splits=splits,
        texts=joined_texts,
        ids=ids,
        weights=frame.weights,
        hierarchy=hierarchy,
    )
    if default_X is not None:
        dataset = dataset._as_asked(options.sparse)
        dataset._declare_fingerprint(fingerprints.of_values(default_X, dataset.Y))
    return dataset


def stack(parts: Sequence[Dataset], paths: Sequence[Path]) -> Dataset:
    """One Dataset as it is, or a train and a test Dataset that need no joint coding as one with splits."""
    if len(parts) == 1:
        return parts[0]
    train, test = parts
    for kind in ("feature", "label"):
        ours, theirs = getattr(train, f"{kind}_names"), getattr(test, f"{kind}_names")
        if ours != theirs:
            raise FormatError(
                f"its {len(theirs):,} {kind}s are not the {len(ours):,} of {paths[0]}. "
                "A train and a test file need the same columns.",
                paths[-1],
            )

    def per_row(attribute: str) -> list[str] | None:
        lists = [getattr(part, attribute) for part in parts]
        filled = ([""] * len(part) if each is None else each for part, each in zip(parts, lists, strict=True))
        return None if lists == [None, None] else list(chain(*filled))

    weights = [np.ones(len(part)) if part.weights is None else part.weights for part in parts]
    return Dataset._from_decoded(
        stacked_matrices([train.X, test.X]),
        stacked_matrices([train.Y, test.Y]),
        train.feature_names,
        train.label_names,
        splits=_splits([len(train), len(test)]),
        texts=per_row("texts"),
        ids=per_row("ids"),
        weights=None if train.weights is None and test.weights is None else np.concatenate(weights),
        hierarchy=train.hierarchy,
    )


def _splits(sizes: list[int]) -> dict[str, Array]:
    if len(sizes) == 1:
        return {}
    bounds = pairwise(accumulate(sizes, initial=0))
    return {name: np.arange(*bound) for name, bound in zip(("train", "test"), bounds, strict=True)}


def stacked_matrices(blocks: list[Matrix], dtype: DTypeLike | None = None) -> Matrix:
    """The blocks' rows as one matrix, which is CSR if any of them is."""
    if all(isinstance(block, np.ndarray) for block in blocks):
        return np.concatenate(blocks, dtype=dtype)  # type: ignore[arg-type]
    parts = [to_csr(block) if isinstance(block, np.ndarray) else block for block in blocks]
    if len(parts) == 1:
        return to_csr(parts[0].astype(dtype or parts[0].dtype, copy=False))
    # Quicker than scipy's vstack, and it converts the values on the way.
    bounds = np.concatenate([[0], *(np.diff(part.indptr) for part in parts)]).cumsum()
    stacked = sparse.csr_array(
        (
            np.concatenate([part.data for part in parts], dtype=dtype),
            np.concatenate([part.indices for part in parts]),
            bounds.astype(np.int32) if bounds[-1] < 2**31 else bounds,
        ),
        shape=(len(bounds) - 1, parts[0].shape[1]),
    )
    return to_csr(stacked)


def _roles(frame: Frame, columns: Columns, taken: list[int]) -> tuple[Array, list[int], list[int]]:
    """Sort the columns that are not ``taken`` into features, texts and identifiers."""
    free = np.ones(len(columns), dtype=bool)
    free[taken] = False
    if not _FROM_LABELS.isdisjoint(columns.names):
        free &= [name not in _FROM_LABELS for name in columns.names]
    is_text, is_id = (
        columns.where(lambda kind, _: kind == "string"),
        columns.where(lambda kind, _: kind == "id"),
    )
    has_many_levels = columns.where(lambda _, levels: len(levels) >= MIN_ROWS_OF_IDENTIFIER)
    for index in np.flatnonzero(free & has_many_levels & ~is_text & ~is_id).tolist():
        is_id[index] = _never_repeats(frame, index)
    texts, ids = (np.flatnonzero(free & mask).tolist() for mask in (is_text, is_id))
    return np.flatnonzero(free & ~is_text & ~is_id), texts, ids


def _never_repeats(frame: Frame, index: int) -> bool:
    codes = frame.column_values(index)
    known = codes[~np.isnan(codes)].astype(np.intp)
    return len(known) >= MIN_ROWS_OF_IDENTIFIER and bool(np.bincount(known).max() == 1)


def _joined_texts(frame: Frame, indices: list[int], separator: str) -> list[str] | None:
    """Each row's values in these columns as one string, without the missing ones."""

    def texts(index: int) -> list[str]:
        column, values = frame.columns[index], frame.column_values(index)
        if column.kind in ("numeric", "date"):
            return [repr(value).removesuffix(".0").replace("nan", "") for value in values.tolist()]
        levels = np.array([*column.levels, ""], dtype=object)
        return list(levels[np.nan_to_num(values, nan=-1).astype(np.intp)])

    if len(indices) < 2:
        return texts(indices[0]) if indices else None
    return [separator.join(filter(None, row)) for row in zip(*map(texts, indices), strict=True)]


def _label_blocks(frame: Frame, columns: Columns, labels: list[int], *, as_sparse: bool) -> list[Matrix]:
    by_type: dict[int, Array | None] = {}
    tables = {}
    for index, type_index in zip(labels, columns.type_indices[labels].tolist(), strict=True):
        if type_index not in by_type:
            found = label_table(columns[index], frame.path)
            by_type[type_index] = None if found.tolist() in ([], [0], [0, 1]) else found
        if (table := by_type[type_index]) is not None:
            tables[index] = table
    blocks = list(map(_narrowed, Recoding(labels, tables).apply(list(frame.blocks), as_sparse=as_sparse)))
    return blocks or [np.empty((0, len(labels)))]


def _narrowed(labels: Matrix) -> Matrix:
    """Dense labels in a small type, which also parts them from the block that they were in."""
    if not isinstance(labels, np.ndarray):
        return labels
    is_one: Array = labels == 1
    is_binary = is_one | (labels == 0)
    if is_binary.all():
        return is_one.view(np.int8)
    return labels.astype(np.float32) if (is_binary | (labels == -1) | np.isnan(labels)).all() else labels


def _feature_recoding(columns: Columns, features: Array, *, onehot: bool) -> tuple[Recoding, list[str]]:
    def first_is_one(_: str, levels: tuple[str, ...]) -> bool:
        return len(levels) <= 2 and [meaning(level) == 1 for level in levels] in ([True], [True, False])

    reversed_codes = dict.fromkeys(features[columns.where(first_is_one)[features]].tolist(), np.array([1, 0]))
    spread = features[columns.where(lambda _, levels: onehot and len(levels) > 2)[features]].tolist()
    recoding = Recoding(features, reversed_codes, {index: len(columns[index].levels) for index in spread})
    if not spread:
        return recoding, recoding.pick(columns.names)
    names = []
    for name, _, levels in map(columns.__getitem__, features.tolist()):
        names += [f"{name}={level}" for level in levels] if len(levels) > 2 else [name]
    return recoding, names


def _coded(blocks: list[Matrix], recoding: Recoding, as_sparse: bool) -> Matrix:
    """Recode the blocks and stack them as X, emptying the list."""
    shape = (sum(block.shape[0] for block in blocks), recoding.width)
    all_dense = all(isinstance(block, np.ndarray) for block in blocks)
    if as_sparse:
        parts = list(recoding.apply(blocks, as_sparse=True)) or [sparse.csr_array(shape)]
        return stacked_matrices(parts, np.float64)
    if not all_dense or recoding.width > 2 * len(recoding.sources):
        check_dense_size(shape, np.float64, "X")
    if len(blocks) == 1 and all_dense and recoding.only_picks and recoding.width == blocks[0].shape[1]:
        return blocks.pop()  # No label is among its columns, so it was made to be X.
    matrix, start = np.empty(shape), 0
    for part in recoding.apply(blocks):
        matrix[start : start + part.shape[0]] = dense_block(part)
        start += part.shape[0]
    return matrix
