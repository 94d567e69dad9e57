"""What lies in a folder of invoices, which date is a bill's own, and when its row is proved."""

from pathlib import Path

import pytest

from benchmarks.scoring import plan_of, read_files, values_of
from tables.columns.templates import shipped_templates

QUARTER = Path(__file__).parents[2] / "tables" / "quarter-end"
SUMS = "\n\nNettobetrag 800,00 EUR\nUmsatzsteuer 19 % 152,00 EUR\nGesamtbetrag 952,00 EUR\n"


def read(tmp_path, text, columns=("Date", "Total")):
    (path := tmp_path / "a.txt").write_text(text, encoding="utf-8")
    table = read_files({"a": path}, plan_of("All invoices", columns))
    return table["documents"][0], values_of(table, "a")


@pytest.mark.parametrize(
    "head",
    [
        "Nordstern Versicherung AG\n\nVersicherungsschein\n\nDatum: 12.01.2026",
        "Nachtrag zum Versicherungsschein Nr. 4471",
        "Harbour Mutual Ltd\n\nCommercial Property Policy Schedule\n\nPayable on receipt of our invoice.",
        "Certificate of Insurance",
        "Talwerk GmbH\n\nGehaltsabrechnung März 2026",
    ],
)
def test_a_policy_or_a_payslip_is_no_invoice(tmp_path, head):
    document, rows = read(tmp_path, head + SUMS)
    assert (document["status"], rows) == ("skipped", [])


@pytest.mark.parametrize(
    "head",
    [
        "Versicherungsschein Nr. 4471\n\nBeitragsrechnung",
        "Versicherungsschein und Beitragsrechnung",
        "Invoice for insurance policy 4471",
        "Lohnabrechnung März\n\nRechnungsnummer: 2026-55",
        "Nordstern AG\n\nVersicherungsschein: 4471\nBitte überweisen Sie den Beitrag.",
        "Kiosk Lenz\n\nTravel insurance policy  800,00 EUR",
    ],
)
def test_a_bill_may_name_a_policy(tmp_path, head):
    assert [row[1] for row in read(tmp_path, head + SUMS)[1]] == ["952.00"]


@pytest.mark.parametrize(
    "head",
    [
        "Credit note CN-88\n\nDate: 06.03.2026\nOriginal invoice: INV-7710 dated 02.02.2026",
        "Gutschrift GS-7\n\nRechnungsnummer: 7710\nRechnungsdatum: 02.02.2026\nDatum: 06.03.2026",
        "Schlussrechnung S-3\n\nDatum: 06.03.2026\n\nAbschlagsrechnung A-1 vom 02.02.2026",
        "Gutschrift GS-7\n\nRechnungsdatum: 06.03.2026\n\n02.02.2026",
    ],
)
def test_the_date_of_a_cited_invoice_is_not_the_documents(tmp_path, head):
    assert read(tmp_path, head + SUMS)[1][0][0] == "2026-03-06"


def test_a_column_that_an_invoice_does_not_print_leaves_it_proved():
    files = {path.name: path for path in QUARTER.glob("rechnungen/*/*.pdf")}
    table = read_files(files, shipped_templates("en")["invoices"].plan)
    assert [one["check"] for one in table["documents"] if one["status"] == "rows"] == ["proved"] * 7


@pytest.mark.parametrize(("line", "check"), [("", "proved"), ("Bestellnummer: folgt per Mail", "read")])
def test_a_label_whose_value_was_not_read_stands_against_the_proof(tmp_path, line, check):
    document, rows = read(tmp_path, f"Rechnung 17\n\n{line}{SUMS}", ["Total", "Order number"])
    assert (rows, document["check"]) == ([["952.00", None]], check)


@pytest.mark.parametrize(
    ("sums", "total"),
    [
        (
            "Net total 142.00\nVAT 0% 0.00\nTotal EUR\t\t142.00\nFor information: total in USD 153.36",
            "142.00",
        ),
        ("Total: £100.00\nTotal in euro: €117.00", "100.00"),
        ("Total: USD 100.00\nGrand total: EUR 920.00", "920.00"),
    ],
)
def test_a_total_that_is_given_again_in_another_currency_is_not_the_total(tmp_path, sums, total):
    assert read(tmp_path, f"Invoice 17\n\n{sums}\n")[1][0][1] == total


@pytest.mark.parametrize(
    ("head", "check"),
    [
        ("Pro forma invoice 17", "review"),
        ("Proformarechnung 17", "review"),
        ("Rechnung 17\n\nZur Proformarechnung 12", "proved"),
    ],
)
def test_a_pro_forma_invoice_is_to_review(tmp_path, head, check):
    assert read(tmp_path, head + SUMS, ["Total"])[0]["check"] == check
