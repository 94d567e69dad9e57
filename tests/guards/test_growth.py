"""A new answer's rows are not yet in PostgreSQL's statistics, so it expects one where there are many.

A query that leaves the order of its joins to that guess compares each row with every other.
"""

from django.db import connection
from django.urls import reverse

from extraction.settings import NO_LIMITS
from tests.support.asking import Chat, invoices
from tests.support.factories import drain, make_collection, step
from tests.support.query_work import busiest_steps
from tests.support.web import signed_in

DOCUMENTS = 40


def test_the_database_works_in_proportion_to_a_new_answers_documents(member):
    make_collection(member, invoices(DOCUMENTS, rows=2))
    client = signed_in(member)
    Chat.of(member, **NO_LIMITS).ask()
    with connection.cursor() as cursor:
        # No whole table is read, as if they were all large.
        cursor.execute("SET LOCAL ROLE NONE; ANALYZE; RESET ROLE; SET LOCAL enable_seqscan = off")
    chat = Chat.of(member, **NO_LIMITS | {"rows_per_answer": DOCUMENTS})
    with busiest_steps() as work:
        answered = chat.send("List every line item with Description and Quantity")
        table = reverse("results:table", args=[answered.run.pk])
        for _ in range(DOCUMENTS - 5):
            step()
        assert b"Part 9b" in client.get(table).content
        drain()
        assert len(answered.values()) == len(chat.ask("continue").values()) == DOCUMENTS
        for page in (f"{table}?all", f"{table}table.csv", reverse("chat:thread", args=[chat.thread.pk])):
            assert b"Part 40b" in client.get(page).content
    [(query, rows)] = work.most_common(1)
    assert DOCUMENTS <= rows <= 8 * DOCUMENTS, query
