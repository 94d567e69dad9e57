from email.message import EmailMessage

import pytest

from extraction.document.parts import split_parts
from extraction.rules.column_values import identify
from parsing.formats.registry import read_file
from parsing.serialization import pack, unpack
from tests.extraction.rules.documents import ask, codes, document, invoice, rows
from tests.extraction.rules.test_einvoices import ubl

HEADER = "Bezeichnung;Menge;Einzelpreis;Betrag"
FIELDS = "Rechnungsnummer,Lieferant,Gesamtbetrag"


def page(seller, number, amount, title="Rechnung", day="03.03.2025"):
    return [
        seller,
        f"# {title}",
        f"Belegnummer: {number}\nDatum: {day}",
        [HEADER, f"Kabel;1;{amount},00;{amount},00"],
        f"Gesamtbetrag: {amount},00 EUR",
    ]


def as_html(blocks):
    def table(lines):
        return "".join(f"<tr><td>{line.replace(';', '</td><td>')}</td></tr>" for line in lines)

    marked = (
        f"<table>{table(block)}</table>" if isinstance(block, list) else f"<p>{block.lstrip('# ')}</p>"
        for block in blocks
    )
    return f"<html><body>{''.join(marked)}</body></html>".replace("\n", "<br>")


def mail_with(*attached, body="Anbei die Rechnung RE-1 über 100,00 EUR."):
    message = EmailMessage()
    message["Subject"], message["From"] = "Rechnung RE-1", "post@example.com"
    message["Date"] = "Tue, 04 Mar 2031 09:30:00 +0100"
    message.set_content(body)
    for number, content in enumerate(attached):
        data = content if isinstance(content, bytes) else content.encode()
        message.add_attachment(data, "application", "octet-stream", filename=f"file-{number}")
    return message.as_bytes()


@pytest.fixture
def mail(tmp_path):
    def mail(*attached, **options):
        (tmp_path / "a.eml").write_bytes(mail_with(*attached, **options))
        return unpack(pack(read_file(str(tmp_path / "a.eml"), "a.eml")))

    return mail


FIRST, SECOND = page("Lindwerk GmbH", "RE-1", 100), page("Talbrück AG", "RE-2", 250)
BOTH = [["RE-1", "Lindwerk GmbH", "100.00"], ["RE-2", "Talbrück AG", "250.00"]]


def test_each_invoice_of_a_mail_has_its_own_values_and_the_covering_text_has_none(mail):
    reading = ask(
        mail(as_html(FIRST), as_html(SECOND), "Es gilt deutsches Recht."), "Alle Rechnungen", FIELDS
    )
    assert (rows(reading), [record.part for record in reading.records], codes(reading)) == (BOTH, [1, 2], [])


def test_cells_of_a_part_point_to_their_place_in_the_whole_file():
    doc = document(*FIRST, "\f", *SECOND)
    reading = ask(doc, "Alle Positionen", "Rechnungsnummer,Betrag")
    assert rows(reading) == [["RE-1", "100.00"], ["RE-2", "250.00"]]
    for record in reading.records:
        for cell in record.cells.values():
            assert (doc.text[cell.start : cell.end], cell.page) == (cell.text, record.part)
            assert doc.page_at(cell.start) == doc.page_at(record.start) == record.part


def test_a_single_attachment_gives_its_own_date_and_no_part(mail):
    reading = ask(mail(as_html(FIRST)), "Alle Rechnungen", "Datum")
    assert (rows(reading), reading.records[0].part) == ([["2025-03-03"]], 0)


def test_an_e_invoice_among_others_keeps_its_exact_values(mail):
    reading = ask(mail(as_html(FIRST), ubl()), "Alle Rechnungen", "Rechnungsnummer")
    assert rows(reading) == [["RE-1"], ["RE-2025-17"]]


def test_an_attachment_that_cannot_be_read_is_reported(mail):
    reading = ask(mail(as_html(FIRST), b"%PDF-1.4 damaged"), "Alle Rechnungen", FIELDS)
    assert (rows(reading), codes(reading)) == (BOTH[:1], ["unread_pages"])


def test_sections_are_also_sought_in_the_covering_text(mail):
    assert ask(
        mail(as_html(FIRST), body="Bitte vertraulich behandeln."), 'Abschnitte mit "vertraulich"'
    ).records


@pytest.mark.parametrize(
    "header",
    [
        "Rechnung RE-1",
        "Rechnung\nBelegnummer: RE-1\nDatum: 03.03.2025",
        "Rechnung\nDatum: 04.03.2025\nSeite 2 von 2",
        "Rechnungsnummer: RE-1",
        "Ihre Bestellung: B-17",
    ],
)
def test_a_repeated_page_header_begins_no_new_document(header):
    assert len(split_parts(document(*FIRST, "\f", "Lindwerk GmbH", header, *FIRST[3:]))) == 1


def test_a_batch_is_split_where_kind_or_number_change():
    reminder = page("Lindwerk GmbH", "RE-1", 105, "2. Mahnung", "01.05.2025")
    credit = page("Talbrück AG", "GS-3", 20, "Gutschrift")
    doc = document(*FIRST, "\f", "Es gilt deutsches Recht.", "\f", *reminder, "\f", *SECOND, "\f", *credit)
    assert [part.head.kind for part in split_parts(doc)] == ["invoice", "reminder", "invoice", "credit_note"]
    assert rows(ask(doc, "Alle Rechnungen", "Rechnungsnummer")) == [["RE-1"], ["RE-2"], ["GS-3"]]
    assert rows(ask(doc, "Alle Mahnungen", "Betrag")) == [["105.00"]]


@pytest.mark.parametrize(
    ("head", "kind"),
    [
        ("Bestellung\nBestellnummer: B-1", "order"),
        ("PURCHASE ORDER\nInvoice to: Orbit Ltd", "order"),
        ("Bestellung: B-1\nRechnung Nr. 17", "invoice"),
        ("Order 4711\nInvoice number: 17", "invoice"),
        ("Rechnung 17\nLieferschein 99", "invoice"),
        ("Zahlungserinnerung\nRechnung Nr. 17 vom 01.02.2025", "reminder"),
        ("Second reminder\nInvoice number: 17", "reminder"),
        ("Rechnung 17\nBei einer Mahnung berechnen wir Gebühren.", "invoice"),
        ("Kontoauszug 3/2025", "statement"),
        ("Nachtrag Nr. 2 zum Mietvertrag", "amendment"),
        ("Angebot 12", "quotation"),
    ],
)
def test_the_kind_comes_from_title_and_labels(head, kind):
    assert identify(document("Lindwerk GmbH", head)).kind == kind


def test_orders_and_invoices_each_find_their_own_rows():
    order = document(*page("Lindwerk GmbH", "B-1", 100, "Bestellung"))
    for request in ("All invoices", "Alle Rechnungspositionen"):
        assert ask(order, request).skipped.code == "other_kind"
        assert ask(invoice(), request).records
    for request in ("All orders", "Alle Positionen der Bestellungen"):
        assert ask(invoice(), request).skipped.code == "other_kind"
        assert len(ask(order, request).records) == 1
    assert ask(order, "Alle Positionen").records
    assert ask(order, "Alle Rechnungen und Bestellungen").records


@pytest.mark.parametrize(
    ("terms", "due"),
    [
        ("Zahlbar innerhalb von 30 Tagen ohne Abzug.", "2025-02-02"),
        ("Zahlbar bis 13.01.2025 mit 2 % Skonto, bis 02.02.2025 ohne Abzug.", "2025-02-02"),
        ("Zahlbar bis 02.02.2025, bei Zahlung bis 13.01.2025 gewähren wir 2 % Skonto.", "2025-02-02"),
        ("Zahlungsbedingungen: 10 Tage 2 % Skonto 30 Tage netto", "2025-02-02"),
        ("Terms: 2% 10, Net 30", "2025-02-02"),
        ("Payment is due within 2 weeks. Interest is charged after 60 days.", "2025-01-17"),
        ("Der Betrag ist sofort fällig.", "2025-01-03"),
        ("Zahlbar bis 13.01.2025 mit 2 % Skonto.", None),
        ("Zahlbar 30 Tage nach Erhalt.", None),
        ("Lieferung innerhalb von 5 Tagen.", None),
    ],
)
def test_the_due_date_is_the_one_without_a_cash_discount(terms, due):
    assert rows(ask(invoice(terms), "Alle Rechnungen", "Fälligkeitsdatum")) == [[due]]


def test_a_tax_rate_as_a_column_gives_the_tax_at_that_rate():
    sums = (
        "Summe netto\t1.215,00\n19 % USt. auf 1.200,00\t228,00\n7 % USt. auf 15,00\t1,05\nEndbetrag\t1.444,05"
    )
    reading = ask(invoice(sums), "Alle Rechnungen", "USt 19 %,VAT 7%,MwSt 16 %")
    assert rows(reading) == [["228.00", "1.05", None]]
    assert reading.records[0].cells["USt 19 %"].additive
