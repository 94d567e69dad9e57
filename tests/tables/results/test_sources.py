"""How a layout was read, in words, and choosing another source for a column."""

import html
import re

import pytest

from agents.threads import start_thread
from knowledge.models import Role
from knowledge.sharing import grant
from tests.support.asking import scripted
from tests.support.factories import drain, make_member
from tests.support.reading_model import ScriptedReader
from tests.tables.results.test_pages import GERMAN, Chat

REQUEST = "List all trips with Vehicle, Driver, Depot and Miles"


def log(*groups, header="| Depot | Driver | Relief | Miles |"):
    tables = (
        f"Vehicle: {vehicle}\n\n{header}\n|---|---|---|---|\n"
        f"| North | {driver} | {relief} | 10.5 |\n| | {driver} jr. | {relief} jr. | 20.5 |\n"
        for vehicle, driver, relief in groups
    )
    return "# Trips\n\n" + "\n".join(tables)


FILES = {
    "a.md": log(("V-1", "Ann", "Bob"), ("V-2", "Cid", "Dee")),
    "b.md": log(("V-3", "Eve", "Fay"), ("V-4", "Gus", "Hal")),
    "c.md": log(("V-5", "Ida", "Jon"), ("V-6", "Kim", "Lou"), header="| Depot | Driver | Guest | Miles |"),
}
AS_READ = ["Ann", "Cid", "Eve", "Gus", "Ida", "Kim"]
CHOSEN = ["Bob", "Dee", "Fay", "Hal", "Ida", "Kim"]


@pytest.fixture
def chat(member, client):
    return Chat(member, client, FILES).ask(REQUEST)


def column(chat, name):
    return [row["cells"][name]["value"] for row in chat.json()["rows"]]


def sources_url(chat, index=1):
    return chat.cell(0, index).replace("/cells/", "/sources/")


def choose(chat, key, index=1):
    response = chat.client.post(sources_url(chat, index), {"source": key})
    assert response.url == f"/threads/{chat.thread.pk}/"
    drain()
    run_id = chat.thread.messages.latest("pk").run_id
    chat.url = re.sub(r"[^/]+/$", f"{run_id}/", chat.url)


def test_the_json_and_the_side_panel_say_how_each_column_was_read(chat):
    [layout] = chat.json()["documents"][0]["layouts"]

    assert layout["rows"] == 4
    assert list(layout["columns"].values()) == [
        "from the heading above, at “Vehicle”",
        "from the column “Driver”",
        "from the column “Depot”, filled down",
        "from the column “Miles”",
    ]
    assert "aus der Überschrift darüber" in chat.client.get(chat.cell(0, 0), headers=GERMAN).text


def test_a_chosen_source_holds_for_the_layout_and_follow_ups_and_can_be_taken_back(chat):
    offered = html.unescape(chat.client.get(sources_url(chat)).text)
    assert "from the column “Relief”: <b>Bob</b>" in offered
    chat.client.post(chat.cell(0, 2), {"value": "South"})

    choose(chat, "cell-3")

    assert column(chat, "Driver")[::2] == CHOSEN
    assert column(chat, "Depot")[0] == "South"
    said = [one["layouts"][0]["columns"]["Driver"] for one in chat.json()["documents"]]
    assert said == ["from the column “Relief” (chosen by hand)"] * 2 + ["from the column “Driver”"]
    assert column(chat.ask("Only rows with Miles over 15"), "Driver") == [f"{name} jr." for name in CHOSEN]
    choose(chat, "")
    assert column(chat, "Driver") == [f"{name} jr." for name in AS_READ]


def test_a_heading_can_be_chosen(chat):
    [key] = re.findall(r'value="(heading-\w+)"[^\n]*Vehicle', chat.client.get(sources_url(chat)).text)

    choose(chat, key)

    assert column(chat, "Driver")[::2] == ["V-1", "V-2", "V-3", "V-4", "Ida", "Kim"]


def test_a_choice_changes_neither_the_earlier_table_nor_another_members(chat, member):
    earlier, other = chat.url, make_member(member.tenant)
    choose(chat, "cell-3")

    chat.url = earlier
    assert column(chat, "Driver")[::2] == AS_READ
    grant(actor=member, target=chat.collection, holder=other, role=Role.READER)
    chat.thread = start_thread(member=other, profile=chat.thread.profile)
    chat.client.force_login(other.user)
    assert column(chat.ask(REQUEST), "Driver")[::2] == AS_READ


def test_a_source_that_the_layout_lacks_is_refused(chat):
    response = chat.client.post(sources_url(chat), {"source": "cell-9"})

    assert "Choose one of the sources in the list." in response.text
    assert chat.thread.messages.count() == 1


def test_a_choice_also_goes_before_what_a_model_has_read(member, client, model_server):
    columns = [{"name": "Vehicle"}, {"name": "Driver"}, {"name": "Miles", "type": "number"}]
    reader = ScriptedReader(columns={"driver": "Driver", "miles": "Miles"})
    model_server.respond = scripted(reader, record="trip", columns=columns)
    files = {"a.md": log(("V-1", "Ann", "Bob")), "b.md": log(("V-3", "Eve", "Fay"))}
    chat = Chat(member, client, files).ask(REQUEST)
    assert column(chat, "Driver")[::2] == ["Ann", "Eve"]

    choose(chat, "cell-3")

    assert column(chat, "Driver")[::2] == ["Bob", "Fay"]
    assert column(chat.ask("The same again"), "Driver")[::2] == ["Bob", "Fay"]
