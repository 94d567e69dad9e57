"""Decisions on a saved table stay when its files are replaced, moved or read again."""

import pytest

from knowledge.documents import delete_document
from knowledge.imports import import_files
from knowledge.models import Content
from knowledge.moves import move
from knowledge.reimport import reread
from tables.results.models import Outline
from tests.chat.test_api import call
from tests.extraction.test_parts import FIRST, SECOND, as_html, mail_with
from tests.guards.traces import tables_holding
from tests.support.factories import as_files, document_at, drain
from tests.tables.results.test_decisions import Team
from tests.tables.results.test_pages import invoice

LINES = {"Cable": 10, "Plug": 20, "Dock": 30, "Lamp": 40}


def version(lines, number="A-1"):
    return invoice(number, *((name, f"{amount}.00 EUR") for name, amount in lines.items()))


class Versions(Team):
    def replace(self, text, paths=("a.md",)):
        files = as_files(dict.fromkeys(paths, text))
        import_files(actor=self.owner.member, collection=self.chat.collection, files=files)
        drain()

    def row(self, name):
        return next(row for row in self.owner.rows() if name in [c["value"] for c in row["cells"].values()])

    def decide(self, name, path, **body):
        self.owner.post(path, row=self.row(name)["key"], **body)

    def correct(self, name, value):
        self.decide(name, "correct", column=self.amount, value=value)

    def shown(self):
        cells = [(list(row["cells"].values()), row["review"]["state"]) for row in self.owner.rows()]
        return [(each[0]["value"], float(each[-1]["value"]), state) for each, state in cells]

    def unplaced(self):
        return [edit["kind"] for edit in self.owner("GET", "edits/unplaced/")["results"]]


@pytest.fixture
def team(member, client):
    return Versions(member, client, {"a.md": version(LINES)})


def test_only_a_checked_row_whose_value_has_changed_is_open_again(team):
    for name in ("Cable", "Plug"):
        team.decide(name, "confirm")
    team.decide("Dock", "reject")
    team.correct("Lamp", "44")
    team.decide("Lamp", "confirm")
    team.replace(version({"Fee": 5, "Lamp": 40, "Cable": 10, "Plug": 25, "Dock": 35}))
    assert team.shown() == [
        ("Fee", 5, "open"),
        ("Lamp", 44, "checked"),
        ("Cable", 10, "checked"),
        ("Plug", 25, "open"),
        ("Dock", 35, "rejected"),
    ]
    assert team.row("Plug")["review"]["checked"]["values"] == {team.amount: "20.00"}
    assert (team.unplaced(), Content.objects.count()) == ([], 1)


def test_a_correction_does_not_hide_a_new_value(team):
    team.correct("Cable", "11")
    team.correct("Plug", "22")
    team.replace(version(LINES | {"Cable": 15, "Plug": 22}))
    cable, plug = (team.row(name)["cells"][team.amount] for name in ("Cable", "Plug"))
    assert (cable["value"], cable["earlier_correction"]) == ("15.00", {"value": "11"})
    assert (plug["value"], plug.keys() & {"earlier_correction", "corrected"}) == ("22.00", set())
    team.decide("Cable", "confirm")
    assert "earlier_correction" not in team.row("Cable")["cells"][team.amount]


def test_a_decision_whose_row_has_gone_is_said_and_goes_to_no_other(team):
    team.decide("Plug", "reject")
    team.correct("Dock", "33")
    team.replace(version({"Cable": 10, "Chair": 20, "Dock": 30, "Lamp": 40}).replace("Dock", "Docks"))
    assert team.shown()[1:3] == [("Chair", 20, "open"), ("Docks", 33, "open")]
    assert team.unplaced() == ["reject"]
    assert "1 decision no longer finds its row" in team.owner("GET", "rows/")["remarks"][0]
    assert "1 decision no longer finds its row" in team.owner.client.get(f"/tables/{team.table.pk}/").text
    assert "Plug · 1 · 20.00 EUR" in team.owner.client.get(f"/tables/{team.table.pk}/history/").text
    team.replace(version(LINES))
    assert (team.shown()[1], team.unplaced()) == (("Plug", 20, "rejected"), [])


def test_another_invoice_under_the_same_name_inherits_nothing(team):
    team.decide("Plug", "reject")
    team.replace(version(LINES, "A-2").replace("2025-03-14", "2025-04-14"))
    assert (team.owner.states(), team.unplaced()) == (["open"] * 4, ["reject"])


def test_an_added_row_stays_and_does_not_count_twice_once_the_file_prints_it(team):
    name = team.table.extraction.plan.columns[0].name
    document = team.owner("GET", "rows/")["documents"][0]["key"]
    team.owner.post("add", 201, document=document, values={name: "Fee", team.amount: "5"})
    for lines in (LINES | {"Cable": 11, "Plug": 19}, LINES | {"Fee": 5}):
        team.replace(version(lines))
        assert team.owner("GET", "rows/")["sums"][-1]["value"] == "105.00"
    assert len(team.shown()) == 6


def test_identical_files_that_are_replaced_alike_still_share_their_decisions(member, client):
    team = Versions(member, client, dict.fromkeys(("a.md", "b.md"), version(LINES)))
    team.decide("Plug", "reject")
    team.replace(version(LINES | {"Fee": 5}), paths=("a.md", "b.md"))
    assert team.owner("GET", "rows/")["sums"][-1]["value"] == "85.00"


def test_decisions_stay_with_their_part_when_the_parts_change_places(member, client):
    files = {"mail.eml": mail_with(as_html(FIRST), as_html(SECOND))}
    team = Versions(member, client, files, "Alle Positionen mit Rechnungsnummer und Betrag")
    team.decide("RE-1", "reject")
    new = {"document": team.owner("GET", "rows/")["documents"][0]["key"], "values": {team.amount: "5"}}
    team.owner.post("add", 400, **new, part=3)
    team.owner.post("add", 201, **new, part=2)
    team.replace(mail_with(as_html(SECOND), as_html(FIRST)), paths=["mail.eml"])
    assert [shown[1:] for shown in team.shown()] == [(250, "open"), (100, "rejected"), (5, "open")]
    assert [row["part"] for row in team.owner.rows()] == [1, 2, 1]


def test_decisions_stay_when_the_file_is_moved_and_read_by_a_newer_parser(team, member):
    team.correct("Cable", "11")
    team.decide("Cable", "confirm")
    move(actor=member, target=document_at(team.chat.collection, "a.md"), name="b.md")
    Content.objects.update(reader_version=0)
    assert reread(collection=team.chat.collection, used_too=True)
    drain()
    assert team.shown()[0] == ("Cable", 11, "checked")


def test_a_second_saved_table_takes_the_decisions_into_new_versions_too(team, client):
    team.decide("Plug", "reject")
    copy = call(client, "POST", "tables/", 201, answer=str(team.chat.message.run_id), title="Copy")
    team.owner("DELETE", "", 204)
    team.table.pk = copy["id"]
    team.replace(version(LINES | {"Plug": 25}))
    assert team.shown()[1] == ("Plug", 25, "rejected")


def test_deleting_a_document_deletes_what_was_said_on_its_earlier_versions(team, member):
    team.decide("Plug", "reject", reason="wombatpeak")
    team.replace(version({"Cable": 10}))
    assert "results_edit" in tables_holding("wombatpeak")
    delete_document(actor=member, document=document_at(team.chat.collection, "a.md"))
    assert (tables_holding("wombatpeak"), tables_holding('"Plug"'), Outline.objects.count()) == ([], [], 0)


def test_a_new_or_renamed_column_reopens_nothing_and_a_changed_formula_does(team):
    team.correct("Cable", "11")
    team.decide("Cable", "confirm")
    team.decide("Plug", "reject")
    team.owner("POST", "columns/", 201, name="Date", type="date")
    team.owner("POST", "columns/", 201, name="Twice", type="number", formula=f"[{team.amount}] * 2")
    team.owner("PATCH", f"columns/{team.amount}/", name="Net")
    team.decide("Dock", "confirm")
    team.replace(version({"Fee": 5} | LINES | {"Plug": 25}))
    assert team.owner.states() == ["open", "checked", "rejected", "checked", "open"]
    assert (team.row("Cable")["cells"]["Net"]["value"], team.unplaced()) == ("11", [])
    team.owner("PATCH", "columns/Twice/", formula="[Net] * 3")
    assert team.owner.states() == ["open", "checked", "rejected", "open", "open"]
