"""Relation F1 of the tables that `auslese read` prints, on the ICDAR 2013 table competition."""

import argparse
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from statistics import mean
from typing import NamedTuple
from xml.etree import ElementTree

from parsing.formats.registry import read_file
from parsing.markdown_view import as_markdown

Relations = Counter[tuple[str, str, str]]


class GridCell(NamedTuple):
    text: str
    rows: range
    columns: range


def relations(cells: Iterable[GridCell]) -> Relations:
    """Each filled cell with its next filled neighbour to the right and below, by letters and digits."""
    filled = [cell._replace(text=text) for cell in cells if (text := re.sub(r"[\W_]", "", cell.text).lower())]
    lanes: dict[tuple[str, int], list[tuple[int, int]]] = {}
    for index, cell in enumerate(filled):
        for row in cell.rows:
            lanes.setdefault(("right", row), []).append((cell.columns.start, index))
        for column in cell.columns:
            lanes.setdefault(("below", column), []).append((cell.rows.start, index))
    pairs = {(way, a, b) for (way, _), lane in lanes.items() for (_, a), (_, b) in pairwise(sorted(lane))}
    return Counter((way, filled[a].text, filled[b].text) for way, a, b in pairs)


def gold_relations(path: Path) -> Relations:
    found = Relations()
    for table in ElementTree.parse(path).iter("table"):
        found += relations(
            GridCell(cell.findtext("content") or "", _span(region, cell, "row"), _span(region, cell, "col"))
            for region in table.iter("region")
            for cell in region.iter("cell")
        )
    return found


def _span(region: ElementTree.Element, cell: ElementTree.Element, axis: str) -> range:
    shift, start = int(region.get(f"{axis}-increment", 0)), int(cell.get(f"start-{axis}", 0))
    return range(start + shift, int(cell.get(f"end-{axis}", start)) + shift + 1)


def printed_tables(markdown: str) -> Iterator[list[GridCell]]:
    for block in markdown.split("\n\n"):
        lines = block.strip().split("\n")
        if len(lines) > 1 and lines[1].startswith("| --- |"):
            yield [
                GridCell(text, range(row, row + 1), range(column, column + 1))
                for row, line in enumerate([lines[0], *lines[2:]])
                for column, text in enumerate(re.split(r"(?<!\\)\|", line)[1:-1])
            ]


def f1(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def score(markdown: str, golds: Iterable[Path]) -> tuple[float, float]:
    """Precision and recall against the gold that suits best."""
    found = sum(map(relations, printed_tables(markdown)), Relations())
    scores = []
    for gold in map(gold_relations, golds):
        right = (found & gold).total()
        scores.append((right / max(1, found.total()), right / max(1, gold.total())))
    return max(scores, key=lambda pair: f1(*pair))


def golds_of(document: Path) -> list[Path]:
    """A document named with an "a" has a second gold with a "b"."""
    return sorted((document.parents[1] / "gold").glob(f"{document.stem.removesuffix('a')}*-str.xml"))


def summary(scores: list[tuple[float, float]]) -> str:
    precision, recall = (mean(values) for values in zip(*scores, strict=True))
    return f"{len(scores)}: precision {precision:.3f}, recall {recall:.3f}, F1 {f1(precision, recall):.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    scores = []
    for path in sorted((parser.parse_args().corpus / "pdf-tables" / "documents").iterdir()):
        scores.append(score(as_markdown(read_file(str(path), path.name)), golds_of(path)))
        print(f"  {path.name}: precision {scores[-1][0]:.2f}, recall {scores[-1][1]:.2f}")
    print(f"All {summary(scores)}")
    print(f"Every third, {summary(scores[2::3])}")


if __name__ == "__main__":
    main()
