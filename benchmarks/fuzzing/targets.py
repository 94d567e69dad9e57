"""The parsers that are fuzzed, each with good inputs to start from and the refusals that it may give."""

import contextlib
import random
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from fractions import Fraction
from functools import cache, partial
from pathlib import Path
from typing import Any, get_args

from agents.retrieval import citations
from extraction.document.contract_terms import Unclear, parse_notice, parse_renewal, parse_term
from extraction.plan import Column
from extraction.planning.request.doubts import NotUnderstood
from extraction.planning.rule_planner import plan_request
from extraction.rules.reader import read_document
from knowledge.datasets.cells import canonical
from knowledge.datasets.loader.outcome import CHOICES, NoTable, SheetLayout
from knowledge.datasets.loader.sheets import load
from knowledge.datasets.sql.engine import check
from knowledge.datasets.sql.messages import Rejected
from knowledge.metadata import edits
from knowledge.metadata.grammar import parse_filter
from knowledge.search.chunker import cut
from knowledge.search.queries import highlights, read_query
from knowledge.search.scope_search import LONGEST_QUERY
from knowledge.search.terms import count_terms
from knowledge.sql_tables import Type
from parsing.builder import Builder
from parsing.errors import Unreadable
from parsing.formats.registry import read_file
from parsing.layout.geometry import Rule, Sheet, Token
from parsing.layout.page_writer import write_sheets
from parsing.values.convention import ENGLISH, GERMAN, infer_convention
from parsing.values.dates import find_dates, parse_date
from parsing.values.numbers import as_text, find_numbers, parse_number
from tables.formulas.program import programs_for
from tables.formulas.values import NoValue, Number
from tables.matching.requests import wanted_match
from tables.queries.questions import question_in
from tables.results.locales import browser_formats
from tenants.errors import Refusal
from workflows.placeholders import NoSuchPath, at_path, placeholders_in
from workflows.review.markup import as_plain, inert

NUMBERS = [
    "1.234,56 €",
    "-1,234.50",
    "(12.00)",
    "CHF 1'200.–",
    "1 200,00 EUR",
    "19 %",
    "3,5 Mio.",
    "$.50",
    "12-",
]
DATES = [
    "14.03.2025",
    "2025-03-14T10:00:00+01:00",
    "March 14th, 2025",
    "14. März 25",
    "3/4/2025",
    "14-Mar-2025",
]
FILTERS = [
    '{"$or": [{"year": {"$gte": 2020, "$lt": 1.5e3}}, {"$not": {"title": "a", "done": true}}]}',
    '{"created": {"$gt": "2025-03-14T10:00:00+01:00"}, "day": {"$lte": "2025-12"}, "pages": {"$ne": null}}',
    '{"$and": [{"amount": {"$gt": "1.200,50"}}, {"date": "31.12.2024"}, {"a": "\\ud800"}]}',
]
QUERIES = ['"net amount" Kündigungsfrist § 622 Abs. 2', "RE-2025/0014 -draft e-mail 1.200,50 Müller's"]
SQL = [
    'WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 9) SELECT * FROM t, "ä b"',
    "SELECT a, sum(b) OVER (ORDER BY c), {'type': [1.5, 1e3]}, x -> x + 1 FROM main.sales s, range(3)",
    "PIVOT sales ON year USING sum(n); -- note\nDELETE FROM sales /* é */",
    "FROM (VALUES (1, DATE '2025-03-14')) v WHERE a IN (SELECT CAST(b AS DECIMAL(9, 2)) FROM unnest([$1]))",
]
PLACEHOLDERS = ["Use {{request}} and {{ item.name }} with {{find.rows[0].a}}.", "$.rows[*].a", "rows.0.a.1"]
METADATA = ["year: 2025\ntags: a, b\ndone: true\nday: 14.03.2025\namount: 1.200,50", 'a: "b"\nc: [1, 2]']
MARKUP = ["# A [1], [2, 3] and [1-2]\n\n`[4]` ![a](b) <i>c</i> [d](e)\n\n```text\n[5]\n```\n[1]: f\n| g |"]
LANGUAGES = ["de-CH,de;q=0.9,en_US;q=0.8,*;q=0.1", "zh-Hant-TW, sr-Latn"]
REQUESTS = [
    "List every line item over 1,200.50 EUR from Nordlicht GmbH in Q1 2025 with quantity and amount",
    "Alle Rechnungen im Ordner „Einkauf/2024“ zwischen 01.03.2024 und 31.12.2024 mit Nummer, Datum und Summe",
    "Liste alle Positionen der letzten 3 Monate, deren Menge mindestens 5 ist, ohne Versand, seit März 2023",
    'All contracts before 2020 or after June 2024 that mention "notice period", last 2 years, over 5 %',
    "only those from 2023 to 2025, and add the column unit price; gleiche sie mit den Bestellungen ab",
    "Match Acme's 2025 invoices in the folder books against the bank statement of March",
]
QUESTIONS = [
    "sum of amount per seller and month in 2025",
    "die 5 größten Beträge pro Quartal",
    "top 3 by quantity",
]
FORMULAS = [
    'if([Day] + 3 months < today(); "overdue"; "open")',
    "round([Net] * 19% - ifempty([Net]; 0) / 3; 2)",
    "end_of_month([Day] + 30 days) - [Day]",
]
TERMS = [
    "drei Monate zum Ende eines Kalenderjahres, erstmals zum 31.12.2026",
    "90 days before the end of the term; renews for successive periods of twelve (12) months",
    "auf unbestimmte Zeit, mindestens 2 Jahre",
]
MT940 = [
    ":20:START\n:25:DE02120300000000202051\n:28C:1/1\n:60F:D251230EUR100,\n:61:2512310102CR1190,00NTRFNONREF\n"
    ":86:166?00GUTSCHRIFT?20SVWZ+Rechnung 4711?32Nordlicht\n:61:260105RD40,5NRTINONREF\n"
    ":86:/NAME/Stadtwerke/REMI/Strom/\n:62F:C260105EUR1130,50\n-"
]
CAMT = [
    '<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.08"><BkToCstmrStmt><Stmt><Bal><Tp>'
    '<CdOrPrtry><Cd>OPBD</Cd></CdOrPrtry></Tp><Amt Ccy="EUR">900.00</Amt><CdtDbtInd>CRDT</CdtDbtInd></Bal>'
    '<Ntry><Amt Ccy="EUR">800.00</Amt><CdtDbtInd>DBIT</CdtDbtInd><BookgDt><Dt>2026-03-02</Dt></BookgDt>'
    "<NtryDtls><TxDtls><RmtInf><Ustrd>Miete</Ustrd></RmtInf></TxDtls></NtryDtls></Ntry>"
    "</Stmt></BkToCstmrStmt></Document>"
]
ROWS = [
    ["Pos", "Description", "Date", "Quantity", "Unit price", "Amount"],
    ["1", "Cable, 2 m", "14.03.2025", "2", "5,00", "10,00 €"],
    ["2", "Adapter", "15.03.2025", "1", "1.200,00", "1.200,00 €"],
    ["3", "Discount 5 %", "16.03.2025", "1", "-60,50", "-60,50 €"],
    ["", "Total", "", "", "", "1.149,50 €"],
]
_HEAD = "Nordlicht GmbH, Hafenweg 1, 20457 Hamburg\n\n# Invoice\n\nInvoice number: R-77\nDate: 14.03.2025\n\n"
_FOOT = "\n\nVAT 19 %: 218,41 €\nTotal due: 1.367,91 EUR\n\n§ 1 Terms\n\n1. Payable within 14 days.\n"
_TABLES = {
    "txt": ["".join(cell.ljust(15) for cell in row) for row in ROWS],
    "md": [f"| {' | '.join(row)} |" for row in [ROWS[0], ["---"] * 6, *ROWS[1:]]],
    "html": ["<table>", *(f'<tr><td colspan="1" rowspan="1">{"<td>".join(row)}' for row in ROWS), "</table>"],
}
DELIMITED = [
    "Sales 2025\n\n" + "\n".join(";".join(row) for row in ROWS),
    "\r\n".join(",".join(f'"{cell}"' for cell in row) for row in ROWS),
    "sep=\t\nid\twhen\tok\n007\t2025-03-14 10:00\ttrue\n8\t3/4/2025\tno\n",
    'Report|\nAs of 31.12.2024|\n\nname|share\n"a\nb"|12,5 %\nc|(3 %)\nSum|9,5 %\n\nkey|value\nx|1\n',
    ",2024,,2025,\nRegion,Q1,Q2,Q1,Q2\nNorth,$1.5,n/a,1e3,-\nRegion,Q1,Q2,Q1,Q2\nSouth,2,3,4,5,6\n",
    "day;at;id;n\n14. März 2025;14.03.2025 10:00:59;DE02;1'200.–\n1-Mar-25;2025-03-14T10:00Z;=A1;12-\n",
]
_TODAY = date(2025, 6, 1)


@dataclass(frozen=True)
class Target:
    parse: Callable[[str], Any]
    examples: list[str]
    refusals: tuple[type[Exception], ...] = ()
    # Slow parsers get fewer inputs.
    share: float = 1.0
    longest: int = 16_000


def _numbers(text: str) -> None:
    find_numbers(text, infer_convention(text))
    for convention in (ENGLISH, GERMAN):
        if (number := parse_number(text, convention)) is not None:
            as_text(number)


def _dates(text: str) -> None:
    for convention in (ENGLISH, GERMAN):
        find_dates(text, convention)
        parse_date(text, convention)


def _cells(text: str) -> None:
    for type in get_args(Type):
        with contextlib.suppress(ValueError):
            canonical(text, type)


def _query(text: str) -> None:
    highlights(read_query(text[:LONGEST_QUERY].replace("\x00", " ")), text)
    count_terms(text, "de")


def _placeholders(text: str) -> None:
    for path in [*(path for _name, path in placeholders_in(text)), text]:
        with contextlib.suppress(NoSuchPath):
            at_path({"rows": [{"a": [1, 2]}]}, path)


@cache
def _plans() -> list[Any]:
    requests = ["List every line item with quantity and amount", "List all invoices", "List every section"]
    return [plan for request in requests if (plan := plan_request(request, today=_TODAY))]


def _request(text: str) -> None:
    with suppress(NotUnderstood):
        wanted_match(text, "de" if len(text) % 2 else "en")
    with suppress(NotUnderstood):
        plan_request(text, today=_TODAY, previous=_plans()[0] if len(text) % 2 else None)


def _formula(text: str) -> None:
    given = [Column(name="Net", type="number"), Column(name="Day", type="date")]
    programs = programs_for([*given, Column(name="Result").model_copy(update={"formula": text or "1"})])
    programs["Result"].run({"Net": Number(Fraction(1999, 100), "EUR"), "Day": _TODAY}.__getitem__)


def _terms(text: str) -> None:
    for parse in (parse_term, parse_renewal, parse_notice):
        with suppress(Unclear):
            parse(text)


def _layout_for(text: str) -> SheetLayout:
    """As an editor might set it, whether it fits or not."""
    chance = random.Random(text)
    types = {name: chance.choice(CHOICES) for name in re.findall(r"\w+", text)[:30]}
    return SheetLayout(chance.choice([None, None, 0, 1, 3, 200]), types)


def _markup(text: str) -> None:
    inert(as_plain(text))
    inert(text)
    citations.checked(text, {1, 2})
    citations.checked_so_far(text, {1, 2})


def _file(suffix: str, text: str, *, dataset: bool = False) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"file.{suffix}")
        path.write_bytes(text.encode())
        if dataset:
            load(str(path), path.name, folder, {"": _layout_for(text)} if len(text) % 3 == 0 else {})
            return
        document = read_file(str(path), path.name)
    cut(document)
    read_document(document, _plans()[len(text) % len(_plans())])


def _layout(text: str) -> None:
    """Sets the text on two sheets, with words that are shifted, tiny or huge, and with stray rules."""
    chance, sheets = random.Random(text), []
    for number in (1, 2):
        tokens = []
        for row, line in enumerate(text.splitlines()):
            left = 40.0
            for word in line.split(" "):
                size, shift = (
                    chance.choice([0.1, 3, 200]) if chance.random() < 0.02 else 10,
                    chance.gauss(0, 1),
                )
                if word.strip():
                    top = 40 + row * 13 + shift
                    right = left + len(word) * size / 2
                    tokens.append(Token(word, left, top, right, top + size, chance.random() < 0.1, number))
                left += len(word) * 5 + 5
        corners = [(chance.uniform(0, 500), chance.uniform(0, 300)) for _ in range(chance.choice([0, 3, 40]))]
        rules = [Rule(x, y, *chance.choice([(x + 400, y), (x, y + 200)])) for x, y in corners]
        sheets.append(Sheet(number, 595, 842, tokens, rules))
    builder = Builder("application/pdf")
    write_sheets(sheets, builder)
    builder.finish()


def _document(suffix: str) -> list[str]:
    return [_HEAD + "\n".join(_TABLES[suffix]) + _FOOT]


TARGETS = {
    "numbers": Target(_numbers, NUMBERS),
    "dates": Target(_dates, DATES),
    "cells": Target(_cells, ["-12.50", "1e30", "true", *DATES[:2]]),
    "filters": Target(parse_filter, FILTERS, (Refusal,)),
    "search": Target(_query, QUERIES, share=0.5),
    "sql": Target(lambda sql: check(sql.replace("\x00", "")), SQL, (Rejected,), share=0.5),
    "placeholders": Target(_placeholders, PLACEHOLDERS),
    "metadata": Target(lambda text: edits.checked(edits.from_lines(text)), METADATA, (Refusal,), 0.5),
    "markup": Target(_markup, MARKUP, share=0.5),
    "languages": Target(browser_formats, LANGUAGES, share=0.1),
    "requests": Target(_request, REQUESTS, share=0.5, longest=1800),
    "questions": Target(lambda text: question_in(text, _plans()[0]), QUESTIONS, longest=1800),
    "formulas": Target(_formula, FORMULAS, (Refusal, NoValue)),
    "terms": Target(_terms, TERMS),
    "mt940": Target(partial(_file, "sta"), MT940, (Unreadable,), share=0.1, longest=10_000),
    "camt": Target(partial(_file, "xml"), CAMT, (Unreadable,), share=0.1, longest=10_000),
    "layout": Target(_layout, _document("txt"), share=0.1, longest=10_000),
    **{
        suffix: Target(partial(_file, suffix), _document(suffix), (Unreadable,), share=0.1, longest=10_000)
        for suffix in _TABLES
    },
    "delimited": Target(partial(_file, "csv"), DELIMITED, (Unreadable,), share=0.1, longest=10_000),
    "datasets": Target(partial(_file, "csv", dataset=True), DELIMITED, (Unreadable, NoTable), 0.1, 500),
}
