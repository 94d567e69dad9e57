import pytest

from ops.demo.samples import LAYOUT_NAMES, generate_invoice
from parsing.formats.registry import read_file
from tests.extraction.rules.documents import ask, codes, document, invoice, rows

LINES = "Alle Positionen"
NET = "Bezeichnung,Menge,Nettobetrag"


def test_each_cell_points_to_its_own_place_with_header_and_currency():
    doc = invoice()
    reading = ask(doc, LINES, "Bezeichnung,Menge,Einheit,Einzelpreis,Nettobetrag,Rechnungsdatum,Kostenstelle")
    assert rows(reading)[0] == [
        "Monitor 27 Zoll",
        "2",
        "Stk.",
        "300.00",
        "600.00",
        "2025-01-03",
        "Vertrieb Nord",
    ]
    cells = [cell for record in reading.records for cell in record.cells.values() if cell.value]
    assert all(
        doc.text[cell.start : cell.end] == cell.text and cell.verified and cell.page == 1 for cell in cells
    )
    assert len({cell.start for cell in cells if cell.value == "600.00"}) == 3
    price, amount = (reading.records[0].cells[name] for name in ("Einzelpreis", "Nettobetrag"))
    assert (price.additive, amount.additive, amount.header, amount.currency) == (False, True, "Gesamt", "EUR")
    assert reading.notes == []


@pytest.mark.parametrize(
    "table",
    [
        ["Désignation;Qté;P.U. HT;Montant HT", "Papier;1 000;1,20 €;1 200,00 €", "Encre;3;2,50 €;7,50 €"],
        [
            "Aantal;Omschrijving;Prijs;Totaal excl. btw",
            "1.000;Papier;€ 1,20;€ 1.200,00",
            "3;Encre;€ 2,50;€ 7,50",
        ],
        ["Amount;Product;Price;Total", "1,000;Papier;1.20;1,200.00", "3;Encre;2.50;7.50"],
        ["Descrizione;Prezzo;Q.tà;Importo", "Papier;1,20;1000;1.200,00", "Encre;2,50;3;7,50"],
        [";;;;", "1;Papier;1'000;1.20;1'200.00", "2;Encre;3;2.50;7.50"],
        ["Item;Description;Hours;Rate;Price", "X1;Papier;1000;$1.20;$1,200.00", "X2;Encre;3;$2.50;$7.50"],
    ],
)
def test_columns_are_known_by_their_headers_or_by_arithmetic(table):
    assert rows(ask(document(table), LINES, NET)) == [["Papier", "1000", "1200.00"], ["Encre", "3", "7.50"]]


def test_breakdowns_payments_and_sums_are_no_lines():
    doc = invoice(
        ["Steuerart;Basisbetrag;Steuersatz;Betrag", "Regelsatz;1.215,00;19 %;230,85"],
        ["Zahlung;Datum;Betrag", "Überweisung;05.01.2025;400,00"],
        [";", "Summe netto;1.215,00", "Gesamtbetrag;1.445,85"],
    )
    assert len(ask(doc, LINES).records) == 3


def test_lines_without_quantities_count_where_they_add_up():
    doc = document([";", "Beratung im Mai;800,00", "Tax advice;45,50", "Summe;845,50"])
    assert rows(ask(doc, LINES, NET)) == [["Beratung im Mai", None, "800.00"], ["Tax advice", None, "45.50"]]


def test_a_till_receipt_is_read_without_a_table():
    doc = document(
        "Laden am Eck\nBROT\n2 x 1,50  3,00 B\nMILCH  1,19 B\nSUMME EUR  4,19\nBar  5,00\nRückgeld  0,81"
    )
    assert rows(ask(doc, LINES, "Bezeichnung,Menge,Betrag")) == [
        ["BROT", "2", "3.00"],
        ["MILCH", None, "1.19"],
    ]


@pytest.mark.parametrize(
    "items",
    [
        "BROT\nGA01 - 12\n2 x 1,50  3,00\nMILCH\nGA02 - 13\n1 x 1,19  1,19",
        "Artikel  Menge  Preis\n4711  2  1,50  3,00\nBROT\n4712  1  1,19  1,19\nMILCH",
    ],
)
def test_an_item_gets_its_own_name_whether_that_stands_over_or_under_it(items):
    doc = document(f"Bon: 7\n{items}\nSUMME  4,19")
    assert rows(ask(doc, LINES, "Bezeichnung,Menge")) == [["BROT", "2"], ["MILCH", "1"]]


@pytest.mark.parametrize("header", ["Betrag", "Betrag inkl. MwSt."])
def test_a_gross_amount_never_passes_as_net(header):
    table = [f"Artikel;Menge;{header}", "Lampe;1;119,00"]
    reading = ask(
        document(table, "Gesamtbetrag\t119,00\nenthaltene MwSt.\t19,00"), LINES, "Nettobetrag,Bruttobetrag"
    )
    assert (rows(reading), codes(reading)) == ([[None, "119.00"]], ["value_missing", "column_not_found"])

    reading = ask(document(table, "Gesamtbetrag\t119,00\ninkl. 19 % MwSt.\t19,00"), LINES, "Nettobetrag")
    cell = reading.records[0].cells["Nettobetrag"]
    assert (cell.value, cell.basis, [quote.text for quote in cell.quotes]) == (
        "100.00",
        "derived",
        ["119,00", "19"],
    )
    assert codes(reading) == ["net_worked_out"]


def test_a_net_amount_never_passes_as_gross():
    cell = ask(invoice(), LINES, "Bruttobetrag").records[2].cells["Bruttobetrag"]
    assert (cell.value, cell.basis) == ("17.85", "derived")


@pytest.mark.parametrize(
    ("request_", "matches", "dropped"),
    [
        ("Positionen zu Hardware", ["uncertain", "yes", "uncertain"], 0),
        ('Positionen mit "hardware"', ["yes"], 2),
        ("Positionen, die Kabel enthalten", ["yes"], 2),
        ("Positionen über 500 EUR", ["yes", "yes"], 1),
        ("Positionen über 500 USD", ["uncertain"] * 3, 0),
        ("Positionen mit Menge über 5", ["yes"], 2),
    ],
)
def test_only_quotes_contains_and_comparisons_drop_rows(request_, matches, dropped):
    reading = ask(invoice(), request_, "Bezeichnung")
    assert ([record.match for record in reading.records], reading.dropped) == (matches, dropped)
    assert reading.notes == []


@pytest.mark.parametrize(
    ("request_", "found"),
    [("Positionen 2024", "03.01.25"), ("Positionen von Kunde & Söhne KG", "Acme Bürotechnik GmbH")],
)
def test_a_contradiction_skips_the_document_with_its_reason(request_, found):
    reading = ask(invoice(), request_)
    assert (reading.records, reading.skipped.code, reading.skipped.params["found"]) == (
        [],
        "contradicts",
        found,
    )


def test_a_document_that_is_silent_on_a_condition_stays_as_uncertain():
    reading = ask(document(["Artikel;Menge;Betrag", "Lampe;1;9,00"]), "Positionen 2025", "Artikel")
    assert ([record.match for record in reading.records], codes(reading)) == (
        ["uncertain"],
        ["condition_unconfirmed"],
    )


def test_a_total_without_lines_and_unread_pages_are_reported():
    doc = document("Rechnung 5\nWir berechnen wie vereinbart.\nRechnungsbetrag: 447,88 €")
    doc.unread_pages = [2]
    reading = ask(doc, LINES)
    assert (reading.records, codes(reading)) == ([], ["total_without_lines", "unread_pages"])


@pytest.mark.parametrize("mark", ["[***]", "█", "[●]"])
def test_a_blacked_out_amount_is_redacted_and_its_row_stays(mark):
    reading = ask(
        document(["Item;Qty;Amount", f"Licence;1;{mark}", "Support;2;████"]), "All items", "Item,Amount"
    )
    assert [(r.cells["Amount"].value, r.cells["Amount"].redacted) for r in reading.records] == [
        (None, True)
    ] * 2


def test_any_table_is_read_whose_headers_fit_the_columns():
    doc = document(
        ["Raum;Plätze", "Nord;12"],
        [
            "Name;Abteilung;Eintrittsdatum;Gehalt",
            "A. Beispiel;Einkauf;01.04.2019;4.200,00",
            "B. Muster;Lager;;3.100,00",
        ],
    )
    reading = ask(doc, "Alle Mitarbeiter mit Name, Abteilung und Eintrittsdatum")
    assert rows(reading) == [["A. Beispiel", "Einkauf", "2019-04-01"], ["B. Muster", "Lager", None]]
    assert rows(ask(doc, "Alle Mitarbeiter mit Gehalt über 4000", "Name,Abteilung")) == [
        ["A. Beispiel", "Einkauf"]
    ]


@pytest.mark.parametrize("layout", LAYOUT_NAMES)
def test_a_generated_invoice_gives_every_row_once_and_no_warning(layout, tmp_path):
    sample = generate_invoice(lines=45, layout=layout, seed=3)
    reading = ask(read_file(str(sample.write(tmp_path)), "invoice.pdf"), LINES, "Nettobetrag")
    assert (rows(reading), reading.notes) == ([[row["amount"]] for row in sample.rows], [])
