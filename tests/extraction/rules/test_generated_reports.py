"""Generated long reports with known answers. `benchmarks.long_reports` measures many more."""

import pytest

from benchmarks.long_reports import generate, read

PROVED = {
    "a heading says that its group is continued": (1, 0),
    "the total of a single row in a sheet, and a superseded section": (1, 3),
    "headings without a colon, under a title that names the records": (1, 8),
    "the column's name is also the header of a summary": (1, 11),
    "detail lines within a cell, and a customer for each group": (1, 14),
    "a cost centre is no amount": (1, 26),
    "a group's count stands at the top of a page": (1, 27),
    "a summary adds up to the total too": (1, 29),
    "a space groups the thousands at the edge of a header": (1, 32),
    "a customer is printed once": (1, 34),
    "a detail's label is also a word for an amount": (2, 10),
    "a page without a header opens with a wrapped row": (2, 45),
    "a journal's column is named like a bill": (3, 66),
}


@pytest.mark.parametrize("name", PROVED)
def test_a_generated_report_gives_exactly_its_rows(name, tmp_path):
    result = read(*generate(*PROVED[name], tmp_path))
    assert result.outcome == "right and proved", result.notes


@pytest.mark.parametrize("number", range(10))
def test_a_generated_report_is_right_or_to_review(number, tmp_path):
    result = read(*generate(17, number, tmp_path, records=45))
    assert result.score.perfect or result.check == "review"


def test_a_row_of_a_summary_is_not_taken_for_the_total(tmp_path):
    assert read(*generate(8102, 46, tmp_path, records=60)).outcome == "right and proved"


@pytest.mark.parametrize("number", [15, 37])
def test_the_total_of_a_group_of_several_pages_is_no_record(number, tmp_path):
    assert read(*generate(9417, number, tmp_path)).outcome == "right and proved"


def test_a_count_under_the_last_row_is_no_part_of_it(tmp_path):
    assert read(*generate(8103, 66, tmp_path, records=90)).score.perfect


@pytest.mark.parametrize(
    ("seed", "number"),
    [
        pytest.param(8101, 0, id="the count of a group of one row"),
        pytest.param(8101, 10, id="the only group's heading follows a summary"),
        pytest.param(8101, 5, id="the only group's heading has no colon"),
        pytest.param(8102, 60, id="the only group's heading is a row"),
        pytest.param(8102, 80, id="the only group is one of priced items"),
        pytest.param(8101, 16, id="a journal lists the receipts that are asked for"),
        pytest.param(8102, 56, id="such a journal has a column in its headings"),
    ],
)
def test_a_short_report_gives_exactly_its_rows(seed, number, tmp_path):
    assert read(*generate(seed, number, tmp_path, records=60)).score.perfect
