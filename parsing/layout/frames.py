"""Finds where rules cross to make a frame with cells."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from operator import attrgetter

from parsing.layout.geometry import Rule, Sheet, Token

TOUCH = 2.5  # Rules this close to each other meet.
_MAX_RULES = 2000  # More make a drawing.
_LEFT = attrgetter("left")


@dataclass(slots=True, eq=False)
class Frame:
    across: list[Rule]
    down: list[Rule]
    left: float
    top: float
    right: float
    bottom: float

    def holds(self, token: Token) -> bool:
        return (
            self.top < (token.top + token.bottom) / 2 < self.bottom
            and self.left < (token.left + token.right) / 2 < self.right
        )

    def walls_at(self, y: float) -> list[float]:
        return sorted(rule.left for rule in self.down if rule.top < y < rule.bottom)


def find_frames(sheet: Sheet) -> list[Frame]:
    across, down = sheet.across, sheet.down
    if len(across) < 3 or not down or len(across) + len(down) > _MAX_RULES:
        return []
    leaders = list(range(len(across) + len(down)))

    def leader(at: int) -> int:
        while leaders[at] != at:
            leaders[at] = leaders[leaders[at]]
            at = leaders[at]
        return at

    for at, rule in enumerate(across):
        first = bisect_left(down, rule.left - TOUCH, key=_LEFT)
        for other in range(first, bisect_right(down, rule.right + TOUCH, key=_LEFT)):
            if down[other].top - TOUCH <= rule.top <= down[other].bottom + TOUCH:
                leaders[leader(len(across) + other)] = leader(at)
    groups: dict[int, tuple[list[Rule], list[Rule]]] = {}
    for at, rule in enumerate(across + down):
        groups.setdefault(leader(at), ([], []))[at >= len(across)].append(rule)
    return [_frame(*group, sheet) for group in groups.values() if len(group[0]) > 2 and group[1]]


def _frame(across: list[Rule], down: list[Rule], sheet: Sheet) -> Frame:
    """Word processors shade a cell line by line. Beside drawn borders, the edges of shading are no rules."""
    lefts, tops, rights, bottoms = zip(*across, *down, strict=True)
    frame = Frame(across, down, min(lefts), min(tops), max(rights), max(bottoms))
    heights, walls = set(), set()
    for left, top, right, bottom in sheet.rules:
        if frame.left - TOUCH < left < frame.right + TOUCH and frame.top - TOUCH < top < frame.bottom + TOUCH:
            if right - left > 4 > bottom - top > 0.1:
                heights.add(round(top + bottom) / 2)
            elif bottom - top > 4 > right - left > 0.1:
                walls.add(round(left + right) / 2)
    if len(heights) > 2 and len(walls) > 2:
        frame.across = [rule for rule in across if rule.top in heights]
    return frame
