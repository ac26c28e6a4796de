"""Colour means and variances on a grid over each picture."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, product
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from mldata._support.checks import check_jobs
from mldata._support.matrices import Array
from mldata._support.names import choose
from mldata._support.progress import progress_bar
from mldata.errors import InputError
from mldata.preprocessing.colours import SPACES, Space, linear_rgb
from mldata.preprocessing.pictures import is_image, is_path, pixels_of

Grid: TypeAlias = int | tuple[int, int]

MAX_GRID = 256
# A strip of this many pixels stays in the processor's cache through all of its passes.
_PIXELS_PER_STRIP = 2**14


def _settings(grid: Any, space: str) -> tuple[tuple[int, int], Space]:
    sides = list(grid) if isinstance(grid, list | tuple) else [grid, grid]
    if len(sides) != 2 or not all(
        isinstance(side, Integral) and 1 <= int(side) <= MAX_GRID for side in sides
    ):
        raise InputError(
            f"grid must be a whole number from 1 to {MAX_GRID}, or (rows, columns), not {grid!r}."
        )
    return (int(sides[0]), int(sides[1])), SPACES[choose(space, SPACES, "colour space")]


def feature_names(grid: Grid, space: str) -> list[str]:
    """Such as ``L_r0_c6_variance``, for the top right block."""
    (rows, columns), colours = _settings(grid, space)
    cells = product(colours.channels, range(rows), range(columns), ("mean", "variance"))
    return [f"{channel}_r{row}_c{column}_{statistic}" for channel, row, column, statistic in cells]


def _edges(pixels: int, blocks: int) -> list[int]:
    """Blocks of round(pixels / blocks), of which the last takes the rest. It is never left empty."""
    size = int(pixels / blocks + 0.5)
    if size * (blocks - 1) >= pixels:
        size -= 1
    return [*range(0, size * blocks, size), pixels]


def _statistics(pixels: Array, grid: tuple[int, int], space: Space) -> Array:
    height, width = pixels.shape[:2]
    rows, columns = _edges(height, grid[0]), _edges(width, grid[1])
    sums = np.zeros((2, grid[0], 3, width))
    step = max(1, _PIXELS_PER_STRIP // width)
    for block, (top, bottom) in enumerate(pairwise(rows)):
        for start in range(top, bottom, step):
            strip = pixels[start : min(start + step, bottom)]
            planes = space.convert(linear_rgb(strip)).reshape(3, len(strip), width)
            # float32 holds small deviations well, but not a mean square less a squared mean.
            base = planes[:, 0].astype(np.float64)
            planes -= planes[:, :1].copy()
            deviations = np.ones(len(strip), np.float32) @ planes
            total = len(strip) * base + deviations
            sums[0, block] += total
            sums[1, block] += np.einsum("chw,chw->cw", planes, planes) + base * (total + deviations)
    areas = np.outer(np.diff(rows), np.diff(columns))[:, None]
    mean, square = np.add.reduceat(sums, columns[:-1], axis=3) / areas
    return np.stack([mean, np.maximum(square - mean**2, 0)], axis=-1).swapaxes(0, 1).ravel()


def _as_list(pictures: Any) -> list[Any]:
    shape: Any = getattr(pictures, "shape", ())
    if len(shape) == 2 and shape[1] == 1:  # One column of a table.
        return list(np.asarray(pictures)[:, 0])
    is_one_array = len(shape) == 2 or (len(shape) == 3 and shape[2] <= 4)
    if is_one_array or is_path(pictures) or is_image(pictures) or not isinstance(pictures, Iterable):
        raise InputError("Expected a list of pictures. Pass one as [picture], and a folder to read_pictures.")
    return list(pictures)


def named_block_features(
    pictures: Sequence[Any],
    names: Sequence[str],
    *,
    grid: Grid,
    space: str,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Array:
    """`block_features`, with what errors call each picture."""
    sides, colours = _settings(grid, space)

    def features(picture: Any, name: str) -> Array:
        pixels = pixels_of(picture, name)
        height, width = pixels.shape[:2]
        if height < sides[0] or width < sides[1]:
            raise InputError(
                f"{name} is {width} pixels wide and {height} high, too small for a grid of {sides[0]} x "
                f"{sides[1]} blocks. Remove it, or choose a smaller grid."
            )
        return _statistics(pixels, sides, colours)

    X = np.empty((len(pictures), 6 * sides[0] * sides[1]))
    with progress_bar("Pictures", len(pictures), show=progress) as advance:
        for row, values in enumerate(_each(features, pictures, names, n_jobs)):
            X[row] = values
            advance(1)
    return X


def _each(function: Any, pictures: Sequence[Any], names: Sequence[str], n_jobs: Any) -> Iterator[Array]:
    if check_jobs(n_jobs) is None:
        return map(function, pictures, names)
    from joblib import Parallel, delayed

    calls = map(delayed(function), pictures, names)
    results: Iterator[Array] = Parallel(n_jobs, return_as="generator")(calls)
    return results


def block_features(
    pictures: Iterable[Any],
    *,
    grid: Grid = 7,
    space: str = "luv",
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Array:
    """Each block's mean and population variance in three channels: pictures x (6 x blocks), float64.

    Parameters
    ----------
    pictures
        Paths, Pillow images, or sRGB arrays of height x width (x 1 to 4 channels). Floats run from 0 to 1,
        uint16 to 65535 and other integers to 255. What is transparent counts as white.
    grid
        The number of blocks along each side, or (rows, columns).
    space
        ``"luv"`` is CIE 1976 L*u*v* under D65. ``"uvy"`` is the chromaticity (u, v) and luminance Y that
        the published "Luv" features of the dataset ``image`` really hold.
    n_jobs
        The number of processes, or -1 for one on each core.
    progress
        Whether to show a bar. By default it shows on a terminal and in a notebook.

    Columns run by channel, then block row, then block column, then mean and variance.

    >>> white = np.full((20, 30, 3), 255, dtype=np.uint8)
    >>> X = block_features([white])
    >>> X.shape, X[0, :2].round(2).tolist()
    ((1, 294), [100.0, 0.0])
    """
    listed = _as_list(pictures)
    names = [str(each) if is_path(each) else f"Picture {row}" for row, each in enumerate(listed)]
    return named_block_features(listed, names, grid=grid, space=space, n_jobs=n_jobs, progress=progress)
