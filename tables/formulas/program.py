"""Checks the formulas of a table's columns, and makes each a function of a row's values."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import cast

from django.utils.translation import gettext as _

from extraction.plan import Column, ColumnType
from extraction.roles import role_of
from tables.formulas.operators import OPERATORS
from tables.formulas.syntax import (
    Call,
    Constant,
    Formula,
    FormulaError,
    Node,
    Operation,
    Reference,
    bracketed,
    nodes_of,
    parse,
)
from tables.formulas.values import Kind, NoValue, Number, Value

_PLAIN_PLACES = 6
_TOO_LARGE = Fraction(10) ** 30

# Gives the row's value in a column, or raises `NoValue`.
Lookup = Callable[[str], Value]
Step = Callable[[Lookup], Value]


@dataclass(frozen=True)
class Program:
    formula: Formula
    type: ColumnType
    step: Step

    def run(self, lookup: Lookup) -> Value:
        try:
            value = self.step(lookup)
        except (OverflowError, ValueError):
            # Only dates have limits.
            raise NoValue("out_of_range") from None
        return self._final(value) if isinstance(value, Number) else value

    def _final(self, number: Number) -> Number:
        if abs(number.value) >= _TOO_LARGE:
            raise NoValue("out_of_range")
        if isinstance(self.formula.root, Call) and self.formula.root.function.rounds:
            return number
        if number.currency is not None:
            return number.rounded(max(2, number.places))
        most = max(number.places, _PLAIN_PLACES)
        exact = (n for n in range(number.places, most) if (number.value * 10**n).denominator == 1)
        return number.rounded(next(exact, most))


def programs_for(columns: Sequence[Column]) -> dict[str, Program]:
    """By the name of each computed column, after those that it uses."""
    names = tuple(column.name for column in columns)
    formulas = {column.name: parse(column.formula, names) for column in columns if column.formula}
    try:
        order = list(TopologicalSorter({name: one.names for name, one in formulas.items()}).static_order())
    except CycleError as cycle:
        message = _("A column cannot be worked out from itself: %(names)s.")
        raise FormulaError(message % {"names": " → ".join(cycle.args[1])}) from None
    kinds: dict[str, Kind] = {column.name: column.type for column in columns}
    programs = {}
    for name in filter(formulas.__contains__, order):
        kind, step = _compiled(formulas[name].root, kinds)
        if kind == "period":
            raise FormulaError(_("Add the period to a date, as in [Date] + 30 days."))
        kinds[name], programs[name] = kind, Program(formulas[name], kind, step)
    return programs


def _compiled(node: Node, kinds: Mapping[str, Kind]) -> tuple[Kind, Step]:
    if isinstance(node, Constant):
        return node.kind, lambda lookup: node.value
    if isinstance(node, Reference):
        return kinds[node.name], lambda lookup: lookup(node.name)
    operands = [_compiled(operand, kinds) for operand in node.operands]
    given, steps = [kind for kind, _step in operands], [step for _kind, step in operands]
    kind: str | None
    if isinstance(node, Operation):
        if (node.sign, *given) not in OPERATORS:
            raise _mismatch(node.sign, node, given)
        kind, run = OPERATORS[node.sign, *given]
    else:
        kind, run = node.function.result(given), node.function.run
        if kind is None:
            raise _mismatch(node.name, node, given)
        if node.function.lazy:
            return cast(Kind, kind), lambda lookup: run(*(partial(step, lookup) for step in steps))
    return cast(Kind, kind), lambda lookup: run(*[step(lookup) for step in steps])


def _mismatch(name: str, node: Operation | Call, given: list[Kind]) -> FormulaError:
    words = {"number": _("Number"), "date": _("Date"), "text": _("Text"), "boolean": _("Yes or no")}
    words["period"] = _("Period")
    values = [
        f"{bracketed(operand.name)} ({words[kind]})" if isinstance(operand, Reference) else words[kind]
        for operand, kind in zip(node.operands, given, strict=True)
    ]
    message = _("“%(name)s” does not work with these values: %(values)s.")
    return FormulaError(message % {"name": name, "values": ", ".join(values)})


def check_percentages(formula: Formula) -> None:
    """Refuses two slips that would give a wrong figure in every row."""
    operations = [node for node in nodes_of(formula.root) if isinstance(node, Operation)]
    hundred = Constant(Number(Fraction(100)), "number")
    is_scaled = hundred in nodes_of(formula.root) or any(map(_is_percent, operations))
    for node in operations:
        first, last = node.operands[0], node.operands[-1]
        names = [operand.name for operand in node.operands if isinstance(operand, Reference)]
        if node.sign == "*" and not is_scaled and (rate := next(filter(_holds_percent, names), None)):
            message = _("“%(name)s” holds a percentage such as 19. Write %(formula)s to take that share.")
            raise FormulaError(message % {"name": rate, "formula": f"{bracketed(rate)}%"})
        if node.sign in "+-" and isinstance(first, Reference) and _is_percent(last):
            message = _("A percentage needs something to be a share of. Write it like %(formula)s.")
            raise FormulaError(message % {"formula": f"{bracketed(first.name)} * (1 {node.sign} 19%)"})


def _is_percent(node: Node) -> bool:
    return isinstance(node, Operation) and node.sign == "%"


def _holds_percent(name: str) -> bool:
    return role_of(name) == "vat_rate" or (role_of(name) != "vat_amount" and "%" in name)
