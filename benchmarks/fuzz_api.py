"""Fuzzes the REST API, the pages, chat completions and MCP on its own server.

A 500, a logged fault, a hang or a reply that departs from the schema fails.
It needs `schemathesis` beside the project's dependencies. The seed fixes the requests, but not the ids.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.fuzzing.client import Client
from benchmarks.fuzzing.interfaces import fuzz_interfaces
from benchmarks.fuzzing.pages import fuzz_pages, read_pages
from benchmarks.fuzzing.rest import Fuzzer
from host.daemons import python_command, with_project
from tests.support.migrated import NOT_INHERITED

SETTINGS = {
    "AUSLESE_EMBEDDING_MODEL": "none",
    "AUSLESE_API_REQUESTS_PER_MINUTE": "0",
    "AUSLESE_MCP_REQUESTS_PER_MINUTE": "0",
}


def fuzz(client: Client, options: argparse.Namespace) -> None:
    """What changes the server for good comes last."""
    fuzzer = Fuzzer(client, options.seed)
    for name in fuzzer.operations:
        if re.search(options.only, name):
            fuzzer.fuzz(name, options.size)
    fuzz_pages(client, options.seed, options.size // 3, options.only)
    if re.search(options.only, "interfaces"):
        fuzz_interfaces(client, random.Random(options.seed), options.size)
    fuzzer.keep_some(options.size // 10)
    read_pages(client, options.only)


def report(client: Client) -> None:
    for title, start in (("REST", "[A-Z]"), ("Chat completions and MCP", "interface"), ("Pages", "page")):
        counted = {name: seen for name, seen in client.statuses.items() if re.match(start, name)}
        statuses = sum(counted.values(), Counter[int]())
        refused = [name for name, seen in counted.items() if min(seen) >= 400]
        print(f"{title}: {statuses.total()} requests, by status: {dict(sorted(statuses.items()))}")
        print(f"  {len(counted)} operations; never accepted: {', '.join(refused) or 'none'}")
    print(f"{len(client.faults)} faults")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", help="not needed")
    parser.add_argument("--size", type=int, default=30, help="requests for an operation with a body or query")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--only", default="", help='a pattern for "METHOD /route/", "page NAME" or "interfaces"'
    )
    options = parser.parse_args()
    inherited = {
        k: v for k, v in os.environ.items() if k == "AUSLESE_CACHE" or not k.startswith(NOT_INHERITED)
    }
    with (
        tempfile.TemporaryDirectory(prefix="auslese-fuzz-") as folder,
        subprocess.Popen(
            python_command("benchmarks.fuzzing.server", folder),
            env=with_project(inherited) | SETTINGS,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        ) as server,
    ):
        assert server.stdout
        client = Client(json.loads(server.stdout.readline()), Path(folder, "faults.log"))
        try:
            fuzz(client, options)
        finally:
            report(client)
    sys.exit(bool(client.faults))


if __name__ == "__main__":
    main()
