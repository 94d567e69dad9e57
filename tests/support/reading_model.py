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


def kind(lines, *fields, required=(), name="records"):
    return {"name": name, "lines": lines, "fields": list(fields), "required": list(required)}


def recipe(*kinds, **more):
    others = ("cards", "entries", "lists", "shared", "ignore", "read", "absent")
    return {"kinds": list(kinds), **{name: [] for name in others}, **more}


def _with_line_amount(values):
    amount = next((value for key, value in values.items() if re.search("amount|betrag", key)), None)
    return {LINE_AMOUNT: amount, **values}


@dataclass
class ScriptedReader:
    columns: dict = field(default_factory=dict)
    rows: str | None = None
    # The lines that the recipe leaves to be read as text.
    read: tuple = ()
    # A pattern whose group is the printed value, or a function of the lines that gives an answer or None.
    fields: dict = field(default_factory=dict)
    verdict: Callable = lambda line: "yes"
    # A function of the lines that gives (verdict, quote) for a condition on the document.
    condition: Callable = lambda lines: ("yes", lines[0].text)
    additions: Callable = lambda lines: []

    @staticmethod
    def handles(request):
        return request.text.startswith(("You write a recipe", "You read a document and fill in"))

    def __call__(self, request):
        if not request.text.startswith("You write a recipe"):
            return self._reading(request)
        # The second key answers the review.
        return self._recipe(request) | {"amended": None}

    def _recipe(self, request):
        """One kind for each table that has any of the headers."""
        wanted, kinds = _with_line_amount(self.columns), {}
        for table, text in re.findall(r"^\[\d+ (T\d+) header[^\]]*\] (.*)$", request.text, re.MULTILINE):
            headers = [header.strip() for header in text.strip("|").split("|")]
            keys = [key for key in keys_in(request.messages[0]["content"]) if wanted.get(key) in headers]
            if keys:
                kinds[table] = kind(
                    table, *(f"{key} = cell {headers.index(wanted[key]) + 1}" for key in keys)
                )
        return recipe(*kinds.values(), read=self.read)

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
