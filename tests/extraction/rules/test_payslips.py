"""Earnings and deductions, and what proves them."""

import pytest

from extraction.checks.verdict import verdict_of
from tests.extraction.rules.documents import ask, codes, document, rows

EARNINGS = [["Salary", "3000.00"], ["Bonus", "200.00"]]
DEDUCTIONS = [["Income tax", "500.00"], ["Pension", "100.00"]]


def payslip(pension="100.00", net="2,600.00"):
    return document(
        "# Payslip",
        ["Earnings;Current;YTD", "Salary;3,000.00;9,000.00", "Bonus;200.00;200.00"],
        "Gross pay\t3,200.00",
        ["Deductions;Current;YTD", "Income tax;500.00;1,500.00", f"Pension;{pension};300.00"],
        f"Total deductions\t600.00\nNet pay\t{net}",
    )


@pytest.mark.parametrize(
    ("noun", "expected"),
    [("earnings", EARNINGS), ("deductions", DEDUCTIONS), ("earnings and deductions", EARNINGS + DEDUCTIONS)],
)
def test_the_request_chooses_the_side_and_its_sum_proves_it(noun, expected):
    reading = ask(payslip(), f"All {noun}", "Description,Amount")
    assert rows(reading) == expected
    assert {record.match for record in reading.records} == {"yes"}
    assert verdict_of(reading).check == "proved"


@pytest.mark.parametrize("fault", [{"pension": "110.00"}, {"net": "2,500.00"}])
def test_items_that_miss_their_sum_or_the_net_pay_are_reported(fault):
    assert "totals_differ" in codes(
        ask(payslip(**fault), "All earnings and deductions", "Description,Amount")
    )
