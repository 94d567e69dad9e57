"""Questions and SQL about tables and datasets give only what the viewer may read."""

from agents.threads import ask
from jobs.models import Run
from tables.queries.model_questions import QUESTION, About, QuestionData
from tests.guards.routes import Route
from tests.guards.routes.administration import api
from tests.guards.routes.datasets import figures, sales
from tests.guards.routes.saved_tables import VIEWERS, table
from tests.guards.world import OWNER, READERS
from tests.support.factories import drain

EVERYTHING = "SELECT * FROM result_with_uncertain"


def asking(text, **fields):
    return lambda world: {"text": text, **fields}


def _of_sales(world, role):
    return {"query_params": {"table": "sales"}}


def _asked(world):
    run = ask(thread=world.thread, text=EVERYTHING).run
    drain()
    return run


def _question(world):
    """One that waits for the model."""
    data = QuestionData(about=About(table=table(world)[0]), text="Which?")
    return Run.objects.create(kind=QUESTION, member=world.owner, input=data.model_dump())


def answer(world):
    return [world.once(_asked).pk]


ROUTES = [
    Route("tables:queries", {OWNER}, answer),
    Route("tables:queries", {OWNER}, answer, data=lambda world: {"query": 1, "form": "xlsx"}),
    api("table-queries-query", VIEWERS, table, "post", lambda world: {"sql": EVERYTHING}),
    api("datasets-ask", READERS, figures, "post", sales(question="count per item")),
    api("questions", {OWNER}, lambda world: [world.once(_question).pk]),
    Route("tables:ask_dataset", READERS, figures, data=sales()),
    Route("tables:ask_dataset", READERS, figures, "post", asking("FROM sales"), _of_sales),
    Route("tables:ask", VIEWERS, table),
    *(Route("tables:ask", VIEWERS, table, "post", asking(text)) for text in (EVERYTHING, "count per file")),
    *(Route("tables:ask", VIEWERS, table, "post", asking(EVERYTHING, form=form)) for form in ("csv", "xlsx")),
]
