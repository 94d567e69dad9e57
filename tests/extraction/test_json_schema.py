"""Columns from the schemas that people write by hand, and that libraries generate."""

import json
import random
from contextlib import suppress
from datetime import date
from decimal import Decimal
from enum import Enum

import pytest
from pydantic import BaseModel, Field

from extraction.planning.json_schema import SchemaError, read_schema

ROW = {"properties": {"name": {"type": "string"}, "miles": {"type": ["number", "null"]}}}
ROWS = {"type": "array", "items": ROW}


def read(schema):
    return read_schema(json.dumps(schema).encode())


class Unit(Enum):
    HOUR = "h"
    PIECE = "pc"


class Item(BaseModel):
    unit_price: Decimal | None = Field(description="Before tax")
    unit: Unit | None
    day: date | None
    paid: bool
    tags: list[str]


class Party(BaseModel):
    name: str


class Invoice(BaseModel):
    day: date
    seller: Party | None
    items: list[Item] | None


def test_a_generated_schema_gives_typed_columns_of_the_document_and_of_its_rows():
    columns = read(Invoice.model_json_schema()).columns

    assert [(one.name, one.type, one.description, one.per_document) for one in columns] == [
        ("day", "date", "", True),
        ("seller.name", "text", "", True),
        ("unit_price", "number", "Before tax.", False),
        ("unit", "text", "", False),
        ("items.day", "date", "", False),
        ("paid", "boolean", "", False),
        ("tags", "text", "All values that apply.", False),
    ]
    assert {one.name: one.choices for one in columns if one.choices} == {"unit": ["h", "pc"]}


@pytest.mark.parametrize(
    ("schema", "is_list"),
    [
        (ROW, False),
        (ROWS, True),
        ({"properties": {"records": ROWS}}, True),
        ({"properties": {"result": {"properties": {"records": ROWS}}}}, True),
        ({"items": {"$ref": "#/definitions/a~1b"}, "definitions": {"a/b": {"allOf": [ROW]}}}, True),
        ({"type": "json_schema", "json_schema": {"name": "trips", "schema": ROWS}}, True),
    ],
)
def test_the_usual_wrappings_give_the_same_columns(schema, is_list):
    found = read(schema)

    assert [(one.name, one.type) for one in found.columns] == [("name", "text"), ("miles", "number")]
    assert found.is_list == is_list


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_a_windows_editor_is_read(encoding):
    assert read_schema('{"properties": {"Größe": {}}}'.encode(encoding)).columns[0].name == "Größe"


@pytest.mark.parametrize(
    ("schema", "reason"),
    [
        ({"name": "string"}, "no JSON Schema"),
        ({"items": {"type": "string"}}, "names no columns"),
        ({"properties": {"a": ROWS, "b": ROWS}}, "several lists: “a”, “b”"),
        ({"properties": {"a": "string"}}, "“a” must be described by an object"),
        ({"properties": {"a": {"type": "float"}}}, "has the type “float”"),
        ({"properties": {"a": {"$ref": "#/$defs/A"}}}, "does not define"),
        ({"properties": {"a": {"$ref": "other.json"}}}, "Only references such as"),
        ({"properties": {"a": {"$ref": "#"}}}, "refers to itself"),
        ({"properties": {"a": {"items": {"$ref": "#"}}}}, "refers to itself"),
        ({"properties": {"a": {}, "A": {}}}, "too alike"),
        ({"properties": {str(number): {} for number in range(61)}}, "may have 60"),
    ],
)
def test_a_schema_that_makes_no_table_is_refused_with_the_reason(schema, reason):
    with pytest.raises(SchemaError, match=reason):
        read(schema)


def test_any_json_gives_columns_or_a_reason():
    chance = random.Random(1)
    keys = ["properties", "items", "type", "enum", "const", "$ref", "anyOf", "title", "format", "a"]

    def value(depth):
        if depth == 0 or chance.random() < 0.2:
            return chance.choice([None, True, 1, "", "#", "#/items", "array", "number", [], {}, ROW, ROWS])
        if chance.random() < 0.2:
            return [value(depth - 1) for _ in range(2)]
        return {key: value(depth - 1) for key in chance.sample(keys, 2)}

    tables = []
    for _ in range(1000):
        with suppress(SchemaError):
            tables.append(read({"properties": {"x": value(3)}}))
    assert tables
    assert all(table.columns for table in tables)
