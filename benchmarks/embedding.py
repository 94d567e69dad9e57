"""CPU time of embedding the chunks of `retrieval`, beside the model's own 8-bit graph from the hub.

python -m benchmarks.embedding CORPUS_PATH
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.installation import installation
from providers.embeddings import published_graph
from providers.embeddings.local import LocalEmbedder
from providers.embeddings.preparation import ONNX_FILES, ModelSource, prepare, read_card


def _chunks(folder: Path, window_words: int | None) -> list[list[str]]:
    from knowledge.search.chunker import cut
    from knowledge.search.windows import windows_of
    from parsing.formats.registry import read_file

    forms = [read_file(str(path), path.name) for path in sorted(folder.iterdir())]
    return [
        windows_of(one.heading, one.text_in(form.text), window_words) for form in forms for one in cut(form)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    folder = parser.parse_args().corpus / "retrieval" / "documents" / "de"
    with installation(), tempfile.TemporaryDirectory() as scratch:
        from providers.embeddings.default import DEFAULT_MODEL

        prepare(source := ModelSource(DEFAULT_MODEL))
        card = read_card(source.prepared)
        assert card
        published_graph.copy(source.required(ONNX_FILES[0]), Path(scratch, "model.onnx"))
        Path(scratch, "tokenizer.json").symlink_to(source.prepared / "tokenizer.json")
        both = [LocalEmbedder(one, card) for one in (source.prepared, Path(scratch))]
        chunks, seconds, cosines = _chunks(folder, both[0].window_words), np.zeros(2), []
        for windows in chunks:
            vectors = []
            for number, embedder in enumerate(both):
                began = time.process_time()
                vectors.append(embedder.embed(windows))
                seconds[number] += time.process_time() - began
            cosines += (vectors[0] * vectors[1]).sum(axis=1).tolist()
    ours, theirs = 1000 * seconds / len(cosines)
    print(f"{len(chunks)} chunks have {len(cosines)} windows.")
    print(f"A window: {ours:.1f} ms of CPU, with the hub's graph {theirs:.1f} ms: {ours / theirs:.2f} times")
    print(f"Cosine between their vectors: mean {np.mean(cosines):.3f}, least {min(cosines):.3f}")


if __name__ == "__main__":
    main()
