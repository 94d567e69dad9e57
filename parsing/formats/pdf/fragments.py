"""Joins the pieces of a word that a PDF draws apart."""

from parsing.layout.geometry import Token

_LIGATURES = frozenset({"fi", "fl", "ff", "ffi", "ffl"})
_MOST_LIGATURES = 200


def extend(before: Token, token: Token) -> None:
    """Appends `token` to the word on its left."""
    before.text += token.text
    before.right = token.right
    if (one := before.box) and (other := token.box):
        before.box = (
            min(one[0], other[0]),
            min(one[1], other[1]),
            max(one[2], other[2]),
            max(one[3], other[3]),
        )


def with_ligatures_joined(tokens: list[Token]) -> list[Token]:
    """macOS draws "fi" in a font of its own after the rest of the page, which leaves a gap in each word."""
    for ligature in [token for token in tokens if token.text in _LIGATURES][:_MOST_LIGATURES]:
        slack = 0.1 * (ligature.bottom - ligature.top)
        line = [one for one in tokens if one.text and abs(one.bottom - ligature.bottom) < slack]
        before = next((one for one in line if abs(one.right - ligature.left) < slack), None)
        after = next((one for one in line if abs(one.left - ligature.right) < slack), None)
        pieces = [one for one in (before, ligature, after) if one]
        for piece in pieces[1:]:
            if piece is not pieces[0]:
                extend(pieces[0], piece)
                piece.text = ""
    return [token for token in tokens if token.text]
