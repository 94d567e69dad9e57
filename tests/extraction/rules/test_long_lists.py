"""Lists of many pages and groups: headings, other words for the columns, totals and outdated sections."""

import numpy as np
import pytest

from extraction.checks.verdict import verdict_of
from extraction.plan import Column, Plan
from extraction.planning.rule_planner import plan_request
from extraction.rules.own_columns import typed_as_printed
from extraction.rules.reader import read_document
from tests.extraction.rules.documents import ask, codes, document, rows

CROPS = "Crop;Weight"


def read(doc, *columns, record="harvest", embedder=None):
    columns = [Column(name=one) if isinstance(one, str) else one for one in columns]
    return read_document(doc, Plan(unit="record", record=record, columns=columns), embedder)


def number(name):
    return Column(name=name, type="number")


def test_a_heading_with_the_columns_name_holds_over_pages():
    doc = document(
        *("Farm report", "Field 12", [CROPS, "Oats;10.5", "Rye;11.5"], "Page 1", "\f"),
        *("Farm report", [CROPS, "Maize;12.5"], "Field 14", [CROPS, "Oats;13.5"], "Page 2", "\f"),
        *("Farm report", "Field 14 (continued)", [CROPS, "Rye;14.5"], "Page 3"),
    )

    reading = read(doc, "Field", "Crop", "Weight")

    assert [row[0] for row in rows(reading)] == ["12", "12", "12", "14", "14"]
    assert reading.records[2].cells["Field"].page == 1
    assert "column_guessed" not in codes(reading)


def seasons(second_total="450.5"):
    def season(number, first, second, total):
        table = [CROPS, f"Oats;{first}", f"Rye;{second}"]
        return (
            f"Week {number + 30}\tLate Harvest {number}",
            table,
            f"Totals (Late Harvest {number})",
            [
                "WEIGHT;AREA",
                f"{total};7",
            ],
        )

    return document(*season(1, "100.5", "200.0", "300.5"), "\f", *season(2, "150.5", "300.0", second_total))


def test_the_heading_that_the_totals_repeat_is_the_guess_for_a_column_that_nothing_names():
    reading = read(seasons(), "Campaign", "Crop", number("Weight"))

    assert [row[0] for row in rows(reading)] == ["Late Harvest 1"] * 2 + ["Late Harvest 2"] * 2
    assert codes(reading) == ["column_guessed"]


def test_tables_of_totals_prove_their_groups_and_show_a_missing_row():
    assert verdict_of(read(seasons(), "Crop", number("Weight"))).check == "proved"
    assert "column_differs" in codes(read(seasons("999.5"), "Crop", number("Weight")))


def test_a_heading_is_a_likelier_guess_than_the_rows_numbering_or_a_mark():
    def plot(number, crop):
        return f"Plot {number}", [
            "No.;Frucht;Weight;Dry",
            f"1;{crop};1.5;Y",
            "2;Rye;2.5;N",
            f"Plot {number} total;;4.0;",
        ]

    reading = read(document(*plot(12, "Oats"), *plot(14, "Maize")), "Field", "Crop", number("Weight"))

    assert rows(reading)[::2] == [["12", "Oats", "1.5"], ["14", "Maize", "1.5"]]


def test_a_page_number_is_no_guess_for_a_missing_column():
    doc = document("Page 1 of 2", [CROPS, "Oats;1.5"], "\f", "Page 2 of 2", [CROPS, "Rye;2.5"])

    assert codes(read(doc, "Crop", "Weight", "Farmer")) == ["column_not_found"]


def test_a_cell_that_is_parted_like_its_header_gives_several_columns():
    doc = document(["Plate;Make / Model", "A-1;Volvo / FH 16", "A-2;MAN / TGX 4/2", "A-3;Iveco"])

    assert rows(read(doc, "Plate", "Model", "Make")) == [
        ["A-1", "FH 16", "Volvo"],
        ["A-2", "TGX 4/2", "MAN"],
        ["A-3", None, "Iveco"],
    ]


STAFF = document(["Badge;Standort;Beruf;Status", "7;Kiel;Koch;open", "8;Bonn;Maler;closed"])


class Dictionary:
    """An embedding model that knows two translations."""

    def embed(self, texts, *, query=False):
        groups = [("Town", "Standort"), ("Job", "Beruf")]
        return np.array([[float(text in group) for group in groups] for text in texts])


def test_an_embedding_model_finds_headers_in_other_words_and_is_not_loaded_without_need():
    reading = read(STAFF, "Badge", "Job", "Town", embedder=Dictionary)

    assert rows(reading)[0] == ["7", "Koch", "Kiel"]
    assert codes(reading) == ["column_guessed"] * 2
    assert rows(read(STAFF, "Badge", "Beruf", embedder=pytest.fail))[0] == ["7", "Koch"]


def test_a_description_finds_its_column_by_a_quoted_header_or_by_its_values():
    place = Column(name="place", description="The column 'Standort'.")
    phase = Column(name="phase", description="One of: open, closed, lost.")

    reading = read(STAFF, "Badge", phase, place)

    assert rows(reading)[1] == ["8", "closed", "Bonn"]
    assert [note.params["column"] for note in reading.notes] == ["phase"]


def with_old_section(*closing):
    return document(
        *("Current figures", [CROPS, "Oats;100.5", "Rye;200.0", *closing]),
        *("Superseded figures", [CROPS, "Oats;90.5"], "\f", [CROPS, "Rye;190.5"]),
    )


def test_a_superseded_section_is_left_out_over_pages_and_that_is_said():
    reading = read(with_old_section(), "Crop", number("Weight"))

    assert rows(reading) == [["Oats", "100.5"], ["Rye", "200.0"]]
    assert (codes(reading), verdict_of(reading).check) == (["section_left_out"], "review")
    assert reading.notes[0].params == {"line": "Superseded figures", "count": "2"}


def test_a_total_bears_out_that_a_superseded_section_does_not_count():
    reading = read(with_old_section("Total;300.5"), "Crop", number("Weight"))

    assert codes(reading) == ["section_not_counted"]


def test_outdated_rows_stay_if_they_are_asked_for_or_there_are_no_others():
    assert len(read(with_old_section(), "Crop", "Weight", record="current and superseded crops").records) == 4
    assert len(read(document("Archived harvest", [CROPS, "Oats;1", "Rye;2"]), "Crop", "Weight").records) == 2


@pytest.mark.parametrize(
    "request_", ["All harvest lines, by field and crop", "All crop lines of every report"]
)
def test_words_that_describe_a_list_rule_no_row_out(request_):
    doc = document(["Field;Crop;Harvest weight", "1;Oats;1.5", "2;Rye;2.5"])

    reading = ask(doc, request_, "Field,Crop,Harvest weight")

    assert [record.match for record in reading.records] == ["yes", "yes"]


def test_unknown_columns_get_the_types_that_the_list_prints():
    doc = document(["Code;Total yield;Graded;Sown;Surcharge", "007;1,200.5;900.5;03/14/2025;Y"])
    plan = plan_request("All rows", columns=["Code", "Total yield", "Good yield", "Sown", "Surcharge"])

    assert [one.type for one in typed_as_printed([doc], plan)] == ["text", "number", "number", "date", "text"]


def test_rows_that_lack_most_columns_are_to_review():
    doc = document("# 1 Filing", "Account 17, filed on time.", "# 2 Payment", "Paid by cheque.")

    reading = read(doc, "Section", "Field", "Entry", record="section")

    assert reading.records
    assert verdict_of(reading).check == "review"


def test_a_mention_of_a_receipt_makes_no_invoice_of_a_long_file():
    pages = ["PORTAL EXPORT RECEIPT", "\f", [CROPS, "Oats;10.50", "Rye;11.50"], "\f", "End of the file"]
    assert read(document(*pages), "Crop").identity.kind is None
    assert read(document(pages[0], "Total\t22.00", *pages[1:]), "Crop").identity.kind == "invoice"


def test_a_group_may_be_named_only_in_its_total():
    table = ["Crop;Rows;Weight", "Oats;3;10.50", "Rye;4;11.50", "Total field North;;22.00"]
    table += ["Maize;5;12.50", "Oats;6;13.50", "Total field Old Mill;;26.00"]

    reading = read(document(table), "Field", "Crop", number("Weight"))

    assert [row[0] for row in rows(reading)] == ["North", "North", "Old Mill", "Old Mill"]
    assert "column_guessed" not in codes(reading)


def test_a_long_list_that_may_be_meant_and_gave_no_rows_is_to_review():
    doc = document(["Lot;Sort;Wet weight;Dry weight;Loss", *(f"{n};Oats;{n}7;{n}1;6" for n in range(1, 31))])

    meant = read(doc, "Parcel", "Grower", "Variety", "Weight")

    assert (meant.records, verdict_of(meant).check) == ([], "review")
    assert verdict_of(read(doc, "Guest", "Room", "Arrival")).check == "read"


def guests(count, *opening):
    rows = (f"Guest {chr(65 + n // 26)}{chr(97 + n % 26)};Leeds" for n in range(count))
    return read(document(*opening, ["Name;Town", *rows]), "Name", "Town", record="registered guests")


@pytest.mark.parametrize("opening", ["Season 2025 | Guests: 40", "GUESTS LISTED\tHOUSE\n40\tMill"])
def test_a_figure_at_the_requests_noun_counts_a_long_list(opening):
    assert verdict_of(guests(40, opening)).check == "proved"
    assert codes(guests(39, opening)) == ["count_differs"]


@pytest.mark.parametrize("opening", ["Guests: 4711", "Guests: 40\nGuests: 41", "Rooms: 40"])
def test_other_figures_count_nothing(opening):
    assert verdict_of(guests(40, opening)).check == "read"


def test_tables_of_totals_prove_a_column_of_tax_and_one_that_is_mostly_zero():
    def group(name, fine):
        figures = "Weight;Tax;Fine"
        table = [f"Crop;{figures}", f"Oats;110.50;7.25;{fine}", "Rye;211.50;9.50;0.00"]
        return f"Field {name}", table, "Totals", [figures, f"322.00;16.75;{fine}"]

    columns = ("Crop", number("Weight"), number("Tax"), number("Fine"))
    doc = document(*group("North", "0.00"), *group("South", "3.10"))

    assert verdict_of(read(doc, *columns)).check == "proved"


def test_a_column_of_text_keeps_the_unit_of_its_figures():
    doc = document(["Crop;Measured value", "Oats;1,200 kg", "Rye;1,350 kg", "Maize;2,100 kg"])

    assert rows(read(doc, "Crop", "Value"))[0] == ["Oats", "1,200 kg"]


def test_by_section_may_ask_for_the_rows_of_a_list():
    def part(title, *entries):
        return f"# {title}", ["Line;Code;Reported field;Reported text", *entries]

    doc = document(
        *part("Part A - Barn", "1;RF;Roof;slate", "2;FL;Floor;clay"),
        *part("Part A - Mill", "1;RF;Roof;thatch", "2;WH;Wheel;oak"),
    )

    reading = read(doc, "Section", "Field", "Text", "Code", record="fields, by section")

    assert rows(reading)[1:3] == [
        ["Part A - Barn", "Floor", "clay", "FL"],
        ["Part A - Mill", "Roof", "thatch", "RF"],
    ]
