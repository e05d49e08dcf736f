import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mdltable.errors import InputError, LimitError
from mdltable.readers.climate import spreadsheet
from mdltable.readers.climate.cells import read_cells
from mdltable.simulate.manifolds import climate

STATIONS = """\
wmo_id,name,country,lat,lon,t01,p01
01001,Tromsø,NO,69.65,18.94,-3.4,1054
68110,Windhoek,NA,-22.57,17.1,,78.5
03772,Saint-Étienne,FR,45.53,4.3,5.25,
"""


@pytest.fixture
def read(tmp_path):
    def save_and_read(*contents, **options):
        paths = [tmp_path / f"{number}.csv" for number in range(len(contents))]
        for content, path in zip(contents, paths, strict=True):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_cells(*paths, **options)

    return save_and_read


def test_ids_labels_measurements_and_mask(read):
    cells = read(STATIONS)
    assert cells.index.tolist() == ["01001", "68110", "03772"]
    assert cells["country"].tolist() == ["NO", "NA", "FR"]
    np.testing.assert_array_equal(
        cells[["t01", "p01"]], [[-3.4, 1054], [np.nan, 78.5], [5.25, np.nan]]
    )
    assert cells["mask"].tolist() == [[], ["t01"], ["p01"]]


EUROPEAN = STATIONS.replace(",", ";").replace(".", ",")
RESAVED = {
    "tabs": STATIONS.replace(",", "\t"),
    "decimal commas": EUROPEAN,
    "thousands": EUROPEAN.replace("1054", "1.054"),
    "quoted decimal commas": '"' + EUROPEAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "quoted thousands": STATIONS.replace("1054", '"1,054.0"'),
    "utf-16": STATIONS.encode("utf-16"),
    "windows": STATIONS.replace("\n", "\r\n").encode("utf-8-sig"),
    "title and blank rows": "Climate 2019,,,,,,\n\n" + STATIONS + ",,,,,,\n",
    "blank row": STATIONS + ",,,,,,\n",
    "trailing separators": STATIONS.replace("\n", ",\n"),
    "spaces": STATIONS.replace(",", " , "),
    "words for gaps": STATIONS.replace(",,", ",#N/A,").replace(",\n", ",NaN\n"),
    "minus signs": STATIONS.replace(",-", ",−"),
    "a rule of dashes": STATIONS.replace("p01\n", "p01\n,,,-,-,-,-\n"),
    "decomposed accents": STATIONS.replace("É", "E\u0301"),
    "gzip": gzip.compress(STATIONS.encode()),
}


@pytest.mark.parametrize("form", RESAVED)
def test_resaved_forms_read_alike(read, form):
    pd.testing.assert_frame_equal(read(RESAVED[form]), read(STATIONS))


@pytest.mark.parametrize(
    "text",
    [
        STATIONS,
        EUROPEAN,
        ",a,b\n7,1.5,\n8,2,NA\n",
        ",a,b\n,1.5,2\n,2,3\n",
        "a,at,time\n1,2020-01-01 10:00,10:00\n",
        "a;b\n1,5;1.000\n2;3\n",
        "a;b\n1.5;1.234\n",
        "a\tb\n1,5\t1,234\n",
        "a,gauge,b\n1,007,NA\n2,010,3\n",
        "a,when\n1,2020-01-01\n",
        "a,ok\n1,True\n",
    ],
)
def test_the_quick_reader_agrees_with_the_careful_one(read, text, monkeypatch):
    quick = read(text)
    monkeypatch.setattr(spreadsheet, "_read_clean", lambda *_: None)
    pd.testing.assert_frame_equal(quick, read(text))


@pytest.mark.parametrize("suffix", ["csv", "parquet", "feather", "xlsx"])
def test_what_pandas_saves_comes_back(tmp_path, suffix):
    cells, path = climate(step=8, missing=0.1), tmp_path / f"cells.{suffix}"
    options = {"index": False} if suffix in ("csv", "xlsx") else {}
    getattr(cells, "to_excel" if suffix == "xlsx" else f"to_{suffix}")(path, **options)
    pd.testing.assert_frame_equal(read_cells(path), cells.set_index(["lat", "lon"]))


def test_a_stored_mask_makes_nulls_and_a_stored_index_stays(tmp_path):
    frame = pd.DataFrame({"a": [1, 2], "b": [3, 4], "mask": [["b"], []]}, index=["x", "y"])
    frame.to_parquet(tmp_path / "cells.parquet")
    cells = read_cells(tmp_path / "cells.parquet")
    assert cells["b"].isna().to_dict() == {"x": True, "y": False}


@pytest.mark.parametrize(
    ("text", "columns", "first"),
    [
        ("1.5, 2, 7\n3, 4, 8\n", ["x01", "x02", "x03"], 0),
        ("Oslo,1.5,2\nRome,3,4\n", ["x02", "x03"], "Oslo"),
        ("town,1,2,3\nOslo,5,1,7\n", ["1", "2", "3"], "Oslo"),
        (",a,b\n0,1.5,2\n1,3,4\n", ["a", "b"], "0"),
        ("Lat (°N),Lon (°E),a\n1,2,3\n", ["a"], (1, 2)),
        ("lat,lon,a\n1,2,3\n1,2,4\n", ["lat", "lon", "a"], 0),
    ],
)
def test_header_and_index_follow_from_the_table(read, text, columns, first):
    cells = read(text)
    assert cells.columns.tolist() == [*columns, "mask"]
    assert cells.index[0] == first


def test_options_settle_what_the_file_cannot(read):
    assert read("a;b\n1.234;2\n", decimal=",")["a"].item() == 1234
    assert read("a,b\n1,2\n", labels="b")["b"].item() == "2"
    assert read("a,b\n1,2\n", index="b").index.item() == 2
    assert read("400.5,410\n1,2\n", header=True).columns[0] == "400.5"
    assert read("a,b\n-9999,2\n", missing=[])["a"].item() == -9999
    assert read("a,b\n-9999.0,M\n1,2\n", missing=[-9999, "M"])["mask"][0] == ["a", "b"]


def test_files_stack_or_join(read):
    heat, rain = "id,name,t\nA,Oslo,1\nB,Rome,2\n", "id,name,p\nB,Rome,3\nC,Bern,4\n"
    joined = read(heat, rain)
    assert joined["name"].tolist() == ["Oslo", "Rome", "Bern"]
    assert joined["mask"].tolist() == [["p"], [], ["t"]]
    assert read(heat, rain.replace(",p", ",t").replace("B,", "D,"))["t"].tolist() == [1, 2, 3, 4]
    with pytest.raises(InputError, match="disagree in column 'name'"):
        read(heat, rain.replace("Rome", "Roma"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (STATIONS.replace("5.25", "5.2S"), r"line 4, column 't01': '5.2S' is not a number"),
        ("a,b\n1,M\n2,M\n3,4\n", "missing='M'"),
        ("a,b\n1,5 mm\n2,6 mm\n", "'5 mm' is not a number"),
        ("a,b\n°C,mm\n1,2\n", "line 2, column 'a'"),
        ("a;b\n1,5;2.5\n2,5;3,5\n", "line 2, column 'b'"),
        ("a;b\n1.234;2\n", "decimals or thousands"),
        ("a\tb\n1,234\t2\n", "decimals or thousands"),
        (STATIONS.replace("5.25", "inf"), "row '03772', column 't01' is infinite"),
        (STATIONS.replace("5.25", "-9999"), "missing=-9999"),
        (STATIONS.replace("68110", "01001"), "share the name '01001'"),
        (STATIONS.replace("p01", "t01"), "share a name: 't01'"),
        (STATIONS.replace(",78.5", ""), "line 3 has 6 cells"),
        ("1,x,7\n3,4,8\n5,6,9\n", "header=True"),
        ("a,,b\n1,2,3\n", "column 2 has values but no name"),
        ("a,b\n", "no rows"),
        (STATIONS + "Total,,,1,2,3,4\n", "line 5 sums up the table"),
        ("a,b\nx,y\n", "no column of numbers"),
        ("a,mask\n1,1\n", "rename it"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_too_many_columns_are_refused(read):
    with pytest.raises(LimitError, match="columns"):
        read(",".join(f"c{place}" for place in range(30_000)) + "\n" + "1," * 29_999 + "1\n")


@pytest.mark.parametrize(
    ("name", "shape", "index"),
    [
        ("climate_1deg.parquet", (17_435, 27), ["lat", "lon"]),
        ("climate_05deg.parquet", (65_069, 27), ["lat", "lon"]),
        ("stations_climat_2019.csv", (2964, 29), ["wmo_id"]),
        ("lmclus_test_data.csv", (3000, 12), [None]),
    ],
)
def test_real_tables(data, name, shape, index):
    cells = read_cells(data / "climate" / name)
    assert (cells.shape, cells.index.names) == (shape, index)


def workbook(rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


def test_an_error_cell_reads_as_it_would_in_csv(read):
    rows = [["a", "b"], [1.5, 2], [2.5, "#N/A"], [3.5, 4], [4.5, 1], [5.5, 7]]
    assert read(workbook(rows))["mask"].tolist() == [[], ["b"], [], [], []]
    with pytest.raises(InputError, match=r"row 7.*#DIV/0!"):
        read(workbook([*rows, ["#DIV/0!", 3]]))


@pytest.mark.parametrize(
    "content", [",1.5,2\n,2.5,7\n", workbook([[None, 1.5, 2], [None, 2.5, 7]])], ids=["csv", "xlsx"]
)
def test_an_empty_first_column_never_shifts_the_names(read, content):
    with pytest.raises(InputError, match="first column is empty"):
        read(content)
    assert read(content, header=False)["x02"].tolist() == [1.5, 2.5]


def test_text_that_was_guarded_against_formulas_comes_back(read):
    frame = read("id,'=t,zone\n'-1a,1.5,'+dry\n'tis,2.5,\n")
    assert frame.index.tolist() == ["-1a", "'tis"]
    assert (frame["=t"].tolist(), frame["zone"].iloc[0]) == ([1.5, 2.5], "+dry")


@pytest.mark.parametrize(
    ("column", "advice"),
    [
        ([-70.2, -99.9, -12], "missing=-99.9 "),
        ([31, -99, 0], "missing=-99 "),
        ([12.5, 9999.9, 20], "missing=9999.9 "),
        ([12.5, 999.9, -7777], r"missing=\[-7777, 999.9\]"),
        ([-9999, -8888, 3], r"missing=\[-9999, -8888\]"),
        ([-9999, -9999, -9999], "missing=-9999 "),
        ([1, 2, 1e20], r"missing=1e\+20 "),
    ],
)
def test_an_undeclared_mark_is_refused(read, column, advice):
    with pytest.raises(InputError, match=advice):
        read(pd.DataFrame({"a": 1, "b": column}).to_csv(index=False))


def test_declaring_one_mark_does_not_let_another_through(read):
    with pytest.raises(InputError, match=r"missing=\[-9999, -7777\]"):
        read("a,b\n-9999,1\n2,-7777\n3,4\n", missing=-9999)


def test_measurements_that_look_like_marks_stay(read):
    text = "lat,lon,height,hpa,share,depth\n1,-99.9,999,999.9,99.9,-99\n2,8,410,987,71,-85\n"
    assert read(text).reset_index().iloc[0, :6].tolist() == [1, -99.9, 999, 999.9, 99.9, -99]


def test_long_is_a_longitude_only_beside_a_latitude(read):
    assert read("id,long,wide\na,,2\n")["mask"].item() == ["long"]
    assert read("id,lat,long,wide\na,1,,2\n")["mask"].item() == []
    assert read("id,lat,long,lon,wide\na,1,,3,2\n")["mask"].item() == ["long"]


def test_a_station_s_rows_are_told_apart_by_date(read):
    header = "STATION,DATE,PRCP,PRCP_ATTRIBUTES\n"
    first, second = 'S1,19990101,5,",7"\nS1,19990102,0.5,",7"\n', 'S2,19990101,8,"1,0"\n'
    cells = read(header + first, header + second)
    assert cells["PRCP"].to_dict() == {
        ("S1", "19990101"): 5,
        ("S1", "19990102"): 0.5,
        ("S2", "19990101"): 8,
    }
    assert cells["PRCP_ATTRIBUTES"].tolist() == [",7", ",7", "1,0"]
    assert read("site,year,month,t\nA,1999,1,5\nA,1999,2,6\n").index[1] == ("A", 1999, 2)


def test_noaa_s_codes_are_read_by_its_rules(read, caplog):
    normals = "STATION,DATE,MLY-SNOW-NORMAL\nS,01,-7777\nS,02,-9999\nS,03,14\n"
    np.testing.assert_array_equal(read(normals)["MLY-SNOW-NORMAL"], [0, np.nan, 14])
    assert "-7777 is read as a trace" in caplog.text
    assert read(normals, missing=[]).iloc[0, 0] == -7777
    assert read(normals, missing=-7777)["mask"].iloc[0] == ["MLY-SNOW-NORMAL"]
    days = "STATION,DATE,SLP,GUST,FRSHTT\nS,2001-01-01,999.9,999.9,100000\nS,2001-01-02,1003,9,0\n"
    assert read(days).iloc[0][["SLP", "FRSHTT", "mask"]].tolist() == [999.9, "100000", ["GUST"]]


def test_whole_numbers_too_long_for_a_float_are_not_rounded(read, tmp_path):
    serials = [2**60 + 1, None, 2**60 + 3]
    frame = pd.DataFrame({"a": [1.5, 2, 3], "serial": pd.array(serials)})
    assert read(frame.to_csv(index=False))["serial"].iloc[2] == str(serials[2])
    pq.write_table(pa.table({"a": frame["a"], "serial": serials}), tmp_path / "cells.parquet")
    assert read_cells(tmp_path / "cells.parquet")["serial"].iloc[2] == serials[2]


def test_slices_of_one_frame_stack_as_the_whole_would_read(tmp_path):
    cells, paths = climate(step=8), [tmp_path / name for name in "ab"]
    cells[:9].to_parquet(paths[0])
    cells[9:].to_parquet(paths[1])
    pd.testing.assert_frame_equal(read_cells(*paths), cells.set_index(["lat", "lon"]))
    cells[:9].to_parquet(paths[1])
    with pytest.raises(InputError, match="share the name"):
        read_cells(*paths)
