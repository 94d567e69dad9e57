"""A date column's reminders and its calendar file."""

import pytest
from icalendar import Calendar

from extraction.plan import Column
from jobs.runs import start_soon
from tables.dates.reminders import REMIND
from tests.support.asking import invoice
from tests.support.factories import drain, make_collection
from tests.support.following import PLAN, made, rows
from tests.support.web import signed_in
from tests.tables.contracts.test_families import DEADLINES, LAST_DAY, colleague_without_the_amendment


@pytest.fixture
def sent(settings, mailoutbox):
    """Runs the job, and gives the names that each address was told of since."""
    settings.EMAIL_HOST = "127.0.0.1"

    def run():
        start_soon(REMIND)
        drain()
        told = {one.to[0]: [name for name in DEADLINES if f"({name}" in one.body] for one in mailoutbox}
        assert len(told) == len(mailoutbox)
        mailoutbox.clear()
        return told

    return run


def test_each_person_is_reminded_once_of_their_own_dates(member, collection, table, api, sent, on_day):
    other = colleague_without_the_amendment(member, collection, table)
    mine, theirs = member.user.email, other.user.email
    api("post", f"tables/{table.pk}/reminders/", 204, column=LAST_DAY, days=14)
    assert sent() == {mine: ["Vect"], theirs: ["Vect"]}
    api("patch", f"tables/{table.pk}/columns/{LAST_DAY}/", name="Deadline")
    assert sent() == {}
    on_day("2027-01-20")
    signed_in(other).post(f"/tables/{table.pk}/reminder/?column=Deadline", {"muted": "yes"})
    assert sent() == {mine: ["Miet"]}
    signed_in(other).post(f"/tables/{table.pk}/reminder/?column=Deadline", {"muted": "no"})
    on_day("2027-09-20")
    assert sent() == {mine: ["Nimb", "Rahm"], theirs: ["Rahm"]}
    api("post", f"tables/{table.pk}/reminders/", 204, column="Deadline", days=None)
    on_day("2027-12-20")
    assert sent() == {}


def test_a_mail_that_failed_is_sent_later(member, table, api, sent, monkeypatch):
    def refuse(*_arguments):
        raise OSError

    api("post", f"tables/{table.pk}/reminders/", 204, column=LAST_DAY, days=14)
    with monkeypatch.context() as patch:
        patch.setattr("accounts.mail.send_mail", refuse)
        assert sent() == {}
    assert sent() == {member.user.email: ["Vect"]}


def test_a_reminder_needs_a_mail_server_and_a_column_of_dates(table, api):
    assert "sends no mail" in str(api("post", f"tables/{table.pk}/reminders/", 400, column=LAST_DAY, days=3))
    assert "not a column of dates" in str(api("get", f"tables/{table.pk}/calendar/?column=Term", 400))


def test_the_calendar_has_an_event_for_each_row_that_keeps_its_identity(member, table, api, on_day):
    def events():
        response = signed_in(member).get(f"/tables/{table.pk}/calendar/", {"column": LAST_DAY})
        return {str(each["uid"]): each for each in Calendar.from_ical(response.content).events}

    lease, _nimbus, steel, _vectra = rows(member, table)
    title = "Hall, north;\nEND:VEVENT"
    api("post", f"tables/{table.pk}/edits/correct/", 204, row=lease.key, column="Title", value=title)
    api("post", f"tables/{table.pk}/edits/reject/", 204, row=steel.key)
    before = events()
    assert [str(each.start) for each in before.values()] == ["2027-01-14", "2027-01-31", "2027-09-30"]
    assert list(before.values())[1]["summary"] == f"{LAST_DAY}: Hall, north; END:VEVENT"
    on_day("2027-01-15")
    assert [str(events()[uid].start) for uid in before] == ["2028-01-15", "2027-01-31", "2027-09-30"]


def test_an_invoices_own_date_comes_once_while_any_of_its_lines_stands(member, api):
    files = {"a.md": invoice("Cable", "Desk", "Lamp"), "b.md": invoice("Pen", date="2025-01-02")}
    columns = [*PLAN.columns, Column(name="Invoice date", type="date", per_document=True)]
    table = made(member, make_collection(member, files), PLAN.model_copy(update={"columns": columns}))

    def days():
        response = signed_in(member).get(f"/tables/{table.pk}/calendar/", {"column": "Invoice date"})
        return [str(each.start) for each in Calendar.from_ical(response.content).events]

    assert days() == ["2025-01-02", "2025-03-17"]
    cable, _desk, _lamp, pen = rows(member, table)
    api("post", f"tables/{table.pk}/edits/reject/", 204, rows=[cable.key, pen.key])
    assert days() == ["2025-03-17"]
