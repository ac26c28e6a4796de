import numpy as np
import pytest

import mldata
from mldata.formats.writing import OUTPUTS


@pytest.fixture
def source(tmp_path):
    """The last feature and the last label occur in one row, so most folds end in empty columns."""
    random = np.random.default_rng(0)
    X, Y = random.random((12, 4)), random.random((12, 3)) < 0.4
    X[1:, -1], Y[:, -1], Y[0, -1] = 0, 0, 1
    ds = mldata.Dataset(X, Y, splits={"train": range(8), "../test": range(8, 12)})
    mldata.write(ds, tmp_path / "my data.parquet")
    return tmp_path / "my data.parquet"


@pytest.mark.parametrize("name", OUTPUTS)
def test_each_fold_reads_back_as_its_rows(cli, source, tmp_path, name):
    outcome = cli(
        "export", source, "--format", name, "--out", out := tmp_path / "out", "--folds", 3, "--seed", 4
    )
    assert outcome.status == 0
    assert sorted(outcome.out.splitlines()) == sorted(map(str, out.iterdir()))
    assert outcome.err.count("leaves out") == ("splits" not in OUTPUTS[name].holds)
    ds, labels = mldata.read(source), -3 if name in ("csv", "tsv") else None
    for number, fold in enumerate(mldata.make_folds(ds, 3, random_state=4), 1):
        for part, rows in zip(("train", "test"), fold, strict=True):
            path = out / f"my data-fold{number}of3-{part}{OUTPUTS[name].extension}"
            assert mldata.read(path, labels=labels).fingerprint == ds[rows].fingerprint


def test_a_registry_name_with_its_splits(cli, tmp_path):
    outcome = cli("export", "yeast", "-o", tmp_path, "--splits")
    assert (outcome.status, outcome.err) == (0, "")
    assert {path.name for path in tmp_path.iterdir()} == {
        "yeast.arff",
        "yeast.xml",
        "yeast-train.arff",
        "yeast-test.arff",
    }
    assert (
        mldata.read(tmp_path / "yeast-test.arff").fingerprint
        == mldata.load("yeast", split="test").fingerprint
    )


def test_a_split_cannot_name_another_folder(cli, source, tmp_path):
    cli(
        "export",
        source,
        "-o",
        tmp_path / "out",
        "--splits",
        "-f",
        "meka",
        "--rows",
        "sparse",
        "--compress",
        "gz",
    )
    assert mldata.read(tmp_path / "out" / "my data-___test.arff.gz").X.nnz == 12


def test_saved_folds(cli, source, tmp_path):
    folds = mldata.make_folds(ds := mldata.read(source), 2, repeats=2, random_state=7)
    folds.save(tmp_path / "folds.csv")
    cli("export", source, "-o", tmp_path, "-f", "npz", "--fold-file", tmp_path / "folds.csv")
    assert (
        mldata.read(tmp_path / "my data-repeat2of2-fold1of2-test.npz").fingerprint
        == ds[folds[2][1]].fingerprint
    )


def test_one_existing_file_stops_it_before_any_is_written(cli, source, tmp_path):
    (out := tmp_path / "out").mkdir()
    (mine := out / "my data-fold2of2-test.arff").write_text("mine")
    outcome = cli("export", source, "-o", out, "--folds", 2)
    assert (outcome.status, list(out.iterdir()), mine.read_text()) == (1, [mine], "mine")
    assert "--overwrite" in outcome.err
    assert cli("export", source, "-o", out, "--folds", 2, "--overwrite").status == 0
    assert mine.read_text() != "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-f", "xlsx"], "Choose from: mulan"),
        (["--folds", "0"], "2"),
        (["-f", "csv", "--rows", "dense"], "mulan and meka"),
        (["--compress", "zip"], "gz, bz2, xz"),
        (["--folds", "2", "--fold-file", "a"], "not both"),
        (["--folds", "absent.csv"], "Could not read the fold file"),
    ],
)
def test_mistakes(cli, source, tmp_path, arguments, message):
    outcome = cli("export", source, "-o", tmp_path / "out", *arguments)
    assert outcome.status and message in outcome.err
    assert not (tmp_path / "out").exists()


def test_a_fold_file_may_have_a_number_for_a_name(cli, source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mldata.make_folds(mldata.read(source), 2).save("folds.json")
    (tmp_path / "folds.json").rename("3")
    assert "fold1of2" in cli("export", source, "-f", "npz", "--fold-file", "3").out
