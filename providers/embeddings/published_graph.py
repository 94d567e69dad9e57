"""Prepares a model that comes with an ONNX graph of its own."""

from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from providers.embeddings import bert
from providers.embeddings.session import Session
from providers.embeddings.tokens import load_tokenizer
from providers.embeddings.types import normalised
from providers.embeddings.weights import QuantisedOnnxWeights

SAMPLE = "The tenant pays the agreed rent of 950 euros in advance, by the third working day of each month."
# Rounding the weights to eight bits costs about as much.
LEAST_COSINE = 0.98


def rebuild(config: dict[str, Any], published: Path, target: Path) -> bool:
    """Puts its 8-bit weights into our own graph, which takes half the time. False if that is another model.

    Stored vectors stay valid, since both graphs must give the same for a sample.
    """
    if not bert.can_build(config):
        return False
    tokens = load_tokenizer(target.with_name("tokenizer.json"), 64)(SAMPLE)
    theirs = Session(published).states(tokens)
    try:
        bert.build(config, QuantisedOnnxWeights(published), target)
        ours = Session(target).states(tokens)
    # Its weights have other names or shapes, for which onnxruntime raises bare exceptions.
    except Exception:
        return False
    if theirs.shape != ours.shape:
        return False
    first, second = normalised(np.array([theirs.mean(axis=0), ours.mean(axis=0)]))
    return bool(first @ second >= LEAST_COSINE)


def copy(published: Path, target: Path) -> None:
    """Saves it again with the weights in a file of their own, which processes then map and share."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(target)
    options.add_session_config_entry(
        "session.optimized_model_external_initializers_file_name", "model.weights"
    )
    onnxruntime.InferenceSession(str(published), options, providers=["CPUExecutionProvider"])
