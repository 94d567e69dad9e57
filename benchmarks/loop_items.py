"""A workflow's loop over 200 items at parallelism 10, against an endpoint that waits half a second.

Timed on real workers, from the reply that lists the items until the run has ended. With `--kill`, the model
worker is killed in mid-loop, and the items whose model was asked twice are counted.
"""

import argparse
import json
import os
import re
import signal
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import psutil

from tests.support.model_server import ModelServer, slow
from tests.support.stack import Stack

PARALLELISM = 10
WAIT = 0.5

ASK = f"""
import json, time
from jobs.events import follow
from tenants.isolation import in_tenant
from tests.support.factories import make_member, make_tenant
from tests.support.workflows import list_loop, listing, workflow_chat
member = make_member(make_tenant())
with in_tenant(member.tenant_id):
    answer = workflow_chat(member, listing(), list_loop(parallelism={PARALLELISM}, max_items=500)).send("Go")
    list(follow(answer.run, pause=0.5))
    ends = [(e.data["number"], e.at.timestamp()) for e in answer.run.events.filter(kind="workflow_item")]
    print(json.dumps([answer.run.ended_at.timestamp(), answer.prose.count("Answered."), ends]))
"""


class Endpoint:
    def __init__(self, count: int, kill_at: int | None) -> None:
        self.count, self.kill_at = count, kill_at
        self.workers: list[psutil.Process] = []
        self.items: list[int] = []
        self.listed_at = self.killed_at = self.cpu_before = 0.0

    def cpu_seconds(self) -> float:
        return sum(sum(worker.cpu_times()[:2]) for worker in self.workers)

    def __call__(self, request: Any) -> Any:
        if request.schema_name:
            self.listed_at, self.cpu_before = time.time(), self.cpu_seconds()
            return {"entries": [f"Item {number}" for number in range(1, self.count + 1)]}
        self.items.append(int(re.findall(r"Item (\d+)", request.text)[0]))
        if len(self.items) == self.kill_at:
            for worker in self.workers:
                os.kill(worker.pid, signal.SIGKILL)
            self.killed_at = time.time()
        return slow("Answered.", WAIT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", help="not needed")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--kill", action="store_true")
    options = parser.parse_args()
    endpoint = Endpoint(options.count, options.count // 2 if options.kill else None)
    with tempfile.TemporaryDirectory() as folder, ModelServer(respond=endpoint) as server:
        env = {"AUSLESE_MODEL": "scripted", "OPENAI_BASE_URL": server.url}
        # The product's defaults, in place of those for tests.
        env |= {"AUSLESE_LEASE_SECONDS": "15", "AUSLESE_MODEL_WORKERS": ""}
        with Stack(Path(folder, "home"), env=env, durable=True) as stack:
            children = psutil.Process(stack.serve().server.pid).children()
            endpoint.workers = [child for child in children if "-Q model" in " ".join(child.cmdline())]
            output = stack.run("manage", "shell", "--verbosity", "0", "--command", ASK, timeout=900).stdout
            ended, answers, ends = json.loads(output.splitlines()[-1])
            seconds, ideal = ended - endpoint.listed_at, -(-options.count // PARALLELISM) * WAIT
            print(
                f"{seconds:.2f} s, {seconds / ideal:.3f} times the ideal {ideal:g} s "
                f"({len(endpoint.items)} calls, at most {server.peak} at once, {answers} answers)"
            )
            if options.kill:
                twice = {item for item, calls in Counter(endpoint.items).items() if calls > 1}
                finished = {item for item, at in ends if at < endpoint.killed_at}
                print(
                    f"Finished before the kill: {len(finished)}, of which repeated: {len(finished & twice)}"
                )
                print(f"Open at the kill and asked again: {len(twice - finished)}")
            else:
                spent = endpoint.cpu_seconds() - endpoint.cpu_before
                print(f"CPU of the model workers: {1000 * spent / options.count:.1f} ms an item")


if __name__ == "__main__":
    main()
