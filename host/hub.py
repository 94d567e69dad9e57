"""Downloads model files from the Hugging Face hub (or the one at HF_ENDPOINT) into the cache.

huggingface-hub 2.8 is not used for two reasons. After a failed or stopped run it starts again at byte 0, and
the default language model has 2.7 GB. And it needs a mirror to answer HEAD as the hub does: through one that
did not, it missed the embedding model's 118 MB file, and 471 MB of weights with other vectors came instead.
"""

import http.client
import json
import os
import re
import sys
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import DownloadColumn, Progress

from host.errors import HostError
from host.home import cache_folder
from host.locks import locked

_PART = r"\w[\w.-]*"
NAME = re.compile(rf"({_PART}/{_PART})(?::({_PART})|/((?:{_PART}/)*{_PART}\.gguf))?", re.ASCII)
USUAL_QUANTISATION = "Q4_K_M"
TIMEOUT_SECONDS = 120.0


class NotOnHub(HostError):
    """The hub has no such repository or file."""


def fetch_gguf(name: str) -> Path:
    """The GGUF file for OWNER/REPOSITORY, which may be followed by :QUANTISATION or /FILE.gguf."""
    parts = NAME.fullmatch(name)
    if not parts:
        raise HostError(f"{name} is no name on the hub. Write OWNER/REPOSITORY, or add /FILE.gguf.")
    repository, quantisation, file = parts.groups()
    if not file:
        cached = [path.name for path in (cache_folder() / "models" / repository).glob("*.gguf")]
        file = _choose(cached, quantisation or USUAL_QUANTISATION) or _look_up(repository, quantisation)
    return fetch_file(repository, file)


def fetch_file(repository: str, file: str, timeout: float = TIMEOUT_SECONDS) -> Path:
    """The file's path in the cache. It appears when it is complete; an interrupted download resumes."""
    path = cache_folder() / "models" / repository / file
    if not path.exists():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with locked(path.with_name(f"{path.name}.lock")):
                if not path.exists():
                    _download(f"{repository}/resolve/main/{file}", path, timeout)
        except (OSError, http.client.HTTPException) as error:
            raise _failure(f"{repository}/{file}", error) from error
    return path


def _choose(files: list[str], quantisation: str) -> str | None:
    fitting = [file for file in files if file.lower().endswith(f"{quantisation.lower()}.gguf")]
    return min(fitting, key=len, default=None)


def _look_up(repository: str, quantisation: str | None) -> str:
    try:
        with _get(f"api/models/{repository}") as response:
            listed = [entry["rfilename"] for entry in json.load(response)["siblings"]]
    except (OSError, http.client.HTTPException, ValueError, KeyError) as error:
        raise _failure(repository, error) from error
    files = [file for file in listed if NAME.fullmatch(f"{repository}/{file}") and "mmproj" not in file]
    if len(files) == 1 and not quantisation:
        return str(files[0])
    if chosen := _choose(files, quantisation or USUAL_QUANTISATION):
        return chosen
    if not files:
        raise HostError(f"{repository} holds no GGUF file. Name a repository that does; most end in -GGUF.")
    raise HostError(f"Name one of the files of {repository} as {repository}/FILE: {', '.join(files[:20])}")


def _download(address: str, path: Path, timeout: float) -> None:
    draft, version = path.with_name(f"{path.name}.part"), path.with_name(f"{path.name}.etag")
    headers = {}
    if draft.exists() and version.exists() and draft.stat().st_size > 1:
        # One byte back, since a range that starts at the very end is an error.
        headers = {"Range": f"bytes={draft.stat().st_size - 1}-", "If-Range": version.read_text()}
    with _get(address, headers, timeout) as response, draft.open("ab") as file:
        done = file.truncate(draft.stat().st_size - 1 if response.status == 206 else 0)
        version.write_text(response.headers.get("ETag", ""))
        total = done + response.length if response.length is not None else None
        size = f", {total / 1e6:.0f} MB" if total else ""
        # A model's settings are several tiny files.
        quiet = path.suffix == ".json" and (total or 0) < 1e6
        if not quiet:
            print(f"Fetching {path.name}{size} (only this once) ...", file=sys.stderr)
        columns = (*Progress.get_default_columns(), DownloadColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True, disable=quiet) as progress:
            bar = progress.add_task("", total=total, completed=done)
            while chunk := response.read(1 << 20):
                done += file.write(chunk)
                progress.update(bar, completed=done)
    if total is not None and done != total:
        raise ConnectionError(f"the connection ended after {done} of {total} bytes")
    draft.rename(path)
    version.unlink()


def _get(address: str, headers: dict[str, str] | None = None, timeout: float = TIMEOUT_SECONDS) -> Any:
    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    request = urllib.request.Request(f"{hub}/{address}", headers=headers or {})
    if token := os.environ.get("HF_TOKEN"):
        request.add_unredirected_header("Authorization", f"Bearer {token}")
    return urllib.request.urlopen(request, timeout=timeout)


def _failure(name: str, error: Exception) -> HostError:
    if isinstance(error, urllib.error.HTTPError) and error.code in (401, 403, 404):
        cause, step = f"it answered {error.code}", "Check the name (a gated model needs HF_TOKEN)"
    else:
        cause, step = str(error), "Check the network connection and the free disk space and try again"
    kind = NotOnHub if getattr(error, "code", None) in (403, 404) else HostError
    return kind(f"Could not fetch {name} from the hub: {cause}. {step}, or use a file of your own.")
