"""Merges newly read columns into a document's rows. The rows and their other cells stay as they are."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Sequence

from extraction.pipeline.column_plans import is_own
from extraction.plan import Plan
from extraction.records import Cell, Note, Provenance, Reading, Reason, Record

UNTIED, NOT_READ = "column_untied", "column_not_read"
# Two readers begin one record within so many characters of each other.
_REACH = 2000
_NOT_FOUND = "column_not_found"
_NOWHERE = Provenance(kind="none")


def _is_same(old: Record, new: Record, keys: Sequence[str]) -> bool:
    """By where the row's other values stand or, if that is not known, by its start and those values."""
    pairs = [(old.cells[key], new.cells[key]) for key in keys if key in old.cells and key in new.cells]
    spans = [(one.spans[0], other.spans[0]) for one, other in pairs if one.spans and other.spans]
    places = [one[0] < other[1] and other[0] < one[1] for one, other in spans]
    if old.part != new.part:
        return False
    if places:
        # One shared place is not enough: all rows under a heading may cite it.
        return all(places) or (any(places) and old.start == new.start)
    filled = [(one, other) for one, other in pairs if other.basis != "empty"]
    return old.start == new.start and all(one.value == other.value for one, other in filled)


def _outline(records: Sequence[Record], names: Sequence[str]) -> list[object]:
    return [(record.start, [record.cells.get(name) for name in names]) for record in records]


def ties(old: Sequence[Record], new: Sequence[Record], keys: Sequence[str]) -> dict[int, Record]:
    """By the index of an old record: the new one that is surely the same row, and no other."""
    if keys and _outline(old, keys) == _outline(new, keys):
        return dict(enumerate(new))
    ordered = sorted(new, key=lambda record: record.start)
    starts = [record.start for record in ordered]
    found: dict[int, list[int]] = {}
    for index, record in enumerate(old):
        for reach in (0, _REACH):
            near = range(
                bisect_left(starts, record.start - reach), bisect_right(starts, record.start + reach)
            )
            found[index] = [at for at in near if _is_same(record, ordered[at], keys)]
            if found[index]:
                break
    claims = Counter(at for candidates in found.values() for at in candidates)
    return {index: ordered[own[0]] for index, own in found.items() if len(own) == 1 and claims[own[0]] == 1}


def _copy(reading: Reading) -> Reading:
    """Its records and layouts may be given other cells and columns. A deep copy takes longer than reading."""
    records = [record.model_copy() for record in reading.records]
    layouts = [layout.model_copy(update={"columns": dict(layout.columns)}) for layout in reading.layouts]
    return reading.model_copy(update={"records": records, "layouts": layouts})


def merged(old: Reading, new: Reading, names: Collection[str], plan: Plan) -> Reading:
    """The old reading with the new one's cells in the named columns."""
    columns = [column for column in plan.columns if column.name in names]
    shared = set(new.records[0].cells if new.records else ()) - set(names)
    keys = [column.name for column in plan.columns if column.name in shared and is_own(column, plan)]
    tied = ties(old.records, new.records, keys) if any(is_own(column, plan) for column in columns) else {}
    of_part = {record.part: record for record in reversed(new.records)}
    result = _copy(old)
    untied: Counter[str] = Counter()
    for index, record in enumerate(result.records):
        record.cells = {c.name: record.cells[c.name] for c in plan.columns if c.name in record.cells}
        for column in columns:
            source = tied.get(index) if is_own(column, plan) else of_part.get(record.part)
            cell = source.cells.get(column.name, Cell()) if source else Cell(reason=Reason(code="untied"))
            record.cells[column.name] = cell
            untied[column.name] += source is None
            if source and result.layouts:
                found = new.layouts[source.layout].columns if new.layouts else {}
                result.layouts[record.layout].columns[column.name] = found.get(column.name, _NOWHERE)
    for layout in result.layouts:
        layout.columns |= {name: _NOWHERE for name in names if name not in layout.columns}
    everything = [column.name for column in plan.columns_to_read]
    if _outline(result.records, everything) == _outline(new.records, everything) and _judged_alike(old, new):
        return new
    result.partial |= new.partial
    result.notes = _without(old.notes, names) + [note for note in new.notes if _is_about(note, names)]
    result.proofs = _without(old.proofs, names)
    numbers = [column.name for column in columns if column.type == "number"]
    replaced = [name for name in numbers if any(name in record.cells for record in old.records)]
    if _values(old.records, replaced) != _values(result.records, replaced):
        result.proved, result.proofs = False, []
    if empty := [name for name in names if not untied[name] and _is_empty(result.records, name)]:
        result.notes.append(Note(code=_NOT_FOUND, params={"columns": ", ".join(empty)}))
    result.notes += [
        Note(code=UNTIED, params={"column": name, "count": str(count)}) for name, count in (+untied).items()
    ]
    return result


def failed(old: Reading, names: Collection[str], reason: str) -> Reading:
    """Earlier values stay, and the document says that they are."""
    result = _copy(old)
    for record in result.records:
        record.cells = {name: Cell(reason=Reason(code="not_read")) for name in names} | record.cells
    result.notes = [note for note in old.notes if not (note.code == NOT_READ and _is_about(note, names))]
    result.notes += [Note(code=NOT_READ, params={"column": name, "reason": reason}) for name in names]
    return result


def _judged_alike(old: Reading, new: Reading) -> bool:
    """Whether the new reading has judged the conditions as the old one did, so that its checks hold."""
    doubts_explained = any(note.code == "column_guessed" for note in (*old.notes, *new.notes))
    same_matches = [one.match for one in old.records] == [one.match for one in new.records]
    return old.dropped == new.dropped and (same_matches or doubts_explained)


def _values(records: Sequence[Record], names: Sequence[str]) -> list[object]:
    return [record.cells.get(name, Cell()).value for record in records for name in names]


def _is_empty(records: Sequence[Record], name: str) -> bool:
    return bool(records) and all(record.cells[name].basis == "empty" for record in records)


def _is_about(note: Note, names: Collection[str]) -> bool:
    return note.params.get("column") in names


def _without(notes: list[Note], names: Collection[str]) -> list[Note]:
    rest = []
    for note in notes:
        if note.code != _NOT_FOUND:
            rest += [] if _is_about(note, names) else [note]
        elif others := [name for name in note.params["columns"].split(", ") if name not in names]:
            rest.append(note.model_copy(update={"params": {"columns": ", ".join(others)}}))
    return rest
