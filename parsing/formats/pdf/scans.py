"""Reads the pictures of a PDF page, and joins their words with those that are typed on it."""

from dataclasses import replace

import pypdfium2

from parsing.formats.pdf import bindings
from parsing.formats.pdf.frame import Rectangle, area_of, common
from parsing.formats.pdf.sheets import TypedPage
from parsing.layout.geometry import Rule, Sheet, Token
from parsing.ocr.scanner import MAX_PIXELS, Scanner

_LEAST_PICTURE = 0.15  # of a page that also has text; a smaller one is taken for a logo
_MOST_STAMPED = 0.025  # of a picture; with more text on it, it is a letterhead or a background
_FEW_WORDS = 12


def with_pictures_read(page: pypdfium2.PdfPage, typed: TypedPage, scanner: Scanner) -> Sheet:
    sheet, frame = typed.sheet, typed.frame.box
    count = len(sheet.tokens) + sum(map(len, sheet.asides))
    pictures = [common(fill.box, frame) for fill in typed.drawings.fills if fill.picture]
    share = sum(map(area_of, pictures)) / (area_of(frame) or 1)
    garbled = typed.garbled > max(10, count)
    # Outlines may stand in for all letters.
    is_empty = not count and (share > 0.02 or typed.drawings.curves > 50)
    is_scan = garbled or is_empty or (share > 0.6 and count < _FEW_WORDS)
    if not is_scan and (share < _LEAST_PICTURE or typed.visibility.has_layer or _is_ground(typed, pictures)):
        return sheet
    if not scanner.can_read:
        return replace(sheet, unread=True)
    keeps_typed = not garbled and not typed.visibility.has_layer
    for text in typed.visibility.texts if keeps_typed else ():
        bindings.set_active(text.address, False)
    scale = min(300 / 72, (MAX_PIXELS / typed.frame.width / typed.frame.height) ** 0.5)
    found = scanner.read(page.render(scale=scale, grayscale=True).to_pil().convert("L"), sheet.number)
    if not found:
        return replace(sheet, unread=is_scan)
    return _joined(typed, *found) if keeps_typed and count else found[0]


def _is_ground(typed: TypedPage, pictures: list[Rectangle]) -> bool:
    largest = sorted(pictures, key=area_of)[-50:]
    covered = sum(area_of(common(text.box, box)) for box in largest for text in typed.visibility.texts)
    return covered > _MOST_STAMPED * sum(map(area_of, largest))


def _joined(typed: TypedPage, scan: Sheet, turns: int) -> Sheet:
    """Typed words stand among the scan's, as in a filled form, unless they are stamped over them."""
    sheet = typed.sheet
    if (turns + typed.frame.rotation) % 4 != typed.turns:
        main, other = (scan, sheet) if len(scan.tokens) > len(sheet.tokens) else (sheet, scan)
        main.asides += filter(None, [other.tokens, *other.asides])
        return main
    scale = sheet.width / scan.width
    for token in scan.tokens:
        token.left, token.right = (typed.left + x * scale for x in (token.left, token.right))
        token.top, token.bottom = (sheet.top + y * scale for y in (token.top, token.bottom))
    sheet.rules += [
        Rule(*(start + at * scale for start, at in zip((typed.left, sheet.top) * 2, rule, strict=True)))
        for rule in scan.rules
    ]
    stamped = {token.bottom for token in sheet.tokens if any(_collide(token, word) for word in scan.tokens)}
    stamp = [token for token in sheet.tokens if token.bottom in stamped]
    sheet.tokens = [token for token in sheet.tokens if token.bottom not in stamped] + scan.tokens
    sheet.asides += filter(None, [stamp, *scan.asides])
    return sheet


def _collide(one: Token, other: Token) -> bool:
    half = min(one.bottom - one.top, other.bottom - other.top) / 2
    across = min(one.right, other.right) - max(one.left, other.left)
    return across > half and min(one.bottom, other.bottom) - max(one.top, other.top) > half
