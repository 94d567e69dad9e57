"""The page with a collection's system prompts. /mcp is no route of Django's: see tests/guards/test_mcp.py."""

from tests.guards.routes import Route
from tests.guards.world import READERS

ROUTES = [Route("mcp:connect", READERS, lambda world: [world.collection.name])]
