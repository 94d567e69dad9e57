"""Tokens a CPU second of the built-in model server, beside conda-forge's llama-server.

    python -m benchmarks.local_server [--model REPOSITORY] [--prompt 128] [--reply 16] [--threads 1]

Both are started as `--local-model` starts them.
"""

import argparse
import os
import tempfile
from pathlib import Path
from unittest.mock import patch

import httpx2

from benchmarks.convert_to_gguf import LLAMA_CPP, SMALL_MODEL, converted
from benchmarks.cpu_time import cpu_seconds
from host import local_model, programs
from host.home import Home
from host.supervisor import Supervisor


def _speeds(model: Path, home: Path, prompt: int, reply: int) -> tuple[float, float]:
    """Of reading and of writing."""
    with Supervisor(Home(home)) as supervisor:
        server = local_model.start(supervisor, str(model))
        process = supervisor.children[0].process
        assert process is not None
        address = server["OPENAI_BASE_URL"].removesuffix("v1") + "completion"
        headers = {"Authorization": f"Bearer {server['OPENAI_API_KEY']}"}

        def speed(tokens: list[int], written: int, counted: str) -> float:
            before = cpu_seconds(process.pid)
            body = {"prompt": tokens, "n_predict": written, "ignore_eos": True}
            answer = httpx2.post(address, json=body, headers=headers, timeout=None, trust_env=False).json()
            return float(answer["timings"][counted]) / (cpu_seconds(process.pid) - before)

        speed([999], 2, "predicted_n")  # Brings the weights into memory.
        tokens = list(range(1000, 1000 + prompt))
        # The second call finds its prompt in the cache.
        return speed(tokens, 1, "prompt_n"), speed(tokens, reply, "predicted_n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default=SMALL_MODEL)
    parser.add_argument("--prompt", type=int, default=128, help="tokens to read")
    parser.add_argument("--reply", type=int, default=16, help="tokens to write")
    parser.add_argument("--threads", default="1")
    options = parser.parse_args()
    model, speeds = converted(options.model), []
    for name, path in (("built in", ""), ("conda-forge", str(programs.fetch([LLAMA_CPP])))):
        variables = {"PATH": path, "LLAMA_ARG_THREADS": options.threads}
        with tempfile.TemporaryDirectory() as home, patch.dict(os.environ, variables):
            speeds.append(_speeds(model, Path(home), options.prompt, options.reply))
        print(
            f"{name}: reads {speeds[-1][0]:.1f} and writes {speeds[-1][1]:.1f} tokens a CPU second",
            flush=True,
        )
    reading, writing = (own / other for own, other in zip(*speeds, strict=True))
    print(f"The built-in server reads {reading:.1f} times and writes {writing:.1f} times as fast.")


if __name__ == "__main__":
    main()
