"""The columns that a list prints itself, for a request that names records and no columns."""

from collections.abc import Iterable

from extraction.checks.printed import Printed
from extraction.document.cells import Source
from extraction.document.identity import Head
from extraction.kinds import PRICED, kind_of_noun
from extraction.plan import Column, ColumnType, Plan
from extraction.roles import LINE_AMOUNTS, meaning_of, role_of, type_of
from extraction.rules.column_sources import field_name
from extraction.rules.header_match import same_word
from extraction.rules.layouts import Layout, PrintedColumn
from extraction.rules.record_search import RecordSearch, has_noun
from extraction.vocabulary import keys_of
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


def typed_as_printed(documents: Iterable[ParsedDocument], plan: Plan) -> list[Column]:
    """The plan's columns, with the types that the first fitting list shows for them."""
    # A word of the name may mislead: "Interest due" is no date.
    untyped = [c if meaning_of(c.name).exact else c.model_copy(update={"type": "text"}) for c in plan.columns]
    for doc in documents:
        probe = plan.model_copy(update={"columns": untyped})
        search = RecordSearch(Printed(Source(doc)), probe, untyped, billed=False)
        if not (lists := search.lists()):
            continue
        layout = max(lists, key=lambda one: len(one.lines))
        sources, by_header = search.by_header.sources(layout), {one.header: one for one in layout.with_parts}
        types: dict[str, ColumnType] = {}
        for column, name in zip(plan.columns, map(field_name, untyped), strict=True):
            printed = by_header.get(sources[name].header) if name in sources else None
            # A guess by position is too weak to make values disappear that are not of its type.
            if printed and any(
                same_word(a, b) for a in keys_of(column.name) for b in keys_of(printed.header)
            ):
                types[column.name] = column.type if _bears_out(printed, column.type) else _type(printed)
        # Beside "Total miles", "Identified miles" are numbers too.
        measures = {word for name, kind in types.items() if kind == "number" for word in keys_of(name)[-1:]}
        for column in plan.columns:
            is_measure = column.type == "text" and measures & set(keys_of(column.name)[-1:])
            types.setdefault(column.name, "number" if is_measure else column.type)
        return [c.model_copy(update={"type": types[c.name]}) for c in plan.columns]
    return plan.columns


def _bears_out(printed: PrintedColumn, kind: ColumnType) -> bool:
    if kind == "boolean" or not printed.filled:
        return True
    return printed.is_dated if kind == "date" else kind == "number" and bool(printed.found)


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
