"""Finds and recognises lines of print with the two PP-OCR networks in RapidOCR's wheel."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import rapidocr
from PIL import Image
from rapidocr.inference_engine.onnxruntime.main import ONNXRuntimeError

# Corners in pixels, clockwise from the top left.
Quad = np.ndarray

# Lines are found in a copy of at most this size, which bounds the memory. They are read in the original.
_DETECTION_PIXELS = 1_600_000
_HEIGHT = 48  # of a line, as the network takes it
_MAX_ASPECT = 150  # of a line; the network's memory grows with it


class Glyph(NamedTuple):
    text: str
    position: float  # of its middle, as a share of the line's length
    confidence: float  # from 0 to 1
    after_space: bool


@cache
def _networks() -> Any:
    models = Path(rapidocr.__file__).parent / "models"
    cv2.setNumThreads(0)
    networks = rapidocr.RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.use_preprocess_img": False,
            "Global.use_vertical_padding": False,
            # With paths given, RapidOCR never downloads a model.
            "Det.model_path": str(models / "PP-OCRv6_det_small.onnx"),
            "Rec.model_path": str(models / "PP-OCRv6_rec_small.onnx"),
            "Det.limit_side_len": 32,
            "Det.max_candidates": 10_000,  # By default, a dense table loses all cells beyond 1,000.
            # The workers use every core already.
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.inter_op_num_threads": 1,
        }
    )
    networks.recognize_txt([np.zeros((_HEIGHT, _HEIGHT, 3), np.uint8)])  # loads `text_rec`
    return networks


@contextmanager
def _running() -> Iterator[Any]:
    """Both native libraries have their own error for a failed allocation."""
    try:
        yield _networks()
    except (ONNXRuntimeError, cv2.error) as error:
        if "alloc" in str(error):
            raise MemoryError from error
        raise


def find_lines(image: Image.Image) -> list[Quad]:
    """Stretches of print without a wide gap, such as a line of prose or a table's cell."""
    scale = min(2, (_DETECTION_PIXELS / image.width / image.height) ** 0.5, 8000 / max(image.size))
    width, height = (max(32, round(side * scale / 32) * 32) for side in image.size)
    small = image.resize((width, height), Image.Resampling.LANCZOS)
    with _running() as networks:
        boxes = networks(np.asarray(small.convert("RGB")), use_det=True, use_cls=False, use_rec=False).boxes
    return [] if boxes is None else list(boxes * (image.width / width, image.height / height))


def size_of(quad: Quad) -> tuple[float, float]:
    return float(np.linalg.norm(quad[1] - quad[0])), float(np.linalg.norm(quad[3] - quad[0]))


def recognise(image: Image.Image, quad: Quad) -> list[Glyph]:
    """The letters of a line, read from the first corner towards the second."""
    width, height = (max(1, round(side)) for side in size_of(quad))
    corners = quad[[0, 3, 2, 1]].flatten().tolist()
    line = image.transform((width, height), Image.Transform.QUAD, corners, Image.Resampling.BICUBIC)
    width = min(max(8, _HEIGHT * width // height), _HEIGHT * _MAX_ASPECT)
    batch = np.zeros((1, 3, _HEIGHT, max(width, 2 * _HEIGHT)), np.float32)
    batch[..., :width] = np.asarray(line.resize((width, _HEIGHT), Image.Resampling.LANCZOS)) / 127.5 - 1
    with _running() as networks:
        steps = networks.text_rec.session(batch)[0]
    return list(_letters(steps, networks.text_rec.postprocess_op.character, batch.shape[3] / width))


def _letters(steps: np.ndarray, alphabet: list[str], length: float) -> Iterator[Glyph]:
    """`steps` holds each sign's probability at each step along the line; sign 0 stands for none.

    RapidOCR's own decoder rates a letter by its first step, not its best, and so doubts many clear figures.
    """
    signs, after_space = steps.argmax(axis=1), False
    for sign, group in groupby(range(len(steps)), key=signs.__getitem__):
        run = list(group)
        if sign and alphabet[sign].isspace():
            after_space = True
        elif sign:
            position = min(1, (run[0] + run[-1] + 1) / 2 / len(steps) * length)
            yield Glyph(alphabet[sign], position, float(steps[run, sign].max()), after_space)
            after_space = False
