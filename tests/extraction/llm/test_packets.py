"""Lists whose records wrap, are of several kinds, or take their values from other lists, are still copied."""

import pytest

from extraction.checks.verdict import verdict_of
from extraction.llm.reader import MemoryLayouts, Options, read_document
from extraction.plan import Column, Plan
from parsing.builder import Builder
from tests.extraction.llm.documents import codes, values
from tests.extraction.llm.test_recipes import KEEP, asked, table
from tests.support.reading_model import kind, recipe

pytestmark = pytest.mark.usefixtures("without_rules")


def plan(*names, numbers=()):
    columns = [Column(name=name, type="number" if name in numbers else "text") for name in names]
    return Plan(unit="record", record="entry", columns=columns)


def pages(*contents):
    """A text is a paragraph, and a list of rows is a table under its first."""
    builder = Builder("application/pdf")
    for number, blocks in enumerate(contents, 1):
        builder.new_page()
        builder.paragraph("Harrow College")
        for block in blocks:
            if isinstance(block, str):
                builder.paragraph(block)
            else:
                kinds = ["header", *("total" if row[0] == "Total" else "data" for row in block[1:])]
                builder.table(list(zip(kinds, block, strict=True)))
        builder.paragraph(f"Page {number} of {len(contents)}")
    return builder.finish()


def lot(number, remark="sound"):
    return f"Lot {number}: oak chest with iron\nbands; estimate {number}0.00; condition {remark}."


LOTS = plan("Lot", "Piece", "Estimate", "Condition", numbers=["Estimate"])
LOT_RECIPE = recipe(
    kind(
        r"match `^Lot \d`",
        r"lot = part `^Lot (\d+)`",
        "piece = part `: (.+?); estimate`",
        r"estimate = part `estimate ([\d.]+)`",
        r"condition = label `condition` part `(.+)\.`",
    ),
    entries=[r"match `^Lot \d` end `condition .+?\.`"],
)


def test_a_value_may_wrap_over_lines_and_pages_and_keeps_its_places(read):
    first = [*map(lot, range(1, 29)), "Lot 29: walnut desk with"]
    doc = pages(first, ["two drawers; estimate 75.00; condition worn.", lot(30)], [lot(31)])
    reading = read(doc, LOTS, LOT_RECIPE, KEEP)
    assert table(reading)[27:29] == [
        ["28", "oak chest with iron bands", "280.00", "sound"],
        ["29", "walnut desk with two drawers", "75.00", "worn"],
    ]
    cells = reading.records[28].cells
    assert [doc.text[start:end] for start, end in cells["Piece"].spans] == ["walnut desk with", "two drawers"]
    assert (cells["Piece"].page, cells["Estimate"].page, len(reading.records)) == (1, 2, 31)


def test_an_entry_may_begin_on_the_line_where_another_ends(read):
    doc = pages([*map(lot, range(1, 29)), f"{lot(29, 'split')} {lot(30, 'as new')}"])
    reading = read(doc, LOTS, LOT_RECIPE, KEEP)
    assert [row[::3] for row in table(reading)[28:]] == [["29", "split"], ["30", "as new"]]


COURSES = plan("Kind", "School", "Course", "Term", "Teacher", "Room")
ROSTER = kind(
    "match `teaches`",
    "term = above label `Staff for`",
    "course = part `teaches (.+)`",
    "teacher = part `(.+) teaches`",
    name="roster",
)
ROOMS = kind("T2", "kind = say `Office hour`", "teacher = cell 1", "room = cell 2", name="rooms")


def course_recipe(join="by course term"):
    courses = kind(
        "T1",
        "room = from rooms by teacher",
        f"teacher = from roster {join}",
        "kind = say `class`",
        "course = cell 1",
        "term = cell 2",
    )
    return recipe(ROOMS, courses, lists=[ROSTER], shared=["school = document match `College`"])


def prospectus(first="Ames", more_courses=(), more_staff=()):
    courses = [[course, term] for term in ("Spring", "Autumn") for course in ("Latin", "Botany")]
    staff = ["Staff for Autumn", "Boyd teaches Latin", f"{first} teaches Botany", *more_staff]
    staff += ["Staff for Spring", f"{first} teaches Latin", "Cole teaches Botany"]
    rooms = [["Office of", "Door"], [first, "A1"], ["Boyd", "B2"], ["Cole", "C3"]]
    return pages([[["Subject", "Held in"], *courses, *more_courses]], staff, [rooms])


def test_records_of_two_kinds_take_values_by_several_keys_and_in_a_chain(read, server):
    reading = read(prospectus(), COURSES, course_recipe(), KEEP)
    assert [[row[0], *row[2:]] for row in table(reading)[:5]] == [
        ["class", "Latin", "Spring", "Ames", "A1"],
        ["class", "Botany", "Spring", "Cole", "C3"],
        ["class", "Latin", "Autumn", "Boyd", "B2"],
        ["class", "Botany", "Autumn", "Ames", "A1"],
        ["Office hour", None, None, "Ames", "A1"],
    ]
    assert values(reading, "School") == ["Harrow College"] * 7
    assert [reading.records[0].cells[name].page for name in ("Course", "Teacher", "Room")] == [1, 2, 3]
    assert (verdict_of(reading).check, asked(server)) == ("read", ["Draft", "Amendment"])


def test_a_second_packet_of_the_layout_makes_no_call_and_gets_the_same_labels(server, model):
    layouts = MemoryLayouts()
    server.queue(course_recipe(), KEEP)
    read_document(prospectus(), COURSES, model, Options(), layouts)
    second = read_document(prospectus("Dunn"), COURSES, model, Options(), layouts)
    assert values(second, "Kind") == ["class"] * 4 + ["Office hour"] * 3
    assert (values(second, "Teacher")[0], len(server.requests)) == ("Dunn", 2)


def test_keys_that_fit_several_values_verify_none_of_them(read, server):
    reading = read(prospectus(), COURSES, course_recipe("by course"), KEEP)
    cells = reading.records[0].cells
    assert {cell.value for cell in (cells["Teacher"], *cells["Teacher"].conflicts)} == {"Ames", "Boyd"}
    assert not cells["Teacher"].verified
    assert not cells["Room"].verified
    assert verdict_of(reading).check == "review"
    assert "the keys fit several values: teacher 4" in server.requests[1].text


@pytest.mark.parametrize(("classes", "check"), [(1, "read"), (0, "review"), (2, "review")])
def test_repeated_keys_pair_off_in_order_only_if_both_lists_have_as_many(read, classes, check):
    doc = prospectus(more_courses=[["Latin", "Autumn"]] * classes, more_staff=["Cole teaches Latin"])
    reading = read(doc, COURSES, course_recipe("by course term ordered"), KEEP)
    latin = [row[4] for row in table(reading) if row[2:4] == ["Latin", "Autumn"]]
    assert (latin, verdict_of(reading).check) == (["Boyd", "Cole", None][: classes + 1], check)


@pytest.mark.parametrize(
    ("field", "fault"),
    [
        ("teacher = from staff by course", "No list “staff” comes before"),
        ("room = from roster by course", "The list “roster” has no field “room”"),
        ("teacher = from roster by term", "“teacher” needs the key “term”"),
        ("teacher = from roster by teacher", "These fields need each other"),
    ],
)
def test_a_join_that_cannot_work_is_named_to_the_model(read, server, field, fault):
    wrong = recipe(kind("T1", "course = cell 1", field), lists=[ROSTER])
    read(prospectus(), COURSES, wrong, {"amended": course_recipe()}, KEEP)
    assert fault in server.requests[1].text


def test_a_look_up_does_not_run_on_into_the_next_block(read):
    rows = [["Boat", "Berth"], *([f"S{number}", "North"] for number in range(4))]
    doc = pages([rows], ["Card S0", "Sold", "Card S1", "Skipper: Ames"])
    written = recipe(
        kind("T1", "boat = cell 1", "skipper = lookup boat match `^Card` within 4 label `Skipper`")
    )
    assert values(read(doc, plan("Boat", "Skipper"), written, KEEP), "Skipper") == [None, "Ames", None, None]


FEES = plan("Member", "Amount", numbers=["Amount"])
FEE_HEADER = ["Member", "Amount"]
FEE_ROWS = [["Ames", "10.00"], ["Boyd", "20.00"], ["Cole", "30.00"], ["Dunn", "45.00"]]
TOTAL = ["Total", "105.00"]


@pytest.mark.parametrize(
    ("total", "note", "is_flagged"), [([TOTAL], "lines_not_counted", False), ([], "left_over", True)]
)
def test_a_dismissed_section_needs_no_review_if_a_total_bears_out_the_rest(read, total, note, is_flagged):
    doc = pages([[FEE_HEADER, *FEE_ROWS, *total]], ["Earlier draft", [FEE_HEADER, ["Eyre", "7.00"]]])
    fees = kind("T1 until `^Earlier`", "member = cell 1", "amount = cell 2")
    reading = read(doc, FEES, recipe(fees, ignore=["T1 after `^Earlier`"]), KEEP)
    assert (len(reading.records), codes(reading)) == (4, [note])
    assert (verdict_of(reading).check == "review") == is_flagged


def test_a_total_does_not_excuse_a_dismissed_row_of_nothing_among_the_others(read):
    doc = pages([[FEE_HEADER, *FEE_ROWS[:2], ["Eyre", "0.00"], *FEE_ROWS[2:], TOTAL]])
    fees = kind("T1 unless `Eyre`", "member = cell 1", "amount = cell 2")
    reading = read(doc, FEES, recipe(fees, ignore=["match `Eyre`"]), KEEP)
    assert (codes(reading), verdict_of(reading).check) == (["left_over"], "review")


def test_a_ledger_that_looks_like_the_list_is_not_left_over_where_it_gave_values(read, server):
    rows = [FEE_HEADER, *FEE_ROWS[:3], ["Dunn", "see ledger"]]
    doc = pages([rows], ["Ledger", [FEE_HEADER, FEE_ROWS[3]]])
    ledger = kind("T1 after `^Ledger`", "member = cell 1", "amount = cell 2", name="ledger")
    fees = kind("T1 until `^Ledger`", "member = cell 1", "amount = cell 2 or from ledger by member")
    reading = read(doc, FEES, recipe(fees, lists=[ledger]), KEEP)
    assert (table(reading), codes(reading), asked(server)) == (FEE_ROWS, [], ["Draft", "Amendment"])


def test_the_model_sees_the_lines_of_a_record_that_it_left_a_gap_in(read, server):
    doc = pages([*map(lot, range(1, 29)), "Lot 29: stool; valued at\n5.00; condition fair."])
    read(doc, LOTS, LOT_RECIPE, KEEP)
    result = server.requests[1].messages[-1]["content"]
    assert "Empty cells: piece 1, estimate 1" in result
    assert "> Lot 29: stool; valued at 5.00; condition fair." in result


def test_a_column_that_one_kind_lacks_is_not_missed_in_its_rows(read):
    doc = pages([[["Item", "Description"], *([f"K{n}", "Brass lamp"] for n in range(4))]], ["Withdrawn: K9"])
    items = kind("T1", "item = cell 1", "description = cell 2")
    withdrawn = kind("match `^Withdrawn`", "item = label `Withdrawn`")
    reading = read(doc, plan("Item", "Description"), recipe(items, withdrawn), KEEP)
    assert (table(reading)[-1], codes(reading)) == (["K9", None], [])


def test_cards_may_be_limited_to_a_section_and_the_model_sees_them_apart(read, server):
    crew = [f"Boat\tS{n}\tBoat\tT{n}\nSkipper\tAmes\tSkipper\tBoyd" for n in range(4)]
    doc = pages(["Boat\tSkipper\tBerth\tFee", "Crews", *crew])
    boats = kind("match `^Boat` after `^Crews`", "boat = cell 2", "skipper = down 1 cell 2")
    written = recipe(boats, cards=["match `^Boat` after `^Crews` width 2 height 2"])
    assert table(read(doc, plan("Boat", "Skipper"), written, KEEP))[:2] == [["S0", "Ames"], ["T0", "Boyd"]]
    assert (
        "4 rows of cards `^Boat`. From the second card:\n> Boat\tT0\n> Skipper\tBoyd"
        in server.requests[1].messages[-1]["content"]
    )


def test_a_dismissed_line_that_calls_itself_a_total_needs_no_review(read):
    lines = [f"Gift {number}\t{number}0.00\t1.50" for number in range(1, 10)]
    doc = pages([*lines, "Bequest period total for K2201\t990.00\t7.00"])
    gifts = kind("match `^Gift`", "gift = cell 1", "worth = cell 2")
    written = recipe(gifts, ignore=["match `period total`"])
    reading = read(doc, plan("Gift", "Worth", numbers=["Worth"]), written, KEEP)
    assert len(reading.records) == 9
    assert "left_over" not in codes(reading)


def test_a_record_that_is_lost_on_the_line_of_another_is_reported(read, server):
    doc = pages([*map(lot, range(1, 120)), f"Lot 120: pine box; estimate 5.00; condition fair. {lot(121)}"])
    written = LOT_RECIPE | {"entries": [r"match `^Lot \d` height 2"]}
    reading = read(doc, LOTS, written, KEEP)
    assert (codes(reading), verdict_of(reading).check) == (["two_in_a_line"], "review")
    assert "seem to hold two records" in server.requests[1].text


def test_a_kind_without_amounts_is_not_unlike_the_others(read):
    doc = pages([*(f"Gift {number}\t{number}0.00" for number in range(1, 10)), "Pledge from Ames"])
    gifts = kind("match `^Gift`", "member = cell 1", "amount = cell 2")
    reading = read(doc, FEES, recipe(gifts, kind("match `^Pledge`", "member = label `from`")), KEEP)
    assert (table(reading)[-1], codes(reading)) == (["Ames", None], [])


def fees_of(day, *rows, more=()):
    listed = [[name, amount, ""] for name, amount in FEE_ROWS]
    return pages([f"Fees as of {day}", *more, [[*FEE_HEADER, "Remark"], *listed, *rows]])


@pytest.mark.parametrize(
    ("second", "calls"),
    [
        (fees_of("9 June 2025", ["Eyre", "7.00", ""]), 1),
        (fees_of("9 June 2025", ["Eyre", "7.00", "Rowing"]), 2),
        (fees_of("9 June 2025", ["Eyre (team: Rowing)", "7.00", ""]), 2),
        (fees_of("9 June 2025", ["Eyre, Rowing club", "7.00", ""]), 2),
        (fees_of("9 June 2025", more=["Rowing"]), 2),
    ],
)
def test_a_recipe_with_an_absent_column_serves_only_documents_that_print_nothing_new(
    read, server, second, calls
):
    wanted = plan("Member", "Amount", "Club", numbers=["Amount"])
    written = recipe(kind("T1", "member = cell 1", "amount = cell 2"), absent=["club"])
    read(fees_of("3 March 2025"), wanted, written)
    assert values(read(second, wanted, written), "Member")[:2] == ["Ames", "Boyd"]
    assert asked(server) == ["Draft"] * calls


def no_use(_request):
    """A failed check leads to a second read, after which the first stands."""
    return "no JSON"


@pytest.mark.parametrize(("total", "notes"), [("105.00", []), ("106.00", ["106.00"])])
def test_the_number_that_names_a_group_is_not_its_total(read, total, notes):
    rows = [["Ames owes 10.00", ""], *FEE_ROWS[1:], ["Total for account 4711", total]]
    builder = Builder("application/pdf")
    builder.table(list(zip(["header", *["data"] * 4, "total"], [FEE_HEADER, *rows], strict=True)))
    fees = kind("T1", r"member = cell 1 part `^\w+`", "dues = cell 2 or cell 1 part `owes (.+)`")
    reading = read(builder.finish(), plan("Member", "Dues", numbers=["Dues"]), recipe(fees), KEEP, no_use)
    assert [note.params["printed"] for note in reading.notes] == notes


@pytest.mark.parametrize(("is_apart", "notes"), [(True, []), (False, ["totals_differ"])])
def test_a_subtotal_under_another_table_is_not_that_of_the_records(read, is_apart, notes):
    repairs = [["Work", "Hours"], ["Paint the hull", "3"], ["Mend the sail", "2"]]
    doc = pages([[FEE_HEADER, *FEE_ROWS], *(["Repairs", repairs] * is_apart), "Subtotal: 480.00"])
    reading = read(doc, FEES, recipe(kind("T1", "member = cell 1", "amount = cell 2")), KEEP, no_use)
    assert codes(reading) == notes


def test_values_are_joined_with_the_marks_that_the_recipe_names(read):
    def joining(marks):
        piece = f"piece = part `: (.+?); estimate` + part `condition (.+)\\.` with `{marks}`"
        return recipe(kind(r"match `^Lot \d`", piece), entries=[r"match `^Lot \d` end `condition .+?\.`"])

    reading = read(
        pages(list(map(lot, range(1, 31)))), plan("Piece"), joining(" or "), {"amended": joining(", ")}, KEEP
    )
    assert table(reading)[0] == ["oak chest with iron bands, sound"]
    assert reading.records[0].cells["Piece"].verified
