"""Whether a column holds numbers, and how they are written."""

import re

from knowledge.datasets.reading.columns import Finding, RawColumn, Reading
from knowledge.datasets.reading.outcome import EXACT
from knowledge.datasets.sql.quoting import literal
from knowledge.datasets.tables import MOST_PLACES
from knowledge.values.currencies import SIGNS

_GAP = "[ \u2009]"
_MINUS = "[-−–]"
_UNIT = "(?:%|" + "|".join(map(re.escape, sorted(SIGNS, key=len, reverse=True))) + ")"
_WHOLE = "-?(?:0|[1-9][0-9]{0,14})"
_OWN = rf"{EXACT}-?[0-9]+(?:\.[0-9]+)?"
# Card, account and phone numbers: nobody adds them up, and a spreadsheet would round them.
_IDENTIFIER = r"[0-9]{16,}|\+[0-9 ]{8,}"
# What a spreadsheet leaves of such a number: 4,00638E+12.
_ROUNDED = r"[0-9][.,][0-9]{1,5}E\+1[1-9]"


def _pattern(mark: str, *, padded: bool = False) -> str:
    """Python and DuckDB both take it."""
    other = "." if mark == "," else ","
    grouped = "|".join(f"[1-9][0-9]{{0,2}}(?:{g}[0-9]{{3}})+" for g in (f"[{other}]", "['’]", _GAP))
    whole = f"(?:{'[0-9]+' if padded else '0|[1-9][0-9]*'}|{grouped})"
    digits = f"(?:{whole}(?:[{mark}](?:[0-9]+|{_MINUS}{{1,2}}))?|[{mark}][0-9]+)"
    before, after, sign = f"(?:{_UNIT}{_GAP}?)?", f"(?:{_GAP}?{_UNIT})?", f"(?:(?:{_MINUS}|[+]){_GAP}?)?"
    forms = (
        f"{sign}{before}{digits}{after}",
        f"{before}{sign}{digits}",
        f"{before}{digits}{_MINUS}{after}",
        rf"{before}\({before}{digits}{after}\){after}",
        f"-?[0-9](?:[{mark}][0-9]+)?[eE][-+][0-9]{{1,3}}",
        _OWN,
    )
    return "|".join(forms)


_PATTERNS = {mark: _pattern(mark) for mark in ",."}
_ANY = re.compile("|".join(_pattern(mark, padded=True) for mark in ",."))


def _as_in_the_sample(column: RawColumn) -> Finding | None:
    """One pass over all rows settles the usual column, whose numbers are written like its first ones."""
    if all(re.fullmatch(_WHOLE, value) for value in column.sample):
        pattern, assumed, reading = _WHOLE, "", Reading("integer", f"nullif({column.sql}, '')::BIGINT")
    else:
        marks = [m for m in _PATTERNS if all(re.fullmatch(_PATTERNS[m], value) for value in column.sample)]
        places = max(len(value.partition(marks[0])[2]) for value in column.sample) if len(marks) == 1 else 0
        if not 0 < places <= 6:
            return None
        assumed, group = marks[0], "." if marks[0] == "," else ","
        whole = f"0|[1-9][0-9]{{0,11}}|[1-9][0-9]{{0,2}}(?:[{group}][0-9]{{3}}){{1,3}}"
        pattern = f"-?(?:{whole})(?:[{assumed}][0-9]{{1,{places}}})?"
        value = f"nullif({_with_point(column.sql, assumed)}, '')::DECIMAL(18,{places})"
        reading = Reading("number", value, places)
    if column.first(f"NOT {column.matches(f'(?:{pattern})?')}"):
        return None
    column.has_placeholders = False
    return Finding({assumed: reading})


def _with_point(text: str, mark: str) -> str:
    return f"replace(replace({text}, '.', ''), ',', '.')" if mark == "," else f"replace({text}, ',', '')"


def find_numbers(column: RawColumn) -> Finding | None:
    if 2 * sum(bool(_ANY.fullmatch(value)) for value in column.sample) < len(column.sample):
        return None
    if padded := next((value for value in column.sample if re.fullmatch("0[0-9]+", value)), ""):
        return Finding(doubt=column.note("leading_zeros", padded))
    return _as_in_the_sample(column) or _from_all_forms(column)


def _from_all_forms(column: RawColumn) -> Finding:
    fits = {mark: column.matches(pattern) for mark, pattern in _PATTERNS.items()}
    counts = (f"count(*) FILTER (NOT {test})" for test in fits.values())
    *unfit, identifier = column.ask(
        f"{', '.join(counts)}, min({column.sql}) FILTER ({column.matches(_IDENTIFIER)})"
    )
    if identifier:
        # A workbook's number has lost the digits beyond a float's.
        if column.marked and (cut := column.first(column.matches("[0-9]{16,}0"))):
            return Finding(doubt=column.note("rounded", cut))
        return Finding(doubt=column.note("long_ids", identifier))
    if rounded := column.first(column.matches(_ROUNDED)):
        return Finding(doubt=column.note("rounded", rounded))
    if min(unfit):
        if padded := column.first(column.matches("0[0-9]+")):
            return Finding(doubt=column.note("leading_zeros", padded))
        best = list(fits.values())[unfit.index(min(unfit))]
        return Finding(doubt=column.counted("mixed", f"{column.has_value} AND NOT {best}")[0])
    marks = [mark for mark, count in zip(fits, unfit, strict=True) if not count]
    dressed, units = _dress(column)
    if len(units) > 1:
        return Finding(doubt=column.note("mixed_units", ", ".join(units)))
    unclear = (
        column.first(f"{column.has_value} AND {column.matches(f'[^{EXACT}]*[0-9][.,][^{EXACT}]*')}")
        if len(marks) == 2
        else ""
    )
    if len(marks) == 2 and not unclear:
        return Finding({"": _reading(column, ".", dressed, units)})
    readings = {mark: _reading(column, mark, dressed, units) for mark in marks}
    return Finding(readings, column.note("ambiguous_number", unclear))


def force_numbers(column: RawColumn, choice: str) -> Reading:
    """What does not fit becomes NULL, with a note."""
    mark = "," if choice == "number_comma" else "."
    fits = column.matches(_pattern(mark, padded=True))
    if choice == "integer":
        fits = column.matches(f"{EXACT}?[-+]?(?:[0-9]{{1,18}}|[0-9]{{1,3}}(?:[.,'’ ][0-9]{{3}}){{1,5}})")
        whole = f"NOT {column.matches(f'{EXACT}.*[.].*')}"
        value = f"TRY_CAST(regexp_replace({column.sql}, '[^0-9-]', '', 'g') AS BIGINT)"
        reading = Reading("integer", f"if({fits} AND {whole}, {value}, NULL)")
    else:
        reading = _reading(column, mark, *_dress(column), only=fits)
    reading.notes += column.counted("unfit", f"{column.has_value} AND ({reading.value}) IS NULL")
    return reading


def _dress(column: RawColumn) -> tuple[bool, list[str]]:
    """Whether any value has more than digits, marks and a leading minus, and which units occur."""
    if not column.first(f"{column.has_value} AND NOT {column.matches(f'{EXACT}?-?[0-9.,]+')}"):
        return False, []
    (signs,) = column.ask(f"list(DISTINCT regexp_extract({column.sql}, {literal(_UNIT)}))")
    return True, sorted({SIGNS.get(sign, sign) for sign in signs if sign})


def _reading(column: RawColumn, mark: str, dressed: bool, units: list[str], only: str = "") -> Reading:
    cell = text = column.sql
    if dressed:
        bare = (
            f"regexp_replace({cell}, {literal(f'{_UNIT}|[.,]{_MINUS}+')}, '', 'g')"
            if units
            else f"regexp_replace({cell}, '[.,]{_MINUS}+', '')"
        )
        negative = f"regexp_matches({bare}, '(?:^|[^eE]){_MINUS}|[(]')"
        digits = (
            f"regexp_extract(regexp_replace({bare}, '[''’]|{_GAP}', '', 'g'), '[0-9.,]+(?:[eE][-+][0-9]+)?')"
        )
        text = f"(if({negative}, '-', '') || {digits})"
    text = _with_point(text, mark)
    if column.marked:
        text = f"if(starts_with({cell}, '{EXACT}'), {cell}[2:], {text})"
    if only:
        text = f"if({only}, {text}, NULL)"
    digits, power = "number", "0"
    if dressed:
        digits, power = (
            "split_part(upper(number), 'E', 1)",
            "coalesce(TRY_CAST(split_part(upper(number), 'E', 2) AS INT), 0)",
        )
    point = f"instr({digits} || '.', '.')"
    places, whole = column.db.execute(
        f"SELECT greatest(max(greatest(strlen({digits}) - {point}, 0) - {power}), 0), "
        f"greatest(max({point} - 1 + {power}), 1) "
        f"FROM (SELECT {text} AS number FROM raw WHERE {column.has_value})"
    ).fetchall()[0]
    notes = [column.note("unit", ", ".join(units))] if units else []
    if places > MOST_PLACES or whole > 38 - MOST_PLACES:
        return Reading("float", f"TRY_CAST({text} AS DOUBLE)", notes=notes)
    text = f"if({column.has_value}, {text}, NULL)"
    if not places and whole <= 18:
        return Reading("integer", f"CAST({text} AS BIGINT)", notes=notes)
    # Eighteen digits fit a machine word, and are read several times as fast.
    width = 18 if places + whole <= 18 else 38
    return Reading("number", f"CAST({text} AS DECIMAL({width},{places}))", places, notes)
