import json
import operator
import random
from datetime import date
from decimal import Decimal
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from knowledge.documents import put_document
from knowledge.metadata.comparable import comparable
from knowledge.metadata.edits import set_user_metadata
from knowledge.metadata.filters import matching
from knowledge.metadata.grammar import parse_filter
from knowledge.metadata.models import DocumentValue
from knowledge.metadata.values import metadata_of, set_source_metadata
from knowledge.scope import Scope
from tenants.errors import Refusal
from tests.support.factories import as_files, make_collection, make_member

# What a value means, and ways to write it.
SPELLINGS = {
    Decimal(9): [9, "9", "09", 9.0],
    Decimal(10): [10, "10,00 €"],
    Decimal("1200.5"): [1200.5, "1.200,50", "1,200.50", "EUR 1 200,50"],
    Decimal(1200): ["1.200", "1,200", 1200],
    Decimal(-3): [-3, "-3,0"],
    date(2024, 12, 31): ["2024-12-31", "31.12.2024", "December 31, 2024"],
    date(2025, 3, 4): ["4.3.2025", "4. März 2025", "04/03/2025", "04.03.25"],
    "mueller": ["Müller", "MUELLER", "Mu\u0308ller"],
    "acme": ["Acme", " acme "],
    "100%_'x": ["100%_'x"],
}
MEANING = {(type(one), one): meaning for meaning, ways in SPELLINGS.items() for one in ways}
VALUES = [one for _, one in MEANING]
OPERATORS = {
    "$eq": operator.eq,
    "$gt": operator.gt,
    "$gte": operator.ge,
    "$lt": operator.lt,
    "$lte": operator.le,
}


def compares(stored, name, given):
    if name == "$ne":
        return not compares(stored, "$eq", given)
    if given is None:
        return not stored
    wanted, meanings = MEANING[type(given), given], [MEANING[type(one), one] for one in stored]
    return any(type(one) is type(wanted) and OPERATORS[name](one, wanted) for one in meanings)


def holds(filter, values):
    def part(name, given):
        if name in ("$and", "$or"):
            return (all if name == "$and" else any)(holds(one, values) for one in given)
        if name == "$not":
            return not holds(given, values)
        comparisons = given if isinstance(given, dict) else {"$eq": given}
        return all(compares(values.get(name, []), *pair) for pair in comparisons.items())

    return all(part(*pair) for pair in filter.items())


def any_filter(dice, depth=0):
    name = dice.choice(["a", "b", "c", *(["$and", "$or", "$not", "$or"] if depth < 2 else [])])
    if name == "$not":
        given = any_filter(dice, depth + 1)
    elif name.startswith("$"):
        given = [any_filter(dice, depth + 1) for _ in range(dice.randint(1, 3))]
    elif dice.random() < 0.3:
        given = dice.choice([*VALUES, None, None, None])
    else:
        given = {one: dice.choice(VALUES) for one in dice.sample([*OPERATORS, "$ne"], dice.choice([1, 1, 2]))}
    return {name: given} | (any_filter(dice, 2) if dice.random() < 0.2 else {})


def documents_with(member, metadata):
    collection = make_collection(member, name="papers")
    for path, opener in as_files(dict.fromkeys(metadata, "Some text.")):
        document = put_document(actor=None, collection=collection, path=path, opener=opener)
        set_user_metadata(actor=None, document=document, values=metadata[path])
    return Scope.for_system(collection).documents()


def paths(documents, filter):
    return sorted(matching(documents, filter).values_list("path", flat=True))


def test_filters_agree_with_a_plain_evaluator(member):
    dice = random.Random(5)

    def any_values():
        return {key: dice.sample(VALUES, dice.choice([1, 1, 3])) for key in "abc" if dice.random() < 0.6}

    own = {f"{number:02}.txt": any_values() for number in range(12)}
    documents, merged, sizes = documents_with(member, own), {}, set()
    for document in documents.order_by("path"):
        set_source_metadata(document=document, values=(synced := any_values()))
        merged[document.path] = synced | own[document.path]
    for _ in range(100):
        filter = any_filter(dice)
        expected = [path for path, values in merged.items() if holds(filter, values)]
        assert paths(documents, dice.choice([filter, json.dumps(filter)])) == expected, filter
        sizes.add(len(expected))
    assert len(sizes) > 8


def test_facts_years_months_and_times_are_compared_as_people_mean_them(member):
    early, late, bare = "2024/a.PDF", "2025/q1/Bü.tar.txt", "README"
    documents = documents_with(
        member,
        {
            early: {"due": "2024-12-31T23:30:00+01:00", "Paid": True},
            late: {"due": "01.03.2025", "Paid": False},
            bare: {"due": "soon"},
        },
    )
    for filter, expected in [
        (" ", [early, late, bare]),
        ({"type": ".Pdf"}, [early]),
        ({"type": {"$ne": "pdf"}, "collection": "papers"}, [late, bare]),
        ({"name": "Bu\u0308.tar.txt", "folder": "2025/q1/"}, [late]),
        ({"folder": "2025"}, [late]),
        ({"$or": [{"folder": name} for name in ("202", "2025/q", "2024")]}, [early]),
        ({"folder": {"$ne": "2025"}}, [early, bare]),
        ({"folder": ""}, [bare]),
        ({"path": {"$gte": "2025"}, "size": {"$gt": "9,5", "$lt": 10.5}}, [late, bare]),
        ({"$or": [{"name": None}, {"size": 10.5}, {"name": "\x00\ud800"}]}, []),
        ({"due": 2024}, [early]),
        ({"due": {"$gt": "2024"}}, [late]),
        ({"due": {"$lte": "02/2025"}}, [early]),
        ({"due": "2025-03"}, [late]),
        ({"due": "31.12.2024"}, [early]),
        ({"due": {"$gt": "2024-12-31T22:45Z"}}, [late]),
        ({"due": {"$not": {"$gt": "31.12.2024, 22:15 Uhr"}}}, [bare]),
        ({"due": {"$lt": "2025-01-02T00:00+23:00"}}, [early]),
        ({"due": {"$gt": 5e-324}}, []),
        ({"paid": False}, [late]),
        ({"$not": [{"paid": "True"}, {"paid": None}]}, [late]),
    ]:
        assert paths(documents, filter) == expected, filter
    for document in documents:
        assert paths(documents, metadata_of([document.pk])[document.pk]) == [document.path]


AMOUNTS = {
    "euro.txt": {"amount": "1.200,00 €"},
    "dollar.txt": {"amount": ["$1,200", "(500)"]},
    "big.txt": {"amount": "1,5 Mio. EUR"},
    "bare.txt": {"amount": 1200},
    "franc.txt": {"amount": 1200, "Währung": "CHF"},
}


def check_amounts(documents):
    for wanted, expected in [
        ("1200 EUR", "bare euro"),
        ({"$gt": "1 TEUR"}, "bare big euro"),
        ({"$gte": "CHF 1200"}, "bare franc"),
        ({"$ne": "$1200"}, "big euro franc"),
        (1200, "bare dollar euro franc"),
        ({"$lt": 0}, "dollar"),
    ]:
        for filter in ({"amount": wanted}, {"$or": [{"amount": wanted}, {"amount": 7}]}):
            assert paths(documents, filter) == [f"{name}.txt" for name in expected.split()], filter


def test_an_amount_matches_only_in_its_own_currency(member):
    check_amounts(documents_with(member, AMOUNTS))


def test_amounts_that_were_stored_without_a_currency_get_theirs(member):
    documents = documents_with(member, AMOUNTS)
    DocumentValue.objects.update(currency="")
    DocumentValue.objects.filter(text__in=["(500)", "1,5 mio. eur"]).update(number=None)
    migration = import_module("knowledge.metadata.migrations.0002_currency")
    migration.read_amounts_again(apps, SimpleNamespace(connection=connection))
    check_amounts(documents)


@pytest.mark.parametrize("filter", [{"amuont": 5}, {"amuont": None}, {"$or": [{"amuont": {"$ne": 5}}]}])
def test_an_unknown_key_is_refused_with_the_known_ones(member, filter):
    with pytest.raises(Refusal, match=r"at filter\S*amuont.*“amuont”. Keys include: amount, "):
        paths(documents_with(member, AMOUNTS), filter)


def test_a_key_is_known_from_all_that_the_reader_may_read_and_nothing_else(member):
    one = documents_with(member, AMOUNTS).filter(path="euro.txt")
    assert not matching(one, {"währung": "CHF"}, member)
    stranger = make_member(member.tenant)
    for path, opener in as_files({"own.txt": "Text."}):
        put_document(actor=None, collection=make_collection(stranger, name="own"), path=path, opener=opener)
    with pytest.raises(Refusal, match="“waehrung”") as refusal:
        matching(Scope.for_member(stranger).documents(), {"währung": "CHF"}, stranger)
    assert "amount" not in str(refusal.value)


@pytest.mark.parametrize(
    "text", ["12a", "RE-2025-0042", "2025-0042", "3 Monate", "1.2.3", "am 4.3.2025", "1, 2"]
)
def test_a_text_with_digits_stays_a_text(text):
    assert (comparable(text).number, comparable(text).day) == (None, None)


@pytest.mark.parametrize(
    ("filter", "message"),
    [
        ({"$and": [{"a": 1}, {"b": {"$gtt": 2}}]}, "at filter.$and[1].b.$gtt: Expected one of $eq"),
        ({"$or": {"a": 1}}, "at filter.$or: Expected a list"),
        ({"$or": []}, "at filter.$or: Expected a list"),
        ({"$not": {}}, "at filter.$not: Expected an object"),
        ({"$xor": []}, "at filter.$xor: Expected a key"),
        ({"$gt": 3}, "at filter.$gt: A comparison belongs under its key"),
        ({"a": [1, 2]}, "at filter.a: For one of several values, use $or"),
        ({"a": {"$in": [1]}}, "use $or"),
        ({"a": {"$lt": None}}, "at filter.a.$lt: Only numbers"),
        ({"a": {"$gte": "31.02.2025"}}, "“31.02.2025” is no date"),
        ({"pages": "many"}, "at filter.pages: “many” is no number"),
        ('{"a": NaN}', "at filter.a: Expected a number"),
        ('{"a": 1, "a": 2}', "occurs twice"),
        ("{a: 1}", "no valid JSON at character 2"),
        ([1], "at filter: Expected an object"),
        ({"$or": [{"a": 1}] * 101}, "at filter.$or[100].a: A filter may have at most 100"),
        pytest.param('{"$not":' * 10 + '{"a":1}' + "}" * 10, "at most 10 deep", id="deep"),
        pytest.param("[" * 40_000, "at most 10 deep", id="very deep"),
        pytest.param('{"a":' + "1" * 5000 + "}", "Expected a number", id="long number"),
    ],
)
def test_a_wrong_filter_is_told_where(filter, message):
    with pytest.raises(Refusal) as refusal:
        parse_filter(filter)
    assert message in str(refusal.value)
