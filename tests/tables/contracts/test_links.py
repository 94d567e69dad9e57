"""Which documents are amendments, and which contract each one cites. No model is needed for that."""

import pytest
from django.db import connection

from extraction.plan import Column, Plan
from knowledge.documents import delete_document
from knowledge.models import MAY_AMEND, ParsedForm, Role
from knowledge.sharing import grant, restrict
from tables.following.creation import create_table
from tables.results.links import link
from tables.sharing import share
from tests.support.factories import document_at, drain, make_collection, make_member
from tests.support.following import check_all, findings, made, rows, upload
from tests.support.web import signed_in

PARTIES = "zwischen der Datenwerk Süd GmbH und der Bäckerei Roth OHG"
FILES = {
    "service": f"IT-Servicevertrag\nVertragsnummer: 4471/22\n\n{PARTIES} vom 02.05.2022\n\n"
    "9. Ein Nachtrag bedarf der Schriftform.",
    "hosting": f"Hostingvertrag\n\n{PARTIES} vom 11.10.2023",
    "other": "Hostingvertrag\n\nzwischen der Wolke AG und der Bäckerei Roth OHG vom 11.10.2023",
    "service-1": "Datenwerk Süd GmbH\n\nErgänzung zum IT-Servicevertrag 4471/22\n\nDer Preis steigt.",
    "service-2": f"2. Nachtrag zum Vertrag vom 2. Mai 2022\n\n{PARTIES}",
    "hosting-1": f"Zweiter Nachtrag zum Hostingvertrag\n\n{PARTIES}",
    "hosting-2": f"Sehr geehrte Frau Roth,\n\nwie besprochen wird der am 11.10.2023 {PARTIES} geschlossene "
    "Hostingvertrag vom 11.10.2023 zum nächsten Monat wie folgt geändert: Der Preis steigt.",
    "unsure": "Nachtrag zum Hostingvertrag vom 11.10.2023\n\nDer Preis steigt.",
    "unknown": f"Nachtrag zum Hostingvertrag vom 01.02.2019\n\n{PARTIES}",
}


def test_an_amendment_is_linked_only_to_the_one_contract_that_it_cites(member):
    collection = make_collection(member, {f"{name}.txt": text for name, text in FILES.items()})
    table = made(member, collection, Plan(unit="document", record="Vertrag", columns=[Column(name="Titel")]))
    found = {
        row.document.path[:-4]: sorted(one.path[:-4] for one in row.amendments) for row in rows(member, table)
    }
    assert found == {
        "service": ["service-1", "service-2"],
        "hosting": ["hosting-1", "hosting-2"],
        "other": [],
        "unsure": [],
        "unknown": [],
    }


CONTRACTS = {f"contracts/{name}.txt": FILES[name] for name in ("service", "hosting", "other")}
PLAN = Plan(unit="document", record="Vertrag", columns=[Column(name="Titel")])
LETTER = (
    "Datenwerk Süd GmbH\n\nSehr geehrte Frau Roth,\n\nzu Ihrem Vertrag Nr. 4471/22 bestätigen wir, dass die "
    "Kündigungsfrist ab Januar sechs Monate beträgt."
)


def unsure(member, table):
    return {row.document.name[:-4] for row in rows(member, table) if row.uncertain}


def of_the_folder(member, files):
    collection = make_collection(member, CONTRACTS | files)
    folder = document_at(collection, "contracts/service.txt").folder
    table = create_table(actor=member, title="Verträge", plan=PLAN, collections=[], folders=[folder])
    drain()
    return collection, table


@pytest.mark.parametrize("folder", ["contracts", "mail"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (LETTER, {"service"}),
        (FILES["unsure"], {"hosting", "other"}),
        (FILES["unknown"], {"hosting"}),
        (f"Guten Tag,\n\nhiermit kündigen wir den Hostingvertrag vom 11.10.2023 {PARTIES}.", {"hosting"}),
        (f"Wartungsvertrag\n\n{PARTIES} vom 11.10.2023\n\nÄnderungen bedürfen der Schriftform.", set()),
        (LETTER.replace("4471", "9000"), set()),
        (f"Rechnung 17\n\n{LETTER}\n\nGesamtbetrag 119,00 EUR", set()),
    ],
    ids=["letter", "two fit", "wrong date", "notice", "another contract", "another number", "invoice"],
)
def test_a_contract_is_unsure_while_a_document_names_it_and_is_not_linked(member, folder, text, expected):
    _collection, table = of_the_folder(member, {f"{folder}/new.txt": text})
    assert unsure(member, table) == expected


def test_a_contract_that_speaks_of_another_makes_that_one_unsure(member):
    text = f"Vereinbarung\n\n{PARTIES} vom 03.03.2025\n\n"
    text += "Für den Hostingvertrag vom 11.10.2023 gilt ein Jahr Frist."
    _collection, table = of_the_folder(member, {"contracts/new.txt": text})
    assert unsure(member, table) == {"hosting"}


def test_contracts_of_one_form_do_not_name_each_other(member):
    form = "Arbeitsvertrag\n\nDieser Vertrag vom 01.02.2024 gilt zwischen der Roth OHG und {} ab 01.03.2024."
    _collection, table = of_the_folder(member, {f"contracts/{name}.txt": form.format(name) for name in "ABC"})
    assert unsure(member, table) == set()


def test_the_reason_names_the_document_and_a_link_ends_the_doubt(member):
    _collection, table = of_the_folder(member, {"contracts/letter.txt": LETTER})
    found = {row.document.name: row for row in rows(member, table)}
    contract, letter = found["service.txt"].document, found["letter.txt"].document
    assert (contract.check, contract.notes[-1]) == ("review", "It is named in: contracts/letter.txt.")
    page = signed_in(member).get(f"/tables/{table.pk}/documents/")
    assert "It is named in: contracts/letter.txt." in page.content.decode()

    keys = {"amendment": f"{letter.entry_id}.0", "contract": f"{contract.entry_id}.0"}
    link(actor=member, findings=findings(member, table), **keys)
    assert unsure(member, table) == set()


def test_an_amendment_elsewhere_reopens_the_row_only_for_those_who_may_read_it(member):
    collection, table = of_the_folder(member, {})
    other = make_member(member.tenant)
    grant(actor=member, target=collection, holder=other, role=Role.READER)
    share(actor=member, table=table, holder=other, role="reader")
    check_all(member, table)

    upload(collection, {"mail/new.txt": FILES["service-1"]})
    drain()
    restrict(actor=member, target=document_at(collection, "mail/new.txt"))
    assert (unsure(member, table), unsure(other, table)) == ({"service"}, set())
    assert {row.state for row in rows(other, table)} == {"checked"}
    assert not any(row.document.notes for row in rows(other, table))

    check_all(member, table)
    assert {row.state for row in rows(member, table)} == {"checked"}
    delete_document(actor=member, document=document_at(collection, "mail/new.txt"))
    assert not any(row.named_by or row.document.notes for row in rows(member, table))


def test_amendments_elsewhere_are_found_without_reading_every_text(member):
    make_collection(member, CONTRACTS)
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL enable_seqscan = off")
    plan = ParsedForm.objects.filter(MAY_AMEND).values("content_id").explain()
    assert "may_amend" in plan
    assert "folded_text" not in plan
