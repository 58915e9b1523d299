"""Every setting comes from the environment or `.env`; docs/settings.md lists them."""

from datetime import timedelta
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
import django_stubs_ext
from django.utils.functional import lazy

from shortlist import environment as env
from shortlist.mail import mail_settings
from shortlist.theme import read_analytics, read_theme

django_stubs_ext.monkeypatch()  # allows generics such as ModelAdmin[Brand] at run time
env.read_env_file()

HOME = env.home()
_package = Path(__file__).resolve().parent
# A wheel carries templates and static files inside the package; a checkout has them at its root.
_assets = _package if (_package / "templates").is_dir() else _package.parent

# The site
SITE_NAME = env.text("SHORTLIST_SITE_NAME", "Shortlist")
SITE_URL = env.address("SHORTLIST_SITE_URL") or "http://127.0.0.1:8000"
PUBLISHER = env.text("SHORTLIST_PUBLISHER")
PUBLISHER_URL = env.exact_address("SHORTLIST_PUBLISHER_URL")
DISCLOSURE = env.text("SHORTLIST_DISCLOSURE")
CORRECTIONS_EMAIL = env.text("SHORTLIST_CORRECTIONS_EMAIL")
AUDIT_CONTACT = env.contact("SHORTLIST_AUDIT_CONTACT") or CORRECTIONS_EMAIL
DATA_LICENCE = env.text("SHORTLIST_DATA_LICENCE", "CC BY 4.0")
DATA_LICENCE_URL = env.address("SHORTLIST_DATA_LICENCE_URL") or "https://creativecommons.org/licenses/by/4.0/"
SIMULATED = env.flag("SHORTLIST_SIMULATED")
THEME = read_theme(env.text("SHORTLIST_THEME"))
ANALYTICS = read_analytics(
    env.text("SHORTLIST_ANALYTICS_SCRIPT"),
    env.text("SHORTLIST_ANALYTICS_ATTRIBUTES"),
    env.words("SHORTLIST_ANALYTICS_ORIGINS"),
)

# Assistants and spending
VENDOR_KEYS = {
    name: env.text(name)
    for name in (
        "OPENAI_API_KEY",
        "PERPLEXITY_API_KEY",
        "GEMINI_API_KEY",
        "ANTHROPIC_API_KEY",
        "DATAFORSEO_API_KEY",
        "OPENAI_COMPATIBLE_API_KEY",
        "V0_API_KEY",
    )
}
VENDOR_URLS = {
    name: env.address(name)
    for name in (
        "OPENAI_BASE_URL",
        "PERPLEXITY_BASE_URL",
        "GOOGLE_GEMINI_BASE_URL",
        "ANTHROPIC_BASE_URL",
        "DATAFORSEO_BASE_URL",
        "OPENAI_COMPATIBLE_BASE_URL",
        "V0_BASE_URL",
    )
}
FETCH_ORIGIN = env.address("SHORTLIST_FETCH_ORIGIN")
HOLD_BELOW = env.number("SHORTLIST_HOLD_BELOW", 80, most=100)
HOLD_EXPIRED = env.flag("SHORTLIST_HOLD_EXPIRED")
UNVERIFIED_LIMIT = env.number("SHORTLIST_UNVERIFIED_LIMIT", 50, most=100)
CALL_ATTEMPTS = int(env.number("SHORTLIST_CALL_ATTEMPTS", 5, least=1, most=20))
CALL_BACKOFF = env.number("SHORTLIST_CALL_BACKOFF", 2)
CALL_TIMEOUT = env.number("SHORTLIST_CALL_TIMEOUT", 180, least=0.1)
ECONOMY = not env.flag("SHORTLIST_ASK_AT_ONCE")  # the schedule uses the vendors' cheaper queues
LEASE = env.number("SHORTLIST_LEASE", 15, least=1)
SCAN_CAP = Decimal(str(env.number("SHORTLIST_SCAN_CAP", 10, most=1e6)))
AUDIT_CAP = Decimal(str(env.number("SHORTLIST_AUDIT_CAP", 20, most=1e6)))
CODING_STEPS = int(env.number("SHORTLIST_CODING_STEPS", 20, least=2, most=100))
CODING_CAP = Decimal(str(env.number("SHORTLIST_CODING_CAP", 1, most=1e6)))
AUDIT_REQUESTS = int(env.number("SHORTLIST_AUDIT_REQUESTS", 5, least=1, most=20))
MONTHLY_CAP = Decimal(str(env.number("SHORTLIST_MONTHLY_CAP", 50, most=1e6)))
MONTHLY_CAP_IS_SET = bool(env.text("SHORTLIST_MONTHLY_CAP"))  # if not, see scans.calls.money.monthly_cap
GEMINI_FREE_SEARCHES = int(env.number("SHORTLIST_GEMINI_FREE_SEARCHES", 5000, most=1e9))

# The site check. A URL set here is trusted; audits/sitecheck/services.py has the defaults.
SERVICE_URLS = {
    name: env.address(name)
    for name in (
        "SHORTLIST_MCP_REGISTRY_URL",
        "SHORTLIST_NPM_REGISTRY_URL",
        "SHORTLIST_NPM_DOWNLOADS_URL",
        "SHORTLIST_GITHUB_API_URL",
        "SHORTLIST_CONTEXT7_URL",
        "SHORTLIST_WORDPRESS_URL",
        "SHORTLIST_SHOPIFY_APPS_URL",
    )
}
CONTEXT7_API_KEY = env.text("CONTEXT7_API_KEY")

# The work that runs after a scan is published.
_skipped = env.words("SHORTLIST_SKIP_AFTER_SCAN")
FOLLOW_UPS = [name for name in ("discovery", "labels") if name not in _skipped]
READ_FEEDS, READ_PAGES = "feeds" not in _skipped, "pages" not in _skipped

# Storage
DATABASE_URL = env.address("DATABASE_URL", "postgresql", "postgres", "sqlite")
REDIS_URL = env.address("REDIS_URL", "redis", "rediss")
_database: dict[str, Any] = (
    dict(dj_database_url.parse(DATABASE_URL))
    if DATABASE_URL
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "shortlist.sqlite3"}
)
_database |= {"CONN_MAX_AGE": 300, "CONN_HEALTH_CHECKS": True}
if _database["ENGINE"].endswith("sqlite3"):
    # Concurrent writers need WAL and IMMEDIATE: a read that becomes a write fails instead of waiting.
    _database["OPTIONS"] = {
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
    }
else:
    # Without these, a query to an unreachable server hangs for 15 minutes or more.
    _limits = {
        "connect_timeout": 5,
        "keepalives_idle": 10,
        "keepalives_interval": 5,
        "tcp_user_timeout": 20_000,
    }
    _database["OPTIONS"] = _limits | _database.get("OPTIONS", {})
DATABASES = {"default": _database}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Celery
CELERY_BROKER_URL = REDIS_URL
CELERY_TASK_DEFAULT_QUEUE = "shortlist"
CELERY_TASK_SERIALIZER = "json"
CELERY_ACCEPT_CONTENT = ["json"]
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None  # wait for Redis, however long
CELERY_BROKER_CHANNEL_ERROR_RETRY = True
CELERY_BROKER_TRANSPORT_OPTIONS = {
    "socket_connect_timeout": 3,
    "socket_timeout": 10,
    "socket_keepalive": True,
    "health_check_interval": 10,
    "max_retries": 1,  # give up quickly, since the next message repeats this one
    "interval_start": 0.2,
}

# Mail and alerts
SMTP_URL = env.address("SHORTLIST_SMTP_URL", "smtp", "smtps", "smtp+starttls")
SENDS_MAIL = bool(SMTP_URL)
globals().update(mail_settings(SMTP_URL))
DEFAULT_FROM_EMAIL = env.text("SHORTLIST_MAIL_FROM", f"shortlist@{urlsplit(SITE_URL).hostname}")
ALERT_EMAILS = env.words("SHORTLIST_ALERT_EMAILS")
ALERT_WEBHOOK = env.exact_address("SHORTLIST_ALERT_WEBHOOK")
PING_URL = env.exact_address("SHORTLIST_PING_URL")

# Security
DEBUG = env.flag("SHORTLIST_DEBUG")
# Lazy, so that commands that need no database write nothing to disk.
SECRET_KEY = env.text("SHORTLIST_SECRET_KEY") or lazy(cache(env.stored_secret_key), str)(HOME)
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", urlsplit(SITE_URL).hostname or ""]
ALLOWED_HOSTS += env.words("SHORTLIST_ALLOWED_HOSTS")
CSRF_TRUSTED_ORIGINS = [SITE_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SITE_URL.startswith("https://")
# The server does not handle TLS, so an https URL implies a proxy, which must set this header.
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if SESSION_COOKIE_SECURE else None
# How many proxies stand in front and add to X-Forwarded-For. With none, that header is ignored.
TRUSTED_PROXIES = int(env.number("SHORTLIST_TRUSTED_PROXIES", 1 if SESSION_COOKIE_SECURE else 0, most=10))
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
# By username and IP address together, so that a stranger cannot lock staff out from elsewhere.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT, AXES_COOLOFF_TIME, AXES_RESET_ON_SUCCESS = 5, timedelta(hours=1), True
AXES_CLIENT_IP_CALLABLE = "shortlist.site.ratelimit.client_address"
AXES_ENABLE_ADMIN = False
AXES_LOCKOUT_TEMPLATE = "admin/locked_out.html"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]

# Django
INSTALLED_APPS = [
    "shortlist",
    "shortlist.site",
    "shortlist.staff",
    "index",
    "verification",
    "scans",
    "stability",
    "index.catalog.corrections",
    "scans.discovery",
    "audits",
    "audits.coding",
    "tracking",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.sitemaps",
    "django.contrib.staticfiles",
    "django_htmx",
    "axes",
]
MIDDLEWARE = [
    "shortlist.site.secret_links.SecretLinkMiddleware",
    "shortlist.site.query.DeclaredQueryMiddleware",
    "shortlist.site.cache.PageCacheMiddleware",
    "shortlist.site.security.security_headers",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "shortlist.staff.middleware.record_user_in_history",
    "shortlist.site.store_links.remove_doubtful_links",
    "axes.middleware.AxesMiddleware",
]
# Any other write empties the page cache. Each is an app, a model, a field, or a model's inserts.
CACHE_IGNORES = [
    *("corrections", "index.Allowance", "index.ConfirmedPhrase"),  # on no cached page
    "audits",  # its pages are never cached
    *("admin", "auth", "axes", "contenttypes", "sessions", "scans", "shortlist"),  # on no public page
    "tracking",  # only on clients' pages, which are never cached
    "discovery",  # a brand shows once it is listed
    *("stability.Label", "stability.Classifier", "stability.UseCases"),  # shown with the next report
    *("stability.Report.state", "stability.Report.attempts", "stability.Report.due_at"),
    *("index.Assistant.next_call_at", "index.Answer:insert"),  # written by every call
    *("index.Mention", "index.PanelMember", "index.Result", "index.RosterEntry"),  # shown with their window
    "index.ReputationAnswer",  # only on clients' pages
    "index.Searches",  # written and purged with its answer
    "verification.ShopifyPause",  # on no page
    *("index.Feed", "index.Extraction"),  # shown through the rows that are made from them
    *("index.CitedPage.state", "index.CitedPage.attempts", "index.CitedPage.due_at"),
    "index.PooledCounts",  # pages are the same with and without them
    "index.Recount",  # stored before any page uses it, and never changed
    *("verification.Store.state", "verification.Store.attempts", "verification.Store.due_at"),
    # A check that repeats the verdict shows when the brand's page expires. See verification.verdicts.weigh.
    *("verification.StoreCheck:insert", "verification.Store.latest", "verification.Store.latest_definite"),
]
ROOT_URLCONF = "shortlist.urls"
_template_loaders = [
    ("shortlist.theme_loader.Loader", THEME.templates),
    "django.template.loaders.filesystem.Loader",
    "django.template.loaders.app_directories.Loader",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # Once installed, they are the app's own. Listed twice, a template that extends Django's would run twice.
        "DIRS": [] if _assets == _package else [_assets / "templates"],
        "OPTIONS": {
            "loaders": [("django.template.loaders.cached.Loader", _template_loaders)],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [*THEME.static, _assets / "static"]
WHITENOISE_USE_FINDERS = True  # no collectstatic step
TIME_ZONE = "UTC"
USE_I18N = False

LOGGED_APPS = ("index.jobs", "verification", "scans", "stability", "audits", "tracking")
_level = env.choice("SHORTLIST_LOG_LEVEL", "ERROR", "WARNING", "INFO", "DEBUG")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "shortlist.logs.SecretHidingFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "ERROR"},
    "loggers": {
        "django": {"level": "ERROR"},
        "index.jobs.running": {"level": "WARNING"},  # its warnings are meant for the terminal
        **{app: {"level": _level} for app in LOGGED_APPS},
    },
}
