"""The web server's entry point: pages and MCP over HTTP, progress over websockets."""

import os

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
pages = get_asgi_application()

from channels.routing import ProtocolTypeRouter, URLRouter  # noqa: E402
from django.urls import re_path  # noqa: E402

from api.deferred_response import with_deferred_responses  # noqa: E402
from api.mcp.endpoint import with_mcp  # noqa: E402
from chat.sockets import NoSocket  # noqa: E402
from chat.urls import sockets  # noqa: E402
from ops.cli import product_version  # noqa: E402
from ops.monitoring.access_log import with_access_log  # noqa: E402
from ops.web.body_limit import limit_body  # noqa: E402
from ops.web.full_disk import refuse_when_full  # noqa: E402
from parsing.formats.registry import MAX_BYTES  # noqa: E402

protocols = ProtocolTypeRouter(
    {
        # The largest file, and room for the rest of its form.
        "http": with_mcp(
            limit_body(refuse_when_full(with_deferred_responses(pages)), MAX_BYTES + 2**20 - 1),
            version=product_version(),
        ),
        "websocket": URLRouter([*sockets, re_path("", NoSocket.as_asgi())]),
    }
)
application = with_access_log(protocols)
