"""Compiles the PO files on first use, so that neither gettext's tools nor compiled files are needed."""

import hashlib
import os
from pathlib import Path

import polib

from host.home import cache_folder


def compiled_catalogs(locale: Path) -> Path:
    """A folder for LOCALE_PATHS in which all files `locale/LANGUAGE/*.po` are merged per language."""
    sources = sorted(locale.glob("*/*.po"))
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:16]
    folder = cache_folder() / "translations" / digest
    for language in {source.parent for source in sources}:
        target = folder / language.name / "LC_MESSAGES" / "django.mo"
        if not target.exists():
            _compile(sorted(language.glob("*.po")), target)
    return folder


def _compile(sources: list[Path], target: Path) -> None:
    merged = polib.POFile()
    merged.metadata = {
        "Content-Type": "text/plain; charset=UTF-8",
        "Plural-Forms": "nplurals=2; plural=(n != 1);",
    }
    entries = (entry for source in sources for entry in polib.pofile(str(source), encoding="utf-8"))
    merged.extend({(entry.msgctxt, entry.msgid): entry for entry in entries}.values())
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_suffix(f".{os.getpid()}")
    merged.save_as_mofile(str(draft))
    draft.replace(target)
