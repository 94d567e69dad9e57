"""Times each feature through the page, REST, /v1, MCP and the command, on one real installation.

    python -m benchmarks.features [--sizes 1000 100000] [--only matching sign_off] [--seed 1]

A size is the number of a table's rows, of a dataset's, of both sides of a match together, and of the
documents in a library, audit entries and model calls. For each 1,000 there are 10 members, 10 threads and 5
invoices that are really read, and for each 2,000 an item in a workflow's loop. All is invented, the model is
scripted and nothing is embedded. Each operation runs once, and ends when its jobs have. CPU times and queries
are those of all processes, so they include a few of idle workers.
"""

import argparse
import tempfile
import time
from pathlib import Path

from benchmarks.features.clients import Clients, Timing
from benchmarks.features.operations import AREAS
from benchmarks.load_site import report, site
from host.home import Home
from tests.support.migrated import copy_migrated_database


def _print(sizes: list[int], timings: list[dict[tuple[str, str], Timing]]) -> None:
    """The slowest at the last size come first."""
    print(f"{'':56}", *(f"{f'{size}: s':>12} {'CPU s':>6} {'queries':>7}" for size in sizes))
    for key in sorted(timings[-1], key=lambda key: -timings[-1][key].seconds):
        figures = ("{:12.2f} {:6.2f} {:7}".format(*each[key]) for each in timings)
        print("{:48} {:7}".format(*key), *figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 100_000], help="each at least 1000")
    parser.add_argument("--only", nargs="+", choices=list(AREAS), default=list(AREAS))
    parser.add_argument("--seed", type=int, default=1)
    options, timings = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        copy_migrated_database(Home(home))
        with (home / "postgres" / "postgresql.auto.conf").open("a") as settings:
            settings.write("shared_preload_libraries = pg_stat_statements\n")
        with site(home, model_wait=0) as running:
            from benchmarks.features.company import Company

            running.owner.execute("CREATE EXTENSION pg_stat_statements")
            running.stack.serve()
            for size in options.sizes:
                company = Company(running, size, options.seed)
                clients = Clients(running, company.member)
                for area in options.only:
                    began = time.perf_counter()
                    with running.inside(company.member):
                        AREAS[area](company, clients)
                    report(f"{area} at {size}, with its data: {time.perf_counter() - began:.0f} s")
                timings.append(clients.timings)
    _print(options.sizes, timings)


if __name__ == "__main__":
    main()
