"""Files past each limit are refused, and a very wide sparse file is read, in a process short of memory."""

import gzip
import json
import subprocess
import sys

import pytest

from tests.formats.text_files import saved

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")

CAP_MEMORY = """
import json, resource, sys
import mldata, pyarrow.compute
from mldata.formats import files, limits, reading
from mldata._support import threads
threads._MOST_THREADS = 1  # Each thread reserves address space, which the cap counts.
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 400 * 2**20,) * 2)
"""
READ_EACH = """
# An eighth of the real limit saves seconds, and is still more than the cap.
limits.MAX_DECOMPRESSED_BYTES //= 8
for path in sys.argv[1:]:
    try:
        print(json.dumps(repr(mldata.read(path))))
    except mldata.MLDataError as error:
        print(json.dumps(str(error)))
"""
HEADER = "@relation 'r: -C 1'\n@attribute y {0,1}\n"


def capped(code, *arguments):
    done = subprocess.run(
        [sys.executable, "-c", CAP_MEMORY + code, *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_each_limit(tmp_path):
    sixteen_mib = gzip.compress(b"1," * 2**23, compresslevel=1)
    start = gzip.compress(f"{HEADER}@data\n".encode())
    reversed_levels = "".join(f"@attribute x{index} {{1,0}}\n" for index in range(20_000))
    many_levels = "@attribute x {" + ",".join(map(str, range(50_000))) + "}\n"
    saved(tmp_path, "<labels>" + "".join(f'<label name="{depth}">' for depth in range(100_000)), "deep.xml")
    refusals = {
        "bomb.arff.gz": (start + sixteen_mib * 40, "decompresses to more than"),
        "line.arff.gz": (start + sixteen_mib * 5, "line longer than the limit of 64 MiB"),
        "header.arff.gz": (gzip.compress(HEADER.encode()) + sixteen_mib * 9, "limit of 128 MiB for a header"),
        "deep.arff": (f"{HEADER}@data\n", "limit of 100 levels"),
        "features.txt": ("1 4000000000 2\n0 1:1\n", "4,000,000,000 columns"),
        "labels.txt": ("1 2 4000000000\n0 1:1\n", "4,000,000,000 columns"),
        "rows.txt": ("4000000000 2 2\n0 1:1\n", "4,000,000,000 rows"),
        "index.svm": ("0 4000000000:1\n", "limit is 16,777,216 columns"),
        "dense.svm": ("99999 1:1\n" * 20_000, "sparse=True"),
        "implied.arff": (f"{HEADER}{reversed_levels}@data\n" + "{}\n" * 20_000, "400,000,000 non-zero cells"),
        "missing.arff": (
            f"{HEADER}{many_levels}@data\n" + "{1 ?}\n" * 20_000,
            "1,000,000,000 non-zero cells",
        ),
        "onehot.arff": (f"{HEADER}{many_levels}@data\n" + "0,7\n" * 20_000, "sparse=True"),
    }
    messages = capped(READ_EACH, *(saved(tmp_path, content, name) for name, (content, _) in refusals.items()))
    for (_, expected), message in zip(refusals.values(), messages, strict=True):
        assert expected in message


def test_a_wide_sparse_file_never_turns_dense(tmp_path):
    """Dense, X would take 16 GB and Y 2.4 GB. The benchmarks do the same with 500,000 rows."""
    rows = "".join(f"{row % 7},{row + 10_000} {row}:0.5 99999:2\n" for row in range(20_000))
    code = """
from pathlib import Path
ds = mldata.read(sys.argv[1], sparse=True)
mldata.describe(ds)
print(sum(len(test) for _, test in mldata.make_folds(ds, 5)))
for name, format in [("a.svm", "libsvm"), ("b.arff", "mulan"), ("c.arff", "meka")]:
    mldata.write(ds, path := Path(sys.argv[1]).with_name(name), format=format)
    print(json.dumps(mldata.read(path, sparse=True).fingerprint == ds.fingerprint))
"""
    assert capped(code, saved(tmp_path, f"20000 100000 30000\n{rows}", "wide.txt")) == [
        20_000,
        True,
        True,
        True,
    ]
