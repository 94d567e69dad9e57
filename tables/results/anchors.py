"""Finds a row again after its document was read anew, perhaps with other columns or fewer rows."""

from extraction.records import Record


def _evidence(old: Record, new: Record, columns: list[str]) -> tuple[list[bool], list[bool]]:
    """For the shared columns: whether their source spans overlap, and whether their values are equal."""
    places, values = [], []
    for name in columns:
        if name in old.cells and name in new.cells:
            before, now = old.cells[name].spans, new.cells[name].spans
            if before and now:
                places.append(before[0][0] < now[0][1] and now[0][0] < before[0][1])
            values.append(old.cells[name].value == new.cells[name].value)
    return places, values


def _match_score(old: Record, new: Record, columns: list[str]) -> tuple[int, int, bool] | None:
    """A match score, or None for a different row. Source spans tell two identical lines apart."""
    places, values = _evidence(old, new, columns)
    same_start = old.start == new.start
    by_value = all(values) if values else same_start
    # One shared span is not enough: all rows under a heading may cite it.
    same = all(places) or (any(places) and same_start) if places else by_value
    return (sum(places), sum(values), same_start) if same else None


def candidates(old: Record, records: list[Record], columns: list[str]) -> list[int]:
    """The indexes of the records that are most like the old one; several only if nothing tells them apart.

    `columns` are those of the row itself, without the document's own values.
    """
    nearby = [index for index, record in enumerate(records) if record.start == old.start]
    for indexes in (nearby, range(len(records))):
        scores = {index: score for index in indexes if (score := _match_score(old, records[index], columns))}
        if scores:
            best = max(scores.values())
            return [index for index, score in scores.items() if score == best]
    return []


def surely_missing(old: Record, records: list[Record], columns: list[str]) -> bool:
    """Whether the old row has a source span, and none of the new records overlaps it."""
    evidence = (_evidence(old, record, columns)[0] for record in records)
    return bool(_evidence(old, old, columns)[0]) and all(places and not any(places) for places in evidence)
