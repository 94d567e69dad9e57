import pytest

from extraction.document.cells import Source, derived
from extraction.document.rows import FoundRecord
from parsing.builder import Builder
from tests.extraction.checks.readings import check, problems, source_of, table_records, text_records

DELIVERIES = [
    (4, "laptops", "3,600.00"),
    (7, "monitors", "1,750.00"),
    (12, "mice", "480.00"),
    (2, "desks", "690.00"),
]
SENTENCE = "We delivered {0} {1} for {2} EUR on 3 March 2025."
PROSE = r"We delivered (?P<Quantity>\d+) (?P<Item>\w+) for (?P<Amount>\S+) EUR on (?P<Date>.*)\."
BLOCK = "Item: {1}\nQuantity: {0}\nAmount: {2} EUR\nDate: 3 March 2025"
LAYOUTS = {
    "paragraphs": (SENTENCE, PROSE),
    "bullets": (f"- {SENTENCE}", PROSE),
    "blocks": (
        BLOCK,
        r"Item: (?P<Item>.*)\nQuantity: (?P<Quantity>.*)\nAmount: (?P<Amount>.*)\nDate: (?P<Date>.*)",
    ),
}
ASKED = "Item,Quantity,Amount,Date"


@pytest.fixture(params=LAYOUTS)
def report_of(request):
    form, pattern = LAYOUTS[request.param]
    source = source_of("Report", *(form.format(*one) for one in DELIVERIES), "No servers were delivered.")
    return source, text_records(source, pattern)


def found(source, records):
    return problems(check(source, records, ASKED, "delivery"))


def test_a_right_reading_of_prose_is_neither_flagged_nor_proved(report_of):
    report = check(*report_of, ASKED, "delivery")
    assert (report.rows, report.problems, report.proved) == (4, [], False)


@pytest.mark.parametrize("index", range(4))
def test_a_record_that_was_left_out_is_found_with_its_place(report_of, index):
    source, records = report_of
    del records[index]
    report = check(source, records, ASKED, "delivery")
    assert problems(report) == ["left_over"]
    assert DELIVERIES[index][2] in source.text[slice(*report.left_over[0])]


def test_one_row_made_from_two_records_is_found(report_of):
    source, (first, second, *rest) = report_of
    merged = FoundRecord(
        start=first.start, end=second.end, cells=first.cells | {"Amount": second.cells["Amount"]}
    )
    assert found(source, [merged, *rest]) == ["left_over"]


@pytest.mark.parametrize("as_derived", [False, True])
def test_a_neighbours_amount_is_found(report_of, as_derived):
    source, records = report_of
    other = records[0].cells["Amount"]
    records[1].cells["Amount"] = derived(other.value, other) if as_derived else other
    assert "foreign_value" in found(source, records)


def test_a_formula_where_the_other_records_print_their_amount_is_found(report_of):
    source, records = report_of
    cells = records[0].cells
    cells["Amount"] = derived("14400.00", cells["Quantity"], cells["Amount"])
    assert "unlike_the_others" in found(source, records)


def test_a_row_from_a_sentence_without_figures_is_found(report_of):
    source, records = report_of
    records += text_records(source, r"No (?P<Item>servers) were delivered")
    assert "unlike_the_others" in found(source, records)


def test_a_value_that_is_not_the_printed_one_is_unverified(report_of):
    source, records = report_of
    records[2].cells["Amount"].value = "840.00"
    assert found(source, records) == ["unverified"]


def test_a_document_with_likely_rows_and_none_is_a_problem(report_of):
    assert found(report_of[0], []) == ["likely_rows"]
    assert found(source_of(["Item;Quantity;Colour", "Desk;2;red"]), []) == ["likely_rows"]
    assert found(source_of("Dear all, the party costs 20.00 EUR.", ["Name;Town", "Ada;Leeds"]), []) == []


def test_a_date_that_is_printed_once_for_several_rows_is_not_foreign():
    source = source_of(["Date;Item;Amount", "2025-03-01;Desk;10.00", ";Lamp;20.00", "2025-03-02;Rug;30.00"])
    records = table_records(source)
    records[1].cells["Date"] = records[0].cells["Date"]
    assert problems(check(source, records, "Date,Item,Amount")) == []
    records[2].cells["Date"] = records[0].cells["Date"]
    assert problems(check(source, records, "Date,Item,Amount")) == ["foreign_value"]


def test_a_doubtful_figure_needs_no_person_once_a_total_bears_it_out():
    for closing, expected in (("Total\t30.00", []), ("Thank you", ["hard_to_read"])):
        source = source_of(["Item;Amount", "Desk;10.00", "Lamp;20.00"], closing)
        records = table_records(source)
        source.doc.doubts = records[0].cells["Amount"].spans
        assert problems(check(source, records, "Item,Amount")) == expected


@pytest.mark.parametrize("name", ["Data transfer", "Credit card reader", "Cloud storage service charges"])
def test_a_left_out_row_is_not_taken_for_a_balance_or_a_charge_by_one_of_its_words(name):
    source = source_of("Total\t30.01", ["Item;Amount", "Desk;10.00", "Lamp;20.00", f"{name};0.01"])
    assert check(source, table_records(source), "Item,Amount").proved
    assert "left_over" in problems(check(source, table_records(source)[:2], "Item,Amount"))


@pytest.mark.parametrize(
    ("printed", "expected"), [("October 1, 2024", []), ("January 5, 2024", ["year_unlikely"])]
)
def test_a_supplied_year_is_unlikely_only_half_a_year_after_the_last_printed_date(printed, expected):
    source = source_of(f"As of {printed}", ["Date;Item;Amount", "12/09;Fuel;40.00"])
    [record] = table_records(source)
    start = source.text.index("12/09")
    record.cells["Date"] = source.printed("2024-12-09", start, start + 5)
    assert problems(check(source, [record], "Date,Item,Amount", "transaction")) == expected


@pytest.mark.parametrize(("closing", "proved"), [([], True), (["=Bonus;0.00"], False)])
def test_a_row_among_the_totals_that_names_no_sum_keeps_a_list_from_being_proved(closing, proved):
    source = source_of(["Item;Amount", "Regular;800.00", "Night;90.00", *closing, "=Total;890.00"])
    assert check(source, table_records(source), "Item,Amount", "earnings").proved is proved


def test_a_count_is_not_compared_with_the_total_of_another_column():
    source = source_of(["Policy;Total claims;Incurred", "A;1;500.00", "B;9;700.00", "=Total;10;1,200.00"])
    assert problems(check(source, table_records(source), "Policy,Total claims", "policies")) == []


@pytest.mark.parametrize(
    ("above", "expected"),
    [("1\tbox\t5520\tWall hook", ["left_over"]), ("010\t5520\tWall hook", ["left_over"]), ("Hardware", [])],
)
def test_a_numbered_line_over_a_list_without_a_header_is_not_passed_over(above, expected):
    source = source_of(above, "6\tbrushed steel\t2.50\t15.00", "Total\t15.00")
    records = text_records(source, r"(?P<Quantity>6)\t(?P<Item>[a-z ]+)\t2.50\t(?P<Amount>15.00)")
    report = check(source, records, "Item,Amount")
    assert (problems(report), report.proved) == (expected, not expected)


def test_a_row_whose_amount_stands_in_a_note_under_it_is_not_left_over():
    builder = Builder("application/pdf")
    rows = [["Desk", "North", "10.00"], ["Lamp", "South", "see note"], ["Rug", "West", "5.00"]]
    notes = [("section", ["", text, ""]) for text in ("Ledger: 20.00", "Stored in bay 4.50")]
    first, second, third = (("data", row) for row in rows)
    builder.table([("header", ["Item", "Site", "Amount"]), first, second, notes[0], third, notes[1]])
    source = Source(builder.finish())
    records = table_records(source)
    start = source.text.index("20.00")
    records[1].end = start + 5
    records[1].cells["Amount"] = records[1].roles["amount"] = source.cell(start, start + 5, "number")
    assert problems(check(source, records, "Item,Amount", "asset")) == []


@pytest.mark.parametrize(("name", "expected"), [("Date closed", []), ("Date", ["value_missing"])])
def test_a_further_date_may_be_blank_in_a_dated_row(name, expected):
    rows = ["2024-03-01;Hail;2024-04-01;10.00", "2024-03-05;Theft;;20.00"]
    source = source_of([f"Date of loss;Item;{name};Amount", *rows])
    assert problems(check(source, table_records(source), f"{name},Amount", "claim")) == expected


@pytest.mark.parametrize(("printed", "is_left_over"), [("30.00", False), ("45.00", True)])
def test_a_line_that_sums_the_rows_above_it_is_not_left_over(printed, is_left_over):
    hail, theft, flood = (f"{name} at the main depot, paid" for name in ("Hail", "Theft", "Flood"))
    kent, essex = (f"Yearly total for policy {number}, paid" for number in (81, 82))
    lines = [f"{hail} $10.00", f"{theft} $20.00", f"{kent} ${printed}", f"{flood} $7.00", f"{essex} $7.00"]
    source = source_of(*lines)
    records = text_records(source, r"(?P<Item>Hail|Theft|Flood) .* \$(?P<Amount>[\d.]+)")
    assert ("left_over" in problems(check(source, records, "Item,Amount", "claim"))) is is_left_over


@pytest.mark.parametrize(
    ("line", "expected"),
    [("70.14615.1\tDrill", ["left_over"]), ("70.12379.1\tin stock", []), ("48151\tMünster", [])],
)
def test_a_line_with_a_new_identifier_in_the_records_form_is_a_lost_row(line, expected):
    rows = ["70.12379.1;Paper;75.77", "70.24615.1;Screw;118.00", "70.32292.1;Lamp;95.36"]
    source = source_of(["Article;Description;Price", *rows], line)
    assert problems(check(source, table_records(source), "Article,Description,Price", "product")) == expected


def test_a_row_that_lost_its_figure_in_the_table_is_left_over():
    rows = ["12091;Clamp;275.35", "17312;Scale;1.05", "34142;Bolt;7.77", "15103;Box;"]
    source = source_of(["Article;Description;Price", *rows])
    report = check(source, table_records(source)[:3], "Article,Description,Price", "product")
    assert problems(report) == ["left_over"]


def test_the_total_of_one_block_proves_nothing_while_the_block_beside_it_is_unread():
    rows = ["23.02.2023;61.83;04.02.2023;528.00", ";;10.02.2023;2.42", "=;;Total;530.42"]
    source = source_of(["Date;Amount;Date;Amount", *rows])
    records = table_records(source)  # Each keeps the last column of a name.
    report = check(source, records, "Date,Amount", "transaction")
    assert (problems(report), report.proved) == (["left_over"], False)
