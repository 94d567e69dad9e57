"""The model that a command's workers use: the one in the environment, or a local one."""

import os
import sys
from argparse import ArgumentParser

from host.supervisor import Supervisor


def add_model_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--local-model",
        nargs="?",
        const="",
        metavar="HUB_NAME_OR_FILE",
        help="run a GGUF model on this machine: a file, or OWNER/REPOSITORY[/FILE.gguf] on the Hugging Face "
        "hub; without a name, a 2.7 GB default",
    )


def provide_model(supervisor: Supervisor, choice: str | None) -> None:
    """Call it before workers start, since they take the model from the environment."""
    if choice is not None:
        from host import local_model

        variables = local_model.start(supervisor, choice or local_model.DEFAULT)
        for name in [name for name in os.environ if name.startswith("OPENAI_")]:
            del os.environ[name]  # They describe another endpoint.
        bypass = ",".join(
            filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1"])
        )
        os.environ.update(variables, no_proxy=bypass, NO_PROXY=bypass)
        os.environ.setdefault("AUSLESE_MODEL_TIMEOUT", "1800")  # Calls queue up, and a processor is slow.
    elif not os.environ.get("AUSLESE_MODEL", "").strip():
        for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
            if os.environ.get(name):
                print(
                    f"{name} is set, but AUSLESE_MODEL is not, so that endpoint is not used. "
                    "To use it, set AUSLESE_MODEL to the name of a model.",
                    file=sys.stderr,
                )
                break
