"""The stored rows: SQL sorts, filters and sums them as the rules say, and they follow each change."""

from dataclasses import replace
from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given, settings
from hypothesis import strategies as st

from extraction.plan import Column
from extraction.records import Cell, Record
from knowledge.documents import delete_document
from knowledge.models import Document
from knowledge.scope import Scope
from tables.results import edit_actions, readings
from tables.results.access import table_for
from tables.results.changes import changed
from tables.results.current_models import CurrentRow
from tables.results.loader import find_document, find_row
from tables.results.loader import table_of as loaded
from tables.results.locales import formats_of
from tables.results.paging import keys_of, page_of, progress_of
from tables.results.row_values import sort_key
from tables.results.sort_filter import Arrangement
from tables.results.sums import sums_of
from tenants.errors import Refusal
from tests.support.stored_tables import mixed_table, stored_table
from tests.tables.results.tables import (
    AMOUNT,
    ENGLISH,
    GERMAN,
    ITEM,
    document,
    line,
    printed,
    table_of,
)

DAY, PAID = Column(name="Day", type="date"), Column(name="Paid", type="boolean")


def page(findings, formats=GERMAN, offset=0, limit=1000, **query):
    return page_of(findings, Arrangement.from_query(query), formats, offset=offset, limit=limit)


def items(findings, formats=GERMAN, **query):
    return [row.cell(ITEM).value for row in page(findings, formats, **query).rows]


def correct(member, findings, row, column, text):
    edit_actions.correct_cell(
        actor=member, findings=findings, row=row, column=column, text=text, formats=ENGLISH
    )


@settings(derandomize=True, max_examples=300, deadline=None)
@given(*[st.decimals(-(10**15), 10**15, places=4) | st.integers(-20, 20).map(Decimal)] * 2)
def test_keys_are_in_the_order_of_their_numbers(one, other):
    assert (sort_key(one) < sort_key(other), sort_key(one) == sort_key(other)) == (one < other, one == other)


def test_rows_sort_by_their_type_with_empty_ones_last_and_filter_in_the_users_locale(member):
    records = [line("Kühler 10", "-5", Day=printed("2025-02-28")), line("Kühler 9", "90", Paid=printed(True))]
    records += [Record(cells={"Item": printed("Rest 50%_")})]
    dock = line("Dock", "1200", match="uncertain", Day=printed("2025-03-01"))
    files = document("a/10.md", *records), document("a/9.md", dock)
    findings = stored_table(member, table_of(*files, columns=[ITEM, AMOUNT, DAY, PAID]))
    ten, nine, rest = "Kühler 10", "Kühler 9", "Rest 50%_"
    for query, expected in [
        ({"sort": "1"}, [ten, nine, "Dock", rest]),
        ({"sort": "-1"}, ["Dock", nine, ten, rest]),
        ({"sort": "0"}, ["Dock", nine, ten, rest]),
        ({"sort": "-2"}, ["Dock", ten, nine, rest]),
        ({"sort": "file"}, ["Dock", ten, nine, rest]),
        ({"sort": "look"}, ["Dock", ten, nine, rest]),
        ({"sort": "match"}, ["Dock", ten, nine, rest]),
        ({"q": "KUEHLER 90,00"}, [nine]),
        ({"q": "1200"}, ["Dock"]),
        ({"q": "1.200,00 eur"}, ["Dock"]),
        ({"q": "02.2025"}, [ten]),
        ({"q": "%_"}, [rest]),
        ({"q": "'\x00);--"}, []),
        ({"q": "10.md rest"}, [rest]),
        ({"f-0": "90"}, []),
        ({"f-1": "> 89,99"}, [nine, "Dock"]),
        ({"f-1": "< 0"}, [ten]),
        ({"f-1": "-5..1.000"}, [ten, nine]),
        ({"f-2": ">= 01.03.2025"}, ["Dock"]),
        ({"f-3": "yes"}, [nine]),
        ({"f-match": "uncertain"}, ["Dock"]),
        ({"only": "uncertain"}, ["Dock"]),
        ({"f-file": "other"}, []),
        ({"sort": "99", "only": "?", "f-x": "y"}, [ten, nine, rest, "Dock"]),
    ]:
        assert items(findings, **query) == expected, query
    assert items(findings, ENGLISH, q="02/28") == [ten]
    assert items(findings, formats_of("de-CH"), q="1'200.00") == ["Dock"]
    assert [row.cell(ITEM).value for row in page(findings, offset=1, limit=2, sort="1").rows] == [
        nine,
        "Dock",
    ]
    with pytest.raises(Refusal, match="not a number"):
        page(findings, **{"f-1": "> many"})


@pytest.mark.parametrize("seed", range(4))
def test_the_databases_sums_are_those_of_the_same_rows_in_memory(member, seed):
    findings = mixed_table(member, seed)
    rows = loaded(findings).rows
    edit_actions.reject_rows(actor=member, findings=findings, keys=[row.key for row in rows[::7]])
    correct(member, findings, rows[1], AMOUNT, "33.30")
    whole = loaded(findings)
    for query in ({}, {"f-0": "a"}, {"f-1": "> 20"}, {"only": "certain"}, {"f-file": "7"}):
        keys = set(keys_of(findings, Arrangement.from_query(query), GERMAN))
        assert page(findings, **query).sums == sums_of(whole, [row for row in whole.rows if row.key in keys])


def test_a_corrected_value_is_found_sorted_and_summed(member):
    findings = stored_table(member, table_of(document("a.md", line("Cable", "5"), line("Dock", "9"))))
    row = page(findings).rows[0]
    correct(member, findings, row, ITEM, "Zebra wire")
    correct(member, findings, row, AMOUNT, "50")
    assert (items(findings, q="zebra"), items(findings, q="cable")) == (["Zebra wire"], [])
    assert items(findings, sort="1") == ["Dock", "Zebra wire"]
    assert page(findings, **{"f-1": "> 10"}).sums.sums[0].certain == 50


def test_progress_counts_each_state_and_each_count_has_its_filter(member):
    records = [line(name, "1") for name in "abcd"] + [line("e", "1", match="uncertain")]
    findings = stored_table(member, table_of(document("a.md", *records)))
    a, b, c, *_others = keys_of(findings, Arrangement(), GERMAN)
    edit_actions.assign_rows(actor=member, findings=findings, keys=[a, c], assignee=member)
    edit_actions.check_rows(actor=member, findings=findings, keys=[a])
    edit_actions.reject_rows(actor=member, findings=findings, keys=[b])
    expected = {"checked": ["a"], "rejected": ["b"], "open": ["c", "d", "e"], "mine": ["c"], "look": ["e"]}
    assert {kind: items(findings, only=kind) for kind in expected} == expected
    progress = progress_of(findings)
    assert (progress.rows, *(getattr(progress, kind) for kind in expected)) == (5, 1, 1, 3, 1, 1)


def test_a_change_to_a_long_list_loads_no_other_row_and_stores_what_loading_all_would(member, monkeypatch):
    records = [line(f"Item {n}", str(n)).model_copy(update={"start": 10 * n}) for n in range(2100)]
    findings = stored_table(member, table_of(document("a.md", *records)))
    rows, who = page(findings, limit=5).rows, {"actor": member, "findings": findings}
    # The first edit of a document notes hashes of all its rows.
    edit_actions.check_rows(**who, keys=[rows[0].key, rows[1].key])
    parse, parsed = Record.model_validate_json, []
    with monkeypatch.context() as patch:
        patch.setattr(readings.Record, "model_validate_json", lambda data: parsed.append(1) or parse(data))
        correct(member, findings, rows[1], AMOUNT, "77")
        edit_actions.reject_rows(**who, keys=[rows[2].key, rows[3].key])
        edit_actions.undo(**who, edit_id=find_row(findings, rows[3].document.entry_id, "3").rejected.id)
        cells = {"Item": Cell(value="Fee"), "Amount": Cell(value="4", currency="EUR")}
        added = edit_actions.add_row(
            **who, document=find_document(findings, rows[0].document.entry_id), cells=cells
        )
        edit_actions.check_rows(**who, keys=[f"{rows[0].document.entry_id}-e{added.pk}"])
    assert 0 < len(parsed) < 300

    def stored():
        return [{**row, "id": 0} for row in CurrentRow.objects.order_by("position").values()]

    one_by_one = stored()
    changed(table_for(findings))
    assert one_by_one == stored()
    assert page(findings, limit=0).sums.sums[0].certain == sum(range(2100)) + 76 - 2 + 4


def test_the_number_of_queries_for_a_page_does_not_grow_with_its_documents(member):
    def queries(count):
        files = [document(f"{n}.md", line("x", "1"), seller="Acme", number="1") for n in range(count)]
        findings = stored_table(member, table_of(*files))
        with CaptureQueriesContext(connection) as made:
            assert page(findings).total == count
        return len(made)

    assert queries(2) == queries(12)


def test_edits_made_in_an_identical_file_show_only_to_its_readers_and_go_with_it(member):
    findings = stored_table(
        member, table_of(*(document(p, line("x", "5"), content=7) for p in ("a.md", "b.md")))
    )
    correct(member, findings, page(findings).rows[0], ITEM, "Zebra")
    assert items(findings) == ["Zebra", "Zebra"]
    first = Document.objects.get(path="a.md")
    narrow = replace(findings, scope=Scope.for_member(member).without([first.pk]))
    assert (items(narrow), items(narrow, q="zebra")) == (["x"], [])
    assert (page(narrow).rows[0].document.copy_of, page(narrow).sums.sums[0].certain) == (None, 5)
    delete_document(actor=member, document=first)
    assert not CurrentRow.objects.filter(words__contains="zebra").exists()
    assert items(findings) == ["x"]


def test_a_row_knows_the_files_that_it_repeats_although_they_are_not_on_its_page(member):
    same = {"seller": "Acme", "number": "R-1"}
    files = [document(path, line("x", "5"), content=7, **same) for path in ("a.md", "b.md")]
    findings = stored_table(member, table_of(*files, document("c.md", line("y", "6"), **same)))
    (copy,), (namesake,) = (page(findings, offset=offset, limit=1).rows for offset in (1, 2))
    assert copy.document.copy_of.path == "a.md"
    for row in (namesake, find_row(findings, namesake.document.entry_id, "0")):
        assert row.document.namesakes == ["a.md"]


def test_a_saved_ranking_follows_corrections_and_ranks_each_currency(member):
    records = [line("a", "5"), line("b", "9"), line("c", "7"), line("d", "1", "USD"), line("e", None)]
    files = [document(path, *records, content=7) for path in ("a.md", "b.md")]
    findings = stored_table(member, table_of(*files), rank={"column": "Amount", "count": 2})
    assert items(findings) == ["b", "c", "d"]
    correct(member, findings, page(findings).rows[0], AMOUNT, "2")
    shown = page(findings)
    assert [row.cell(ITEM).value for row in shown.rows] == ["c", "a", "d"]
    assert ([each.certain for each in shown.sums.sums], shown.progress.rows, len(shown.remarks)) == (
        [12, 1],
        3,
        2,
    )
