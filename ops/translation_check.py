"""Lists missing and unused German texts: `python -m ops.translation_check [PATH…]`."""

import io
import sys
from collections.abc import Iterator
from pathlib import Path

import polib
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from django.utils.translation.template import templatize

ROOT = Path(__file__).parent.parent
# Its texts are in a library's code, not in ours.
REWORDED = ROOT / "locale" / "de" / "allauth.po"
KEYWORDS = {
    **DEFAULT_KEYWORDS,
    "gettext_lazy": None,
    "gettext_noop": None,
    "ngettext_lazy": (1, 2),
    "pgettext_lazy": ((1, "c"), 2),
}
Key = tuple[str | None, str]


def _sources() -> Iterator[Path]:
    for package in sorted(ROOT.glob("*/__init__.py")):
        if package.parent.name not in ("tests", "benchmarks"):
            yield from sorted(package.parent.rglob("*.py"))
    yield from sorted(path for path in (ROOT / "templates").rglob("*") if path.is_file())


def used_texts() -> dict[Key, polib.POEntry]:
    texts: dict[Key, polib.POEntry] = {}
    for path in _sources():
        code = path.read_text(encoding="utf-8")
        if path.suffix != ".py":
            # The converted template keeps the page's indentation, which is not valid Python.
            code = "\n".join(line.strip() for line in templatize(code).splitlines())
        for line, message, _, context in extract("python", io.BytesIO(code.encode()), KEYWORDS):
            entry = polib.POEntry(msgctxt=context, occurrences=[(str(path.relative_to(ROOT)), str(line))])
            if isinstance(message, str):
                entry.msgid = message
            else:
                entry.msgid, entry.msgid_plural = message[:2]
                entry.msgstr_plural = {0: "", 1: ""}
            texts.setdefault((context, entry.msgid), entry)
    return texts


def german_texts() -> dict[Key, polib.POEntry]:
    paths = [path for path in sorted(ROOT.glob("locale/de/*.po")) if path != REWORDED]
    files = (polib.pofile(str(path), encoding="utf-8") for path in paths)
    return {(entry.msgctxt, entry.msgid): entry for file in files for entry in file.translated_entries()}


def main(prefixes: tuple[str, ...]) -> None:
    used, german = used_texts(), german_texts()
    for key, entry in used.items():
        if key not in german and entry.occurrences[0][0].startswith(prefixes or ""):
            print(entry)
    if not prefixes:
        for key in german.keys() - used.keys():
            print(f"# No longer used: {key[1]!r}")


if __name__ == "__main__":
    main(tuple(sys.argv[1:]))
