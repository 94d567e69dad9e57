"""The model that AUSLESE_EMBEDDING_MODEL names: loaded on first need, and tried again if that fails."""

import logging
import os
import threading
import time
from functools import cache

from django.utils.translation import gettext as _

from providers.embeddings.preparation import ModelSource, prepare, read_card
from providers.embeddings.types import Embedder

logger = logging.getLogger(__name__)

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
RETRY_SECONDS = 60.0


def default_name() -> str | None:
    name = os.environ.get("AUSLESE_EMBEDDING_MODEL", "").strip() or DEFAULT_MODEL
    return None if name.lower() == "none" else name


class Loader:
    """Downloads and loads one model, once for all threads of a process."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._embedder: Embedder | None = None
        self._failed_at: float | None = None
        self._loading = threading.Lock()
        self._fetching = threading.Lock()

    def get(self, *, wait: bool) -> Embedder | None:
        """Without `wait`, a download goes on in the background, and there is no model until it has ended."""
        if self._embedder is None and not self._failed_recently():
            try:
                source = ModelSource(self.name)
                if not read_card(source.prepared):
                    if wait:
                        self._fetch(source)
                    elif not self._fetching.locked():
                        threading.Thread(target=self._fetch, args=[source], daemon=True).start()
                self._load(source)
            # The libraries raise bare exceptions for a damaged file.
            except Exception as error:
                self._fail(error)
        return self._embedder

    def why_not(self) -> str:
        if self._failed_at is None:
            return _("The embedding model is still being fetched.")
        return _(
            "The embedding model could not be fetched or loaded; the server's log says why. It is tried "
            "again later."
        )

    def _failed_recently(self) -> bool:
        return self._failed_at is not None and time.monotonic() - self._failed_at < RETRY_SECONDS

    def _fetch(self, source: ModelSource) -> None:
        with self._fetching:
            try:
                if not self._failed_recently():
                    prepare(source)
            except Exception as error:
                self._fail(error)

    def _load(self, source: ModelSource) -> None:
        with self._loading:
            if self._embedder is None and (card := read_card(source.prepared)):
                from providers.embeddings.local import LocalEmbedder

                embedder = LocalEmbedder(source.prepared, card)
                # A graph that cannot run should fail here, and not in every search.
                embedder.embed(["a"], query=True)
                self._embedder = embedder

    def _fail(self, error: Exception) -> None:
        self._failed_at = time.monotonic()
        logger.warning(
            "Search uses keywords only, as the embedding model %s is missing: %s", self.name, error
        )


_loaders_lock = threading.Lock()
_loaders = cache(Loader)


def default_loader() -> Loader | None:
    with _loaders_lock:
        return _loaders(name) if (name := default_name()) else None
