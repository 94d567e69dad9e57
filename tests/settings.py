"""The product's settings in a throwaway home, with no model from the developer's environment."""

import atexit
import os
import shutil
import tempfile

for name in (
    "DATABASE_URL",
    "REDIS_URL",
    "AUSLESE_MODEL",
    "AUSLESE_URL",
    "AUSLESE_S3_URL",
    "AUSLESE_SMTP_URL",
    "OPENAI_BASE_URL",
    "OPENAI_API_KEY",
):
    os.environ.pop(name, None)
os.environ["AUSLESE_EMBEDDING_MODEL"] = "none"
# No test may reach Microsoft; those of SharePoint name a local server.
os.environ["AUSLESE_GRAPH_URL"] = os.environ["AUSLESE_GRAPH_LOGIN_URL"] = ""
os.environ["AUSLESE_HOME"] = tempfile.mkdtemp(prefix="auslese-test-")
atexit.register(shutil.rmtree, os.environ["AUSLESE_HOME"], ignore_errors=True)

from config.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Otherwise every test client lists all static files when it starts.
WHITENOISE_AUTOREFRESH = True
