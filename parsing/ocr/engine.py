"""Finds and recognises lines of print with the two PP-OCR networks in RapidOCR's wheel."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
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
_MAX_ASPECT = 150  # of a line; the network's memory grows with it


class Letter(NamedTuple):
    text: str
    position: float  # of its middle, as a share of the line's length
    confidence: float  # from 0 to 1
    after_space: bool


@cache
def _networks() -> Any:
    models = Path(rapidocr.__file__).parent / "models"
    cv2.setNumThreads(0)
    return rapidocr.RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.return_word_box": True,
            "Global.use_preprocess_img": False,
            "Global.use_vertical_padding": False,
            # With paths given, RapidOCR never downloads a model.
            "Det.model_path": str(models / "PP-OCRv6_det_small.onnx"),
            "Rec.model_path": str(models / "PP-OCRv6_rec_small.onnx"),
            "Det.limit_side_len": 32,
            "Det.max_candidates": 10_000,  # By default, a dense table loses all cells beyond 1,000.
            "Rec.rec_batch_num": 1,
            "Rec.rec_img_shape": [3, 48, 96],  # Short cells are padded to this width.
            # The workers use every core already.
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.inter_op_num_threads": 1,
        }
    )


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


def recognise(image: Image.Image, quad: Quad) -> list[Letter]:
    """The letters of a line, read from the first corner towards the second."""
    width, height = (max(1, round(side)) for side in size_of(quad))
    corners = quad[[0, 3, 2, 1]].flatten().tolist()
    line = image.transform((width, height), Image.Transform.QUAD, corners, Image.Resampling.BICUBIC)
    line = line.resize((min(max(8, 48 * width // height), 48 * _MAX_ASPECT), 48), Image.Resampling.LANCZOS)
    with _running() as networks:
        result = networks.recognize_txt([np.asarray(line.convert("RGB"))])
    text, found = result.txts[0], result.word_results[0]
    columns = (column for word in found.word_cols for column in word)
    return [
        Letter(
            letter, (next(columns) + 0.5) / found.line_txt_len, found.confs[at], text[at - 1 : at].isspace()
        )
        for at, letter in enumerate(text)
        if not letter.isspace()
    ]
