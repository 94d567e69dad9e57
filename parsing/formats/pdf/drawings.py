"""What a PDF page draws, and in which order: text objects, rules, filled areas and pictures."""

import itertools
import math
from collections.abc import Callable, Iterator
from ctypes import c_int, c_ulong, c_ushort
from dataclasses import dataclass, field
from typing import NamedTuple

import pypdfium2.raw as pdfium

from parsing.formats.pdf import bindings
from parsing.formats.pdf.frame import Rectangle, area_of, common, holds

Matrix = tuple[float, ...]
Point = tuple[float, float]

_IDENTITY = (1.0, 0.0, 0.0, 1.0, 0.0, 0.0)
_THIN = 3.0
_PALE, _WHITE = 200, 250
_EVERYWHERE = (-math.inf, -math.inf, math.inf, math.inf)
_NOWHERE = (0.0, 0.0, 0.0, 0.0)
_OPTIONAL_CONTENT = [ord("O"), ord("C"), 0]
_MAX_SEGMENTS = 4000  # A longer path is a picture.

# Shared scratch space: PDFium is used by one thread at a time.
_floats = bindings.Slots(6)
_integers = bindings.Slots(4, c_int)
_name, _length = bindings.Slots(3, c_ushort), bindings.Slots(1, c_ulong)


class TextObject(NamedTuple):
    address: int
    box: Rectangle
    turn: int  # the number of text objects that are drawn before it
    shade: int | None  # from 0 for black to 255 for white; None if it is not painted
    masked: bool  # A clip, a layer or transparency may hide it.
    scale: float  # of the forms around it


class Fill(NamedTuple):
    box: Rectangle
    turn: int
    order: int  # among fills and strokes
    shade: int | None  # None for pictures and gradients
    solid: bool = False  # It paints all of its box, and nothing shines through.
    picture: bool = False


class Stroke(NamedTuple):
    """A level or gently sloping line, such as may strike out a word."""

    box: Rectangle
    turn: int
    order: int


@dataclass(slots=True)
class Drawings:
    rules: list[Rectangle] = field(default_factory=list)
    texts: list[TextObject] = field(default_factory=list)
    fills: list[Fill] = field(default_factory=list)
    strokes: list[Stroke] = field(default_factory=list)
    curves: int = 0
    clips: dict[tuple[int, Matrix], Rectangle | None] = field(default_factory=dict)

    @property
    def now(self) -> tuple[int, int]:
        """The `turn` and `order` of what is drawn next."""
        return len(self.texts), len(self.fills) + len(self.strokes)


def read_drawings(page: int) -> Drawings:
    drawings = Drawings()
    objects = (bindings.page_object(page, index) for index in range(bindings.page_count(page)))
    _collect(objects, _IDENTITY, _EVERYWHERE, drawings, 0)
    return drawings


def _collect(objects: Iterator[int], outer: Matrix, clear: Rectangle, drawings: Drawings, depth: int) -> None:
    """`clear` is where the forms around these objects are sure to show them."""
    scale = math.hypot(outer[2], outer[3])
    for item in objects:
        kind = bindings.object_type(item)
        if kind == pdfium.FPDF_PAGEOBJ_TEXT:
            box, own = _bounds(item, outer), _clear_area(item, outer, clear, drawings)
            masked = own is not _EVERYWHERE and not holds(own, box)
            drawings.texts.append(
                TextObject(item, box, len(drawings.texts), _text_shade(item), masked, scale)
            )
        elif kind == pdfium.FPDF_PAGEOBJ_PATH:
            _path(item, outer, clear, drawings)
        elif kind in (pdfium.FPDF_PAGEOBJ_IMAGE, pdfium.FPDF_PAGEOBJ_SHADING):
            is_picture = kind == pdfium.FPDF_PAGEOBJ_IMAGE
            drawings.fills.append(Fill(_bounds(item, outer), *drawings.now, None, picture=is_picture))
        elif kind == pdfium.FPDF_PAGEOBJ_FORM and depth < 16:
            inner = (bindings.form_object(item, index) for index in range(bindings.form_count(item)))
            _collect(
                inner, _matrix(item, outer), _clear_area(item, outer, clear, drawings), drawings, depth + 1
            )


def _text_shade(item: int) -> int | None:
    mode = bindings.text_mode(item)
    if mode == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE:
        return None
    if mode > pdfium.FPDF_TEXTRENDERMODE_INVISIBLE:  # Its letters are a window for what is painted next.
        return 128
    colour_of = bindings.stroke_colour if mode == pdfium.FPDF_TEXTRENDERMODE_STROKE else bindings.fill_colour
    shade = _shade(colour_of, item)
    return (
        None
        if shade == 255 and not _integers.values[3] and mode == pdfium.FPDF_TEXTRENDERMODE_FILL
        else shade
    )


def _clear_area(item: int, outer: Matrix, clear: Rectangle, drawings: Drawings) -> Rectangle:
    """Where an object is sure to show as it is painted."""
    if bindings.has_transparency(item):
        return _NOWHERE
    for index in range(bindings.mark_count(item)):
        _name.values[0] = 0
        bindings.mark_name(bindings.object_mark(item, index), _name.at[0], 6, _length.at[0])
        if _name.values[:] == _OPTIONAL_CONTENT:
            return _NOWHERE
    clip = bindings.object_clip(item)
    for path in range(bindings.clip_count(clip)):
        # Objects under one clip share its points, so their address identifies it.
        key = bindings.clip_segment(clip, path, 0), outer
        if key not in drawings.clips:
            drawings.clips[key] = _clip_box(clip, path, outer)
        if (box := drawings.clips[key]) is None:
            return _NOWHERE
        clear = common(clear, box)
    return clear


def _clip_box(clip: int, path: int, outer: Matrix) -> Rectangle | None:
    """None unless the path is a rectangle."""
    if not 4 <= (count := bindings.clip_length(clip, path)) <= 6:
        return None
    points = [_point(bindings.clip_segment(clip, path, index), outer) for index in range(count)]
    return None if _area(points) < 0.99 * area_of(box := _around(points)) else box


def _path(item: int, outer: Matrix, clear: Rectangle, drawings: Drawings) -> None:
    bindings.path_mode(item, *_integers.at[:2])
    filled, stroked = _integers.values[:2]
    fill = _shade(bindings.fill_colour, item) if filled else 255
    stroke = _shade(bindings.stroke_colour, item) if stroked else 255
    count = bindings.path_count(item)
    if count <= 5:
        left, bottom, right, top = bounds = _bounds(item, outer)
        if min(right - left, top - bottom) <= _THIN:
            _add_rule(bounds, min(fill, stroke), drawings, may_strike=True)
            return
    if count > _MAX_SEGMENTS:
        drawings.curves += count
        drawings.fills.append(Fill(_bounds(item, outer), *drawings.now, None))
        return
    matrix = _matrix(item, outer)
    bindings.stroke_width(item, _floats.at[0])
    half = _floats.values[0] * abs(matrix[3] or matrix[1]) / 2 if stroked else 0
    outlines = list(_outlines(item, count, matrix))
    for points, curved in outlines:
        left, bottom, right, top = box = _around(points)
        thin = min(right - left, top - bottom) <= _THIN
        drawings.curves += curved
        if filled and not thin:
            # Of several outlines, one may be a hole in another.
            solid = len(outlines) == 1 and _area(points) > 0.95 * area_of(box)
            solid = solid and holds(_clear_area(item, outer, clear, drawings), box)
            drawings.fills.append(Fill(box, *drawings.now, fill, solid))
        if half > _THIN / 2:  # a marker's stroke
            drawings.fills.append(
                Fill((left - half, bottom - half, right + half, top + half), *drawings.now, stroke)
            )
        if thin:
            _add_rule(
                box,
                min(fill, stroke),
                drawings,
                may_strike=half <= _THIN / 2 and len(points) <= 5 and not curved,
            )
        elif len(points) == 2 and stroke < _PALE and right - left > top - bottom:
            drawings.strokes.append(Stroke(box, *drawings.now))
        elif min(fill, stroke) < _WHITE:
            edges = (_around([*pair]) for pair in itertools.pairwise(points))
            drawings.rules += [edge for edge in edges if min(edge[2] - edge[0], edge[3] - edge[1]) < 0.5]


def _add_rule(box: Rectangle, shade: int, drawings: Drawings, *, may_strike: bool) -> None:
    if shade < _WHITE:
        drawings.rules.append(box)
    if may_strike and shade < _PALE and box[2] - box[0] > max(_THIN, box[3] - box[1]):
        drawings.strokes.append(Stroke(box, *drawings.now))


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
        points.append(_point(segment, matrix))
    if points:
        yield points, curved


def _point(segment: int, matrix: Matrix) -> Point:
    bindings.segment_point(segment, *_floats.at[:2])
    return _apply(matrix, *_floats.values[:2])


def _shade(colour_of: Callable[..., int], item: int) -> int:
    """From 0 for black to 255 for white or clear, as it looks on white paper."""
    if not colour_of(item, *_integers.at):
        return 128
    red, green, blue, alpha = _integers.values[:]
    return int(255 - (255 - (red + green + blue) / 3) * alpha / 255)


def _bounds(item: int, outer: Matrix) -> Rectangle:
    bindings.object_bounds(item, *_floats.at[:4])
    left, bottom, right, top = _floats.values[:4]
    if outer is _IDENTITY:
        return left, bottom, right, top
    (x0, y0), (x1, y1) = _apply(outer, left, bottom), _apply(outer, right, top)
    return min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)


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
