"""The step Calculation: one SELECT over datasets, saved tables and earlier steps' lists."""

from dataclasses import replace
from decimal import Decimal
from typing import Any

from django.utils.translation import gettext as _

from agents import markdown
from agents.run_data import AnswerData
from jobs.models import Queue
from knowledge.datasets.catalogue import tables_of
from knowledge.datasets.query_runner import MOST_ROWS, check_select, query_rows, tables_elsewhere, tables_read
from knowledge.datasets.switch import require_queries
from knowledge.scope import Scope
from knowledge.sql_tables import Column, Table, Type, distinct_names
from tenants.errors import Refusal
from workflows.definition import CalculationStep, Definition, Link, ListTable
from workflows.figures import format_numbers
from workflows.kinds import StepKind, register
from workflows.output_access import item_as_output, result_of
from workflows.outputs import Output, Section
from workflows.placeholders import NoSuchPath, as_text, list_at
from workflows.settings import definition_of
from workflows.steps.context import StepContext, step_job
from workflows.validation import example_of, no_list

# The column of a list whose entries have no fields.
VALUE = "value"


def _calculate(task: StepContext) -> Output:
    require_queries()
    own = {table.name.strip(): _list_table(task, table) for table in task.step.tables}
    own["request"] = _table([{"text": AnswerData.of(task.run).request}], {})
    if task.item:
        loop = definition_of(task.run).loop_around(task.step.id)
        assert loop is not None
        types = _declared_types(task, loop.list_step, loop.path) if loop.source == "list" else {}
        item = task.taken(item_as_output(task.item))
        own["item"] = _table([{"label": item.text, **_fields(item.data)}], types)
    tables = [*own.items(), *_stored_tables(task.scope, task.step)]
    names = distinct_names(name for name, _table in tables)
    result = query_rows(
        dict(zip(names, (t for _name, t in tables), strict=True)),
        task.step.sql,
        limit=MOST_ROWS,
        scope=task.scope,
    )
    columns = distinct_names(result.columns)
    types = {name: Column.from_sql(name, sql).type for name, sql in zip(columns, result.types, strict=True)}
    task.result.details["types"] = types
    rows = result.as_json()["rows"]
    text = markdown.table(
        [markdown.escaped(name) for name in columns],
        ([markdown.escaped(as_text(value)) for value in row] for row in format_numbers(result.rows)),
        right=[at for at, name in enumerate(columns) if types[name] in ("integer", "number", "float")],
    )
    return Output(
        text=text if rows else _("The query gave no rows."),
        data=[dict(zip(columns, row, strict=True)) for row in rows],
        documents=sorted(task.documents.union(result.documents)),
        copied=sorted(task.copied.union(result.documents)),
        notices=result.notes,
        cut=result.truncated,
    )


def _stored_tables(scope: Scope, step: CalculationStep) -> list[tuple[str, Table]]:
    collections = scope.collections().order_by("pk")
    if step.collection:
        collections = collections.filter(pk=step.collection)
        if not collections:
            raise Refusal(
                _("This step's collection is not among the profile's, or you have no access to it.")
            )
    else:
        collections = collections.none() if step.tables else collections.filter(datasets=True)
    pairs = (pair for collection in collections for pair in tables_of(scope, collection).items())
    # Where two collections have the same name for a table, the earlier table keeps it.
    return sorted(pairs, key=lambda pair: pair[1].arrival)


def dry_run(definition: Definition, step: CalculationStep, scope: Scope) -> None:
    """Runs the SQL on empty tables, which refuses a wrong table, column, function or type.

    Where only a run can tell a table's columns, just the tables' names are checked.
    """

    def types_of(step_id: str | None, path: str) -> dict[str, Any]:
        source = definition.step(step_id)
        return _types_in(example_of(source), path) if source else {}

    own = {table.name.strip(): types_of(table.step, table.path) for table in step.tables}
    own["request"] = {"text": "text"}
    if loop := definition.loop_around(step.id):
        types = types_of(loop.list_step, loop.path) if loop.source == "list" else {}
        own["item"] = types and {"label": "text", **types}
    shapes = [(name, _table([], types) if types else Table([], list)) for name, types in own.items()]
    shapes += [(name, Table(t.columns, list, t.name, t.prefixes)) for name, t in _stored_tables(scope, step)]
    names = distinct_names(name for name, _shape in shapes)
    tables = dict(zip(names, (shape for _name, shape in shapes), strict=True))
    others = tables_elsewhere(tables, check_select(step.sql), scope)
    if all((tables | others)[name].columns for name in tables_read(tables | others, step.sql).values()):
        query_rows(tables, step.sql, limit=0, scope=scope)


def _list_table(task: StepContext, table: ListTable) -> Table:
    output = task.linked(Link(step=table.step))
    try:
        entries = list_at(output.whole_data, table.path)
    except NoSuchPath:
        source = definition_of(task.run).step(table.step)
        assert source is not None
        raise Refusal(no_list(source, table.path)) from None
    made = _table([_fields(entry) for entry in entries], _declared_types(task, table.step, table.path))
    return replace(made, notes=[*output.notices, *_without_values(output.sections)])


def _without_values(sections: list[Section]) -> list[str]:
    """Reports missing values, since SQL's SUM silently skips NULL."""
    has_values = any(one.output.data for one in sections)
    lacking = [one.label for one in sections if one.error or (has_values and not one.output.data)]
    note = _(
        "Items that failed, or were changed or rejected in a review, have no values (%(count)s): %(names)s."
    )
    return [note % {"count": len(lacking), "names": "; ".join(lacking)}] if lacking else []


def _fields(entry: Any) -> dict[str, Any]:
    return entry if isinstance(entry, dict) else {VALUE: entry}


def _declared_types(task: StepContext, step_id: str | None, path: str) -> dict[str, Any]:
    """JSON has neither dates nor exact numbers, and an empty list shows no fields."""
    definition = definition_of(task.run)
    source = definition.step(step_id)
    assert source is not None
    example = example_of(source)
    if source.kind == "calculation":
        item = task.item if definition.loop_around(source.id) else None
        example = [result_of(task.run, source.id, item).details["types"]]
    return _types_in(example, path)


def _types_in(example: Any, path: str) -> dict[str, Any]:
    try:
        types = _fields(list_at(example, path)[0])
    except NoSuchPath:
        return {}
    return {name: kind if isinstance(kind, str) else "text" for name, kind in types.items()}


def _table(entries: list[dict[str, Any]], types: dict[str, Any]) -> Table:
    names = list(dict.fromkeys([*types, *(name for entry in entries for name in entry)])) or [VALUE]
    kinds = [types.get(name) or _type_of([entry.get(name) for entry in entries]) for name in names]
    rows = [[_cell(e.get(name), kind) for name, kind in zip(names, kinds, strict=True)] for e in entries]
    return Table.of([Column(*pair) for pair in zip(distinct_names(names), kinds, strict=True)], rows)


def _type_of(values: list[Any]) -> Type:
    found = {type(value) for value in values if value is not None}
    return "boolean" if found == {bool} else "number" if found and found <= {int, float} else "text"


def _cell(value: Any, kind: str) -> Any:
    if value is not None and kind == "text":
        return as_text(value)
    return Decimal(as_text(value)) if isinstance(value, float) and kind == "number" else value


def _lacks_queries(step: CalculationStep) -> str:
    try:
        require_queries()
    except Refusal as refusal:
        return str(refusal)
    return ""


register(
    StepKind("calculation", step_job("workflows.calculate", Queue.CPU, _calculate), lacks=_lacks_queries)
)
