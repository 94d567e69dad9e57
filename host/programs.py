"""Fetches outside programs from conda-forge on first need."""

import asyncio
import hashlib
import os
import re
import shutil
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from host.errors import HostError
from host.home import cache_folder
from host.locks import locked

CHANNEL = "conda-forge"


def fetch(packages: Sequence[str], *, cache: Path | None = None) -> Path:
    """The `bin` folder of an installation of these packages. Only the first call needs the network."""
    cache = cache or cache_folder()
    digest = hashlib.sha256("\n".join([*sorted(packages), os.uname().machine]).encode()).hexdigest()[:10]
    prefix = cache / "programs" / f"{_names(packages[:1])}-{digest}"
    # An installation embeds its absolute path, so it is built in place and reinstalled if it was moved.
    marker = prefix / ".complete"

    def is_complete() -> bool:
        return marker.exists() and marker.read_bytes() == bytes(prefix)

    if is_complete():
        return prefix / "bin"
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with locked(prefix.parent / f"{prefix.name}.lock"):
            if not is_complete():
                shutil.rmtree(prefix, ignore_errors=True)
                asyncio.run(_install(packages, prefix, cache))
                marker.write_bytes(bytes(prefix))
    except Exception as error:  # The installer's errors share no base class.
        cause = " ".join(str(error).split())[:300] or type(error).__name__
        raise HostError(
            f"Could not fetch {_names(packages)} from {CHANNEL} into {cache}: {cause}\n"
            "Check the network connection (a proxy goes in HTTPS_PROXY) and the free disk space, "
            "then run the command again."
        ) from error
    return prefix / "bin"


async def _install(packages: Sequence[str], prefix: Path, cache: Path) -> None:
    import rattler  # Slow to import, and needed once.

    started = time.monotonic()
    print(f"Fetching {_names(packages)} from {CHANNEL} (only this once) ...", file=sys.stderr, flush=True)
    records = await rattler.solve(
        [CHANNEL],
        list(packages),
        gateway=rattler.Gateway(cache_dir=cache / "repodata"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    megabytes = sum(record.size or 0 for record in records) / 1e6
    print(f"  {len(records)} packages, {megabytes:.0f} MB", file=sys.stderr, flush=True)
    await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=sys.stderr.isatty())
    print(f"  done in {time.monotonic() - started:.0f} s", file=sys.stderr, flush=True)


def _names(packages: Sequence[str]) -> str:
    return ", ".join(re.split(r"[ =<>\[]", package)[0] for package in packages)
