"""The quarter's contracts, with a model that gives each one's terms and sees one document at a time."""

from datetime import UTC, datetime

import pytest
from django.utils import timezone

from tables.columns.templates import template_with_id
from tests.support.factories import make_collection
from tests.support.following import made
from tests.support.reading_model import ScriptedReader, lines_of, worked_out
from tests.support.with_model import model  # noqa: F401
from tests.tables.columns.test_templates import QUARTER

AMENDMENT, NIMBUS = "later/Nimbus_Amendment_1_2025.pdf", "Nimbus_MSA_2023.pdf"
# For each key, the values with the words that they rest on. A document gets those that it prints.
READ = {
    "title": {name: name for name in ("Gewerbemietvertrag", "Software Licence Agreement", "Amendment No. 1")},
    "start_of_term": {
        "01.08.2017": "2017-08-01",
        "1 April 2023": "2023-04-01",
        "from 1 March 2024": "2024-03-01",
    },
    "term": {
        "endet am 31.07.2027": "until 31 July 2027",
        "term of three years": "3 years",
        "auf unbestimmte Zeit": "indefinite",
        "extended by two years": "2 years",
        "term is twelve months": "12 months",
    },
    "renewal": {"jeweils fünf Jahre": "5 years each time", "periods of twelve months": "12 months each time"},
    "notice_period": {
        "sechs Monate vor Ablauf": "6 months before the end of the term",
        "at least three months": "3 months before the end of the term",
        "drei Monaten zum Quartalsende": "3 months to the end of a quarter",
        "notice 45 days": "45 days before the end of the term",
        "period is now two months": "2 months",
    },
    "liability": {"limited to EUR 250,000": "EUR 250,000"},
    "change_of_control": {"50% of the voting rights": "yes"},
    "amendment_takes_effect": {"effect from 1 March 2027": "2027-03-01"},
    "amendment_replacements": {
        "In Section 2": "2 | three months | six months",
        "In Section 4": "4 | EUR 250,000 | EUR 1,000,000",
        "Section 4 is deleted": "4 | |",
        "In Section 9": "9 | twelve months | two years",
        "Everywhere": " | twelve months | two years",
    },
}


def reader(request):
    text = " ".join(line.text for line in lines_of(request))

    def answer(values):
        found = {words: value for words, value in values.items() if words in text}
        return lambda lines: worked_out("", *found) | {"values": list(found.values())} if found else None

    return ScriptedReader(fields={key: answer(values) for key, values in READ.items()})(request)


@pytest.fixture
def on_day(monkeypatch):
    real = timezone.localdate

    def set_day(text):
        moment = datetime.fromisoformat(text).replace(hour=12, tzinfo=UTC)
        monkeypatch.setattr(timezone, "localdate", lambda value=None, timezone=None: real(value or moment))

    set_day("2027-01-02")
    return set_day


@pytest.fixture
def collection(member, model, on_day):  # noqa: F811
    model.respond = reader
    files = {path.name: path.read_bytes() for path in QUARTER.glob("contracts/*")}
    files[AMENDMENT] = files.pop(AMENDMENT.partition("/")[2])
    return make_collection(member, files)


@pytest.fixture
def table(member, collection):
    return made(member, collection, template_with_id("contract-review").plan)
