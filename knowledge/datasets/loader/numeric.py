"""Detects numeric columns and their format.

DuckDB parses the digits. The text around them, such as "(… €)" or "… Mio.", has few distinct forms even in a
million rows, and `parsing.values` parses each form once.
"""

import re

from knowledge.datasets.loader.columns import ColumnCandidates, ColumnParse, RawColumn
from knowledge.datasets.loader.outcome import EXACT
from knowledge.datasets.sql.quotes import literal
from knowledge.sql_tables import MOST_PLACES
from parsing.values.grammar import APOSTROPHES, DIGIT_RUN, EXACT_PARTS, GAP, NO_CENTS, exact_digits
from parsing.values.numbers import FoundNumber, read_form

_WHOLE = "-?(?:0|[1-9][0-9]{0,14})"
# Card, account and phone numbers: nobody adds them up, and a spreadsheet would round them.
_IDENTIFIER = r"[0-9]{16,}|\+[0-9 ]{8,}"
# What a spreadsheet leaves of such a number: 4,00638E+12.
_ROUNDED = r"[0-9][.,][0-9]{1,5}E\+1[1-9]"
_MOST_FORMS = 100_000


def _marks_of(value: str) -> set[str]:
    """The decimal marks under which the value parses as a number."""
    if value.startswith(EXACT) or re.fullmatch("-?[0-9]+", value):
        return {",", "."}
    parts = re.match(EXACT_PARTS, value) if len(value) < 100 else None
    if not parts or not read_form(parts[1], parts[3]):
        return set()
    return {mark for mark in ",." if re.fullmatch(exact_digits(mark, padded=True), parts[2])}


class _Numbers:
    """A column's values, split into their digits and their form."""

    def __init__(self, column: RawColumn) -> None:
        self.column = column
        self.is_own = f"starts_with({column.sql}, '{EXACT}')" if column.marked else "false"
        cell = f"ltrim({column.sql}, '{EXACT}')" if column.marked else column.sql
        self.plain = not column.first(f"{column.has_value} AND NOT {column.matches(f'{EXACT}?-?[0-9.,]+')}")
        if self.plain:
            self.digits = f"if(starts_with({cell}, '-'), {cell}[2:], {cell})"
            self.form = f"if(starts_with({cell}, '-'), '-1', '1')"
        elif not column.first(f"regexp_matches({cell}, '[A-Za-z][.][0-9]')"):
            # Several times as fast as the groups below, which only a value such as "Fr.5" needs.
            self.digits = f"regexp_extract({cell}, {literal(DIGIT_RUN)})"
            self.form = f"regexp_replace({cell}, {literal(DIGIT_RUN)}, '1')"
        else:
            self.digits = f"regexp_extract({cell}, {literal(EXACT_PARTS)}, 2)"
            self.form = f"regexp_replace({cell}, {literal(EXACT_PARTS)}, '\\11\\3')"
        query = f"SELECT DISTINCT {self.form} FROM raw WHERE {column.has_value} AND length({cell}) < 100"
        self.forms: dict[str, FoundNumber] = {
            form: found
            for (form,) in column.db.execute(f"{query} LIMIT {_MOST_FORMS}").fetchall()
            if form.count("1") == 1 and (found := read_form(*form.split("1")))
        }
        units = ("%" if found.percent else found.currency for found in self.forms.values())
        self.units = sorted(set(filter(None, units)))

    def _among(self, forms: list[str]) -> str:
        return f"{self.form} IN ({', '.join(map(literal, forms))})" if forms else "false"

    def fits(self, mark: str, *, padded: bool = False) -> str:
        digits = f"regexp_full_match({self.digits}, {literal(exact_digits(mark, padded=padded))})"
        if with_scale := [form for form, found in self.forms.items() if found.power]:
            digits += f" AND NOT ({self._among(with_scale)} AND contains(lower({self.digits}), 'e'))"
        return f"(({self.is_own} OR {digits}) AND {self._among(list(self.forms))})"

    def _by_form(self, values: dict[str, str]) -> str:
        """The SQL for a text that depends on the form, and is empty for the others."""
        cases = " ".join(f"WHEN {literal(form)} THEN '{value}'" for form, value in values.items())
        return f"(CASE {self.form} {cases} ELSE '' END)" if values else "''"

    def _text(self, mark: str) -> str:
        """The SQL for the number as DuckDB writes it."""
        digits = self.digits
        if not self.plain:
            digits = f"regexp_replace({digits}, {literal(f'{NO_CENTS}|{GAP}|[{APOSTROPHES}]')}, '', 'g')"
        digits = f"if({self.is_own}, {self.digits}, {_with_point(digits, mark)})"
        sign = self._by_form({form: "-" for form, found in self.forms.items() if found.value < 0})
        power = self._by_form({form: f"e{found.power}" for form, found in self.forms.items() if found.power})
        return f"({sign} || {digits} || {power})"

    def reading(self, mark: str, only: str = "") -> ColumnParse:
        column = self.column
        text = f"if({only}, {self._text(mark)}, NULL)" if only else self._text(mark)
        digits, power = "number", "0"
        if not self.plain:
            digits = "split_part(upper(number), 'E', 1)"
            power = "coalesce(TRY_CAST(split_part(upper(number), 'E', 2) AS INT), 0)"
        point = f"instr({digits} || '.', '.')"
        places, whole = column.db.execute(
            f"SELECT greatest(max(greatest(strlen({digits}) - {point}, 0) - {power}), 0), "
            f"greatest(max({point} - 1 + {power}), 1) "
            f"FROM (SELECT {text} AS number FROM raw WHERE {column.has_value})"
        ).fetchall()[0]
        notes = [column.note("unit", ", ".join(self.units))] if self.units else []
        text = f"if({column.has_value}, {text}, NULL)"
        if places > MOST_PLACES or whole > 38 - MOST_PLACES:
            return ColumnParse("float", f"TRY_CAST({text} AS DOUBLE)", notes=notes)
        if not places and whole <= 18:
            return ColumnParse("integer", f"CAST({text} AS BIGINT)", notes=notes)
        # Eighteen digits fit a machine word, and are read several times as fast.
        width = 18 if places + whole <= 18 else 38
        return ColumnParse("number", f"CAST({text} AS DECIMAL({width},{places}))", places, notes)


def _as_in_the_sample(column: RawColumn) -> ColumnCandidates | None:
    """Fast path: checks in one pass whether all numbers have the same format as the sample."""
    if all(re.fullmatch(_WHOLE, value) for value in column.sample):
        pattern, assumed, reading = _WHOLE, "", ColumnParse("integer", f"nullif({column.sql}, '')::BIGINT")
    else:
        marks = list(set.intersection(*map(_marks_of, column.sample)))
        places = max(len(value.partition(marks[0])[2]) for value in column.sample) if len(marks) == 1 else 0
        if not 0 < places <= 6:
            return None
        assumed, group = marks[0], "." if marks[0] == "," else ","
        whole = f"0|[1-9][0-9]{{0,11}}|[1-9][0-9]{{0,2}}(?:[{group}][0-9]{{3}}){{1,3}}"
        pattern = f"-?(?:{whole})(?:[{assumed}][0-9]{{1,{places}}})?"
        value = f"nullif({_with_point(column.sql, assumed)}, '')::DECIMAL(18,{places})"
        reading = ColumnParse("number", value, places)
    if column.first(f"NOT {column.matches(f'(?:{pattern})?')}"):
        return None
    column.has_placeholders = False
    return ColumnCandidates({assumed: reading})


def _with_point(text: str, mark: str) -> str:
    return f"replace(replace({text}, '.', ''), ',', '.')" if mark == "," else f"replace({text}, ',', '')"


def find_numbers(column: RawColumn) -> ColumnCandidates | None:
    if 2 * sum(bool(_marks_of(value)) for value in column.sample) < len(column.sample):
        return None
    if padded := next((value for value in column.sample if re.fullmatch("0[0-9]+", value)), ""):
        return ColumnCandidates(doubt=column.note("leading_zeros", padded))
    return _as_in_the_sample(column) or _from_all_forms(column)


def _from_all_forms(column: RawColumn) -> ColumnCandidates:
    numbers = _Numbers(column)
    fits = {mark: numbers.fits(mark) for mark in ",."}
    counts = (f"count(*) FILTER (NOT {test})" for test in fits.values())
    *unfit, identifier = column.ask(
        f"{', '.join(counts)}, min({column.sql}) FILTER ({column.matches(_IDENTIFIER)})"
    )
    if identifier:
        # A workbook's number has lost the digits beyond a float's.
        if column.marked and (cut := column.first(column.matches("[0-9]{16,}0"))):
            return ColumnCandidates(doubt=column.note("rounded", cut))
        return ColumnCandidates(doubt=column.note("long_ids", identifier))
    if rounded := column.first(column.matches(_ROUNDED)):
        return ColumnCandidates(doubt=column.note("rounded", rounded))
    if min(unfit):
        if padded := column.first(column.matches("0[0-9]+")):
            return ColumnCandidates(doubt=column.note("leading_zeros", padded))
        best = list(fits.values())[unfit.index(min(unfit))]
        return ColumnCandidates(doubt=column.counted("mixed", f"{column.has_value} AND NOT {best}")[0])
    marks = [mark for mark, count in zip(fits, unfit, strict=True) if not count]
    if len(numbers.units) > 1:
        return ColumnCandidates(doubt=column.note("mixed_units", ", ".join(numbers.units)))
    unclear = (
        column.first(f"{column.has_value} AND {column.matches(f'[^{EXACT}]*[0-9][.,][^{EXACT}]*')}")
        if len(marks) == 2
        else ""
    )
    if len(marks) == 2 and not unclear:
        return ColumnCandidates({"": numbers.reading(".")})
    readings = {mark: numbers.reading(mark) for mark in marks}
    return ColumnCandidates(readings, column.note("ambiguous_number", unclear))


def force_numbers(column: RawColumn, choice: str) -> ColumnParse:
    """What does not fit becomes NULL, with a note."""
    mark = "," if choice == "number_comma" else "."
    if choice == "integer":
        fits = column.matches(f"{EXACT}?[-+]?(?:[0-9]{{1,18}}|[0-9]{{1,3}}(?:[.,'’ ][0-9]{{3}}){{1,5}})")
        whole = f"NOT {column.matches(f'{EXACT}.*[.].*')}"
        value = f"TRY_CAST(regexp_replace({column.sql}, '[^0-9-]', '', 'g') AS BIGINT)"
        reading = ColumnParse("integer", f"if({fits} AND {whole}, {value}, NULL)")
    else:
        numbers = _Numbers(column)
        reading = numbers.reading(mark, only=numbers.fits(mark, padded=True))
    reading.notes += column.counted("unfit", f"{column.has_value} AND ({reading.value}) IS NULL")
    return reading
