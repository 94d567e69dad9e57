"""Documents a second with one model worker of four threads and with four, if the model waits half a second.

python -m benchmarks.load_workers [--documents 80] [--home FOLDER]

Four workers get four times the documents. The time is from the start of the reading to the answer's end.
"""

import subprocess
import time
from typing import Any

from benchmarks.cpu_time import cpu_seconds
from benchmarks.load_site import WAIT, Site, arguments, report, site

THREADS = 4


def _start_workers(running: Site, queue: str, count: int) -> list[Any]:
    command = "worker", "--queue", queue, "--threads", THREADS
    return [running.stack.start(*command, stderr=subprocess.DEVNULL) for _ in range(count)]


def _throughput(running: Site, workers: list[Any], documents: int) -> float:
    assert running.model
    threads, deadline = THREADS * len(workers), time.monotonic() + 180
    warm, member = running.member("warm", 2 * threads), running.member("workers", documents)
    # Until every thread has made a call, since a process takes seconds to start.
    running.model.reset()
    while running.model.peak < threads and time.monotonic() < deadline:
        running.finish(running.ask(warm, concurrent_calls=64), 2 * threads)
    before = sum(cpu_seconds(worker.pid) for worker in workers)
    running.model.reset()
    message = running.ask(member, concurrent_calls=64)
    running.finish(message, documents)
    seconds = message.run.ended_at.timestamp() - message.run.input["progress"]["began"]
    spent = sum(cpu_seconds(worker.pid) for worker in workers) - before
    report(
        f"{len(workers)} x {THREADS} threads: {documents} documents in {seconds:.1f} s, "
        f"{documents / seconds:.1f} a second of an ideal {threads / WAIT:g}; at most {running.model.peak} "
        f"calls at once; {1000 * spent / documents:.0f} ms of the workers' CPU each"
    )
    return float(documents / seconds)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--documents", type=int, default=80, help="for each worker")
    options = parser.parse_args()
    with site(options.home, model_wait=WAIT) as running:
        _start_workers(running, "cpu", 1)
        workers = _start_workers(running, "model", 1)
        one = _throughput(running, workers, options.documents)
        workers += _start_workers(running, "model", 3)
        four = _throughput(running, workers, 4 * options.documents)
    print(f"{four / one:.2f} times the throughput")


if __name__ == "__main__":
    main()
