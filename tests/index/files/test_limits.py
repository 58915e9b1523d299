"""Small files that would take minutes or gigabytes to read are refused while they are counted."""

import io
import zipfile

import pytest

from index.errors import UserError
from index.files import grids, workbooks
from index.files.json_records import check_value_count
from index.files.toml import read_toml

MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
ROW = "<row><c><v>1</v></c></row>"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name = 'x'\n" + ".".join("a" * 40_000) + " = 1", "line 2: a key has more than the limit of 16"),
        ("[" + " . ".join(['"a=b"'] * 17) + "]", "16 dotted parts"),
        ("x = { " + ".".join(["'#'"] * 17) + " = 1 }", "16 dotted parts"),
        ('x = """a""""\n' + ".".join("a" * 17) + " = 1", "16 dotted parts"),
        ("".join(f"k{n}.a.b.c.d.e.f.g.h.i.j = 1\n" for n in range(10_001)), "100,000 tables and list items"),
        ("x = " + "[" * 5_000, "nested too deeply"),
    ],
    ids=["key", "table", "inline", "after a string", "many keys", "deep"],
)
def test_toml_past_a_limit_is_refused(saved, text, cause):
    with pytest.raises(UserError, match=cause):
        read_toml(saved(text, "tea.toml"))


def test_dots_in_toml_strings_comments_and_numbers_are_not_key_parts(saved):
    dots = "a." * 40
    text = f'''# {dots}\na = "\\"{dots}"\nb = '{dots}'\nc = """\n"{dots}\n"""\nd = [{"1.5, " * 40}]'''
    document, _ = read_toml(saved(text, "tea.toml"))
    assert document == {"a": f'"{dots}', "b": dots, "c": f'"{dots}\n', "d": [1.5] * 40}


@pytest.fixture
def read_workbook(saved):
    """Reads a workbook whose sheet has this XML, and whose shared strings are these."""
    template = saved({"A": [["x"]]}, "template.xlsx")

    def read(rows, strings="<si><t>x</t></si>", prolog=""):
        with zipfile.ZipFile(template) as source:
            parts = {name: source.read(name).decode() for name in source.namelist()}
        parts["xl/worksheets/sheet1.xml"] = (
            f"{prolog}<worksheet {MAIN}><sheetData>{rows}</sheetData></worksheet>"
        )
        parts["xl/sharedStrings.xml"] = f"<sst {MAIN}>{strings}</sst>"
        kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
        parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace(
            "</Types>", f'<Override PartName="/xl/sharedStrings.xml" ContentType="{kind}"/></Types>'
        )
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, content in parts.items():
                archive.writestr(name, content)
        return workbooks.workbook_sheets(buffer.getvalue(), "brands.xlsx")

    return read


@pytest.mark.parametrize(
    ("what", "rows", "strings"),
    [
        ("rows", ROW * 1_001, ""),
        ("rows, counting empty ones", "<row/>" * 1_001, ""),
        ("cells", f"<row>{'<c/>' * 1_001}</row>", ""),
        ("shared strings", ROW, "<si/>" * 1_001),
        ("styles and other settings", "<x/>" * 1_001, ""),
    ],
    ids=lambda value: value[:12],
)
def test_a_crowded_workbook_is_refused_before_it_is_loaded(read_workbook, monkeypatch, what, rows, strings):
    monkeypatch.setitem(workbooks.LIMITS, what, 1_000)
    monkeypatch.setattr("openpyxl.load_workbook", None)
    with pytest.raises(UserError, match=f"limit of 1,000 {what}\\."):
        read_workbook(rows, strings)


@pytest.mark.parametrize(
    ("what", "rows"),
    [
        ("characters", '<row><c t="s"><v>0</v></c></row>' * 11),
        ("cells", '<row><c r="XFD1"><v>1</v></c></row>'),
        ("rows, counting empty ones", '<row r="999999999"><c><v>1</v></c></row>'),
    ],
    ids=["reused string", "far column", "far row"],
)
def test_what_a_workbook_expands_to_is_counted(read_workbook, monkeypatch, what, rows):
    monkeypatch.setitem(workbooks.LIMITS, what, 1_000)
    with pytest.raises(UserError, match=f"limit of 1,000 {what}\\."):
        read_workbook(rows, f"<si><t>{'a' * 100}</t></si>")


def test_formatted_empty_rows_do_not_count_as_rows(read_workbook, monkeypatch):
    monkeypatch.setitem(workbooks.LIMITS, "rows", 1)
    (sheet,) = read_workbook(ROW + '<row><c s="0"/></row>' * 5)
    assert [line.cells for line in sheet.lines] == [["1"]]


def test_a_workbook_that_declares_xml_entities_is_refused(read_workbook):
    with pytest.raises(UserError, match="damaged"):
        read_workbook(ROW, prolog='<!DOCTYPE worksheet [<!ENTITY a "b">]>')


def test_a_workbook_that_unpacks_too_far_is_refused(read_workbook, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 100_000)
    with pytest.raises(UserError, match="unpacks to more than the limit"):
        read_workbook(" " * 100_000)


def test_the_cells_of_a_text_table_are_counted(monkeypatch):
    monkeypatch.setattr(grids, "MAX_CELLS", 10)
    with pytest.raises(UserError, match="limit of 10 cells"):
        list(grids.text_lines("a,,,\n" * 3, ",", "brands.csv"))


def test_json_values_are_counted_outside_strings():
    check_value_count(b'["' + b'\\",{[' * 50 + b'", 1]', "a.json", limit=10)
    with pytest.raises(UserError, match="limit of 10 JSON values"):
        check_value_count(b"[" + b"{}," * 5 + b"1]", "a.json", limit=10)


def test_verify_stops_reading_an_endless_file(command, monkeypatch):
    monkeypatch.setattr("shortlist.management.commands.verify.MAX_BUNDLE_BYTES", 2**20)
    assert "larger than the limit of 1 MB" in command("verify", "/dev/zero").err


def test_verify_counts_values_before_it_parses(command, saved):
    path = saved('{"format": 1, "roster": [' + "{}," * 500_000 + "{}]}", "a.bundle.json")
    assert "limit of 1,000,000 JSON values" in command("verify", path).err
