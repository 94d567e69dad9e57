"""What an invoice says on its payment, which matching needs whatever a table's columns are."""

from pathlib import Path

import pytest

from extraction.plan import Column, Plan
from extraction.rules.column_values import identify
from extraction.rules.part_readings import read_in_parts
from extraction.rules.reader import read_document
from parsing.formats.registry import read_file
from tests.extraction.rules.documents import ask, document

QUARTER = Path(__file__).parents[2] / "tables" / "quarter-end"


def parsed(path):
    return read_file(str(QUARTER / path), Path(path).name)


def test_a_final_invoice_asks_for_less_than_its_total():
    billing = identify(parsed("rechnungen/2026-12/weiss_schluss.pdf")).billing
    assert (billing.total, billing.due, billing.iban) == (
        "13566.00",
        "7616.00",
        "DE75 5121 0800 1245 1261 99",
    )
    assert (billing.deduction.numbers, billing.deduction.remaining) == (["A-310"], ["7616.00"])


@pytest.mark.parametrize(
    ("head", "corrects"),
    [
        ("Rechnungskorrektur\n\nBelegnummer: GS-7\n\nZu Rechnung: RE-1041", "RE-1041"),
        ("Gutschrift Nr. GS-7\n\nRechnungsnummer: RE 2026 1041", "RE 2026 1041"),
        ("Gutschrift Nr. GS-7\n\nWir korrigieren unsere Rechnung Nr. 88213 vom 01.02.2026.", "88213"),
        ("Credit note\n\nCredit note no: CN-3\n\nOriginal invoice: INV-19", "INV-19"),
        ("Gutschrift Nr. GS-7\n\nZur Rechnung vom 01.02.2026", None),
        ("Rechnung Nr. 12\n\nSiehe Rechnung 11", None),
    ],
)
def test_a_credit_note_names_the_invoice_that_it_corrects(head, corrects):
    assert identify(document("Lindwerk GmbH", head)).billing.corrects == corrects


@pytest.mark.parametrize(
    ("terms", "rate", "until"),
    [
        ("Zahlbar bis 25.10.2026 mit 2 % Skonto, bis 14.11.2026 ohne Abzug.", "2", "2026-10-25"),
        ("Zahlung: 10 Tage 2,5 % Skonto 30 Tage netto", "2.5", "2026-10-25"),
        ("Zahlung: 30 Tage netto oder 3% Skonto innerhalb von 14 Tagen", "3", "2026-10-29"),
        ("Terms: 2/10, net 30", "2", "2026-10-25"),
        ("Bei Zahlung innerhalb von 8 Tagen nach Erhalt gewähren wir 2 % Skonto.", "2", None),
        ("Zahlbar innerhalb von 30 Tagen ohne Abzug.", "0", None),
        ("Zahlbar ohne Skonto bis 14.11.2026. Verzugszinsen 9 % bei später Zahlung.", "0", None),
        ("Fällig am: 03.11.2026", None, None),
    ],
)
def test_the_cash_discount_and_its_last_day(terms, rate, until):
    billing = identify(document("Rechnung Nr. 12", "Rechnungsdatum: 15.10.2026", terms)).billing
    assert (billing.discount, billing.discount_until) == (rate, until)


@pytest.mark.parametrize("path", ["contracts/Nimbus_Amendment_1_2025.pdf", "bank/umsaetze_q4.csv"])
def test_an_amendment_and_a_banks_export_are_no_invoices(path):
    plan = Plan(unit="document", record="Rechnung", columns=[Column(name="Bruttobetrag", type="number")])
    assert read_in_parts(parsed(path), plan, read_document).skipped.code == "other_kind"


def test_a_list_of_invoices_does_not_pass_for_its_first_one():
    listed = ["Invoice number;Vendor;Total", "A-1;Acme Ltd;1.00", "A-2;Brill Ltd;2.00"]
    reading = ask(document(listed), "List all rows with Invoice number and Total")
    assert (len(reading.records), reading.identity.number, reading.identity.billing) == (2, None, None)
