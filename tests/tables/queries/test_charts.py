import pytest
from django.utils import translation
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.universal.queries import ShownQuery
from tables.queries import charts
from tables.queries.figures import fields_of
from tables.queries.presentation import result_context
from tables.results.locales import formats_of

DE = formats_of("de")


def drawn(titles, rows, decimals=(-1,)):
    query = ShownQuery("", "", titles, rows, decimals=[at % len(titles) for at in decimals])
    return charts.charts_of(fields_of(query), DE)


def test_bars_start_at_zero_and_each_currency_has_its_own_scale():
    rows = [["A", "EUR", "3000.00"], ["B", "EUR", "-1000.00"], ["A", "USD", "1.00"], ["C", "USD", None]]
    euros, dollars = drawn(["Seller", "Currency", "Sum"], rows)
    assert euros.bars == [
        charts.Bar("A", "3.000,00", 25, 75, False),
        charts.Bar("B", "-1.000,00", 0, 25, True),
    ]
    assert (dollars.title, [bar.length for bar in dollars.bars]) == ("Sum, USD", [100])


def test_periods_make_a_line_for_each_label_on_a_scale_of_time():
    rows = [["A", "2025-Q4", "5"], ["A", "2025-Q1", "10"], ["A", "2025-Q2", "0"], ["B", "2025-Q2", "20"]]
    (chart,) = drawn(["Seller", "Quarter", "Sum"], rows)
    assert [line.label for line in chart.lines] == ["A", "B"]
    assert [point[:2] for point in chart.lines[0].points] == [(76, 103), (204.6, 194), (466, 148.5)]
    assert [words for _y, words in chart.levels] == ["0", "5", "10", "15", "20"]


def test_uncertain_rows_are_named_in_the_readers_language_and_do_not_get_the_first_line():
    rows = [[match, f"2025-0{month}", "5"] for month in (1, 2, 3) for match in ("uncertain", "yes")]
    with translation.override("de"):
        (chart,) = drawn(["Treffer", "Monat", "Summe"], rows)
    assert [line.label for line in chart.lines] == ["ja", "unsicher"]


def test_a_list_is_charted_only_by_what_it_is_sorted_by():
    titles = ["Item", "Amount", "Currency", "Path", "Page"]
    rows = [[name, amount, "EUR", "a.pdf", 1] for name, amount in (("A", "9"), ("B", "5"), ("C", "2"))]
    (chart,) = drawn(titles, rows, [1])
    assert (chart.title, [bar.label for bar in chart.bars]) == ("Amount, EUR", ["A", "B", "C"])
    assert drawn(titles, [rows[1], rows[0], rows[2]], [1]) == []


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("2025-03-01", "01.03.2025"),
        ("2025-13-45", "2025-13-45"),
        ("1.10", "1.10"),
        (1234.5, "1.234,5"),
        (4711, "4711"),
    ],
)
def test_only_numbers_and_dates_are_written_in_the_readers_locale(value, text):
    assert fields_of(ShownQuery("", "", ["a"], [[value]]))[0].text(0, DE) == text


KINDS = st.sampled_from(
    [
        st.floats(allow_nan=False, allow_infinity=False),
        st.integers(-(2**53), 2**53),
        st.integers(2020, 2026),
        st.dates().map(str),
        st.datetimes().map(str),
        st.sampled_from(["2025-01", "2025-02", "2025-05"]),
        st.sampled_from(["EUR", "USD", "", "x", True, [1], {"a": 1}]),
    ]
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(KINDS, min_size=1, max_size=3), st.data())
def test_any_result_is_shown_with_its_marks_inside_the_frame(kinds, data):
    rows = data.draw(st.lists(st.tuples(*(kind | st.none() for kind in kinds)), max_size=6))
    for chart in result_context(ShownQuery("", "", ["Year"] * len(kinds), rows), DE)["charts"]:
        assert all(0 <= bar.start <= bar.start + bar.length <= 100.01 for bar in chart.bars)
        for x, y, _words in (point for line in chart.lines for point in line.points):
            assert charts.LEFT <= x <= charts.RIGHT
            assert charts.TOP <= y <= charts.BOTTOM
