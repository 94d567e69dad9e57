"""The formula language, through the cells that it computes."""

from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extraction.plan import Column
from extraction.records import Cell
from tables.formulas.functions import FUNCTIONS
from tables.formulas.program import check_percentages, programs_for
from tables.formulas.syntax import FormulaError, bracketed, parse
from tables.results.formulas import compute, compute_table
from tables.results.labels import cell_state
from tables.results.sums import sums_of
from tables.results.table import Change
from tests.tables.results.tables import AMOUNT, ITEM, document, line, money, printed, table_of

ROW = {
    "Net": ("number", money("1234.50")),
    "VAT rate": ("number", printed("19")),
    "Qty": ("number", printed("3", additive=True)),
    "Fee [US]": ("number", money("10.00", "USD")),
    "Date": ("date", printed("2026-01-31")),
    "Fällig am": ("date", printed("2026-03-02")),
    "Days": ("number", printed("14")),
    "Seller": ("text", printed("Weiß GmbH")),
    "Discount": ("number", Cell()),
    "End": ("date", Cell(text="perpetual", basis="derived", verified=True)),
    "Guess": ("number", money("5.00", verified=False)),
}
seeded = settings(derandomize=True, max_examples=200, deadline=None)


def columns_for(formula, row=ROW):
    return [*(Column(name=name, type=kind) for name, (kind, _) in row.items()), computed("X", formula)]


def computed(name, formula, kind="number"):
    return Column(name=name, type=kind, formula=formula)


def result(formula, row=ROW, entered=()):
    return compute(columns_for(formula, row), {name: cell for name, (_, cell) in row.items()}, entered)["X"]


@pytest.mark.parametrize(
    ("formula", "value", "currency"),
    [
        ("[Net] * [VAT rate]%", "234.56", "EUR"),
        ("= net × vat rate ÷ 100", "234.56", "EUR"),
        ("Net * (1 + 19%)", "1469.06", "EUR"),
        ("Net * 1,19", "1469.06", "EUR"),
        ("RUNDEN(Net * 1,19; 1)", "1469.1", "EUR"),
        ("round(Net*1.19,3)", "1469.055", "EUR"),
        ("round(-Net)", "-1235", "EUR"),
        ("abrunden(Net; -2)", "1200", "EUR"),
        ("roundup(Qty / 2)", "2", None),
        ("Net / Net", "1", None),
        ("Qty / 9", "0.333333", None),
        ("1 / 3 * 3 = 1", True, None),
        ("0.1 + 0.2", "0.3", None),
        ("2 + 3 * 4 − -1", "15", None),
        ("if(Qty > 5, 1, 0)", "0", None),
        ("WENN(Qty ≥ 3 und nicht(Net < 0); „groß“; „klein“)", "groß", None),
        ('if(Seller = "weiss gmbh"; 0; Net)', "0.00", "EUR"),
        ("if(Qty > 0; Net; Discount)", "1234.50", "EUR"),
        ("Net - ifempty(Discount; 0)", "1234.50", "EUR"),
        ("min(Net, 100)", "100.00", "EUR"),
        ('Net + convert([Fee [US]]]; 0.9; "eur")', "1243.50", "EUR"),
        ("Faellig am - Date", "30", None),
        ("tage_zwischen(Date; 31.12.2025)", "-31", None),
        ("months_between(Date; 2026-02-28)", "1", None),
        ("Date + 1 month", "2026-02-28", None),
        ("Date + Days days", "2026-02-14", None),
        ("monatsende(Date + 2 Jahre + 1 Tag)", "2028-02-29", None),
        ("year(Date) * 100 + month(Date)", "202601", None),
        ("Date < today()", True, None),
    ],
)
def test_a_formula_gives_its_exact_value_with_its_currency(formula, value, currency):
    cell = result(formula)
    assert (cell.value, cell.currency, cell.basis, cell.verified) == (value, currency, "derived", True)


@pytest.mark.parametrize(
    ("formula", "code", "subject"),
    [
        ("Net - Discount", "empty", "Discount"),
        ("End - Date", "unreadable", "End"),
        ("ifempty(End; Date)", "unreadable", "End"),
        ("Net + Fee [US]", "currencies", "EUR, USD"),
        ("Net > Fee [US]", "currencies", "EUR, USD"),
        ("max(Net; Fee [US])", "currencies", "EUR, USD"),
        ("Net / (Qty - 3)", "division_by_zero", ""),
        ("Date + 1.5 days", "not_whole", ""),
        ("Date + 9000 years", "out_of_range", ""),
        ("if(Qty > 5; Net)", "not_applicable", ""),
    ],
)
def test_a_row_without_a_result_is_empty_and_says_why(formula, code, subject):
    cell = result(formula)
    assert (cell.value, cell.reason.code, cell.reason.subject) == (None, code, subject)


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("Gross - Net", "no column “Gross”"),
        ("X + 1", "X → X"),
        ("Net *", "ends too early"),
        ("Net Qty", "from “Qty” on"),
        ("Net + Seller", "[Seller] (Text)"),
        ("if(Qty > 1; Net; Date)", "[Date] (Date)"),
        ("30 days", "to a date"),
        ("Net * 1.000", "1000 or 1.0000"),
        ("max(Net*0,19; 1,000)", "1000 or 1,0000"),
        ("round(Net*1,5)", "two ways"),
        ("round(Net; 1; 2)", "number of values"),
        ("Date > 2026-02-30", "no such day"),
        ("__import__('os')", "no function"),
        ("(" * 30 + "1" + ")" * 30, "20 levels"),
        ("-" * 200 + "1", "100 values"),
        ("1" + " " * 1000, "1000 characters"),
        ("Net * VAT rate", "[VAT rate]%"),
        ("Net + 19%", "[Net] * (1 + 19%)"),
    ],
)
def test_a_bad_formula_is_refused_with_its_cause(formula, words):
    with pytest.raises(FormulaError) as refused:
        check_percentages(programs_for(columns_for(formula))["X"].formula)
    assert words in str(refused.value)


def test_an_unverified_value_makes_the_result_unverified_until_a_person_types_it():
    assert not result("Net + Guess").verified
    assert result("if(Qty > 0; Net; Guess)").verified
    assert result("Net + Guess", entered=["Guess"]).verified


def test_formulas_use_each_other_in_any_order():
    columns = [computed("Gross", "Amount + Tax"), computed("Tax", "Amount * 7%"), AMOUNT]
    assert compute(columns, {"Amount": money("10.05")})["Gross"].value == "10.75"
    assert compute(columns, {})["Gross"].reason.subject == "Amount"


def test_computed_amounts_follow_corrections_and_are_summed_like_printed_ones():
    tax, large = computed("Tax", "Amount * 10%"), computed("Large", "Amount > 150", "boolean")
    table = table_of(
        document("a.pdf", line("Cable", "100.00"), line("Plug", "50.00"), line("Fee", "30.00", "USD")),
        document("credit.pdf", line("Cable", "20.00"), credit_note=True),
        columns=(ITEM, AMOUNT, tax, large),
    )
    row = table.rows[0]
    row.cells["Amount"] = Cell(value="200.00", basis="derived", currency="EUR")
    row.corrected["Amount"] = Change(1, "a@example.org", datetime.now(UTC))
    compute_table(table)
    sums = [(s.currency, str(s.certain), s.uncertain) for s in sums_of(table, table.rows).sums]
    assert sums[2:] == [("EUR", "23.00", None), ("USD", "3.00", None)]
    assert [cell_state(row, large) for row in table.rows] == ["derived"] * 4


def test_the_reference_lists_every_function():
    text = (Path(__file__).parents[3] / "docs/reference/formulas.md").read_text()
    assert [name for name in FUNCTIONS if f"`{name}" not in text.replace("ü", "ue")] == []


AMOUNTS = st.decimals(-(10**9), 10**9, places=2)


@seeded
@given(AMOUNTS, AMOUNTS, st.decimals(0, 100, places=1))
def test_amounts_are_exact_to_the_cent(first, second, rate):
    row = {"A": ("number", money(str(first))), "B": ("number", money(str(second)))}
    expected = ((first - second) * rate / 100).quantize(Decimal("0.01"), ROUND_HALF_UP)
    assert Decimal(result(f"(A - B) * {rate}%", row).value) == expected
    assert Decimal(result(f"runden((a − b) × {rate} %; 2)".replace(".", ","), row).value) == expected


@seeded
@given(st.dates(date(1950, 1, 1), date(2150, 1, 1)), st.integers(0, 500))
def test_adding_a_period_and_counting_it_agree(day, count):
    row = {"D": ("date", printed(day.isoformat()))}
    assert result(f"D + {count}", row).value == str(day + timedelta(count))
    assert result(f"months_between(D; D + {count} months)", row).value == str(count)
    assert result(f"months_between(D; D + {count + 1} months - 1 day)", row).value == str(count)


@seeded
@given(st.text(min_size=1, max_size=12))
def test_a_formula_survives_any_new_name(name):
    formula = parse('if("Net" = "net"; net * 2; [Net])', ("Net",)).renamed({"Net": name})
    assert formula == f'if("Net" = "net"; {bracketed(name)} * 2; {bracketed(name)})'
    assert parse(formula, (name,)).names == [name]


OPERANDS = st.sampled_from([*map(bracketed, ROW), "0", "2,5", "10%", "99999999", '"a"', "ja", "today()"])
FORMULAS = st.recursive(
    OPERANDS,
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from([*"+-*/<=", "or", ",", "["]), inner)
        | st.builds("{} {}".format, inner, st.sampled_from(["days", "Monate", "%"]))
        | st.builds(
            lambda name, values: f"{name}({'; '.join(values)})",
            st.sampled_from(sorted(FUNCTIONS)),
            st.lists(inner, max_size=3),
        )
    ),
    max_leaves=5,
)


@settings(seeded, max_examples=600)
@given(FORMULAS | st.text(max_size=20).filter(bool))
def test_any_text_is_refused_or_gives_a_value_or_a_reason(formula):
    with suppress(FormulaError):
        cell = result(formula)
        assert (cell.value is None) == (cell.reason is not None)
