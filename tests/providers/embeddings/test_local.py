"""A tiny model with random weights, in a folder and at a hub on loopback."""

import json
import math
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer

from providers.embeddings import bert, default
from providers.embeddings.choice import embedder_for, has_embedder, why_no_embedder
from providers.embeddings.preparation import ModelSource
from providers.embeddings.tokens import load_tokenizer
from providers.embeddings.weights import SafetensorsWeights

WIDTH, HEADS, NAME = 32, 2, "tests/tiny"
PIECES = ["<s>", "</s>", "<unk>", "▁", *"abcü", "ab", "▁a", "▁ab", "bca", "cc", "üb"]
CONFIG = {"model_type": "bert", "hidden_size": WIDTH, "num_attention_heads": HEADS, "num_hidden_layers": 1}
TOKENIZER = {
    "version": "1.0",
    "added_tokens": [],
    "normalizer": {"type": "NFKC"},
    "pre_tokenizer": {
        "type": "Sequence",
        "pretokenizers": [
            {"type": "WhitespaceSplit"},
            {"type": "Metaspace", "replacement": "▁", "add_prefix_space": True},
        ],
    },
    "post_processor": {
        "type": "TemplateProcessing",
        "single": (
            FRAME := [
                {kind: {"id": name, "type_id": 0}}
                for kind, name in [("SpecialToken", "<s>"), ("Sequence", "A"), ("SpecialToken", "</s>")]
            ]
        ),
        "pair": [*FRAME, {"Sequence": {"id": "B", "type_id": 0}}],
        "special_tokens": {
            name: {"id": name, "ids": [at], "tokens": [name]} for at, name in enumerate(PIECES[:2])
        },
    },
    "model": {
        "type": "Unigram",
        "unk_id": 2,
        "vocab": [[piece, -2 - math.sin(at)] for at, piece in enumerate(PIECES)],
    },
}


def random_weights():
    shapes = {f"embeddings.{name}_embeddings.weight": (512, WIDTH) for name in ("position", "token_type")}
    shapes["embeddings.word_embeddings.weight"] = (9000, WIDTH)
    dense = [f"attention.self.{part}" for part in ("query", "key", "value")]
    for name in [*dense, "attention.output.dense", "intermediate.dense", "output.dense"]:
        shapes |= {f"encoder.layer.0.{name}.weight": (WIDTH, WIDTH), f"encoder.layer.0.{name}.bias": (WIDTH,)}
    for name in ("embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"):
        shapes |= {f"{name}.LayerNorm.{part}": (WIDTH,) for part in ("weight", "bias")}
    dice = np.random.default_rng(1)
    return {
        name: dice.normal(name.endswith("LayerNorm.weight"), 0.25, shape).astype("<f4")
        for name, shape in shapes.items()
    }


WEIGHTS = random_weights()


def by_hand(ids):
    """BERT as its paper gives it, in floating point."""

    def dense(x, name):
        return x @ WEIGHTS[f"encoder.layer.0.{name}.weight"].T + WEIGHTS[f"encoder.layer.0.{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        return x * WEIGHTS[f"{name}.LayerNorm.weight"] + WEIGHTS[f"{name}.LayerNorm.bias"]

    word, place, kind = (
        WEIGHTS[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position", "token_type")
    )
    x = norm(word[ids] + place[: len(ids)] + kind[0], "embeddings")
    q, k, v = (np.split(dense(x, f"attention.self.{part}"), HEADS, 1) for part in ("query", "key", "value"))
    shares = [np.exp(q[head] @ k[head].T / math.sqrt(WIDTH / HEADS)) for head in range(HEADS)]
    heads = np.hstack([share / share.sum(1, keepdims=True) @ v[head] for head, share in enumerate(shares)])
    x = norm(x + dense(heads, "attention.output.dense"), "encoder.layer.0.attention.output")
    wide = dense(x, "intermediate.dense")
    wide = wide * (1 + np.vectorize(math.erf)(wide / math.sqrt(2))) / 2
    mean = norm(x + dense(wide, "output.dense"), "encoder.layer.0.output").mean(0)
    return mean / np.linalg.norm(mean)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    folder, header, end = tmp_path / "hub" / NAME / "resolve/main", {}, 0
    folder.mkdir(parents=True)
    for name, values in WEIGHTS.items():
        header[name] = {
            "dtype": "F32",
            "shape": values.shape,
            "data_offsets": [end, end := end + values.nbytes],
        }
    head = json.dumps(header).encode()
    body = b"".join(values.tobytes() for values in WEIGHTS.values())
    (folder / "model.safetensors").write_bytes(len(head).to_bytes(8, "little") + head + body)
    (folder / "config.json").write_text(json.dumps(CONFIG))
    (folder / "tokenizer.json").write_text(json.dumps(TOKENIZER))
    monkeypatch.setenv("AUSLESE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("AUSLESE_EMBEDDING_MODEL", str(folder))
    yield folder
    default._loaders.cache_clear()


class Files(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path.rpartition("/")[2])
        self.server.answering.wait(30)
        return self.send_error(503) if self.server.down else super().do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(folder, tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=tmp_path / "hub")) as server:
        server.asked, server.down, server.answering = [], False, threading.Event()
        server.answering.set()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.delenv("HF_TOKEN", raising=False)
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("AUSLESE_EMBEDDING_MODEL", NAME)
        yield server
        server.shutdown()


def test_the_lean_tokenizer_agrees_with_the_library(folder):
    ours, theirs = (
        load_tokenizer(folder / "tokenizer.json", 99),
        Tokenizer.from_str(json.dumps(TOKENIZER)).compile(),
    )

    @settings(derandomize=True, max_examples=100, deadline=None)
    @given(st.text("aabbcc üu\u0308\n字ａ", max_size=20))
    def agree(text):
        assert ours(text) == theirs.encode(text).ids

    agree()
    assert ours("a " * 500) == [0, *[PIECES.index("▁a")] * 97, 1]


@pytest.mark.parametrize("comes_as", ["safetensors", "onnx"])
def test_a_model_in_a_folder_gives_the_vectors_of_bert(folder, comes_as):
    if comes_as == "onnx":
        bert.build(CONFIG, SafetensorsWeights(folder / "model.safetensors"), folder / "model.onnx")
        (folder / "model.safetensors").unlink()
    texts, tokens = ["abc cc üb", "bca", ""], load_tokenizer(folder / "tokenizer.json", 99)
    embedder = embedder_for(None, wait=True)
    vectors = embedder.embed(texts)
    assert (vectors.dtype, embedder.dimensions, embedder.embed([]).shape) == (np.float32, WIDTH, (0, WIDTH))
    assert np.abs(vectors - [by_hand(tokens(text)) for text in texts]).max() < 0.02
    assert np.abs(vectors[0] - vectors[1]).max() > 0.1
    assert (embedder.embed(texts[1:2], query=True) == vectors[1]).all()


def as_on_the_hub(path, negated):
    """Adds the weights to our own graph, named and rounded as PyTorch and onnxruntime's quantiser do."""
    model = onnx.load(path)
    for number, (name, values) in enumerate(WEIGHTS.items()):
        stored = {name: values}
        if values.ndim == 2:
            if "embeddings" not in name:
                layer, name, values = name.removesuffix(".weight"), f"onnx::MatMul_{number}", values.T
                inputs, title = ["unused", f"{name}_quantized"], f"/{layer.replace('.d', '/d')}/MatMul_quant"
                model.graph.node.append(onnx.helper.make_node("MatMulInteger", inputs, [f"{number}"], title))
            scale = np.abs(values).max(axis=0) / 120
            steps = np.round(values / scale + 125).astype(np.uint8)
            stored = {f"{name}_quantized": steps, f"{name}_scale": scale, f"{name}_zero_point": np.uint8(125)}
        model.graph.initializer.extend(onnx.numpy_helper.from_array(stored[key], key) for key in stored)
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.zeros((1, WIDTH), np.uint8), "unused"))
    if negated:
        model.graph.node.append(onnx.helper.make_node("Neg", [model.graph.output[0].name], ["negated"]))
        model.graph.output[0].name = "negated"
    onnx.save(model, path)


@pytest.mark.parametrize("negated", [False, True])
def test_an_8_bit_graph_is_rebuilt_only_if_that_gives_its_own_vectors(folder, negated):
    bert.build(CONFIG, SafetensorsWeights(folder / "model.safetensors"), folder / "model.onnx")
    as_on_the_hub(folder / "model.onnx", negated)
    expected = by_hand(load_tokenizer(folder / "tokenizer.json", 99)("abc cc üb")) * (-1 if negated else 1)
    assert embedder_for(None, wait=True).embed(["abc cc üb"])[0] @ expected > 0.995
    prepared = onnx.load(ModelSource(str(folder)).prepared / "model.onnx")
    assert any(node.op_type == "Neg" for node in prepared.graph.node) == negated


def test_starting_at_once_fetches_once_and_afterwards_needs_no_hub(hub, tmp_path):
    with ThreadPoolExecutor(3) as threads:
        assert all(
            threads.map(lambda loader: loader.get(wait=True), [default.Loader(NAME) for _ in range(3)])
        )
    assert hub.asked.count("model.safetensors") == 1
    hub.down = True
    shutil.rmtree(tmp_path / "cache/models")
    assert embedder_for(None).key == f"local:{NAME}"


def test_a_search_does_not_wait_for_the_download(hub):
    hub.answering.clear()
    assert embedder_for(None) is None
    assert "still being fetched" in why_no_embedder(None)
    hub.answering.set()
    while embedder_for(None) is None:
        time.sleep(0.01)


def test_without_the_hub_it_says_why_and_tries_again_later(hub, monkeypatch, caplog):
    hub.down = True
    assert [embedder_for(None, wait=True) for _ in range(2)] == [None, None]
    assert (hub.asked, "503" in caplog.text) == (["config.json"], True)
    assert "tried again later" in why_no_embedder(None)
    hub.down = False
    monkeypatch.setattr(default, "RETRY_SECONDS", 0)
    assert embedder_for(None, wait=True)


def test_a_damaged_model_is_no_model(folder, caplog):
    (folder / "model.onnx").write_bytes(b"damaged")
    assert embedder_for(None, wait=True) is None
    assert "model.onnx" in caplog.text


def test_none_switches_it_off():
    assert (embedder_for(None, wait=True), has_embedder(None)) == (None, False)
    assert why_no_embedder(None) == "No embedding model is set up."
