"""A table of the quarter's contracts: one row for each family, with deadlines that follow the calendar."""

import pytest

from extraction.plan import Column, Plan
from knowledge.datasets.query_runner import run_query
from knowledge.documents import delete_document
from knowledge.models import Role
from knowledge.scope import Scope
from knowledge.sharing import grant, restrict
from tables.results.current_models import CurrentRow
from tables.results.models import Edit
from tables.sharing import share
from tables.signing.sign_off import sign_off
from tests.support.asking import Chat, select
from tests.support.factories import document_at, drain, make_member
from tests.support.following import made, upload
from tests.support.web import signed_in
from tests.tables.contracts.conftest import AMENDMENT, NIMBUS, reader

LAST_DAY = "Last day for notice"
DEADLINES = {"Miet": "2027-01-31", "Nimb": "2027-09-30", "Rahm": "2027-03-31", "Vect": "2027-01-14"}
SECOND = (
    "# Second Amendment to the Master Services Agreement\n\nNimbus Cloud Ltd and Brandt Metallbau GmbH "
    "amend the Master Services Agreement of {}.\n\n{}"
)


@pytest.fixture
def shown(api, table, member):
    def rows(by=member, path="rows/"):
        return {row["path"][:4]: row for row in api("get", f"tables/{table.pk}/{path}", by=by)["rows"]}

    return rows


@pytest.fixture
def edit(api, table):
    return lambda action, status=204, **body: api(
        "post", f"tables/{table.pk}/edits/{action}/", status, **body
    )


def column(rows, name=LAST_DAY):
    return {path: row["cells"][name]["value"] for path, row in rows.items()}


def terms(row):
    return [row["cells"][name]["value"] for name in ("Notice period", "Liability", "Change of control")]


def amended_by(collection, text, cited="15 March 2023"):
    upload(collection, {"second.md": SECOND.format(cited, text)})
    drain()


def colleague_without_the_amendment(member, collection, table):
    other = make_member(member.tenant)
    grant(actor=member, target=collection, holder=other, role=Role.READER)
    restrict(actor=member, target=document_at(collection, AMENDMENT))
    share(actor=member, table=table, holder=other, role="reviewer")
    return other


def test_the_template_gives_the_terms_in_force_and_the_last_days(shown):
    rows = shown()
    assert column(rows) == DEADLINES
    assert all(row["cells"][LAST_DAY]["verified"] for row in rows.values())
    assert column(rows, "End of current term")["Nimb"] == "2027-03-31"
    assert terms(rows["Nimb"]) == ["6 months before the end of the term", "EUR 1,000,000", True]
    cap = rows["Nimb"]["cells"]["Liability"]["amended"]
    assert [(each["path"], each["value"]) for each in cap] == [
        (NIMBUS, "EUR 250,000"),
        (AMENDMENT, "EUR 1,000,000"),
    ]
    assert "Sept. 30, 2026. That day has passed." in " ".join(rows["Nimb"]["cells"][LAST_DAY]["steps"])


def test_deadlines_follow_corrections_and_the_calendar_but_not_once_signed(
    member, table, api, shown, edit, on_day
):
    edit("correct", row=shown()["Rahm"]["key"], column="Notice period", value="sechs Wochen zum Monatsende")
    assert column(shown())["Rahm"] == "2027-01-17"
    sign_off(actor=member, table=table)
    on_day("2027-01-15")
    assert column(shown())["Vect"] == "2028-01-15"
    signed = shown(path="rows/?version=1")
    assert column(signed) == DEADLINES | {"Rahm": "2027-01-17"}
    assert "Jan. 2, 2027" in signed["Vect"]["cells"][LAST_DAY]["steps"][-1]
    assert terms(signed["Nimb"])[1] == "EUR 1,000,000"
    sql = f'SELECT source, remarks FROM table_{table.pk} ORDER BY "{LAST_DAY}"'
    found = run_query(Scope.for_member(member), None, sql).rows
    assert [row[0][:4] for row in found] == ["Rahm", "Miet", "Nimb", "Vect"]
    assert [AMENDMENT in (row[1] or "") for row in found] == [False, False, True, False]
    page = signed_in(member).get(f"/tables/{table.pk}/rows/", {"f-2": "> 2027-12-31"}).text
    assert ("Vectra" in page, "Nimbus" in page) == (True, False)
    assert b"2028-01-15" in b"".join(signed_in(member).get(f"/tables/{table.pk}/table.csv"))


def test_a_hidden_or_deleted_amendment_counts_for_nothing(member, collection, table, shown, edit):
    other, key = colleague_without_the_amendment(member, collection, table), shown()["Nimb"]["key"]
    edit("correct", row=key, column="Governing law", value="Irish")
    edit("confirm", row=key)
    assert shown()["Nimb"]["review"]["state"] == "checked"
    theirs = shown(other)["Nimb"]
    assert terms(theirs) == ["3 months before the end of the term", "EUR 250,000", False]
    assert (theirs["cells"][LAST_DAY]["value"], theirs["review"]["state"]) == ("2027-12-31", "open")
    for path in (f"cells/{key}/8/?source=1", "history/", "table.json", "rows/"):
        text = b"".join(signed_in(other).get(f"/tables/{table.pk}/{path}")).decode()
        assert not any(word in text for word in ("1,000,000", "Amendment_1", "2027-09-30"))
    delete_document(actor=member, document=document_at(collection, AMENDMENT))
    assert "1,000,000" not in str([*CurrentRow.objects.values(), *Edit.objects.values()])
    assert terms(shown()["Nimb"]) == terms(theirs)


def test_a_later_amendment_reopens_the_row_and_no_correction_hides_it(collection, shown, edit):
    key = shown()["Nimb"]["key"]
    edit("correct", row=key, column="Notice period", value="7 months")
    edit("confirm", row=key)
    assert column(shown())["Nimb"] == "2027-08-31"
    amended_by(collection, "Dated 5 May 2026. The notice period is now two months. Section 4 is deleted.")
    row = shown()["Nimb"]
    assert (terms(row), row["cells"][LAST_DAY]["value"]) == (["2 months", None, True], "2027-01-31")
    assert row["cells"]["Notice period"]["earlier_correction"] == {"value": "7 months"}
    assert row["review"]["checked"]["values"] == {"Notice period": "7 months", "Liability": "EUR 1,000,000"}


def test_an_amendment_applies_from_its_day(collection, shown, on_day):
    amended_by(collection, "With effect from 1 March 2027, the notice period is now two months.")
    assert (column(shown()), shown()["Nimb"]["amendments"][1]["in_force"]) == (DEADLINES, False)
    on_day("2027-03-01")
    assert column(shown())["Nimb"] == "2028-01-31"


def test_replaced_words_count_only_in_their_section_and_are_doubted_without_one(collection, shown):
    amended_by(collection, "In Section 9, twelve months becomes two years.")
    assert shown()["Nimb"]["cells"]["Renewal"]["value"] == "12 months each time"
    amended_by(collection, "Everywhere, twelve months becomes two years.")
    cells = shown()["Nimb"]["cells"]
    assert (cells["Renewal"]["value"], cells[LAST_DAY]["verified"]) == ("2 years each time", False)


def test_a_person_links_what_cites_another_contract_and_unlinks_the_rest(collection, table, api, shown, edit):
    amended_by(collection, "The notice period is now two months.", cited="9 May 2019")
    rows = shown()
    assert column(rows) == DEADLINES | {"seco": None}
    entry = {path: row["key"].partition("-")[0] for path, row in rows.items()}
    onlooker = make_member(table.tenant)
    share(actor=table.owner, table=table, holder=onlooker, role="reader")
    edit("link", 403, by=onlooker, amendment=entry["seco"], contract=entry["Rahm"])
    edit("link", 400, amendment=entry["Nimb"], contract=entry["Vect"])
    edit("link", amendment=entry["seco"], contract=entry["Rahm"])
    edit("link", amendment=rows["Nimb"]["amendments"][0]["key"], contract=None)
    assert column(shown()) == DEADLINES | {"Rahm": "2027-01-31", "Nimb": "2027-12-31", "late": None}
    for each in api("get", f"tables/{table.pk}/edits/")["results"]:
        api("delete", f"tables/{table.pk}/edits/{each['id']}/", 204)
    assert column(shown()) == column(rows)


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ({"subject": "Act by", "operator": "lte", "values": ["2027-02-01"]}, ["Miet", "Vect"]),
        ({"subject": "Act by", "operator": "gt", "values": ["2027-06-01"]}, ["Nimb"]),
        # The amendment alone fails this, and then takes its contract out.
        ({"subject": "Change of control", "operator": "eq", "values": ["no"]}, ["Miet", "Rahm", "Vect"]),
    ],
)
def test_the_chat_leaves_deadlines_and_their_conditions_to_code(
    member, collection, model, api, condition, expected
):
    columns = [
        {"name": "Act by", "type": "date", "computed": "notice_deadline"},
        {"name": "Change of control", "type": "boolean"},
    ]
    plan = select(
        unit="document", record="contract", columns=columns, row_conditions=[condition | {"text": "so"}]
    )
    model.respond = lambda request: plan if request.tools else reader(request)
    run = Chat.of(member).ask("When do we have to act?").run
    rows = {row["path"][:4]: row for row in api("get", f"answers/{run.pk}/table/")["rows"]}
    assert column(rows, "Act by") == {path: DEADLINES[path] for path in expected}
    assert not any("Act by" in request.text for request in model.requests if not request.tools)


def test_an_extension_that_a_model_takes_for_the_whole_term_gives_no_sure_day(collection, shown):
    amended_by(collection, "The term is extended by two years.")
    assert not shown()["Nimb"]["cells"][LAST_DAY]["verified"]


def test_a_deadline_column_that_is_added_by_its_name_is_computed(member, collection, api):
    table = made(member, collection, Plan(unit="document", record="contract", columns=[Column(name="Title")]))
    api("post", f"tables/{table.pk}/columns/", 201, name="Notice deadline")
    drain()
    rows = {row["path"][:4]: row for row in api("get", f"tables/{table.pk}/rows/")["rows"]}
    assert column(rows, "Notice deadline") == DEADLINES
