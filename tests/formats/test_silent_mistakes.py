"""Files that could pass for other data: labels among the features, totals among the examples."""

import json

import numpy as np
import pytest
import scipy.io

from mldata import MLDataError, read
from mldata.cli.app import main


@pytest.fixture
def saved(tmp_path):
    def save(text, name="a.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


def lines(*records):
    return "\n".join(map(json.dumps, records))


def test_a_quoted_name_is_found_without_its_padding(saved):
    path = saved('"size ","tag_a"," tag_b"\n1.5,1,0\n2.5,0,1\n')
    assert read(path, labels=["tag_a", "tag_b"]).Y.tolist() == [[1, 0], [0, 1]]
    with pytest.raises(MLDataError, match="' tag_b' only in another letter case or spacing"):
        read(path, labels="tag_*")


def test_a_glob_never_misses_a_label_in_another_case(saved):
    path = saved("size,tag_a,Tag_b,tag_c\n1.5,1,0,1\n2.5,0,1,0\n")
    with pytest.raises(MLDataError, match="'Tag_b' only in another letter case"):
        read(path, labels="tag_*")
    assert read(path, labels="[Tt]ag_*").feature_names == ["size"]
    assert read(path, labels="TAG_*").feature_names == ["size"]
    assert read(path, labels="[t]ag_*").feature_names == ["size", "Tag_b"]


@pytest.mark.parametrize("header", ["rain,wind", "tags_Rain,tags_Wind"])
@pytest.mark.parametrize("labels", ["tags", -2])
def test_tags_and_their_dummies_do_not_leak_into_each_other(saved, header, labels):
    path = saved(f"size,tags,{header}\n1.5,rain|wind,1,1\n2.5,rain,1,0\n3,wind,0,1\n4,,0,0\n")
    with pytest.warns(UserWarning, match="repeats its labels"):
        ds = read(path, labels=labels)
    assert (ds.feature_names, ds.texts) == (["size"], None)
    assert ds.Y.tolist() == [[1, 1], [1, 0], [0, 1], [0, 0]]


def test_a_word_that_is_also_a_tag_stays_a_feature(saved):
    assert read(saved("rain,tags\n1,rain|wind\n0,rain\n1,wind\n"), labels="tags").feature_names == ["rain"]


def test_a_pair_of_frames_must_be_separate_and_in_one_order():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"size": [1.5, 2, 3], "rain": [1, 0, 0], "wind": [0, 1, 1]}, index=list("abc"))
    with pytest.raises(MLDataError, match="'rain' is a column of X too"):
        read((frame, frame[["rain", "wind"]]))
    with pytest.raises(MLDataError, match="different orders"):
        read((frame[["size"]], frame[["rain", "wind"]][::-1]))


FRUIT = "Name;Preis;Tags\nApfel;1,5;obst, rot\nBirne;2,25;obst\nKohl;0,5;grün\n"


@pytest.mark.parametrize(
    ("last", "holds"),
    [("Summe;4,25;", "totals"), (";4,25;", "totals"), ("Total;;", "totals"), ("Quelle: Markt;;", "a note")],
)
def test_a_footer_is_no_example(saved, last, holds):
    with pytest.raises(MLDataError, match=f"line 5: this row holds {holds}"):
        read(saved(FRUIT + last), labels="tags")


@pytest.mark.parametrize("last", ["Rote Bete;4,25;", "Lauch;;", "Rote Bete;;rot"])
def test_a_last_row_with_gaps_is_an_example(saved, last):
    assert len(read(saved(FRUIT + last), labels="tags")) == 4


def test_a_running_number_is_no_feature(saved):
    assert read(saved("Nr.;size;a;b\n1;5;1;0\n2;7;0;1\n"), labels=-2).ids == ["1", "2"]


def test_a_point_between_semicolons_may_group_thousands(saved):
    text = "size;a;b\n" + "300;1;0\n" * 40 + "1.200;0;1\n"
    with pytest.raises(MLDataError, match=r"line 42: the point in 1\.200"):
        read(saved(text), labels=-2)
    assert read(saved(text), labels=-2, decimal=",").X[40, 0] == 1200
    assert read(saved(text + "0.5;1;1\n"), labels=-2).X[40, 0] == 1.2
    assert read(saved(text + "0,5;1;1\n"), labels=-2).X[40, 0] == 1200


@pytest.mark.parametrize(
    ("both", "none", "names"),
    [
        ("[np.str_('a'), np.str_('b')]", "[]", ["a", "b"]),
        ("[np.int64(3), np.int64(12)]", "[]", ["3", "12"]),
        ("{'a', 'b'}", "set()", ["a", "b"]),
    ],
)
def test_tags_as_python_prints_them(saved, both, none, names):
    ds = read(saved(f'size,tags\n1.5,"{both}"\n2.5,{none}\n'), labels="tags")
    assert (ds.label_names, ds.Y.tolist()) == (names, [[1, 1], [0, 0]])


def test_a_list_that_is_cut_short_makes_no_tags_of_brackets(saved):
    with pytest.raises(MLDataError, match="is none"):
        read(saved("size,tags\n1.5,\"['a', 'b']\"\n2.5,\"['a', 'b\"\n"), labels="tags")


def test_a_json_key_in_two_cases(saved):
    path = saved(lines({"size": 1, "rain": 1, "wind": 0}, {"size": 2, "Rain": 0, "wind": 1}), "a.jsonl")
    with pytest.raises(MLDataError, match="line 2: the key 'Rain' is spelled 'rain'"):
        read(path, labels=["rain", "wind"])
    assert read(path, labels=["rain", "wind"], match_case=True).feature_names == ["size", "Rain"]


def test_a_nested_record_is_named_in_any_case(saved):
    path = saved(lines({"size": 1, "Y": {"a": 1, "b": 0}}), "a.jsonl")
    assert read(path, labels="y").label_names == ["Y.a", "Y.b"]


def test_an_object_of_columns_is_not_one_example(saved):
    path = saved(lines({"size": {"0": 1, "1": 2}, "rain": {"0": 1, "1": 0}}), "a.json")
    with pytest.raises(MLDataError, match="orient"):
        read(path, labels=-2)


def test_the_advice_for_square_labels_keeps_every_split(tmp_path):
    Y = np.triu(np.ones((3, 3)))
    variables = {f"{part}_data": np.ones((3, 4)) for part in ("train", "val", "test")}
    scipy.io.savemat(
        tmp_path / "a.mat", variables | {f"{part}_target": Y for part in ("train", "val", "test")}
    )
    with pytest.raises(MLDataError, match="--labels \"train_target',val_target',test_target'\""):
        read(tmp_path / "a.mat")
    ds = read(tmp_path / "a.mat", labels=["train_target'", "val_target'", "test_target'"])
    assert (ds.Y.tolist(), list(ds.splits)) == (3 * Y.T.tolist(), ["train", "validation", "test"])


def test_xt_and_yt_are_not_dropped_in_silence(tmp_path):
    variables = {"X": np.ones((5, 4)), "Y": np.eye(5, 2), "Xt": np.ones((3, 4)), "Yt": np.eye(3, 2)}
    scipy.io.savemat(tmp_path / "a.mat", variables)
    with pytest.raises(MLDataError, match="more than one"):
        read(tmp_path / "a.mat")
    assert len(read(tmp_path / "a.mat", features=["X", "Xt"], labels=["Y", "Yt"])) == 8


def run(*arguments):
    with pytest.raises(SystemExit) as stopped:
        main(list(map(str, arguments)))
    return stopped.value.code


@pytest.mark.parametrize(
    ("name", "text", "option", "first"),
    [
        ("a.csv", "size;a;b\n1,200;1;0\n3;0;1\n", "decimal=,", 1.2),
        ("a.dat", "size,a,b\n7,1,0\n3,0,1\n", "format=csv", 7),
        ("a.txt", "size\ta\tb\n7\t1\t0\n3\t0\t1\n", "format=csv", 7),
    ],
)
def test_commands_can_follow_an_errors_advice(saved, tmp_path, capsys, name, text, option, first):
    path = saved(text, name)
    assert run("describe", path, "--labels", "a,b") == 1
    assert f"--read {option.split('=')[0]}=" in capsys.readouterr().err
    for command in (["describe"], ["audit"], ["info"], ["folds", "-k", "2"]):
        assert not run(*command, path, "--labels", "a,b", "--read", option)
    assert not run("export", path, "--labels", "a,b", "--read", option, "-f", "parquet", "-o", tmp_path)
    assert read(tmp_path / "a.parquet").X[0, 0] == first


def test_export_takes_a_train_and_a_test_file(saved, tmp_path):
    train, test = saved("0 1:5\n", "a-train.svm"), saved("1 2:7\n", "a-test.svm")
    assert not run("export", train, "--test", test, "--read", "index_base=0", "-f", "npz", "-o", tmp_path)
    ds = read(tmp_path / "a.npz", sparse=False)
    assert (ds.X.tolist(), ds.splits["test"].tolist()) == ([[0, 5, 0], [0, 0, 7]], [1])


def test_an_xml_whose_name_starts_with_a_tilde(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved('<labels><label name="a"/><label name="b"/></labels>', "~mine.xml")
    assert read(saved("size,a,b\n1.5,1,0\n"), labels="~mine.xml").label_names == ["a", "b"]


def test_ids_are_not_ignored_for_a_file_of_matrices(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"X": np.ones((5, 4)), "Y": np.eye(5, 2)})
    with pytest.raises(MLDataError, match="ids= names columns"):
        read(tmp_path / "a.mat", ids="feature0")
