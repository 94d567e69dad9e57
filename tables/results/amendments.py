"""Puts the terms in force into a contract's row: the values that its amendments set or replace."""

import re
from collections.abc import Sequence

from extraction.document.agreements import names_the_document
from extraction.document.contract_terms import find_anchor, term_role
from extraction.plan import Column, Plan
from extraction.records import Cell, Replacement, absent
from parsing.values.convention import infer_convention
from parsing.values.dates import find_dates
from parsing.values.durations import Duration, find_durations
from parsing.values.numbers import as_text, find_numbers
from parsing.values.text_search import fold, term_source
from tables.results.table import Amended, Amendment, Row, same_value, typed

_UNITS = {
    "en": {"year": "years", "month": "months", "week": "weeks", "day": "days"},
    "de": {"Jahr": "Jahre", "Monat": "Monate", "Woche": "Wochen", "Tag": "Tage"},
}


def amend(row: Row, amendment: Amendment, own: Row, plan: Plan) -> None:
    """`own` is the amendment's row, with its corrections."""
    row.amendments.append(amendment)
    if amendment.pending:
        return
    columns = [each for each in plan.columns_to_read if not names_the_document(each.read_as or each.name)]
    stated = {each.name: _stated(row.cell(each), own, each) for each in columns}
    changes = {name: cell for name, cell in stated.items() if cell}
    for replacement in own.identity.agreement.replacements if own.identity.agreement else ():
        for name, cell in _replaced(row, replacement, columns, changes, plan.language).items():
            if name not in own.corrected and not (
                stated[name] and (not replacement.old or not cell.verified)
            ):
                changes[name] = cell
    restarts = any(term_role(each) == "start" and each.name in changes for each in columns)
    for column in columns:
        old, new = row.cell(column), changes.get(column.name)
        if new and new is stated[column.name] and not (restarts or own.entered(column)):
            # A length may be meant to run from the amendment's day, or from the end of the old term.
            is_length = term_role(column) == "term" and find_durations(str(new.value))
            new = new.model_copy(update={"verified": False}) if is_length else new
        if new and (not same_value(old, new, column) or (old.verified and not new.verified)):
            row.cells[column.name] = new = new.model_copy(update={"section": old.section})
            row.amended.setdefault(column.name, []).append(Amended(amendment, new))


def _stated(old: Cell, own: Row, column: Column) -> Cell | None:
    """The value that the amendment gives in so many words."""
    cell = own.cell(column)
    if own.entered(column):
        return None if cell.value is None else cell.model_copy(update={"verified": True})
    if absent(cell) or (typed(cell, column) is None and not cell.redacted):
        return None
    if term_role(column) == "notice" and isinstance(old.value, str) and isinstance(cell.value, str):
        # A longer period still runs to the end of a quarter.
        before, now = find_durations(old.value), find_durations(cell.value)
        keeps_end = find_anchor(fold(cell.value))[0] == "term" != find_anchor(fold(old.value))[0]
        if keeps_end and len(before) == len(now) == 1 and not _names_the_term(cell):
            words = cell.value[now[0].start : now[0].end]
            value = old.value[: before[0].start] + words + old.value[before[0].end :]
            return cell.model_copy(update={"value": value, "basis": "derived"})
    return cell


def _names_the_term(cell: Cell) -> bool:
    return bool(re.search(r"\b(?:before|prior|vor|laufzeitende)\b", _source_words(cell)))


def _source_words(cell: Cell) -> str:
    return fold(" ".join([cell.text or "", *(quote.text for quote in cell.quotes)]))


def _in_section(cell: Cell, section: str) -> bool | None:
    """None if either is not known."""
    number = re.search(r"\d+[a-z]?(?:\.\d+)*", section.lower())
    if not (number and cell.section):
        return None
    return f"{cell.section}.".startswith(f"{number[0]}.") or number[0].startswith(f"{cell.section}.")


def _replaced(
    row: Row, replacement: Replacement, columns: Sequence[Column], changes: dict[str, Cell], language: str
) -> dict[str, Cell]:
    """Unverified, unless its section or the amendment's own words leave only one column that is meant."""
    quote, found = replacement.quote, {}
    base = Cell(basis="derived", quotes=[quote], start=quote.start, end=quote.end, page=quote.page)
    cells = {each.name: row.cell(each) for each in columns}
    inside = [each for each in columns if _in_section(cells[each.name], replacement.section) is not False]
    if not replacement.old:
        # Only a part of what was read as one section may be gone.
        return {
            each.name: base.model_copy(
                update={"value": False if each.type == "boolean" else None, "verified": replacement.verified}
            )
            if len(cells[each.name].section or "") >= len(replacement.section)
            else base.model_copy(update={"value": cells[each.name].value})
            for each in inside
            if _in_section(cells[each.name], replacement.section)
        }
    for column in inside:
        # Several words of one clause may be replaced.
        earlier = changes.get(column.name)
        cell = earlier if earlier and earlier.section else cells[column.name]
        if (value := _with_replacement(cell, column, replacement, language)) is not None:
            update = {"value": value, "currency": cell.currency, "additive": cell.additive}
            quotes = [*cell.quotes, quote] if cell is earlier else [quote]
            found[column.name] = base.model_copy(update=update | {"section": cell.section, "quotes": quotes})
    if named := found.keys() & changes.keys():
        found = {name: found[name] for name in named}
    for name, cell in found.items():
        is_meant = len(found) == 1 and (name in changes or _in_section(cells[name], replacement.section))
        cell.verified = bool(is_meant and replacement.verified and cells[name].verified)
    if found:
        return found
    # Its source is changed in a way that code cannot carry over, so a person has to look.
    return {
        each.name: base.model_copy(
            update={"value": cells[each.name].value, "currency": cells[each.name].currency}
        )
        for each in inside
        if each.type != "boolean" and fold(replacement.old) in _source_words(cells[each.name])
    }


def _with_replacement(cell: Cell, column: Column, replacement: Replacement, language: str) -> str | None:
    """None if the value does not hold what is replaced. It may spell that in another way than its source."""
    value, old, new = cell.value, replacement.old, replacement.new
    value = "; ".join(value) if isinstance(value, list) else value
    if not isinstance(value, str):
        return None
    convention = infer_convention(f"{replacement.quote.text} {old} {new}")
    days = [[each.value for each in find_dates(text, convention)] for text in (old, new)]
    numbers = [find_numbers(text, convention) for text in (old, new)]
    lengths = [find_durations(text) for text in (old, new)]
    if column.type == "date":
        return str(days[1][0]) if list(map(len, days)) == [1, 1] and str(days[0][0]) == value else None
    if column.type == "number":
        if list(map(len, numbers)) != [1, 1] or numbers[0][0].value != typed(cell, column):
            return None
        same_currency = numbers[1][0].currency in (None, cell.currency) or not cell.currency
        return as_text(numbers[1][0].value) if same_currency else None
    if printed := re.search(rf"(?<![\w.,]){term_source(old)}(?![.,]?\w)", value, re.IGNORECASE):
        return value[: printed.start()] + new + value[printed.end() :]
    if list(map(len, days)) == [1, 1]:
        places = [(each.start, each.end) for each in find_dates(value) if each.value == days[0][0]]
        words = f"{days[1][0]:%d.%m.%Y}" if language == "de" else str(days[1][0])
    elif list(map(len, lengths)) == [1, 1]:
        places = [
            (each.start, each.end) for each in find_durations(value) if each.value == lengths[0][0].value
        ]
        if places and find_anchor(fold(old))[0] != find_anchor(fold(new))[0]:
            return new
        words = _in_words(lengths[1][0].value, language)
    elif list(map(len, numbers)) == [1, 1] and not lengths[0]:
        own = find_numbers(value, infer_convention(value))
        places = [(each.start, each.end) for each in own if each.value == numbers[0][0].value]
        words = new[numbers[1][0].start : numbers[1][0].end]
    else:
        return None
    return value[: places[0][0]] + words + value[places[0][1] :] if len(places) == 1 else None


def _in_words(length: Duration, language: str) -> str:
    years, months = (0, length.months) if length.months % 12 else divmod(length.months, 12)
    weeks, days = (0, length.days) if length.days % 7 else divmod(length.days, 7)
    counts = zip((years, months, weeks, days), _UNITS[language].items(), strict=True)
    return " ".join(f"{count} {names[count > 1]}" for count, names in counts if count)
