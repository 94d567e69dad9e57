"""Time and memory of `auslese ingest` for a number of invented documents, and for ten times as many.

python -m benchmarks.growth [DOCUMENTS] [--embed]

What an import of one document takes is subtracted, since the start-up would flatter the ratio.
"""

import argparse
import os
import random
import tempfile
import time
from contextlib import suppress
from itertools import accumulate
from pathlib import Path

import psutil

from benchmarks.cpu_time import cpu_seconds
from providers.embeddings.default import DEFAULT_MODEL
from tests.support.stack import Stack

SECTIONS = 8


def _write(folder: Path, count: int) -> None:
    chance = random.Random(count)
    syllables = [a + b + c for a in "bdfgklmnprstw" for b in "aeiou" for c in ("", "l", "n", "r")]
    words = ["".join(chance.choices(syllables, k=3)) for _ in range(20_000)]
    shares = list(accumulate(1 / (rank + 20) for rank in range(len(words))))
    for number in range(count):
        texts = (" ".join(chance.choices(words, cum_weights=shares, k=70)) for _ in range(SECTIONS))
        path = folder / str(number // 50) / f"{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"# Teil {n}\n\nEs ist der {text}.\n\n" for n, text in enumerate(texts)))


def _ingest(stack: Stack, folder: Path, count: int) -> tuple[float, float, float]:
    """Seconds, CPU seconds with PostgreSQL's, and the most megabytes of the command and its readers."""

    def spent() -> float:
        return sum(os.times()[2:4]) + cpu_seconds(stack.pid("postgres"))

    _write(folder, count)
    stack.run("add-tenant", f"t{count}")
    most, before, start = 0, spent(), time.perf_counter()
    command = stack.start("ingest", folder, "--tenant", f"t{count}", "--collection", "c")
    while command.poll() is None:
        with suppress(psutil.Error):
            root = psutil.Process(command.pid)
            most = max(most, sum(one.memory_info().rss for one in [root, *root.children(recursive=True)]))
        time.sleep(0.1)
    seconds, (output, errors) = time.perf_counter() - start, command.communicate()
    assert f"{count} of {count} files are ready" in output, errors
    return seconds, spent() - before, most / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("documents", type=int, nargs="?", default=300)
    parser.add_argument("--embed", action="store_true", help="with the local embedding model")
    options = parser.parse_args()
    env = {
        "AUSLESE_LEASE_SECONDS": "15",
        "AUSLESE_EMBEDDING_MODEL": DEFAULT_MODEL if options.embed else "none",
    }
    with (
        tempfile.TemporaryDirectory() as scratch,
        Stack(Path(scratch, "home"), env=env, durable=True) as stack,
    ):
        results = []
        for count in (1, options.documents, 10 * options.documents):
            results.append(result := _ingest(stack, Path(scratch, str(count)), count))
            print(
                f"{count:>6} documents: {result[0]:.1f} s, {result[1]:.1f} CPU s, {result[2]:.0f} MB",
                flush=True,
            )
    one, few, many = results
    wall, cpu = ((many[n] - one[n]) / (few[n] - one[n]) for n in (0, 1))
    print(f"Ten times the documents: {wall:.1f} times the time, {cpu:.1f} times the CPU time,", end=" ")
    print(f"{many[2] / few[2]:.2f} times the memory")


if __name__ == "__main__":
    main()
