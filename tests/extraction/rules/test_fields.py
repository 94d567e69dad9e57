import pytest

from extraction.records import Identity
from extraction.rules.column_values import identify
from tests.extraction.rules.documents import ask, codes, document, invoice, rows


def test_an_invoice_names_its_seller_not_its_buyer():
    assert identify(invoice()).model_copy(update={"billing": None}) == Identity(
        kind="invoice", seller="Acme Bürotechnik GmbH", number="RE-2025-17", date="2025-01-03", currency="EUR"
    )


@pytest.mark.parametrize(
    "head",
    [
        "Bill to:\nBuyer Works Ltd\n1 High Street\n\nOrbit Tools Ltd\nwww.orbittools.example",
        "Käufer\nName:\tBuyer Works Ltd\nVerkäufer\nNummer:\t17\nName:\tOrbit Tools Ltd",
        "Buyer Works Ltd\tOrbit Tools Ltd\n1 High Street\tinfo@orbit-tools.example",
        "Herrn\nMax Muster\nBuyer Works Ltd\n\nOrbit Tools Ltd",
        "From:\tTo:\nOrbit Tools Ltd\tBuyer Works Ltd",
        "INVOICE\nOrbit Tools Ltd (4711-X)\n2 Low Road\nBill to: Buyer Works Ltd",
    ],
)
def test_the_seller_is_found_wherever_the_buyer_stands(head):
    assert identify(document(head)).seller == "Orbit Tools Ltd"


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ("Bestelldatum: 01.09.2021\nBelegdatum:\t26.10.22", "2022-10-26"),
        ("© 01.01.2019 Verlag\nFällig am 10.01.2023\nKöln, den 26.10.2022", "2022-10-26"),
        ("Ihre Bestellung Nr. 5 vom 01.09.2021\nRechnung Nr. 17 vom 26.10.2022", "2022-10-26"),
        ("Handelsrechnung\tNr. 17\tvom\t26.10.2022\nDatum: 01.11.2022", "2022-10-26"),
        ("Leistungszeitraum 01.09.2021 - 30.09.2021\n26. Oktober 2022", "2022-10-26"),
        (["Due date;Invoice no.;Date", "Nov 25, 2022;17;Oct 26, 2022"], "2022-10-26"),
        ("Date d'échéance\t25/11/2022\nFacture n°17 du 26 octobre 2022", "2022-10-26"),
        ("Orderdatum: 1 mei 2022\nFactuurdatum: 26 oktober 2022", "2022-10-26"),
        (
            "This Supply Agreement is entered into as of October 26, 2022 by and between the parties.",
            "2022-10-26",
        ),
        ("Bestelldatum\t01.09.2021\nRechnungsdatum/Lieferdatum\t26.10.2022", "2022-10-26"),
        ("Anreise: 20.10.2022\nKonstanz, 26.10.2022", "2022-10-26"),
        (["Datum;Leistung;Betrag", "20.10.22;Zimmer;90,00", "21.10.22;Zimmer;90,00"], None),
        ("Delivery date: 2022-10-26\nPlease pay by 2022-11-25", None),
        ("Der Verein wurde nach langen Beratungen am 26.10.2022 in einem Gasthaus am See gegründet.", None),
    ],
)
def test_only_the_documents_own_date_counts(head, expected):
    assert identify(document(head)).date == expected


@pytest.mark.parametrize(
    ("head", "number", "credit_note"),
    [
        ("Kundennummer: 9\nRechnungs-Nr.: 2025/17", "2025/17", False),
        ("Invoice # INV-17 issued at 2025-01-03", "INV-17", False),
        ("Gutschrift GS-4\nzur Rechnung vom 03.01.2025", "GS-4", True),
        ("Gutschrift Nr. GS-4\nzu Rechnung Nr. RE-17", "GS-4", True),
        ("Avoir AV-5", "AV-5", True),
        ("Rechnung 17\nGutschrift für Leergut\t-3,00", "17", False),
        ("Rechnung 03.01.2025", None, False),
    ],
)
def test_number_and_kind_come_from_labels_and_titles(head, number, credit_note):
    identity = identify(document(head))
    assert (identity.number, identity.credit_note) == (number, credit_note)


def test_one_row_per_document_holds_known_and_named_labels():
    reading = ask(
        invoice(), "Alle Rechnungen", "Nummer,Netto,MwSt,Gesamtbetrag,Kostenstelle,Lieferdatum,Projekt"
    )
    assert rows(reading) == [
        ["RE-2025-17", "1215.00", "230.85", "1445.85", "Vertrieb Nord", "2024-12-28", None]
    ]
    assert [note.params for note in reading.notes] == [{"columns": "Projekt"}]


@pytest.mark.parametrize(
    "sums",
    [
        "SUBTOTAL  9.00\nGST 6%  0.54\nTOTAL  9.54\nRND  0.01\nNET TOTAL  9.55\nCASH  20.00\nCHANGE  10.45",
        "TOTAL QTY  3.00\nTOTAL INCL. GST  9.55\nGST SUMMARY\nTOTAL  9.01  0.54",
        "Nettobetrag\t8,03\nUSt. 19 %\t1,52\nBruttosumme\t9,55\nAnzahlung\t5,00\nZahlbetrag\t4,55",
        "Total HT\t7,96 €\nTVA 20 %\t1,59 €\nTotal TTC\t9,55 €\nSARL au capital de 10 000,00 €",
        "Subtotal\t$10.55\nDiscount\t-$1.00\nTotal\t$9.55",
    ],
)
def test_the_total_is_the_one_with_tax_and_before_payments(sums):
    assert rows(ask(document(sums), "All receipts", "Total")) == [["9.55"]]


def test_the_net_total_is_not_one_rates_share():
    breakdown = ["MwSt;Netto;Steuer;Brutto", "7%;200,00;14,00;214,00", "19%;25,00;4,75;29,75"]
    assert rows(ask(document("Gesamt\t243,75", breakdown), "Alle Rechnungen", "Netto,MwSt")) == [
        ["225.00", "18.75"]
    ]


def test_a_label_with_two_values_shows_both():
    cell = (
        ask(document("Projekt: Nord", "Projekt: Süd"), "Alle Dokumente", "Projekt")
        .records[0]
        .cells["Projekt"]
    )
    assert [cell.value, *(other.value for other in cell.conflicts)] == ["Nord", "Süd"]


CONTRACT = (
    "# Supply Agreement",
    "This Agreement is made on March 5, 2024 between Orbit Tools, Inc., a Delaware Corporation, "
    "and Buyer\nWorks Ltd.",
    "# 1. Governing Law",
    "The laws of Ontario apply. Supplier keeps insurance.",
)


def test_a_contract_gives_its_parties_and_the_section_that_a_column_names():
    assert rows(ask(document(*CONTRACT), "All contracts", "Title,Date,Parties,Governing law")) == [
        [
            "Supply Agreement",
            "2024-03-05",
            ["Orbit Tools, Inc.", "Buyer Works Ltd."],
            "The laws of Ontario apply.",
        ]
    ]


def test_a_document_without_any_sign_of_an_invoice_keeps_its_row_as_uncertain():
    notice = document("# Opening hours", "We are closed on Fridays.")
    asked = [(notice, "All invoices"), (notice, "All documents"), (invoice(), "All invoices")]
    assert [ask(*one).records[0].match for one in asked] == ["uncertain", "yes", "yes"]


def test_an_invoice_is_no_contract_nor_the_reverse():
    assert ask(invoice(), "Alle Verträge").skipped.params == {"found": "Rechnung RE-2025-17"}
    assert ask(document(*CONTRACT), "Alle Rechnungen").skipped.code == "other_kind"
    assert ask(document("Vertrag 4711", "Summe\t9,99"), "Alle Rechnungen").skipped is None


def test_lacking_something_says_only_whether_its_words_occur():
    doc = document(*CONTRACT)
    held, absent = (
        ask(doc, f"Which contracts lack an {topic} clause?").records[0] for topic in ("insurance", "audit")
    )
    assert (absent.match, absent.cells["“audit” occurs"].value) == ("yes", False)
    assert (held.match, held.cells["“insurance” occurs"].quotes[0].text) == (
        "uncertain",
        "Supplier keeps insurance.",
    )


def test_words_are_not_called_absent_while_pages_are_unread():
    doc = document(*CONTRACT)
    doc.unread_pages = [2]
    reading = ask(doc, "Which contracts lack an audit clause?")
    assert (reading.records[0].match, reading.records[0].cells["“audit” occurs"].value) == ("uncertain", None)
    assert "unread_pages" in codes(reading)
