"""From upload until every file is ready for extraction, on a running platform with its real workers."""

import json
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.stack import Stack

# The same call as the upload page's, without the browser's transfer.
UPLOAD = """
import json, os, time
from pathlib import Path
from benchmarks.importing import cpu_seconds
from knowledge.imports import files_under, import_files
from knowledge.models import Content
from tenants.isolation import in_tenant
from tests.support.factories import make_collection, make_member, make_tenant
member, roots = make_member(make_tenant()), json.loads(os.environ["ROOTS"]) | {"upload": os.getpid()}
with in_tenant(member.tenant_id):
    collection = make_collection(member)
    before, start = {name: cpu_seconds(pid) for name, pid in roots.items()}, time.perf_counter()
    import_files(actor=member, collection=collection, files=files_under(Path(os.environ["FILES"])))
    while Content.objects.filter(state=Content.State.IMPORTING).exists():
        time.sleep(0.1)
    seconds = time.perf_counter() - start
    spent = {name: cpu_seconds(pid) - before[name] for name, pid in roots.items()}
    print(json.dumps([sum(Content.objects.values_list("pages", flat=True)), seconds, spent]))
"""


def cpu_seconds(pid: int) -> float:
    """Of a process and all that it has started."""
    total, root = 0.0, psutil.Process(pid)
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def measure_import(files: Path) -> None:
    # The product's defaults, in place of those for tests.
    env = {"AUSLESE_LEASE_SECONDS": "15", "AUSLESE_MODEL_WORKERS": "", "FILES": str(files.resolve())}
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder, "home"), env=env, durable=True) as stack:
        roots = {"workers": stack.serve().server.pid, "PostgreSQL": stack.pid("postgres")}
        command = "manage", "shell", "--verbosity", "0", "--command", UPLOAD
        output = stack.run(*command, env={"ROOTS": json.dumps(roots)}, timeout=900).stdout
    pages, seconds, spent = json.loads(output.splitlines()[-1])
    print(f"Auslese, from upload to ready: {pages} pages in {seconds:.1f} s, {pages / seconds:.0f} pages/s")
    parts = ", ".join(f"{name} {cpu:.1f} s" for name, cpu in spent.items())
    print(f"  {pages / sum(spent.values()):.0f} pages per CPU second ({parts})")
