import bz2
import gzip
import inspect
import lzma
import subprocess
import sys

import numpy as np
import pytest

from mldata import read
from mldata.errors import FormatError, InputError, UnknownNameError
from mldata.formats import files
from mldata.formats.options import FORMAT_OPTIONS
from mldata.formats.reading import FORMATS, format_function
from mldata.formats.tables import TableChoices
from tests.formats.text_files import read_text, saved

ARFF = "@relation 'r: -C 1'\n@attribute föhn {0,1}\n@attribute x numeric\n@data\n1,0.1\n"
COMPRESSIONS = pytest.mark.parametrize(("module", "suffix"), [(gzip, ".gz"), (bz2, ".bz2"), (lzma, ".xz")])


@COMPRESSIONS
def test_compression_is_known_by_content(tmp_path, monkeypatch, module, suffix):
    packed = module.compress(ARFF.encode())
    assert read_text(tmp_path, packed, f"é sky.ARFF{suffix}").name == "é sky"
    assert read_text(tmp_path, ARFF, f"unpacked.arff{suffix}").X.tolist() == [[0.1]]
    monkeypatch.setattr(files, "_UNMEASURED_BYTES", 10)
    assert read_text(tmp_path, packed, "0f3a", format="meka").X.tolist() == [[0.1]]


@COMPRESSIONS
def test_damaged_compression(tmp_path, module, suffix):
    packed = module.compress(ARFF.encode())
    for damaged in (packed[:-6], packed[:30] + bytes(8) + packed[38:]):
        with pytest.raises(FormatError, match="damaged or cut short"):
            read_text(tmp_path, damaged, f"a.arff{suffix}")


@pytest.mark.parametrize("name", ["a.arff", "a.svm"])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n\n<!DOCTYPE html><html>", "HTML page"),
        ('<?xml version="1.0"?>\n<HTML lang="en">', "HTML page"),
        ("version https://git-lfs.github.com/spec/v1\n", "LFS pointer"),
    ],
)
def test_a_failed_download_is_refused_by_name(tmp_path, name, text, message):
    with pytest.raises(FormatError, match=message):
        read_text(tmp_path, text, name)


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_another_encoding_must_be_named(tmp_path, encoding):
    path = saved(tmp_path, ARFF.encode(encoding))
    with pytest.raises(FormatError, match=f'encoding="{encoding}"'):
        read(path)
    assert read(path, encoding=encoding).label_names == ["föhn"]


def test_a_pair_is_named_by_what_its_stems_share(tmp_path):
    ds = read(
        [saved(tmp_path, ARFF, "sky-train.arff"), str(saved(tmp_path, ARFF + "0,2,{3}", "sky-test.arff"))]
    )
    assert (ds.name, ds.splits["test"].tolist(), ds.weights.tolist()) == ("sky", [1, 2], [1, 1, 3])


def test_float32_keeps_the_fingerprint(tmp_path):
    narrow = read_text(tmp_path, ARFF, dtype="float32", sparse=True)
    assert narrow.X.dtype == np.float32
    assert narrow.fingerprint == read_text(tmp_path, ARFF).fingerprint


@pytest.mark.parametrize(
    ("name", "options", "error", "message"),
    [
        ("a.data", {}, InputError, "format="),
        ("a.arff", {"format": "arf"}, UnknownNameError, "Did you mean 'arff'"),
        ("a.arff", {"nominal": "hot"}, UnknownNameError, "onehot"),
        ("a.arff", {"encoding": "latin-99"}, InputError, "Unknown encoding"),
        ("a.arff", {"labels": "absent.xml"}, InputError, "absent.xml"),
        ("a.svm", {"base": 0}, InputError, "index_base"),
    ],
)
def test_bad_options(tmp_path, name, options, error, message):
    with pytest.raises(error, match=message):
        read_text(tmp_path, ARFF, name, **options)


def test_bad_paths(tmp_path):
    for source in (tmp_path / "absent.arff", tmp_path, "a" * 5000, [saved(tmp_path, ARFF)] * 3):
        with pytest.raises(InputError, match="file"):
            read(source)


def test_reading_imports_nothing_heavy(tmp_path):
    small, large = saved(tmp_path, ARFF), saved(tmp_path, ARFF + "1,0.25\n" * 1000, "large.arff")
    code = f"""
import sys, mldata
mldata.read({str(small)!r})
assert "pyarrow" not in sys.modules
mldata.read({str(large)!r})
assert not {{"pandas", "numba", "sklearn", "arff"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_commands_and_specs_know_every_option_of_every_reader():
    readers = [format_function(each.reader, "", {}) for each in FORMATS.values()]
    parameters = [each for reader in readers for each in inspect.signature(reader).parameters.values()]
    keywords = {each.name for each in parameters if each.kind is each.KEYWORD_ONLY}
    assert keywords | TableChoices.__annotations__.keys() == FORMAT_OPTIONS.keys()
