"""Parses a formula, in English or German spelling, into a tree."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from fractions import Fraction
from functools import lru_cache

from django.utils.translation import gettext as _

from parsing.values.text_search import fold, term_source
from tables.formulas.functions import FUNCTIONS, Function
from tables.formulas.values import Kind, Number, Value
from tenants.errors import Refusal

LONGEST_FORMULA = 1000
_MOST_LEVELS = 20
_MOST_OPERANDS = 100

_SPELLINGS = {"×": "*", "·": "*", "÷": "/", "−": "-", "–": "-", "≠": "<>", "!=": "<>", "==": "="}
_SPELLINGS |= {"≤": "<=", "≥": ">="}
_UNITS = {"days": "days?|tag(?:en?)?", "weeks": "weeks?|wochen?"}
_UNITS |= {"months": "months?|monat(?:en?)?", "years": "years?|jahr(?:en?)?"}
_TRUTHS = dict.fromkeys(("true", "yes", "wahr", "ja"), True)
_TRUTHS |= dict.fromkeys(("false", "no", "falsch", "nein"), False)


class FormulaError(Refusal):
    pass


@dataclass(frozen=True)
class Constant:
    value: Value
    kind: Kind


@dataclass(frozen=True)
class Reference:
    name: str
    start: int
    end: int


@dataclass(frozen=True)
class Operation:
    sign: str
    operands: tuple["Node", ...]


@dataclass(frozen=True)
class Call:
    function: Function
    operands: tuple["Node", ...]
    # As it was typed.
    name: str = field(compare=False)


Node = Constant | Reference | Operation | Call


def nodes_of(node: Node) -> Iterator[Node]:
    """In the order of the text."""
    yield node
    for operand in node.operands if isinstance(node, Operation | Call) else ():
        yield from nodes_of(operand)


@dataclass(frozen=True)
class Formula:
    text: str
    root: Node

    @property
    def references(self) -> list[Reference]:
        return [node for node in nodes_of(self.root) if isinstance(node, Reference)]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(reference.name for reference in self.references))

    @property
    def daily(self) -> bool:
        return any(isinstance(node, Call) and node.function.daily for node in nodes_of(self.root))

    def filled_in(self, text_for: Callable[[str], str]) -> str:
        """The text, with each column's name replaced."""
        text = self.text
        for reference in reversed(self.references):
            text = text[: reference.start] + text_for(reference.name) + text[reference.end :]
        return text

    def renamed(self, names: Mapping[str, str]) -> str:
        """With all names in square brackets, where no column that is added later can change their meaning."""
        return self.filled_in(lambda name: bracketed(names.get(name, name)))


def bracketed(name: str) -> str:
    return f"[{name.replace(']', ']]')}]"


@lru_cache(maxsize=512)
def parse(text: str, names: tuple[str, ...]) -> Formula:
    """A comma between digits is a decimal mark or separates values, whichever alone makes sense."""
    if len(text) > LONGEST_FORMULA:
        raise FormulaError(_("A formula may have %(count)s characters.") % {"count": LONGEST_FORMULA})
    roots, errors = set(), []
    for decimal_comma in (True, False):
        parser = _Parser(text, names, decimal_comma=decimal_comma)
        try:
            roots.add(parser.formula())
        except FormulaError as error:
            errors.append(error)
        if parser.semicolons:
            break
    if len(roots) > 1:
        raise FormulaError(
            _(
                "A comma between two digits can be read in two ways here. "
                "Put semicolons between a function's values, and write decimals with a point."
            )
        )
    if not roots:
        raise errors[0]
    return Formula(text, roots.pop())


class _Parser:
    def __init__(self, text: str, names: tuple[str, ...], *, decimal_comma: bool) -> None:
        self.text, self.at = text, 0
        self.names = sorted(names, key=len, reverse=True)
        self.marks = ".," if decimal_comma else "."
        self.level = self.operands = self.semicolons = 0

    def formula(self) -> Node:
        self.take("=")
        root = self.either()
        self.expect("$")
        return root

    def take(self, pattern: str) -> re.Match[str] | None:
        self.at = len(self.text) - len(self.text[self.at :].lstrip())
        if found := re.compile(pattern, re.IGNORECASE).match(self.text, self.at):
            self.at = found.end()
        return found

    def expect(self, pattern: str) -> None:
        if not self.take(pattern):
            raise self.unexpected()

    def unexpected(self) -> FormulaError:
        if rest := self.text[self.at :].strip():
            return FormulaError(_("The formula cannot be read from “%(text)s” on.") % {"text": rest[:30]})
        return FormulaError(_("The formula ends too early. A value or a closing bracket is missing."))

    def joined(self, signs: str, operand: Callable[[], Node]) -> Node:
        node = operand()
        while found := self.take(signs):
            operands = (node, operand())
            if function := FUNCTIONS.get(fold(found[0])):
                node = Call(function, operands, found[0])
            else:
                node = Operation(_SPELLINGS.get(found[0], found[0]), operands)
        return node

    def either(self) -> Node:
        self.level += 1
        if self.level > _MOST_LEVELS:
            raise _too_large()
        node = self.joined(r"(?:or|oder)\b", lambda: self.joined(r"(?:and|und)\b", self.comparison))
        self.level -= 1
        return node

    def comparison(self) -> Node:
        return self.joined("<>|[<>!=]=|[<>=≠≤≥]", self.total)

    def total(self) -> Node:
        return self.joined("[-+−–]", lambda: self.joined("[*×·/÷]", self.factor))

    def factor(self) -> Node:
        self.operands += 1
        if self.operands > _MOST_OPERANDS:
            raise _too_large()
        if sign := self.take("[-+−–]"):
            return Operation(_SPELLINGS.get(sign[0], sign[0]), (self.factor(),))
        node = self.operand()
        if self.take("%"):
            return Operation("%", (node,))
        unit = next((unit for unit, words in _UNITS.items() if self.take(rf"(?:{words})\b")), None)
        return Operation(unit, (node,)) if unit else node

    def operand(self) -> Node:
        if self.take(r"\("):
            node = self.either()
            self.expect(r"\)")
            return node
        if found := self.take(r"\[((?:[^\]]|\]\])*)\]"):
            return self.reference(found[1].replace("]]", "]"), *found.span())
        if found := self.take(r'"((?:[^"]|"")*)"|[„“]([^“”"]*)[“”"]'):
            return Constant((found[1] or found[2] or "").replace('""', '"'), "text")
        if found := self.take(r"(\d{4})-(\d\d)-(\d\d)|(\d\d?)\.(\d\d?)\.(\d{4})"):
            return _date(found)
        if found := self.take(rf"([0-9]{{1,30}})(?:[{self.marks}]([0-9]{{1,30}}))?"):
            return _number(found, is_percent=self.text[self.at :].lstrip().startswith("%"))
        return self.word()

    def word(self) -> Node:
        start = self.at
        call = re.compile(r"(\w+)\s*\(").match(self.text, start)
        function = FUNCTIONS.get(fold(call[1])) if call else None
        for name in self.names:
            is_hidden = call and function and fold(name) == fold(call[1])
            if not is_hidden and self.take(rf"{term_source(name)}(?!\w)"):
                return Reference(name, start, self.at)
        if call and function:
            self.at = call.end()
            return self.call(function, call[1])
        if call:
            raise FormulaError(_("There is no function “%(name)s”.") % {"name": call[1]})
        if not (found := self.take(r"\w+")):
            raise self.unexpected()
        if (word := fold(found[0])) in _TRUTHS:
            return Constant(_TRUTHS[word], "boolean")
        if word in FUNCTIONS and not FUNCTIONS[word].takes:
            return Call(FUNCTIONS[word], (), found[0])
        return self.reference(found[0], *found.span())

    def reference(self, typed: str, start: int, end: int) -> Reference:
        for name in sorted(self.names, key=lambda name: name != typed):
            if fold(name) == fold(typed):
                return Reference(name, start, end)
        message = _("There is no column “%(name)s”. The table has: %(names)s.")
        raise FormulaError(message % {"name": typed, "names": ", ".join(sorted(self.names, key=fold))})

    def call(self, function: Function, name: str) -> Call:
        operands = []
        if not self.take(r"\)"):
            operands.append(self.either())
            while separator := self.take("[;,]"):
                self.semicolons += separator[0] == ";"
                operands.append(self.either())
            self.expect(r"\)")
        if not function.accepts(len(operands)):
            message = _("“%(name)s” cannot take this number of values: %(count)s.")
            raise FormulaError(message % {"name": name, "count": len(operands)})
        return Call(function, tuple(operands), name)


def _too_large() -> FormulaError:
    message = _("A formula may have %(values)s values and %(levels)s levels of brackets.")
    return FormulaError(message % {"values": _MOST_OPERANDS, "levels": _MOST_LEVELS})


def _date(found: re.Match[str]) -> Constant:
    parts = found.group(1, 2, 3) if found[1] else found.group(6, 5, 4)
    try:
        return Constant(date(*map(int, parts)), "date")
    except ValueError:
        raise FormulaError(_("There is no such day as %(date)s.") % {"date": found[0]}) from None


def _number(found: re.Match[str], *, is_percent: bool) -> Constant:
    whole, decimals = found[1], found[2] or ""
    if len(decimals) == 3 and len(whole) <= 3 and int(whole) and not is_percent:
        message = _("“%(number)s” can be read in two ways. Write %(whole)s or %(decimal)s.")
        raise FormulaError(
            message % {"number": found[0], "whole": whole + decimals, "decimal": f"{found[0]}0"}
        )
    return Constant(Number(Fraction(f"{whole}.{decimals or 0}")), "number")
