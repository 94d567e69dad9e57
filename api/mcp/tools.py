"""Which tools a caller gets, and the calls that need no run."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from accounts.models import ApiKey
from agents.tools import Tool, ToolContext, ToolResult, call_tool, library, offered_tools
from api.mcp.callers import Caller, scope_for
from api.mcp.extraction_calls import TableCall, viewer_notice
from knowledge.datasets.process_limit import MOST_AT_ONCE, WAIT_SECONDS
from knowledge.datasets.switch import queries_enabled
from providers.prompt_files import Prompts
from tables.agent_tool import EXTRACT_TABLE
from tenants.errors import Refusal
from tenants.models import Member

EXTRACTING = replace(
    EXTRACT_TABLE,
    input=TableCall,
    description=Prompts(__file__)("extract_table"),
)
# Each thread holds a database connection. Slow queries must leave some for searches and for the pages.
_QUERY_THREADS = ThreadPoolExecutor(min(MOST_AT_ONCE, 4), "mcp-query")
_OTHER_THREADS = ThreadPoolExecutor(4, "mcp")


def listed_tools() -> list[Tool]:
    plain = [tool for tool in offered_tools() if tool.collect is None]
    return [*plain, EXTRACTING] if EXTRACTING.available() else plain


def tools_for(member: Member) -> list[Tool]:
    told = replace(EXTRACTING, description=f"{EXTRACTING.description} {viewer_notice(member)}".strip())
    return [told if tool is EXTRACTING else tool for tool in listed_tools()]


def unknown_tool(name: str) -> Refusal:
    message = _("There is no tool “%(name)s”. The tools are: %(names)s.")
    return Refusal(message % {"name": name[:100], "names": ", ".join(tool.name for tool in listed_tools())})


def require_collection(tool: Tool, arguments: dict[str, Any]) -> None:
    if "collection" in tool.input.model_fields and not str(arguments.get("collection", "")).strip():
        raise Refusal(_("The argument “collection” is missing. list_collections gives the technical names."))


async def call(caller: Caller, name: str, arguments: dict[str, Any]) -> ToolResult:
    tool, asked_at = library.get(name), time.monotonic()

    def carry_out(key: ApiKey) -> ToolResult:
        if tool is None or not tool.offered or tool.collect:
            raise unknown_tool(name)
        if time.monotonic() - asked_at > WAIT_SECONDS:
            raise Refusal(_("Too many queries are running. Try again in a moment."))
        require_collection(tool, arguments)
        return call_tool(tool, arguments, ToolContext(scope_for(key.member)))

    is_query = tool is not None and tool.available is queries_enabled
    return await caller.run(carry_out, _QUERY_THREADS if is_query else _OTHER_THREADS)
