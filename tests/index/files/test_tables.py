import csv
import io
import os
from contextlib import suppress
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from index.errors import UserError
from index.files import grids, tables
from index.files.problems import Problems
from index.files.tables import Column, Layout, read_table

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=150)
LAYOUT = Layout(
    "brands",
    (Column("industry", required=True), Column("name", ("brand",), required=True), Column("aliases")),
)
ENCODINGS = ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


def read(path):
    with Problems() as problems:
        return read_table(path, [LAYOUT], problems)


def values(path):
    return [list(row.cells.values()) for row in read(path).rows]


def refusal(path):
    with pytest.raises(UserError) as caught:
        read(path)
    return str(caught.value).replace(f"{path.parent}/", "")


cell = st.text("abXY19 ,;|\t\"'é’&\n", max_size=12).map(lambda text: f"x{text}z")
rows = st.lists(st.tuples(st.just("tea"), cell, cell | st.just("")).map(list), min_size=1, max_size=5)


@SEEDED
@given(
    rows=rows,
    delimiter=st.sampled_from(",;\t"),
    encoding=st.sampled_from(ENCODINGS),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    order=st.permutations(range(3)),
    above=st.lists(st.sampled_from([[], ["Our brands, May; final"], ["# by Sam"], ["", ""]]), max_size=3),
    spell=st.sampled_from([str.upper, str.title, " {}\xa0".format]),
    margin=st.sampled_from([[], [""]]),
)
def test_a_table_reads_the_same_however_it_was_saved(
    saved, rows, delimiter, encoding, ending, quoting, order, above, spell, margin
):
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=delimiter, lineterminator="\n", quoting=quoting)
    writer.writerows(above)
    for row in [[spell(name) for name in ("industry", "name", "aliases")], *rows]:
        writer.writerow(margin + [row[i] for i in order] + margin)
    path = saved(buffer.getvalue().replace("\n", ending).encode(encoding))

    assert values(path) == rows
    assert read(path).rows[0].where == f"{path}, row {len(above) + 2}"


@settings(SEEDED, max_examples=20)
@given(rows=rows)
def test_a_workbook_reads_as_it_was_written(saved, rows):
    assert values(saved({"Brands": [["Industry", "Brand", "Aliases"], *rows]}, "brands.xlsx")) == rows


@SEEDED
@given(st.binary(max_size=60) | st.text('a,;"\n\r #\t', max_size=40).map(str.encode), st.booleans())
def test_any_bytes_give_whole_rows_or_a_user_error(saved, data, header):
    with suppress(UserError):
        assert all(len(row) == 3 for row in values(saved(b"industry,name\n" * header + data)))


@pytest.mark.parametrize(
    "text",
    [
        "sep=:\nindustry:name\ntea:Fernly\n",
        'industry, name\n tea\xa0, "Fernly" \n',
        "industry,name\ntea,Fernly,\n,,\n",
        "industry,name\r\r\ntea,Fernly\r\r\n\x1a",
        '"An unclosed title\nindustry,name\ntea,Fernly',
        "# industry, name, notes\nindustry;name\ntea;Fernly",
        "```csv\nindustry,name\ntea,Fernly\n```",
        "#industry,name\ntea,Fernly",
        "industry,name\n# green, mostly\ntea,Fernly\n\ufeffINDUSTRY,NAME\n",
        "Industry *,Brand (required)\ntea,Fernly\u200b",
    ],
)
def test_untidy_files_are_forgiven(saved, text):
    assert values(saved(text)) == [["tea", "Fernly", ""]]


def test_a_repeated_header_may_change_the_order(saved):
    path = saved("industry,name\ntea,Fernly\nname,industry\n#1 Leaf,tea\n")
    assert values(path) == [["tea", "Fernly", ""], ["tea", "#1 Leaf", ""]]


def test_quotes_typed_inside_a_cell_are_kept(saved):
    path = saved('industry,name,aliases\ntv,55" Club,"Big" screens\n')
    assert values(path) == [["tv", '55" Club', '"Big" screens']]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("industry,name\ntea,Fernly, Inc\n", 'row 2: the row has more cells than the header\'s 2 ("Inc"'),
        ("industry,name,aliases\ntea,Oak,\ntea,Fernly, Inc,\n", "row 3: the row has more cells"),
        ('industry,name\ntea,"Fernly\ntea,Oak\n', "row 2: a quote"),
        ('industry,name\ntea,"Fernly\ntea,"Oak"\n', "row 2: a quote"),
        ('industry,name\ntv,"Fernly\ntv,Oak 55"\n', "row 2: a quote"),
        ('industry,name\n\ntea,"Fern\nly"\ntea,Oak,x\n', "row 4 (line 5): the row has more cells"),
        ("industry,name,alaises\ntea,Fernly,F\n", 'row 1: the column "alaises" looks like "aliases"'),
        ("Title\nindustyr;name\ntea;Fernly\n", 'row 2: the header has no column "industry" (is "industyr"'),
        ("name,aliases\nFernly,F\n", 'row 1: the header has no column "industry"'),
        ("industry,name,Name\ntea,a,b\n", 'row 1: the columns "name" and "Name" both mean "name"'),
        ("industry,name\ntea,#REF!\n", 'row 2: the column "name" holds the spreadsheet error #REF!'),
    ],
)
def test_a_misread_is_refused_with_its_row(saved, text, message):
    assert refusal(saved(text)).startswith(f"brands.csv, {message}")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (b"\xef\xbb\xbf \r\n", "the file is empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(32)), "this is a binary file"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "this is an old .xls"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"tea,Fernly\n", 'found no header; the first row reads "tea, Fernly"'),
    ],
)
def test_a_file_that_is_no_table_is_refused(saved, content, cause):
    assert refusal(saved(content)).startswith(f"brands.csv: {cause}")


def test_a_missing_file_and_a_folder_are_told_apart(tmp_path):
    assert "no such file" in refusal(tmp_path / "absent.csv")
    assert "is a folder" in refusal(tmp_path)


def test_a_pipe_is_read():
    reading, writing = os.pipe()
    os.write(writing, b"industry,name\ntea,Fernly\n")
    os.close(writing)
    with os.fdopen(reading):
        assert values(Path(f"/dev/fd/{reading}")) == [["tea", "Fernly", ""]]


def test_ten_problems_are_listed_and_then_reading_stops(saved):
    lines = refusal(saved("industry,name\n" + "tea,a,b\n" * 30)).splitlines()
    assert [line.split(":")[0] for line in lines[:-1]] == [f"brands.csv, row {n}" for n in range(2, 12)]
    assert "more problems" in lines[-1]


def test_a_column_that_is_not_read_is_reported(saved):
    path = saved(",industry,name,notes,unused\n0,tea,Fernly,nice,\n")
    assert read(path).warnings == [
        f"{path}, row 1: ignored column 1 (no heading).",
        f'{path}, row 1: ignored column "notes".',
    ]


def test_a_cell_that_may_have_swallowed_a_row_is_reported(saved):
    (warning,) = read(saved('industry,name\ntv,"Fernly\nradio,Oak 55"\n')).warnings
    assert "row 2" in warning and "check its quotes" in warning


def test_rows_sorted_above_the_header_are_reported(saved):
    path = saved("Our brands\ncoffee,Oak\nindustry,name\ntea,Fernly\n")
    assert read(path).warnings == [f'{path}, row 2: skipped "coffee, Oak", because it is above the header.']


def test_every_visible_sheet_with_a_header_is_read(saved):
    header = ["industry", "name"]
    sheets = {"Notes": [["Hello"]], "A": [[], header, ["gin", 1800.0], ["mx", 1]], "B": [header, ["tea", 7]]}
    book = openpyxl.load_workbook(saved({**sheets, "Old": [header, ["tea", "Gone"]]}, "brands.xlsx"))
    book["A"]["B4"].number_format = "0%"
    book["B"]["B2"].number_format = "000"
    book["Old"].sheet_state = "hidden"
    path = saved(book, "brands.xlsx")

    table = read(path)

    assert [row.cells["name"] for row in table.rows] == ["1800", "100%", "007"]
    assert table.rows[0].where == f'{path}, sheet "A", row 3'
    assert [warning.split("because ")[1] for warning in table.warnings] == [
        "it has no header.",
        "it is hidden.",
    ]


def test_a_sheet_with_a_misspelled_header_is_not_skipped(saved):
    sheets = {"A": [["industry", "name"], ["tea", "Oak"]], "B": [["industyr", "name"], ["tea", "Fernly"]]}
    assert 'sheet "B", row 1: the header has no column' in refusal(saved(sheets, "brands.xlsx"))


def test_a_formula_without_a_result_is_not_an_empty_cell(saved):
    path = saved({"A": [["industry", "name", "aliases"], ["tea", "Oak", "=B2"]]}, "brands.xlsx")
    assert "row 2: a formula has no saved result" in refusal(path)


def test_a_file_past_the_size_limit_is_refused(saved):
    path = saved(b"")
    os.truncate(path, tables.MAX_TABLE_BYTES + 1)
    assert "limit of 20 MB" in refusal(path)


def test_too_many_rows_or_columns_are_refused(saved):
    assert "limit of 200,000 rows" in refusal(saved("industry,name\n" + "a,b\n" * grids.MAX_ROWS))
    assert "limit of 1,000 columns" in refusal(saved("industry,name\n" + "a," * 2000))
