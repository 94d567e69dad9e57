import pytest

from tests.extraction.checks.readings import (
    check,
    negate,
    problems,
    proofs,
    source_of,
    table_records,
    text_records,
)

LINES = [
    "Pos;Description;Quantity;Unit price;Amount",
    "1;Monitor;2;300.00;600.00",
    "2;Cable;10;1.50;15.00",
    "3;Shipping;1;35.00;35.00",
]
ASKED = "Description,Quantity,Amount"
BOOKINGS = [
    "Date;Description;Amount",
    "2025-01-02;Rent;-450.00",
    "2025-01-03;Salary;2,100.10",
    "2025-01-04;Fee;-9.90",
]


@pytest.mark.parametrize(
    "closing",
    [
        "Total\t650.00",
        "Subtotal\t650.00\nVAT 20%\t130.00\nTotal\t780.00",
        "Discount 10%\t65.00\nHandling\t5.00\nVAT 20%\t118.00\nTotal\t708.00",
        "Subtotal\t650.00\nDiscount\t-50.00\nNet total\t600.00\nVAT 20%\t120.00\nInvoice total\t720.00",
        "Total\t650.00\nof which VAT\t108.33",
        "Deposit\t150.00\nAmount due\t500.00",
    ],
)
def test_lines_are_proved_through_discounts_charges_and_tax_and_no_damaged_reading_is(closing):
    source = source_of(LINES, closing)
    right = check(source, table_records(source), ASKED)
    assert right.proved
    for index in range(3):
        dropped, doubled, negated = (table_records(source) for _ in range(3))
        del dropped[index]
        doubled.append(doubled[index])
        negate(negated[index])
        for records in (dropped, doubled, negated):
            report = check(source, records, ASKED)
            assert report.problems
            assert not report.proved
            assert report.rank < right.rank


def test_a_problem_has_its_place():
    source = source_of(LINES, "\f", "Total\t700.00")
    (problem,) = check(source, table_records(source), ASKED).problems
    assert (problem.code, problem.page) == ("totals_differ", 2)
    assert source.text[problem.start : problem.end] == "700.00"


def test_products_and_positions_alone_prove_nothing():
    source = source_of(LINES)
    report = check(source, table_records(source), ASKED)
    assert (proofs(report), report.problems, report.proved) == (
        ["products_agree", "positions_agree"],
        [],
        False,
    )


def test_a_column_that_no_arithmetic_touches_is_not_proved():
    source = source_of(["Description;Quantity;Amount", "Monitor;2;600.00", "Cable;10;15.00"], "Total\t615.00")
    assert check(source, table_records(source), "Description,Amount").proved
    report = check(source, table_records(source), ASKED)
    assert report.complete
    assert not report.proved
    assert not report.problems


def test_a_wrong_quantity_is_found_although_the_amounts_add_up():
    source = source_of([*LINES[:3], "3;Paper;7;5.00;30.00"], "Total\t645.00")
    assert problems(check(source, table_records(source), ASKED)) == ["product_differs"]


def test_a_discount_in_the_row_and_a_price_per_hundred_are_no_faults():
    rows = [
        "Description;Quantity;Unit price;Discount;Amount",
        "Desk;2;100.00;10%;180.00",
        "Nails;500;4.00;;20.00",
    ]
    source = source_of(rows, "Total\t200.00")
    assert check(source, table_records(source), ASKED).proved


def test_gross_amounts_do_not_pass_for_net_ones():
    source = source_of(
        ["Description;Amount", "Desk;120.00", "Lamp;60.00"], "Total\t180.00\nof which VAT\t30.00"
    )
    records = table_records(source, ["Description", "Net amount"])
    assert problems(check(source, records, "Description,Net amount")) == ["other_basis"]


def test_a_total_that_was_read_as_the_only_row_is_not_proved_by_its_repetition():
    source = source_of("Total\t650.00\nAmount due\t650.00")
    records = text_records(source, r"(?P<Description>Total)\t(?P<Amount>\S+)")
    assert problems(check(source, records, "Description,Amount")) == ["sum_as_row"]


def test_a_missing_row_of_no_value_is_noticed():
    source = source_of([*LINES, "4;Sample;1;0.00;0.00"], "Total\t650.00")
    assert problems(check(source, table_records(source)[:3], ASKED)) == ["left_over"]


def test_reversed_signs_are_right_only_on_a_credit_note():
    for title, expected in (("Credit note", []), ("Invoice", ["totals_differ"])):
        source = source_of(title, LINES, "Total\t650.00")
        records = table_records(source)
        for record in records:
            negate(record)
        assert problems(check(source, records, ASKED)) == expected


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("Opening balance\t100.00", "Closing balance\t1,740.20"),
        ("Opening balance\t100.00 DR", "Closing balance\t1,540.20"),
        ("Balance on 1 January 2025\t100.00", "Balance on 31 January 2025\t1,740.20"),
        ("Beginning balance\tEnding balance\n100.00\t1,740.20", "Thank you"),
    ],
)
def test_balances_prove_bookings_with_their_signs(opening, closing):
    source = source_of(opening, BOOKINGS, closing)
    records = table_records(source)
    assert check(source, records, "Date,Description,Amount", "transaction").proved
    for record in records:
        negate(record)
    assert problems(check(source, records, "Date,Description,Amount", "transaction")) == ["balance_differs"]


def test_each_account_needs_its_rows():
    second = ["Day;Text;Amount", "2025-01-31;Interest;1.25"]
    source = source_of(
        *("Opening balance\t100.00", BOOKINGS, "Closing balance\t1,740.20"),
        *("Opening balance\t5,000.00", second, "Closing balance\t5,001.25"),
    )
    records = table_records(source, ["Date", "Description", "Amount"])
    report = check(source, records, "Date,Amount", "transaction")
    assert report.proved
    assert proofs(report) == ["balance_agrees"] * 2
    assert "account_without_rows" in problems(check(source, records[:3], "Date,Amount", "transaction"))


@pytest.mark.parametrize("step", [1, -1])
def test_running_balances_find_a_wrong_sign_in_either_order(step):
    rows = [
        f"{row};{balance}"
        for row, balance in zip(BOOKINGS[1:], ("50.00", "2,150.10", "2,140.20"), strict=True)
    ]
    source = source_of([f"{BOOKINGS[0]};Balance", *rows[::step]])
    records = table_records(source)
    report = check(source, records, "Date,Amount", "transaction")
    assert (proofs(report), report.problems, report.proved) == (["running_balance_agrees"], [], False)
    negate(records[1])
    assert problems(check(source, records, "Date,Amount", "transaction")) == ["running_balance_differs"]


def test_any_column_is_compared_with_the_totals_of_its_groups():
    rows = ["State;Miles", "OH;120", "PA;310", "=Total truck 1;430", "NY;75", "NJ;140", "=Total truck 2;215"]
    source = source_of(rows)
    report = check(source, table_records(source), "State,Miles", "trip")
    assert report.proved
    assert proofs(report) == ["groups_add_up"]
    assert problems(check(source, table_records(source)[:3], "State,Miles", "trip")) == [
        "column_differs",
        "left_over",
    ]


def test_a_parent_row_is_counted_once():
    source = source_of(
        ["Description;Amount", "Travel;300.00", "Rail;120.00", "Hotel;180.00", "Rent;50.00"], "Total\t350.00"
    )
    for row in source.doc.tables[0].rows[2:4]:
        row.parent = 1
    assert check(source, table_records(source), "Description,Amount", "cost").proved


def test_a_printed_count_proves_a_list_without_figures():
    source = source_of(["Name;Town", "Ada;Leeds", "Bo;York", "Cy;Bath"], "Number of employees: 3")
    assert check(source, table_records(source), "Name,Town", "employee").proved
    assert problems(check(source, table_records(source)[1:], "Name,Town", "employee")) == [
        "count_differs",
        "left_over",
    ]


@pytest.mark.parametrize(
    ("parts", "label", "proved", "expected"),
    [
        (["Net total\t650.00\nVAT 20%\t130.00\nTotal\t780.00"], "\nTotal", True, []),
        (["Net total\t650.00\nVAT 20%\t130.00\nTotal\t780.00"], "Net total", False, ["other_total"]),
        ([LINES, "Total\t650.00"], "Total", True, []),
        (["Total\t650.00"], "Total", False, []),
    ],
)
def test_a_documents_total_is_proved_by_net_and_tax_or_by_its_lines(parts, label, proved, expected):
    source = source_of(*parts)
    report = check(source, text_records(source, rf"{label}\t(?P<Total>\S+)"), "Total", "invoice", "document")
    assert (report.proved, problems(report)) == (proved, expected)


def test_a_misplaced_decimal_point_is_no_scale():
    source = source_of(LINES, "Total\t650.00")
    records = table_records(source)
    records[1].cells["Amount"].value = "150.00"
    assert "totals_differ" in problems(check(source, records, ASKED))


@pytest.mark.parametrize(("seller", "proved"), [("Nordlicht Ltd", True), ("Kestrel Corp", False)])
def test_a_total_does_not_prove_a_seller_that_the_addresses_speak_against(seller, proved):
    source = source_of("Kestrel Corp\tNordlicht Ltd", LINES, "Total\t650.00", "info@nordlicht.example")
    (name,), (total,) = (text_records(source, p) for p in (f"(?P<Seller>{seller})", r"Total\t(?P<Total>\S+)"))
    total.cells |= name.cells
    report = check(source, [total], "Seller,Total", "invoice", "document")
    assert (report.proved, problems(report)) == (proved, [] if proved else ["other_sender"])


@pytest.mark.parametrize(
    ("years", "proved"), [((2024, 2025), True), ((2025, 2025), False), ((2024, 2024), False)]
)
def test_balances_do_not_prove_a_wrong_year(years, proved):
    rows = ["Date;Description;Amount", "12/30;Rent;-450.00", "01/03;Salary;900.00"]
    source = source_of(
        "15 December 2024 to 14 January 2025\nOpening balance\t1.00", rows, "Closing balance\t451.00"
    )
    records = table_records(source)
    for record, year, day in zip(records, years, ("12/30", "01/03"), strict=True):
        start = source.text.index(day)
        record.cells["Date"] = source.printed(f"{year}-{day.replace('/', '-')}", start, start + 5)
    report = check(source, records, "Date,Description,Amount", "transaction")
    assert (report.proved, problems(report)) == (proved, [] if proved else ["year_unlikely"])


def test_a_summary_with_the_same_total_as_its_details_is_not_proved():
    summary = ["Policy;Number of claims;Amount", "P1;0;0.00", "P2;2;300.00", "=Total;2;300.00"]
    details = ["Claim;Cause;Paid", "C7;Fire;100.00", "C8;Hail;200.00", "=Total;;300.00"]
    source = source_of(summary, details)
    records = table_records(source, ["Policy", "Claim number", "Amount"])[:2]
    assert not check(source, records, "Policy,Amount", "claim").proved
    assert problems(check(source, records, "Claim number,Amount", "claim")) == ["other_header"]


def test_a_subtotal_of_one_page_bears_out_that_pages_rows():
    source = source_of(
        ["State;Miles", "OH;120", "PA;310"], "\f", ["State;Miles", "NY;75", "NJ;140", "=Total truck 1;215"]
    )
    report = check(source, table_records(source), "State,Miles", "trip")
    assert (report.confirmed, report.problems, report.proved) == ({2, 3}, [], False)
    assert [(one.code, one.params["count"], one.params["rows"]) for one in report.proofs] == [
        ("some_add_up", "2", "4")
    ]


def test_the_total_of_a_single_record_is_no_unread_row():
    source = source_of(
        ["Claim;Amount", "Hail;120.00", "Theft;310.00", "=Policy period total for North;430.00"],
        ["Claim;Amount", "Flood;75.00", "Policy period total for South;75.00"],
    )
    report = check(source, table_records(source)[:3], "Claim,Amount", "claim")
    assert (report.left_over, report.problems) == ([], [])
