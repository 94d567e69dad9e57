"""What a PDF page draws beside its text: rules, dark boxes that may hide text, and pictures."""

import itertools
from collections.abc import Iterator
from ctypes import c_int
from dataclasses import dataclass, field

import pypdfium2.raw as pdfium

from parsing.formats.pdf import bindings

Rectangle = tuple[float, float, float, float]  # left, bottom, right, top in the PDF's own coordinates
Matrix = tuple[float, ...]
Point = tuple[float, float]

_IDENTITY = (1.0, 0.0, 0.0, 1.0, 0.0, 0.0)
_THIN = 3.0
_DARK, _WHITE = 60, 250
_MAX_SEGMENTS = 4000  # A longer path is a picture.

# Shared scratch space: PDFium is used by one thread at a time.
_floats = bindings.Slots(6)
_integers = bindings.Slots(4, c_int)


@dataclass(slots=True)
class Drawings:
    rules: list[Rectangle] = field(default_factory=list)
    # Each with the number of text objects that were drawn before it.
    dark_boxes: list[tuple[Rectangle, int]] = field(default_factory=list)
    light_boxes: list[tuple[Rectangle, int]] = field(default_factory=list)
    texts: dict[int, int] = field(default_factory=dict)  # the address of a text object: its turn
    picture_area: float = 0.0
    curves: int = 0

    def darkens(self, area: Rectangle) -> bool:
        left, bottom, right, top = area
        return any(left < b[2] and right > b[0] and bottom < b[3] and top > b[1] for b, _ in self.dark_boxes)

    def hides(self, text_object: int, x: float, y: float) -> bool:
        """Light text on a dark ground can be read. Text under the box, or dark on it, cannot."""
        turn = self.texts.get(text_object, 0)
        for (left, bottom, right, top), before in self.dark_boxes:
            if left <= x <= right and bottom <= y <= top:
                if turn < before:
                    return True
                lit = any(
                    before <= later <= turn and box[0] <= x <= box[2] and box[1] <= y <= box[3]
                    for box, later in self.light_boxes
                )
                if not lit and _shade(bindings.fill_colour, text_object) <= _DARK:
                    return True
        return False


def read_drawings(page: int) -> Drawings:
    drawings = Drawings()
    objects = (bindings.page_object(page, index) for index in range(bindings.page_count(page)))
    _collect(objects, _IDENTITY, drawings, 0)
    return drawings


def _collect(objects: Iterator[int], outer: Matrix, drawings: Drawings, depth: int) -> None:
    for item in objects:
        kind = bindings.object_type(item)
        if kind == pdfium.FPDF_PAGEOBJ_TEXT:
            drawings.texts[item] = len(drawings.texts)
        elif kind == pdfium.FPDF_PAGEOBJ_PATH:
            _path(item, outer, drawings)
        elif kind == pdfium.FPDF_PAGEOBJ_IMAGE:
            left, bottom, right, top = _bounds(item, outer)
            drawings.picture_area += (right - left) * (top - bottom)
            drawings.light_boxes.append(((left, bottom, right, top), len(drawings.texts)))
        elif kind == pdfium.FPDF_PAGEOBJ_FORM and depth < 16:
            inner = (bindings.form_object(item, index) for index in range(bindings.form_count(item)))
            _collect(inner, _matrix(item, outer), drawings, depth + 1)


def _path(item: int, outer: Matrix, drawings: Drawings) -> None:
    bindings.path_mode(item, *_integers.at[:2])
    filled, stroked = _integers.values[:2]
    fill = _shade(bindings.fill_colour, item) if filled else 255
    stroke = _shade(bindings.stroke_colour, item) if stroked else 255
    count = bindings.path_count(item)
    if count <= 5:
        left, bottom, right, top = bounds = _bounds(item, outer)
        if min(right - left, top - bottom) <= _THIN:
            if min(fill, stroke) < _WHITE:
                drawings.rules.append(bounds)
            return
    if count > _MAX_SEGMENTS:
        drawings.curves += count
        return
    matrix = _matrix(item, outer)
    for points, curved in _outlines(item, count, matrix):
        left, bottom, right, top = box = _around(points)
        thin = min(right - left, top - bottom) <= _THIN
        drawings.curves += curved
        if filled and not thin and _area(points) > 0.85 * (right - left) * (top - bottom):
            # A frame is filled between two outlines by the even-odd rule, and covers nothing.
            if fill > _DARK:
                drawings.light_boxes.append((box, len(drawings.texts)))
            elif count <= 5 or not _is_frame(item, count, matrix, box):
                drawings.dark_boxes.append((box, len(drawings.texts)))
        elif stroke <= _DARK and len(points) == 2 and thin:
            bindings.stroke_width(item, _floats.at[0])
            half = _floats.values[0] * abs(matrix[3] or matrix[1]) / 2
            if half > _THIN:  # a marker's stroke
                drawings.dark_boxes.append(((left, bottom - half, right, top + half), len(drawings.texts)))
        if min(fill, stroke) >= _WHITE:
            continue
        if thin:
            drawings.rules.append(box)
        else:
            edges = (_around([*pair]) for pair in itertools.pairwise(points))
            drawings.rules += [edge for edge in edges if min(edge[2] - edge[0], edge[3] - edge[1]) < 0.5]


def _is_frame(item: int, count: int, matrix: Matrix, box: Rectangle) -> bool:
    if count > 60:
        return False
    others = (_around(points) for points, _ in _outlines(item, count, matrix))
    return any(
        other != box and all(abs(a - b) <= 2 * _THIN for a, b in zip(other, box, strict=True))
        for other in others
    )


def _outlines(item: int, count: int, matrix: Matrix) -> Iterator[tuple[list[Point], bool]]:
    points: list[Point] = []
    curved = False
    for index in range(count):
        segment = bindings.path_segment(item, index)
        kind = bindings.segment_type(segment)
        if kind == pdfium.FPDF_SEGMENT_MOVETO and points:
            yield points, curved
            points, curved = [], False
        curved = curved or kind == pdfium.FPDF_SEGMENT_BEZIERTO
        bindings.segment_point(segment, *_floats.at[:2])
        points.append(_apply(matrix, *_floats.values[:2]))
    if points:
        yield points, curved


def _shade(colour_of: object, item: int) -> int:
    """From 0 for black to 255 for white or clear, as it looks on white paper."""
    if not colour_of(item, *_integers.at):  # type: ignore[operator]
        return 128
    red, green, blue, alpha = _integers.values
    lightest, darkest = max(red, green, blue), min(red, green, blue)
    shade = lightest if lightest <= _DARK else max(darkest, _DARK + 1)
    return int(255 - (255 - shade) * alpha / 255)


def _bounds(item: int, outer: Matrix) -> Rectangle:
    bindings.object_bounds(item, *_floats.at[:4])
    left, bottom, right, top = _floats.values[:4]
    if outer is _IDENTITY:
        return left, bottom, right, top
    return _around([_apply(outer, left, bottom), _apply(outer, right, top)])


def _matrix(item: int, outer: Matrix) -> Matrix:
    bindings.object_matrix(item, _floats.at[0])
    a, b, c, d, e, f = _floats.values
    p, q, r, s, _, _ = outer
    return (a * p + b * r, a * q + b * s, c * p + d * r, c * q + d * s, *_apply(outer, e, f))


def _apply(matrix: Matrix, x: float, y: float) -> Point:
    return matrix[0] * x + matrix[2] * y + matrix[4], matrix[1] * x + matrix[3] * y + matrix[5]


def _around(points: list[Point]) -> Rectangle:
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def _area(points: list[Point]) -> float:
    following = points[1:] + points[:1]
    return abs(sum(x * v - u * y for (x, y), (u, v) in zip(points, following, strict=True))) / 2
