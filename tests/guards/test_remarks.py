from knowledge.documents import delete_document
from knowledge.models import Role
from knowledge.sharing import grant
from tests.guards.routes.saved_tables import REVIEWERS, VIEWERS
from tests.guards.traces import tables_holding
from tests.guards.world import OWNER, READER, STRANGER
from tests.support.factories import document_at, drain
from tests.support.following import made, upload
from tests.tables.remarks.bills import INVOICES, bill, remarks

WORD = "tapirmeadow"


def test_a_remark_keeps_to_its_documents_rights_and_goes_with_them(world):
    files = {"open/a.md": bill("R-10", {"Cable": 5}), "open/b.md": bill("R-10", {"Cable": 5}, end="Again.")}
    upload(
        world.collection,
        files | {"locked/c.md": bill(f"R-1{WORD}", {"Cable": 5}, end="IBAN DE00 1234 5678 9012")},
    )
    drain()
    locked = document_at(world.collection, "locked/c.md")
    grant(actor=None, target=world.locked_folder, holder=world.owner, role=Role.OWNER)
    table = made(world.owner, world.collection, INVOICES)
    table.grants.create(member=world.members[READER], role="reviewer")
    table.grants.create(member=world.members[STRANGER], role="reader")
    open_to_all, closed = remarks(world.owner, table)
    for role in sorted(VIEWERS):
        client = world.client(role)
        for prefix, options in (("", {}), ("/api", {"content_type": "application/json"})):
            url = f"{prefix}/tables/{table.pk}/remarks/"
            shown = client.get(url).text
            assert (WORD in shown, "R-10" in shown) == (role == OWNER, role in REVIEWERS)
            posts = (
                client.post(url, {"key": each.key, "state": "accepted"}, **options)
                for each in (open_to_all, closed)
            )
            assert [reply.status_code < 300 for reply in posts] == [role in REVIEWERS, role == OWNER]
    for role in sorted(VIEWERS):
        shown = world.client(role).get(f"/tables/{table.pk}/history/").text
        assert (WORD in shown, "R-10" in shown) == (role == OWNER, role in REVIEWERS)
    assert "results_currentdocument" in tables_holding(WORD)
    delete_document(actor=world.owner, document=locked)
    assert (tables_holding(WORD), table.remark_decisions.count()) == ([], 1)
