"""What differs between two states of a table: columns, files, rows, cells and the review."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Literal, NamedTuple, get_args

from extraction.plan import Column
from tables.results.alignment import align
from tables.results.current_table import CurrentTable, File, Place, Span, array, fetch
from tables.results.row_order import rows_of, span_params
from tables.results.row_values import CHECKED, FURTHER, REJECTED, position_of
from tables.results.selection import Selection
from tables.results.sort_filter import part_sql
from tables.results.table import Row
from tables.signing.originals import originals_of
from tables.signing.signed_table import SignedTable

Kind = Literal["added", "removed", "changed"]
KINDS: tuple[Kind, ...] = get_args(Kind)
FILES_AT_ONCE = 200
_READ = """
(SELECT record_data FROM extraction_row WHERE number = stored.position
    AND entry_id = (SELECT entry_id FROM results_currentdocument WHERE id = stored.document_id))
"""
# Of a cell in JSON: what a person sees of it.
_SEEN = """
CASE WHEN {0} ->> 'value' IS NOT NULL THEN concat({0} ->> 'value', ' ' || ({0} ->> 'currency'))
    WHEN ({0} ->> 'redacted')::boolean THEN chr(5) ELSE coalesce({0} ->> 'text', '') END
"""
# Where two states of one reading hold anything different. Only those rows are fetched.
_CHANGED = """
SELECT pair.document, position
FROM unnest(%(documents)s::bigint[], %(olds)s::bigint[], %(news)s::bigint[]) pair(document, old, new)
CROSS JOIN LATERAL (
    SELECT position
    FROM ({} = pair.old OFFSET 0) one FULL JOIN ({} = pair.new OFFSET 0) other USING (position)
    WHERE (one.state, one.changes, one.cells, one.computed)
        IS DISTINCT FROM (other.state, other.changes, other.cells, other.computed)
    OFFSET 0
) changed
"""


class _Line(NamedTuple):
    """A row without its sources. The values are those of the columns that both sides have."""

    place: Place
    state: int
    read: tuple[str, ...]
    shown: tuple[str, ...]


class Pair(NamedTuple):
    old: Place | None
    new: Place | None
    # The indexes, among the common columns, of the cells that differ.
    cells: tuple[int, ...] = ()

    @property
    def kind(self) -> Kind:
        return "added" if self.old is None else "removed" if self.new is None else "changed"


@dataclass(frozen=True)
class Difference:
    kind: Kind
    old: Row | None
    new: Row | None
    # The old and the new column of each cell that differs.
    columns: list[tuple[Column, Column]]


def common_columns(old: list[Column], new: list[Column]) -> list[tuple[Column, Column]]:
    """By name. A column that keeps its place and its definition was renamed."""
    by_name, names, pairs = {each.name: each for each in old}, {each.name for each in new}, []
    for index, column in enumerate(new):
        if column.name in by_name:
            pairs.append((by_name[column.name], column))
        elif index < len(old) and (before := old[index]).name not in names:
            definition = {"type", "description", "formula", "choices"}
            if before.model_dump(include=definition) == column.model_dump(include=definition):
                pairs.append((before, column))
    return pairs


class _Side:
    def __init__(self, table: CurrentTable, columns: list[Column], computed: list[bool]) -> None:
        self.table, self.originals = table, originals_of(table)
        self.files = {file.document_id: file for file in table.files}
        self._spans: dict[File, list[Span]] = defaultdict(list)
        for span in Selection(table).spans:
            self._spans[span.file].append(span)
        self._names = {f"name_{at}": column.name for at, column in enumerate(columns)}
        read, shown = [], []
        for name, column, is_computed in zip(self._names, columns, computed, strict=True):
            own = f"(record -> 'cells' -> %({name})s::text)"
            read.append("''" if is_computed else _SEEN.format(own))
            edited = _SEEN.format(f"coalesce(changes -> 'cells' -> %({name})s::text, {own})")
            shown.append(part_sql("words", table.plan.columns.index(column)) if is_computed else edited)
        record = "record_data" if isinstance(table, SignedTable) else _READ
        results = ", ".join(compress(shown, computed))
        self.stored_sql = f"""
        SELECT position, flags & {CHECKED | REJECTED} AS state, changes, ARRAY[{results}]::text[] AS computed,
            ({record} -> 'cells') - %(ignored)s::text[] AS cells
        FROM {table.rows_in} stored WHERE document_id
        """
        # The concatenation unpacks a compressed record once, instead of once for each cell.
        self._sql = f"""
        SELECT document_id, position, flags & {CHECKED | REJECTED} AS state,
            to_json(ARRAY[{", ".join(read)}]::text[]) AS read,
            to_json(ARRAY[{", ".join(shown)}]::text[]) AS shown
        FROM {rows_of(table)},
        LATERAL (SELECT coalesce({record}, changes -> 'record') || '{{}}' AS record OFFSET 0) whole
        """

    def is_whole(self, document: int) -> bool:
        """A ranking has only some rows of a document."""
        return self._spans[self.files[document]] == [Span(self.files[document])]

    def lines(self, documents: list[int], only: dict[int, list[int]]) -> dict[int, list[_Line]]:
        """By document, in their order. `only` narrows some documents to these positions."""
        found, spans = defaultdict(list), list[Span]()
        for pk, file in ((pk, self.files[pk]) for pk in documents if pk in self.files):
            spans += [Span(file, at, at) for at in only[pk]] if pk in only else self._spans[file]
        rows = fetch(self._sql, span_params(spans) | self._names) if spans else []
        for stored, position, state, read, shown in sorted(rows):
            line = _Line((stored, position), state, tuple(read), tuple(shown))
            found[self.table.by_stored[stored].document_id].append(line)
        return found

    def sha256(self, document: int) -> str:
        return self.originals[self.files[document].entry_id].sha256


class Comparison:
    """Of the documents that the viewer may read."""

    def __init__(self, old: CurrentTable, new: CurrentTable) -> None:
        self.old, self.new = old, new
        self.common = common_columns(old.plan.columns, new.plan.columns)
        olds, news = ([pair[side] for pair in self.common] for side in (0, 1))
        self.added_columns = [each.name for each in new.plan.columns if each not in news]
        self.removed_columns = [each.name for each in old.plan.columns if each not in olds]
        self.renamed_columns = [
            (one.name, other.name) for one, other in self.common if one.name != other.name
        ]
        computed = [bool(one.formula or other.formula) for one, other in self.common]
        before, now = self._sides = _Side(old, olds, computed), _Side(new, news, computed)
        signed = [table for table in (old, new) if isinstance(table, SignedTable)]
        self.withheld = any(table.withheld for table in signed)
        files = before.files | now.files
        documents = files.keys() - {pk for table in signed for pk in table.closed}
        ordered = sorted(documents, key=lambda pk: (files[pk].path, pk))
        both = [pk for pk in ordered if pk in before.files and pk in now.files]
        self.replaced_files = [files[pk].path for pk in both if before.sha256(pk) != now.sha256(pk)]
        self.pairs: list[Pair] = []
        changed = self._changed_positions([pk for pk in both if self._same_reading(pk)])
        for first in range(0, len(ordered), FILES_AT_ONCE):
            batch = ordered[first : first + FILES_AT_ONCE]
            old_lines, new_lines = before.lines(batch, changed), now.lines(batch, changed)
            for pk in batch:
                self.pairs += self._differing(pk, old_lines[pk], new_lines[pk])
        self.counts = Counter(pair.kind for pair in self.pairs)

    def _same_reading(self, document: int) -> bool:
        before, now = (
            (side.sha256(document), side.files[document].entry_id, side.files[document].row_count)
            for side in self._sides
        )
        return before == now

    def _changed_positions(self, documents: list[int]) -> dict[int, list[int]]:
        """By document. It leaves out those whose stored rows cannot be held against each other."""
        if self.renamed_columns:
            return {}
        before, now = self._sides
        found: dict[int, list[int]] = {pk: [] for pk in documents if before.is_whole(pk) and now.is_whole(pk)}
        olds, news = (array(side.files[pk].stored for pk in found) for side in self._sides)
        # Computed cells are compared by their words, since only a signed record holds them.
        read = {one.name for one, other in self.common if not (one.formula or other.formula)}
        ignored = list({each.name for each in self.old.plan.columns + self.new.plan.columns} - read)
        params = {"documents": array(found), "olds": olds, "news": news, "ignored": ignored}
        for pk, position in fetch(_CHANGED.format(before.stored_sql, now.stored_sql), params):
            found[pk].append(position)
        return found

    def _partners(self, document: int, old: list[_Line], new: list[_Line]) -> dict[int, int]:
        """Rows are paired by what was read, so that no correction makes a row another one."""
        if not (old and new):
            return {}
        same_reading = self._same_reading(document)
        kept = {line.place[1]: at for at, line in enumerate(new) if same_reading or line.place[1] >= FURTHER}
        partners = {at: kept[line.place[1]] for at, line in enumerate(old) if line.place[1] in kept}
        if same_reading:
            return partners
        taken = set(partners.values())
        olds = [at for at in range(len(old)) if at not in partners]
        news = [at for at in range(len(new)) if at not in taken]
        values = [old[at].read for at in olds], [new[at].read for at in news]
        types = [column.type for _old, column in self.common]
        if values[0] == values[1]:
            return partners | dict(zip(olds, news, strict=True))
        aligned = align(*values, types, same_document=True)
        return partners | {olds[index]: news[partner] for index, partner in aligned.items()}

    def _differing(self, document: int, old: list[_Line], new: list[_Line]) -> Iterator[Pair]:
        partners = self._partners(document, old, new)
        for at, line in enumerate(old):
            if at not in partners:
                yield Pair(line.place, None)
            elif (line.state, line.shown) != ((now := new[partners[at]]).state, now.shown):
                cells = (index for index, value in enumerate(line.shown) if value != now.shown[index])
                yield Pair(line.place, now.place, tuple(cells))
        taken = set(partners.values())
        yield from (Pair(None, line.place) for at, line in enumerate(new) if at not in taken)

    def differences(self, pairs: Sequence[Pair]) -> list[Difference]:
        """Loads the rows of some of `pairs`. Omits those that were deleted meanwhile."""
        old = _rows_at(self.old, [pair.old for pair in pairs if pair.old])
        new = _rows_at(self.new, [pair.new for pair in pairs if pair.new])
        return [
            Difference(
                pair.kind, old.get(pair.old), new.get(pair.new), [self.common[at] for at in pair.cells]
            )
            for pair in pairs
            if (not pair.old or pair.old in old) and (not pair.new or pair.new in new)
        ]


def _rows_at(table: CurrentTable, places: list[Place]) -> dict[Place | None, Row]:
    stored = {file.entry_id: file.stored for file in table.files}
    return {(stored[row.document.entry_id], position_of(row.place)): row for row in table.rows(places)}
