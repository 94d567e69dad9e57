import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extraction.llm.arithmetic import calculate
from extraction.llm.replies import as_ranges, numbers_in
from parsing.values.number_words import numbers_in_words


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("2020-02-29 + 1 year", "2021-02-28"),
        ("2024-01-31 + 1 month", "2024-02-29"),
        ("2024-01-31 + 30 days", "2024-03-01"),
        ("2025-12-31 - 3 months", "2025-09-30"),
        ("2025-02-10 + 2 weeks, end of quarter", "2025-03-31"),
        ("2021-03-15 + 18 months, end of year", "2022-12-31"),
        ("200.00 * 19%", "38.00"),
        ("119.00 / (1 + 19%)", "100.00"),
        ("10 / 3", "3.33"),
        ("2 + 3 * -4", "-10"),
    ],
)
def test_formulas_are_worked_out_exactly(formula, value):
    assert str(calculate(formula).value) == value


@pytest.mark.parametrize(
    "formula", ["", "1 / 0", "2021-02-30", "2021-01-01 + 2 moons", "2021-01-01 - 5", "nan", "(1", "{x} + 1"]
)
def test_what_is_no_formula_gives_nothing(formula):
    assert calculate(formula) is None


@settings(derandomize=True, max_examples=200)
@given(
    st.lists(st.sampled_from([*"()+-*/%", "9999-12-31", "99999", "0", "1.5", "years", "9" * 40]), max_size=9)
)
def test_no_formula_raises(parts):
    result = calculate(" ".join(parts))
    assert result is None or result.dates or result.numbers


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("thirty-six months", 36),
        ("the third anniversary", 3),
        ("vierundzwanzig Monate", 24),
        ("zweijährige", 2),
        ("one hundred and eighty days", 180),
    ],
)
def test_spelled_out_numbers_are_read(text, number):
    assert number in numbers_in_words(text)


@settings(derandomize=True, max_examples=50)
@given(st.sets(st.integers(1, 40)))
def test_line_numbers_survive_being_written_as_ranges(numbers):
    assert numbers_in(as_ranges(list(numbers)), 40) == numbers
