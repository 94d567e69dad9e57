"""Django's settings, from the environment and the home folder."""

import gc
import os
from pathlib import Path
from urllib.parse import urlsplit

import django_stubs_ext

from host.home import Home
from ops.connections import celery_broker, channel_layer, database
from ops.mail_server import mail_server
from ops.monitoring.logs import logging_settings
from ops.s3 import file_store
from ops.translations import compiled_catalogs

# Python's default looks for garbage after every 700 new objects, which slows imports and large queries.
gc.set_threshold(20_000)

django_stubs_ext.monkeypatch()

HOME = Home.from_environment()
# A wheel carries templates, static files and translations inside this package.
_packaged = Path(__file__).parent / "assets"
ASSETS = _packaged if _packaged.is_dir() else Path(__file__).parent.parent

DEBUG = False
SECRET_KEY = os.environ.get("AUSLESE_SECRET_KEY") or HOME.secret("django")
PUBLIC_URL = os.environ.get("AUSLESE_URL", "http://127.0.0.1:8000").rstrip("/")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", urlsplit(PUBLIC_URL).hostname or "localhost"]
ALLOWED_HOSTS += os.environ.get("AUSLESE_ALLOWED_HOSTS", "").replace(",", " ").split()
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = PUBLIC_URL.startswith("https://")
if SECURE_SSL_REDIRECT:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_HSTS_SECONDS = int(os.environ.get("AUSLESE_HSTS_SECONDS") or 365 * 86400)

INSTALLED_APPS = [
    "unfold.apps.BasicAppConfig",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.postgres",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "guardian",
    "rest_framework",
    "drf_spectacular",
    "tenants",
    "jobs",
    "providers",
    "accounts",
    "knowledge",
    "knowledge.metadata",
    "knowledge.datasets",
    "knowledge.search",
    "knowledge.sources",
    "agents",
    "agents.retrieval",
    "agents.universal",
    "extraction",
    "tables",
    "tables.results",
    "tables.following",
    "tables.columns",
    "tables.signing",
    "tables.evaluation",
    "tables.printed",
    "tables.matching",
    "workflows",
    "workflows.editor",
    "workflows.review",
    "chat",
    "api",
    "administration",
    "administration.expiry",
    "ops",
    "ops.monitoring",
]
MIDDLEWARE = [
    "ops.web.middleware.https_unless_told_otherwise",
    "django.middleware.security.SecurityMiddleware",
    "ops.web.middleware.StaticFiles",
    "ops.web.middleware.content_security_policy",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "tenants.middleware.enter_members_tenant",
    "ops.web.storage_errors.StorageErrorMiddleware",
]
ROOT_URLCONF = "config.urls"
ASGI_APPLICATION = "config.asgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.i18n",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["tenants.form_tags"],
        },
    }
]

# Requests and jobs run under this role, to which row-level security applies; migrations run as the owner.
DATABASE_APP_ROLE = "auslese_app"
_as_owner = os.environ.get("AUSLESE_DATABASE_ROLE") == "owner"
DATABASES = {
    "default": database(os.environ.get("DATABASE_URL", ""), role=None if _as_owner else DATABASE_APP_ROLE)
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = os.environ.get("REDIS_URL", f"unix://{HOME.path}/redis.sock")
CACHES = {"default": {"BACKEND": "django.core.cache.backends.redis.RedisCache", "LOCATION": REDIS_URL}}
CHANNEL_LAYERS = {"default": channel_layer(REDIS_URL)}
CELERY_BROKER_URL = celery_broker(REDIS_URL)
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
# Live workers renew their leases, so this is how long a dead worker's jobs wait before being retried.
JOB_LEASE_SECONDS = float(os.environ.get("AUSLESE_LEASE_SECONDS", "15"))

# Microsoft's servers, for collections that follow SharePoint. An empty address switches that off.
GRAPH_URL = os.environ.get("AUSLESE_GRAPH_URL", "https://graph.microsoft.com/v1.0").rstrip("/")
GRAPH_LOGIN_URL = os.environ.get("AUSLESE_GRAPH_LOGIN_URL", "https://login.microsoftonline.com").rstrip("/")

AUTH_USER_MODEL = "tenants.User"
# An address is unique only among verified users. Signing in tries each account that has it.
SILENCED_SYSTEM_CHECKS = ["auth.W004"]
# HSTS for subdomains and browsers' preload lists binds other sites too, so it is left to the domain's owner.
SILENCED_SYSTEM_CHECKS += ["security.W005", "security.W021"]
AUTHENTICATION_BACKENDS = [
    "allauth.account.auth_backends.AuthenticationBackend",
    "guardian.backends.ObjectPermissionBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {
        "NAME": "django.contrib.auth.password_validation.MinimumLengthValidator",
        "OPTIONS": {"min_length": 10},
    },
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
ANONYMOUS_USER_NAME = None
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
ACCOUNT_ADAPTER = "accounts.adapters.AccountAdapter"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*", "password2*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
# Whether an address is verified is kept with the user; see `tenants.models.User`.
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_DEFAULT_HTTP_PROTOCOL = urlsplit(PUBLIC_URL).scheme
ACCOUNT_FORMS = {"reset_password": "accounts.adapters.ResetForm"}
ACCOUNT_RATE_LIMITS = {"shared_address": "10/5m/key", "provider": "120/m/ip"}
SOCIALACCOUNT_ADAPTER = "accounts.adapters.ProviderAdapter"
MFA_ADAPTER = "accounts.adapters.SecondFactorAdapter"
MFA_ALLOW_UNVERIFIED_EMAIL = True
MFA_TOTP_ISSUER = "Auslese"
MFA_TOTP_TOLERANCE = 1

EMAIL_HOST, EMAIL_PORT, EMAIL_HOST_USER, EMAIL_HOST_PASSWORD, EMAIL_USE_TLS, EMAIL_USE_SSL = mail_server(
    os.environ.get("AUSLESE_SMTP_URL", "")
)
EMAIL_TIMEOUT = 15
DEFAULT_FROM_EMAIL = os.environ.get("AUSLESE_MAIL_FROM") or f"auslese@{urlsplit(PUBLIC_URL).hostname}"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "accounts.api.authentication.KeyAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["tenants.api.parsers.StorableJson"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "tenants.api.pagination.Pages",
    "DEFAULT_SCHEMA_CLASS": "tenants.api.schema.Schema",
    "EXCEPTION_HANDLER": "tenants.api.errors.refusal_for",
}
# For each key, under /v1/. 0 is no limit.
API_REQUESTS_PER_MINUTE = int(os.environ.get("AUSLESE_API_REQUESTS_PER_MINUTE") or "120")
MCP_REQUESTS_PER_MINUTE = int(os.environ.get("AUSLESE_MCP_REQUESTS_PER_MINUTE") or "3000")
SPECTACULAR_SETTINGS = {
    "TITLE": "Auslese",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "ENUM_NAME_OVERRIDES": {
        "SearchModeEnum": "knowledge.search.hits.MODES",
        "ModelKindEnum": "providers.models.Endpoint.Kind",
        "ReviewStateEnum": "workflows.review.models.Review.State",
        "RoleEnum": "knowledge.api.access.ROLES",
        "TableRoleEnum": "tables.results.models.Role",
        "MatchKindEnum": "tables.api.matches.MATCH_KINDS",
        "RowStateEnum": "tables.results.api_shapes.ROW_STATES",
    },
    "COMPONENT_SPLIT_REQUEST": True,
}

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("de", "Deutsch")]
LOCALE_PATHS = [compiled_catalogs(ASSETS / "locale")]
TIME_ZONE = os.environ.get("AUSLESE_TIME_ZONE", "UTC")

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True
MEDIA_ROOT = HOME.files
STORAGES = {
    "default": file_store(),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
# Each is an open file while its request lasts, and macOS allows a process 256.
DATA_UPLOAD_MAX_NUMBER_FILES = 200
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700

LOGGING = logging_settings()
