import csv
import io
import os
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps
from scipy.io import loadmat
from skimage.color import rgb2luv
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from mldata.errors import FormatError, InputError, LimitError, MissingExtraError
from mldata.preprocessing import BlockFeatures, block_features, blocks

rng = np.random.default_rng(0)
RGB = (rng.random((38, 52, 3)) ** 3 * np.linspace(20, 255, 52)[:, None]).astype(np.uint8)
RGB[:6, :9] = 0
GREY = RGB[..., 1]
ROWS, COLUMNS = [5, 10, 15, 20, 25, 30], [7, 14, 21, 28, 35, 42]


def by_block(planes, rows=ROWS, columns=COLUMNS):
    return [
        statistic(block)
        for plane in np.moveaxis(planes, 2, 0)
        for band in np.split(plane, rows)
        for block in np.split(band, columns, axis=1)
        for statistic in (np.mean, np.var)
    ]


def assert_shows(picture, rgb, tolerance=1e-4):
    np.testing.assert_allclose(block_features([picture])[0], by_block(rgb2luv(rgb)), tolerance, tolerance)


def saved(image, path, **options):
    image.save(path, **options)
    return path


@pytest.mark.parametrize("strip", [1, 120, 2**14])
def test_luv_equals_scikit_images(strip, monkeypatch):
    monkeypatch.setattr(blocks, "_PIXELS_PER_STRIP", strip)
    assert_shows(RGB, RGB)


def test_uvy_equals_its_definition_in_float64():
    c = RGB / 255
    linear = np.where(c <= 0.04045, c / 12.92, ((c + 0.055) / 1.055) ** 2.4)
    matrix = [[0.43607, 0.38515, 0.14307], [0.22249, 0.71687, 0.06061], [0.01392, 0.09708, 0.71410]]
    X, Y, Z = np.moveaxis(np.round(linear @ np.transpose(matrix) * 32768) / 32768, 2, 0)
    D = np.where(X + Y + Z == 0, 1, X + 15 * Y + 3 * Z)
    expected = by_block(np.dstack([4 * X / D, 6 * Y / D, Y]))
    np.testing.assert_allclose(block_features([RGB], space="uvY")[0], expected, atol=2e-6)


@pytest.mark.parametrize(
    ("size", "grid", "rows", "columns"),
    [
        ((38, 52), 1, [], []),
        ((38, 51), (4, 2), [10, 20, 30], [26]),
        ((7, 12), 7, range(1, 7), range(1, 7)),
        ((18, 11), 7, range(2, 14, 2), range(1, 7)),
    ],
)
def test_grids(size, grid, rows, columns):
    part = RGB[-size[0] :, -size[1] :]
    expected = by_block(rgb2luv(part), list(rows), list(columns))
    np.testing.assert_allclose(block_features([part], grid=grid)[0], expected, 1e-4, 1e-4)


def test_a_flat_picture_has_no_variance():
    assert block_features([np.full((300, 500, 3), [250, 20, 99], np.uint8)])[0, 1::2].max() < 1e-9


@pytest.mark.parametrize(
    "array",
    [
        RGB / 255,
        RGB.astype(int),
        RGB.tolist(),
        RGB.astype(">u2") * 257,
        np.asfortranarray(RGB),
        Image.fromarray(RGB),
    ],
)
def test_types_of_array(array):
    assert_shows(array, RGB)


def test_floats_keep_more_than_eight_bits():
    fine = rng.random((38, 52, 3))
    assert_shows(fine, fine, tolerance=1e-3)


@pytest.mark.parametrize("suffix", ["png", "bmp", "tif", "ppm", "webp"])
def test_file_formats(suffix, tmp_path):
    assert_shows(saved(Image.fromarray(RGB), tmp_path / f"ünï 1.{suffix}", lossless=True), RGB)


def test_greyscale_and_black_and_white(tmp_path):
    for picture in (GREY, GREY[..., None], saved(Image.fromarray(GREY), tmp_path / "a.png")):
        assert_shows(picture, np.dstack([GREY] * 3))
    for picture in (GREY > 30, saved(Image.fromarray(GREY > 30), tmp_path / "b.png")):
        assert_shows(picture, np.dstack([GREY > 30] * 3) * 1.0)


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
def test_sixteen_bits_are_scaled_and_not_clipped(suffix, tmp_path):
    deep = rng.integers(0, 65536, GREY.shape, dtype=np.uint16)
    image = Image.fromarray(deep.astype(np.int32) if suffix == "pgm" else deep)
    assert_shows(saved(image, tmp_path / f"a.{suffix}"), np.dstack([deep] * 3) / 65535)


@pytest.mark.parametrize("suffix", ["png", "gif"])
def test_a_palette_and_its_transparent_entry(suffix, tmp_path):
    palette, indices = rng.integers(0, 256, (16, 3), dtype=np.uint8), GREY % 16
    image = Image.fromarray(indices)
    image.putpalette(palette.tobytes())
    assert_shows(saved(image, tmp_path / f"a.{suffix}"), palette[indices])
    palette[2] = 255
    assert_shows(saved(image, tmp_path / f"b.{suffix}", transparency=2), palette[indices])


@pytest.mark.parametrize("colours", [RGB, GREY[..., None]])
def test_alpha_is_laid_over_white(colours, tmp_path):
    alpha = rng.integers(0, 256, (*GREY.shape, 1), dtype=np.uint8)
    seen = np.rint(colours * (alpha / 255) + (255 - alpha)).astype(np.uint8) * np.ones(3, np.uint8)
    assert_shows(np.dstack([colours, alpha]), seen)
    assert_shows(saved(Image.fromarray(np.dstack([colours, alpha])), tmp_path / "a.png"), seen)


def test_cmyk(tmp_path):
    inks = Image.frombytes("CMYK", (52, 38), np.dstack([255 - RGB, 0 * GREY]).tobytes())
    assert_shows(saved(inks, tmp_path / "a.tif"), RGB)
    red = saved(Image.new("CMYK", (52, 38), (0, 255, 255, 0)), tmp_path / "a.jpg", quality=100)
    assert_shows(red, np.full(RGB.shape, [1.0, 0, 0]), tolerance=0.02)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_exif_orientation(orientation, suffix, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = saved(Image.fromarray(RGB), tmp_path / f"a.{suffix}", exif=exif)
    with Image.open(path) as image:
        upright = np.array(ImageOps.exif_transpose(image))
    assert upright.shape[:2] == ((52, 38) if orientation > 4 else (38, 52))
    np.testing.assert_allclose(block_features([path]), block_features([upright]), 1e-5, 1e-5)


def encoded(format, pixels=RGB):
    Image.fromarray(pixels).save(stream := io.BytesIO(), format)
    return stream.getvalue()


def png_that_claims(side):
    header = b"IHDR" + struct.pack(">2I5B", side, side, 8, 2, 0, 0, 0)
    return encoded("PNG")[:12] + header + struct.pack(">I", zlib.crc32(header)) + encoded("PNG")[33:]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_jobs", [None, 2])
@pytest.mark.parametrize(
    ("content", "error", "message"),
    [
        (encoded("JPEG")[:-200], FormatError, "damaged"),
        (encoded("PNG")[:900], FormatError, "damaged"),
        (b"", FormatError, "not a picture"),
        (encoded("EPS"), FormatError, "not a picture"),
        (encoded("PNG", RGB[:6]), InputError, "52 pixels wide and 6 high, too small"),
        (png_that_claims(12_000), LimitError, "120,000,000 pixels"),
        (png_that_claims(100_000), LimitError, "120,000,000 pixels"),
        (None, InputError, "No such file"),
    ],
    ids=["cut jpeg", "cut png", "empty", "postscript", "tiny", "large", "enormous", "absent"],
)
def test_a_bad_picture_is_named(content, error, message, n_jobs, tmp_path):
    if content is not None:
        (tmp_path / "bad.jpg").write_bytes(content)
    with pytest.raises(error, match=f"bad.jpg.*{message}"):
        block_features([RGB, tmp_path / "bad.jpg"], n_jobs=n_jobs)


@pytest.mark.parametrize(
    ("pictures", "options", "message"),
    [
        (RGB, {}, "list of pictures"),
        ("folder", {}, "read_pictures"),
        ([RGB, RGB * 1.0], {}, "Picture 1 has float64 values from 0 to 2.*from 0 to 1"),
        ([RGB * np.nan], {}, "Picture 0 has float64 values from nan"),
        ([np.moveaxis(RGB, 2, 0)], {}, r"1 to 4 channels.*\(3, 38, 52\)"),
        ([None], {}, "must be a path"),
        ([RGB], {"grid": 0}, "grid must be"),
        ([RGB], {"space": "lab"}, "Choose from: luv, uvy"),
        ([RGB], {"n_jobs": 0}, "n_jobs .* must be"),
    ],
)
def test_mistakes(pictures, options, message):
    with pytest.raises(InputError, match=message):
        block_features(pictures, **options)


def test_files_need_pillow_and_arrays_do_not(monkeypatch):
    monkeypatch.setitem(sys.modules, "PIL.Image", None)
    assert block_features([RGB]).shape == (1, 294)
    with pytest.raises(MissingExtraError, match='pip install "pillow"'):
        block_features(["a.png"])


def test_the_transformer_in_a_pipeline(capsys):
    stack = np.stack([RGB, RGB[::-1], 255 - RGB])
    pipeline = clone(make_pipeline(BlockFeatures(grid=(1, 2), n_jobs=2, progress=True), MinMaxScaler()))
    expected = MinMaxScaler().fit_transform([by_block(rgb2luv(each), [], [26]) for each in stack])
    np.testing.assert_allclose(pipeline.fit_transform(stack), expected, atol=1e-4)
    assert pipeline.get_feature_names_out()[[1, 2, 4]].tolist() == [
        "L_r0_c0_variance",
        "L_r0_c1_mean",
        "u_r0_c0_mean",
    ]
    assert "3/3" in capsys.readouterr().err


def test_the_function_imports_nothing_slow():
    code = "import sys, mldata; mldata.preprocessing.block_features([[[0] * 7] * 7]); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "numpy" in loaded and not {"sklearn", "numba"} & set(loaded)


@pytest.mark.real_data
def test_uvy_matches_the_published_features(reference_data):
    with (reference_data / "scene-images.csv").open() as file:
        sampled = {int(row["sample_row"]): row["sha256"] for row in csv.DictReader(file) if row["sample_row"]}
    sample = loadmat(reference_data / "samples" / "image-600.mat")
    published = np.vstack([sample["train_data"], sample["test_data"]])
    X = block_features([Path(os.environ["MLDATA_MIRROR"], sampled[row]) for row in range(600)], space="uvy")
    correlations = [np.corrcoef(pair)[0, 1] for pair in zip(X.T, published.T, strict=True)]
    groups = np.reshape(correlations, (3, 49, 2)).mean(axis=1)
    assert groups.min() >= 0.9999
    low, high = np.loadtxt(reference_data / "scene-minmax.csv", delimiter=",", skiprows=1, usecols=(5, 6)).T
    assert np.abs((X - low) / (high - low) - published).mean() < 6e-5
