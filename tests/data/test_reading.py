import contextlib
import csv
import io
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import labkit as lk
from labkit.data import reading
from labkit.paths import DATA
from tests.support import field_case, field_file

CLEAN = pd.DataFrame(
    {
        "größe": [1.5, 2.25, np.nan, -4.0, 1250.5, 6.0],
        "city": ["São Paulo", "None", "Zürich", None, "Orléans, FR", "None"],
        "n": [1, 2, 3, 4, 5, 6],
    }
)
TEXT = CLEAN.to_csv(index=False, lineterminator="\n")
EUROPEAN = CLEAN.to_csv(index=False, sep=";", decimal=",", lineterminator="\n")
TABS = CLEAN.to_csv(index=False, sep="\t", lineterminator="\r\n")
SPACED = CLEAN.to_csv(index=False, sep=" ", na_rep="NA", lineterminator="\n")


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """Read these bytes as a file, and keep what the reader said in `read.said`."""
    folder = tmp_path_factory.mktemp("files")

    def read(content, name="file.csv", **options):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        with warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("always", lk.LabkitWarning)
            data = lk.read_table(folder / name, **options)
        read.said = "\n".join(str(warning.message) for warning in said)
        return data

    return read


FORMS = {
    "clean": TEXT,
    "semicolons and decimal commas": EUROPEAN,
    "thousands": EUROPEAN.replace("1250", "1.250"),
    "thousands spaces and a typeset minus": EUROPEAN.replace("1250", "1\xa0250").replace("-", "−"),
    "tabs in UTF-16": TABS.encode("utf-16"),
    "Windows code page": EUROPEAN.encode("cp1252"),
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "decomposed accents": TEXT.replace("ö", "o\u0308").replace("ü", "u\u0308"),
    "old Mac line ends": TEXT.replace("\n", "\r"),
    "all quoted": CLEAN.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "title": "Cities, in brief\n\n" + EUROPEAN,
    "padded title": "Cities,,\n,,\n" + TEXT,
    "separator line": "sep=;\n" + EUROPEAN,
    "comments as wide as the table": "# made, by, me\n# in, a, day, or two\n" + TEXT,
    "empty rows": EUROPEAN.replace("\n", "\n;;\n  \n"),
    "padding": EUROPEAN.replace(";", "  ; ").replace("\n", " \n"),
    "trailing separators": TEXT.replace("\n", ",,\n"),
    "trailing separators below the header": TEXT.replace("\n", ",\n").replace("n,\n", "n\n", 1),
    "empty first column": "".join("," + line for line in TEXT.splitlines(True)),
    "spaced": SPACED,
    "spaced under a title": "Some cities that we have seen\n" + SPACED.replace("\n", "\n   "),
    "marks": EUROPEAN.replace("\n;", "\n.;").replace(";;", ";N/A;"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, form):
    pd.testing.assert_frame_equal(read(FORMS[form]), CLEAN)


@pytest.mark.parametrize("word", ["兰悲抵构", "Sena 👩‍🔬 ✅", "Туро", "µ", "é", "€", "Łódź"])
def test_utf8_is_never_taken_for_a_code_page(read, word):
    assert read("g,x\n" + f"{word},1\n" * 9)["g"][0] == word and not read.said


def test_a_code_page_is_reported_and_can_be_given(read):
    content = "город;x\nМосква;1\nСанкт-Петербург;2\n".encode("cp1251")
    assert len(read(content)) == 2 and "'cp1251' (Cyrillic)" in read.said
    assert read(content, encoding="cp1251")["город"][0] == "Москва"
    assert read("g,x\nZürich,1\n".encode("cp1252"))["g"][0] == "Zürich"
    assert read("g,x\n東京,1\n".encode("cp932"), encoding="cp932")["g"][0] == "東京"


@pytest.mark.parametrize("name", ["penguins", "icu", "ionosphere", "insurance"])
@pytest.mark.parametrize("style", [{}, {"sep": ";", "decimal": ","}, {"sep": "\t"}])
def test_shipped_data_reads_as_pandas_reads_the_clean_file(read, name, style):
    clean = pd.read_csv(DATA / f"{name}.csv", keep_default_na=False, na_values="NA")
    pd.testing.assert_frame_equal(read(clean.to_csv(index=False, **style)), clean)


def test_excel(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        CLEAN.to_excel(book, sheet_name="cities", index=False, startrow=2, startcol=1)
        book.sheets["cities"]["A1"] = "A title"
        pd.DataFrame({"x": [1.234], "z": ["1,5"]}).to_excel(book, sheet_name="more", index=False)
    with pytest.warns(lk.LabkitWarning, match="sheets cities, more"):
        pd.testing.assert_frame_equal(lk.read_table(path), CLEAN)
    assert lk.read_table(path, sheet="more", decimal=",").iloc[0].tolist() == [1.234, 1.5]
    with pytest.raises(lk.LabkitError, match="Did you mean 'more'"):
        lk.read_table(path, sheet="More")


def test_stata(tmp_path):
    columns = {
        "age": np.int8([100, 20, 99]),
        "g": [2, 1, 1],
        "pay": [5, 70, 99],
        "t": ["a ", "", "b"],
    }
    labels = {"g": {1: "low", 2: "high"}, "pay": {99: "refused"}}
    pd.DataFrame(columns).to_stata(tmp_path / "s.dta", write_index=False, value_labels=labels)
    data = lk.read_table(tmp_path / "s.dta")
    assert (data["age"] * 2)[0] == 200
    assert data["g"].dtype == pd.CategoricalDtype(["low", "high"], ordered=False)
    assert data["t"].fillna("-").tolist() == ["a", "-", "b"]
    with pytest.raises(lk.LabkitError, match="also 'refused'"):
        lk.lm("age ~ pay", data)


def test_a_partly_labelled_scale_is_a_factor_in_the_order_of_its_codes(tmp_path):
    labels = {"s": {1: "disagree", 5: "agree"}}
    answers = pd.DataFrame({"s": [5, 2, 1, 3, 4]})
    answers.to_stata(tmp_path / "s.dta", write_index=False, value_labels=labels)
    with pytest.warns(lk.LabkitWarning, match="partly labelled"):
        scale = lk.read_table(tmp_path / "s.dta")["s"]
    assert scale.cat.categories.tolist() == ["disagree", "2", "3", "4", "agree"]
    assert scale.cat.codes.tolist() == [4, 1, 0, 2, 3]


def test_a_worksheet_with_a_merged_title_formulas_and_a_footnote(tmp_path):
    import openpyxl

    book = openpyxl.Workbook()
    for row in [["Title"], ["g", "x\n(mm)", "y"], ["a", 1.125, "=B3"], ["b", 2.125, "=B4"]]:
        book.active.append(row)
    book.active.merge_cells("A1:C1")
    book.save(tmp_path / "b.xlsx")
    with pytest.warns(lk.LabkitWarning, match="No values in y. If there are formulas"):
        assert lk.read_table(tmp_path / "b.xlsx")["x (mm)"].tolist() == [1.125, 2.125]
    book.active["A6"] = "Measured at dawn"
    book.save(tmp_path / "b.xlsx")
    with pytest.raises(lk.LabkitError, match="Line 6.*a note"):
        lk.read_table(tmp_path / "b.xlsx")


def test_a_guessed_code_page_shows_a_word_to_judge_it_by(read):
    content = "city,x\nOslo,1\nGdańsk,2\n".encode("cp1250")
    read(content)
    assert "line 3 has 'Gda" in read.said and "'cp1250'" in read.said
    assert read(content, encoding="cp1250")["city"][1] == "Gdańsk"


LONG = 'n,x,g\n1,0.5,"two\nlines"\n\n' + "2,1.25,a\n" * 95  # the next line is the 100th
REGULAR = "n,x,g\n1,0.5,b\n" + "2,1.25,a\n" * 97


@pytest.mark.parametrize(
    ("line", "last", "said"),
    [
        ("NA,?,b", ["gap", "gap", "b"], "'?' in x (line 100)"),
        ("3,nUll ,b,,", [3, "gap", "b"], "'nUll' in x (line 100)"),
        ('"1,000",−2.5,b', [1000, -2.5, "b"], ""),
        ("3,about 2,b", [3, "about 2", "b"], "Line 100: Column 'x' holds numbers, but also"),
        ("9007199254740993,1,b", ["9007199254740993", 1, "b"], "Line 2: Column 'n'"),
        ('3,1,5" nail', [3, 1, '5" nail'], ""),
    ],
)
@pytest.mark.parametrize("top", [LONG, REGULAR], ids=["irregular", "regular"])
def test_cells_far_below_the_header(read, top, line, last, said):
    assert read(top + line).astype(object).fillna("gap").iloc[-1].tolist() == last
    assert said in read.said and bool(said) == bool(read.said)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LONG + "3,b\n4,1,b\n", "Line 100 has 2 cell"),
        (REGULAR + "3,b\n4,1,b,c\n", "Line 100 has 2 cell"),
        (LONG + "3,1,b,,c\n", "Line 100 has 5 cell"),
        (LONG + '3,1,"b\n4,2,"c\n', "Line 100 has a misplaced quotation"),
        ("n;g\n" + "7;a\n" * 98 + "1.000;a\n", "Line 100: 1.000 in n could be 1 or 1000"),
    ],
    ids=["short", "short and long", "long", "quotation marks", "thousands"],
)
def test_faults_far_below_the_header(read, content, message):
    with pytest.raises(lk.LabkitError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("path", "message"),
    [(io.StringIO(TEXT), "not StringIO"), ("http://127.0.0.1/a.csv", "does not download")],
)
def test_only_a_path_is_taken(path, message):
    with pytest.raises(lk.LabkitError, match=message):
        lk.read_table(path)


def test_a_slip_in_the_first_row_is_not_taken_for_a_second_header(read):
    assert len(read("g,x\na,about 1\nb,2.5\na,3\n")) == 3 and "Line 2: Column 'x'" in read.said


def test_a_long_stretch_of_blank_lines(read):
    header = ",".join("abcdefgh") + "\n"
    assert read(header + "1,2,3,4,5,6,7,8" + "\n" * 140_000).shape == (1, 8)


def test_one_line_with_many_trailing_separators(read):
    assert read("x,z\n1,2" + "," * 300 + "\n" + "3,4\n" * 500).shape == (501, 2)


def test_dates_are_not_taken_for_numbers(read):
    assert read("d,x\n30.12.2024,1\n31.12.2024,2\n")["d"][1] == "31.12.2024" and not read.said


def test_none_is_a_level():
    fit = lk.lm("cost ~ cover", lk.read_table(field_file(24)))
    assert fit.coef.to_dict() == pytest.approx(field_case(24)[1]["coef"])


def test_a_question_mark_among_numbers_is_missing_and_reported():
    with pytest.warns(lk.LabkitWarning, match=r"'\?' in power \(lines 6, 10\)"):
        data = lk.read_table(field_file(26))
    by_pandas, expected = field_case(26)
    assert lk.lm("range ~ power", data).coef.to_dict() == pytest.approx(expected["coef"])
    with pytest.raises(lk.LabkitError, match=r"also '\?'"):
        lk.lm("range ~ power", by_pandas)


@pytest.mark.parametrize(
    ("values", "said"), [("1.5 2 abc 4", "also 'abc'"), ("no yes No yes", "'no' and 'No'")]
)
def test_a_slip_is_located_on_reading_and_refused_on_fitting(read, values, said):
    data = read("y,x\n" + "".join(f"{i * i},{value}\n" for i, value in enumerate(values.split())))
    assert "Line 4" in read.said and said in read.said
    with pytest.raises(lk.LabkitError, match=said):
        lk.lm("y ~ x", data)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("1,a\n2,b\n", {"header": False}, {"V1": [1, 2], "V2": ["a", "b"]}),
        ("g,2020\na,1\n", {"header": 1}, {"g": ["a"], "2020": [1]}),
        ("g,x\nNA,-99\nEU,1\n", {"missing": [-99]}, {"g": ["NA", "EU"], "x": ["gap", 1]}),
        ("x,g\n-99.0,a\n1.5,b\n", {"missing": [-99]}, {"x": ["gap", 1.5], "g": ["a", "b"]}),
        ("#,g\n1,a\n2,b\n", {}, {"#": [1, 2], "g": ["a", "b"]}),
        ("g,x\na,1\nb,2\nc,\n", {}, {"g": ["a", "b", "c"], "x": [1, 2, "gap"]}),
        ("x;z\n1.234;1\n", {"decimal": ","}, {"x": [1234], "z": [1]}),
        ('x,z\n"1,234",0.5\n', {}, {"x": [1234], "z": [0.5]}),
        ("x;z\n1,234;0,5\n", {}, {"x": [1.234], "z": [0.5]}),
        ('p,c\n5%,"$1,200.50"\n', {}, {"p": [5], "c": [1200.5]}),
        ("g,t\n+,Na\n-,K\n", {}, {"g": ["+", "-"], "t": ["Na", "K"]}),
        ("b,x\nTRUE,1\nfalse,2\n", {}, {"b": [True, False], "x": [1, 2]}),
        ("id,x\n12345678901234567891,1\n", {}, {"id": ["12345678901234567891"], "x": [1]}),
        ('t,x\n"1,2",20.5\n3,1\n', {}, {"t": ["1,2", "3"], "x": [20.5, 1]}),
        ("t;x\n1,2;20.5\n3;1\n", {}, {"t": ["1,2", "3"], "x": [20.5, 1]}),
        ('t,x\n"1,2",20\n3,1\n', {"text": "t"}, {"t": ["1,2", "3"], "x": [20, 1]}),
        ('t,x\n"1,2",20\n3,1\n', {"decimal": ","}, {"t": [1.2, 3], "x": [20, 1]}),
        ('s,x\n"01",1\n"001",2\n"10",3\n', {}, {"s": ["01", "001", "10"], "x": [1, 2, 3]}),
        ("s,x\n01,1.10\n02,1.1\n", {"text": ["s", "x"]}, {"s": ["01", "02"], "x": ["1.10", "1.1"]}),
        ("month,x\n01,1\n12,2\n", {}, {"month": [1, 12], "x": [1, 2]}),
        ("g,x\na,1\na,2\n\nb,7\nb,4\n", {}, {"g": list("aabb"), "x": [1, 2, 7, 4]}),
        (
            'id,Q1\nID,"Age, y"\n"{""ImportId"":""id""}","{""ImportId"":""Q1""}"\nR_a,20\n',
            {},
            {"id": ["R_a"], "Q1": [20]},
        ),
        ("body mass\n1.5\n2\n", {}, {"body mass": [1.5, 2]}),
        ('"","x"\n"a",5\n"b",6\n', {}, {"x": [5, 6]}),
        ('"x" "z"\n"1" 5 7\n"2" 6 8\n', {}, {"x": [5, 6], "z": [7, 8]}),
        ("  x      z\n  1    2.5\n 10   12.5\n", {}, {"x": [1, 10], "z": [2.5, 12.5]}),
    ],
)
def test_small_files(read, text, options, expected):
    assert read(text, **options).astype(object).fillna("gap").to_dict("list") == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1,a\n2,b\n3,a\n", "Line 1 may be data.*header=False"),
        ("a,u\nb,u\na,v\n", "Line 1 may be data"),
        ("x\n1,5\n2,5\n", "Line 2 may be data"),
        ("city\nNew York\nSan Diego\n", "Line 2 may be data"),
        ("x,z\n1,2\n3,4,5\n6,7\n", "Line 3 has 3 cell"),
        ("x,z\n1,2,5\n3,4,5\n", "Line 2 has 3 cell"),
        ("x,z\n1,2\n3\n6,7\n", "Line 3 has 1 cell"),
        ("x;z\n1;2\n3;4\n5;6;7\n8\n", "sep="),
        ("x,x\n1,2\n", "'x' more than once"),
        ('x,g\n1,a\n2,"b\n3,c\n', "Line 3 has a misplaced quotation"),
        ("x;z\n7;1\n1.234;2\n", "Line 3: 1.234 in x could be 1.234 or 1234"),
        ('x,z\n"1,234",1\n', "could be 1234 or 1.234"),
        ("g,x\na,1\nb,2\nTotal,3\n", "Line 4, the last, says 'Total'"),
        ("g,x\na,1\nb,2\nSource: a census,\n", "Line 4, the last.*a note"),
        ("x,z\n1,2\n3,5\n4,4\n\n8,11\n", "Line 6 seems to hold totals or means"),
        ("g,x,z\na,1,2\nb,3,5\nc,4,4\n,,\n,2.67,3.7\n", "Line 6 seems"),
        ("g,x\na,1\nb,3\nc,4\n\nn,3\nSumme,8\n", "Line [67] seems"),
        ("g,x\na,1\nb,3\nc,4\n\nMean,2.6667\nSD,1.53\n", "Line 6 seems"),
        ("g,x\na,1\na,3\n\n,4\n\nb,5\nb,9\n", "Line 5 seems"),
        ('t,x\n"1,2",20\n3,1\n', "one number or a list.*text='t'"),
        ("g,x\n,mm\na,1\nb,2\n", "Line 2 has 'mm' above numbers.*units"),
        ("Birds, 2nd count\ng,x\na,1\nb,2\n", "Line 2 has 'x' above numbers.*header=2"),
        ("x,z\n", "no rows"),
        ("", "nothing"),
        (b"\xd0\xcf\x11\xe0\x00\x00\x00\x01", "not text"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_line(read, content, message):
    with pytest.raises(lk.LabkitError, match=message):
        read(content)


def test_limits_and_missing_files(read, tmp_path, monkeypatch):
    with pytest.raises(lk.LabkitError, match="no file"):
        lk.read_table(tmp_path / "absent.csv")
    with pytest.raises(lk.LabkitError, match="limit is 20,000"):
        read("x," * 20_001 + "\n" + "1," * 20_001)
    monkeypatch.setattr(reading, "MOST_MEGABYTES", 1e-6)
    with pytest.raises(lk.LabkitError, match="over the limit"):
        read(TEXT)


def test_codes_far_below_the_header_do_not_merge(read):
    assert read(REGULAR + "02,1,a\n")["n"].unique().tolist() == ["1", "2", "02"]


@pytest.mark.parametrize(
    ("last", "read_as"), [("100", 100), ("NA", "gap"), ("007", "007"), ("9" * 17, "9" * 17)]
)
def test_the_last_of_many_identifiers(read, last, read_as):
    data = read("id,g\n" + "".join(f"{i},a\n" for i in [*range(99), last]))
    assert data["id"].astype(object).fillna("gap").iloc[-1] == read_as


def test_a_stata_label_that_two_codes_share(tmp_path):
    labels = {"job": {1: "clerk", 8: "unknown", 9: "unknown"}}
    jobs = pd.DataFrame({"job": [1, 8, 9, 1]})
    jobs.to_stata(tmp_path / "s.dta", write_index=False, value_labels=labels)
    found = lk.read_table(tmp_path / "s.dta")["job"].tolist()
    assert found == ["clerk", "unknown (8)", "unknown (9)", "clerk"]


PIECES = [*'\n\n\n,,,;;\t "\r.-%_?xé', "1", "2.5", "1,234", "NA", "TRUE", "inf", "1e999", "V1", "²"]


@settings(max_examples=150)
@given(
    st.binary(max_size=40) | st.lists(st.sampled_from(PIECES), max_size=30).map("".join),
    st.sampled_from(["f.csv"] * 8 + ["f.xlsx", "f.dta"]),
    st.sampled_from([True, True, False, 2]),
)
@example("x,z\n-nan,+nan\n", "f.csv", True)
def test_rubbish_brings_no_other_kind_of_error(read, content, name, header):
    with contextlib.suppress(lk.LabkitError):
        assert read(content, name, header=header).columns.is_unique


ROWS = st.lists(
    st.tuples(
        st.floats(-1e9, 1e9) | st.just(np.nan),
        st.text("abé ,;\t'\"\n", max_size=5).map("<{}>".format),
        st.integers(-999, 10**6),
    ),
    min_size=1,
    max_size=30,
)


def test_valid_files_are_read_back_and_nearly_all_get_through(read):
    got_through = []

    @settings(max_examples=100, derandomize=True)
    @given(
        ROWS,
        st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ",")]),
        st.sampled_from(["\n", "\r\n"]),
        st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        st.sampled_from(["", "NA"]),
        st.sampled_from(["", "Results\n\n"]),
        st.sampled_from([1, 1, 1, 70]),
    )
    def read_back(rows, style, ending, encoding, gap, title, copies):
        first = (0.5, "<>", 1)  # 0.5 shows which decimal mark the file uses
        data = pd.DataFrame([first] * copies + rows, columns=["x", "g", "n"])
        written = data.to_csv(
            index=False, sep=style[0], decimal=style[1], na_rep=gap, lineterminator=ending
        )
        try:
            found = read((title + written).encode(encoding))
        except lk.LabkitError:
            got_through.append(False)
        else:
            got_through.append(True)
            pd.testing.assert_frame_equal(found, data, check_exact=False, rtol=1e-14, atol=1e-15)

    read_back()
    assert np.mean(got_through) > 0.95


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y", "%d.%m.%Y", "%d %b %Y", "Excel"])
def test_dates_never_become_a_dummy_for_each_day(read, tmp_path, spelling):
    days = pd.DataFrame({"day": pd.date_range("2024-01-13", periods=4).repeat(3), "y": range(12)})
    if spelling == "Excel":
        days.to_excel(tmp_path / "d.xlsx", index=False)
        data = lk.read_table(tmp_path / "d.xlsx")
    else:
        data = read(days.to_csv(index=False, date_format=spelling))
    with pytest.raises(lk.LabkitError, match="date"):
        lk.lm("y ~ day", data)
