"""Keeps the cells of a choice column to its choices, and finds a choice that is printed in a row."""

import re
from collections.abc import Sequence

from extraction.conditions import TRUTHS
from extraction.document.cells import Source
from extraction.plan import Plan
from extraction.records import Cell, Reading, Reason
from parsing.values.text_search import find_term, fold

_DENIAL = re.compile(r"\b(?:not|no|non|never|without|nicht|kein\w*|ohne)[\s-]+(?:yet\s+|mehr\s+)?$", re.I)
_SHOWN = 80


def same_choice(text: str, choices: Sequence[str]) -> str | None:
    """The choice that the text is, apart from case and the spelling of umlauts."""
    if text in choices:
        return text
    return next((choice for choice in choices if fold(choice) == fold(text)), None)


def as_choice(cell: Cell, choices: Sequence[str]) -> Cell:
    """The cell with its choice for a value, or else an empty one that says what was read."""
    if cell.value is None and (cell.redacted or not cell.text):
        return cell
    texts = cell.value if isinstance(cell.value, list) else [str(cell.value or cell.text)]
    found = {same_choice(text, choices) or same_choice(text.strip(" .;,"), choices) for text in texts}
    if len(found) != 1 or None in found:
        return Cell(reason=Reason(code="no_choice", subject="; ".join(texts)[:_SHOWN]))
    choice = found.pop()
    rivals = [as_choice(other, choices) for other in cell.conflicts]
    conflicts = [other for other in rivals if other.value not in (None, choice)]
    return cell.model_copy(update={"value": choice, "conflicts": conflicts})


def keep_to_choices(reading: Reading, plan: Plan) -> None:
    for column in plan.columns:
        for record in reading.records if column.choices else ():
            if column.name in record.cells:
                record.cells[column.name] = as_choice(record.cells[column.name], column.choices)


def find_choice(source: Source, choices: Sequence[str], start: int, end: int) -> Cell:
    """The one choice that stands in this stretch, and is not denied there."""
    places = [
        (first, last, choice)
        for choice in choices
        for first, last in find_term(source.text, choice, start, end, whole=True)
        if _counts(source, choice, first, last)
    ]
    found: dict[str, tuple[int, int]] = {}
    reached = start
    # "paid" does not count within "partly paid", where that is a choice too.
    for first, last, choice in sorted(places, key=lambda place: (place[0], -place[1])):
        if last > reached and not _DENIAL.search(source.text, max(start, first - 30), first):
            found.setdefault(choice, (first, last))
        reached = max(reached, last)
    if len(found) > 1:
        return Cell(reason=Reason(code="several_choices", subject=", ".join(found)[:_SHOWN]))
    return next((source.printed(choice, *place) for choice, place in found.items()), Cell())


def _counts(source: Source, choice: str, first: int, last: int) -> bool:
    """ "A" and "no" occur in any text. They count as a whole cell, and a unit such as "h" after a number."""
    if len(choice) > 2 and fold(choice) not in TRUTHS:
        return True
    is_unit = source.text[first:last] == choice and re.search(
        r"\d ?$", source.text[max(0, first - 2) : first]
    )
    return (first, last) in source.segments(source.line_at(first)) or bool(is_unit and choice.isalpha())


def settled(source: Source, cell: Cell, choices: Sequence[str], start: int, end: int) -> Cell:
    """The rules' cell if it is or holds a choice. Only where they found none is the stretch searched."""
    if cell.basis == "empty":
        return find_choice(source, choices, start, end)
    chosen = as_choice(cell, choices)
    if chosen.reason and cell.start is not None and cell.end is not None:
        within = find_choice(source, choices, cell.start, cell.end)
        return within.model_copy(update={"header": cell.header}) if within.value else chosen
    return chosen
