import io
from hashlib import sha256
from urllib.parse import unquote

import pytest
from openpyxl import load_workbook

from tables.signing.hand_over import source_name
from tenants.models import AuditEntry
from tests.support.asking import invoice
from tests.support.factories import drain
from tests.support.following import upload
from tests.tables.signing.conftest import LAMP


def workbook(archive, name):
    return load_workbook(io.BytesIO(archive.read(name)))


def lines(sheet):
    return list(sheet.iter_rows(min_row=2, values_only=True))


def test_each_row_links_to_its_own_file_in_the_zip(collection, signing):
    upload(collection, {"x/A.md": invoice("Chair"), "y/Müller #1 100%.md": invoice("Sofa")})
    drain()
    archive = signing.zip()
    assert archive.testzip() is None
    rows = list(workbook(archive, "table.xlsx")["Rows"].iter_rows(min_row=2))
    assert [row[0].value for row in rows] == ["Cable", "Desk", "Lamp", "Chair", "Sofa"]
    for row in rows:
        (link,) = (cell.hyperlink.target for cell in row if cell.hyperlink)
        assert row[0].value in archive.read(unquote(link)).decode()
    hashes = [line.split("  ") for line in archive.read("SHA256SUMS").decode().splitlines()]
    assert [sha256(archive.read(name)).hexdigest() == given for given, name in hashes] == [True] * 4
    assert AuditEntry.objects.get(action="table.exported").details["format"] == "zip"


def test_the_record_says_who_did_what_up_to_the_sign_off(member, signing):
    signing.edit("reject", "Cable", reason="=Private")
    signing.edit("correct", "Desk", column="Amount", value="12.50")
    signing.edit("comment", "Desk", column="Amount", text="As agreed")
    signing.edit("confirm", "Desk")
    signing.sign()
    signing.edit("confirm", "Lamp")
    record, email = workbook(signing.zip("?version=1"), "review.xlsx"), member.user.email
    assert [(line[0], line[3], *line[5:]) for line in lines(record["History"])] == [
        (None, email, "Rejected the row.", "=Private"),
        (2, email, "Corrected “Amount” to 12.50 EUR (read as 10.00 EUR).", None),
        (2, email, "Commented on “Amount”.", "As agreed"),
        (2, email, "Checked the row.", None),
    ]
    assert [line[:2] for line in lines(record["Not checked"])] == [(3, "b.md")]
    assert lines(record["Sign-off"])[1][1].startswith(f"Version 1, signed off by {email}")
    assert lines(record["Documents"])[1][3] == sha256(LAMP.encode()).hexdigest()
    current = workbook(signing.zip(), "review.xlsx")
    assert (len(lines(current["History"])), lines(current["Not checked"])) == (5, [])


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("a/Rechnung Nr. 5.PDF", "Rechnung_Nr._5.PDF"),
        ("..\\..\\CON", "._._CON"),
        ('a:b*?"<>|\n\u202e.txt', "a_b_.txt"),
        ("notes. ", "notes._"),
        ("notes...", "notes"),
        ("Mu\u0308ller.pdf", "Müller.pdf"),
        ("请" * 200 + ".pdf", "请" * 33 + ".pdf"),
    ],
)
def test_a_source_gets_a_name_that_every_system_takes(path, name):
    assert source_name(path, 7, 120) == f"sources/007-{name}"
