"""A new or changed column is read alone, and merged into the rows that there are."""

import random

from django.urls import reverse

from extraction.pipeline.column_merge import ties
from extraction.records import Cell, Record
from tables.following.reading import retry
from tests.support.asking import COLUMNS, Chat, invoice, invoices, readings, scripted
from tests.support.factories import drain, make_collection, step
from tests.support.following import PLAN, made, rows, saved, set_column, status, upload, values
from tests.support.model_server import error
from tests.support.reading_model import ScriptedReader, keys_in

PROSE = r"(?P<description>[A-Z][a-z]+) costs (?P<amount>[0-9.]+\d)"


def kept(member, table):
    return [(row.key, row.cells["Description"], row.cells["Amount"]) for row in rows(member, table)]


def colours(lines):
    named = [(line, word) for line in lines if line.starred for word in ("red", "blue") if word in line.text]
    return [
        {"column": "colour", "quotes": [], "value": word, "lines": str(line.number)} for line, word in named
    ]


def test_a_printed_column_is_added_without_a_model_and_the_rows_stay(member):
    table = made(member, make_collection(member, {"a.md": invoice("Cable", "Cable"), "b.md": "A letter."}))
    before = kept(member, table)

    set_column(table, name="Quantity", type="number")
    set_column(table, name="Seller", per_document=True)
    assert (status(member, table).pending, kept(member, table)) == (1, before)
    drain()

    assert (status(member, table).pending, kept(member, table)) == (0, before)
    assert (
        values(member, table, "Quantity") + values(member, table, "Seller") == ["1", "1"] + ["Acme GmbH"] * 2
    )


def test_a_model_is_shown_the_rows_of_a_text_and_asked_only_for_the_new_column(member, model_server):
    text = "Desk costs 10.00 and is red.\n\nWe have no sofa.\n\nLamp costs 5.00 and is blue.\n\nSigned by Kim"
    collection = make_collection(member, {"a.txt": text})
    model_server.respond = ScriptedReader(rows=PROSE, additions=colours, fields={"signer": r"by (Kim)"})
    table = made(member, collection, PLAN.model_copy(update={"record": "offer"}))
    before = kept(member, table)

    for column, key in (({"name": "Colour"}, "colour"), ({"name": "Signer", "per_document": True}, "signer")):
        model_server.requests.clear()
        set_column(table, **column)
        drain()
        assert [keys_in(request.text) for request in model_server.requests] == [[key]]

    assert kept(member, table) == before
    assert values(member, table, "Colour") + values(member, table, "Signer") == ["red", "blue", "Kim", "Kim"]


def test_a_value_that_cannot_be_tied_to_its_row_leaves_a_cell_that_says_so(member, model_server):
    collection = make_collection(member, {"a.txt": "Desk costs 10.00 in red, Lamp costs 5.00 in blue."})
    model_server.respond = ScriptedReader(rows=PROSE)
    table = made(member, collection, PLAN.model_copy(update={"record": "offer"}))
    before = kept(member, table)
    model_server.respond = ScriptedReader(rows=PROSE + " in (?P<colour>blue)")

    set_column(table, name="Colour")
    drain()

    desk, lamp = rows(member, table)
    assert kept(member, table) == before
    assert (desk.cells["Colour"].reason.code, lamp.cells["Colour"].value) == ("untied", "blue")
    assert "could be tied: 1" in " ".join(desk.document.notes)


def test_a_column_that_fails_harms_no_row_and_is_read_on_a_retry(member, model_server):
    collection = make_collection(member, {"a.txt": "Desk costs 10.00 and is red."})
    model_server.respond = usual = ScriptedReader(rows=PROSE, additions=colours)
    table = made(member, collection, PLAN.model_copy(update={"record": "offer"}))
    before, model_server.respond = kept(member, table), lambda request: error(400)

    set_column(table, name="Colour")
    drain()

    now = status(member, table)
    assert (kept(member, table), now.pending, now.failed) == (before, 0, 1)
    assert rows(member, table)[0].cells["Colour"].reason.code == "not_read"
    model_server.respond = usual
    retry(actor=member, table=table)
    drain()
    assert (values(member, table, "Colour"), status(member, table).failed) == (["red"], 0)


def test_a_column_that_is_added_at_any_moment_of_a_reading_reaches_every_row(member):
    collection = make_collection(member, {"a.md": invoice("Cable")})
    for steps in range(1, 7):
        table = made(member, collection)
        upload(collection, {f"{steps}.md": invoice("Desk")})
        for _step in range(steps):
            step()
        set_column(table, name="Quantity", type="number")
        drain()
        assert values(member, table, "Quantity") == ["1"] * (steps + 1)
        table.extraction.delete()


def test_a_follow_up_that_adds_a_column_asks_only_for_that(member, model_server):
    make_collection(member, {"a.txt": "Desk costs 10.00 and is red.\n\nLamp costs 5.00.", "b.txt": "Hello."})
    reader, chat = ScriptedReader(rows=PROSE, additions=colours), Chat.of(member)
    model_server.respond = scripted(reader, record="offer")
    chat.ask()
    model_server.requests.clear()
    model_server.respond = scripted(reader, record="offer", columns=[*COLUMNS, {"name": "Colour"}])

    answer = chat.ask("Add the colour")

    assert [keys_in(request.text) for request in readings(model_server)] == [["colour"]]
    assert (answer.values(), answer.values("Colour")) == (["Desk", "Lamp"], ["red", None])
    assert answer.states == {"a.txt": "rows", "b.txt": "no_rows"}


def test_a_source_that_an_editor_chooses_holds_for_its_layout_in_that_table_only(member, client):
    other = invoice("Lamp").replace("| Quantity | VAT rate |", "| Hours | Tax |")
    collection = make_collection(member, invoices(2) | {"other.md": other})
    answer = Chat.of(member).ask()
    table, second = saved(answer), saved(answer)
    keys = [row.key for row in rows(member, table)]
    client.force_login(member.user)
    cell = client.get(reverse("tables:cell", args=[table.pk, *keys[0].split("-"), 1]))
    url = cell.context["sources_url"]
    assert url in cell.text

    assert client.post(url, {"source": "nonsense"}).context["fault"]
    client.post(url, {"source": "cell-2"})
    upload(collection, {"new.md": invoice("Rug")})
    drain()

    assert values(member, table, "Amount") == ["1", "1", "1", "10.00"]
    assert [row.key for row in rows(member, table) if not row.is_new] == keys
    assert set(values(member, second, "Amount") + answer.values("Amount")) == {"10.00"}


def test_no_row_is_ever_tied_to_another_one():
    def record(number, shift=0):
        name = Cell(value="Cable", basis="printed", start=number * 50 + 5, end=number * 50 + 10)
        return Record(cells={"Name": name, "Number": Cell(value=str(number))}, start=number * 50 + shift)

    for seed in range(200):
        chance = random.Random(seed)
        before, after = (sorted(chance.sample(range(12), chance.randint(0, 12))) for _side in "ab")
        doubled = chance.sample(after, len(after) // 4)
        new = [record(number, chance.choice((0, 3))) for number in after if number not in doubled]
        new += [record(number) for number in doubled * 2]

        tied = ties([record(number) for number in before], new, ["Name"])

        assert {before[index]: int(found.cells["Number"].value) for index, found in tied.items()} == {
            number: number for number in before if number in after and number not in doubled
        }
