"""Contracts, lists and statements, asked in one go with invoices."""

import pytest

from extraction.rules.column_values import identify
from tests.extraction.rules.documents import ask, document, invoice, rows

CONTRACT = document(
    "# Wartungsvertrag",
    "Der Vertrag beginnt am 01.04.2025.",
    "Die Kündigungsfrist beträgt drei Monate.",
    "# Haftung",
    "Die Haftung ist beschränkt.",
    "Stuttgart, den 12.03.2025",
)
AGREEMENT = document(
    "# Supply Agreement",
    'This Agreement is made as of June 3, 2024 (the "Effective Date").',
    "# 2. Term",
    "Either party may terminate on notice.",
)
STAFF = document(["Name;Abteilung;Gehalt", "Roth;Vertrieb;54.000 €", "Lang;IT;48.000 €"])


def test_the_day_on_which_a_contract_begins_is_not_its_date():
    assert identify(CONTRACT).date == "2025-03-12"


def test_a_contracts_column_takes_the_sentence_or_the_date_that_bears_its_name():
    assert rows(ask(CONTRACT, "Alle Verträge", "Kündigungsfrist")) == [
        ["Die Kündigungsfrist beträgt drei Monate."]
    ]
    assert rows(ask(AGREEMENT, "All contracts", "Effective date")) == [["2024-06-03"]]


def test_a_contract_that_may_hold_a_clause_in_other_words_stays_uncertain():
    reading = ask(CONTRACT, "Welche Verträge enthalten eine Haftungsbeschränkung?")
    assert [record.match for record in reading.records] == ["uncertain"]


def test_the_last_word_of_a_wrapped_sentence_is_no_title():
    wrapped = ["Der Lieferant liefert innerhalb von drei Werktagen nach der", "Bestellung."]
    assert identify(document("# Liefervertrag über Bürobedarf", *wrapped)).kind == "contract"
    assert identify(document("Bestellung.", *wrapped)).kind == "order"


def test_the_prices_of_a_menu_are_no_bookings():
    menu = ["Tag;Gericht;Betrag", "Montag;Linsen;5,20 EUR", "Dienstag;Forelle;6,90 EUR"]
    columns = "Buchungstag,Empfänger,IBAN,Betrag"
    reading = ask(document("# Speiseplan", menu), "Alle Buchungen", columns)
    assert (reading.records, reading.skipped.code) == ([], "no_bookings")
    assert len(ask(document("Alter Kontostand", menu), "Alle Buchungen", columns).records) == 2


def test_a_noun_finds_its_verb():
    assert rows(ask(AGREEMENT, "All clauses about termination", "Heading")) == [["Term"]]


@pytest.mark.parametrize(
    ("request_", "columns"),
    [("Alle Mitarbeiter", "Name,Gehalt"), ("Alle Buchungen", "Konto,Kennwort,Betrag")],
)
def test_an_invoice_gives_no_rows_of_another_table(request_, columns):
    assert ask(invoice(), request_, columns).records == []


def test_any_tables_rows_can_be_compared_and_matched_by_header_and_value():
    assert rows(ask(STAFF, "Alle Mitarbeiter mit Gehalt über 50.000")) == [["Roth", "54000"]]
    reading = ask(STAFF, "Alle Mitarbeiter der Abteilung IT", "Name,Gehalt")
    assert [record.match for record in reading.records] == ["uncertain", "yes"]


def test_dated_payments_and_taxes_are_entries_of_a_statement():
    entries = [
        "03.03.2025;Miete;-900,00",
        "07.03.2025;Umsatzsteuer;-500,00",
        "09.03.2025;Kartenzahlung;-42,00",
    ]
    reading = ask(document(["Buchungstag;Verwendungszweck;Betrag", *entries]), "Alle Buchungen")
    assert [row[1] for row in rows(reading)] == ["Miete", "Umsatzsteuer", "Kartenzahlung"]


def test_a_column_called_invoice_holds_its_number():
    assert rows(ask(invoice(), "Alle Positionen", "Bezeichnung,Rechnung"))[0] == [
        "Monitor 27 Zoll",
        "RE-2025-17",
    ]
