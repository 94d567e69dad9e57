"""Invented files that each show a kind of fault, read without a model from their bytes to rows and sums."""

import json
from decimal import Decimal
from pathlib import Path

import pytest

from extraction.checks.verdict import verdict_of
from parsing.formats.registry import read_file
from tests.extraction.rules.documents import ask, rows

CASES = sorted((Path(__file__).parent / "cases").iterdir())


def same(found, expected):
    """Numbers compare by value, and a text need only be contained."""
    try:
        return Decimal(str(found)) == Decimal(str(expected))
    except ArithmeticError:
        return str(expected) in str(found)


def unmatched(found, expected):
    """The rows of each side that the other lacks."""
    extra, missing = list(found), []
    for row in expected:
        twin = next((one for one in extra if all(map(same, one, row))), None)
        if twin:
            extra.remove(twin)
        else:
            missing.append(row)
    return extra, missing


def sums_by_currency(readings):
    sums = {}
    for record in (record for reading in readings for record in reading.records):
        *_, cell = record.cells.values()
        assert cell.additive
        sums[cell.currency] = sums.get(cell.currency, 0) + Decimal(cell.value)
    return sums


@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_a_case_gives_exactly_its_rows(folder):
    case = json.loads((folder / "case.json").read_text(encoding="utf-8"))
    files = [path for path in sorted(folder.iterdir()) if path.name != "case.json"]
    readings = [ask(read_file(str(path), path.name), case["request"], case["columns"]) for path in files]
    flagged = any(verdict_of(reading).check == "review" for reading in readings)
    if "sums" in case:
        assert sums_by_currency(readings) == {code: Decimal(whole) for code, whole in case["sums"].items()}
    elif not (flagged and case.get("warning_is_enough")):
        assert unmatched([row for reading in readings for row in rows(reading)], case["rows"]) == ([], [])
    assert not flagged or case.get("warning_is_enough")
