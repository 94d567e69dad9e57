"""Executes the tool calls of one decision, in parallel where possible, and returns results in order."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from django.db import connection
from django.utils import translation

from agents.tools import Tool, ToolContext, ToolResult, checked_arguments, execute_call, refused
from jobs.slots import release_connection
from providers.types import ToolCall
from tenants.errors import Refusal
from tenants.isolation import current_tenant_id, in_tenant

# Each takes one of the process's pooled connections.
MOST_THREADS = 4


@dataclass
class Round:
    done: list[tuple[ToolCall, ToolResult]]
    # Calls that need consent or a child run. The loop handles them one at a time.
    deferred: list[ToolCall]


def execute_round(calls: Sequence[ToolCall], tools: Sequence[Tool], context: ToolContext) -> Round:
    named = {tool.name: tool for tool in tools}
    results: dict[ToolCall, ToolResult] = {}
    together, one_by_one, deferred = [], [], []
    for call in calls:
        tool = named.get(call.name)
        if tool and (tool.writes or tool.collect):
            try:
                # Validate first, so that the user is never asked to approve an invalid call.
                checked_arguments(tool, call.arguments)
                deferred.append(call)
            except Refusal as refusal:
                results[call] = refused(refusal)
        elif tool and tool.parallel:
            together.append(call)
        else:
            one_by_one.append(call)
    at_once = _at_once([partial(execute_call, call, tools, context) for call in together])
    results.update(zip(together, at_once, strict=True))
    results.update((call, execute_call(call, tools, context)) for call in one_by_one)
    return Round([(call, results[call]) for call in calls if call in results], deferred)


def _at_once(tasks: Sequence[Callable[[], ToolResult]]) -> list[ToolResult]:
    # Another thread has another connection, which would not see what an open transaction has written.
    if len(tasks) < 2 or connection.in_atomic_block:
        return [task() for task in tasks]
    tenant, language = current_tenant_id(), translation.get_language()

    def in_thread(task: Callable[[], ToolResult]) -> ToolResult:
        try:
            with in_tenant(tenant), translation.override(language):
                return task()
        finally:
            connection.close()

    # Release ours first: threads waiting for connections that their parents hold would deadlock the pool.
    release_connection()
    with ThreadPoolExecutor(min(len(tasks), MOST_THREADS), thread_name_prefix="tool") as pool:
        return list(pool.map(in_thread, tasks))
