"""Output tokens for a table of 500 lines, against a model that retypes it.

    python -m benchmarks.output_tokens

The reader runs over HTTP against the scripted server, which sends what a correct model would have to: this
measures how much the reader asks for, and says nothing about any model.
"""

import json
import random
import re
from decimal import Decimal
from typing import Any

from extraction.llm.reader import MemoryLayouts, Options, read_document
from extraction.plan import Column, Condition, Plan
from parsing.builder import Builder
from parsing.document import ParsedDocument
from providers.client import connect
from tests.support.model_server import ModelServer, Request
from tests.support.reading_model import ScriptedReader

LINES = 500
TARGET = 0.1
HARDWARE = ["Notebook 14 inch", "Docking station", "Monitor 27 inch", "Network switch", "Laser printer"]
OTHER = ["Support per hour", "Office licence", "Training day", "Hosting per month", "Travel expenses"]
# The pieces that byte-pair tokenisers never merge across. Each is at least one token.
PIECE = re.compile(r" ?[^\W\d_]+|\d{1,3}| ?[^\s\w]+|_|\s+")


def tokens(reply: object) -> int:
    return len(PIECE.findall(json.dumps(reply, separators=(",", ":"))))


def make_invoice() -> tuple[ParsedDocument, list[dict[str, str]]]:
    """Hardware and other lines in random order, so that verdicts seldom form long ranges."""
    chance, builder = random.Random(1), Builder("application/pdf")
    builder.paragraph("Example Systems Ltd\nInvoice no. 2025-0042\nInvoice date: 3 March 2025")
    cells, table = [], None
    for _ in range(LINES):
        count, price = chance.randint(1, 12), Decimal(chance.randint(500, 90000)) / 100
        cells.append([chance.choice(HARDWARE + OTHER), str(count), f"{price:.2f}", f"{count * price:.2f}"])
    for first in range(0, LINES, 40):
        if first:
            builder.new_page()
        rows: list[Any] = [("data", row) for row in cells[first : first + 40]]
        table = builder.table(
            [("header", ["Description", "Qty", "Unit price", "Amount"]), *rows], continues=table
        )
    builder.paragraph(f"Total: {sum(Decimal(row[3]) for row in cells)} EUR")
    return builder.finish(), [{"name": row[0], "quantity": row[1], "amount": row[3]} for row in cells]


def measure(doc: ParsedDocument, conditions: list[Condition]) -> tuple[int, int, list[str]]:
    """Output tokens, calls and the names in the result."""
    reader = ScriptedReader(
        columns={"name": "Description", "quantity": "Qty", "amount": "Amount"},
        verdict=lambda line: "yes" if any(name in line for name in HARDWARE) else "no",
    )
    replies = []

    def respond(request: Request) -> dict[str, Any]:
        wanted = request.body["response_format"]["json_schema"]["schema"]["properties"]
        reply = {key: value for key, value in reader(request).items() if key in wanted}
        replies.append(reply)
        return reply

    columns = [
        Column(name="Name"),
        Column(name="Quantity", type="number"),
        Column(name="Amount", type="number"),
    ]
    plan = Plan(unit="record", record="invoice line", columns=columns, row_conditions=conditions)
    with ModelServer(respond) as server:
        reading = read_document(doc, plan, connect(server.url, "scripted"), Options(), MemoryLayouts())
    return (
        sum(map(tokens, replies)),
        len(replies),
        [str(record.cells["Name"].value) for record in reading.records],
    )


def main() -> None:
    doc, lines = make_invoice()
    retyped = tokens({"rows": lines})
    print(f"Retyping {LINES} lines (three cells each, compact JSON, no places): {retyped} tokens")
    shares = []
    for label, conditions in (("all lines", []), ("only hardware", [Condition(text="only hardware")])):
        spent, calls, names = measure(doc, conditions)
        if names != [line["name"] for line in lines if not conditions or line["name"] in HARDWARE]:
            raise SystemExit(f"{label}: the reader gave other rows than the invoice has")
        shares.append(spent / retyped)
        print(f"{label}: {len(names)} rows, {calls} calls, {spent} tokens, {shares[-1]:.3f} of retyping")
    if max(shares) >= TARGET:
        raise SystemExit(f"The target of {TARGET} is missed.")


if __name__ == "__main__":
    main()
