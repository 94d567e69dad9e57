"""Gives each column the type that all its values fit. What is ambiguous stays text."""

from knowledge.datasets.loader.columns import ColumnCandidates, ColumnParse, RawColumn
from knowledge.datasets.loader.days import find_days, force_days
from knowledge.datasets.loader.numeric import find_numbers, force_numbers

_TRUE, _FALSE = ("true", "wahr"), ("false", "falsch")
_YES, _NO = (*_TRUE, "ja", "yes", "j", "y", "x", "1"), (*_FALSE, "nein", "no", "n", "0")


def decide(columns: list[RawColumn], chosen: dict[str, str]) -> list[ColumnParse]:
    findings = [_examine(column, chosen.get(column.name)) for column in columns]
    proven = {assumed for finding in findings if len(finding.readings) == 1 for assumed in finding.readings}
    readings = []
    for column, finding in zip(columns, findings, strict=True):
        possible = [reading for assumed, reading in finding.readings.items() if assumed in proven]
        if len(possible) == 1:
            reading = possible[0]
            if len(finding.readings) > 1 and finding.doubt:
                reading.notes.append(finding.doubt | {"code": "settled"})
            if reading.type != "text" and column.has_placeholders:
                reading.notes += column.counted("placeholders", column.is_placeholder)
        else:
            reading = column.as_text()
            reading.notes += filter(None, [finding.doubt, *column.currency_notes()])
        readings.append(reading)
    return readings


def _examine(column: RawColumn, choice: str | None) -> ColumnCandidates:
    if choice:
        return ColumnCandidates({"": _forced(column, choice)})
    if not column.sample:
        return ColumnCandidates()
    if all(value.lower() in _TRUE + _FALSE for value in column.sample):
        reading = _boolean(column, _TRUE, _FALSE)
        return ColumnCandidates() if reading.notes else ColumnCandidates({"": reading})
    return find_numbers(column) or find_days(column) or ColumnCandidates()


def _forced(column: RawColumn, choice: str) -> ColumnParse:
    if choice == "text":
        return column.as_text()
    if choice == "boolean":
        return _boolean(column, _YES, _NO)
    return force_days(column, choice) if choice.startswith("date") else force_numbers(column, choice)


def _boolean(column: RawColumn, yes: tuple[str, ...], no: tuple[str, ...]) -> ColumnParse:
    word = f"lower({column.as_text().value})"
    value = f"CASE WHEN {word} IN {yes} THEN true WHEN {word} IN {no} THEN false END"
    return ColumnParse(
        "boolean", value, notes=column.counted("unfit", f"{column.has_value} AND ({value}) IS NULL")
    )
