"""Speed and memory of reading, beside other libraries' bare reading of the same files.

`--peers` names a Python that has pypdf and `markitdown[pdf]`. Peers that it lacks are left out.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import pypdfium2

from parsing.formats.registry import read_file
from parsing.serialization import pack, unpack

LONG_PAGES = 2000
# How each reads `path`, and which share of the files: markitdown would take minutes over all.
PEERS = {
    "pypdfium2": ("[page.get_textpage().get_text_range() for page in lib.PdfDocument(path)]", 1),
    "liteparse": ("lib.LiteParse(ocr_enabled=False, quiet=True, emit_word_boxes=True).parse(path)", 1),
    "pypdf": ("[page.extract_text() for page in lib.PdfReader(path).pages]", 1),
    "markitdown": ("lib.MarkItDown().convert(path)", 8),
}
PEER = """
import json, sys, time
try:
    import {name} as lib
except ImportError:
    sys.exit()
cpu, start = time.process_time(), time.perf_counter()
for path in sys.argv[1:]:
    {reading}
print(json.dumps([time.process_time() - cpu, time.perf_counter() - start]))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that holds the corpus's sets")
    parser.add_argument("--peers", metavar="PYTHON", default=sys.executable)
    parser.add_argument("--only", choices=("reading", "peers"))
    options = parser.parse_args()
    folder = options.corpus / "contracts" / "documents"
    files = [str(path) for path in sorted(folder.rglob("*.pdf"))]
    if options.only in (None, "reading"):
        _measure_reading(options.corpus, files)
    if options.only in (None, "peers"):
        for name in PEERS:
            _peer(options.peers, name, files)


def _measure_reading(corpus: Path, files: list[str]) -> None:
    pages = sum(len(pypdfium2.PdfDocument(path)) for path in files)
    seconds, packed = _timed(lambda: [pack(read_file(path, path)) for path in files])
    print(f"Auslese (words, layout, tables, packed): {pages / seconds:.0f} pages per CPU second")
    print(f"  {sum(map(len, packed)) / pages / 1000:.1f} kB a page")
    seconds, _ = _timed(lambda: [unpack(data, words=False) for data in packed])
    print(f"  unpacked without words: {pages / seconds:.0f} pages/s")
    for path in sorted((corpus / "statutes" / "documents").glob("*.md")):
        print(f"{path.name}, {path.stat().st_size / 1e6:.1f} MB: {_reading_time(str(path)):.2f} s")
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as child:
        long = str(Path(folder) / "long.pdf")
        _write_long(files, long)
        seconds, megabytes = child.submit(_read_alone, long).result()
        print(f"One PDF of {LONG_PAGES} pages: {seconds:.1f} CPU seconds, at most {megabytes:.0f} MB")


def _peer(python: str, name: str, files: list[str]) -> None:
    reading, step = PEERS[name]
    command = [python, "-c", PEER.format(name=name, reading=reading), *files[::step]]
    if output := subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout:
        cpu, seconds = json.loads(output.splitlines()[-1])
        pages = sum(len(pypdfium2.PdfDocument(path)) for path in files[::step])
        print(
            f"{name}, one process, {len(files[::step])} of {len(files)} files: "
            f"{pages / seconds:.0f} pages/s, {pages / cpu:.0f} per CPU second"
        )


def _timed(work: Callable[[], list[Any]]) -> tuple[float, list[Any]]:
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def _reading_time(path: str) -> float:
    return _timed(lambda: [pack(read_file(path, path))])[0]


def _write_long(files: list[str], path: str) -> None:
    pdf = pypdfium2.PdfDocument.new()
    while len(pdf) < LONG_PAGES:
        for file in files:
            source = pypdfium2.PdfDocument(file)
            if count := min(len(source), LONG_PAGES - len(pdf)):
                pdf.import_pages(source, list(range(count)))
    pdf.save(path)


def _read_alone(path: str) -> tuple[float, float]:
    seconds = _reading_time(path)
    status = Path("/proc/self/status")  # Linux's rusage would count the parent's peak too.
    if status.exists():
        return seconds, int(status.read_text().partition("VmHWM:")[2].split()[0]) / 1024
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


if __name__ == "__main__":
    main()
