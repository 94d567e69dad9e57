"""Rectangles in a PDF's own coordinates, and where the displayed page shows them."""

import pypdfium2

from parsing.document import Box

Rectangle = tuple[float, float, float, float]  # left, bottom, right, top


class Frame:
    """The part of a page that is shown. `rotation` is in quarter turns clockwise."""

    def __init__(self, page: pypdfium2.PdfPage) -> None:
        self.box: Rectangle = page.get_bbox()
        self.rotation = page.get_rotation() // 90
        self.left, self.top, right, bottom = upright(self.box, self.rotation)
        self.width, self.height = (right - self.left) or 1.0, (bottom - self.top) or 1.0

    def displayed(self, box: Rectangle) -> Box:
        left, top, right, bottom = upright(box, self.rotation)
        x, y, width, height = self.left, self.top, self.width, self.height
        return (left - x) / width, (top - y) / height, (right - x) / width, (bottom - y) / height


def upright(box: Rectangle, turns: int) -> Rectangle:
    """As (left, top, right, bottom) with y growing downwards, for text turned anticlockwise by `turns`."""
    left, bottom, right, top = box
    if turns == 1:
        return bottom, left, top, right
    if turns == 2:
        return -right, bottom, -left, top
    if turns == 3:
        return -top, -right, -bottom, -left
    return left, -top, right, -bottom


def area_of(box: Rectangle) -> float:
    return max(0, box[2] - box[0]) * max(0, box[3] - box[1])


def common(one: Rectangle, other: Rectangle) -> Rectangle:
    return max(one[0], other[0]), max(one[1], other[1]), min(one[2], other[2]), min(one[3], other[3])


def overlaps(one: Rectangle, other: Rectangle) -> bool:
    return one[0] < other[2] and one[2] > other[0] and one[1] < other[3] and one[3] > other[1]


def holds(outer: Rectangle, inner: Rectangle) -> bool:
    """Allows for a letter's tail or accent that reaches over the edge."""
    return all(outer[at] - 1 <= inner[at] and inner[at + 2] <= outer[at + 2] + 1 for at in (0, 1))


def middle_of(box: Rectangle) -> Rectangle:
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    return x, y, x, y
