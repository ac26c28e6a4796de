"""What a user is told when a file cannot be had, and what a spec keeps of a LIBSVM file's layout."""

import gzip

import pytest

import mldata
from mldata.errors import DownloadError, FormatError
from mldata.hub import cache_keys
from tests.hub.lab import ARFF, is_sky, sha256, source, write_spec
from tests.hub.server import status

WRONG = ARFF.replace(b"12.5", b"12.6")


def line_about(place, text):
    (line,) = [line for line in str(text).splitlines() if f"{place}:" in line]
    return line


def test_every_place_that_failed_is_reported_with_its_own_cause(lab, server, monkeypatch):
    monkeypatch.setenv("MLDATA_MIRROR", f"{server.url}/mirror")
    mirrored = server.serve(f"/mirror/{sha256(ARFF)}", status(403))
    gone, changed = server.serve("/gone", status(404)), server.serve("/changed", WRONG)
    packed = server.serve("/packed", status(410))
    write_spec(lab, source(gone, changed), source(packed, content=gzip.compress(ARFF)))
    with pytest.raises(DownloadError) as caught:
        mldata.load("sky")
    causes = {mirrored: "HTTP 403", gone: "HTTP 404", changed: "wrong checksum", packed: "HTTP 410"}
    for url, cause in causes.items():
        assert cause in line_about(url, caught.value)


@pytest.mark.parametrize("place", ["spec", "mirror"])
def test_a_wrong_local_file_is_named_with_both_digests_and_left_alone(lab, tmp_path, monkeypatch, place):
    if place == "spec":
        path = lab / "sky.arff"
        write_spec(lab, source(path=path.name, sha256=sha256(ARFF)))
    else:
        path = tmp_path / sha256(ARFF)
        monkeypatch.setenv("MLDATA_MIRROR", str(tmp_path))
        write_spec(lab, source())
    path.write_bytes(WRONG)
    with pytest.raises(DownloadError) as caught:
        mldata.load("sky")
    assert f"expected {sha256(ARFF)}, found {sha256(WRONG)}" in line_about(path, caught.value)
    assert path.read_bytes() == WRONG


def test_check_finds_a_dead_source_that_a_load_never_asks_for(lab, server, cli):
    dead = server.serve("/dead", status(404))
    write_spec(lab, source(server.serve("/live", ARFF)), source(dead, content=gzip.compress(ARFF)))
    assert is_sky(mldata.load("sky"))
    assert server.requests == ["/live"]
    outcome = cli("registry", "check", "sky")
    assert outcome.status == 1
    assert "HTTP 404" in line_about(dead, outcome.err)


@pytest.mark.parametrize(
    ("train", "test"),
    [("0 1:5\n", "1 0:7 2:3\n"), ("1 3 2\n0 1:5\n", "1 3 2\n1 0:7 2:3\n")],
    ids=["bare", "with counts"],
)
def test_a_registered_libsvm_pair_has_one_base_and_one_width(lab, tmp_path, cli, train, test):
    # Taken alone, the bare training file would be one column wide and count from 1.
    files = [tmp_path / "words-train.svm", tmp_path / "words-test.svm"]
    for file, text in zip(files, [train, test], strict=True):
        file.write_text(text)
    assert cli("registry", "add", *files).status == 0
    for split, expected in {"train": [[[0, 5, 0]], [[1, 0]]], "test": [[[7, 0, 3]], [[0, 1]]]}.items():
        matrices = mldata.load("words", split=split, sparse=False, return_X_y=True)
        assert [matrix.tolist() for matrix in matrices] == expected


def test_a_spec_keeps_the_index_base_that_a_file_does_not_show(lab, tmp_path, cli):
    (file := tmp_path / "words.svm").write_text("0 1:5\n1 2:3\n")
    assert cli("registry", "add", file, "--read", "index_base=0", "--read", "n_features=4").status == 0
    assert mldata.load("words", sparse=False).X.tolist() == [[0, 5, 0, 0], [0, 0, 3, 0]]


def test_an_option_of_a_spec_has_its_type_checked(lab):
    write_spec(lab, source() | {"index_base": "zero"})
    with pytest.raises(FormatError, match="index_base must be a whole number"):
        mldata.info("sky")


def test_links_asks_every_url_even_with_the_dataset_cached(lab, server, cli, home):
    urls = server.serve("/live", ARFF), server.serve("/gone", status(404)), server.serve("/changed", WRONG)
    spec = write_spec(lab, source(*urls))
    mldata.load("sky")
    before = spec.read_bytes(), sorted(home.rglob("*"))
    outcome = cli("registry", "links")
    assert outcome.status == 1
    assert "2 of the 3 URLs of sky failed" in outcome.err
    assert "HTTP 404" in line_about(urls[1], outcome.err)
    assert "wrong checksum" in line_about(urls[2], outcome.err)
    assert server.requests.count("/live") == 2
    assert (spec.read_bytes(), sorted(home.rglob("*"))) == before


def test_links_passes_when_all_are_live_and_asks_nothing_offline(sky, server, cli, monkeypatch):
    assert cli("registry", "links").out == "1 succeeded (1 live), 0 failed.\n"
    monkeypatch.setenv("MLDATA_OFFLINE", "1")
    assert "MLDATA_OFFLINE is set" in cli("registry", "links").err
    assert server.requests == ["/sky.arff"]


def test_an_id_column_may_have_a_number_for_a_name(lab, tmp_path, cli):
    (file := tmp_path / "coded.csv").write_text("a,1,rain,wind\n10,501,0,1\n20,502,1,0\n")
    cli("registry", "add", file, "--labels", "rain,wind", "--ids", "1", "--read", "header=true")
    dataset = mldata.load("coded")
    assert (dataset.feature_names, dataset.ids) == (["a"], ["501", "502"])


def test_a_mirror_holds_what_an_earlier_release_fetched(lab, server, cli, tmp_path, monkeypatch):
    write_spec(lab, source(server.serve("/sky.arff", ARFF)))
    mldata.load("sky")
    monkeypatch.setattr(cache_keys, "DECODING_VERSION", -1)
    assert "1 succeeded" in cli("mirror", tmp_path / "mirror").out
    assert ARFF in [path.read_bytes() for path in (tmp_path / "mirror").rglob("*") if path.is_file()]
