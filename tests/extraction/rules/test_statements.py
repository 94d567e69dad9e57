"""Bank and card statements: signs, years, several accounts, and balances that are no entries."""

import pytest

from extraction.checks.verdict import verdict_of
from parsing.formats.registry import read_file
from tests.extraction.rules.documents import ask, codes, document, invoice, rows

HEAD = "Kontoauszug 1/2026 vom 20.12.2025 bis 06.01.2026"
OPENING, CLOSING = "Alter Kontostand\t1.000,00", "Neuer Kontostand\t1.140,10"
ENTRIES = [
    ["2025-12-27", "Miete", "-450.00"],
    ["2025-12-30", "Weber KG", "600.00"],
    ["2026-01-02", "Entgelt", "-9.90"],
]


def entries(*parts, columns="Datum,Beschreibung,Betrag", request="Alle Buchungen"):
    return ask(document(*parts), request, columns)


@pytest.mark.parametrize(
    "table",
    [
        "Datum;Text;Soll;Haben|27.12.;Miete;450,00;|30.12.;Weber KG;;600,00|02.01.;Entgelt;9,90;",
        "Datum;Text;Eingang;Ausgang|27.12.;Miete;0,00;-450,00|"
        "30.12.;Weber KG;600,00;0,00|02.01.;Entgelt;0,00;-9,90",
        "Datum;Text;Umsatz|27.12.;Miete;450,00 S|30.12.;Weber KG;600,00 H|02.01.;Entgelt;9,90 S",
        "Datum;Text;Umsatz|27.12.;Miete;450,00-|30.12.;Weber KG;600,00+|02.01.;Entgelt;9,90-",
        "Datum;Text;Betrag|27.12.;Miete;450,00 DR|30.12.;Weber KG;600,00 CR|02.01.;Entgelt;9,90 DR",
        "Datum;Text;Betrag|27.12.;Miete;450,00|30.12.;Weber KG;600,00 CR|02.01.;Entgelt;9,90",
        "Datum;Text;Betrag;Soll/Haben|27.12.;Miete;450,00;Soll|"
        "30.12.;Weber KG;600,00;Haben|02.01.;Entgelt;9,90;Soll",
        "Wert;Buchung;Vorgang;Betrag|28.12.;27.12.;Miete;-450,00|"
        "31.12.;30.12.;Weber KG;600,00|02.01.;02.01.;Entgelt;-9,90",
        "Datum;Text;Betrag;Saldo|27.12.;Miete;450,00;550,00|"
        "30.12.;Weber KG;600,00;1.150,00|02.01.;Entgelt;9,90;1.140,10",
        ";;;|27.12.;Miete;;450,00|30.12.;Weber KG;600,00;|02.01.;Entgelt;;9,90",
        ";;;|27 Dez;Miete;-450,00;550,00|30 Dez;Weber KG;600,00;1.150,00|2 Jan;Entgelt;-9,90;1.140,10",
    ],
)
def test_money_that_leaves_is_negative_and_days_get_the_periods_years(table):
    reading = entries(HEAD, OPENING, table.split("|"), CLOSING)
    assert (rows(reading), verdict_of(reading).check) == (ENTRIES, "proved")


def test_a_statement_without_a_table_is_read_line_by_line():
    text = "27.12. 28.12. Miete 450,00 S\n30.12. 30.12. Weber KG 600,00 H\n02.01. 02.01. Entgelt 9,90 S"
    reading = entries(HEAD, OPENING, text, CLOSING)
    assert (rows(reading), verdict_of(reading).check) == (ENTRIES, "proved")


def test_a_sections_heading_gives_the_sign():
    header = "Date;Description;Amount"
    reading = entries(
        "Checking account statement, March 1, 2026 through March 31, 2026",
        "Beginning balance\t$100.00\nEnding balance\t$545.00",
        "Deposits and other credits",
        [header, "03/04;Payroll;500.00"],
        "Withdrawals and other debits",
        [header, "03/05;Total Energies;40.00", "03/16;Balance transfer fee;15.00"],
        "Daily balances",
        ["Date;Amount", "03/04;600.00", "03/05;560.00"],
    )
    assert rows(reading) == [
        ["2026-03-04", "Payroll", "500.00"],
        ["2026-03-05", "Total Energies", "-40.00"],
        ["2026-03-16", "Balance transfer fee", "-15.00"],
    ]


def test_a_card_statement_keeps_the_signs_that_it_prints():
    header = "Date;Description;Amount"
    reading = entries(
        "Credit card statement\nClosing date: January 5, 2026",
        "Previous balance\t$200.00\nNew balance\t$75.00",
        "Payments and credits",
        [header, "12/15;Payment, thank you;-200.00"],
        "Purchases",
        [header, "12/29;Books;30.00", "01/02;Fuel;45.00"],
    )
    assert [(day, amount) for day, _, amount in rows(reading)] == [
        ("2025-12-15", "-200.00"),
        ("2025-12-29", "30.00"),
        ("2026-01-02", "45.00"),
    ]


def test_balances_are_no_entries_and_a_days_date_is_printed_once():
    table = [
        "Date;Details;Paid out;Paid in;Balance",
        "1 Mar;Balance brought forward;;;100.00",
        "2 Mar;Grocer;10.00;;",
        ";Chemist;5.00;;85.00",
        "9 Mar;Salary;;900.00;985.00",
        "31 Mar;Closing balance;;985.00;",
    ]
    reading = entries("Bank statement 1 March 2026 to 31 March 2026", table, columns="Date,Amount,Balance")
    assert rows(reading) == [
        ["2026-03-02", "-10.00", None],
        ["2026-03-02", "-5.00", "85.00"],
        ["2026-03-09", "900.00", "985.00"],
    ]


def test_each_entry_has_its_own_account():
    header = "Datum;Text;Betrag"
    reading = entries(
        HEAD,
        "IBAN: DE02 1203 0000 0000 2020 51",
        [header, "27.12.;Miete;-450,00"],
        "IBAN: DE02 5001 0517 0137 0750 30",
        [header, "30.12.;Zinsen;1,20", "31.12.;Steuer;-0,30"],
        columns="IBAN,Betrag",
    )
    assert [(iban[-7:], amount) for iban, amount in rows(reading)] == [
        ("2020 51", "-450.00"),
        ("0750 30", "1.20"),
        ("0750 30", "-0.30"),
    ]


def test_checks_that_are_listed_twice_count_once_and_can_be_asked_for():
    parts = (
        "Bank statement, July 1, 2026 to July 31, 2026",
        [
            "Date;Description;Deposits;Withdrawals",
            "7/14;Payroll;900.00;",
            "7/20;Check 11;;39.00",
            "7/21;Check 12;;8.00",
        ],
        "Checks paid",
        ["Number;Date;Amount;Number;Date;Amount", "11;7/20;39.00;12;7/21;8.00"],
    )
    assert rows(entries(*parts, columns="Amount", request="All transactions")) == [
        ["900.00"],
        ["-39.00"],
        ["-8.00"],
    ]
    assert rows(entries(*parts, columns="Number,Amount", request="All checks")) == [
        ["11", "-39.00"],
        ["12", "-8.00"],
    ]


def test_sides_that_nothing_tells_apart_are_shown_as_a_guess():
    reading = entries(HEAD, [";;;", "27.12.;Miete;450,00;", "30.12.;Weber KG;;600,00"])
    assert "column_guessed" in codes(reading)
    assert {record.match for record in reading.records} == {"uncertain"}


def test_a_period_in_an_entrys_text_gives_no_year():
    table = ["Datum;Text;Betrag", "28.12.;Police 01.01.2024 - 31.12.2024;-80,00", "02.01.;Zinsen;1,00"]
    assert rows(entries("Kontoauszug\nDatum: 05.01.2026", table, columns="Datum")) == [
        ["2025-12-28"],
        ["2026-01-02"],
    ]


def test_a_day_whose_year_nothing_tells_stays_empty_and_is_to_review():
    reading = entries("Kontoauszug", ["Datum;Text;Betrag", "28.12.;Miete;-80,00", "02.01.;Zinsen;1,00"])
    assert ([row[0] for row in rows(reading)], verdict_of(reading).check) == ([None, None], "review")


def test_an_export_gives_payee_and_purpose_as_one_text(tmp_path):
    (tmp_path / "a.csv").write_text(
        "Buchungstag;Valuta;Empfänger;IBAN;Verwendungszweck;Umsatz;Währung\n"
        "02.01.26;03.01.26;Stadtwerke;DE02120300000000202051;Abschlag Januar;-80;EUR\n"
        "05.01.26;05.01.26;Weber KG;DE02500105170137075030;RE-17;1200,5;EUR\n"
    )
    doc = read_file(str(tmp_path / "a.csv"), "a.csv")
    assert rows(ask(doc, "Alle Umsätze")) == [
        ["2026-01-02", "Stadtwerke Abschlag Januar", "-80"],
        ["2026-01-05", "Weber KG RE-17", "1200.5"],
    ]
    assert rows(ask(doc, "Alle Umsätze", "Wertstellung,Empfänger,Verwendungszweck,IBAN"))[0] == [
        "2026-01-03",
        "Stadtwerke",
        "Abschlag Januar",
        "DE02120300000000202051",
    ]


def test_an_invoices_lines_are_no_transactions():
    assert ask(invoice(), "All transactions", "Date,Description,Amount").records == []


@pytest.mark.parametrize(
    ("request_", "texts"),
    [
        ("Alle Umsätze im Dezember 2025", ["Miete", "Weber KG"]),
        ("Alle Buchungen 2026", ["Entgelt"]),
        ("Alle Buchungen von Weber KG", ["Weber KG"]),
    ],
)
def test_a_date_or_a_party_is_that_of_the_entry_and_not_of_the_statement(request_, texts):
    table = ["Datum;Text;Betrag", "27.12.;Miete;-450,00", "30.12.;Weber KG;600,00", "02.01.;Entgelt;-9,90"]
    assert rows(entries(HEAD, table, columns="Text", request=request_)) == [[text] for text in texts]
