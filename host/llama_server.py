"""Runs llama.cpp's server from the package xllamacpp: `python -m host.llama_server MODEL NAME PORT`."""

import os
import signal
import sys

import psutil

CONTEXT_TOKENS = 16_384
CACHE_MEGABYTES = 512
# The package does not read llama-server's variables. These are the numbers among them that tune it.
_SETTINGS = {
    "LLAMA_ARG_N_PREDICT": "n_predict",
    "LLAMA_ARG_BATCH": "n_batch",
    "LLAMA_ARG_UBATCH": "n_ubatch",
    "LLAMA_ARG_CACHE_REUSE": "n_cache_reuse",
    "LLAMA_ARG_N_GPU_LAYERS": "n_gpu_layers",
}
VARIABLES = {*_SETTINGS, "LLAMA_ARG_THREADS"}


def _cores() -> int:
    """More threads than cores wait for each other at every step."""
    allowed = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(allowed, psutil.cpu_count(logical=False) or allowed)


def main(model: str, name: str, port: str) -> None:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path, params.model_alias = model, {name}
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], int(port), [os.environ["LLAMA_API_KEY"]]
    params.ui, params.endpoint_slots, params.offline = False, False, True
    params.n_ctx, params.n_parallel, params.cache_ram_mib = CONTEXT_TOKENS, 1, CACHE_MEGABYTES
    params.use_jinja, params.enable_reasoning, params.sampling.temp = True, 0, 0
    params.default_template_kwargs = {"enable_thinking": "false"}
    threads = int(os.environ.get("LLAMA_ARG_THREADS", 0))
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads if threads > 0 else _cores()
    for variable in _SETTINGS.keys() & os.environ.keys():
        setattr(params, _SETTINGS[variable], int(os.environ[variable]))
    _server = xllamacpp.Server(params)  # It serves for as long as this name refers to it.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.pause()


if __name__ == "__main__":
    main(*sys.argv[1:])
