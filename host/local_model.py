"""Serves a GGUF model with llama-server on loopback, so that the whole product works without a key."""

import hashlib
import os
import secrets
import sys
from pathlib import Path

from host import hub, ports, programs
from host.daemons import bare_environment
from host.errors import HostError
from host.home import cache_folder
from host.supervisor import Child, Supervisor

# Apache-2.0, 2.7 GB, trained on German among many languages, and reliable at tool calls for its size.
DEFAULT = "unsloth/Qwen3.5-4B-GGUF/Qwen3.5-4B-Q4_K_M.gguf"
CONTEXT_TOKENS = 16_384
# Elsewhere the solver would pick a CUDA build of several gigabytes; macOS builds use the GPU by themselves.
PACKAGE = "llama.cpp" if sys.platform == "darwin" else "llama.cpp * cpu*"


def model_file(choice: str) -> Path:
    """The GGUF file for a path, or for OWNER/REPOSITORY[:QUANTISATION or /FILE.gguf] on the hub."""
    path = Path(choice).expanduser()
    if not path.is_file():
        if (
            path.exists()
            or not hub.NAME.fullmatch(choice)
            or (choice.count("/") == 1 and path.suffix == ".gguf")
        ):
            raise HostError(
                f"{choice} is neither a file nor a name on the hub. Give --local-model a .gguf file, "
                f"or a name like {DEFAULT}."
            )
        path = hub.fetch_gguf(choice)
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise HostError(f"{path} is not a GGUF model. Give --local-model a .gguf file.")
    return path.resolve()


def start(supervisor: Supervisor, choice: str) -> dict[str, str]:
    """Start the server, wait until it has loaded the model, and return the variables that point to it."""
    model = model_file(choice)
    server = programs.find("llama-server", PACKAGE)
    if server.is_relative_to(cache_folder()) and os.uname().machine == "x86_64":
        print(
            "This llama-server runs on any processor, but slowly. One on the PATH is preferred.",
            file=sys.stderr,
        )
    with ports.listen("127.0.0.1", 0) as probe:
        port = probe.getsockname()[1]
    # Results are cached by model name, so different files with the same name must get different names.
    with model.open("rb") as file:
        digest = hashlib.sha256(file.read(1 << 20) + str(model.stat().st_size).encode()).hexdigest()[:8]
    name, key = f"{model.stem.replace(',', '-')}-{digest}", secrets.token_hex(24)
    print(f"Loading {model.name} ...", file=sys.stderr)
    arguments = [
        *("--program", str(server), "--model", str(model), "--alias", name),
        *("--host", "127.0.0.1", "--port", str(port), "--no-webui", "--no-slots", "--offline"),
        # One call at a time: a processor gains little from more, and they would share the context.
        *("--ctx-size", str(CONTEXT_TOKENS), "--parallel", "1", "--cache-ram", "512"),
        *("--jinja", "--reasoning", "off", "--temp", "0"),
    ]
    # Without a limit for calls that name none, a model that loops would write until its context is full.
    tuning = {"LLAMA_ARG_N_PREDICT": "1024"}
    tuning |= {name: value for name, value in os.environ.items() if name.startswith("LLAMA_ARG_")}
    supervisor.start(Child("llama-server", arguments, bare_environment() | tuning | {"LLAMA_API_KEY": key}))
    supervisor.wait_until(
        lambda: ports.status_of("127.0.0.1", port, "/health") == 200, what="llama-server", seconds=600
    )
    return {"AUSLESE_MODEL": name, "OPENAI_BASE_URL": f"http://127.0.0.1:{port}/v1", "OPENAI_API_KEY": key}
