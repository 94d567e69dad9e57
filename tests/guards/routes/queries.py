"""Questions and SQL about tables and datasets give only what the viewer may read."""

from tests.guards.routes import Route
from tests.guards.routes.datasets import figures, sales
from tests.guards.routes.saved_tables import VIEWERS, table
from tests.guards.world import READERS

EVERYTHING = "SELECT * FROM result_with_uncertain"


def asking(text, **fields):
    return lambda world: {"text": text, **fields}


def _of_sales(world, role):
    return {"query_params": {"table": "sales"}}


ROUTES = [
    Route("tables:ask_dataset", READERS, figures, data=sales()),
    Route("tables:ask_dataset", READERS, figures, "post", asking("FROM sales"), _of_sales),
    Route("tables:ask", VIEWERS, table),
    *(Route("tables:ask", VIEWERS, table, "post", asking(text)) for text in (EVERYTHING, "count per file")),
    *(Route("tables:ask", VIEWERS, table, "post", asking(EVERYTHING, form=form)) for form in ("csv", "xlsx")),
]
