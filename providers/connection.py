"""Where a model is and how long to wait for it."""

import hashlib
import math
import os
import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from host.model_sizes import is_named_small
from providers.types import Refused

DEFAULT_BASE_URL = "https://api.openai.com/v1"
DEFAULT_CONTEXT_TOKENS = 32_768
# A small model on a CPU can take minutes over one window.
DEFAULT_TIMEOUT_SECONDS = 600.0


@dataclass(frozen=True)
class Connection:
    base_url: str
    model: str
    api_key: str = field(default="", repr=False)
    context_tokens: int = DEFAULT_CONTEXT_TOKENS
    # False where it is known beforehand that the server lacks them.
    json_schema: bool = True
    tools: bool = True
    # Too small to be trusted with what the rules can plan or prove.
    small: bool = False
    # Only the endpoint that the environment names gets the headers that the environment sets.
    from_environment: bool = False
    # For a tenant's address that only a wildcard allows.
    public_only: bool = False

    def __post_init__(self) -> None:
        if not is_address(self.base_url):
            raise Refused("bad_address")
        if not is_key(self.api_key):
            raise Refused("bad_key")

    @property
    def api_root(self) -> str:
        """Azure's portal shows a deployment's address with the route and a query."""
        path = re.split(r"[?#]", self.base_url)[0]
        return re.sub(r"/(chat/completions|embeddings)/?$", "", path)

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.base_url).query))

    @property
    def fingerprint(self) -> str:
        identity = f"{self.base_url.rstrip('/')}\n{self.model}" + "\nsmall" * self.small
        return hashlib.sha256(identity.encode()).hexdigest()[:32]


def is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return usable and "@" not in parts.netloc and url.isprintable() and not set(url) & set(" \\")


def is_key(key: str) -> bool:
    """Whether the key is valid in an HTTP header. If not, the HTTP library's error would include the key."""
    return key.isascii() and key.isprintable() and key == key.strip()


def environment_model() -> str:
    return _variable("AUSLESE_MODEL")


def environment_connection() -> Connection | None:
    """The model that AUSLESE_MODEL names. A key alone never causes text to be sent anywhere."""
    model = environment_model()
    if not model:
        return None
    return Connection(
        base_url=_variable("OPENAI_BASE_URL") or DEFAULT_BASE_URL,
        model=model,
        api_key=_variable("OPENAI_API_KEY"),
        context_tokens=math.ceil(_positive("AUSLESE_MODEL_CONTEXT", DEFAULT_CONTEXT_TOKENS)),
        tools=_variable("AUSLESE_MODEL_TOOLS") != "0",
        small=given == "1" if (given := _variable("AUSLESE_MODEL_SMALL")) else is_named_small(model),
        from_environment=True,
    )


def timeout_seconds() -> float:
    return _positive("AUSLESE_MODEL_TIMEOUT", DEFAULT_TIMEOUT_SECONDS)


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _positive(name: str, default: float) -> float:
    try:
        number = float(_variable(name) or default)
    except ValueError:
        number = 0
    if not 0 < number < 1e9:
        raise Refused("bad_setting", name)
    return number
