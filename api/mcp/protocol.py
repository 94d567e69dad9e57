"""One request through the official SDK. No other module imports it."""

import json
import logging
from functools import partial
from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings

from agents.tools import Tool, ToolResult, flat_schema, refused
from api.errors import ApiError, fault
from api.mcp import SERVER_NAME, progress, tools
from api.mcp.callers import Caller
from providers.prompt_files import Prompts
from tables.agent_tool import EXTRACT_TABLE
from tenants.errors import Refusal

logger = logging.getLogger(__name__)
INSTRUCTIONS = Prompts(__file__)("server")
# `endpoint` has already checked host and origin against Django's ALLOWED_HOSTS.
_CHECKED = TransportSecuritySettings(enable_dns_rebinding_protection=False)


async def serve(caller: Caller, body: bytes, scope: Any, receive: Any, send: Any, *, version: str) -> None:
    """Server and manager last for this request, so nothing is shared and any web process can answer."""
    method, params = _request_in(body)
    if method == "notifications/cancelled":
        await caller.run(partial(progress.note_cancellation, request_id=params.get("requestId")))
    server: Server[Any] = Server(
        SERVER_NAME,
        version=version,
        title="Auslese",
        instructions=INSTRUCTIONS,
        # No argument is repeated in a header, and without this the SDK lists the tools before each call.
        get_tool_input_schema=lambda name: None,
        on_list_tools=partial(_list_tools, caller),
        on_call_tool=partial(_call_tool, caller),
    )
    # The official client refuses an event of over 1 MB, but not a plain reply. So only progress is streamed.
    streams = method == "tools/call" and params.get("name") == EXTRACT_TABLE.name
    manager = StreamableHTTPSessionManager(
        server, json_response=not streams, stateless=True, security_settings=_CHECKED
    )
    unread = [{"type": "http.request", "body": body}]

    async def again() -> Any:
        return unread.pop() if unread else await receive()

    async with manager.run():
        await manager.handle_request(scope, again, send)


def _request_in(body: bytes) -> tuple[Any, dict[str, Any]]:
    """Leaves it to the SDK to report a malformed body."""
    try:
        message = json.loads(body)
        return message["method"], dict(message["params"])
    except (ValueError, TypeError, KeyError, RecursionError):
        return None, {}


def _described(tool: Tool) -> types.Tool:
    adds = tool.name == EXTRACT_TABLE.name
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=flat_schema(tool.input),
        annotations=types.ToolAnnotations(
            read_only_hint=not (tool.writes or adds),
            # A transform replaces the table's earlier one.
            destructive_hint=tool.name == "save_transform",
            idempotent_hint=not adds,
            open_world_hint=False,
        ),
    )


async def _list_tools(caller: Caller, _context: Any, _params: Any) -> types.ListToolsResult:
    listed = await caller.run(lambda key: tools.tools_for(key.member))
    return types.ListToolsResult(tools=[_described(tool) for tool in listed])


async def _call_tool(
    caller: Caller, context: ServerRequestContext[Any], params: types.CallToolRequestParams
) -> types.CallToolResult:
    try:
        # Some clients send null for each argument that the model has left out.
        arguments = {name: value for name, value in (params.arguments or {}).items() if value is not None}
        if params.name == EXTRACT_TABLE.name:
            report = context.session.report_progress
            result = await progress.extract(caller, arguments, report, context.request_id)
        else:
            result = await tools.call(caller, params.name, arguments)
    except (Refusal, ApiError) as refusal:
        result = refused(refusal)
    except Exception:
        logger.exception("A tool failed")
        result = refused(fault())
    return _as_reply(result)


def _as_reply(result: ToolResult) -> types.CallToolResult:
    data = None if result.data is None else json.loads(json.dumps(result.data, default=str))
    # MCP has an error flag, so drop the error prefix that our own agents get.
    text = result.text.removeprefix("Error: ") if result.failed else result.text
    return types.CallToolResult(
        content=[types.TextContent(text=text)], structured_content=data, is_error=result.failed
    )
