import threading

import pytest
from django.db import connection
from django.utils import translation
from pydantic import BaseModel

from agents.document_tools.tools import FIND_BY_SOURCE
from agents.tool_calls import execute_round
from agents.tools import Tool, ToolContext, ToolResult, checked_arguments
from providers.types import ToolCall
from tenants.isolation import in_tenant


class Number(BaseModel):
    number: int


@pytest.mark.django_db(transaction=True)
def test_a_rounds_calls_run_at_once_in_the_tenant_and_give_their_connections_back():
    together = threading.Barrier(3, timeout=20)

    def meet(context, arguments):
        with connection.cursor() as cursor:
            cursor.execute("SELECT current_setting('auslese.tenant')")
            together.wait()
            return ToolResult(f"{arguments.number} {cursor.fetchone()[0]} {translation.get_language()}")

    calls = [ToolCall(str(number), "meet", f'{{"number": {number}}}') for number in range(3)]
    calls.insert(1, ToolCall("x", "missing", "{}"))
    with in_tenant(7), translation.override("de"):
        # More calls in all than the pool has connections.
        for _ in range(5):
            made = execute_round(calls, [Tool("meet", "", Number, meet, str)], ToolContext(None))
    assert [result.text[:6] for _call, result in made.done] == ["0 7 de", "Error:", "1 7 de", "2 7 de"]


def test_an_argument_loses_its_nul_but_keeps_a_backslash_before_u0000():
    wanted = checked_arguments(FIND_BY_SOURCE, {"collection": "a\x00b", "source": "scans\\u0000.pdf"})
    assert (wanted.collection, wanted.source) == ("ab", "scans\\u0000.pdf")
