"""Whether each file of the corpus's file formats gives every expected string, or its refusal's cause."""

from pathlib import Path

from benchmarks.scoring import Json, arguments, load_gold
from parsing.errors import Unreadable
from parsing.formats.registry import read_file


def faults_of(path: Path, entry: Json, name: str) -> list[str]:
    try:
        text = " ".join(read_file(str(path), name).text.split())
    except Unreadable as error:
        return [] if error.code == entry["refuse"] else [f"refused as {error}"]
    return [
        *([f"not refused as {entry['refuse']}"] if entry["refuse"] else []),
        *(f"lacks {string!r}" for string in entry["must_contain"] if " ".join(string.split()) not in text),
        *(f"holds {string!r}" for string in entry["must_not_contain"] if " ".join(string.split()) in text),
    ]


def main() -> None:
    folder = arguments(__doc__, through_command=False).corpus / "file-formats"
    gold, right = load_gold(folder), 0
    for entry in gold:
        # Without its suffix, so that the content has to tell the type.
        faults = faults_of(folder / "documents" / entry["path"], entry, "document")
        right += not faults
        for fault in faults:
            print(f"{entry['path']}: {fault}")
    strings = sum(len(entry["must_contain"]) + len(entry["must_not_contain"]) for entry in gold)
    refusals = sum(bool(entry["refuse"]) for entry in gold)
    print(f"{right} of {len(gold)} files right ({strings} strings, {refusals} refusals checked)")


if __name__ == "__main__":
    main()
