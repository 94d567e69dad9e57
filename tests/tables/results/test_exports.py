import csv
import io
import json
from collections import Counter
from datetime import datetime
from decimal import Decimal

import openpyxl
import pytest
from django.utils import translation
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape

from extraction.plan import Column
from extraction.records import Cell, Quote, Record
from tables.results import edit_actions, exports, xlsx
from tables.results.as_json import as_json
from tables.results.delimited import as_clipboard_text
from tables.results.exports import export
from tables.results.listing import listing_of
from tables.results.loader import whole_table
from tables.results.locales import browser_formats, formats_of
from tables.results.stored_listing import current_listing
from tables.results.table import DocumentOutcome
from tables.results.workbook import write_xlsx
from tests.support.stored_tables import mixed_table, stored_table
from tests.tables.results.tables import ENGLISH, GERMAN, document, line, money, printed, table_of

FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@SUM(A1)", " =1+1", "\t=1+1", '"=1+1"', "＝1+1", "a;=1+1", "a,=1+1"]


def book_of(table):
    return openpyxl.load_workbook(io.BytesIO(export(table, "xlsx", ENGLISH)))


def values(sheet):
    return [list(row) for row in sheet.iter_rows(values_only=True)]


def test_the_json_has_the_public_form():
    record = Record(cells={"Amount": money("1200.00", text="1.200,00")})
    failed = DocumentOutcome("locked.pdf", "failed", reason="It has a password.")
    result = json.loads(export(table_of(document("2025/r-17.pdf", record), failed), "json"))
    assert result["columns"] == [{"name": "Item", "type": "text"}, {"name": "Amount", "type": "number"}]
    amount = {"value": "1200.00", "text": "1.200,00", "page": 1, "basis": "printed", "verified": True}
    empty = {"value": None, "text": None, "page": None, "basis": "empty", "verified": False}
    cells = {"Item": empty, "Amount": {**amount, "currency": "EUR"}}
    assert result["rows"] == [{"path": "2025/r-17.pdf", "match": "yes", "cells": cells}]
    assert result["documents"] == [
        {"path": "2025/r-17.pdf", "status": "rows", "rows": 1, "partial": False, "reason": None}
        | {"check": "read", "proofs": []},
        {
            "path": "locked.pdf",
            "status": "failed",
            "rows": 0,
            "partial": False,
            "reason": "It has a password.",
            "check": "review",
            "proofs": [],
        },
    ]
    assert result["usage"] == {"calls": 0, "input_tokens": 0, "output_tokens": 0}


@pytest.mark.parametrize(
    ("locale", "expected"),
    [
        ("de", "Kühler, groß;-1200,50;-1200,50;EUR"),
        ("de-CH", "Kühler, groß;-1200.50;-1200.50;EUR"),
        ("fr-FR", "Kühler, groß;-1200,50;-1200,50;EUR"),
        ("en-GB", '"Kühler, groß",-1200.50,-1200.50,EUR'),
    ],
)
def test_csv_follows_the_locale_of_the_users_excel(locale, expected):
    data = export(table_of(document("a.pdf", line("Kühler, groß", "-1200.50"))), "csv", formats_of(locale))
    assert data.startswith(b"\xef\xbb\xbf")
    assert data.decode().split("\r\n")[1].startswith(expected)


@pytest.mark.parametrize(
    ("language", "header", "tag"),
    [
        ("de", "de-CH,de;q=0.9", "de-CH"),
        ("de", "en-US,en", "de"),
        ("en", "fr-FR,en", "fr-FR"),
        ("en", "*", "en"),
    ],
)
def test_the_locale_is_the_pages_language_in_the_browsers_region(language, header, tag):
    with translation.override(language):
        assert browser_formats(header).tag == tag


@pytest.mark.parametrize("text", FORMULAS)
def test_no_cell_header_or_path_becomes_a_formula(text):
    table = table_of(
        document(text, Record(cells={text: printed(text)})), columns=[Column(name=text)], request=text
    )
    written = [export(table, "csv", each).decode("utf-8-sig") for each in (GERMAN, ENGLISH)]
    for data in (*written, as_clipboard_text(listing_of(table), GERMAN)):
        for separator in ",;\t":
            fields = [field for row in csv.reader(io.StringIO(data), delimiter=separator) for field in row]
            assert not [field for field in fields if field.strip(' "').startswith(tuple("=+-@＝"))]
    book = book_of(table)
    assert not [cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]
    assert book["Rows"]["A1"].value == book["Rows"]["A2"].value == text


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text(alphabet='ab ,;"\n\r\t=ü\x00', max_size=12))
def test_any_text_stays_one_field_of_one_row(text):
    data = export(table_of(document("a.pdf", line(text, "1.00"))), "csv", GERMAN).decode("utf-8-sig")
    header, row = csv.reader(io.StringIO(data, newline=""), delimiter=";")
    assert (len(row), row[1]) == (len(header), "1,00")


def test_the_workbook_has_typed_cells_sources_and_coverage():
    columns = [Column(name="Amount", type="number"), Column(name="Due", type="date")]
    columns += [Column(name="Renews", type="boolean"), Column(name="Article")]
    renews = Cell(
        value=True, basis="derived", verified=True, quotes=[Quote(text="renews yearly", start=0, page=3)]
    )
    cells = {"Amount": money("1200.50", header="Netto"), "Due": printed("2025-03-04"), "Renews": renews}
    read = document("2025/a.pdf", Record(cells={**cells, "Article": printed("007")}), partial=True)
    failed = DocumentOutcome("locked.pdf", "failed", reason="It has a password.")
    book = book_of(table_of(read, failed, columns=columns, remarks=["3 documents were left out."]))
    row = [1200.5, 1200.5, datetime(2025, 3, 4), True, "007", "EUR"]
    row += ["2025/a.pdf", "a.pdf (partly read)", 1, None]
    assert values(book["Rows"])[1] == row
    sources = values(book["Sources"])
    assert sources[1] == [2, "2025/a.pdf", "Amount", "1,200.50", "1200.50", "Netto", 1, "printed", True, None]
    assert sources[3][6:] == [3, "derived", True, "renews yearly"]
    coverage = values(book["Coverage"])
    assert (coverage[2][2], *coverage[2][6:8]) == ("Could not be read", "It has a password.", "to review")
    assert coverage[-1][0] == "3 documents were left out."
    assert values(book["Sums"])[1] == ["Amount", "EUR", 1200.5, None]


def test_what_excel_cannot_hold_is_kept_as_text_or_on_a_further_sheet(monkeypatch):
    monkeypatch.setattr(xlsx, "MOST_ROWS", 4)
    rows = [line("<r><t>a & b</r>", "12345678901234567.89"), line("x" * 40_000, "1"), line("last", "2")]
    book = book_of(table_of(document("a.pdf", *rows)))
    first, second = values(book["Rows"])[1:]
    assert first[:2] == ["<r><t>a & b</r>", "12345678901234567.89"]
    assert second[0].endswith("x…")
    assert values(book["Rows 2"])[1][0] == "last"


def test_the_terminal_table_marks_doubt_and_passes_no_markup_or_escape():
    doubtful = Record(cells={"Item": printed("[bold]Dock\x1b[2J"), "Amount": money("5", verified=False)})
    table = table_of(document("a.pdf", doubtful, line("Cable", "1200", match="uncertain")))
    text = export(table, "table", GERMAN).decode().replace("\u00a0", " ")
    assert "[bold]Dock [2J" in text
    assert "? 5,00 EUR" in text
    assert "Sum of Amount: 0,00 EUR (uncertain rows: 1.205,00 EUR)" in text


def written(findings, form):
    return exports.download_of(current_listing(findings), form, ENGLISH, "table").getvalue()


@pytest.mark.parametrize("seed", range(3))
def test_a_plain_sum_of_the_counted_column_for_a_currency_equals_ours(member, seed):
    findings = mixed_table(member, seed)
    edit_actions.reject_rows(actor=member, findings=findings, keys=[whole_table(findings).rows[0].key])
    table = whole_table(findings)
    ours = {(each["column"], each["currency"]): Decimal(each["value"]) for each in as_json(table)["sums"]}
    titles, *lines = values(openpyxl.load_workbook(io.BytesIO(written(findings, "xlsx")))["Rows"])
    files = [written(findings, "csv"), export(table, "csv", ENGLISH)]
    for rows in (
        [dict(zip(titles, each, strict=True)) for each in lines],
        *(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))) for data in files),
    ):
        plain = Counter()
        for row in rows:
            for name in ("Amount", "Total"):
                currency = row.get(f"Currency ({name})", row.get("Currency"))
                plain[name, currency] += Decimal(str(row[f"{name} (counted)"] or 0))
        assert {key: plain.pop(key) for key in ours} == ours
        assert not any(plain.values())
    assert json.loads(written(findings, "json")) == as_json(table)


def test_a_saved_tables_export_shows_the_review_and_a_large_one_is_sent_from_a_file(member, monkeypatch):
    monkeypatch.setattr(exports, "LARGEST_IN_MEMORY", 10)
    findings = stored_table(member, table_of(document("a.md", *(line(name, "1") for name in "abc"))))
    first, second, _third = (row.key for row in whole_table(findings).rows)
    edit_actions.check_rows(actor=member, findings=findings, keys=[first])
    edit_actions.reject_rows(actor=member, findings=findings, keys=[second], reason="Private")
    rows = list(csv.DictReader(io.StringIO(written(findings, "csv").decode("utf-8-sig"))))
    shown = [(row["Item"], row["Review"], row["Checked by"].partition(",")[0]) for row in rows]
    assert shown == [("a", "checked", member.user.email), ("c", "open", "")]
    response = exports.download_of(current_listing(findings), "xlsx", ENGLISH, "a.xlsx")
    assert response.streaming
    assert (response["Content-Type"], response["Cache-Control"]) == (exports.XLSX, "private, no-store")
    assert response["Content-Disposition"] == 'attachment; filename="a.xlsx"'
    changes = values(openpyxl.load_workbook(io.BytesIO(b"".join(response)))["Changes"])
    assert [(line[0], line[2], line[-1]) for line in changes[1:]] == [
        (2, "confirmed", None),
        (None, "rejected", "Private"),
    ]


def test_each_rows_file_can_be_a_link():
    table = table_of(document("ä #1.pdf", line("a", "1"), line("b", "2")), document("b.pdf", line("c", "3")))
    file = io.BytesIO()
    write_xlsx(listing_of(table), ENGLISH, file, link=lambda each: f"files/{each.path}")
    (column,) = [cells for cells in openpyxl.load_workbook(file)["Rows"].columns if cells[0].value == "File"]
    assert [(cell.value, cell.hyperlink.target) for cell in column[1:]] == [
        *[("ä #1.pdf", "files/%C3%A4%20%231.pdf")] * 2,
        ("b.pdf", "files/b.pdf"),
    ]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.text(alphabet=' a<>&"\n\r\tü\x01\uffff😀', min_size=1, max_size=8) | st.just("_x0041_"))
def test_any_text_comes_back_from_the_workbook(text):
    assert unescape(book_of(table_of(document("a.pdf", line(text, "1"))))["Rows"]["A2"].value) == text
