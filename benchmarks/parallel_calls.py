"""Imported receipts, one model call each, 16 at once, against an endpoint that waits half a second.

Timed from the first receipt's call until the asker has the table, on real workers. With `--peer`, LangExtract
then reads the same receipts against the same endpoint; install `langextract[openai]` in that Python.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import mean
from typing import Any

import psutil

from tests.support.model_server import ModelServer, call, slow
from tests.support.reading_model import ScriptedReader
from tests.support.stack import Stack

AT_ONCE = 16
WAIT = 0.5
REQUEST = "List the date and total of every receipt"
COLUMNS = [{"name": "Date", "type": "date"}, {"name": "Total", "type": "number"}]

ASK = f"""
import json, os, time
from pathlib import Path
from tables.results.loader import load_table
from extraction.settings import NO_LIMITS
from jobs.events import follow
from knowledge.terminal import import_and_wait
from tenants.isolation import in_tenant
from tests.support.asking import Chat
from tests.support.factories import make_collection, make_member, make_tenant
member = make_member(make_tenant())
with in_tenant(member.tenant_id):
    import_and_wait(actor=member, collection=make_collection(member), source=Path(os.environ["RECEIPTS"]))
    # With instructions, the model also reads the receipts that the rules can prove.
    chat = Chat.of(member, concurrent_calls={AT_ONCE}, instructions="Be exact.", **NO_LIMITS)
    answer = chat.send({REQUEST!r})
    list(follow(answer.run))
    table = load_table(answer.run, answer.scope)
    print(json.dumps([time.time(), len(table.rows)]))
"""

PEER = f"""
import json, sys, time
from pathlib import Path
import langextract as lx
from langextract.providers.openai import OpenAILanguageModel
folder, url = sys.argv[1:]
documents = [lx.data.Document(file.read_text()) for file in sorted(Path(folder).iterdir())]
example = lx.data.ExampleData("Total 9.00", [lx.data.Extraction("total", "9.00")])
model = OpenAILanguageModel("scripted", api_key="none", base_url=url, max_workers={AT_ONCE})
results = lx.extract(
    documents, {REQUEST!r}, [example], model=model, max_char_buffer=100_000, batch_length=len(documents),
    max_workers={AT_ONCE}, fence_output=False, use_schema_constraints=False, show_progress=False,
)
print(json.dumps([time.time(), sum(bool(result.extractions) for result in results)]))
"""


class Endpoint:
    """Plans at once, and waits before each receipt's reply."""

    def __init__(self) -> None:
        self.calls: list[float] = []
        self.workers: list[psutil.Process] = []
        self.worker_seconds = 0.0
        self._reader = ScriptedReader(fields={"date": r"(\d\d/\d\d/\d{4})", "total": r"(\d+\.\d\d)"})

    def cpu_seconds(self) -> float:
        return sum(sum(worker.cpu_times()[:2]) for worker in self.workers)

    def __call__(self, request: Any) -> Any:
        if request.tools:
            return call("select", unit="document", record="receipt", columns=COLUMNS)
        if not self.calls:
            self.worker_seconds = self.cpu_seconds()
        self.calls.append(time.time())
        if self._reader.handles(request):
            return slow(self._reader(request), WAIT)
        amount = next((word for word in reversed(request.text.split()) if word[-1].isdigit()), "0")
        return slow({"extractions": [{"total": amount}]}, WAIT)


def _report(name: str, output: str, endpoint: Endpoint, server: ModelServer, count: int) -> None:
    ended, rows = json.loads(output.splitlines()[-1])
    seconds, ideal = ended - endpoint.calls[0], -(-count // AT_ONCE) * WAIT
    print(
        f"{name}: {seconds:.2f} s, {seconds / ideal:.3f} times the ideal {ideal:g} s "
        f"({len(endpoint.calls)} calls, at most {server.peak} at once, {rows} rows)"
    )
    # With every slot in use, a call starts when the one 16 places before it has ended.
    calls = endpoint.calls
    gaps = [later - earlier - WAIT for earlier, later in zip(calls, calls[AT_ONCE:], strict=False)]
    print(
        f"  {calls[AT_ONCE - 1] - calls[0]:.2f} s until all slots are in use, "
        f"{1000 * mean(gaps):.1f} ms between two calls in a slot, "
        f"{ended - calls[-1] - WAIT:.2f} s after the last reply"
    )
    endpoint.calls.clear()
    endpoint.workers = []
    server.reset()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that holds the corpus's sets")
    parser.add_argument("--peer", metavar="PYTHON", help="a Python that has LangExtract")
    parser.add_argument("--count", type=int, default=384)
    options = parser.parse_args()
    files = sorted((options.corpus / "receipts" / "documents").rglob("*.txt"))[: options.count]
    endpoint = Endpoint()
    with tempfile.TemporaryDirectory() as folder, ModelServer(respond=endpoint) as server:
        receipts = Path(folder, "receipts")
        receipts.mkdir()
        for number, file in enumerate(files):
            (receipts / f"{number:04}.txt").write_bytes(file.read_bytes())
        env = {"AUSLESE_MODEL": "scripted", "OPENAI_BASE_URL": server.url, "RECEIPTS": str(receipts)}
        # The product's defaults, in place of those for tests.
        env |= {"AUSLESE_LEASE_SECONDS": "15", "AUSLESE_MODEL_WORKERS": ""}
        with Stack(Path(folder, "home"), env=env) as stack:
            children = psutil.Process(stack.serve().server.pid).children()
            endpoint.workers = [child for child in children if "-Q model" in " ".join(child.cmdline())]
            output = stack.run("manage", "shell", "--verbosity", "0", "--command", ASK, timeout=900).stdout
            spent = endpoint.cpu_seconds() - endpoint.worker_seconds
            _report("Auslese", output, endpoint, server, len(files))
            print(f"  CPU of the model workers: {1000 * spent / len(files):.1f} ms a receipt")
        if options.peer:
            command = [options.peer, "-c", PEER, str(receipts), server.url]
            own = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
            output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=own).stdout
            _report("LangExtract", output, endpoint, server, len(files))


if __name__ == "__main__":
    main()
