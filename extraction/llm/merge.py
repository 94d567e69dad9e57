"""Merge what the windows of one document gave."""

from bisect import bisect_left

from extraction.conditions import Verdict
from extraction.document.cells import decimal_of
from extraction.document.windows import Span
from extraction.llm.cells import derived, span_of
from extraction.llm.questions import Question
from extraction.llm.results import FoundRow, Judgement, Part
from extraction.records import Cell, Quote
from extraction.roles import role_of
from parsing.values.convention import Convention
from parsing.values.text_search import words_of


def merge_rows(parts: list[Part]) -> list[FoundRow]:
    """Each row once, from the window in which it begins.

    Two windows may disagree on where a row on their border begins, so that both claim it or neither does.
    Its place in the source settles that, never its values: two identical lines stay two rows.
    """
    kept: list[FoundRow] = []
    strays: list[tuple[Part, FoundRow]] = []
    for part in sorted(parts, key=lambda part: part.window.start):
        reaching = [row for row in kept if row.end > part.window.start]
        for row in sorted(part.rows, key=lambda row: row.start):
            if not part.window.own.holds(row.start):
                strays.append((part, row))
            elif not any(_is_same_row(row, other) for other in reaching):
                kept.append(row)
    for part, row in strays:
        index = bisect_left(kept, row.end, key=lambda row: row.start)
        if any(row.span.overlaps(other.span) for other in kept[max(0, index - 3) : index]):
            continue
        seconded = any(other is not part and row.span.overlaps(seen.span) for other, seen in strays)
        # What touches the edge of a view may be the stump of a row.
        view = part.window.view
        at_edge = row.start <= view.start or (row.start > part.window.end and row.end >= view.end)
        if seconded or not at_edge:
            verdict: Verdict = row.verdict if seconded or row.verdict == "no" else "unknown"
            kept.insert(
                bisect_left(kept, row.start, key=lambda row: row.start),
                row.model_copy(update={"verdict": verdict}),
            )
    return kept


def _own_places(row: FoundRow) -> list[Span]:
    """Without the values that it shares with other rows, such as a heading above them."""
    places = (span_of(cell) for cell in row.cells.values() if cell.basis == "printed")
    return [place for place in places if place and row.span.overlaps(place)]


def _is_same_row(row: FoundRow, other: FoundRow) -> bool:
    places, others = _own_places(row), _own_places(other)
    if not places or not others:
        return row.span.overlaps(other.span)
    return any(place.overlaps(another) for place in places for another in others)


def merge_fields(
    parts: list[Part], questions: tuple[Question, ...], convention: Convention, *, read_in_full: bool
) -> dict[str, Cell]:
    found = {q.key: [cell for part in parts for cell in part.fields.get(q.key, [])] for q in questions}
    cells = {q.key: merge_cells(q, found[q.key], read_in_full=read_in_full) for q in questions}
    for question in questions:
        formulas = [part.formulas[question.key] for part in parts if question.key in part.formulas]
        known = {key: cell.value for key, cell in cells.items() if isinstance(cell.value, str)}
        for formula in formulas:
            used = [cell for key, cell in cells.items() if f"{{{key}}}" in formula.text]
            quotes = formula.quotes + [quote for cell in used if cell.value for quote in _quotes(cell)]
            cell = derived(question, formula.text, quotes, [], convention, known)
            if cell.value is None:
                # The document gives the rule but not its start; the rule is then all there is to show.
                cell.text = formula.quotes[0].text if formula.quotes else None
                cell.verified = bool(quotes) and all(quote.start is not None for quote in quotes)
            cell.verified &= all(other.verified for other in used if other.value)
            found[question.key].append(cell)
        if formulas:
            cells[question.key] = merge_cells(question, found[question.key], read_in_full=read_in_full)
    return cells


def merge_cells(question: Question, cells: list[Cell], *, read_in_full: bool) -> Cell:
    """The likeliest value with those that conflict with it; lists are united."""
    if question.type == "boolean":
        return _merge_truths(cells, read_in_full)
    given = [cell for cell in cells if cell.basis != "empty"]
    if not given:
        return cells[0] if cells else Cell()
    if any(isinstance(cell.value, list) for cell in given):
        return _unite(given)

    def rank(cell: Cell) -> tuple[bool, ...]:
        labelled = question.role is not None and role_of(cell.header or "") == question.role
        return not cell.verified, cell.value is None, not labelled

    distinct: list[Cell] = []
    for cell in sorted(given, key=rank):
        if not any(_agree(question, cell, other) for other in distinct):
            distinct.append(cell)
    return distinct[0].model_copy(update={"conflicts": distinct[1:]})


def _agree(question: Question, cell: Cell, other: Cell) -> bool:
    if question.type != "text" and decimal_of(cell) is not None:
        same_currency = not cell.currency or not other.currency or cell.currency == other.currency
        return decimal_of(cell) == decimal_of(other) and same_currency
    shorter, longer = sorted((" ".join(words_of(str(c.value or c.text))) for c in (cell, other)), key=len)
    # "Acme" is "Acme Ltd" and "Ohio" is "the State of Ohio". "Virginia" is not "West Virginia".
    is_short_form = longer.startswith(f"{shorter} ") or longer.endswith(f" of {shorter}")
    return shorter == longer or (is_short_form and not any(map(str.isdigit, longer)))


def _merge_truths(cells: list[Cell], read_in_full: bool) -> Cell:
    """A yes anywhere beats the silence elsewhere, and silence is a no only after a full read."""
    yes = sorted((cell for cell in cells if cell.value is True), key=lambda cell: not cell.verified)
    no = [cell for cell in cells if cell.value is False and cell.verified]
    if yes:
        quotes = [quote for cell in yes if cell.verified for quote in cell.quotes] or yes[0].quotes
        unique = list({(quote.start, quote.text): quote for quote in quotes}.values())
        return yes[0].model_copy(update={"quotes": unique, "conflicts": no[:1]})
    if no:
        return no[0]
    if unclear := next((cell for cell in cells if cell.value is None and cell.text), None):
        return unclear
    return Cell(value=False, basis="derived") if read_in_full else Cell()


def _unite(cells: list[Cell]) -> Cell:
    items: dict[tuple[str, ...], tuple[str, Cell]] = {}
    quotes: dict[tuple[str, ...], Quote] = {}
    for cell in sorted(cells, key=lambda cell: not cell.verified):
        values = cell.value if isinstance(cell.value, list) else [str(cell.value or cell.text)]
        for value in values:
            words = tuple(words_of(value))
            # A later part of a contract calls "Acme Inc." only "Acme".
            if not any(
                known[: len(words)] == words and (known == words or other is not cell)
                for known, (_, other) in items.items()
            ):
                items[words] = (value, cell)
                own = [q for q in _quotes(cell) if q.text == value] if cell.basis == "printed" else []
                for quote in own or _quotes(cell):
                    quotes.setdefault(tuple(words_of(quote.text)), quote)
    values = [value for value, _ in items.values()]
    sources = [cell for _, cell in items.values()]
    printed = all(cell.basis == "printed" for cell in sources)
    found = all(quote.start is not None for quote in quotes.values())
    return sources[0].model_copy(
        update={
            "value": values,
            "text": "; ".join(values) if printed else None,
            "basis": "printed" if printed else "derived",
            "quotes": list(quotes.values()),
            "verified": found if printed else all(cell.verified for cell in sources),
        }
    )


def _quotes(cell: Cell) -> list[Quote]:
    return cell.quotes or [
        Quote(text=cell.text or str(cell.value), start=cell.start, end=cell.end, page=cell.page)
    ]


def merge_judgements(judgements: list[Judgement], *, read_in_full: bool) -> Judgement:
    """A quote outweighs what other windows did not see. Absence counts only after a full read."""
    quoted = [judgement for judgement in judgements if judgement.quote]
    verdicts = {judgement.verdict for judgement in quoted or judgements}
    if len(verdicts) == 1 and (quoted or read_in_full):
        return (quoted or judgements)[0]
    return Judgement(verdict="unknown")
