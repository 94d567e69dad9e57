"""Takes a record's value from the record of another list that has the same keys."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from extraction.document.rows import FoundRecord
from extraction.recipes.places import as_key
from extraction.recipes.recipe import Join
from extraction.records import Cell

_MOST_RIVALS = 3

Key = tuple[str, ...]


class Joiner:
    """One field's join. A value that may be another record's is left unverified, with its rivals."""

    def __init__(self, join: Join, field: str, others: Sequence[FoundRecord]) -> None:
        self.join = join
        self.offered: dict[Key, list[Cell]] = defaultdict(list)
        for other in others:
            self.offered[self._key(other.cells)].append(other.cells.get(field, Cell()))
        self.distinct = {key: _distinct(cells) for key, cells in self.offered.items()}
        self.given: dict[Key, list[Cell]] = defaultdict(list)

    def _key(self, cells: Mapping[str, Cell]) -> Key:
        return tuple(as_key(str(cells.get(name, Cell()).value or "")) for name in self.join.keys)

    def cell(self, cells: Mapping[str, Cell]) -> Cell | None:
        """Called for each record in turn, with the cells that it has so far."""
        key = self._key(cells)
        if not any(key) or not self.distinct.get(key):
            return None
        offered, given = self.offered[key], self.given[key]
        if not self.join.in_order:
            cell = self.distinct[key][0].model_copy()
        else:
            cell = offered[len(given)].model_copy() if len(given) < len(offered) else Cell()
        cell.verified &= all(cells[name].verified or cells[name].value is None for name in self.join.keys)
        given.append(cell)
        if not self.join.in_order:
            self._doubt(cell, key)
        return cell if cell.basis != "empty" else None

    def finish(self) -> None:
        """Order pairs records only where both lists have as many of them."""
        for key, given in self.given.items():
            if self.join.in_order and len(given) != len(self.offered[key]):
                for cell in given:
                    self._doubt(cell, key)

    def _doubt(self, cell: Cell, key: Key) -> None:
        if rivals := [one for one in self.distinct[key][: _MOST_RIVALS + 1] if one.value != cell.value]:
            cell.conflicts, cell.verified = rivals[:_MOST_RIVALS], False


def _distinct(cells: Sequence[Cell]) -> list[Cell]:
    firsts: dict[str, Cell] = {}
    for cell in cells:
        if cell.basis != "empty":
            firsts.setdefault(str(cell.value).casefold(), cell)
    return list(firsts.values())
