from datetime import date
from hashlib import sha256

import pytest

from extraction.models import Row
from knowledge.documents import delete_document
from knowledge.models import Role
from knowledge.sharing import grant, restrict
from tables.saving import delete_table
from tests.guards.traces import files_holding, tables_holding
from tests.support.asking import invoice
from tests.support.factories import document_at, drain, make_member
from tests.support.following import upload
from tests.support.web import signed_in
from tests.tables.signing.conftest import LAMP


def descriptions(listing):
    return [row["cells"]["Description"]["value"] for row in listing["rows"]]


def is_withheld(listing):
    return any("Rows are withheld" in remark for remark in listing["remarks"])


def colleague_of(member, table, collection, role):
    colleague = make_member(member.tenant)
    grant(actor=None, target=collection, holder=colleague, role=Role.READER)
    table.grants.create(member=colleague, role=role)
    return colleague


def test_a_version_is_the_table_as_it_was_whatever_happens_later(member, collection, signing, api):
    signing.post("columns/", name="Double", formula="Amount * 2")
    signing.edit("correct", "Cable", column="Amount", value="12.50")
    signing.edit("confirm", "Cable")
    signing.edit("reject", "Desk", reason="Private")
    current, signed = signing.get("rows/"), signing.sign()
    assert [signed[key] for key in ("version", "by", "checked", "rejected", "unchecked")] == [
        *(1, member.user.email, 1, 1, 1)
    ]
    assert signed["documents"][1] == {"path": "b.md", "sha256": sha256(LAMP.encode()).hexdigest()}
    frozen = signing.get("rows/?version=1")
    assert frozen | {"remarks": current["remarks"]} == current
    assert frozen["rows"][0]["cells"]["Double"]["value"] == "25.00"

    signing.edit("correct", "Cable", column="Amount", value="99")
    api("delete", f"{signing.url}columns/Double/", 204)
    api("patch", f"{signing.url}columns/Amount/", name="Net")
    upload(collection, {"b.md": invoice("Sofa"), "c.md": invoice("Chair")})
    drain()
    assert descriptions(signing.get("rows/")) == ["Cable", "Sofa", "Chair"]
    assert signing.get("rows/?version=1") == frozen
    assert signing.get("versions/1/") == signed
    assert descriptions(signing.get("rows/?version=1&page_size=1&page=3")) == ["Lamp"]
    assert signing.sign()["version"] == 2
    assert [each["version"] for each in signing.get("versions/")["results"]] == [2, 1]


def test_a_formula_that_depends_on_the_day_keeps_its_signed_value(signing, monkeypatch):
    signing.post("columns/", name="Day", formula="TODAY()")
    signing.sign()
    frozen = signing.get("rows/?version=1")
    monkeypatch.setattr("django.utils.timezone.localdate", lambda **_: date(2040, 1, 1))
    assert signing.get("rows/")["rows"][0]["cells"]["Day"]["value"] == "2040-01-01"
    assert signing.get("rows/?version=1") == frozen


@pytest.mark.parametrize(("query", "status"), [("2", 404), ("0", 400), ("x", 400), ("9" * 30, 400)])
def test_an_unknown_version_is_never_answered_with_the_current_rows(signing, query, status):
    signing.sign()
    signing.get(f"rows/?version={query}", status)


@pytest.mark.parametrize("change", ["edit", "right", "deletion"])
def test_nothing_is_signed_that_has_changed_since_it_was_seen(collection, signing, change):
    stamp = signing.get("sign-off/")["stamp"]
    if change == "edit":
        signing.edit("confirm", "Lamp")
    elif change == "right":
        restrict(actor=None, target=document_at(collection, "b.md"))
    else:
        delete_document(actor=None, document=document_at(collection, "b.md"))
    assert "has changed" in str(signing.sign(status=409, stamp=stamp))
    assert signing.sign(stamp=signing.get("sign-off/")["stamp"])["version"] == 1


def test_nor_from_a_page_that_has_missed_a_change(member, table, signing):
    table.refresh_from_db()
    signing.edit("confirm", "Lamp")
    given = {"stamp": signing.get("sign-off/")["stamp"], "revision": table.revision}
    assert "has changed" in signed_in(member).post(f"/tables/{table.pk}/versions/", given).text
    assert not table.versions.exists()


def test_the_signer_and_the_version_are_told_that_documents_wait(member, table, collection, signing):
    upload(collection, {"c.md": invoice("Chair")})
    assert "1 document still waits" in signed_in(member).get(f"/tables/{table.pk}/versions/").text
    assert signing.sign()["documents_waited"]
    assert "still waiting" in " ".join(signing.get("rows/?version=1")["remarks"])


def test_the_signer_is_told_that_a_document_could_not_be_read(member, table, collection):
    address = f"/tables/{table.pk}/versions/"
    assert "could not be read" not in signed_in(member).get(address).text
    upload(collection, {"c.pdf": "%PDF-1.7 and nothing more"})
    drain()
    assert "1 document could not be read" in signed_in(member).get(address).text


def test_each_signs_and_sees_only_what_they_may_read(member, table, collection, signing):
    colleague = colleague_of(member, table, collection, "editor")
    restrict(actor=member, target=document_at(collection, "b.md"))
    signing.sign(by=colleague)
    theirs = signing.get("rows/?version=1")
    assert (descriptions(theirs), is_withheld(theirs)) == (["Cable", "Desk"], False)
    assert signing.sign()["rows"] == 3
    seen = signing.get("rows/?version=2", by=colleague)
    assert (descriptions(seen), is_withheld(seen), seen["sums"]) == (["Cable", "Desk"], True, theirs["sums"])
    assert signing.get("versions/2/", by=colleague)["rows"] == 2
    assert signing.get("versions/1/changes/?to=2", by=colleague)["count"] == 0
    assert signing.get("versions/1/changes/?to=2")["added"] == 1


def test_an_identical_file_counts_once_for_each_viewer(member, table, collection, signing):
    upload(collection, {"c.md": LAMP})
    drain()
    sums = signing.get("rows/")["sums"]
    signing.sign()
    assert signing.get("rows/?version=1")["sums"] == sums
    restrict(actor=None, target=document_at(collection, "b.md"))
    seen = signing.get("rows/?version=1")
    assert (seen["sums"], "b.md" in str(seen)) == (sums, False)


def test_edits_made_in_an_identical_file_need_that_file(collection, signing):
    upload(collection, {"c.md": LAMP})
    drain()
    signing.edit("confirm", "Lamp", reason="wombatpeak")
    signing.sign()
    assert str(signing.get("rows/?version=1")).count("wombatpeak") == 2
    restrict(actor=None, target=document_at(collection, "b.md"))
    assert descriptions(signing.get("rows/?version=1")) == ["Cable", "Desk"]
    assert signing.get("versions/1/changes/")["count"] == 0
    delete_document(actor=None, document=document_at(collection, "b.md"))
    assert tables_holding("wombatpeak") == []


@pytest.mark.parametrize("deleted", ["document", "table"])
def test_a_replaced_file_is_kept_until_its_document_or_table_is_deleted(
    member, table, collection, signing, deleted, django_capture_on_commit_callbacks
):
    marked = invoice("wombatpeak")
    with django_capture_on_commit_callbacks(execute=True):
        upload(collection, {"c.md": marked})
        drain()
        signing.edit("comment", "wombatpeak", column="Amount", text="wombatpeak is dear")
        signing.sign()
        signing.sign()
        upload(collection, {"c.md": invoice("Sofa")})
        drain()
    assert signing.zip("?version=1").read("sources/3-c.md").decode() == marked
    with django_capture_on_commit_callbacks(execute=True):
        if deleted == "table":
            delete_table(actor=member, table=table)
        else:
            delete_document(actor=member, document=document_at(collection, "c.md"))
    assert (tables_holding("wombatpeak"), files_holding("wombatpeak", member.tenant)) == ([], [])
    assert files_holding("Lamp", member.tenant)
    if deleted == "document":
        assert is_withheld(signing.get("rows/?version=1"))


def _changes(found):
    return [
        (each["change"], (each["new"] or each["old"])["cells"]["Description"]["value"], each["cells"])
        for each in found["results"]
    ]


def test_a_comparison_names_added_removed_and_changed_rows(collection, signing, api):
    upload(collection, {"c.md": invoice("Pen", "Ink", "Pad")})
    drain()
    signing.post("columns/", name="Double", formula="Amount * 2")
    signing.sign()
    assert signing.get("versions/1/changes/")["count"] == 0
    signing.edit("correct", "Cable", column="Amount", value="12.50")
    signing.edit("correct", "Desk", column="Description", value="DESK")
    signing.edit("confirm", "Lamp")
    upload(collection, {"c.md": invoice("Glue", "Pen", "Pad"), "d.md": invoice("Chair")})
    drain()
    api("patch", f"{signing.url}columns/Double/", name="Twice")
    signing.post("columns/", name="Triple", formula="Amount * 3")
    found = signing.get("versions/1/changes/")
    amounts = [("Amount", "10.00", "12.50"), ("Twice", "20.00", "25.00")]
    assert _changes(found) == [
        ("changed", "Cable", [dict(zip(("column", "old", "new"), each, strict=True)) for each in amounts]),
        ("changed", "DESK", [{"column": "Description", "old": "Desk", "new": "DESK"}]),
        ("changed", "Lamp", []),
        ("removed", "Ink", []),
        ("added", "Glue", []),
        ("added", "Chair", []),
    ]
    assert (found["added_columns"], found["renamed_columns"]) == (["Triple"], {"Double": "Twice"})
    assert found["replaced_files"] == ["c.md"]
    signing.sign()
    assert signing.get("versions/1/changes/?to=2") == found


def test_a_comparison_sees_each_kind_of_change_within_one_reading(table, signing, monkeypatch):
    signing.post("columns/", name="Day", formula="TODAY()")
    signing.sign()
    signing.edit("correct", "Desk", column="Description", value="DESK")
    signing.edit("comment", "Cable", column="Amount", text="Why?")
    lamp = Row.objects.get(entry__extraction=table.extraction, entry__document__path="b.md")
    lamp.record_data["cells"]["Description"]["value"] = "LAMP"
    lamp.save()

    def changed():
        found = _changes(signing.get("versions/1/changes/"))
        return [(line, [cell["column"] for cell in cells]) for _kind, line, cells in found]

    assert changed() == [("DESK", ["Description"]), ("LAMP", ["Description"])]
    monkeypatch.setattr("django.utils.timezone.localdate", lambda **_: date(2040, 1, 1))
    assert changed()[0] == ("Cable", ["Day"])
