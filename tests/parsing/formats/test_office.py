import csv
import io
from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from extraction.planning.rule_planner import plan_request
from extraction.rules.reader import read_document
from ops import read_command
from parsing.errors import Unreadable
from parsing.formats import grid
from parsing.formats.office import package as packages
from parsing.formats.office import xlsx as sheets
from parsing.formats.office.number_formats import shown
from tests.parsing.formats.making import docx, links, locked, marked_up, opendocument, package, rows_of, xlsx

ROWS = [
    ["Description", "Quantity", "Amount"],
    ["Bürostuhl", "2", "240.00"],
    ["Total Care", "1", "19.50"],
    ["Total", "", "259.50"],
]
KINDS = ["header", "data", "data", "total"]
OPEN_TABLE = marked_up(
    ROWS, "<table>{}</table>", "<table-row>{}</table-row>", "<table-cell><p>{}</p></table-cell>"
)
WORD_TABLE = marked_up(ROWS, "<tbl>{}</tbl>", "<tr>{}</tr>", "<tc><p><r><t>{}</t></r></p></tc>")
HTML_TABLE = marked_up(ROWS, "<table>{}</table>", "<tr>{}", "<td>{}")
SLIDES = {
    "ppt/presentation.xml": '<p xmlns:r="urn:r"><sldIdLst><sldId id="9" r:id="slide"/></sldIdLst></p>',
    "ppt/_rels/presentation.xml.rels": links(slide="one.xml"),
    "ppt/one.xml": f"<sld>{WORD_TABLE}</sld>",
}


def delimited(separator, rows=ROWS):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows(rows)
    return file.getvalue()


def run(text):
    return f"<r><t>{text}</t></r>"


FILES = {
    "commas": delimited(","),
    "semicolons": delimited(";", [["Order list", "", ""], [], *ROWS]).encode("cp1252"),
    "tabs": delimited("\t").encode("utf-16"),
    "declared": "sep=|\n" + delimited("|"),
    "xlsx": xlsx({"Orders": [["Order list"], [], *ROWS[:2], [], *ROWS[2:], [], ["Prices may change"]]}),
    "ods": opendocument("spreadsheet", OPEN_TABLE),
    "odt": opendocument("text", OPEN_TABLE),
    "docx": docx(WORD_TABLE),
    "pptx": package("ppt/presentation.xml", SLIDES),
    "html": f"<html><table><tr><td>Shop<tr><td>{HTML_TABLE}</table>",
}


@pytest.mark.parametrize("kind", FILES)
def test_each_format_is_told_by_content_and_gives_the_same_table_and_records(read, kind):
    doc = read(FILES[kind], "file")
    assert [rows_of(table) for table in doc.tables] == [
        [(k, *row) for k, row in zip(KINDS, ROWS, strict=True)]
    ]
    plan = plan_request("List all line items", columns=ROWS[0], language="en")
    values = [[cell.value for cell in record.cells.values()] for record in read_document(doc, plan).records]
    assert values == ROWS[1:3]


@settings(derandomize=True, max_examples=25, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.text('ab,;"|', min_size=1, max_size=6), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_every_row_of_a_csv_comes_back_whatever_its_fields_hold(read, names, separator):
    rows = [[name, str(number), "1,50"] for number, name in enumerate(names)]
    (table,) = read(delimited(separator, [ROWS[0], *rows]), "a.csv").tables
    assert [list(row[1:]) for row in rows_of(table)[1:]] == rows


@pytest.mark.parametrize("line", ['"Lamp,1,5.00', "Lamp, red,1,5.00"])
def test_a_broken_csv_line_loses_no_row_and_makes_the_table_unsure(read, line):
    (table,) = read(f"Item,Qty,Price\nPen,3,1.00\n{line}\nDesk,1,90.00\n", "a.csv").tables
    assert (len(table.rows), table.rows[-1].cells[0].text, table.sure) == (4, "Desk", False)


def test_units_under_the_header_are_no_record(read):
    (table,) = read("Item;Weight;Price\n;kg;EUR\nPen;3;1,00\n", "a.csv").tables
    assert [row.kind for row in table.rows] == ["header", "header", "data"]


def test_a_first_row_of_values_is_no_header_and_prose_is_no_csv(read):
    assert len(read("Pen;3;1,00\nDesk;1;90,00\n", "a.csv").tables[0].data_rows) == 2
    assert read("Yes, we can, today\nNo, we cannot, sorry\nWell, then, bye\n", "a").media_type == "text/plain"


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (1200, "General", "1200"),
        (-1234.505, '#,##0.00\\ "€";[Red]\\-#,##0.00\\ "€"', "-1234.51 €"),
        (5, "[$$-409]#,##0.00", "$5.00"),
        (0.19, "0%", "19%"),
        (1067, "00000", "01067"),
        (2.5, '0.0#" days"', "2.5 days"),
        (45658, "dd/mm/yy;@", "2025-01-01"),
        (45658.5, "d.m.yyyy hh:mm", "2025-01-01 12:00"),
        (1.5, "[h]:mm", "36:00"),
    ],
)
def test_numbers_are_written_as_the_sheet_shows_them(value, code, text):
    assert shown(value, code) == text


def test_sheets_are_pages_and_a_merged_label_belongs_to_each_of_its_rows(read):
    rows = [["Customer", "Date"], ["Acme", (date(2025, 3, 4), "m/d/yy")], [None, (date(2025, 3, 5), "d.m.")]]
    doc = read(xlsx({"One": rows, "Blank": [], "Two": rows}, merged="A2:A3"))
    assert len(doc.pages) == len(doc.tables) == 2
    assert rows_of(doc.tables[1])[1:] == [("data", "Acme", "2025-03-04"), ("data", "Acme", "2025-03-05")]


def test_a_second_header_after_an_empty_row_starts_a_second_table(read):
    doc = read(xlsx({"S": [*ROWS, [], ["Payments"], ["Date", "Amount"], ["2025-01-02", 5]]}))
    assert [table.header for table in doc.tables] == [ROWS[0], ["Date", "Amount"]]


def test_three_decimals_in_a_german_sheet_are_not_taken_for_thousands(read):
    doc = read(xlsx({"Rechnung": [["Bezeichnung", "Menge"], ["Kies", 1.125], ["Sand", 1200]]}))
    plan = plan_request("List all rows", columns=["Bezeichnung", "Menge"], language="en")
    assert [record.cells["Menge"].value for record in read_document(doc, plan).records] == ["1.125", "1200"]


def test_word_gives_margins_notes_boxes_and_numbers_with_changes_accepted(read):
    box = f"<txbxContent><p>{run('Boxed')}</p></txbxContent>"
    numbered = '<pPr><pStyle w:val="H"/></pPr>'
    doc = read(
        docx(
            f"<p>{numbered}{run('Term')}</p><p>{run('Pay ')}<del>{run('never')}</del><ins>{run('now')}</ins>"
            f'<r><footnoteReference w:id="7"/><Choice>{box}</Choice><Fallback>{box}</Fallback></r></p>'
            f"<p>{numbered}{run('End')}</p>",
            header=f"<p>{run('Top')}</p>",
            footnotes=f'<footnote w:id="7"><p>{run("Net")}</p></footnote>',
            styles='<style w:styleId="H"><name w:val="heading 1"/>'
            '<pPr><numPr><numId w:val="1"/></numPr></pPr></style>',
            numbering='<abstractNum w:abstractNumId="0"><lvl w:ilvl="0"><lvlText w:val="§ %1"/></lvl>'
            '</abstractNum><num w:numId="1"><abstractNumId w:val="0"/></num>',
        )
    )
    assert doc.text.split("\n\n") == ["Top", "§ 1 Term", "Pay now[1]", "Boxed", "§ 2 End", "[1] Net"]
    assert [block.level for block in doc.blocks] == [0, 1, 0, 0, 1, 0]


def test_opendocument_leaves_out_deleted_text_and_keeps_notes(read):
    note = "<note><note-citation>1</note-citation><note-body><p>Net</p></note-body></note>"
    body = f"<tracked-changes><p>never</p></tracked-changes><p>Pay<s/><span>now</span>{note}.</p>"
    assert read(opendocument("text", body)).text == "Pay now[1].\n\n[1] Net"


def test_html_is_read_in_its_declared_encoding_without_scripts_and_with_spanned_cells(read):
    html = (
        '<meta charset="iso-8859-2"><script>a()</script><div hidden><div>x</div>y</div>'
        "<h2>Łódź &amp;\n Co</h2>"
        "<table><tr><th>Who<th>What<tr><td rowspan=2>Ann<td>Pen<tr><td>Ink</table>"
    )
    doc = read(html.encode("iso-8859-2"), "a")
    assert doc.text == "Łódź & Co\n\n| Who | What |\n| Ann | Pen |\n| Ann | Ink |"


REFUSED = {
    "cut off": (FILES["docx"][:300], "damaged"),
    "bad XML": (docx("<p>"), "damaged"),
    "bad OLE": (b"\xd0\xcf\x11\xe0" + bytes(2000), "damaged"),
    "entities": (
        package("word/a.xml", {"word/a.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'}),
        "damaged",
    ),
    "blank text": (docx("<p/>"), "empty"),
    "blank sheet": (xlsx({"S": []}), "empty"),
    "locked text": (opendocument("text", "", "<encryption-data/>"), "password"),
    "locked part": (locked(FILES["odt"]), "password"),
    "drawing": (package("visio/document.xml", {"visio/document.xml": "<a/>"}), "unsupported"),
    "unpacks": (docx(" " * 2**20), "unpacks_too_large"),
    "cells": (xlsx({"S": [[1] * 11] * 10}), "too_many_cells"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_an_office_file_that_cannot_be_read_gives_its_own_reason(read, monkeypatch, case):
    monkeypatch.setattr(packages, "MAX_XML_BYTES", 2**20)
    monkeypatch.setattr(grid, "MAX_CELLS", 100)
    content, code = REFUSED[case]
    with pytest.raises(Unreadable) as refusal:
        read(content, "file")
    assert refusal.value.code == code


def test_an_overlong_sheet_is_refused_before_it_is_parsed(read, monkeypatch):
    monkeypatch.setattr(grid, "MAX_CELLS", 100)
    monkeypatch.setattr(sheets, "_WORTH_COUNTING", 0)
    assert len(read(xlsx({"S": [["a", 1, "", None]] * 50}), "file").tables[0].rows) == 50
    monkeypatch.setattr(sheets._Book, "text", None)
    with pytest.raises(Unreadable, match="too_many_cells"):
        read(xlsx({"S": [["a", 1]] * 51}), "file")


def test_the_read_command_prints_utf_8_where_the_terminal_says_ascii(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text(FILES["commas"], encoding="utf-8")
    output = io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)
    monkeypatch.setattr("sys.stdout", output)
    read_command.read([str(tmp_path / "a.csv")])
    assert "| Bürostuhl |".encode() in output.buffer.getvalue()
