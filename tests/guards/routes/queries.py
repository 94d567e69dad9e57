"""Questions and SQL about tables and datasets give only what the viewer may read."""

from tests.guards.routes import Route
from tests.guards.routes.saved_tables import VIEWERS, table

EVERYTHING = "SELECT * FROM result_with_uncertain"


def asking(text, **fields):
    return lambda world: {"text": text, **fields}


ROUTES = [
    Route("tables:ask", VIEWERS, table),
    *(Route("tables:ask", VIEWERS, table, "post", asking(text)) for text in (EVERYTHING, "count per file")),
    *(Route("tables:ask", VIEWERS, table, "post", asking(EVERYTHING, form=form)) for form in ("csv", "xlsx")),
]
