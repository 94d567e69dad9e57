"""Fuzzes the REST API, chat completions and MCP on its own server. A 500, a logged fault or a hang fails.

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
from benchmarks.fuzzing.doors import fuzz_doors
from benchmarks.fuzzing.rest import Fuzzer
from host.daemons import python_command, with_project
from tests.support.migrated import NOT_INHERITED

SETTINGS = {
    "AUSLESE_EMBEDDING_MODEL": "none",
    "AUSLESE_GRAPH_URL": "",
    "AUSLESE_GRAPH_LOGIN_URL": "",
    "AUSLESE_API_REQUESTS_PER_MINUTE": "0",
    "AUSLESE_MCP_REQUESTS_PER_MINUTE": "0",
}


def fuzz(client: Client, options: argparse.Namespace) -> None:
    if re.search(options.only, "doors"):
        fuzz_doors(client, random.Random(options.seed), options.size)
    fuzzer = Fuzzer(client, options.seed)
    for operation in fuzzer.operations():
        if re.search(options.only, f"{operation.method.upper()} {operation.path}"):
            fuzzer.fuzz(operation, options.size)
            print(".", end="", file=sys.stderr, flush=True)


def report(client: Client) -> None:
    statuses = sum(client.statuses.values(), Counter[int]())
    refused = [label for label, seen in client.statuses.items() if min(seen) >= 400]
    print(f"\nNever accepted: {', '.join(refused) or 'none'}")
    print(f"{len(client.statuses)} operations, {len(client.statuses) - len(refused)} accepted at least once")
    print(f"{statuses.total()} requests, by status: {dict(sorted(statuses.items()))}")
    print(f"{len(client.faults)} faults")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", help="not needed")
    parser.add_argument("--size", type=int, default=30, help="requests for an operation with a body or query")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help='a pattern for "METHOD /route/", or "doors"')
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
