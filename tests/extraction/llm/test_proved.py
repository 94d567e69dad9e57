"""What the rules have proved stays, and what only a model says is not called proved."""

import itertools
import random

import pytest

from extraction.checks.verdict import verdict_of
from extraction.plan import Column, Condition
from extraction.rules.reader import read_document
from tests.extraction.llm.documents import (
    COLUMNS,
    HEADER,
    codes,
    document_plan,
    invoice,
    lines_plan,
    table_reader,
    values,
)
from tests.support.model_server import cut_off
from tests.support.reading_model import ScriptedReader, kind, lines_of, printed, recipe

WITH_TAX = "Net total: 1360.00 EUR\nVAT 10%: 136.00 EUR\nTotal: 1496.00 EUR"
HARDWARE = Condition(text="laptop", values=["laptop"])
PLANS = {
    "a further column": lines_plan(Column(name="Colour")),
    "a further field": lines_plan(Column(name="Project", per_document=True)),
    "a row for the document": document_plan(Invoice_date="date", Total="number", Project="text"),
}


def at_random(request, chance):
    """A reply that fits the schema, as a server's grammar forces, made of the document's words."""
    root = request.body["response_format"]["json_schema"]["schema"]
    words = [word for line in lines_of(request) for word in line.text.replace("|", " ").split()]
    words += ["T1", "1-9", "4", "colour", "purple", "project", "1360.00", "136.00"]

    def fill(schema):
        if "$ref" in schema:
            return fill(root["$defs"][schema["$ref"].rpartition("/")[2]])
        if "anyOf" in schema:
            return fill(chance.choice(schema["anyOf"]))
        if "enum" in schema:
            return chance.choice(schema["enum"])
        return {
            "object": lambda: {key: fill(one) for key, one in schema["properties"].items()},
            "array": lambda: [fill(schema["items"]) for _ in range(chance.randint(0, 3))],
            "string": lambda: chance.choice(words),
            "integer": lambda: chance.randint(1, 12),
            "null": lambda: None,
        }[schema["type"]]()

    if request.schema_name == "Draft":
        keys = chance.sample(["name", "quantity", "amount", "colour"], chance.randint(1, 4))
        lines = chance.choice(["T1", "match `.`", "match `total`", "T1 match `Mouse`"])
        return recipe(kind(lines, *(f"{key} = cell {chance.randint(1, 4)}" for key in keys)))
    return fill(root)


@pytest.mark.parametrize("plan", PLANS.values(), ids=PLANS)
def test_random_replies_change_no_proved_value_and_prove_no_other(read, plan):
    doc = invoice(after=WITH_TAX)
    alone = read_document(doc, plan)
    *known, _further = (column.name for column in plan.columns)
    for seed in range(15):
        reading = read(doc, plan, lambda request, chance=random.Random(seed): at_random(request, chance))  # noqa: B008

        assert [values(reading, name) for name in known] == [values(alone, name) for name in known], seed
        assert {record.match for record in reading.records} == {"yes"}, seed
        is_changed = reading.records != alone.records
        assert verdict_of(reading).check == ("read" if is_changed else "proved"), seed


@pytest.mark.parametrize("reply", ["No.", {}, cut_off({"fields": {"project": None}})])
@pytest.mark.parametrize("plan", [*PLANS.values(), lines_plan(row_conditions=[HARDWARE])])
def test_after_an_unusable_reply_the_reading_is_that_of_the_rules(read, plan, reply):
    doc = invoice(after=WITH_TAX)
    reading = read(doc, plan, lambda request: reply)
    alone = read_document(doc, plan)
    assert (reading.records, verdict_of(reading).check) == (alone.records, verdict_of(alone).check)
    assert codes(reading) == [*codes(alone), "model_unanswered"]


def test_the_proved_fields_of_a_document_cost_no_call(read, server):
    reading = read(invoice(after=WITH_TAX), document_plan(Invoice_date="date", Total="number"))
    assert (values(reading, "Total"), verdict_of(reading).check, server.requests) == (
        ["1496.00"],
        "proved",
        [],
    )


def test_a_described_field_is_the_models_and_shows_the_rules_value_beside_it(read):
    plan = document_plan(Date="date", Total="number")
    plan.columns[0].description = "The day of delivery"
    doc = invoice(after=f"{WITH_TAX}\nDelivered 1 March 2025")
    reader = ScriptedReader(fields={"date": lambda lines: printed(lines[-1].number, "1 March 2025")})
    reading = read(doc, plan, reader)
    cell = reading.records[0].cells["Date"]
    assert (cell.value, [rival.value for rival in cell.conflicts]) == ("2025-03-01", ["2025-03-03"])
    assert (values(reading, "Total"), verdict_of(reading).check) == (["1496.00"], "read")


def test_a_model_cannot_drop_a_row_that_holds_the_topics_word(read):
    reading = read(invoice(), lines_plan(row_conditions=[HARDWARE]), ScriptedReader(verdict=lambda _: "no"))
    assert [(record.cells["Name"].value, record.match) for record in reading.records] == [
        ("Laptop", "uncertain")
    ]


def test_no_recipe_with_mixed_up_columns_is_proved(read, without_rules):
    for headers in itertools.product(HEADER, repeat=3):
        columns = dict(zip(COLUMNS, headers, strict=True))
        # Its own instructions keep each recipe from being served to the next.
        reading = read(
            invoice(), lines_plan(), table_reader(columns=columns, rows=None), instructions=str(headers)
        )
        assert (verdict_of(reading).check == "proved") == (columns == COLUMNS), columns
