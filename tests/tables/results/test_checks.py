"""A document's check in the answer: its opening line, the JSON, and sums."""

import io

from django.utils import translation

from agents.universal.queries import queries_of
from extraction.models import Entry, Row
from tables.results.as_json import as_json
from tables.results.as_markdown import as_markdown
from tables.results.loader import load_table
from tables.terminal import print_result
from tests.support.asking import Chat, invoice
from tests.support.factories import make_collection

FILES = {
    "proved.md": invoice("Cable", "Plug"),
    "read.md": invoice("Desk", "Lamp").replace("Net total: 20.00 EUR", "All in EUR."),
    "review.md": invoice("Chair", "Rug").replace("20.00 EUR", "75.00 EUR"),
}


def result_of(answer):
    return as_json(load_table(answer.run, answer.scope))


def test_the_answer_opens_with_the_checks_and_leads_to_the_problem(member):
    make_collection(member, FILES)
    answer = Chat.of(member).ask()

    documents = result_of(answer)["documents"]
    assert [one["check"] for one in documents] == ["proved", "read", "review"]
    assert [one["proofs"] for one in documents] == [["The rows add up to the printed 20.00."], [], []]
    assert "prints 75.00" in answer.listed("To review")["review.md"]
    line, start = answer.summary.checks, FILES["review.md"].index("75.00")
    assert str(line) == "1 proved by its totals, 1 read, 1 to review"
    first, last = map(int, line.url.rpartition("span=")[2].split("-"))
    assert (last - first, abs(first - start) < 40) == (5, True)
    opening = as_markdown(answer.message, answer.scope).markdown.splitlines()[0]
    assert opening.startswith("**1 proved by its totals, 1 read, [1 to review](")
    terminal = io.StringIO()
    with translation.override("en"):
        print_result(answer.message, load_table(answer.run, answer.scope), terminal)
    assert terminal.getvalue().startswith(f"{line}\n\nDescription")


def test_a_reading_that_was_stored_without_proofs_gets_its_check_and_no_unverified_value_is_certain(member):
    make_collection(member, {name: invoice("Cable", "Plug") for name in ("a.md", "b.md", "c.md", "d.md")})
    chat = Chat.of(member)
    answer = chat.ask()
    stored = {
        "a.md": {"method": "xml"},
        "b.md": {"method": "table", "notes": [{"code": "column_not_found", "params": {"columns": "X"}}]},
        "c.md": {"method": "model", "notes": [{"code": "fewer_rows", "params": {"page": "1"}}]},
        "d.md": {"method": "model"},
    }
    for path, reading in stored.items():
        Entry.objects.filter(document__path=path).update(reading_data=reading)
    row = Row.objects.get(entry__document__path="d.md", number=0)
    del row.record_data["cells"]["Amount"]["verified"]
    row.save()

    result = result_of(answer)
    assert [one["check"] for one in result["documents"]] == ["proved", "read", "review", "review"]
    assert result["documents"][3]["notes"] == ["These values were not found in the document: 10.00"]
    assert str(answer.summary.checks) == "1 proved by its totals, 1 read, 2 to review"
    assert [(one["value"], one["uncertain"]) for one in result["sums"]] == [("70.00", "10.00")]
    asked = chat.ask("sum")
    (query,) = queries_of(asked.run, asked.scope)
    assert sorted(values[-1] for values in query.rows) == ["10.00", "70.00"]
