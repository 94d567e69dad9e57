"""LibreOffice opens our workbooks and reports, and finds the same sums and text."""

import io
from datetime import date
from decimal import Decimal
from string import ascii_uppercase
from zipfile import ZipFile

import openpyxl
import pytest

from tables.results.exports import export
from tables.results.listing import listing_of
from tables.results.loader import whole_table
from tables.results.xlsx import Book, Link
from tests.support.admins import Visitor
from tests.support.asking import invoice
from tests.support.factories import make_collection
from tests.support.following import made
from tests.support.libreoffice import NAMES, body_of, calculated, converted, sheets_of, text_of
from tests.support.stored_tables import mixed_table
from tests.tables.results.tables import ENGLISH
from workflows.review.as_docx import as_docx

pytestmark = pytest.mark.slow
TEXTS = [
    "=1+1",
    "+SUM(A1)",
    "-2+3",
    "@x",
    "007",
    "1/2",
    "TRUE",
    "  two  spaces ",
    "two\nlines",
    "a\tb",
    "'quoted",
]
TEXTS += ["<r>Fish & chips</r>", "_x0041_", "Grüße, 请, 🧾, שלום", "x" * 5000]
NUMBERS = ["-1200.50", "0.00", "0.000123", "9999999999999.99", "42"]
VALUES = [*TEXTS, *map(Decimal, NUMBERS), 7, True, False, date(2024, 2, 29), date(1900, 3, 1)]
REPORT = """# Prüfbericht & <Anhang>

The **total** is *1.200,50 €*, ~~not~~ `=1+1`. See [the invoice](https://example.com/?a=1&b=2).

1. First
   - Inner
2. Second

Between the lists.

5. Fifth
6. Sixth

| Item | Amount |
| --- | --: |
| Kühler | -1.200,50 |

> Quoted

```
two  spaces
next line
```
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With one profile, since making it takes most of the time."""
    return tmp_path_factory.mktemp("office")


def workbook_of(lines):
    book = Book(file := io.BytesIO())
    sheet = book.sheet("Größen & Werte", ["Value", "Gap", "After"], direct=True)
    for line in lines:
        sheet.add(line)
    sheet.close(["A sentence below."])
    book.close()
    return file.getvalue()


def test_every_kind_of_value_stays_what_it_is(folder):
    lines = [[value, None, "end"] for value in VALUES]
    too_exact, too_early = Decimal("1234567890123456.78"), date(1899, 12, 31)
    links = [[Link(name, "sources/Müller #1 100%.pdf")] for name in ("first.pdf", "first.pdf")]
    saved = converted(
        folder, {"values.xlsx": workbook_of([*lines, [too_exact], [too_early], *links])}, "fods"
    )["values.xlsx"]
    as_text = [[str(too_exact)], ["1899-12-31"], ["first.pdf"], ["first.pdf"], ["A sentence below."]]
    assert sheets_of(saved) == {"Größen & Werte": [["Value", "Gap", "After"], *lines, *as_text]}
    targets = body_of(saved).xpath(".//text:a/@xlink:href", namespaces=NAMES)
    assert [target.rpartition("/sources/")[2] for target in targets] == ["Müller%20%231%20100%25.pdf"] * 2


def test_its_own_sums_of_a_tables_rows_equal_ours(member, folder):
    table = whole_table(mixed_table(member, 3))
    ours = [[total.column.name, total.currency, total.certain] for total in listing_of(table).sums.sums]
    assert len({total for _name, _currency, total in ours}) >= 3
    saved = converted(folder, {"table.xlsx": export(table, "xlsx", ENGLISH)}, "fods")["table.xlsx"]
    sheets = sheets_of(saved)
    assert list(sheets) == ["Rows", "Sums", "Sources", "Coverage"]
    assert [line[:3] for line in sheets["Sums"][1 : len(ours) + 1]] == ours
    titles, *rows = sheets["Rows"]
    assert [row[0] for row in rows] == [row.cells["Item"].value for row in table.rows]

    def column(*names):
        letter = next(ascii_uppercase[titles.index(name)] for name in names if name in titles)
        return f"[$Rows.{letter}2:.{letter}999]"

    formulas = [
        'ROUND(SUMIF({};"{}";{});2)'.format(
            column(f"Currency ({name})", "Currency"), currency, column(f"{name} (counted)")
        )
        for name, currency, _total in ours
    ]
    assert calculated(folder, saved, formulas) == [total for _name, _currency, total in ours]


def test_a_hand_over_and_a_match_read_the_same_as_with_another_library(member, folder):
    lines = make_collection(
        member, {"Müller & Söhne.md": invoice("Kühler", "=Desk"), "b.md": invoice("Lamp")}
    )
    table, visitor = made(member, lines), Visitor(member.user)
    visitor.api("POST", f"tables/{table.pk}/sign-off/", 201)
    archive = ZipFile(io.BytesIO(b"".join(visitor.get(f"/api/tables/{table.pk}/export/zip/"))))
    files = {name: archive.read(name) for name in ("table.xlsx", "review.xlsx")}
    make_collection(
        member,
        {"a.csv": "Nr,Count\n007,5\nA-2,6.5\n", "b.csv": "Nr,Found\n7,5\nB,2\n"},
        name="data",
        datasets=True,
    )
    sides = {"left": {"dataset": "data/a"}, "right": {"dataset": "data/b"}}
    match = visitor.api("POST", "matches/", 201, kind="columns", **sides)["id"]
    visitor.api("PATCH", f"matches/{match}/", rule={"keys": [["Nr", "Nr"]], "compare": [["Count", "Found"]]})
    files["match.xlsx"] = visitor.get(f"/api/matches/{match}/export/xlsx/").content

    def plain(lines):
        return [
            [float(one) if isinstance(one, Decimal) else one for one in line if one is not None]
            for line in lines
            if any(line)
        ]

    for name, saved in converted(folder, files, "fods").items():
        expected = {
            sheet.title: plain(sheet.values) for sheet in openpyxl.load_workbook(io.BytesIO(files[name]))
        }
        assert len(expected) > 1
        assert {title: plain(lines) for title, lines in sheets_of(saved).items()} == expected


def test_a_report_keeps_its_text_structure_and_numbering(folder):
    files = {"report.docx": as_docx(REPORT, title="Bericht", language="de")}
    lines = converted(folder, files, "txt")["report.docx"].decode("utf-8-sig").splitlines()
    assert [line.strip() for line in lines if line.strip()] == [
        "Prüfbericht & <Anhang>",
        "The total is 1.200,50 €, not =1+1. See the invoice.",
        *("1. First", "◦ Inner", "2. Second", "Between the lists.", "5. Fifth", "6. Sixth"),
        *("Item", "Amount", "Kühler", "-1.200,50", "Quoted", "two  spaces", "next line"),
    ]
    body = body_of(converted(folder, files, "fodt")["report.docx"])
    assert [text_of(heading) for heading in body.iterfind(".//text:h", NAMES)] == ["Prüfbericht & <Anhang>"]
    assert body.xpath(".//text:a/@xlink:href", namespaces=NAMES) == ["https://example.com/?a=1&b=2"]
    assert len(body.findall(".//table:table-row", NAMES)) == 2
