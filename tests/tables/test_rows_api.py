"""A saved table's rows through REST: whole, in pages, and as a ranking."""

import pytest

from tables.results.models import Table
from tables.results.table import DocumentOutcome
from tests.support.asking import invoice
from tests.support.grid import Team
from tests.support.stored_tables import stored_table
from tests.support.web import signed_in
from tests.tables.results.tables import document, line, table_of


def test_the_pages_together_are_the_whole_table(member):
    files = [document(f"{name}.md", *(line(f"{name}{at}", "2") for at in range(3))) for name in "ab"]
    stored_table(member, table_of(*files, DocumentOutcome("c.md", "failed", reason="Locked")))
    client, url = signed_in(member), f"/api/tables/{Table.objects.get().pk}/"
    key = client.get(f"{url}rows/").json()["rows"][1]["key"]
    client.post(f"{url}edits/reject/", {"rows": [key]}, "application/json")
    whole = client.get(f"{url}rows/").json()
    assert [row["review"]["state"] for row in whole["rejected_rows"]] == ["rejected"]
    assert "next" not in whole
    first = client.get(f"{url}rows/?page_size=4").json()
    second = client.get(first["next"]).json()
    assert (first["count"], second["next"]) == (6, None)
    assert first["rows"] + second["rows"] == whole["rows"]
    assert first["rejected_rows"] == whole["rejected_rows"]
    assert (first["documents"], second["documents"]) == (whole["documents"], whole["documents"][1:2])
    assert first["sums"] == second["sums"] == whole["sums"]
    assert whole["sums"][0]["value"] == "10"


@pytest.mark.parametrize(("query", "status"), [("page=1", 200), ("page=2", 404), ("page=x", 404)])
def test_an_empty_table_has_one_page(member, query, status):
    stored_table(member, table_of(document("a.md")))
    assert signed_in(member).get(f"/api/tables/{Table.objects.get().pk}/rows/?{query}").status_code == status


def test_a_ranked_table_can_be_saved_and_a_rejected_row_gives_way_to_the_next(member):
    files = {f"{at}.md": invoice(f"Part {at}").replace("10.00", f"{at}0.00") for at in (2, 4, 3, 1)}
    team = Team(member, files, "List the 2 most expensive line items with Description and Amount")
    client, url = team.clients["owner"], f"/api/tables/{team.table.pk}/"

    def names():
        return [row["cells"]["Description"]["value"] for row in client.get(f"{url}rows/").json()["rows"]]

    assert names() == ["Part 4", "Part 3"]
    key = client.get(f"{url}rows/?page_size=1").json()["rows"][0]["key"]
    client.post(f"{url}edits/reject/", {"rows": [key]}, "application/json")
    assert names() == ["Part 3", "Part 2"]
