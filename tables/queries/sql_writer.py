"""Writes the SQL for a question. Currencies and uncertain rows are never added to others."""

from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from knowledge.datasets.sql.quotes import quoted
from knowledge.sql_tables import distinct_names
from tables.queries.questions import TableQuestion
from tables.queries.rows import CERTAIN, WITH_UNCERTAIN
from tables.queries.subjects import Shape
from tenants.errors import Refusal

_PERIODS = {
    "month": "strftime({0}, '%Y-%m')",
    "quarter": "year({0}) || '-Q' || quarter({0})",
    "year": "year({0})",
}
# The engine divides approximately, so an average is rounded.
_FUNCTIONS = {"avg": "CAST(avg({0}) AS DECIMAL(38, 4))", "count": "count(DISTINCT {0})"}


def _title(name: str) -> str:
    return {
        "month": pgettext("query", "Month"),
        "quarter": pgettext("query", "Quarter"),
        "year": pgettext("query", "Year"),
        "sum": pgettext("query", "Sum"),
        "count": pgettext("query", "Count"),
        "avg": pgettext("query", "Average"),
        "min": pgettext("query", "Minimum"),
        "max": pgettext("query", "Maximum"),
        "currency": _("Currency"),
        "match": _("Match"),
        "source": _("Path"),
        "page": _("Page"),
        "document_seller": pgettext("query", "Seller"),
        "document_number": pgettext("query", "Document number"),
        "document_date": pgettext("query", "Document date"),
    }.get(name, name)


def _name(table: str) -> str:
    return table if table in (CERTAIN, WITH_UNCERTAIN) else quoted(table)


def _figure(function: str, column: str, part: str) -> tuple[str, str]:
    if not column:
        return "count(*)", _title(function)
    form = _FUNCTIONS.get(function, function + "({0})")
    value = f"({quoted(column)}, {quoted(part)})" if part and function == "count" else quoted(column)
    return form.format(value), f"{_title(function)} ({_title(column)})"


def _has_doubts(question: TableQuestion, shape: Shape) -> bool:
    used = (
        {name for _kind, name in (*question.figures, *question.groups)}
        if question.figures
        else shape.unverified
    )
    return shape.uncertain_rows or bool(used & shape.unverified)


def sql_for(question: TableQuestion, shape: Shape) -> str:
    added, own, money = shape.added_names, [column.name for column in shape.own], shape.money
    # A ranking of groups has no place for a second line with a group's uncertain rows.
    apart = _has_doubts(question, shape) and not (question.figures and question.top)
    match = [added["match"]] if apart else []
    currencies = [added["currency"]] if money else []
    if question.figures:
        priced = any(column in money and function != "count" for function, column in question.figures)
        further = [("", name) for name in currencies * priced + match]
        groups = list(dict.fromkeys([*question.groups, *further]))
        picks = [
            (_PERIODS[period].format(quoted(name)), _title(period)) if period else (quoted(name), name)
            for period, name in groups
        ]
        # A file may hold several invoices, which all count.
        parts = {added["source"]: added["part"]} if "part" in added else {}
        picks += [_figure(function, name, parts.get(name, "")) for function, name in question.figures]
        sources = [name for _kind, name in (*groups, *question.figures)]
        if question.order and question.order not in sources:
            raise Refusal(
                _("The last result has no column “%(name)s” to sort by.") % {"name": question.order}
            )
        at = sources.index(question.order) if question.order else len(groups)
        by_money, ties = sources[at] in money, range(len(groups))
    else:
        assert question.order
        places = [added[key] for key in ("source", "page") if key in added]
        names = list(dict.fromkeys([*own, *currencies, *match, question.order, *places]))
        picks, at = [(quoted(name), name) for name in names], names.index(question.order)
        by_money, ties = question.order in money, range(len(names) - len(places), len(names))
    worded = {name: _title(key) for key, name in added.items() if name not in own}
    titles = [quoted(title) for title in distinct_names(worded.get(title, title) for _sql, title in picks)]
    selected = (
        sql if sql == title else f"{sql} AS {title}" for (sql, _t), title in zip(picks, titles, strict=True)
    )
    lines = [f"SELECT {', '.join(selected)}", f"FROM {_name(shape.with_uncertain if apart else shape.name)}"]
    if question.year:
        lines.append(f"WHERE year({quoted(question.year[1])}) = {question.year[0]}")
    if question.figures and ties:
        lines.append(f"GROUP BY {', '.join(picks[index][0] for index in ties)}")
    order = [titles[index] for index in ties]
    if question.order is None:
        return "\n".join(lines + [f"ORDER BY {', '.join(order)}"] * bool(order))

    def ordered(keys: list[str]) -> str:
        return ", ".join([keys[at] + " DESC" * question.descending, *(keys[i] for i in ties if i != at)])

    if not (by_money and shape.several_currencies):
        limit = [f"LIMIT {question.top}"] if question.top else []
        return "\n".join([*lines, f"ORDER BY {ordered(titles)}", *limit])
    currency = quoted(added["currency"])
    if question.top:
        # Inside a window function, an alias could be mistaken for one of the table's columns.
        window = f"PARTITION BY {currency} ORDER BY {ordered([sql for sql, _title in picks])}"
        lines.append(f"QUALIFY row_number() OVER ({window}) <= {question.top}")
    return "\n".join([*lines, f"ORDER BY {currency}, {ordered(titles)}"])
