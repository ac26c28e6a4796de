import gzip
import io
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from mldata import read
from mldata.errors import FormatError, InputError, MLDataError
from mldata.formats.contents import Contents
from mldata.formats.tables import tidy_csv

CLEAN = """id,text,height,count,sky,rain,wind
007,the cat sat down,1.5,1200,grey,1,0
008,"birds sing, then fly",-2.25,3,blue,0,1
009,it rained all día,,0,red,1,
010,=no formula here,1234.5,45000,grey,0,0
"""
GERMAN = """id;text;height;count;sky;rain;wind
007;the cat sat down;1,5;1200;grey;1;0
008;birds sing, then fly;-2,25;3;blue;0;1
009;it rained all día;;0;red;1;
010;=no formula here;1234,5;45000;grey;0;0
"""
SAVED = {
    "clean": CLEAN,
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1200", "1.200").replace("45000", "45.000").replace("1234,", "1.234,"),
    "thousands commas": CLEAN.replace("1200", '"1,200"').replace("1234.5", '"1,234.5"'),
    "thousands spaces": GERMAN.replace("45000", "45\xa0000"),
    "tabs": GERMAN.replace(";", "\t"),
    "pipes": GERMAN.replace(";", "|"),
    "byte order mark": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "title": "Weather, März 2024\n\n" + CLEAN,
    "padded title": "Weather;;;;;;\nExported:;2024-03-01;;;;;\n;;;;;;\n" + GERMAN,
    "title with commas": "Sun, rain, wind, fog, hail, snow, and more\n" + CLEAN,
    "spaces all round": GERMAN.replace(";", " ; "),
    "group names": ",,size,,,labels,\n" + CLEAN,
    "sep line": "sep=;\n" + GERMAN,
    "empty rows": CLEAN.replace("\n009", "\n,,,,,,\n  \n\n009") + ",,,,,,\n",
    "bare separators": CLEAN + ",,,,,,\n",
    "empty last column": GERMAN.replace("\n", ";\n"),
    "empty first column": ";" + GERMAN.replace("\n0", "\n;0"),
    "spaces": GERMAN.replace(";", "; ").replace("grey", "grey ").replace("height", "height "),
    "words": CLEAN.replace("grey,1,0", "grey,Yes,NO")
    .replace("blue,0,1", "blue,false,TRUE")
    .replace("red,1,", "red,y,?"),
    "signs": CLEAN.replace("1,0\n", "1,-1\n").replace(",0,1\n", ",-1,+1\n").replace(",0,0\n", ",-1,-1\n"),
    "missing": CLEAN.replace("día,,", "día,n/a,").replace("red,1,", "red,1,NA"),
    "minus sign": CLEAN.replace("-2.25", "−225%"),
    "guarded": CLEAN.replace("=no", "'=no"),
}


@pytest.fixture
def csv(tmp_path):
    def read_text(text, **options):
        (tmp_path / "a.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return read(tmp_path / "a.csv", **{"labels": -2} | options)

    return read_text


@pytest.mark.parametrize("way", SAVED)
def test_files_as_people_save_them(csv, way):
    ds = csv(SAVED[way])
    assert ds.feature_names == ["height", "count", "sky=blue", "sky=grey", "sky=red"]
    assert_array_equal(
        ds.X, [[1.5, 1200, 0, 1, 0], [-2.25, 3, 1, 0, 0], [np.nan, 0, 0, 0, 1], [1234.5, 45000, 0, 1, 0]]
    )
    assert (ds.label_names, ds.Y.tolist()) == (["rain", "wind"], [[1, 0], [0, 1], [1, -1], [0, 0]])
    assert ds.ids == ["007", "008", "009", "010"]
    assert ds.texts == ["the cat sat down", "birds sing, then fly", "it rained all día", "=no formula here"]


def test_letter_case_of_names_and_categories(csv):
    text = CLEAN.replace("rain,wind", "Rain,WIND").replace("45000,grey", "45000,Grey")
    with pytest.warns(UserWarning, match="'Grey' is read as 'grey'"):
        assert csv(text, labels=["rain", "wind"]).fingerprint == csv(CLEAN).fingerprint
    assert "sky=Grey" in csv(text, match_case=True).feature_names


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("Title\n\na,y,z\n1,0,1\n\nabout 2,1,1\n3,0,0\n", 6, "'about 2' in the column 'a' is not a number"),
        ("a,y,z\n" + "1,0,1\n" * 5000 + "#DIV/0!,1,1\n", 5002, "#DIV/0!"),
        ("a,y,z\ncm,,\n1,0,1\n2,1,1\n", 2, "'cm'"),
        ("a,y,z\n$5,0,1\n$6,1,1\n", 2, "not a number"),
        ("a,y,z\n1,0,1\n2,1", 3, "expected 3 values, but found 2"),
        ("a,y,z\n1,0,1\n2,5,1,1\n3,0,0\n", 3, "expected 3 values, but found 4"),
        ("a;y;z\n1,234;0;1\n", 2, "decimal="),
        ("a;y;z\n1.5;0;1\n2,5;0;1\n", 3, "'2,5'"),
        ("a,y,z\n01/02/2024,0,1\n", 2, "day or the month"),
        ("a,y,z\n2024-01-31,0,1\n2024-02-31,0,1\n", 3, "not a date"),
        ("y,z,text\n" + "0,1,fine\n" * 40 + '0,1,"open\n1,1,lost\n', 42, "quote"),
        ('text,y,z\n"open,0,1\nlost,1,1\n', 2, "quote"),
        ("n,a,y,z\nx,1,0,1\nw,2,1,0\nTotal,3,1,1\n", 4, "totals"),
        (b"text,y,z\nfine,0,1\nd\xeda,1,1\n", 3, "encoding"),
        (b"text,y,z\n" + b"fine,0,1\n" * 5000 + b"d\xeda,1,1\n", 5002, "encoding"),
        ("a,y,z\n1,0,0\n1,1,1\n1,2,0\n", None, "'y' has 3 values.*Multi-target"),
        ("<html><body>404</body></html>", 1, "HTML page"),
        (b"PK\x03\x04", None, "xlsx"),
        (" \n", None, "empty"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_mistakes_are_named_with_their_line(csv, text, line, message):
    with pytest.raises(FormatError, match=message) as caught:
        csv(text)
    assert (caught.value.path.name, caught.value.line) == ("a.csv", line)


def test_options_settle_what_is_ambiguous(csv):
    text = "a;y;z\n1,234;0;1\n"
    assert (csv(text, decimal=",").X.item(), csv(text, decimal=".").X.item()) == (1.234, 1234)
    assert csv("a y z\n2 0 1\n", delimiter=" ").X.item() == 2
    assert csv("9,8,7\n2,0,1\n", header=True).label_names == ["8", "7"]
    assert csv(CLEAN.encode("utf-16"), encoding="utf-16").fingerprint == csv(CLEAN).fingerprint
    for option in (
        {"delimiter": ";;"},
        {"decimal": "·"},
        {"tag_separator": 3, "labels": "text"},
        {"sheet": "a"},
    ):
        with pytest.raises(InputError, match=next(iter(option))):
            csv(CLEAN, **option)


@pytest.mark.parametrize(
    "cell", ["2024-01-31", "31.01.2024", "1/31/2024", "31 Jan 2024", "2024-01-31T01:00+01:00"]
)
def test_dates_are_seconds_since_1970(csv, cell):
    assert csv(f"day,y,z\n{cell},0,1\n").X.item() == 1706659200


@pytest.mark.parametrize(
    ("text", "rows", "labels"),
    [
        ("0.5,1,0\n2,0,1\n", 2, ["column1", "column2"]),
        ("0,1,0\n1,0,1\n", 2, ["column1", "column2"]),
        ("0,1,2\n0.5,0,1\n", 1, ["1", "2"]),
        (",0,1,0,1\n0,0.5,3.5,0,1\n", 1, ["0", "1"]),
        ("size,2023,2024\n0.5,0,1\n", 1, ["2023", "2024"]),
        ('"a","y","z"\n"r1",0.5,0,1\n"r2",2,0,1\n', 2, ["y", "z"]),
    ],
)
def test_header_or_data(csv, text, rows, labels):
    ds = csv(text)
    assert (len(ds), ds.label_names) == (rows, labels)


def test_a_title_with_a_year_above_columns_of_text(csv):
    assert csv('Survey, 2024\n\ntext,tags\none,"a,b"\ntwo,b\n', labels=-1).texts == ["one", "two"]


def test_the_index_that_pandas_writes_is_no_feature(csv):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"a": [0.5, 2], "y": [True, False], "z": [0, 1]})
    once = pd.concat([frame, frame]).to_csv()
    for text in (once, pd.read_csv(io.StringIO(once)).to_csv()):
        assert csv(text).feature_names == ["a"]


def test_long_and_many_line_texts(csv):
    document = 'He said "go".\n' * 20_000
    assert csv('text,y,z\n"' + document.replace('"', '""') + '",0,1\n').texts == [document]


def test_counts_that_turn_out_to_be_fractions(csv):
    ds = csv("a,b,y,z\n" + "0,0,0,1\n" * 100 + "-0,70000.5,1,1\n")
    assert ds.X[-1].tolist() == [0, 70000.5]
    assert np.signbit(ds.X[-1, 0])


def test_an_xml_file_is_used_only_when_named(csv, tmp_path):
    (tmp_path / "a.xml").write_text('<labels><label name="rain"><label name="wind"/></label></labels>')
    with pytest.raises(FormatError, match="labels="):
        csv(CLEAN, labels=None)
    assert csv(CLEAN, labels=tmp_path / "a.xml").hierarchy == {"rain": None, "wind": "rain"}


CELLS = st.sampled_from(
    ["0", "1", "12", "0.5", "-0", "1e3", "", "NA", "nan", "yes", "no", "red", " red", '"a, b"', "2024-01-31"]
)


@given(
    rows=st.lists(st.tuples(CELLS, CELLS, st.sampled_from(["0", "1", "", "true"])), min_size=1, max_size=5)
)
def test_the_quick_and_the_careful_way_agree(csv, monkeypatch, rows):
    def outcome():
        try:
            ds = csv("a,b,y,z\n" + "".join(f"{a},{b},{y},{y}\n" for a, b, y in rows))
        except MLDataError as error:
            return str(error)
        return ds.fingerprint, ds.feature_names, ds.texts, ds.ids

    quick = outcome()
    with monkeypatch.context() as patch:
        patch.setattr(tidy_csv, "parse", lambda *_: None)
        assert outcome() == quick


def test_a_clean_file_does_not_import_pandas(tmp_path):
    (path := tmp_path / "a.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    code = f"import sys, mldata; mldata.read({str(path)!r}, labels=-2); print('pandas' in sys.modules)"
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
        == "False\n"
    )


def test_arrows_threads_hold_none_of_pythons_bytes():
    """A thread that lets go of them while Python exits would abort the process."""
    data = CLEAN.encode()
    references = sys.getrefcount(data)
    reader = Contents(None, data, 3).for_arrow()
    assert sys.getrefcount(data) == references
    assert reader.read() == data[3:]
