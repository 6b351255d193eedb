"""Django's settings, read from the environment. docs/deployment.md lists the variables."""

import hashlib
from datetime import timedelta
from importlib.metadata import distribution, version
from pathlib import Path

from allocator.model.errors import InputError
from dra_web import environment as env
from dra_web.data_dir import prepare_data_dir, private_file, stored_secret_key

PACKAGE_DIR = Path(__file__).resolve().parent
# A wheel has templates/ and static/ inside the package, a checkout beside it.
ASSET_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent
DATA_DIR = prepare_data_dir()

# Limits

MAX_UPLOAD_BYTES = env.whole_number("DRA_WEB_MAX_UPLOAD_MB", 1024) * 2**20
BACKGROUND_UPLOAD_BYTES = env.whole_number("DRA_WEB_BACKGROUND_UPLOAD_MB", 512, least=0) * 2**20
MAX_RUN_SECONDS = env.seconds("DRA_WEB_MAX_RUN_SECONDS", 600)
MAX_QUEUED_RUNS = env.whole_number("DRA_WEB_MAX_QUEUED_RUNS", 500)
KEPT_RUNS = env.whole_number("DRA_WEB_KEPT_RUNS", 1000)
KEPT_REVISIONS = env.whole_number("DRA_WEB_KEPT_REVISIONS", 300)
HISTORY_DAYS = env.whole_number("DRA_WEB_HISTORY_DAYS", 90, least=0)
STALE_RUN_SECONDS = env.seconds("DRA_WEB_STALE_RUN_SECONDS", 30)
WEB_PROCESSES = env.whole_number("DRA_WEB_WEB_PROCESSES", 2)
ACTIVITY_DAYS = env.whole_number("DRA_WEB_ACTIVITY_DAYS", 400)
DATA_UPLOAD_MAX_NUMBER_FILES = 10_000
# A raw upload may hold secrets, so it never goes to a temporary file.
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.MemoryFileUploadHandler"]
FILE_UPLOAD_MAX_MEMORY_SIZE = MAX_UPLOAD_BYTES

# Security

DEBUG = env.flag("DRA_WEB_DEBUG")
SECRET_KEY = env.text("DRA_WEB_SECRET_KEY") or stored_secret_key(DATA_DIR)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.host_names("DRA_WEB_ALLOWED_HOSTS")]
if env.flag("DRA_WEB_HTTPS"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 30 * 24 * 3600
# Cookies ignore ports, so two installations on one host need different names.
SESSION_COOKIE_NAME = f"dra-web-{hashlib.sha256(f'cookie name {SECRET_KEY}'.encode()).hexdigest()[:8]}"
CONTENT_SECURITY_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "/"

AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
# By name: behind a proxy everyone shares an address, and a guesser may have many. Links work during a lock-out.
AXES_LOCKOUT_PARAMETERS = ["username"]
SILENCED_SYSTEM_CHECKS = ["axes.W006"]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=5)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"

PROXY_USER_HEADER = env.text("DRA_WEB_PROXY_USER_HEADER")
PROXY_ROLE = env.choice("DRA_WEB_PROXY_ROLE", "viewer", ("viewer", "operator")).upper()
PROXY_ADDRESSES = env.networks("DRA_WEB_PROXY_ADDRESSES")
if PROXY_USER_HEADER and not (PROXY_ADDRESSES and all(network.prefixlen for network in PROXY_ADDRESSES)):
    raise InputError("list the proxy's own addresses, or anyone could send the header", field="DRA_WEB_PROXY_ADDRESSES")

# Application

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "dra_web.static_files.StaticFilesConfig",
    "axes",
    "django_filters",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
    "dra_web",
    "dra_web.accounts",
    "dra_web.activity",
    "dra_web.inventory",
    "dra_web.runs",
    "dra_web.scaling",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.gzip.GZipMiddleware",
    "dra_web.middleware.content_security_policy",
    "dra_web.middleware.refuse_unusable_requests",
    "dra_web.middleware.finish_reading_refused_requests",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "dra_web.accounts.proxy.proxy_sign_in",
    "django_htmx.middleware.HtmxMiddleware",
    "dra_web.accounts.access.AccessMiddleware",  # Before CSRF, which would read a stranger's whole upload.
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "dra_web.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSET_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
TIME_ZONE = "UTC"
USE_I18N = False

STATIC_URL = "/static/"
STATIC_ROOT = DATA_DIR / "static"
STATICFILES_DIRS = [ASSET_DIR / "static", ("plotly", str(distribution("plotly").locate_file("plotly/package_data")))]
STORAGES = {"staticfiles": {"BACKEND": "whitenoise.storage.CompressedStaticFilesStorage"}}

# Database

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
if database := env.database("DATABASE_URL"):
    database["OPTIONS"] = {"connect_timeout": 5} | database.get("OPTIONS", {})
else:
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": private_file(DATA_DIR / "db.sqlite3")}
    database["OPTIONS"] = {
        # Large pages suit slices, which take tens of kilobytes each.
        "init_command": "PRAGMA page_size=32768; PRAGMA cache_size=-32768; "
        "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
        "timeout": 120,  # Writers wait out the import of a large cluster.
        "transaction_mode": "IMMEDIATE",  # A reader that turns writer would fail at once instead of waiting.
    }
DATABASES = {"default": database | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}

# Shared by the processes that share this folder. Entries are made again when they are missing.
CACHES = {
    "default": {
        "BACKEND": "dra_web.file_cache.UncompressedFileCache",
        "LOCATION": DATA_DIR / "cache",
        "KEY_PREFIX": version("dra-web"),
        "VERSION": 2,  # Entries of the first were compressed.
        "TIMEOUT": None,
        "OPTIONS": {"MAX_ENTRIES": 100},
    }
}

# Queue

REDIS_URL = env.url("REDIS_URL", "redis", "rediss", "redis+socket")
if REDIS_URL:
    CELERY_BROKER_URL = REDIS_URL
    CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, object] = {"socket_connect_timeout": 2, "socket_timeout": 5}
else:
    CELERY_BROKER_TRANSPORT = "dra_web.runs.transport:Transport"
    CELERY_BROKER_URL = "localhost"  # Unused, but kombu warns without one.
    CELERY_BROKER_TRANSPORT_OPTIONS = {"path": str(private_file(DATA_DIR / "queue.sqlite3"))}
CELERY_TASK_DEFAULT_QUEUE = env.text("DRA_WEB_QUEUE", "dra-web")
CELERY_TASK_ACKS_LATE = True
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_REDIRECT_STDOUTS = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None

# REST API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "dra_web.api.authentication.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PARSER_CLASSES": [
        "dra_web.api.parsing.JsonParser",
        "dra_web.api.parsing.CurlParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    "DEFAULT_RENDERER_CLASSES": ["dra_web.api.rendering.JsonRenderer"],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_METADATA_CLASS": None,  # The schema describes the endpoints, so OPTIONS need not.
    "DEFAULT_PAGINATION_CLASS": "dra_web.api.pagination.Pagination",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "dra_web.api.errors.handle_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "dra-web",
    "DESCRIPTION": "Upload a cluster, read its inventory, and run the allocator on it.",
    "VERSION": version("dra-web"),
    "OAS_VERSION": "3.1.0",
    "SERVE_INCLUDE_SCHEMA": False,
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [],  # The default one cannot read the enumerations that msgspec writes.
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
}

LOG_LEVEL = env.choice("DRA_WEB_LOG_LEVEL", "warning", ("debug", "info", "warning", "error", "critical"))
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": LOG_LEVEL.upper()},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
