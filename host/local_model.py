"""Serves a GGUF model with llama.cpp on loopback, so that the whole product works without a key."""

import hashlib
import json
import os
import secrets
import shutil
import sys
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from host import hub, ports
from host.daemons import bare_environment
from host.errors import HostError
from host.llama_server import CACHE_MEGABYTES, CONTEXT_TOKENS, VARIABLES
from host.model_sizes import LEAST_PARAMETERS
from host.supervisor import Child, Supervisor

# Apache-2.0, 2.7 GB, trained on German among many languages, and reliable at tool calls for its size.
DEFAULT = "unsloth/Qwen3.5-4B-GGUF/Qwen3.5-4B-Q4_K_M.gguf"
CPU_INFO = Path("/proc/cpuinfo")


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
    # Without a limit for calls that name none, a model that loops would write until its context is full.
    tuning = {"LLAMA_ARG_N_PREDICT": "1024"}
    tuning |= {name: value for name, value in os.environ.items() if name.startswith("LLAMA_ARG_")}
    # The user's own may be built for a graphics card.
    if not (program := shutil.which("llama-server")):
        _check_built_in(tuning)
    model = model_file(choice)
    with ports.listen("127.0.0.1", 0) as probe:
        port = probe.getsockname()[1]
    # Results are cached by model name, so different files with the same name must get different names.
    with model.open("rb") as file:
        digest = hashlib.sha256(file.read(1 << 20) + str(model.stat().st_size).encode()).hexdigest()[:8]
    name, key = f"{model.stem.replace(',', '-')}-{digest}", secrets.token_hex(24)
    print(f"Loading {model.name} ...", file=sys.stderr)
    arguments = ["host.llama_server", str(model), name, str(port)]
    if program:
        arguments = [
            *("--program", program, "--model", str(model), "--alias", name),
            *("--host", "127.0.0.1", "--port", str(port), "--no-webui", "--no-slots", "--offline"),
            # One call at a time: a processor gains little from more, and they would share the context.
            *("--ctx-size", str(CONTEXT_TOKENS), "--parallel", "1", "--cache-ram", str(CACHE_MEGABYTES)),
            *("--jinja", "--reasoning", "off", "--temp", "0"),
        ]
    supervisor.start(Child("llama-server", arguments, bare_environment() | tuning | {"LLAMA_API_KEY": key}))
    supervisor.wait_until(
        lambda: ports.status_of("127.0.0.1", port, "/health") == 200, what="llama-server", seconds=600
    )
    # Where the model's chat template has no place for tools, the server drops them without an error.
    has_tools = _get("/props", port, key).get("chat_template_caps", {}).get("supports_tools", True)
    is_small = _get("/v1/models", port, key)["data"][0]["meta"]["n_params"] < LEAST_PARAMETERS
    return {
        "AUSLESE_MODEL": name,
        "AUSLESE_MODEL_CONTEXT": str(CONTEXT_TOKENS),
        "AUSLESE_MODEL_TOOLS": str(int(has_tools)),
        "AUSLESE_MODEL_SMALL": os.environ.get("AUSLESE_MODEL_SMALL") or str(int(is_small)),
        "OPENAI_BASE_URL": f"http://127.0.0.1:{port}/v1",
        "OPENAI_API_KEY": key,
    }


def _check_built_in(tuning: dict[str, str]) -> None:
    if sys.platform == "linux" and os.uname().machine == "x86_64" and "avx2" not in CPU_INFO.read_text():
        raise HostError(
            "The built-in model server needs a processor with AVX2. Give this virtual machine its host's "
            "processor type, or put a llama-server of your own on the PATH."
        )
    if unknown := sorted(tuning.keys() - VARIABLES):
        print(f"Only a llama-server on the PATH would read {', '.join(unknown)}.", file=sys.stderr)


def _get(path: str, port: int, key: str) -> Any:
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET", path, headers={"Authorization": f"Bearer {key}"})
        return json.load(connection.getresponse())
