"""Turns the order and the filters that a page asks for into SQL over the stored rows."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.db import connection
from django.utils.translation import gettext as _

from extraction.plan import Column
from tables.results import row_values as stored
from tables.results.current_table import CurrentTable, File, array
from tables.results.locales import Formats
from tables.results.row_values import searchable, sort_key
from tables.results.typed_input import entered_date, entered_number

LONGEST_FILTER = 200
_DECIDED = stored.CHECKED | stored.REJECTED
# For `only`: one of the first flags must be set, if there are any, and none of the second.
KINDS = {
    "certain": (0, stored.UNSURE | stored.REJECTED),
    "uncertain": (stored.UNSURE, stored.REJECTED),
    "doubtful": (stored.DOUBTFUL, 0),
    "changed": (stored.CHANGED, 0),
    "open": (0, _DECIDED),
    "checked": (stored.CHECKED, 0),
    "rejected": (stored.REJECTED, 0),
    "new": (stored.NEW, 0),
    "look": (stored.LOOK, 0),
    # Together with the assignee.
    "mine": (0, _DECIDED),
}


@dataclass(frozen=True)
class Arrangement:
    # A column's index, or "file", "match", "review" or "look".
    sort: str = ""
    descending: bool = False
    words: str = ""
    # A key of `KINDS`.
    only: str = ""
    # By a column's index, or "file" or "match".
    filters: dict[str, str] = field(default_factory=dict)

    @classmethod
    def from_query(cls, query: Mapping[str, Any]) -> "Arrangement":
        texts = {name: query[name].strip()[:LONGEST_FILTER] for name in query}
        sort = texts.get("sort", "")
        filters = {name.removeprefix("f-"): text for name, text in texts.items() if name[:2] == "f-" and text}
        return cls(sort.lstrip("-"), sort.startswith("-"), texts.get("q", ""), texts.get("only", ""), filters)


def is_kind(kind: str, flags: int) -> bool:
    some, none = KINDS[kind]
    return not flags & none and bool(flags & some or not some)


def viewer_id(table: CurrentTable) -> int:
    member = table.findings.scope.member
    return member.pk if member else 0


def part_sql(name: str, index: int) -> str:
    return f"split_part({name}, chr({ord(stored.SEPARATOR)}), {index + 1})"


def _match_texts() -> dict[int, str]:
    """By the first of these flags that a row has."""
    names = (_("rejected"), _("confirmed"), _("uncertain"), _("yes"))
    return dict(zip((stored.REJECTED, stored.CONFIRMED, stored.UNCERTAIN, -1), names, strict=True))


def parts_sql(parts: Iterable[tuple[File, int]]) -> str:
    """Whether a row is in one of these parts of files."""
    listed = list(parts)
    whole = f"document_id = ANY('{array(file.stored for file, part in listed if not part)}'::bigint[])"
    if not (some := [(file.stored << 20) + part for file, part in listed if part]):
        return whole
    return f"({whole} OR (document_id << 20) + part = ANY('{array(some)}'::bigint[]))"


def warned_parts(table: CurrentTable) -> list[tuple[File, int]]:
    return [
        (file, part)
        for file, parts in table.remarked.items()
        for part, remarks in parts.items()
        if any(remark.needs_look for remark in remarks)
    ]


def repeated_sql(table: CurrentTable) -> str:
    return parts_sql((file, part) for file, parts in table.repeats.items() for part in parts)


def flags_sql(table: CurrentTable) -> str:
    """A remark calls for a look too. That is not stored, since it depends on the viewer's documents."""
    if not (warned := warned_parts(table)):
        return "flags"
    return f"(flags | CASE WHEN {parts_sql(warned)} AND flags & {_DECIDED} = 0 THEN {stored.LOOK} ELSE 0 END)"


def _by_flag(values: Mapping[int, object], flags: str = "flags") -> str:
    cases = (f"WHEN {flags} & {flag} <> 0 THEN {value}" for flag, value in values.items())
    return f"CASE {' '.join(cases)} END"


def file_order(file: File) -> str:
    return sort_key(file.path if "/" in file.path else f"/{file.path}")


def order_sql(table: CurrentTable, arrangement: Arrangement) -> list[str]:
    """What comes before the table's own order. That of the files is left to the caller."""
    name, direction = arrangement.sort, "DESC" if arrangement.descending else "ASC"
    if name in map(str, range(len(table.plan.columns))):
        return [f"nullif({part_sql('sorts', int(name))}, '') {direction} NULLS LAST"]
    texts = _match_texts()
    turns = {
        "match": {flag: sorted(texts.values()).index(text) for flag, text in texts.items()},
        "review": {stored.REJECTED: 2, stored.CHECKED: 1, -1: 0},
        "look": {stored.LOOK: 0, _DECIDED: 2, -1: 1},
    }
    return [f"{_by_flag(turns[name], flags_sql(table))} {direction}"] if name in turns else []


class Filter:
    """A condition with named parameters. Refuses a comparison that holds no number or date."""

    def __init__(self, table: CurrentTable, arrangement: Arrangement, formats: Formats) -> None:
        self._table, self._formats = table, formats
        self.params: dict[str, str] = {}
        tests = self._kind(arrangement.only) if arrangement.only in KINDS else []
        columns = {str(index): column for index, column in enumerate(table.plan.columns)}
        for name, text in arrangement.filters.items():
            words = searchable(text).split()
            if name in columns:
                tests += self._column(int(name), columns[name], text)
            elif name == "file":
                tests += map(self._in_path, words)
            elif name == "match":
                held = {
                    flag: all(w in searchable(each) for w in words) for flag, each in _match_texts().items()
                }
                tests.append(_by_flag(held))
        for word in searchable(arrangement.words).split():
            tests.append(f"({self._holding('words', word)} OR {self._in_path(word)})")
        self.sql = " AND ".join(tests) or "true"
        # Otherwise it can be asked of a document's totals too.
        self.tests_cells = bool(arrangement.words or columns.keys() & arrangement.filters.keys())

    def _param(self, value: str) -> str:
        name = f"filter_{len(self.params)}"
        self.params[name] = value
        return f"%({name})s"

    def _kind(self, kind: str) -> list[str]:
        some, none = KINDS[kind]
        mine = [f"assignee IS NOT DISTINCT FROM {viewer_id(self._table)}"] * (kind == "mine")
        return [f"flags & {none} = 0", *[f"{flags_sql(self._table)} & {some} <> 0"] * bool(some), *mine]

    def _in_path(self, word: str) -> str:
        found = [file.stored for file in self._table.files if word in searchable(file.path)]
        return f"document_id = ANY({self._param(array(found))}::bigint[])" if found else "false"

    def _holding(self, text: str, word: str) -> str:
        """The word as it is, and as it is stored if the viewer sees it in a number, a date or a truth."""
        formats = self._formats
        order = "".join(re.findall(r"\{(\w)", formats.date_pattern))
        mark = formats.date_pattern.split("}")[1][0]
        number = word.replace(formats.decimal, stored.DECIMAL).replace(
            searchable(formats.group) or " ", stored.GROUP
        )
        forms = {word, number, word.replace(mark, stored.DATE_MARKS.get(order, mark))}
        named = {stored.YES: _("yes"), stored.NO: _("no"), stored.REDACTED: _("redacted")}
        forms |= {form for form, name in named.items() if word in searchable(name)}
        patterns = (self._param(f"%{connection.ops.prep_for_like_query(form)}%") for form in sorted(forms))
        return f"({' OR '.join(f'{text} LIKE {pattern}' for pattern in patterns)})"

    def _column(self, index: int, column: Column, text: str) -> list[str]:
        """Words, or for numbers and dates "> 500" and "100..200"."""
        bounds = []
        if column.type in ("number", "date"):
            if match := re.fullmatch(r"(>=|<=|>|<|=)(.*)", text):
                bounds = [(match[1], match[2])]
            elif match := re.fullmatch(r"(.*?)\.\.(.*)", text):
                bounds = [(">=", match[1]), ("<=", match[2])]
        if not bounds:
            return [self._holding(part_sql("words", index), word) for word in searchable(text).split()]
        read, key = entered_number if column.type == "number" else entered_date, part_sql("sorts", index)
        tests = [
            f"{key} {sign} {self._param(sort_key(read(limit.strip(), self._formats)))}"
            for sign, limit in bounds
            if limit.strip()
        ]
        return [*tests, f"{key} <> ''", f"{key} < '{stored.TEXT_KEY}'"] if tests else []
