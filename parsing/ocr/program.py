"""Finds a Tesseract that knows German and English, and fetches one if there is none."""

import logging
import subprocess
import threading
import time
from pathlib import Path

LANGUAGES = ("deu", "eng")
_RETRY_SECONDS = 300
_lock = threading.Lock()
_found = ""
_failed_at: float | None = None


class TesseractNeeded(Exception):
    """Raised in a process that may not use the network, so that its parent looks for the program."""


def known_tesseract() -> str | None:
    """What `find_tesseract` has found before."""
    return _found if _found and Path(_found).exists() else None


def find_tesseract() -> str:
    """Its path, or "" if it cannot be had. After a failure, the next files do not each wait for another."""
    from host.errors import HostError
    from host.programs import fetch, find  # Slow to import, and of no use to the child.

    global _found, _failed_at
    with _lock:
        if known_tesseract():
            return _found
        _found = ""
        if _failed_at is None or time.monotonic() - _failed_at > _RETRY_SECONDS:
            try:
                program = find("tesseract")
                _found = str(program if knows_languages(program) else fetch(["tesseract"]) / "tesseract")
            except HostError as error:
                _failed_at = time.monotonic()
                logging.getLogger(__name__).warning("%s", error)
        return _found


def knows_languages(program: Path) -> bool:
    try:
        listing = subprocess.run([program, "--list-langs"], capture_output=True, timeout=60, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return set(LANGUAGES) <= set(listing.stdout.decode(errors="replace").split())
