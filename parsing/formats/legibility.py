"""When text is too small or too pale to be seen."""

Colour = tuple[int, ...]  # red, green and blue

WHITE: Colour = (255, 255, 255)
LEAST_POINTS = 2.0
LEAST_CONTRAST = 14  # of 255


def hex_colour(digits: str) -> Colour | None:
    """From six hexadecimal digits, or eight that begin with the opacity."""
    try:
        return tuple(bytes.fromhex(digits.removeprefix("#")))[-3:] if len(digits) > 5 else None
    except ValueError:
        return None


def blends_in(colour: Colour | None, ground: Colour | None) -> bool:
    """Where either is not known for sure, the text counts as seen."""
    if not colour or not ground:
        return False
    return all(abs(one - other) < LEAST_CONTRAST for one, other in zip(colour, ground, strict=False))
