"""Loss runs, pay stubs, forms, utility bills and till receipts, all invented."""

import pytest

from extraction.checks.verdict import verdict_of
from extraction.planning.rule_planner import plan_request
from parsing.formats.pdf.fragments import with_ligatures_joined
from parsing.layout.geometry import Token
from parsing.layout.kinds import row_kinds
from tests.extraction.rules.documents import ask, codes, document, rows


def check(reading):
    return verdict_of(reading).check


def receipt(closing):
    doc = document("CORNER SHOP\nRECEIPT 17\n03/04/2025", f"TEA\t12.00\nRICE\t30.33\n{closing}")
    return ask(doc, "All receipts", "Total")


@pytest.mark.parametrize(
    ("closing", "total"),
    [
        ("TOTAL INCL GST\t42.33\nROUNDING ADJUSTMENT\t.02\nROUNDING\t42.35", "42.35"),
        ("GRAND TOTAL\t42.33\nROUNDING ADJUSTMENT\t0.02\nNET TOTAL\t42.35", "42.35"),
        ("SUB TOTAL\t42.33\nGST 6%\t2.54\nROUNDING ADJ\t-0.02\n44.85", "44.85"),
        ("SUB TOTAL\t42.33\nGST 6%\t2.54\nTO\t44.87", "44.87"),
        ("AMT PAID INCL GST\t42.33\nAMT PAID EXCL GST\t39.93\nTOTAL\t39.93\t2.40", "42.33"),
        ("TOTAL\t42.33\nCASH\t20.00\nVISA\t22.33", "42.33"),
        ("TOTAL\t42.33\nCASH\t50.00", "42.33"),
    ],
)
def test_the_total_of_a_receipt_is_the_sum_that_its_arithmetic_ends_in(closing, total):
    reading = receipt(closing)
    assert (rows(reading), codes(reading)) == ([[total]], [])


@pytest.mark.parametrize("closing", ["TOTAL\t50.00\nCASH\t7.67", "TOTAL\t24.33\nCASH\t50.00\nCHANGE\t7.67"])
def test_a_total_that_the_payment_contradicts_is_to_review(closing):
    assert codes(receipt(closing)) == ["payment_differs"]


def test_charges_that_are_only_a_part_of_the_bill_are_to_review():
    doc = document(
        ["Description;Amount", "Meter rent;12.00", "Supply;88.50"],
        "Total delivery\t100.50",
        "Total amount due\t412.75",
    )
    reading = ask(doc, "All charges", "Description,Amount")
    assert (len(reading.records), codes(reading)) == (2, ["totals_differ"])


def test_a_record_of_several_lines_that_was_read_as_several_is_to_review():
    lines = ["4711;Ann Roe;10.00", "Closed;Roofer;20.00", "4712;Bo Lund;5.00", "Open;Driver;7.00"]
    reading = ask(document(["Claim number;Claimant;Paid", *lines]), "All claims", "Claim number,Claimant")
    assert codes(reading) == ["odd_values"]


def test_a_column_that_is_printed_and_was_not_read_is_to_review_and_one_that_is_not_printed_is_not():
    doc = document("Adjuster\tRegion\tOffice", ["Claimant;Cause", "Ann Roe;Fall", "Bo Lund;Cut"], "Examiner")
    assert check(ask(doc, "All claims", "Claimant,Cause,Examiner")) == "review"
    assert check(ask(doc, "All claims", "Claimant,Cause,Lawyer")) == "read"


def test_claims_come_from_the_table_of_claimants_and_not_from_the_summary_that_counts_them():
    doc = document(
        [
            "Policy;Claim status;# of claims;Net incurred",
            "P-1;None;0;$0.00",
            "P-2;Closed;2;$700.00",
            "P-3;;0;$0.00",
        ],
        "Details",
        ["Claimant;Cause;Net incurred", "Ann Roe;Fall;$450.00", "Bo Lund;Cut;$250.00"],
    )
    reading = ask(doc, "All claims", "Claimant,Net incurred")
    assert rows(reading) == [["Ann Roe", "450.00"], ["Bo Lund", "250.00"]]


def test_amounts_under_an_unknown_name_must_add_up_too():
    def read(first):
        table = ["Item;Current;Amount", f"Dental;{first};3.00", "Vision;$2.25;4.00"]
        return ask(
            document(table, "Total current\t$3.75\nTotal\t7.00"), "All benefits", "Item,Current,Amount"
        )

    assert check(read("$1.50")) == "proved"
    assert check(read("$9.50")) != "proved"


def test_the_other_titled_tables_of_a_pay_stub_are_not_missing_from_the_one_asked_for():
    header = "Description;Current;Year to date"
    doc = document(
        "Employee deductions",
        [header, "Dental;$1.50;$3.00", "Vision;$2.25;$4.50"],
        "Employer contributions",
        [header, "Pension;$40.00;$80.00", "Medical;$60.00;$120.00"],
    )
    reading = ask(doc, "All deductions", "Description,Current")
    assert ([row[0] for row in rows(reading)], codes(reading)) == (["Dental", "Vision"], [])


def test_a_heading_over_a_table_is_no_value_of_the_document():
    doc = document("Employee\nAnn Roe", "# Employee earnings", ["Kind;Current", "Regular;$900.00"])
    assert rows(ask(doc, "All documents", "Employee")) == [["Ann Roe"]]


def test_the_number_of_the_next_box_on_a_form_is_no_value():
    doc = document("1a\tName of fund\t1b\tFund code")
    assert rows(ask(doc, "All documents", "Name of fund")) == [[None]]


def test_the_seller_is_the_company_whose_own_address_is_printed():
    doc = document(
        "Invoice 88\nMarch 2, 2025\nPage 1\nCopy 1\nDesk 4",
        "Fabrik Corporation\tNORDLICHT DE\nMain Road 2\tHofweg 1",
        "Total\t10.00",
        "info@nordlicht.example",
    )
    assert rows(ask(doc, "All invoices", "Seller")) == [["NORDLICHT DE"]]


def test_a_footer_that_counts_the_rows_is_none_of_them():
    doc = document(["Policy;Insured;Agent", "P-1;Roe;Lund", "P-2;Kay;Lund", "Total of losses:;1;"])
    assert rows(ask(doc, "All policies", "Policy,Insured")) == [["P-1", "Roe"], ["P-2", "Kay"]]


def test_a_column_before_a_period_keeps_its_whole_name():
    plan = plan_request("contracts with start date and end date from 2025")
    assert [column.name for column in plan.columns] == ["start date", "end date"]
    assert [(one.subject, one.values) for one in plan.document_conditions] == [("end date", ["2025"])]


def test_pay_stubs_are_no_purchases():
    plan = plan_request("All pay stubs", columns=["Employee", "Net pay"])
    assert (plan.record, plan.row_conditions, plan.columns[1].type) == ("pay stubs", [], "number")


def test_a_ligature_that_is_drawn_last_joins_only_the_letters_that_it_touches():
    places = [("Con", 0, 18), ("rm", 24, 36), ("the", 39, 54), ("le", 63, 72), ("fi", 18, 24), ("fi", 57, 63)]
    tokens = [Token(text, left, 0, right, 10, False, 1, None) for text, left, right in places]
    assert [token.text for token in with_ligatures_joined(tokens)] == ["Confirm", "the", "file"]


def test_a_total_of_hours_does_not_turn_the_earnings_below_it_into_totals():
    table = [
        ["Regular", "$20.00", "40.0", "$800.00", "$4,000.00"],
        ["Total hours worked", "", "40.0", "", ""],
        ["Holidays", "", "", "", "$160.00"],
        ["Bonus", "", "", "$0.00", "$300.00"],
        ["Gross earnings", "", "", "$800.00", "$4,460.00"],
    ]
    kinds = row_kinds(["Description", "Rate", "Hours", "Current", "Year to date"], table)
    assert kinds == ["data", "total", "data", "data", "total"]


def test_a_pay_stubs_deductions_are_neither_the_employers_taxes_nor_its_summary():
    doc = document(
        "Earnings statement",
        "Taxes withheld",
        ["Description;Current", "Income tax;90.00", "Medicare;10.00"],
        "Employer taxes",
        ["Description;Current", "Medicare;10.00", "Unemployment;4.00"],
        "Other deductions",
        ["Description;Current", "Dental;5.00"],
        "Summary",
        ["Description;Current", "Gross pay;900.00", "Taxes;100.00", "Net pay;795.00"],
    )
    taxes = [["Income tax", "90.00"], ["Medicare", "10.00"]]
    reading = ask(doc, "All deductions", "Description,Amount")
    assert (rows(reading), codes(reading)) == ([*taxes, ["Dental", "5.00"]], [])
    for request in ("All taxes", "All employee taxes"):
        assert rows(ask(doc, request, "Description,Amount")) == taxes


def test_the_balances_of_several_accounts_are_no_running_balance():
    table = ["Account;Fee;Balance", "Savings;1.00;900.00", "Brokerage;2.00;5,000.00", "Cash;3.00;70.00"]
    reading = ask(document(table), "All accounts", "Account,Balance")
    assert (len(reading.records), codes(reading)) == (3, [])


def test_earnings_of_earlier_periods_are_rows_where_the_years_figure_is_asked_for():
    table = ["Earnings;Current;Year to date", "Regular;800.00;4,000.00", "Holidays;;160.00"]
    doc = document("Earnings statement", table, "Deductions\t0.00\nNet pay\t800.00")
    assert [row[0] for row in rows(ask(doc, "All earnings", "Description,Year to date"))] == [
        "Regular",
        "Holidays",
    ]


def test_an_identifier_that_wraps_under_its_label_is_to_review():
    table = ["Claimant;Cause", "Ann Roe;Fall", "Bo Lund;Cut"]
    for label, expected in (
        ("Claim #:\t20 AB\tStatus:\tOpen\n000123", "review"),
        ("Claim #:\t20 AB 7", "read"),
    ):
        assert check(ask(document(label, table), "All claims", "Claim number,Claimant,Cause")) == expected
