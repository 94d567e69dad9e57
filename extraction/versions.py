"""A hash of the code that reads documents, so that nothing kept outlives the code that made it."""

import hashlib
from functools import cache
from pathlib import Path

_FOLDERS = ("checks", "document", "llm", "recipes", "rules", "vocabulary", "../parsing/values")
_MODULES = ("conditions", "kinds", "records", "roles")


@cache
def code_version() -> str:
    here = Path(__file__).parent
    files = sorted(file for name in _FOLDERS for file in (here / name).rglob("*.*") if file.suffix != ".pyc")
    files += [here / f"{name}.py" for name in _MODULES]
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()[:16]
