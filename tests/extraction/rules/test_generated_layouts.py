"""Generated documents that each showed a kind of fault. `benchmarks.layouts` measures many more."""

import pytest

from benchmarks.business_documents import in_process
from benchmarks.layouts.__main__ import generate

PROVED = {
    "the line with its code opens a row whose figures stand below": (8852, 197),
    "a letterhead is no header": (1, 18),
    "a page's banner is no header": (1, 105),
    "the amount stands on a booking's last line": (1, 20),
    "the same in a column of credits": (2, 68),
    "the same in the first row, without a header": (2, 45),
    "a payee is called Total, and dates are printed once": (1, 28),
    "an undated credit and a dated debit": (1, 43),
    "sections side by side without headers": (1, 63),
    "a summary below sections side by side": (2, 195),
    "a long running balance without a header": (1, 93),
    "CR marks a credit balance": (1, 123),
    "D marks a debit balance": (2, 158),
    "a balance stands in an empty column": (1, 175),
    "a balance in the debit column is negative": (1, 103),
    "the next account's summary follows a total": (1, 138),
    "days without a year, a last point or a header": (3, 150),
    "spaces group the thousands of a signed balance": (2, 115),
    "a discount without a header": (1, 62),
    "a number in the only item's name ends where its header does": (6113, 117),
    "deductions in a column of their own": (1, 174),
    "a payslip's figures for the year": (1, 24),
    "earnings beside deductions": (1, 94),
}
READ = {
    "price lists side by side, each with a title": (1, 31),
    "a price list without a header": (1, 56),
    "order numbers name a catalogue's articles": (3, 126),
    "a page begins with a row whose price is on its last line": (1, 36),
}


@pytest.mark.parametrize("name", PROVED | READ)
def test_a_generated_layout_gives_its_rows(name, tmp_path):
    (result,) = in_process([generate(*(PROVED | READ)[name], tmp_path)])
    assert result.outcome == ("right and proved" if name in PROVED else "right and read"), result.notes


def test_lines_of_an_untitled_sheet_are_offered_as_an_orders_with_a_doubt(tmp_path):
    (result,) = in_process([generate(1, 107, tmp_path)])
    assert result.score.perfect
    assert result.notes == ["kind_unconfirmed {}"]


def test_a_single_item_below_the_letterhead_keeps_its_name(tmp_path):
    (result,) = in_process([generate(2027, 152, tmp_path)])
    assert result.score.perfect
