"""Finds the borders of a scanned table. Left in, they are read as "1" and join the cells beside them."""

from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from parsing.ocr.engine import Quad, size_of

_LEAST_BORDERS = 3  # Fewer are the paper's edges.


class Grid(NamedTuple):
    image: Image.Image  # without the upright borders
    quads: list[Quad]  # cut where one crosses them
    borders: list[np.ndarray]  # the two ends of each, upright or level


def find_grid(image: Image.Image, quads: list[Quad]) -> Grid:
    usual = max(8, round(median(size_of(quad)[1] for quad in quads)))
    pixels = np.array(image)
    ink = cv2.adaptiveThreshold(pixels, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, usual | 1, 25)
    corners = np.array(quads)
    low, high = corners.min(axis=1), corners.max(axis=1)
    # The stems of a large title are long too, but lie within its line.
    upright = [
        (ends, at)
        for ends, at in _upright_lines(ink, usual)
        if not ((low <= ends.min(axis=0)) & (ends.max(axis=0) <= high)).all(axis=1).any()
    ]
    if len(upright) < _LEAST_BORDERS:
        return Grid(image, quads, [])
    paper = np.median(pixels[::8, ::8])
    for _, at in upright:
        pixels[at] = paper
    walls = [ends for ends, _ in upright]
    level = [ends[:, ::-1] for ends, _ in _upright_lines(np.ascontiguousarray(ink.T), usual)]
    return Grid(
        Image.fromarray(pixels), [part for quad in quads for part in _cut(quad, walls)], walls + level
    )


def _upright_lines(ink: np.ndarray, usual: int) -> Iterator[tuple[np.ndarray, tuple[np.ndarray, np.ndarray]]]:
    """The ends and the pixels of each thin stroke that is longer than two lines of text are high."""
    widened = cv2.dilate(ink, np.ones((1, 3), np.uint8))  # A slanted line steps aside now and then.
    long = cv2.morphologyEx(widened, cv2.MORPH_OPEN, np.ones((2 * usual + 1, 1), np.uint8))
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(long)
    for label, (left, top, width, height, area) in enumerate(statistics[1:].tolist(), 1):
        if area < height * (2 + usual / 5):
            ys, xs = np.nonzero(labels[top : top + height, left : left + width] == label)
            ends = [(left + xs[ys == y].mean(), top + y) for y in (0, height - 1)]
            yield np.array(ends), (ys + top, xs + left)


def _cut(quad: Quad, walls: list[np.ndarray]) -> Iterator[Quad]:
    width, height = size_of(quad)
    middle, left = quad[:, 1].mean(), (quad[0, 0] + quad[3, 0]) / 2
    crossings = (
        np.interp(middle, wall[:, 1], wall[:, 0]) - left for wall in walls if wall[0, 1] < middle < wall[1, 1]
    )
    shares = sorted(float(x) / width for x in crossings if height / 2 < x < width - height / 2)
    top, bottom = quad[1] - quad[0], quad[2] - quad[3]
    for start, end in pairwise([0, *shares, 1]):
        yield np.array(
            [quad[0] + top * start, quad[0] + top * end, quad[3] + bottom * end, quad[3] + bottom * start]
        )
