import csv
import gzip
import io
import re
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mdltable import InputError, LimitError, limits
from mdltable.readers.file import File
from mdltable.readers.grid import read_grid

ROWS = [["A", "B", "C"], ["härkä", "01", "NA"], ["x", "", "None"], ["pääsi", "y", "z"]]
CSV = "".join(",".join(row) + "\n" for row in ROWS)


def cut(content, **options):
    grid = read_grid(
        File("t", content if isinstance(content, bytes) else content.encode()), **options
    )
    rows = [grid.row(row) for row in range(len(grid.lines))]
    assert [grid.column(place).to_pylist() for place in range(grid.width)] == [
        list(column) for column in zip(*rows, strict=True)
    ]
    return rows


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        *(CSV.replace(",", separator) for separator in (",", ";", "\t", "|", ", ")),
        *(CSV.replace("\n", end) for end in ("\r\n", "\r", "\n\n", ",\n", " \n")),
        *(CSV.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        "sep=;\n" + CSV.replace(",", ";"),
        "Collation of the legend\n\n" + CSV,
        CSV + ",,\nSource: my notes,,\n",
        "Collation,,\n,,\n" + CSV + ",,\n,,\n",
        "# made by hand, in haste, at night, twice\n" + CSV + "\nSource: my notes\n",
        ",,,\n" + "".join(f",{line}\n" for line in CSV.splitlines()),
        "".join('"' + '","'.join(row) + '"\n' for row in ROWS),
        "".join('"' + '" ; "'.join(row) + '" \n' for row in ROWS),
        workbook(data=ROWS),
        workbook(about=[["Notes"]], data=[["Title"], [], *ROWS]),
    ],
    ids=lambda content: repr(content[:12]),
)
def test_saved_forms_give_the_same_cells(content):
    assert cut(content) == ROWS


@given(
    st.lists(st.lists(st.text('ab ,;"\n', max_size=2), min_size=4, max_size=4), max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_reads_what_the_csv_module_writes(rows, separator, quoting):
    rows = [list("ABCD"), *([f"x{cell}y" for cell in row] for row in rows), list("wxyz")]
    csv.writer(stream := io.StringIO(), delimiter=separator, quoting=quoting).writerows(rows)
    assert cut(stream.getvalue()) == rows


@pytest.mark.parametrize(
    "rows",
    [
        [["A", "B"], ['"Youth', "Youth"], ["is", "is"], ['gone"', "gone"]],
        [["A", "B"], ['"Oh!"', "Oh!"], ["he", "he"], ["said", "said"]],
        [["A", "B"], ['"jos', '"jos'], ["on", "on"]],
    ],
)
def test_bare_quotes_are_text(rows):
    assert cut("\n".join(map("\t".join, rows))) == rows


def test_decimal_commas_are_no_separator():
    assert cut("1,5;2,5\n3,5;4,5\n") == [["1,5", "2,5"], ["3,5", "4,5"]]


def test_a_header_without_its_corner_gains_one():
    assert cut('"x" "y"\n"A" 1 2\n"B" 3 4\n')[:2] == [["", "x", "y"], ["A", "1", "2"]]


def test_blank_rows_amid_the_data_can_be_kept():
    assert cut("A,B\n,\nx,x\n,\ny,y\n,\n", keep_blank=True)[1:] == [["x"] * 2, [""] * 2, ["y"] * 2]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\n\n" + CSV + "a,b\n" + CSV, "line 7 has 2 cells where most have 3"),
        (CSV + "cut", "line 5 has 1 cell"),
        ('A,B,C\n"x,y",y,z\n"x,y,z\n"p,q",r,s\n"p,q",r,s\n', "line 3"),
        (
            '"A","B"\n"x\ty\tz\nx\ty\tz","w"\n"a","b"\n',
            "line 2: a quotation mark opens a cell that swallows",
        ),
        (",,\n\n", "holds no table"),
        (b"PK\x03\x04 not really", "no workbook"),
        (workbook(one=ROWS, two=ROWS), "'one', 'two'. Choose one with sheet="),
    ],
    ids=range(7),
)
def test_faults_are_named(content, message):
    with pytest.raises(InputError, match=message):
        cut(content)


def test_a_sheet_is_chosen_by_name_or_place():
    book = workbook(one=ROWS, two=[["a", "b"], [1, 2.5]])
    assert cut(book, sheet="two") == cut(book, sheet=1.0) == [["a", "b"], ["1", "2.5"]]
    with pytest.raises(InputError, match="no sheet 'three'"):
        cut(book, sheet="three")


def test_files_that_cannot_be_read(tmp_path, saved):
    for path in tmp_path, tmp_path / "absent.csv", saved(b""), saved(b"\x1f\x8bcut", "t.gz"), 3:
        with pytest.raises(InputError):
            File.read(path)


def test_accents_far_into_a_file_decide_its_encoding():
    text = "word,word\n" * 30_000 + "härkä,pääsi\n" * 5
    assert File("t", text.encode("cp1252")).text == File("t", text.encode()).text == text


def test_a_guessed_encoding_is_named_in_a_warning(caplog):
    for encoding, named in ("utf-8", None), ("utf-16", None), ("cp1252", "cp1252"):
        assert File("t", CSV.encode(encoding), named).text == CSV
    assert not caplog.text
    assert File("t", CSV.encode("cp1252")).text == CSV
    assert re.search(r"WARNING.*read as (windows-125|iso.?8859)", caplog.text, re.IGNORECASE)


def test_unpacked_size_is_limited(saved, monkeypatch):
    assert File.read(saved(gzip.compress(CSV.encode()))).text == CSV
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 100_000)
    with pytest.raises(LimitError, match="has 200,000 unpacked bytes"):
        File.read(saved(gzip.compress(b"a" * 200_000)))
    with pytest.raises(LimitError, match="or more unpacked bytes"):
        File.read(saved(gzip.compress(b"a" * 50_000) * 4))
    with zipfile.ZipFile(stream := io.BytesIO(workbook(data=ROWS)), "a", zipfile.ZIP_DEFLATED) as z:
        z.writestr("xl/padding.xml", b" " * 200_000)
    with pytest.raises(LimitError, match="unpacked bytes"):
        cut(stream.getvalue())


@pytest.mark.parametrize("cell", ["XFD1000000", "Z1000000"])
def test_a_stray_far_cell_is_refused_before_the_sheet_is_loaded(cell):
    book = openpyxl.Workbook()
    book.active["A1"], book.active[cell] = "A", "stray"
    book.save(stream := io.BytesIO())
    with pytest.raises(LimitError, match="row 1,000,000"):
        cut(stream.getvalue())


def test_a_stray_far_cell_of_an_open_document_sheet():
    cell = '<table:table-cell office:value-type="float" office:value="1"/>'
    gap = '<table:table-cell table:number-columns-repeated="99"/>'
    row = '<table:table-row table:number-rows-repeated="{}">{}</table:table-row>'.format
    rows = row(1, cell + gap * 9) + row(99_998, gap) + row(1, gap + cell) + row(900_000, gap)
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("content.xml", f"<table:table>{rows}</table:table>")
    with pytest.raises(
        LimitError, match="2 filled cells, which reach to row 100,000 and column 100"
    ):
        cut(stream.getvalue())


def test_cells_are_counted_before_a_file_is_held(saved, monkeypatch):
    monkeypatch.setattr(limits, "CELLS", 1000)
    monkeypatch.setattr("mdltable.readers.file.WORTH_SURVEYING", 1000)
    for content in CSV.encode() * 200, gzip.compress(CSV.encode() * 200):
        with pytest.raises(LimitError, match="or more cells"):
            File.read(saved(content))
    assert File.read(saved(CSV * 50)).text == CSV * 50
