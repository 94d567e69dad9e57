"""Makes a model from the hub or a folder ready to run, once for all processes and homes."""

import hashlib
import json
import platform
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from host import hub
from host.errors import HostError
from host.home import cache_folder
from host.locks import locked

# Part of the prepared folder's name, so that a release that prepares differently starts anew.
LAYOUT = 2
FIRST_TIMEOUT_SECONDS = 5
ON_ARM = platform.machine().lower() in ("arm64", "aarch64")
# Those with 8-bit weights first: they are a quarter of the size.
ONNX_FILES = (
    "onnx/model_qint8_arm64.onnx" if ON_ARM else "onnx/model_quint8_avx2.onnx",
    "onnx/model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
)


@dataclass(frozen=True)
class ModelCard:
    """The settings of a prepared model. Its file is written last, so it also marks the folder as complete."""

    key: str
    dimensions: int
    longest_tokens: int
    first_token_pooling: bool
    query_prefix: str
    passage_prefix: str


class ModelSource:
    """Where a model's files come from: a folder, or a repository on the hub."""

    def __init__(self, name: str) -> None:
        self.name, path = name, Path(name).expanduser()
        self.folder = path.resolve() if path.is_dir() else None
        parts = hub.NAME.fullmatch(name)
        if not self.folder and not (parts and parts[1] == name):
            raise HostError(f"{name} is neither a folder nor a name on the hub (OWNER/REPOSITORY).")

    @property
    def prepared(self) -> Path:
        identity = [self.name]
        if self.folder:
            files = [self.folder / file for file in (*ONNX_FILES, "model.safetensors")]
            identity = [f"{file} {file.stat().st_mtime_ns}" for file in files if file.exists()]
        digest = hashlib.sha256("\n".join(identity).encode()).hexdigest()[:16]
        return cache_folder() / "embedders" / f"{Path(self.name).name}-{digest}-{LAYOUT}"

    def key(self, weights: Path) -> str:
        """A local model's key is a hash of its weights: it survives a move and changes with them."""
        if not self.folder:
            return f"local:{self.name}"
        with weights.open("rb") as file:
            return f"local:{hashlib.file_digest(file, 'sha256').hexdigest()[:32]}"

    def optional(self, file: str) -> Path | None:
        if self.folder:
            return self.folder / file if (self.folder / file).is_file() else None
        try:
            return hub.fetch_file(self.name, file)
        except hub.NotOnHub:
            return None

    def required(self, file: str, timeout: float = hub.TIMEOUT_SECONDS) -> Path:
        if not self.folder:
            return hub.fetch_file(self.name, file, timeout)
        if found := self.optional(file):
            return found
        raise HostError(f"{self.name} has no {file}. Copy the model's whole folder.")

    def settings(self, file: str) -> Any:
        return json.loads(found.read_bytes()) if (found := self.optional(file)) else {}


def read_card(folder: Path) -> ModelCard | None:
    path = folder / "card.json"
    return ModelCard(**json.loads(path.read_bytes())) if path.exists() else None


def prepare(source: ModelSource) -> None:
    folder = source.prepared
    folder.mkdir(parents=True, exist_ok=True)
    # With a short timeout, so that a missing network is noticed soon.
    config = json.loads(source.required("config.json", FIRST_TIMEOUT_SECONDS).read_bytes())
    with locked(folder / "lock"):
        if read_card(folder):
            return
        if any(module["type"].endswith(".Dense") for module in source.settings("modules.json")):
            raise HostError(f"{source.name} ends in a dense layer. Serve it as an embedding endpoint.")
        shutil.copyfile(source.required("tokenizer.json"), folder / "tokenizer.json")
        weights = _write_graph(source, config, folder / "model.onnx")
        draft = folder / "card.part"
        draft.write_text(json.dumps(asdict(_card(source, config, weights))))
        draft.rename(folder / "card.json")


def _write_graph(source: ModelSource, config: dict[str, Any], target: Path) -> Path:
    from providers.embeddings import bert, published_graph
    from providers.embeddings.weights import SafetensorsWeights

    if own := next(filter(None, map(source.optional, ONNX_FILES)), None):
        if not published_graph.rebuild(config, own, target):
            published_graph.copy(own, target)
        return own
    if not bert.can_build(config):
        raise HostError(
            f"{source.name} has no ONNX file and is no BERT or RoBERTa encoder. Export it to ONNX, or serve "
            "it as an embedding endpoint."
        )
    weights = source.required("model.safetensors")
    bert.build(config, SafetensorsWeights(weights), target)
    return weights


def _card(source: ModelSource, config: dict[str, Any], weights: Path) -> ModelCard:
    prompts = source.settings("config_sentence_transformers.json").get("prompts") or {}
    if not any(prompts.values()) and "e5" in Path(source.name).name.lower().split("-"):
        # This model family needs prefixes, which its README mentions but its config files do not.
        prompts = {"query": "query: ", "passage": "passage: "}
    longest = source.settings("sentence_bert_config.json").get("max_seq_length") or 512
    return ModelCard(
        key=source.key(weights),
        dimensions=config.get("hidden_size") or config["dim"],
        longest_tokens=min(longest, config.get("max_position_embeddings", 512), 512),
        first_token_pooling=bool(source.settings("1_Pooling/config.json").get("pooling_mode_cls_token")),
        query_prefix=prompts.get("query", ""),
        passage_prefix=prompts.get("passage") or prompts.get("document", ""),
    )
