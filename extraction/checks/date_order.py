"""Says so where a result rests on a guess of whether a document's dates begin with the day or the month."""

import re

from extraction.document.cells import Source
from extraction.plan import Plan
from extraction.records import Note, Reading
from extraction.roles import DATES, role_of

_NUMBERS = re.compile(r"(?<![\d/-])(\d\d?)([/-])(\d\d?)(?:\2(?:\d{4}|\d\d))?(?![\d/-])")


def date_order_notes(source: Source, plan: Plan, reading: Reading) -> list[Note]:
    if not source.convention.order_is_guess or reading.method == "xml":
        return []
    names = [column.name for column in plan.columns if column.type == "date"]
    cells = (record.cells[name] for record in reading.records for name in names if name in record.cells)
    dates = [found for cell in cells for span in cell.spans if (found := _NUMBERS.match(source.text, *span))]
    conditions = (*plan.row_conditions, *plan.document_conditions)
    if any(role_of(condition.subject) in DATES for condition in conditions):
        # The guess also decides which rows are left out.
        dates += (found for found in _NUMBERS.finditer(source.text) if found.end() > found.end(3))
    # Days without a year settle it among themselves.
    if any(one.end() == one.end(3) and max(int(one[1]), int(one[3])) > 12 for one in dates):
        return []
    unclear = (one for one in dates if int(one[1]) != int(one[3]) and max(int(one[1]), int(one[3])) <= 12)
    if not (first := next(unclear, None)):
        return []
    code = "day_first_guessed" if source.convention.day_first else "month_first_guessed"
    start, end = first.span()
    return [Note(code=code, params={"date": first[0]}, start=start, end=end, page=source.doc.page_at(start))]
