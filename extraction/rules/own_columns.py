"""The columns that a list prints itself, for a request that names records and no columns."""

from collections.abc import Iterable

from extraction.checks.printed import Printed
from extraction.document.cells import Source
from extraction.document.identity import Head
from extraction.kinds import PRICED, kind_of_noun
from extraction.plan import Column, ColumnType, Plan
from extraction.roles import LINE_AMOUNTS, role_of, type_of
from extraction.rules.layouts import Layout, PrintedColumn
from extraction.rules.record_search import RecordSearch, has_noun
from parsing.document import ParsedDocument

_MOST_COLUMNS = 30
_LONGEST_NAME = 60


def own_columns(documents: Iterable[tuple[str, ParsedDocument]], noun: str) -> list[Column]:
    """`documents` come with their paths. Where the noun names no list, each of them must be one."""
    kind, plan = kind_of_noun(noun), Plan(unit="record", record=noun, columns=[])
    first: list[Column] = []
    all_lists = True
    for path, doc in documents:
        source = Source(doc)
        search = RecordSearch(Printed(source), plan, [], billed=False)
        named = search.named_lists()
        lists = [] if Head(source).kind in PRICED else named or search.main_list()
        columns = _columns(max(lists, key=lambda layout: len(layout.lines))) if lists else []
        if kind == "line" and {role_of(column.name) for column in columns} & (LINE_AMOUNTS | {"quantity"}):
            return []
        if columns and not kind and (named or has_noun(f"{path} {doc.text[:300]}", noun)):
            return columns
        first, all_lists = first or columns, all_lists and bool(columns)
        if kind and not all_lists:
            break
    return first if all_lists else []


def _columns(layout: Layout) -> list[Column]:
    headed = {one.header: one for one in layout.columns if 0 < len(one.header) <= _LONGEST_NAME}
    columns = [Column(name=name, type=_type(one)) for name, one in headed.items()]
    return columns[:_MOST_COLUMNS] if len(columns) > 1 else []


def _type(column: PrintedColumn) -> ColumnType:
    """Whole numbers may be codes, whose zeros count, so only a known header makes them numbers."""
    if column.is_dated:
        return "date"
    if not column.is_numeric or len(column.found) < len(column.filled):
        return "text"
    grouped = any(not text.isdigit() and not any(map(str.isalpha, text)) for text in column.filled)
    return "number" if column.is_money or grouped or type_of(column.header) == "number" else "text"
