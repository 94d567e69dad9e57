"""Signs, scales and currencies, from a file's bytes to its rows and sums, with and without a model."""

import io
from decimal import Decimal

import openpyxl
import pytest

from extraction.llm import reader as model_reader
from extraction.planning.rule_planner import plan_request
from extraction.rules.reader import read_document
from parsing.formats.registry import read_file
from providers.client import connect
from tables.results.flat import fields_of
from tables.results.listing import listing_of
from tables.results.sums import sums_of
from tests.support.model_server import ModelServer
from tests.support.reading_model import ScriptedReader
from tests.tables.results.tables import GERMAN, document, table_of

HEAD = "Bezeichnung;Menge;Betrag"


@pytest.fixture(scope="module")
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture(params=["rules", "model"])
def extract(request, server, tmp_path):
    def extract(data, amount="Betrag", header="Betrag"):
        path = tmp_path / ("list.csv" if isinstance(data, str) else "list.xlsx")
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        doc = read_file(str(path), path.name)
        plan = plan_request("Alle Positionen", columns=["Bezeichnung", amount])
        if request.param == "rules":
            reading = read_document(doc, plan)
        else:
            key = amount.lower().replace(" ", "_")
            server.respond = ScriptedReader(columns={"bezeichnung": "Bezeichnung", key: header})
            layouts = model_reader.MemoryLayouts()
            model = connect(server.url, "scripted", context_tokens=32000)
            reading = model_reader.read_document(doc, plan, model, model_reader.Options(), layouts)
        assert "totals_differ" not in [note.code for note in reading.notes]
        found = document(path.name, *reading.records, credit_note=reading.identity.credit_note)
        return table_of(found, columns=plan.columns)

    return extract


def listing(*amounts, header="Betrag"):
    rows = (f"Posten {name};1;{amount}" for name, amount in zip("ABCDEF", amounts, strict=False))
    return "\n".join([f"Bezeichnung;Menge;{header}", *rows, ""])


def values(table):
    return [Decimal(row.cell(table.columns[-1]).value) for row in table.rows]


def sums(table):
    return {total.currency: total.certain for total in sums_of(table, table.rows).sums}


def test_brackets_and_a_minus_at_the_end_make_any_amount_negative(extract):
    table = extract(listing("1.200,00", "(4.200)", "(500)", "500-", "45,1-"))
    assert values(table) == [1200, -4200, -500, -500, Decimal("-45.1")]


def test_an_amount_keeps_its_scale(extract):
    table = extract(listing("1,5 Mio. €", "250 Tsd. €", "80 T€", "12 TEUR", "900 €", "$250k"))
    assert sums(table) == {"EUR": 1_842_900, "USD": 250_000}
    assert values(extract(listing("1.5M", "250K", "3k", "7"))) == [1_500_000, 250_000, 3000, 7]


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("Betrag in TEUR", {"EUR": 92_500}),
        ("Betrag (Mio. CHF)", {"CHF": 92_500_000}),
        ("Betrag ($m)", {"USD": 92_500_000}),
        ("Betrag in 1.000 €", {"EUR": 92_500}),
        ("Betrag USD", {"USD": Decimal("92.5")}),
    ],
)
def test_a_header_gives_scale_and_currency_to_its_column(extract, header, expected):
    assert (
        sums(extract(listing("80,00", "12,50", header=header) + "Summe;;92,50\n", header=header)) == expected
    )


def test_a_caption_gives_its_scale_unless_the_asked_column_names_it_too(extract):
    assert sums(extract("Alle Angaben in TEUR\n\n" + listing("80", "12"))) == {"EUR": 92_000}
    header = "Betrag in TEUR"
    assert values(extract(listing("80", "1,5 Mio. €", header=header), header, header)) == [80, 1500]


@pytest.mark.parametrize("name", ["Gutschrift", "Gutschrift Nr. 4", "Credit note", "Stornorechnung"])
def test_a_rows_name_does_not_make_the_file_a_credit_note(extract, name):
    text = f"{HEAD}\nBeratung;10;1.200,00\n{name};1;-50,00\nSchulung;2;800,00\nWartung;1;300,00\n"
    assert sums(extract(text)) == {"": 2250}


def test_a_title_makes_a_credit_note_and_a_column_header_does_not(extract):
    assert sums(extract("Gutschrift GS-4\n\n" + listing("10,00", "5,00"))) == {"": -15}
    assert sums(extract(listing("10,00;1,00", "5,00;", header="Betrag;Gutschrift"))) == {"": 15}


def test_a_currency_column_counts_in_sums_and_exports(extract):
    rows = ["350,00;CHF", "200,00;EUR.", "80,00;usd", "110,00;€", "5,00 £;EUR", "9,00;KES"]
    table = extract(listing(*rows, header="Betrag;Währung"))
    assert sums(table) == {"CHF": 350, "EUR": 310, "USD": 80, "GBP": 5, "KES": 9}
    (exported,) = [field for field in fields_of(listing_of(table), GERMAN) if field.title == "Currency"]
    assert list(map(exported.value, table.rows)) == ["CHF", "EUR", "USD", "EUR", "GBP", "KES"]


def test_a_converted_amount_does_not_take_the_currency_of_the_original(extract):
    text = listing("350,00;CHF;370,00", "80,00;USD;74,00", header="Original;Währung;Betrag EUR")
    assert sums(extract(text, header="Betrag EUR")) == {"EUR": 444}


@pytest.mark.parametrize(
    "name",
    ["CAD Lizenz", "CAD", "CAD 2024", "3 CAD Plätze", "Euro Palette", "Dollar Tree", "Hotel (120 USD)"],
)
def test_a_currency_word_in_a_name_is_no_currency(extract, name):
    assert sums(extract(f"{HEAD}\n{name};1;1000,00\nToner;4;350,00\n")) == {"": 1350}


def test_bare_amounts_have_the_currency_of_the_totals(extract):
    text = listing("10,00", "5,00") + "Summe;;15,00 CHF\n\nKurs: 1,00 EUR = 0,94 CHF, Porto ab 5 EUR, 9 EUR\n"
    assert sums(extract(text)) == {"CHF": 15}


def workbook(*formats):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(HEAD.split(";"))
    for row, code in enumerate(formats, 2):
        book.active.append([f"Posten {row}", 1, row * 10])
        book.active.cell(row, 3).number_format = code
    book.save(file)
    return file.getvalue()


def test_a_workbooks_cells_have_the_currency_of_their_format(extract):
    data = workbook('#,##0.00\\ "€"', "[$$-409]#,##0.00", "[$¥-411]#,##0", "[$¥-804]0", "0.00\\ [$kr-41D]")
    assert sums(extract(data)) == {"EUR": 20, "USD": 30, "JPY": 40, "CNY": 50, "SEK": 60}
