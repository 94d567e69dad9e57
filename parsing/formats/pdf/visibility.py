"""Finds the text of a PDF page that nobody can see, or that is struck out.

Geometry only picks the suspects. Whether they show is decided by rendering the page with and without them,
which is right for any clip, blend mode or mask.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Generic, TypeVar

import pypdfium2

from parsing.formats.legibility import LEAST_CONTRAST, LEAST_POINTS
from parsing.formats.pdf import bindings
from parsing.formats.pdf.drawings import Drawings, Fill, Stroke, TextObject
from parsing.formats.pdf.frame import Frame, Rectangle, area_of, holds, middle_of, overlaps

if TYPE_CHECKING:
    from PIL.Image import Image

REDACTED = "█"
_CLEAR_CONTRAST, _DARK = 60, 60  # of 255
_BANDS = 60
_GAP = 8  # points between the letters of a run
_MAX_LEVEL = 2  # Suspects that lie over each other are tested apart, bottom first.

Item = TypeVar("Item", Fill, Stroke, TextObject)


class _Index(Generic[Item]):
    """Things by their height on the page, so that finding those at a place takes no search of all."""

    def __init__(self, frame: Rectangle, items: Iterable[Item]) -> None:
        self._bands: defaultdict[int, list[Item]] = defaultdict(list)
        self._band = (frame[3] - frame[1]) / _BANDS or 1
        self._bottom = frame[1]
        for item in items:
            for band in self._range(item.box[1], item.box[3]):
                self._bands[band].append(item)

    def _range(self, bottom: float, top: float) -> range:
        first, last = (bottom - self._bottom) / self._band, (top - self._bottom) / self._band
        return range(int(first) if 0 < first < _BANDS else 0, int(last) + 1 if -1 < last < _BANDS else _BANDS)

    def at(self, box: Rectangle) -> list[Item]:
        """This runs for every run of text."""
        found: list[Item] = []
        if self._bands:
            left, bottom, right, top = box
            for band in self._range(bottom, top):
                for item in self._bands[band]:
                    other = item.box
                    if other[1] < top and other[3] > bottom and other[0] < right and other[2] > left:
                        found.append(item)
        return found


class Visibility:
    """Takes wholly unseen text off the page. The text objects in `partial` need `shown` for each letter."""

    def __init__(self, page: pypdfium2.PdfPage, frame: Frame, drawings: Drawings) -> None:
        self._page, self._frame = page, frame
        self._fills = _Index(frame.box, drawings.fills)
        self._strokes = _Index(frame.box, drawings.strokes)
        self._changes: dict[int, Image] = {}  # by text object: where the page differs without it
        self._ground: Image | None = None
        self.used_strokes: set[Rectangle] = set()
        texts = drawings.texts
        self._layer = self._text_layer(texts)
        least = min(LEAST_POINTS, frame.height / 400, frame.width / 280)
        unseen = {text.address for text in texts if text.shade is None and text.address not in self._layer}
        unseen |= _tiny(texts, least) - self._layer.keys()
        runs = list(_runs(text for text in texts if text.address not in unseen))
        rest = (text for whole, run in runs if self._is_suspect(whole) for text in run)
        unseen |= self._test([text for text in rest if text.shade is not None and self._is_suspect(text)])
        for address in unseen:
            bindings.remove_text(address)
        self.texts = [text for text in texts if text.address not in unseen]
        crossed = (text for whole, run in runs if self._strokes.at(whole.box) for text in run)
        self._turns = {
            t.address: t.turn for t in crossed if t.address not in unseen and self._strokes.at(t.box)
        }
        patched = {address for address, text in self._layer.items() if self._patches(text.box)}
        self.partial = (self._changes.keys() | self._turns.keys() | patched) - unseen
        self.has_layer = bool(self._layer) or any(
            self._is_page_picture(fill) and 2 * fill.turn > len(texts) for fill in drawings.fills
        )

    def shown(self, letter: str, owner: int, ink: Rectangle) -> str:
        """The letter, `REDACTED` if it is blacked out, or "" if it is hidden."""
        if owner in self._layer:
            patches = self._patches(middle_of(ink))
            if not patches:
                return letter
            return REDACTED if patches[-1].shade is not None and patches[-1].shade <= _DARK else ""
        if owner not in self._changes or not area_of(ink):
            return letter
        # What is left of a letter above and below a bar cannot be read.
        rim = (ink[3] - ink[1]) / 5
        core = ink[0], ink[1] + rim, ink[2], ink[3] - rim
        if self._lightest(self._changes[owner], core) >= LEAST_CONTRAST:
            return letter
        return REDACTED if self._is_dark(core) else ""

    def _text_layer(self, texts: list[TextObject]) -> dict[int, TextObject]:
        """Invisible text that spells out a picture or outlined letters. A letterhead has more on top."""
        if all(text.shade is not None for text in texts):
            return {}
        balance: Counter[Fill] = Counter()
        for text in texts:
            for fill in set(self._fills.at(text.box)):
                balance[fill] += round(text.box[2] - text.box[0] + 1) * (1 if text.shade is None else -1)

        def spells(text: TextObject, fill: Fill) -> bool:
            is_letter = not fill.solid and fill.box[3] - fill.box[1] < 2 * (text.box[3] - text.box[1])
            return (fill.picture or is_letter) and balance[fill] > 0

        return {
            text.address: text
            for text in texts
            if text.shade is None and any(spells(text, fill) for fill in self._fills.at(text.box))
        }

    def _patches(self, box: Rectangle) -> list[Fill]:
        """The opaque boxes that are drawn over a scan here."""
        fills = sorted(self._fills.at(box), key=lambda fill: fill.order)
        scan = max((fill.order for fill in fills if fill.picture), default=math.inf)
        return [fill for fill in fills if fill.solid and fill.order > scan]

    def _is_page_picture(self, fill: Fill) -> bool:
        return fill.picture and area_of(fill.box) > 0.8 * area_of(self._frame.box)

    def _is_suspect(self, text: TextObject) -> bool:
        if text.masked or text.shade is None:
            return True
        fills = self._fills.at(text.box)
        for fill in fills and sorted(fills, key=lambda fill: -fill.order):
            if fill.turn > text.turn:
                # Some scanners put the text layer under the picture.
                if not self._is_page_picture(fill):
                    return True
            elif fill.shade is not None and abs(fill.shade - text.shade) < _CLEAR_CONTRAST:
                return True
            elif fill.solid and holds(fill.box, text.box):
                return False
        return 255 - text.shade < _CLEAR_CONTRAST

    def _test(self, suspects: list[TextObject]) -> set[int]:
        """The suspects that leave no trace, unless they are blacked out."""
        if not suspects:
            return set()
        from PIL import ImageChops

        before = self._render()
        self._ground = before.convert("L")
        for level in self._levels(suspects):
            for text in level:
                bindings.set_active(text.address, False)
            after = self._render()
            red, green, blue = ImageChops.difference(before, after).split()
            change = ImageChops.lighter(ImageChops.lighter(red, green), blue)
            self._changes |= {text.address: change for text in level}
            before = after
        for text in suspects:
            bindings.set_active(text.address, True)
        return {
            text.address
            for text in suspects
            if area_of(text.box)
            and self._lightest(self._changes[text.address], text.box) < LEAST_CONTRAST
            and not self._is_dark(text.box)
        }

    def _levels(self, suspects: list[TextObject]) -> Iterator[list[TextObject]]:
        index, levels = _Index(self._frame.box, suspects), dict[int, int]()
        for text in suspects:
            below = (
                levels[other.address]
                for other in index.at(text.box)
                if other.turn < text.turn
                and (overlaps(middle_of(other.box), text.box) or overlaps(middle_of(text.box), other.box))
            )
            levels[text.address] = min(_MAX_LEVEL, max(below, default=-1) + 1)
        for level in sorted(set(levels.values())):
            yield [text for text in suspects if levels[text.address] == level]

    def _render(self) -> "Image":
        scale = min(2, (4_000_000 / self._frame.width / self._frame.height) ** 0.5)
        image: Image = self._page.render(scale=scale, draw_annots=False, may_draw_forms=False).to_pil()
        return image.convert("RGB")

    def _lightest(self, image: "Image", box: Rectangle) -> int:
        left, top, right, bottom = (min(1, max(0, side)) for side in self._frame.displayed(box))
        x0, x1 = _pixels(left, right, image.width)
        y0, y1 = _pixels(top, bottom, image.height)
        return int(image.crop((x0, y0, x1, y1)).getextrema()[1])  # type: ignore[arg-type]

    def _is_dark(self, box: Rectangle) -> bool:
        on_page = overlaps(box, self._frame.box)
        return on_page and self._ground is not None and self._lightest(self._ground, box) <= _DARK

    def is_struck(self, owner: int, ink: Rectangle, baseline: float, size: float) -> bool:
        if owner not in self._turns:
            return False
        x = (ink[0] + ink[2]) / 2
        point = x, baseline + 0.17 * size, x, baseline + 0.48 * size
        for stroke in self._strokes.at(point):
            left, bottom, right, top = stroke.box
            crosses = point[1] < (bottom + top) / 2 < point[3] and top - bottom < 1.5 * size
            # A chart's grid runs behind its labels, and a border may be painted over for a title.
            is_on_top = stroke.turn > self._turns[owner] or right - left < 12 * size
            covered = any(fill.order > stroke.order for fill in self._fills.at(point) if fill.solid)
            if crosses and is_on_top and not covered and right - left > 0.4 * size:
                self.used_strokes.add(stroke.box)
                return True
        return False


def _runs(texts: Iterable[TextObject]) -> Iterator[tuple[TextObject, list[TextObject]]]:
    """Neighbours of one shade, and all of them as one object. What does not touch that touches none."""
    run: list[TextObject] = []
    for text in texts:
        if run and not _follows(text, run[-1]):
            yield _joined(run), run
            run = []
        run.append(text)
    if run:
        yield _joined(run), run


def _follows(text: TextObject, last: TextObject) -> bool:
    is_near = -_GAP < text.box[0] - last.box[2] < _GAP and -_GAP < text.box[1] - last.box[1] < _GAP
    return is_near and text.shade == last.shade and text.masked == last.masked


def _joined(run: list[TextObject]) -> TextObject:
    if len(run) == 1:
        return run[0]
    lefts, bottoms, rights, tops = zip(*[text.box for text in run], strict=True)
    return run[0]._replace(box=(min(lefts), min(bottoms), max(rights), max(tops)))


def _pixels(start: float, end: float, size: int) -> tuple[int, int]:
    """A dot or a minus sign is drawn on whole pixels, which may lie beside its box."""
    first, last = round(start * size), round(end * size)
    return (first - 1, last + 1) if last - first < 3 else (first, last)


def _tiny(texts: list[TextObject], least: float) -> set[int]:
    """A dot or a dash is small too, and Type 3 fonts declare any size, so all text of that font must be."""

    sides = {text.address: min(text.box[2] - text.box[0], text.box[3] - text.box[1]) for text in texts}
    small = {t.address: bindings.font_of(t.address, t.scale) for t in texts if sides[t.address] < least}
    fonts = {font for font in small.values() if font[1] < least}
    if fonts:
        fonts -= {bindings.font_of(text.address, text.scale) for text in texts if text.address not in small}
    return {address for address, font in small.items() if font in fonts}
