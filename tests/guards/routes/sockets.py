from tests.guards.routes import Route
from tests.guards.routes.saved_tables import VIEWERS, table
from tests.guards.world import OWNER

ROUTES = []
SOCKETS = [Route("live", {OWNER}, lambda world: [world.message.run_id])]
# These stay open, and send nothing but a number.
REVISION_SOCKETS = [Route("table_live", VIEWERS, table)]
