"""Answers the model reader's prompts on the scripted server, from rules that a test gives.

    reader = ScriptedReader(
        columns={"name": "Description", "amount": "Amount"},  # a printed table's header for each key
        rows=r"(?P<name>[A-Z][a-z]+) costs (?P<amount>[0-9.]+)",  # a record on a line that code did not copy
        fields={"number": r"Invoice no\\. (\\S+)"},  # a value of the whole document
        verdict=lambda line: "yes" if "Laptop" in line else "no",
    )
    server.respond = lambda request: reader(request) if reader.handles(request) else ...

A key is the column's name in lower case with underscores ("Net amount" is "net_amount"). The amount that
the totals check asks for is that of the first key with "amount" or "betrag" in it.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from extraction.llm.questions import LINE_AMOUNT
from extraction.llm.replies import as_ranges, numbers_in


@dataclass
class Line:
    number: int
    starred: bool
    text: str


def lines_of(request):
    found = re.findall(r"^\[(\d+)(\*?)\] (.*)$", request.messages[1]["content"], re.MULTILINE)
    return [Line(int(number), bool(star), text) for number, star, text in found]


def section(request, title):
    match = re.search(
        rf"^(?:## )?{title}.*?(?=^## |\Z)", request.messages[0]["content"], re.MULTILINE | re.DOTALL
    )
    return match[0] if match else ""


def keys_in(text):
    return re.findall(r'^- "(\w+)" \(', text, re.MULTILINE)


def printed(line, *values):
    return {"basis": "printed", "quotes": [], "line": line, "values": list(values)}


def worked_out(value, *quotes):
    return {"basis": "derived", "quotes": list(quotes), "line": 1, "values": [value]}


def _with_line_amount(values):
    amount = next((value for key, value in values.items() if re.search("amount|betrag", key)), None)
    return {LINE_AMOUNT: amount, **values}


@dataclass
class ScriptedReader:
    columns: dict = field(default_factory=dict)
    rows: str | None = None
    # A pattern whose group is the printed value, or a function of the lines that gives an answer or None.
    fields: dict = field(default_factory=dict)
    verdict: Callable = lambda line: "yes"
    # A function of the lines that gives (verdict, quote) for a condition on the document.
    condition: Callable = lambda lines: ("yes", lines[0].text)
    additions: Callable = lambda lines: []

    @staticmethod
    def handles(request):
        return '"holds_records"' in request.text or request.text.startswith("You read a document and fill in")

    def __call__(self, request):
        return (
            self._mapping(request)
            if '"holds_records"' in request.messages[0]["content"]
            else self._reading(request)
        )

    def _mapping(self, request):
        numbers = {
            header: int(n)
            for n, header in re.findall(r'^Column (\d+): header "(.*)", holds', request.text, re.M)
        }
        wanted = _with_line_amount(self.columns)
        columns = {key: numbers.get(wanted.get(key), 0) for key in keys_in(request.messages[0]["content"])}
        return {"holds_records": "yes" if any(columns.values()) else "no", "columns": columns}

    def _reading(self, request):
        """Every section; those that were not asked for are ignored."""
        lines = lines_of(request)
        verdict, quote = self.condition(lines) if section(request, '"conditions"') else ("unsure", "")
        asked = re.search(r"put each of the lines (\S+)", request.messages[0]["content"])
        starred = [lines[number - 1] for number in sorted(numbers_in(asked[1] if asked else "", len(lines)))]
        return {
            "fields": {key: self._field(key, lines) for key in keys_in(section(request, '"fields"'))},
            "conditions": {
                key: {"quote": quote, "verdict": verdict}
                for key in re.findall(r"condition_\d+", request.text)
            },
            "rows": self._rows(keys_in(section(request, '"rows"')), lines),
            "headers": [],
            "verdicts": {
                verdict: as_ranges([line.number for line in starred if self.verdict(line.text) == verdict])
                for verdict in ("yes", "no", "unsure")
            },
            "doubtful": "",
            "additions": self.additions(lines),
        }

    def _field(self, key, lines):
        rule = self.fields.get(key)
        if rule is None or callable(rule):
            return rule and rule(lines)
        return next((printed(line.number, m[1]) for line in lines if (m := re.search(rule, line.text))), None)

    def _rows(self, keys, lines):
        """The pattern may run over several lines."""
        free = [line for line in lines if not line.starred]
        text = "\n".join(line.text for line in free)
        return [
            {
                "first_line": free[text.count("\n", 0, match.start())].number,
                "last_line": free[text.count("\n", 0, match.end())].number,
                "cells": {key: _with_line_amount(match.groupdict()).get(key) for key in keys},
                "derived": [],
                "match": self.verdict(match[0]),
            }
            for match in (re.finditer(self.rows, text) if self.rows else ())
        ]
