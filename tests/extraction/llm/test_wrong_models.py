"""A model that misreads a report of four deliveries never passes unnoticed."""

import pytest

from extraction.checks.verdict import verdict_of
from extraction.plan import Column, Plan
from parsing.formats.registry import read_file
from tests.extraction.llm.documents import row, rows, values
from tests.support.reading_model import lines_of, recipe

DELIVERIES = [
    ("laptops", "4", "3,600.00", "3 March 2025"),
    ("monitors", "7", "1,750.00", "9 March 2025"),
    ("keyboards", "12", "480.00", "15 March 2025"),
    ("printers", "2", "690.00", "21 March 2025"),
]
SENTENCE = "We delivered {1} {0} for {2} EUR on {3}.\n"
FORMS = {
    "paragraphs": SENTENCE + "\n",
    "bullets": "- " + SENTENCE,
    "blocks": "Item: {0}\nQuantity: {1}\nAmount: {2} EUR\nDate: {3}\n\n",
}
COLUMNS = [Column(name="Name"), Column(name="Quantity", type="number"), Column(name="Amount", type="number")]
PLAN = Plan(unit="record", record="delivery", columns=COLUMNS)


@pytest.fixture(params=FORMS)
def read_report(request, read, tmp_path):
    def read_report(spoil, after=""):
        body = "".join(FORMS[request.param].format(*delivery) for delivery in DELIVERIES)
        (tmp_path / "a.md").write_text(f"# Delivery report\n\n{body}\n{after}\n\nRegards, Acme Ltd\n")

        def respond(asked):
            if asked.schema_name == "Draft":
                return recipe()
            number = {word.strip("."): line.number for line in lines_of(asked) for word in line.text.split()}
            height = 3 * (request.param == "blocks")
            found = [row(number[one[0]], *one[:3], last=number[one[0]] + height) for one in DELIVERIES]
            return rows(*spoil(found, number))

        return read(read_file(str(tmp_path / "a.md"), "a.md"), PLAN, respond)

    return read_report


def with_amount(found, amount, *derived, last=None):
    entries = [{"column": "amount", "value": value, "quotes": quotes} for value, quotes in derived]
    second = found[1]
    return row(
        second["first_line"], "monitors", "7", amount, last=last or second["last_line"], derived=entries
    )


FAULTS = {
    "the first left out": lambda f, _: f[1:],
    "one left out": lambda f, _: [*f[:2], f[3]],
    "the last left out": lambda f, _: f[:3],
    "one row of two records": lambda f, _: [f[0], with_amount(f, "480.00", last=f[2]["last_line"]), f[3]],
    "a neighbour's amount": lambda f, _: [f[0], with_amount(f, "480.00"), *f[2:]],
    "a neighbour's amount as derived": lambda f, _: [
        f[0],
        with_amount(f, None, ("480.00", ["480.00 EUR"])),
        *f[2:],
    ],
    "an unsupported formula": lambda f, _: [f[0], with_amount(f, None, ("7 * 1750.00", [])), *f[2:]],
}


def test_a_right_reading_raises_no_alarm(read_report):
    reading = read_report(lambda found, _: found, "No servers were delivered.")
    assert values(reading, "Amount") == ["3600.00", "1750.00", "480.00", "690.00"]
    assert verdict_of(reading).check == "read"


@pytest.mark.parametrize("fault", FAULTS)
def test_a_wrong_reading_is_put_right_or_sent_to_review(read_report, fault):
    reading = read_report(FAULTS[fault])
    is_right = values(reading, "Amount") == ["3600.00", "1750.00", "480.00", "690.00"]
    assert is_right or verdict_of(reading).check == "review"


def test_a_row_for_what_was_not_delivered_is_sent_to_review(read_report):
    reading = read_report(
        lambda found, number: [*found, row(number["servers"], "servers", None, None)],
        "No servers were delivered.",
    )
    assert verdict_of(reading).check == "review"
