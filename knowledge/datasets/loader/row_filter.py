"""Removes totals, footers and other non-record rows from `raw`, and adds a note for each kind."""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from itertools import takewhile

import duckdb

from knowledge.datasets.loader.headers import SheetHeader
from knowledge.datasets.loader.outcome import EXACT, Note, note, quoted
from knowledge.datasets.loader.statistics import RECORD_COUNT, RECORDS, STATISTIC, statistic_in
from knowledge.datasets.sql.quotes import literal
from parsing.layout.figures import is_figure, is_number
from parsing.values.convention import ENGLISH, GERMAN
from parsing.values.numbers import parse_number
from parsing.values.totals import TOTAL_STEMS, is_total, mentions_total, opens_with_total

Row = tuple[int, list[str]]
_REMARK = re.compile(
    r"#(?!\w*\d\w*$)|[*©(]|//|[-=_` ]{3,}$|\d\)|(?:\S+ )?\S+:(?: |$)|(?:\S+ ){7}|(?:\S+ ){4}.*\.$"
    r"|(?i:(?:statisti\w+|zusammenfassung|summary|ende der \w+|end of \w+)$)"
)
# A label that occurs this often is ordinary data.
_MOST_SUSPECTS = 20_000
_FOOTER_ROWS = 30
_LABEL_COLUMNS = 30


class RowFilter:
    def __init__(self, db: duckdb.DuckDBPyConnection, header: SheetHeader, width: int) -> None:
        self.db, self.header = db, header
        self.names = [f"c{at}" for at in range(width)]
        self.notes: list[Note] = []

    def sift(self) -> list[Note]:
        self._delete("empty_rows", " AND ".join(f"({name} = '' OR {name} IS NULL)" for name in self.names))
        for tier in self.header.tiers:
            cells = (
                f"coalesce({n}, '') IN ({literal(c)}, {literal(EXACT + c)})"
                for n, c in zip(self.names, tier, strict=False)
            )
            if len(self.header.labels) > 1:
                self._delete("repeated_headers", " AND ".join(cells))
        self._learn_columns()
        self._set_aside("remarks", self._remarks())
        statistics, doubtful = self._statistics()
        self._set_aside("statistics", statistics)
        if statistics:
            self._set_aside("remarks", self._remarks())
        totals, kept = self._totals()
        self._set_aside("totals", [row for row in totals if not self._is_record(row[1])])
        self._note("records_like_totals", [row for row in totals if self._is_record(row[1])])
        self._note("kept_totals", kept)
        self._note("kept_statistics", doubtful)
        self._note_ragged()
        return self.notes

    def _delete(self, code: str, condition: str) -> None:
        if count := self.db.execute(f"DELETE FROM raw WHERE {condition}").fetchall()[0][0]:
            self.notes.append(note(code, count=count))

    def _rows(self, clauses: str) -> list[Row]:
        found = self.db.execute(f"SELECT rowid, * FROM raw {clauses}").fetchall()
        return [(row[0], [(cell or "").replace(EXACT, "") for cell in row[1:]]) for row in found]

    def _note(self, code: str, rows: list[Row], count: int = 0) -> None:
        if rows:
            example = quoted([cells for _id, cells in rows])
            self.notes.append(note(code, count=count or len(rows), example=example))

    def _set_aside(self, code: str, rows: list[Row]) -> None:
        if rows:
            self.db.execute("DELETE FROM raw WHERE rowid IN (SELECT unnest(?))", [[row[0] for row in rows]])
        self._note(code, rows)

    def _learn_columns(self) -> None:
        """Learns which columns records usually fill and which are numeric, in order to spot unusual rows."""
        rows = [cells for _id, cells in self._rows("LIMIT 300") if sum(map(bool, cells)) > 1]
        rows = [cells for cells in rows if not _sounds_like_total(_label(cells))] or rows
        # Subtotals without a label are at most every second row.
        if 2 * len(labelled := [cells for cells in rows if cells[0] or _label(cells)]) >= len(rows):
            rows = labelled
        columns = [[cells[at] for cells in rows if cells[at]] for at in range(len(self.names))]
        self.always = {at for at, cells in enumerate(columns) if cells and len(cells) >= 0.9 * len(rows)}
        self.figures = {at for at, c in enumerate(columns) if c and sum(map(is_figure, c)) >= 0.75 * len(c)}

    def _remarks(self) -> list[Row]:
        if len(self.always) < 2:
            return []
        lone = " AND ".join(f"({name} = '' OR {name} IS NULL)" for name in self.names[1:])
        known = literal(rf"#(?: .*)?|(?i:(?:seite|page) \d.*|\(?\d+ {RECORDS}\b.*)")
        tests = [f"regexp_full_match(c0, {known})"]
        tests += ["regexp_matches(c0, '^\\pL{3}.*\\pL')"] if 0 in self.figures else []
        # A printed list repeats its title on each page.
        tests += [f"c0 = {literal(cells[0])}" for cells in self.header.titles[:5]]
        found = dict(self._rows(f"WHERE {lone} AND ({' OR '.join(tests)}) LIMIT {_MOST_SUSPECTS}"))
        for number, cells in self._tail():
            if number not in found and not self._is_footer(cells):
                break
            found[number] = cells
        return sorted(found.items())

    def _is_footer(self, cells: list[str]) -> bool:
        filled = [at for at, cell in enumerate(cells) if cell]
        first = cells[filled[0]]
        if is_figure(first) or all(cells[at] for at in self.always):
            return False
        if len(filled) == 1:
            return filled[0] in self.figures or bool(_REMARK.match(first))
        labelled = first.startswith(("# ", "©")) or ": " in first or first.endswith(":")
        return labelled and len(filled) <= 3 and not mentions_total(first)

    def _statistics(self) -> tuple[list[Row], list[Row]]:
        """Finds rows such as "Average". The label is not enough: that is also a grade, "Max" a name."""
        named = {
            number: (cells, *statistic)
            for number, cells in self._labelled(STATISTIC)
            if any(map(is_number, cells)) and (statistic := statistic_in(_label(cells)))
        }
        footer = dict(takewhile(lambda row: row[0] in named or self._is_named_total(row[1]), self._tail()))
        several = len({named[number][1] for number in footer if number in named}) > 1
        certain, doubtful = [], []
        for number, (cells, function, bare) in named.items():
            label, gaps, extreme = _label(cells), self._gaps(cells), function in ("min", "max")
            if re.fullmatch(RECORD_COUNT, label.rstrip(" :").lower()) or (bare and gaps and not extreme):
                certain.append((number, cells))
            elif number in footer and (several or label.lower().split()[0] not in ("min", "max")):
                # A complete record with more text may match the statistic by chance.
                odd = bare or gaps or sum(not is_number(cell) for cell in cells if cell) == 1
                if (bare and gaps and several) or (odd and self._is_statistic(cells, function, min(footer))):
                    certain.append((number, cells))
                elif bare or gaps:
                    doubtful.append((number, cells))
        return certain, doubtful

    def _is_statistic(self, cells: list[str], function: str, end: int) -> bool:
        """Whether the row's last number is what the function gives for the rows before `end`."""
        at = max(at for at, cell in enumerate(cells) if cell and is_number(cell))
        for convention in (GERMAN, ENGLISH):
            values = "*" if function == "count" else _as_number(at, convention.decimal)
            (result,) = self.db.execute(
                f"SELECT {function}({values}) FROM raw WHERE rowid < {end}"
            ).fetchall()[0]
            value = parse_number(cells[at], convention)
            if value is not None and result is not None:
                rounding = max(10.0 ** int(value.as_tuple().exponent) / 2, 1e-4)
                if abs(float(value) - float(result)) <= rounding:
                    return True
        return False

    def _tail(self) -> list[Row]:
        return self._rows(f"ORDER BY rowid DESC LIMIT {_FOOTER_ROWS}")

    def _labelled(self, pattern: str) -> list[Row]:
        if not self._has_labels:
            return []
        return self._rows(f"WHERE {self._label_test(pattern)} LIMIT {_MOST_SUSPECTS}")

    @cached_property
    def _has_labels(self) -> bool:
        """Most long tables have neither totals nor statistics, and one scan can tell."""
        return bool(self._rows(f"WHERE {self._label_test(f'(?:{STATISTIC})|(?:{TOTAL_STEMS})')} LIMIT 1"))

    def _label_test(self, pattern: str) -> str:
        # Fast path: a value that starts with a digit is not a label.
        tests = (
            f"({name} >= 'A' AND regexp_matches({name}, {literal(pattern)}))"
            for name in self.names[:_LABEL_COLUMNS]
        )
        return " OR ".join(tests)

    def _totals(self) -> tuple[list[Row], list[Row]]:
        """A vendor may be called "Total", so the name alone removes no row."""
        named = self._labelled(TOTAL_STEMS)
        if self.always - self.figures:
            bare = (f"coalesce(c{at}, '') = ''" for at in {0, *(self.always - self.figures)})
            named += self._rows(f"WHERE {' AND '.join(bare)} LIMIT {_MOST_SUSPECTS}")
        tail = self._tail()
        # At the end, a block of net, tax and gross lines.
        certain = list(takewhile(lambda row: self._gaps(row[1]) and self._is_named_total(row[1]), tail))
        suspects, doubtful = [], set()
        for number, cells in sorted(dict(named + tail[:1]).items()):
            label, gaps = _label(cells), self._gaps(cells)
            if (number, cells) in certain[:_FOOTER_ROWS] or not any(map(is_number, filter(None, cells))):
                continue
            mentioned = re.search(TOTAL_STEMS, label)
            if mentioned and self._is_named_total(cells) and gaps > (label.lower() == "total"):
                certain.append((number, cells))
            elif (mentioned and (gaps or opens_with_total(label))) or (gaps and not label):
                suspects.append((number, cells))
                if label and (is_total(label) or (gaps and not is_figure(cells[0] or "-"))):
                    doubtful.add(number)
        proven = self._adding_up(suspects, certain) if suspects else []
        doubtful -= {number for number, _cells in proven}
        return sorted(certain + proven), [row for row in suspects if row[0] in doubtful]

    def _gaps(self, cells: list[str]) -> int:
        """Counts the cells that records fill and this row does not, or fills with text for a number."""
        return sum(not cells[at] or (at in self.figures and not is_figure(cells[at])) for at in self.always)

    def _is_record(self, cells: list[str]) -> bool:
        """Whether the row is a complete record, say for "Total Energies", that is a sum by chance."""
        words = [cell for cell in cells if cell and not is_number(cell)]
        return len(words) > 1 and not self._gaps(cells) and not is_total(_label(cells))

    def _is_named_total(self, cells: list[str]) -> bool:
        numbered = bool(cells[0]) and is_figure(cells[0])
        has_figure = any(is_number(cell) or cell.startswith("=") for cell in cells if cell)
        return has_figure and not numbered and is_total(_label(cells))

    def _adding_up(self, suspects: list[Row], certain: list[Row]) -> list[Row]:
        """The rows whose last number is the sum of the rows since the previous total, or since the top."""
        last = {
            n: max((at for at, c in enumerate(cells) if c and is_number(c)), default=-1)
            for n, cells in suspects
        }
        stops, proven = sorted(suspects + certain), {}
        # The subtotal of a one-row group is accepted only if a larger group has a subtotal too.
        has_sums = False
        for at in set(last.values()) - {-1}:
            for convention in (GERMAN, ENGLISH):
                between = self._sums_between([number for number, _cells in stops], at, convention.decimal)
                spans = [[Decimal(0), Decimal(0)], [Decimal(0), Decimal(0)]]
                for number, cells in stops:
                    _add(spans, between.get(number, (0, 0)))
                    value = parse_number(cells[at], convention) or Decimal(0)
                    summed = max((n for total, n in spans if value and abs(total - value) < 0.006), default=0)
                    fits = summed > (0 if self._gaps(cells) else 1)
                    if number in last and not (fits and last[number] == at):
                        _add(spans, (value, 1))
                        continue
                    spans[0], has_sums = [Decimal(0), Decimal(0)], has_sums or summed > 1
                    if number in last:
                        proven[number] = cells
        return list(proven.items()) if has_sums else []

    def _sums_between(self, stops: list[int], at: int, mark: str) -> dict[int, tuple[Decimal, int]]:
        found = self.db.execute(
            "SELECT stop, coalesce(sum(value), 0), count(value) "
            f"FROM (SELECT rowid id, {_as_number(at, mark)} AS value FROM raw) "
            "ASOF JOIN (SELECT unnest(?) stop) ON id <= stop WHERE id < stop GROUP BY stop",
            [stops],
        ).fetchall()
        return {stop: (total, count) for stop, total, count in found}

    def _note_ragged(self) -> None:
        width = len(self.header.labels)
        if not width:
            return
        if short := self._count(f"c{width - 1} IS NULL"):
            self.notes.append(note("short_rows", count=short))
        if beyond := self.names[width:]:
            condition = f"concat({', '.join(beyond)}) <> ''"
            self._note("long_rows", self._rows(f"WHERE {condition} LIMIT 2"), self._count(condition))

    def _count(self, condition: str) -> int:
        return int(self.db.execute(f"SELECT count(*) FROM raw WHERE {condition}").fetchall()[0][0])


def _as_number(at: int, mark: str) -> str:
    text = f"replace(regexp_replace(c{at}, '[^0-9{mark}-]', '', 'g'), ',', '.')"
    return f"TRY_CAST(if(starts_with(c{at}, '{EXACT}'), c{at}[2:], {text}) AS DECIMAL(18,4))"


def _sounds_like_total(label: str) -> bool:
    return mentions_total(label) or bool(re.search(TOTAL_STEMS, label) or statistic_in(label))


def _label(cells: list[str]) -> str:
    return " ".join(cell for cell in cells if cell and not is_number(cell) and not cell.startswith("="))


def _add(spans: list[list[Decimal]], amount: Sequence[Decimal | int]) -> None:
    for span in spans:
        span[0] += amount[0]
        span[1] += amount[1]
